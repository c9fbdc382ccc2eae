import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import logit, softmax

import labelgraph as lg
from labelgraph import Edges, LabelGraph, Reason

NAN = np.nan


def named(graph, scores):
    return dict(zip(graph.names, scores[0].tolist(), strict=True))


def test_one_label_a_sample_adds_up(pets):
    probabilities = np.array([[0.4, 0.3, 0.1, 0.15, 0.05]])
    expected = [[0.8, 0.2, 0.7, 0.2, *probabilities[0]]]
    assert np.allclose(lg.node_scores(pets, probabilities), expected)
    assert np.allclose(lg.node_scores(pets, np.log(probabilities)), expected)
    assert np.allclose(lg.node_scores(pets, np.log(probabilities) + 3, single_label=True), expected)


def test_several_labels_are_independent(pets):
    probabilities = np.array([[0.5, 0.5, 0.2, 1, 0]])
    expected = [[0.8, 1, 0.75, 1, *probabilities[0]]]
    assert np.allclose(lg.node_scores(pets, probabilities), expected)
    assert np.allclose(lg.node_scores(pets, logit(probabilities)), expected)


def test_a_label_covers_the_labels_below_it():
    is_a = Edges([0, 1, 0], [1, 2, 3], reason=Reason.TAXONOMY)
    graph = LabelGraph({"a": ["sound"], "b": ["music"], "c": ["guitar", "wind"]}, is_a, label_nodes=[1, 2, 3])
    scores = named(graph, lg.node_scores(graph, [[0.4, 0.6, 0.5]]))
    assert scores == pytest.approx({"sound": 0.8, "music": 0.6, "guitar": 0.6, "wind": 0.5})


def test_rivals_add_up_and_share_certainty(pets):
    graph = pets.replace(exclusive=[[4, 5]])
    assert named(graph, lg.node_scores(graph, [[0.3, 0.3, 0, 0, 0]]))["pet"] == pytest.approx(0.6)
    scores = named(graph, lg.node_scores(graph, [[0.9, 0.9, 0, 0.5, 0]]))
    assert [scores[name] for name in ("dog", "cat", "pet", "car")] == pytest.approx([0.5, 0.5, 1, 0.5])
    scores = named(graph, lg.node_scores(graph, [[0.2, 0.9, 0, 0.5, 0]], observed={"dog": 1}))
    assert [scores[name] for name in ("dog", "cat", "pet", "animal")] == [1, 0, 1, 1]


def test_observations_condition_the_rest(pets):
    one = named(pets, lg.node_scores(pets, [[0.1, 0.3, 0.1, 0.4, 0.1]], observed={"groups": [[1, NAN]]}))
    assert one == pytest.approx(dict.fromkeys(pets.names, 0) | {"animal": 1, "pet": 1, "dog": 0.25, "cat": 0.75})
    many = lg.node_scores(pets, [[0.5, 0.5, 0.2, 0.4, 0.1]] * 2, observed={"pet": [1, NAN], "artifact": [0, NAN]})
    assert np.allclose(many[0], [1, 0, 1, 0, 2 / 3, 2 / 3, 0.2, 0, 0])
    assert np.allclose(many[1], lg.node_scores(pets, [[0.5, 0.5, 0.2, 0.4, 0.1]]))


@pytest.mark.parametrize(
    ("observed", "message"),
    [
        ({"dog": 1, "animal": 0}, "Row 0.*can't be true"),
        ({"pet": 1, "dog": 0, "cat": 0}, "can't be true"),
        ({"pet": 1, "car": 1}, "can't be true"),
        ({"pet": [1, 0]}, "shape"),
        ({"pet": 2}, "1, 0, or NaN"),
        ({"pets": 1}, "Did you mean 'pet'"),
    ],
)
def test_bad_observations(pets, observed, message):
    with pytest.raises(lg.InputError, match=message):
        lg.node_scores(pets, [[0.2] * 5], observed)


def test_a_frame_is_matched_by_name(pets):
    scores = np.random.default_rng(0).random((3, 5))
    frame = pd.DataFrame(scores, columns=[name.title() for name in pets.labels]).iloc[:, ::-1]
    assert np.array_equal(lg.node_scores(pets, frame), lg.node_scores(pets, scores))


@given(st.integers(0, 1000), st.booleans(), st.booleans())
def test_scores_keep_to_any_graph(random_graph, seed, single_label, has_inner_labels):
    rng, graph = np.random.default_rng(seed), random_graph(seed=seed)
    more = Edges(rng.integers(0, 6, 4), rng.integers(6, 13, 4), reason=Reason.TAXONOMY)
    labels = np.arange(4 if has_inner_labels else 6, 13)
    rivals = [] if single_label else [rng.choice(np.arange(6, 13), 3, replace=False) for _ in range(2)]
    graph = LabelGraph(graph.layers, Edges.join(graph.is_a, more), label_nodes=labels, exclusive=rivals)
    logits = rng.normal(size=(8, len(labels))) * 6
    seen = np.where(rng.random(8) < 0.5, rng.random(8) < 0.5, NAN)
    scores = lg.node_scores(graph, softmax(logits, axis=1) if single_label else logits, {graph.names[12]: seen})
    assert ((scores >= 0) & (scores <= 1)).all()
    assert lg.metrics.violation_rate(scores, graph) == 0
    assert np.array_equal(scores[~np.isnan(seen), 12], seen[~np.isnan(seen)])
    assert all((scores[:, group].sum(axis=1) <= 1 + 1e-6).all() for group in graph.exclusive)
