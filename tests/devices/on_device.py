"""Training and prediction on the device that `DEVICE` names, beside the CPU."""

import os
from contextlib import nullcontext

import numpy as np
import pytest
import torch
from torch import nn

import labelgraph as lg
import labelgraph_models as models

DEVICE = os.environ["DEVICE"]
if DEVICE == "simulated":
    from simulated_device import simulated as device_context
else:
    device_context = nullcontext

TREE = {"animal": {"pet": ["dog", "cat", "pony"], "wild": ["fox", "owl"]}, "thing": {"vehicle": ["car", "bus"]}}
rng = np.random.default_rng(0)
prototypes, y, classes = rng.normal(size=(7, 12)), rng.random((1400, 7)) < 0.3, rng.integers(7, size=96).repeat(5)
x, frames = (signal + rng.normal(size=signal.shape) for signal in (y @ prototypes, prototypes[classes]))
graph = lg.learn_edges(lg.from_taxonomy(TREE), y[::-1])
groups = np.repeat(["pet", "wild", "vehicle"], [3, 2, 2])
lengths = rng.integers(5, 41, 12)

TAGS, CLASSES = (x, y), (frames, classes)
COARSE = frames, np.where(np.arange(len(classes)) % 5, groups[classes], np.array(graph.labels)[classes])
CLIPS = frames.reshape(12, 40, 12), classes[::40], lengths
VIDEOS = frames.reshape(12, 40, 12), np.eye(7)[classes].reshape(12, 40, 7), lengths
TRAININGS = {
    "coherent": (TAGS, {"model": "sinn", "coherent": True}),
    "dense": (TAGS, {"model": "binn", "optimiser": "sgd", "clip": 1, "pos_weight": 2}),
    "paper": (TAGS, {"paper": True}),
    "refined": (TAGS, {"refine": True, "keep_rows": True, "use_edges": True}),
    "observed": (TAGS, {"observe": "pet", "model": "sinn", "refine": True}),
    "distilled": (CLASSES, {"distil": True}),
    "partial": ((x, np.where(rng.random(y.shape) < 0.5, y, np.nan)), {}),
    "coarse": (COARSE, {}),
    "self-trained": (COARSE, {"use_graph": False, "self_train": True}),
    "new class": ((frames[classes > 0], classes[classes > 0]), {"borrow": 5}),
    "new tag": ((x[~y[:, 0]], y[~y[:, 0]]), {"borrow": 20, "model": "sinn"}),
    "convolution": (VIDEOS, {"look_ahead": True}),
    "lstm": (VIDEOS, {"model": "silstm", "look_ahead": True}),
    "frame scores": (CLIPS, {}),
    "tdn": (CLIPS, {"model": "tdn-sinn", "frame_scores": False}),
}


@pytest.fixture(autouse=True)
def on_device(monkeypatch):
    monkeypatch.setattr("labelgraph_models.training.distilling._MOST_STEPS", 3)
    monkeypatch.setattr("labelgraph_models.training.refining._MOST_STEPS", 20)
    with device_context():
        yield


def test_the_device_does_not_mix_with_the_cpu():
    with pytest.raises(RuntimeError, match="device"):
        torch.ones(2, device=DEVICE) + torch.ones(2)


@pytest.mark.parametrize("name", TRAININGS)
def test_a_trained_model_predicts_the_same_on_the_cpu(tmp_path, name):
    data, settings = TRAININGS[name]
    model = models.train(graph, data, epochs=2, batch_size=256, trunk=8, device=DEVICE, output=tmp_path, **settings)
    assert model.device.type == DEVICE
    on_cpu = models.load_model(tmp_path)
    np.testing.assert_allclose(models.predict(model, data), models.predict(on_cpu, data), atol=5e-3)


@pytest.mark.parametrize("name", models.MODELS)
@pytest.mark.parametrize("label_count", [12, 600])
def test_gradients_equal_the_cpus(name, label_count):
    tree = lg.from_taxonomy({f"group {g}": [f"label {g}.{n}" for n in range(6)] for g in range(label_count // 6)})
    model, features = models.create_model(name, tree, 12), torch.randn(3, 20, 12)
    targets = {"group 0": torch.ones(model(features, [20, 5, 9]).logits.shape[:-1])}

    def gradient(device):
        output = model.to(device)(features.to(device), [20, 5, 9])
        return torch.autograd.grad(models.LayeredLoss(tree)(output, targets), model.projection.weight)[0].cpu()

    torch.testing.assert_close(gradient(DEVICE), gradient("cpu"), atol=1e-3, rtol=1e-2)


def test_fit_takes_a_weighted_loss_along_and_brings_both_back():
    model, loss = models.SINN(graph, 12), nn.BCEWithLogitsLoss(pos_weight=torch.full((7,), 2.0))
    history = models.fit(model, TAGS, loss=loss, epochs=2, batch_size=256, device=DEVICE)
    assert history[1]["loss"] < history[0]["loss"]
    assert model.device.type == loss.pos_weight.device.type == "cpu"


def test_weights_carry_over_and_can_be_inspected():
    old = models.SINN(graph, 12).to(DEVICE)
    new = models.SINN(lg.from_taxonomy(TREE | {"thing": {"vehicle": ["car", "bus", "van"]}}), 12).to(DEVICE)
    new.carry_over(old)
    torch.testing.assert_close(*(model.projection.weight[model.graph.node("car")].cpu() for model in (old, new)))
    assert models.messages_into(old, torch.randn(12), "dog")
    assert models.weighted_networkx(old).number_of_edges() >= len(graph.edges)


def test_the_commands(cli):
    lg.save(lg.from_taxonomy(TREE), "graph.npz")
    np.savez("data.npz", features=x, labels=y)
    options = ["--data", "data.npz", "--device", DEVICE]
    cli("train", "--graph", "graph.npz", "--epochs", 1, "--set", "trunk=8", "-o", "run", *options)
    cli("train", "--graph", "graph.npz", "--epochs", 1, "--init", "run", "-o", "more", *options)
    assert "mAP" in cli("evaluate", "more", *options).output
    assert cli("predict", "more", "--answers", *options).stdout.count("\n") > len(x) / 2


def test_the_classifier():
    classifier = models.LabelGraphClassifier(graph, effort=0.1, settings={"device": DEVICE}).fit(*CLASSES)
    assert classifier.score(*CLASSES) > 0.5
