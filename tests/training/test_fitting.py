import json
import subprocess
import sys
import weakref
from functools import partial

import numpy as np
import pytest
import torch
from filelock import FileLock

import labelgraph as lg
from labelgraph_models import SINN, compare, create_model, evaluate, fit, load_model, predict, save_model, train
from labelgraph_models.hardware import Team
from labelgraph_models.training import defaults, loop, run_folder, validation
from labelgraph_models.training.run_folder import Run
from labelgraph_models.training.settings import PRESETS, read_settings

QUICK = {"epochs": 3, "trunk": 16}


def same_weights(first, second, **tolerance):
    torch.testing.assert_close(first.state_dict(), second.state_dict(), **tolerance or {"rtol": 0, "atol": 0})


def test_fit_learns_from_paths_arrays_and_datasets_alike(files, pets):
    data = np.load("rows.npz")
    x, y = torch.tensor(data["features"][:300]), torch.tensor(data["labels"][:300])
    models = []
    for source in ("rows.npz", (x, y), torch.utils.data.TensorDataset(x, y)):
        torch.manual_seed(0)
        models.append(SINN(pets, 12))
        history = fit(models[-1], source, epochs=30)
        same_weights(models[0], models[-1])
    assert history[-1]["loss"] < history[0]["loss"]
    result = evaluate(models[0], "rows.npz")
    assert result["samples"] == 100 and result["map"] > 0.95
    assert result["map"] == pytest.approx(
        lg.metrics.mean_average_precision(data["labels"][300:], predict(models[0], data["features"][300:]))
    )


def test_statistics_come_from_training_rows_only(files, pets):
    model = train(pets, "rows.npz", validation=0, **QUICK)
    np.testing.assert_allclose(model.normaliser.mean, np.load("rows.npz")["features"][:300].mean(axis=0), atol=1e-5)


def test_the_best_weights_are_kept(files, pets):
    data, model = np.load("rows.npz"), SINN(pets, 12)
    opposite = data["features"][300:], ~data["labels"][300:]
    history = fit(model, "rows.npz", opposite, epochs=50, patience=3)
    assert len(history) < 50
    assert evaluate(model, opposite)["map"] == pytest.approx(max(history, key=validation.validation_score)["val_map"])


@pytest.mark.parametrize("stop_at", [3, 45, 130])
def test_a_stopped_run_resumes_to_the_same_weights(files, pets, monkeypatch, stop_at):
    monkeypatch.setattr(defaults, "_USUAL_STEPS", 1)
    monkeypatch.setattr(run_folder, "_LEAST_SECONDS", 0.05)
    settings = {"trunk": 8, "batch_size": 64}
    whole, steps, step = train(pets, "rows.npz", **settings), iter(range(stop_at)), loop.Loop._step

    def interrupted(self, *arguments):
        if next(steps, None) is None:
            raise KeyboardInterrupt
        return step(self, *arguments)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop.Loop, "_step", interrupted)
        train(pets, "rows.npz", output="run", **settings)
    with pytest.raises(lg.InputError, match="other graph"):
        train(pets.replace(edges=pets.is_a), "rows.npz", output="run", **settings)
    with pytest.raises(lg.InputError, match="other data"):
        train(pets, {**np.load("rows.npz"), "features": np.ones((400, 12))}, output="run", **settings)
    train(pets, "rows.npz", output="run", **settings)
    same_weights(load_model("run"), whole)


def test_a_run_is_neither_overwritten_nor_shared(files, pets):
    train(pets, "rows.npz", output="run", **QUICK)
    assert {file.name for file in files.glob("run/[a-z]*")} == {
        "model.pt",
        "metrics.jsonl",
        "curves.png",
        "settings.yaml",
    }
    assert read_settings("run/settings.yaml").trunk == (16,)
    with pytest.raises(lg.InputError, match="finished run"):
        train(pets, "rows.npz", output="run", **QUICK)
    with FileLock("run/.lock"), pytest.raises(lg.InputError, match="Another process"):
        train(pets, "rows.npz", output="run", overwrite=True, **QUICK)


def test_two_processes_match_one(files, pets):
    launch = [
        sys.executable,
        "-m",
        "torch.distributed.run",
        "--nproc-per-node=2",
        "--rdzv-backend=c10d",
        "--rdzv-endpoint=127.0.0.1:0",
    ]
    command = "-m labelgraph_cli train --graph graph.npz --data rows.npz --epochs 3 --set trunk=16 --device cpu -o two"
    subprocess.run([*launch, "--local-addr=127.0.0.1", *command.split()], check=True, timeout=120)
    same_weights(load_model("two"), train(pets, "rows.npz", device="cpu", **QUICK), atol=1e-4, rtol=1e-3)


def test_no_wrapper_outlives_its_run(files, pets, monkeypatch):
    """One that outlived the process group would free it while holding the interpreter's lock, and could hang."""
    wrappers = []

    def shared(team, model):
        wrappers.append(weakref.ref(wrapper := partial(model)))
        return wrapper

    def close(journal, model):
        alive.extend(wrapper() for wrapper in wrappers)

    alive = []
    monkeypatch.setattr(Team, "shared", shared)
    monkeypatch.setattr(Run, "finish", close)
    train(pets, "rows.npz", **QUICK)
    assert alive == [None]


def test_a_model_file_is_plain_and_checked(pets, tmp_path):
    model, path = create_model("silstm", pets, 4, pool="max", hidden_size=3), tmp_path / "model.pt"
    save_model(model, path)
    same_weights(load_model(path), model)
    torch.save(torch.load(path, weights_only=True) | {"labelgraph_format": 99}, path)
    with pytest.raises(lg.InputError, match="Upgrade"):
        load_model(path)
    torch.save(model, path)
    with pytest.raises(lg.InputError, match="no labelgraph model"):
        load_model(path)


def test_bytes_and_their_floats_score_alike_and_other_scales_are_refused(pets):
    q = np.random.default_rng(0).integers(256, size=(60, 8), dtype=np.uint8)
    model = train(pets, (q, np.arange(60) % 5), **QUICK)
    np.testing.assert_allclose(predict(model, q), predict(model, q * (4 / 255) + 4 / 512 - 2), atol=1e-5)
    with pytest.raises(lg.InputError, match="another scale"):
        predict(model, q.astype(float))


def test_rows_that_the_graph_learned_from_are_caught(files, pets):
    data = np.load("rows.npz")
    seen = data["features"][:300], data["labels"][:300]
    for source in ("rows.npz", seen[1]):
        model = SINN(lg.learn_edges(pets, source), 12)
        assert evaluate(model, "rows.npz")["samples"] == 100
        with pytest.raises(lg.InputError, match="learned its edges from these rows"):
            evaluate(model, tuple(part[::-1] for part in seen))


@pytest.mark.parametrize("preset", [file.stem for file in sorted(PRESETS.iterdir())])
def test_the_papers_presets_train(files, pets, preset):
    model = train(pets, "videos.npz" if "thumos" in preset else "rows.npz", config=preset, steps=3, batch_size=8)
    assert model.paper and model.settings["schedule"] == "step"


def test_compare_sees_a_graph_that_helps():
    """Half the labels are too rare to learn alone, but each goes with a common one."""
    rng = np.random.default_rng(0)
    x = rng.normal(size=(1500, 40)).astype(np.float32)
    common = x @ rng.normal(size=(40, 10)) > 8
    y = np.c_[common, common & (rng.random(common.shape) < np.where(np.arange(1500) < 700, 0.03, 1)[:, None])]
    graph = lg.LabelGraph({"labels": list(map(str, range(20)))}, lg.Edges(np.arange(10), np.arange(10, 20)))
    result = compare(
        graph,
        (x[:700], y[:700]),
        (x[700:], y[700:]),
        seeds=2,
        epochs=12,
        trunk=0,
        lr=0.02,
        weight_decay=0.1,
        edge_lr=0.02,
        validation=0,
    )
    maps = {name: own["map"]["mean"] for name, own in result["results"].items()}
    assert maps["frequency"] < maps["flat"] < maps["graph"]
    assert result["verdict"].startswith("The graph helps")
    assert json.dumps(result)


@pytest.mark.parametrize(
    ("graph", "data"),
    [
        ("hmc/Enron_corr_test.arff.gz", "hmc/Enron_corr_test.arff.gz"),
        ("hmc/derisi_FUN.test.arff.gz", "hmc/derisi_FUN.valid.arff.gz"),
        ("corel5k/Corel5k.xml", "corel5k/Corel5k-test-sparse.arff.gz"),
        ("50salads/classes.csv", "50salads/split1.npz"),
        ("yt8m/vocabulary.csv", "yt8m/tfrecord/validate0000.tfrecord"),
        ("yt8m/vocabulary.csv", "yt8m/frames.npz"),
        ("audioset/class_labels_indices.csv", "audioset/tfrecord"),
    ],
)
def test_real_files_train_as_they_are(real_data, graph, data):
    model = train(lg.from_taxonomy(real_data / "features" / graph), real_data / "features" / data, epochs=1, trunk=8)
    assert 0 < evaluate(model, real_data / "features" / data)["micro_ap"] <= 1
