import json

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit, softmax
from sklearn.metrics import f1_score

import labelgraph as lg
from labelgraph import Edges, Reason
from labelgraph.metrics import answer_scores, f1_scores, trade_off
from labelgraph.reasoning.hierarchy import Hierarchy
from labelgraph.reasoning.offers import DECLINING, offers

TREE = {f"group {group}": [f"label {group}{n}" for n in range(4)] for group in "abcde"}
GRAPH = lg.from_taxonomy(TREE)


def one_label(rows, seed=0):
    """Logits from a model that knows the group better than the label, and the true classes."""
    rng = np.random.default_rng(seed)
    classes = rng.integers(20, size=rows)
    groups = (3 * np.eye(5)[classes // 4] + rng.normal(size=(rows, 5))) * 3
    return 2 * (2 * np.eye(20)[classes] + rng.normal(size=(rows, 20))) + groups.repeat(4, axis=1), classes


def several_labels(rows, seed=0):
    rng = np.random.default_rng(seed)
    logits = rng.normal(size=(rows, 20)) * 1.5 + rng.normal(size=(rows, 5)).repeat(4, axis=1) * 2 - 3.5
    return logits, rng.random(logits.shape) < expit(logits)


@pytest.mark.parametrize("make", [one_label, several_labels])
@pytest.mark.parametrize("precision", [0.8, 0.95])
def test_the_precision_is_reached_on_average_and_not_wasted(make, precision):
    scores, targets = make(1500, seed=100)
    deciders = (lg.Decider(GRAPH, precision).fit(*make(300, seed)) for seed in range(12))
    reached = np.mean([answer_scores(targets, decider.predict(scores), GRAPH).precision for decider in deciders])
    assert precision <= reached < precision + 0.04


@pytest.mark.parametrize("make", [one_label, several_labels])
def test_the_graph_answers_more_samples(make):
    scores, targets = make(2000)
    curves = trade_off(targets, scores, GRAPH, [0.95])
    assert curves["graph"][0.95].answered_right > curves["labels only"][0.95].answered_right + 0.1


def test_a_low_precision_and_the_best_f1_name_the_best_label():
    scores, classes = one_label(300)
    decider = lg.Decider(GRAPH, 0.3).fit(scores, classes)
    for answers in (decider.predict(scores), decider.with_precision(None).predict(scores)):
        assert answers.dtype == bool
        assert np.array_equal(answers.indices, GRAPH.label_nodes[scores.argmax(axis=1)])


def test_label_sets_match_a_tuned_threshold_whatever_the_scale():
    (held_out, known), (scores, targets) = several_labels(1000), several_labels(2000, seed=1)
    best = max(np.linspace(-3, 1, 21), key=lambda cut: f1_score(known.ravel(), (held_out > cut).ravel()))
    answers = lg.Decider(GRAPH).fit(expit(held_out / 3 - 4), known).predict(expit(scores / 3 - 4))
    chosen = answers.toarray()[:, GRAPH.label_nodes]
    assert f1_scores(targets, answers, GRAPH).micro == pytest.approx(f1_score(targets, chosen, average="micro"))
    assert f1_scores(targets, answers, GRAPH).micro > f1_score(targets, scores > best, average="micro") - 0.003


def test_the_forms_of_scores_and_targets_agree():
    logits, classes = one_label(300)
    expected = lg.Decider(GRAPH, 0.9).fit(logits, classes).predict_names(logits)
    frame = pd.DataFrame(softmax(logits, axis=1), columns=GRAPH.labels).iloc[:, ::-1]
    for targets in (np.eye(20)[classes], [GRAPH.labels[n] for n in classes]):
        found = lg.Decider(GRAPH, 0.9).fit(frame, targets).predict_names(frame)
        assert np.mean([a == b for a, b in zip(found, expected, strict=True)]) > 0.99


@given(st.integers(0, 1000), st.sampled_from([None, 0.3, 0.7]))
def test_answers_break_no_declared_exclusion(seed, precision):
    rng = np.random.default_rng(seed)
    first, second = rng.choice(5, 2, replace=False)
    rivals = Edges([first], [second], sign=-1, reason=Reason.USER)
    graph = GRAPH.replace(edges=Edges.join(GRAPH.edges, rivals), exclusive=[rng.choice(GRAPH.label_nodes, 6, False)])
    scores, targets = several_labels(120, seed)
    answers = lg.Decider(graph, precision).fit(scores, targets).predict(scores + 3)
    held = (answers @ Hierarchy(graph).implies).toarray()
    assert answers.nnz > 120
    assert held[:, graph.exclusive[0]].sum(axis=1).max() <= 1
    assert not (held[:, first] & held[:, second]).any()
    assert not (answers @ graph.ancestors()).multiply(answers).nnz


@given(st.integers(0, 1000), st.floats(1e-3, 3))
def test_an_offer_is_the_cheapest_choice(seed, tolerance):
    hierarchy, chances = Hierarchy(GRAPH), np.random.default_rng(seed).random((6, 25)) ** 0.3
    costs = 1 - chances + tolerance * chances * (1 - hierarchy.information)
    expected = (costs == costs.min(axis=1, keepdims=True)) & (costs < DECLINING * tolerance)
    rows, nodes = np.indices(chances.shape).reshape(2, -1)
    given = offers(hierarchy, rows, nodes, chances.ravel(), single_label=True).at(tolerance, chances.shape)
    assert np.array_equal(given.toarray() > 0, expected)


def test_too_few_rows_are_said_and_nothing_is_answered(caplog):
    scores, classes = one_label(40)
    assert lg.Decider(GRAPH, 0.99).fit(scores, classes).predict(scores).nnz == 0
    assert "40 calibration rows are too few for a precision of 0.99, which takes at least 99" in caplog.text


def test_coarse_rows_vouch_for_concepts_only():
    scores, classes = one_label(400)
    groups = [list(TREE)[n // 4] for n in classes]
    answers = lg.Decider(GRAPH, 0.9, single_label=True).fit(scores, groups).predict(scores)
    assert answers.nnz > 350
    assert answer_scores(classes, answers, GRAPH).precision >= 0.9


@pytest.mark.parametrize("hide", ["at random", "the absent"])
def test_unknown_targets_do_not_flatter(hide):
    (held_out, known), (scores, targets) = several_labels(1500), several_labels(3000, seed=1)
    hidden = ~known if hide == "the absent" else np.random.default_rng(0).random(known.shape) < 0.5
    answers = lg.Decider(GRAPH, 0.85).fit(held_out, np.where(hidden, np.nan, known)).predict(scores)
    assert answers.nnz > 500
    assert answer_scores(targets, answers, GRAPH).precision > 0.84


@pytest.mark.parametrize("make", [one_label, several_labels])
def test_hard_and_constant_scores(make):
    scores, targets = make(300)
    for crude in (scores == scores.max(axis=1, keepdims=True), np.zeros_like(scores), np.where(scores > 0, 1, -np.inf)):
        answers = lg.Decider(GRAPH, 0.6).fit(crude, targets).predict(crude)
        assert answers.nnz == 0 or answer_scores(targets, answers, GRAPH).precision >= 0.6


@pytest.mark.parametrize("make", [one_label, several_labels])
def test_a_saved_decider_answers_alike(make, tmp_path):
    scores, targets = make(300)
    decider = lg.Decider(GRAPH, 0.9).fit(scores, targets)
    decider.save(tmp_path / "decider.npz")
    loaded = lg.Decider.load(tmp_path / "decider.npz")
    assert (loaded.graph, loaded.precision) == (GRAPH, 0.9)
    for precision in (0.9, 0.777, None):
        ours, theirs = (one.with_precision(precision).predict_chances(scores) for one in (decider, loaded))
        assert (ours != theirs).nnz == 0
    json.dumps(decider.state(), allow_nan=False)
    assert decider.predict(scores[:0]).shape == (0, 25)


def test_refusals(tmp_path):
    scores, classes = one_label(100)
    decider = lg.Decider(GRAPH, 0.8).fit(scores, classes)
    lg.save(GRAPH, tmp_path / "graph.npz")
    for message, call in {
        "between 0 and 1": lambda: lg.Decider(GRAPH, 95),
        "not calibrated": lambda: lg.Decider(GRAPH).predict(scores),
        "19 columns, but the graph has 20": lambda: decider.predict(scores[:, 1:]),
        "100 rows of scores, but 99": lambda: lg.Decider(GRAPH).fit(scores, classes[1:]),
        "row 1: the score of 'label a0' is missing": lambda: decider.predict([scores[0], np.full(20, np.nan)]),
        "probabilities, but the calibration saw logits": lambda: decider.predict(softmax(scores, axis=1)),
        "No calibration row has a label": lambda: lg.Decider(GRAPH).fit(scores, np.zeros((100, 20))),
        "is no decider": lambda: lg.Decider.load(tmp_path / "graph.npz"),
    }.items():
        with pytest.raises(lg.InputError, match=message):
            call()
