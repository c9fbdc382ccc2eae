"""What every network does, and what PyTorch users expect of it."""

from copy import deepcopy

import numpy as np
import pytest
import torch
from torch import nn

import labelgraph as lg
from labelgraph_models import MODELS, SINN, LayeredLoss, create_model, edge_weights, messages_into, weighted_networkx

DEVICES = ["cpu", *["cuda"] * torch.cuda.is_available()]
POOLINGS = [{}, {"pool": "mean"}, {"pool": "max"}, {"pool": "mean", "frame_scores": True}]
every_model = pytest.mark.parametrize("name", MODELS)
both_forms = pytest.mark.parametrize("paper", [False, True])


def trained_looking(name, graph, **options):
    torch.manual_seed(0)
    model = create_model(name, graph, 6, **options)
    for parameter in model.parameters():
        parameter.data += 0.1 * torch.randn_like(parameter)
    return model.eval()


@every_model
@both_forms
@pytest.mark.parametrize("device", DEVICES)
def test_a_step_uses_every_parameter_also_under_autocast(pets, name, paper, device):
    model = create_model(name, pets, 6, paper=paper, trunk=4).to(device)
    with torch.autocast(device, torch.bfloat16):
        output = model(torch.randn(3, 20, 6, device=device), lengths=[20, 1, 7])
        LayeredLoss(pets)(output, torch.rand(output.logits.shape)).backward()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())
    assert output.logits.shape == ((3, 5) if "tdn" in name else (3, 20, 5))
    assert list(output.layers) == list(pets.layers)
    assert len(repr(model)) < 200


@every_model
@pytest.mark.parametrize("pooling", POOLINGS)
def test_padding_changes_nothing(pets, name, pooling):
    model, x = trained_looking(name, pets, **pooling | ({"pool": None} if "tdn" in name else {})), torch.randn(3, 40, 6)
    alone = model(x[1:2, :17]).logits[0]
    x[1, 17:] = torch.nan
    torch.testing.assert_close(model(x, lengths=[40, 17, 3]).logits[1, :17], alone, atol=1e-5, rtol=1e-4)


@every_model
@both_forms
def test_the_smallest_inputs(name, paper):
    model = create_model(name, lg.LabelGraph({"labels": ["only"]}), 1, paper=paper, coherent=True)
    for frames in (1, 20):
        model(torch.zeros(1, frames, 1)).logits.sum().backward()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


@every_model
def test_copies_and_casts_agree(pets, name):
    model, other, x = trained_looking(name, pets), create_model(name, pets, 6), torch.randn(2, 5, 6)
    other.load_state_dict(model.state_dict())
    for copy, dtype, tolerance in (
        (other, torch.float32, 0),
        (deepcopy(model), torch.float64, 1e-5),
        (deepcopy(model), torch.bfloat16, 0.3),
    ):
        logits = copy.to(dtype)(x.to(dtype)).logits
        assert logits.dtype == dtype
        torch.testing.assert_close(logits.float(), model(x).logits, atol=tolerance, rtol=0)


@pytest.mark.parametrize("name", ["lstm", "bilstm", "silstm"])
@pytest.mark.parametrize("pooling", [*POOLINGS, {"pool": "last"}])
def test_chunks_with_state_equal_one_pass(pets, name, pooling):
    model, x = trained_looking(name, pets, **pooling), torch.randn(2, 12, 6)
    first = model(x[:, :8], lengths=[8, 5])
    second = model(torch.stack([x[0, 8:], x[1, 5:9]]), state=first.state).logits
    whole = model(x, lengths=[12, 9]).logits
    torch.testing.assert_close(second, whole if pooling else torch.stack([whole[0, 8:], whole[1, 5:9]]))


@pytest.mark.parametrize("name", ["logistic", "lstm"])
def test_frame_scores_average_the_odds(pets, name):
    by_frame, x = trained_looking(name, pets), torch.randn(2, 9, 6)
    pooled = trained_looking(name, pets, pool="mean", frame_scores=True)
    torch.testing.assert_close(pooled(x).logits, by_frame(x).logits.exp().mean(dim=1).log())


@pytest.mark.parametrize("name", ["sinn", "silstm", "tdn-sinn"])
def test_frame_scores_use_every_parameter_also_under_autocast(pets, name):
    model = create_model(name, pets, 6, pool=None if "tdn" in name else "mean", frame_scores=True, trunk=4)
    with torch.autocast("cpu", torch.bfloat16):
        LayeredLoss(pets)(model(torch.randn(3, 20, 6), lengths=[20, 1, 7]), torch.rand(3, 5)).backward()
    assert all(parameter.grad.isfinite().all() for parameter in model.parameters())


@pytest.mark.parametrize("training", [False, True])
def test_looking_ahead_sees_later_frames_but_no_padding(pets, training):
    model, x = trained_looking("silstm", pets, look_ahead=True).train(training), torch.randn(2, 9, 6)
    alone = model(x[1:, :4])
    torch.testing.assert_close(model(x, lengths=[9, 4]).logits[1:, :4], alone.logits)
    assert not torch.allclose(model(x[1:]).logits[:, :4], alone.logits)
    with pytest.raises(lg.InputError, match="whole videos"):
        model(x[1:], state=alone.state)


@pytest.mark.parametrize("name", ["binn", "sinn", "bilstm", "silstm"])
@both_forms
def test_observations_differ_by_sample(pets, name, paper):
    model, x = trained_looking(name, pets, paper=paper), torch.randn(2, 3, 6)
    plain, output = (model(x), model(x, observed={"groups": [[1, np.nan], [np.nan, np.nan]], "bus": [0, np.nan]}))
    assert output.layers["groups"][0, :, 0].tolist() == pytest.approx([6.9068] * 3, abs=1e-3)
    assert output.logits[0, :, 4].tolist() == pytest.approx([-6.9068] * 3, abs=1e-3)
    assert not torch.allclose(output.logits[0, :, :2], plain.logits[0, :, :2])
    torch.testing.assert_close(output.nodes[1], plain.nodes[1])


def test_the_baseline_takes_observations_as_inputs(pets):
    model, x = trained_looking("logistic", pets, observes="groups"), torch.randn(1, 6)
    assert not torch.equal(
        model(x, observed={"groups": [[1, 0]]}).logits, model(x, observed={"groups": [[0, 1]]}).logits
    )
    with pytest.raises(lg.InputError, match="observes"):
        create_model("logistic", pets, 6)(x, observed={"groups": [[1, 0]]})


def test_coherent_output(random_graph):
    graph = random_graph((3, 5, 6, 9))
    model, x = trained_looking("sinn", graph, coherent=True), torch.randn(50, 6)
    for output in (model(x), model(x, observed={"level4": torch.ones(50, 9)})):
        assert lg.metrics.violation_rate(output.nodes.detach(), graph) == 0
    assert lg.metrics.violation_rate(trained_looking("sinn", graph)(x).nodes.detach(), graph) > 0


@pytest.mark.parametrize("name", ["logistic", "binn", "sinn", "silstm"])
@both_forms
def test_weights_carry_over_to_a_reordered_or_larger_graph(pets, name, paper):
    old, x = trained_looking(name, pets, paper=paper), torch.randn(2, 3, 6)
    digraph = lg.to_networkx(pets.reorder(pets.labels[::-1]))
    digraph.add_node("stone", layer="labels")
    new = create_model(name, lg.from_networkx(digraph), 6, paper=paper)
    with pytest.raises(lg.InputError, match="another graph"):
        new.load_state_dict(old.state_dict())
    new.carry_over(old.state_dict())
    torch.testing.assert_close(new(x).logits[..., :5].flip(-1), old(x).logits)


@both_forms
def test_compile_and_onnx_on_the_sparse_path(random_graph, tmp_path, paper):
    import onnxruntime

    model, x = (
        trained_looking("sinn", random_graph((3, 140), density=0.02), paper=paper, coherent=True),
        torch.randn(4, 6),
    )
    expected = model(x).logits
    torch.testing.assert_close(torch.compile(model, backend="aot_eager", fullgraph=True)(x).logits, expected)
    torch.onnx.export(
        model.as_head().eval(), (x[:2],), tmp_path / "m.onnx", dynamic_shapes=[{0: "batch"}], verbose=False
    )
    [logits] = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(None, {"x": x.numpy()})
    np.testing.assert_allclose(logits, expected.detach(), atol=1e-4)


def test_a_backbone_and_a_head(pets):
    images, backbone = torch.randn(2, 3, 4, 4), nn.Sequential(nn.Flatten(), nn.Linear(48, 6))
    model = SINN(pets, 6, backbone=backbone)
    assert model(images[None].expand(5, -1, -1, -1, -1), lengths=[2] * 5).logits.shape == (5, 2, 5)
    logits = nn.Sequential(backbone, SINN(pets, 6).as_head())(images)
    assert LayeredLoss(pets)(logits, torch.tensor([0, 1])).item() == pytest.approx(
        nn.functional.binary_cross_entropy_with_logits(logits, torch.eye(5)[:2], reduction="sum").item() / 2
    )


def test_the_loss_takes_unknowns_padding_weights_and_exclusion(pets):
    output, y = (
        trained_looking("sinn", pets)(torch.randn(2, 3, 6), lengths=[3, 1]),
        torch.tensor([[0, 1, 2], [3, -1, -1]]),
    )
    nodes, only_labels = output.nodes, {"kingdoms": 0, "groups": 0}
    softmax = LayeredLoss(pets.replace(exclusive=[pets.label_nodes]), layer_weights=only_labels)(output, y)
    torch.testing.assert_close(
        softmax, nn.functional.cross_entropy(output.logits.flatten(0, 1), y.flatten(), ignore_index=-1)
    )
    unknown = torch.tensor([torch.nan, 0, 1, 0, 0]).expand(2, 3, 5)
    [gradient] = torch.autograd.grad(LayeredLoss(pets, label_weights=[1, 1, 1, 1, 0])(output, unknown), nodes)
    assert (gradient[0, 0] == 0).nonzero().ravel().tolist() == [pets.node(name) for name in ("pet", "dog", "bus")]
    assert not gradient[1, 1:].any()


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda model: model(torch.zeros(2, 7)), r"takes 6 .*\(2, 7\)"),
        (lambda model: model(torch.zeros(2, 3, 6), lengths=[4, 1]), "1 to 3"),
        (lambda model: model(torch.zeros(2, 6), observed={"groups": torch.zeros(2, 3)}), r"\(2, 2\), not \(2, 3\)"),
        (lambda model: LayeredLoss(model.graph)(model(torch.zeros(2, 6)), torch.zeros(2, 4)), r"\(2, 5\).*\(2, 4\)"),
        (lambda model: LayeredLoss(model.graph)(model(torch.zeros(2, 6)), torch.tensor([0, 5])), "0 to 4"),
    ],
)
def test_a_wrong_shape_gets_both_sizes(pets, call, message):
    with pytest.raises(lg.InputError, match=message):
        call(SINN(pets, 6))


def test_learned_weights_and_messages_are_read_back():
    graph = lg.LabelGraph({"labels": ["a", "b", "c"]}, lg.Edges([0, 0], [1, 2], sign=[1, -1]))
    model, x = trained_looking("sinn", graph), torch.randn(6)
    own, weight = model.projection(x).detach(), edge_weights(model)[1, 0]
    assert weighted_networkx(model).edges["b", "a"]["weight"] == weight
    effects = dict(messages_into(model, x, "a"))
    assert effects["b"] == pytest.approx(weight * own[1].sigmoid().item(), rel=1e-4)
    assert own[0] + sum(effects.values()) == pytest.approx(model(x).logits[0].item(), abs=1e-5)
