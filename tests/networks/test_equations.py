"""Each network against a plain numpy transcription of its paper."""

from itertools import pairwise

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, log_expit

from labelgraph import Reason
from labelgraph_models import SINN, LayeredLoss, TDNEncoder, create_model
from labelgraph_models.networks import products
from labelgraph_models.networks.encoders.cut import normalised_cut, segment_count
from labelgraph_models.networks.messages import two_way

SIZES = st.lists(st.integers(1, 5), min_size=1, max_size=4)


def relu(x):
    return np.maximum(x, 0)


def randomised(model):
    torch.manual_seed(0)
    for parameter in model.double().parameters():
        torch.nn.init.normal_(parameter, std=0.5)
    return model, {name: value.detach().numpy() for name, value in model.named_parameters()}


def wire_matrices(model):
    """`[channel, plane, target, source]`, dense."""
    wires, count = model.messages.wiring.wires, len(model.graph.names)
    matrices = np.zeros((2, 4, count, count))
    matrices[wires.channel, wires.plane, wires.target, wires.source] = model.messages.wire_weights().detach().numpy()
    return matrices


def two_passes(graph, x, p, message, known=None):
    """Eq. 2-4 and 6-8. `message(way, layer, a, x)` sees zeros for the layers not yet visited."""
    clamp = (lambda a: a) if known is None else (lambda a: np.where(np.isnan(known), a, np.log(999) * (2 * known - 1)))
    x, a = clamp(x), {"down": np.zeros_like(x), "up": np.zeros_like(x)}
    for way, order in (("down", 1), ("up", -1)):
        for layer in range(len(graph.layers))[::order]:
            own, new = graph.span(layer), np.zeros_like(x)
            new[..., own] = message(way, layer, a[way], x) + p[f"messages.b_{way}"][own]
            a[way][..., own] = clamp(new)[..., own]
    return clamp(p["messages.U_down"] * a["down"] + p["messages.U_up"] * a["up"] + p["messages.b_a"])


def sinn(model, x, p, known=None):
    graph, W = model.graph, wire_matrices(model)[0]
    itself = np.eye(len(graph.names), dtype=bool)
    for plane in range(4):
        assert not W[plane][~(graph.adjacency(-1 if plane % 2 else 1).toarray() | itself)].any()

    def message(way, layer, a, x):
        own = graph.span(layer)
        (V_p, V_n), (H_p, H_n) = W[:2, own], W[:, own, own][:2] if way == "down" else W[:, own, own][2:]
        return relu(a @ V_p.T) + relu(x[..., own] @ H_p.T) - relu(a @ V_n.T) - relu(x[..., own] @ H_n.T)

    return two_passes(graph, x, p, message, known)


def binn(model, x, p, known=None):
    graph = model.graph

    def message(way, layer, a, x):
        own, other = x[..., graph.span(layer)], layer - 1 if way == "down" else layer + 1
        H = np.eye(own.shape[-1]) + p[f"messages.H_{way}.{layer}"]
        if not 0 <= other < len(graph.layers):
            return own @ H.T
        return a[..., graph.span(other)] @ p[f"messages.V_{way}.{min(layer, other)}"].T + own @ H.T

    return two_passes(graph, x, p, message, known)


def lstm(x, p, layer):
    """Eq. 13-18."""
    W_x, W_h, b_x, b_h = (
        p[f"encoder.lstms.{layer}.{name}_l0"] for name in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
    )
    h = c = np.zeros((len(x), W_h.shape[1]))
    for t in range(x.shape[1]):
        i, f, g, o = np.split(x[:, t] @ W_x.T + h @ W_h.T + b_x + b_h, 4, axis=1)
        c = expit(f) * c + expit(i) * np.tanh(g)
        h = expit(o) * np.tanh(c)
        yield h @ p[f"M_h.{layer}.weight"].T + p[f"M_h.{layer}.bias"]


@pytest.mark.parametrize(("name", "equations"), [("sinn", sinn), ("binn", binn)])
@given(sizes=SIZES, seed=st.integers(0, 99), observes=st.booleans())
def test_static_networks(random_graph, name, equations, sizes, seed, observes):
    model, p = randomised(create_model(name, random_graph(sizes, seed=seed), 3, paper=True))
    x, known = (
        np.random.default_rng(seed).normal(size=(4, 3)),
        np.random.default_rng(seed).choice([0, 1, np.nan, np.nan], (4, sum(sizes))),
    )
    output = model(torch.tensor(x), observed=torch.tensor(known) if observes else None)
    expected = equations(model, x @ p["projection.weight"].T + p["projection.bias"], p, known if observes else None)
    np.testing.assert_allclose(output.nodes.detach(), expected, atol=1e-9)


@pytest.mark.parametrize(("name", "equations"), [("silstm", sinn), ("bilstm", binn), ("lstm", None)])
def test_recurrent_networks(random_graph, name, equations):
    model, p = randomised(create_model(name, random_graph(), 3, paper=True, hidden_size=4))
    x = np.random.default_rng(0).normal(size=(2, 5, 3))
    expected = np.concatenate([np.stack(list(lstm(x, p, layer)), axis=1) for layer in range(3)], axis=-1)
    if equations:
        expected += p["M_a"] * equations(model, x @ p["projection.weight"].T + p["projection.bias"], p)  # Eq. 19
    np.testing.assert_allclose(model(torch.tensor(x)).nodes.detach(), expected, atol=1e-9)


def test_the_default_messages(random_graph):
    graph = random_graph()
    model, p = randomised(SINN(graph, 3))
    features, (W, W_log) = np.random.default_rng(0).normal(size=(4, 3)), wire_matrices(model)[:, 0]
    x, step = (features @ p["projection.weight"].T + p["projection.bias"], graph.layer_of[:, None] - graph.layer_of)
    down = up = start = x + expit(x) @ (W * (step == 0)).T
    for _ in graph.layers:
        down = start + expit(down) @ (W * (step > 0)).T + log_expit(down) @ W_log.T
        up = start + expit(up) @ (W * (step < 0)).T
    np.testing.assert_allclose(model(torch.tensor(features)).nodes.detach(), down + up - start, atol=1e-9)


def test_the_loss_is_eq_5(pets):
    output, y = SINN(pets, 3)(torch.randn(2, 3)), torch.tensor([[1.0, 0, 0, 0, 0], [0, 0, 1, 1, 0]])
    a, t = output.nodes.detach().numpy(), np.c_[[[1, 0, 1, 0], [1, 1, 0, 1]], y]
    assert LayeredLoss(pets)(output, y).item() == pytest.approx(-(t * log_expit(a) + (1 - t) * log_expit(-a)).sum() / 2)


@pytest.fixture
def sparse_and_chunked(monkeypatch):
    def switch():
        monkeypatch.setattr(products, "_SMALL_CELLS", 0)
        monkeypatch.setattr(products, "_DENSE_FROM_DENSITY", 2)
        monkeypatch.setattr(two_way, "_CHUNK_CELLS", 1)

    return switch


@pytest.mark.parametrize("paper", [False, True])
def test_sparse_equals_dense_in_values_and_gradients(random_graph, sparse_and_chunked, paper):
    x, results = torch.randn(70, 3, dtype=torch.float64), []
    for _ in range(2):
        model, _ = randomised(SINN(random_graph(), 3, paper=paper))
        nodes = model(x).nodes
        results.append([nodes, *torch.autograd.grad(nodes.sin().sum(), list(model.parameters()))])
        sparse_and_chunked()
    assert not any(product.is_dense for product in model.messages.wiring.products)
    torch.testing.assert_close(*results)


@pytest.mark.parametrize("paper", [False, True])
@pytest.mark.parametrize("name", ["sinn", "silstm", "tdn-sinn"])
def test_gradcheck(pets, sparse_and_chunked, name, paper):
    sparse_and_chunked()
    model, _ = randomised(create_model(name, pets, 3, paper=paper, **{"hidden_size": 2} if name == "silstm" else {}))
    names, values = zip(*model.named_parameters(), strict=True)

    def scores(x, *values):
        return torch.func.functional_call(model, dict(zip(names, values, strict=True)), x).nodes

    assert torch.autograd.gradcheck(
        scores, (torch.randn(2, 17, 3, dtype=torch.float64, requires_grad=True), *values), fast_mode=True
    )


@pytest.mark.parametrize("paper", [False, True])
def test_nothing_crosses_a_missing_edge(random_graph, sparse_and_chunked, paper):
    sparse_and_chunked()
    one_layer, layered = random_graph((9,)), random_graph((4, 9), density=0.0)
    assert set(layered.edges.reason) == {Reason.TAXONOMY}
    for graph in (one_layer, layered):
        torch.manual_seed(0)
        messages = SINN(graph, 3, paper=paper).double().messages
        x = torch.randn(30, len(graph.names), dtype=torch.float64)
        jacobian = torch.autograd.functional.jacobian(lambda x, f=messages: f(x).sum(dim=0), x).abs().sum(dim=1)
        linked = (graph.adjacency(1) + graph.adjacency(-1)).toarray() | np.eye(len(graph.names), dtype=bool)
        assert ((jacobian > 0).numpy() == linked).all()


def brute_force_cut(A, start, end, parts):
    if parts == 1:
        return [start]

    def ncut(at):
        across = A[start:at, at:end].sum()
        return across / A[start:at, start:end].sum() + across / A[at:end, start:end].sum()

    at = min(range(start + parts // 2, end - parts // 2 + 1), key=ncut)
    return brute_force_cut(A, start, at, parts // 2) + brute_force_cut(A, at, end, parts // 2)


@given(st.integers(8, 40), st.sampled_from([1, 2, 4, 8]), st.integers(0, 99))
def test_the_cut_against_brute_force(frames, parts, seed):
    A = np.random.default_rng(seed).random((frames, frames)) ** 4
    assert normalised_cut(A + A.T, parts) == [*brute_force_cut(A + A.T, 0, frames, parts), frames]


def test_ties_cut_in_the_middle():
    assert normalised_cut(np.zeros((16, 16)), 4) == normalised_cut(np.ones((16, 16)), 4) == [0, 4, 8, 12, 16]


def test_tdn():
    encoder, p = randomised(TDNEncoder(6))
    X = video = np.random.default_rng(0).normal(size=(70, 6))
    for level in ("frames", "scenes"):
        w = {name.removeprefix(f"{level}."): value for name, value in p.items()}

        def norm(x, name, w=w):
            centred = x - x.mean(axis=1, keepdims=True)
            return centred / np.sqrt(x.var(axis=1, keepdims=True) + 1e-5) * w[f"{name}.weight"] + w[f"{name}.bias"]

        f = X @ w["f.weight"].T + w["f.bias"]
        A, cut = relu(f @ f.T), np.zeros((len(X),) * 2)
        spans = [slice(*span) for span in pairwise([*brute_force_cut(A, 0, len(X), segment_count(len(X))), len(X)])]
        for span in spans:
            cut[span, span] = A[span, span]
        Z = norm(relu(cut / cut.sum(axis=1, keepdims=True) @ X @ w["W_graph.weight"].T) + X, "graph_norm")
        Z = norm(relu(Z @ w["W_frame.weight"].T + w["W_frame.bias"]) + Z, "frame_norm")
        X = np.stack([Z[span].mean(axis=0) for span in spans])
    np.testing.assert_allclose(encoder(torch.tensor(video)[None]).detach(), X, atol=1e-9)


def test_tdn_finds_planted_scenes(pets):
    torch.manual_seed(0)
    video = torch.randn(4, 256).repeat_interleave(torch.tensor([14, 25, 20, 21]), dim=0) + 0.3 * torch.randn(80, 256)
    output = create_model("tdn", pets, 256)(video[None], return_structure=True)
    assert output.segments == [[(0, 14), (14, 39), (39, 59), (59, 80)]]
    assert output.affinities[0].shape == (80, 80)
