"""What `train` chooses, says and keeps."""

import logging
from pathlib import Path

import numpy as np
import pytest
import torch
from torch.nn.functional import normalize

import labelgraph as lg
from labelgraph_models import SINN, Flat, edge_weights, evaluate, load_model, predict, train
from labelgraph_models.data.sources import open_samples
from labelgraph_models.training import defaults, loop
from labelgraph_models.training.held_out_edges import without_validation_edges
from labelgraph_models.training.settings import read_settings
from labelgraph_models.training.splitting import split_rows

SMALL = {"trunk": 8, "batch_size": 128}


@pytest.fixture(autouse=True)
def short_runs(monkeypatch):
    monkeypatch.setattr(defaults, "_USUAL_STEPS", 1)


def test_a_model_asked_for_by_name_has_its_messages(files, pets):
    model = train(pets, "rows.npz", model="sinn", **SMALL)
    assert type(model) is SINN and edge_weights(model).count_nonzero() and model.messages.weight.any()


@pytest.mark.parametrize("seed", range(3))
def test_on_noise_the_result_is_flat_and_says_so(seed):
    rng = np.random.default_rng(seed)
    x, y = rng.normal(size=(1500, 8)), rng.random((1500, 12)) < 0.2
    graph = lg.learn_edges(
        lg.LabelGraph({"labels": list("abcdefghijkl")}, lg.Edges([0], [1])), y, false_discovery_rate=0.9
    )
    model = train(graph, (x, y), seed=seed, distil=False, **SMALL)
    assert type(model) is Flat and not (model.refiner and model.refiner.edges)
    assert "passes no messages" in model.record["summary"][0]


def test_edges_are_tested_without_what_the_validation_rows_taught_them():
    graph, settings = lg.LabelGraph({"labels": list("abcd")}), read_settings()
    x, y = np.zeros((2000, 3)), np.random.default_rng(0).random((2000, 4)) < 0.02
    y[:, 1] = y[:, 0]
    held_out = open_samples((x, y), graph).split(None, settings.seed)[1].rows
    y[held_out[:100], 2:] = True
    graph = lg.learn_edges(graph, y)
    rows, validation, _ = split_rows(graph, open_samples((x, y), graph), None, settings)
    tested = without_validation_edges(rows, validation).edges
    assert graph.adjacency(1)[2, 3] and (tested.source.tolist(), tested.target.tolist()) == ([0], [1])


def test_distilling_gains_what_the_rows_would_and_keeps_none():
    rng = np.random.default_rng(0)
    cluster = rng.integers(60, size=1400)
    x = (rng.normal(size=(60, 16))[cluster] + 0.3 * rng.normal(size=(1400, 16))).astype(np.float32)
    y, graph = (rng.random((60, 10)) < 0.2)[cluster], lg.LabelGraph({"labels": list("abcdefghij")})
    model, plain = (train(graph, (x[:1000], y[:1000]), trunk=64, batch_size=128, distil=flag) for flag in (None, False))
    assert evaluate(model, (x[1000:], y[1000:]))["map"] > evaluate(plain, (x[1000:], y[1000:]))["map"] + 0.03
    rows = normalize(model.normaliser(torch.from_numpy(x[:1000])))
    for name, values in model.state_dict().items():
        assert len(values.shape) < 2 or len(values) < 500, name
        if values.ndim == 2 and values.shape[1] == 16:
            assert (normalize(values) @ rows.T).max() < 0.98, name


def test_a_refused_or_stopped_run_leaves_the_finished_one_whole(files, pets, monkeypatch):
    def contents():
        return {file.name: file.read_bytes() for file in Path("run").glob("[a-z]*") if file.name != "progress.pt"}

    def interrupted(self, *arguments):
        if self.progress.step == 5:
            raise KeyboardInterrupt
        return step(self, *arguments)

    train(pets, "rows.npz", output="run", epochs=2, **SMALL)
    before, step, again = contents(), loop.Loop._step, {"output": "run", "overwrite": True, "init": "run", "epochs": 4}
    with pytest.raises(lg.InputError):
        train(pets, "rows.npz", **again, pool="last", frame_scores=True)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop.Loop, "_step", interrupted)
        train(pets, "rows.npz", **again)
    assert contents() == before and len(before) == 4
    train(pets, "rows.npz", **again)
    assert load_model("run").settings["epochs"] == 4 and not Path("run/progress.pt").exists()


def test_scoring_the_training_rows_is_noticed(files, pets, caplog):
    model = train(pets, "rows.npz", epochs=1, **SMALL)
    with caplog.at_level(logging.WARNING, "labelgraph"):
        assert not evaluate(model, "rows.npz")["training_rows"] and "trained on these rows" not in caplog.text
        assert evaluate(model, "rows.npz", split="train")["training_rows"] and "trained on these rows" in caplog.text


@pytest.mark.parametrize(
    "change", [lambda x: 255 * x, lambda x: x + 30, lambda x: x / 255, lambda x: x * np.r_[1000, np.ones(11)]]
)
def test_features_on_another_scale_are_refused(files, pets, change):
    model, x = train(pets, "rows.npz", epochs=1, **SMALL), np.load("rows.npz")["features"]
    with pytest.raises(lg.InputError, match="another scale"):
        predict(model, change(x))
    assert predict(model, change(x), allow_shift=True).shape == predict(model, 1.5 * x + 0.5).shape


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"epoch": 3}, "Did you mean 'epochs'"),
        ({"dropout": "1.5"}, "less than 1"),
        ({"hidden_size": 4}, "no option hidden_size"),
        ({"model": "flat", "use_edges": True}, "uses no edges"),
        ({"distil": True, "validation": 0}, "distil needs"),
    ],
)
def test_a_setting_is_obeyed_or_refused(files, pets, settings, message):
    with pytest.raises(lg.InputError, match=message):
        train(pets, "rows.npz", **settings)
