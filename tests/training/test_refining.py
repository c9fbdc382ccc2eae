from copy import deepcopy

import numpy as np
import pytest
import torch
from scipy.sparse import csr_array
from torch.nn.functional import normalize

import labelgraph as lg
from labelgraph_models import create_model, evaluate, fit, load_model, messages_into, predict, save_model, train
from labelgraph_models.networks.refiner.edge_evidence import EdgeEvidence
from labelgraph_models.networks.refiner.neighbours import Neighbours
from labelgraph_models.training import defaults, loop, run_folder

LINEAR = {"trunk": 0, "epochs": 20, "lr": 0.02, "weight_decay": 0.1, "validation": 0.3, "refine": True}
PAIRS = lg.LabelGraph({"labels": list(map(str, range(20)))}, lg.Edges(np.arange(10), np.arange(10, 20)))


@pytest.fixture(scope="module")
def islands():
    """Each of 200 tight clusters has labels of its own, which no linear model can tell."""
    rng = np.random.default_rng(0)
    cluster = rng.integers(200, size=2500)
    x = rng.normal(size=(200, 16))[cluster] + 0.2 * rng.normal(size=(2500, 16))
    return x.astype(np.float32), (rng.random((200, 20)) < 0.2)[cluster]


@pytest.fixture(scope="module")
def refined(islands):
    return train(PAIRS, tuple(part[:2000] for part in islands), use_edges=True, keep_rows=True, **LINEAR)


def test_neighbours_are_kernel_ridge_regression():
    torch.manual_seed(0)
    rows, x = normalize(torch.randn(30, 8)).half().float(), normalize(torch.randn(5, 8))
    nodes = torch.stack([torch.randint(2, (30,)), torch.randint(2, 5, (30,))], dim=1)
    votes, nearest, _ = Neighbours(rows, nodes, 4)(3 * x)
    K, y = np.exp(2 * (rows @ rows.T).numpy() - 2), np.eye(5)[nodes].sum(axis=1)[:, :4]
    expected = np.exp(2 * (x @ rows.T).numpy() - 2) @ np.linalg.solve(K + 0.5 * np.eye(30), y)
    np.testing.assert_allclose(votes, expected, atol=1e-3)
    torch.testing.assert_close(nearest[:, 0], (x @ rows.T).amax(dim=1))


def test_evidence_crosses_edges_only():
    evidence = EdgeEvidence.counted(PAIRS, csr_array(np.ones((9, 20))))
    jacobian = torch.autograd.functional.jacobian(lambda z: sum(evidence.prepared()(z[:, None]))[:, 0], torch.randn(20))
    np.testing.assert_array_equal(jacobian != 0, np.roll(np.eye(20), 10, axis=1))


def test_kept_rows_recover_what_the_network_cannot(islands, refined):
    training, test = (tuple(part[rows] for part in islands) for rows in (slice(2000), slice(2000, None)))
    without = train(PAIRS, training, **LINEAR)
    assert evaluate(without, test)["map"] < 0.6 < 0.9 < evaluate(refined, test)["map"]
    assert not any("neighbours" in name for name in without.state_dict())


def test_edges_are_kept_only_where_they_help():
    """Each rare label goes with a common one."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(9000, 60)).astype(np.float32)
    common = x @ rng.normal(size=(60, 10)) > 10
    y = np.c_[common, common & (rng.random(common.shape) < 0.1)]
    wrong = PAIRS.replace(edges=lg.Edges(np.arange(10), 10 + np.roll(np.arange(10), 1)))
    settings = LINEAR | {"keep_rows": False, "edge_lr": 0}
    flat, right, useless = (
        train(graph, (x[:3000], y[:3000]), model=name, **settings)
        for graph, name in ((PAIRS, "logistic"), (PAIRS, "sinn"), (wrong, "sinn"))
    )
    assert right.refiner.edges and not (useless.refiner and useless.refiner.edges)
    assert evaluate(right, (x[3000:], y[3000:]))["map"] > evaluate(flat, (x[3000:], y[3000:]))["map"] + 0.01
    right.messages.switch(False)
    [message] = messages_into(right, torch.from_numpy(x[0]), "12")
    assert message.source == "2" and message.effect != 0


def test_a_refined_model_saves_copies_and_exports(islands, refined, tmp_path):
    import onnxruntime

    x, fresh = torch.from_numpy(islands[0][2000:2200]), create_model("sinn", PAIRS, 16).eval()
    expected = refined(x).logits.detach()
    np.testing.assert_allclose(predict(refined, x), expected.sigmoid(), atol=1e-6)
    save_model(refined, tmp_path / "model.pt")
    fresh.load_state_dict(refined.state_dict())
    for copy in (load_model(tmp_path / "model.pt"), fresh):
        assert torch.equal(copy(x).logits, expected)
    torch.testing.assert_close(deepcopy(refined).double()(x.double()).logits.float(), expected, atol=0.02, rtol=0)
    torch.testing.assert_close(refined(x[7]).logits, expected[7], atol=0.02, rtol=0)
    torch.onnx.export(fresh.as_head().eval(), (x[:2],), tmp_path / "m.onnx", dynamic_shapes=[{0: "n"}], verbose=False)
    [logits] = onnxruntime.InferenceSession(tmp_path / "m.onnx").run(None, {"x": x.numpy()})
    np.testing.assert_allclose(logits, expected, atol=0.02)


def test_further_training_drops_the_refiner(islands, refined):
    model = deepcopy(refined)
    fit(model, islands, epochs=1)
    assert model.refiner is None


@pytest.mark.parametrize("name", ["sinn", "silstm", "tdn"])
def test_clips_with_unknown_targets_and_observations_are_refined(islands, pets, name):
    x, y = islands[0][:900, None].repeat(3, axis=1), islands[1][:900, :5].astype(np.float32)
    y[::7, 0] = np.nan
    model = train(pets, (x, y), model=name, observe="kingdoms", keep_rows=True, **LINEAR | {"epochs": 2})
    x = torch.from_numpy(x[:4])
    padded = model(x, lengths=[3, 2, 1, 3], observed={"dog": [1.0] * 4}).logits
    torch.testing.assert_close(padded[1:2], model(x[1:2, :2], observed={"dog": [1.0]}).logits, atol=0.01, rtol=0)
    assert model.refiner.neighbours and padded[:, 0].tolist() == pytest.approx([6.9068] * 4, abs=1e-3)


def test_a_run_stopped_in_its_last_stage_gets_the_same_refiner(islands, tmp_path, monkeypatch):
    monkeypatch.setattr(defaults, "_USUAL_STEPS", 1)
    monkeypatch.setattr(run_folder, "_LEAST_SECONDS", 0)
    monkeypatch.setattr(run_folder, "_SAVING_SHARE", 0.5)
    settings, step = {"trunk": 0, "batch_size": 512, "keep_rows": True}, loop.Loop._step

    def interrupted(self, *arguments):
        if self.validation is None and self.progress.step == 20:
            raise KeyboardInterrupt
        return step(self, *arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop.Loop, "_step", interrupted)
        train(PAIRS, islands, output=tmp_path, **settings)
    resumed, whole = train(PAIRS, islands, output=tmp_path, **settings), train(PAIRS, islands, **settings)
    assert whole.refiner is not None
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), rtol=0, atol=0)


def test_too_few_rows_to_refine_are_named(islands):
    with pytest.raises(lg.InputError, match="200 validation rows"):
        train(PAIRS, tuple(part[:100] for part in islands), **LINEAR)
