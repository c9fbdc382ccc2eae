"""What the graph teaches where annotations are coarse, partial, spread over data sets or missing."""

import json

import numpy as np
import pytest
import torch

import labelgraph as lg
from labelgraph_models import SINN, Flat, LayeredLoss, compare, evaluate, fit, load_model, predict, train
from labelgraph_models.training import loop, run_folder

TREE = {"dog": ["beagle", "pug", "husky"], "cat": ["siamese", "persian", "sphynx"], "bird": ["robin", "owl", "duck"]}
QUICK = {"trunk": 0, "epochs": 15, "lr": 0.02, "weight_decay": 0.1, "input_dropout": 0.1, "batch_size": 64}


@pytest.fixture(scope="module")
def animals():
    return lg.from_taxonomy(TREE)


def draw(count, seed, share=None):
    """Each breed lies near its species. With `share`, each holds that often, and several may."""
    rng, centres = np.random.default_rng(seed), np.random.default_rng(0).normal(size=(12, 24))
    prototypes = 1.2 * centres[:3].repeat(3, axis=0) + 0.7 * centres[3:]
    y = np.eye(9, dtype=bool)[np.arange(count) % 9] if share is None else rng.random((count, 9)) < share
    return (y @ prototypes + rng.normal(size=(count, 24))).astype(np.float32), y


def species(y):
    return y.reshape(*y.shape[:-1], 3, 3).any(axis=-1)


def test_a_row_may_name_a_concept(animals):
    (x, y), test = draw(450, 1), draw(450, 2)
    names = np.where(np.arange(450) < 9, np.array(animals.labels)[y.argmax(1)], np.array(list(TREE))[y.argmax(1) // 3])
    model, alone = train(animals, (x, names), **QUICK), train(animals, (x[:9], names[:9]), **QUICK)
    assert model.options["single_label"] and "441 coarse samples" in model.record["summary"][-1]
    assert evaluate(model, test)["accuracy"] > evaluate(alone, test)["accuracy"] + 0.1
    assert np.bincount(predict(model, test[0]).argmax(axis=1), minlength=9).min() > 25  # no collapse onto one breed


def test_a_file_may_hold_only_concepts(cli, animals):
    (x, y), (x_test, y_test) = draw(900, 1, share=0.12), draw(600, 2, share=0.12)
    lg.save(animals, "graph.npz")
    np.savez("fine.npz", features=x[:40], labels=y[:40])
    np.savez("coarse.npz", features=x[40:], labels=species(y[40:]), label_names=list(TREE))
    settings = [f"--set={name}={value}" for name, value in QUICK.items()]
    cli("train", "--graph", "graph.npz", "--data", "fine.npz", "--data", "coarse.npz", *settings, "-o", "run")
    flat = train(animals, ["fine.npz", "coarse.npz"], use_graph=False, **QUICK)
    ours, theirs = (predict(model, x_test) for model in (load_model("run"), flat))
    is_ruled_out = ~species(y_test).repeat(3, axis=1)
    assert lg.metrics.mean_average_precision(y_test, ours) > 0.75
    assert ours[is_ruled_out].mean() < theirs[is_ruled_out].mean() / 2
    assert set(evaluate(flat, "coarse.npz")["per_label"]) == set(TREE)


def test_frames_may_name_concepts(animals):
    (x, y), (x_test, y_test) = draw(720, 1), draw(360, 2)
    names = np.where(np.arange(720) < 18, np.array(animals.labels)[y.argmax(1)], np.array(list(TREE))[y.argmax(1) // 3])
    model = SINN(animals, 24)
    fit(model, {"features": x, "labels": names, "offsets": np.arange(0, 721, 18)}, epochs=30, batch_size=8, lr=0.02)
    alone = SINN(animals, 24)
    fit(alone, (x[:18], names[:18]), epochs=30)
    assert evaluate(model, (x_test, y_test))["accuracy"] > evaluate(alone, (x_test, y_test))["accuracy"] + 0.03


def test_a_label_above_labels_is_coarse_on_request():
    graph = lg.from_taxonomy(TREE, labels=[*TREE, *(breed for breeds in TREE.values() for breed in breeds)])
    (x, y), (x_test, y_test) = draw(450, 1), draw(450, 2)
    classes = np.where(np.arange(450) < 18, 3 + y.argmax(1), y.argmax(1) // 3)
    plain, coarse = (
        train(graph, (x, classes), single_label=False, coarse_labels=flag, **QUICK) for flag in (False, True)
    )
    own_breed = [predict(model, x_test)[:, 3:][y_test].mean() for model in (plain, coarse)]
    assert own_breed[0] < 0.25 < 0.5 < own_breed[1]


def test_only_positives_are_known(animals):
    (x, y), test = draw(900, 1, share=0.15), draw(600, 2, share=0.15)
    marked = np.where(y & (np.random.default_rng(0).random(y.shape) < 0.5), 1, np.nan)
    model = train(animals, (x, marked), **QUICK)
    assert evaluate(model, test)["map"] > 0.75
    assert predict(model, test[0])[~test[1]].mean() < 0.2


def test_each_data_set_teaches_and_is_scored_in_its_own_vocabulary(cli):
    graph = lg.merge([["dog", "cat"], ["beagle", "pug", "Siamese cat"]])
    lg.save(graph, "graph.npz")
    (x, y), classes = draw(900, 1), np.arange(900) % 9
    is_test = np.arange(900) >= 600
    general, specific = (
        (classes < 6) & (np.arange(900) % 2 == 0),
        np.isin(classes, [0, 1, 3]) & (np.arange(900) % 2 == 1),
    )
    np.savez(
        "a.npz", features=x[general], labels=classes[general] // 3, label_names=["dog", "cat"], is_test=is_test[general]
    )
    breeds = {"labels": y[specific][:, [0, 1, 3]], "label_names": ["beagle", "pug", "Siamese cat"]}
    np.savez("b.npz", features=x[specific], is_test=is_test[specific], **breeds)
    data = ["--data", "a.npz", "--data", "b.npz"]
    cli(
        "train",
        "--graph",
        "graph.npz",
        *data,
        *(f"--set={name}={value}" for name, value in (QUICK | {"epochs": 40}).items()),
        "-o",
        "run",
    )
    scored = json.loads(cli("evaluate", "run", *data, "--json").stdout)["data_sets"]
    assert list(scored["a.npz"]["per_label"]) == ["dog", "cat"] and scored["a.npz"]["accuracy"] > 0.95
    assert len(scored["b.npz"]["per_label"]) == 3 and scored["b.npz"]["accuracy"] > 0.9
    assert predict(load_model("run"), x[classes == 0])[:, 0].mean() > 0.9  # a beagle is a dog


@pytest.mark.parametrize("share", [None, 0.15])
def test_a_label_with_no_samples_gets_a_classifier(animals, share):
    (x, y), (x_test, y_test) = draw(900, 1, share), draw(900, 2, share)
    seen, new = ~y[:, [2, 5, 8]].any(axis=1), ["husky", "sphynx", "duck"]
    model, flat = (train(animals, (x[seen], y[seen]), use_graph=flag, **QUICK) for flag in (True, False))
    ours, theirs = (evaluate(each, (x_test, y_test), only_labels=new) for each in (model, flat))
    assert ours["map"] > theirs["map"] + 0.15 and ours["accuracy"] > 0.7
    assert "3 labels with no samples" in model.record["summary"][-1]
    if share is None:
        assert (predict(model, x_test[y_test[:, 2]]).argmax(axis=1) == 2).mean() > 0.1  # it competes
        assert evaluate(model, (x_test[seen], y_test[seen]))["accuracy"] > 0.8


def test_carrying_over_gives_a_new_label_a_classifier_and_training_keeps_old_ones(animals):
    (x, y), kept = draw(900, 1), [0, 1, 3, 4, 6, 7]
    smaller, seen = lg.from_taxonomy({concept: breeds[:2] for concept, breeds in TREE.items()}), y[:, kept].any(axis=1)
    old = train(smaller, (x[seen], y[seen][:, kept]), model="flat", **QUICK)
    new = Flat(animals, 24)
    new.carry_over(old.state_dict())
    assert evaluate(new, (x, y), only_labels=["husky", "sphynx", "duck"])["accuracy"] > 0.95
    before = new.projection.weight[animals.node("owl")].clone()
    fit(new, (x[y[:, 0] | y[:, 1]], y[y[:, 0] | y[:, 1]]), epochs=1, lr=0, borrow=0)
    assert torch.equal(new.projection.weight[animals.node("owl")], before)


def test_compare_simulates_coarse_annotation(animals):
    (x, y), test, layer = draw(270, 1), draw(270, 2), next(iter(animals.layers))
    contenders = ["fine-only", "flat", "self-trained", "shuffled", "graph", "all-fine"]
    result = compare(animals, (x, y), test, seeds=1, contenders=contenders, coarse=layer, fine=1, **QUICK)
    accuracy = {name: own["accuracy"]["mean"] for name, own in result["results"].items()}
    assert max(accuracy[name] for name in ("fine-only", "flat", "shuffled")) + 0.1 < accuracy["graph"]
    assert accuracy["flat"] < accuracy["self-trained"] < accuracy["all-fine"]
    with pytest.raises(lg.InputError, match="no use for self-trained"):
        compare(animals, (x, y), test, contenders=["self-trained"])


def gradient(graph, targets, **options):
    logits = torch.zeros(1, len(graph.labels), requires_grad=True)
    LayeredLoss(graph, **options)(logits, targets).backward()
    return logits.grad[0].sign().tolist()


@pytest.mark.parametrize("single_label", [False, True])
def test_a_concept_raises_its_members_and_an_absent_one_lowers_them(animals, single_label):
    layer = next(iter(animals.layers))
    for targets in ({layer: [[1, 0, 0]]}, {layer: torch.tensor([0])}):
        assert gradient(animals, targets, single_label=single_label) == [-1] * 3 + [1] * 6
    assert gradient(animals, {"dog": [1.0]}) == [-1] * 3 + [0] * 6


def test_a_softmax_learns_from_absences_alone(animals):
    assert gradient(animals, [[np.nan] * 2 + [0] * 7], single_label=True) == [-1] * 2 + [1] * 7
    assert gradient(animals, [[np.nan] * 9]) == [0] * 9


def test_at_least_one_is_the_noisy_or(animals):
    logits = torch.randn(1, 9, dtype=torch.float64)
    expected = -torch.log(1 - (1 - logits[0, :3].sigmoid()).prod())
    assert LayeredLoss(animals)(logits, {"dog": [1]}).item() == pytest.approx(expected.item())
    assert LayeredLoss(animals)(logits - 500, {"dog": [1]}).isfinite()


def test_pos_weight_and_reduction_are_as_in_torch(animals):
    logits, y, weights = torch.randn(4, 9), (torch.rand(4, 9) < 0.3).float(), torch.rand(9) + 1
    each = torch.nn.BCEWithLogitsLoss(pos_weight=weights, reduction="none")(logits, y).sum(dim=1)
    for reduction, expected in {"none": each, "sum": each.sum(), "mean": each.mean()}.items():
        torch.testing.assert_close(LayeredLoss(animals, pos_weight=weights, reduction=reduction)(logits, y), expected)


def test_a_stopped_run_on_coarse_rows_resumes_to_the_same_weights(animals, tmp_path, monkeypatch):
    x, y = draw(180, 1)
    names = np.where(np.arange(180) < 9, np.array(animals.labels)[y.argmax(1)], np.array(list(TREE))[y.argmax(1) // 3])
    settings, step = QUICK | {"epochs": 5, "validation": 0}, loop.Loop._step

    def interrupted(self, *arguments):
        if self.progress.step == 10:
            raise KeyboardInterrupt
        return step(self, *arguments)

    monkeypatch.setattr(run_folder, "_LEAST_SECONDS", 0)
    monkeypatch.setattr(run_folder, "_SAVING_SHARE", 1e9)
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(loop.Loop, "_step", interrupted)
        train(animals, (x, names), output=tmp_path, **settings)
    resumed, whole = train(animals, (x, names), output=tmp_path, **settings), train(animals, (x, names), **settings)
    torch.testing.assert_close(resumed.state_dict(), whole.state_dict(), rtol=0, atol=0)


def test_a_label_with_no_samples_leaves_its_only_sibling_most_of_its_rows(pets):
    rng, classes = np.random.default_rng(0), np.arange(300) % 3 + np.where(np.arange(300) % 3, 1, 0)
    x = 2 * rng.normal(size=(5, 8))[classes] + rng.normal(size=(300, 8))
    assert (predict(train(pets, (x, classes), **QUICK), x[classes == 3]).argmax(axis=1) == 3).mean() > 0.75


def test_ruling_classes_out_teaches_as_naming_their_concept_does(animals):
    x, y = draw(180, 1)
    is_fine = np.arange(180) < 9
    names = np.where(is_fine, np.array(animals.labels)[y.argmax(1)], np.array(list(TREE))[y.argmax(1) // 3])
    ruled_out = np.where(is_fine[:, None], y, np.where(species(y).repeat(3, axis=1), np.nan, 0))
    by_name, by_absence = (train(animals, (x, targets), model="flat", **QUICK) for targets in (names, ruled_out))
    np.testing.assert_allclose(predict(by_absence, x), predict(by_name, x), atol=1e-4)
