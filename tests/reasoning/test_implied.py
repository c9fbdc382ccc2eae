from itertools import product

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

import labelgraph as lg
from labelgraph.graph.annotations import Annotations
from labelgraph.reasoning.implied import Implications, implied


def states(graph, stated, others=np.nan, **reading):
    """The nodes that hold, and those that stay unknown. `others` is the value of the labels that aren't stated."""
    row = np.where(graph.is_label, others, np.nan).astype(np.float32)
    row[list(map(graph.node, stated))] = list(stated.values())
    [row] = Implications(graph, **reading).filled(row[None])
    return {*np.array(graph.names)[row == 1]}, {*np.array(graph.names)[np.isnan(row)]}


def test_a_named_concept_leaves_its_members_open(pets):
    assert states(pets, {"pet": 1}, others=0) == ({"pet", "animal"}, {"dog", "cat"})
    assert states(pets, {"pet": 1, "animal": 1}, others=0) == ({"pet", "animal"}, {"dog", "cat"})
    assert states(pets, {"animal": 1, "pet": 0}, others=0) == ({"animal"}, {"pet", "dog", "cat", "wolf"})
    assert states(pets, {"animal": 1, "dog": 1}, others=0) == ({"animal", "pet", "dog"}, set())


def test_an_absent_concept_rules_out_its_members_unless_one_holds(pets):
    assert states(pets, {"animal": 1, "pet": 0, "artifact": 0}) == ({"animal"}, {"wolf"})
    assert states(pets, {"dog": 1, "pet": 0, "artifact": 0}) == ({"dog", "pet", "animal"}, {"cat", "wolf"})


def test_declared_exclusions_fill_in_and_guessed_ones_do_not(pets):
    assert "car" in states(pets, {"dog": 1})[1]
    declared = pets.replace(edges=lg.Edges.join(lg.Edges([pets.node("dog")], [pets.node("vehicle")], -1), pets.edges))
    assert states(declared, {"dog": 1})[1] == {"cat", "wolf"}
    assert states(pets, {"dog": 1}, single_label=True)[1] == set()
    assert states(pets, {"pet": 1}, single_label=True)[1] == {"dog", "cat"}


def test_a_label_above_labels_is_a_concept_only_on_request():
    graph = lg.from_taxonomy({"dog": ["beagle", "pug"], "cat": []}, labels=["dog", "beagle", "pug", "cat"])
    assert states(graph, {"dog": 1}, others=0) == ({"dog"}, set())
    assert states(graph, {"dog": 1}, others=0, coarse_labels=True) == ({"dog"}, {"beagle", "pug"})
    assert states(graph, {"pug": 1}, others=0) == ({"pug"}, set())
    assert states(graph, {"pug": 1}, others=0, close_labels=True) == ({"pug", "dog"}, set())
    assert states(graph, {"pug": 1}) == ({"pug", "dog"}, {"beagle", "cat"})
    assert states(graph, {"dog": 0}) == (set(), {"cat"})


@given(seed=st.integers(0, 999), single_label=st.booleans())
def test_what_is_filled_in_holds_in_every_possible_world(random_graph, seed, single_label):
    graph, rng = random_graph((2, 3, 5), seed=seed), np.random.default_rng(seed)
    worlds = np.eye(5) if single_label else np.array(list(product([0, 1], repeat=5)))
    worlds = (worlds @ graph.turns_on().toarray() > 0).astype(np.float32)
    truth = worlds[rng.integers(len(worlds), size=20)]
    stated = np.where(rng.random(truth.shape) < 0.4, truth, np.nan).astype(np.float32)
    for before, after in zip(stated, Implications(graph, single_label=single_label).filled(stated), strict=True):
        possible = worlds[((worlds == before) | np.isnan(before)).all(axis=1)]
        assert ((possible == after) | np.isnan(after)).all()
        assert not np.isnan(after[~np.isnan(before)]).any()


@pytest.mark.parametrize("unknown_share", [0, 0.1, 0.9])
@pytest.mark.parametrize("close_labels", [False, True])
def test_sparse_annotations_agree_with_dense_rows(pets, unknown_share, close_labels):
    rng = np.random.default_rng(0)
    labels = rng.choice([0, 0, 0, 0.25, 1], (50, 5))
    labels[rng.random(labels.shape) < unknown_share] = np.nan
    annotations = Annotations.of(csr_array(np.c_[np.zeros((50, 4)), labels]), pets.label_nodes)
    expected = Implications(pets, close_labels=close_labels).filled(annotations.toarray())
    result = implied(pets, annotations, close_labels=close_labels)
    np.testing.assert_array_equal(result.toarray(), expected)
    np.testing.assert_array_equal(result.known_counts(), (~np.isnan(expected)).sum(axis=0))


def test_rows_of_two_vocabularies_store_only_what_holds():
    graph = lg.from_taxonomy({f"group {g}": [f"label {g}.{n}" for n in range(10)] for g in range(30)})
    halves = graph.label_nodes[:160], graph.label_nodes[140:]
    parts = [Annotations.of(csr_array(np.eye(len(graph.names))[half]), half) for half in halves]
    stated = Annotations.stack(parts)
    found = implied(graph, stated)
    assert found.values.nnz == 2 * len(stated)  # the label, and its group
    np.testing.assert_array_equal(found.toarray(), Implications(graph).filled(stated.toarray()))


@given(seed=st.integers(0, 999))
def test_any_vocabularies_give_the_same_array_back(seed):
    rng = np.random.default_rng(seed)
    targets = rng.choice(np.float32([0, 0, 0.5, 1, np.nan, np.nan]), (6, 9))
    stored, rows = Annotations.of_array(targets, rng.random((3, 9)) < 0.5), rng.integers(6, size=4)
    np.testing.assert_array_equal(stored.toarray(), targets)
    np.testing.assert_array_equal(stored.toarray(rows), targets[rows])
    assert stored.values.nnz <= Annotations.of_array(targets).values.nnz
