import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from labelgraph import Edges, InputError, LabelGraph, Reason


def pairs(mask):
    return sorted(zip(*(index.tolist() for index in mask.nonzero()), strict=True))


def named_edges(graph):
    return {(frozenset((graph.names[e.source], graph.names[e.target])), *e[2:]) for e in graph.edges}


def test_masks_hold_each_kind_of_edge(pets):
    masks = pets.masks("labels")
    assert pairs(masks.V_p) == [(0, 0), (1, 0), (3, 1), (4, 1)]
    assert pairs(masks.V_n) == [(2, 0)]
    assert pairs(masks.H_p) == [(0, 2), (2, 0), (3, 4), (4, 3)]
    assert pairs(masks.H_n) == [(0, 3), (3, 0)]
    assert pairs(pets.masks("labels", above="kingdoms").V_p) == [(2, 0)]
    assert pets.masks(0).V_p.shape == (2, 0)
    assert all(mask.dtype == bool and mask.format == "csr" for mask in masks)


def test_membership_follows_is_a_edges_only(pets):
    assert [pets.names[node] for node in pets.membership[[0]].indices] == ["animal", "pet"]
    assert [pets.names[node] for node in pets.membership[[2]].indices] == ["animal"]


def test_a_label_turns_on_its_parent_label_only_when_closed():
    graph = LabelGraph({"a": ["music"], "b": ["jazz"]}, Edges(0, 1, reason=Reason.TAXONOMY), label_nodes=[1, 0])
    assert graph.labels == ("jazz", "music")
    assert graph.turns_on().toarray().tolist() == [[False, True], [True, False]]
    assert graph.turns_on(close_labels=True).toarray().tolist() == [[True, True], [True, False]]


def test_two_labels_of_one_name_stay_two():
    graph = LabelGraph({"labels": ["crane", "crane", ""]}, ids=["n1", "n2", None])
    assert len(set(graph.keys)) == 3
    assert graph.node("n2") == graph.node("crane (labels 2)") == 1
    with pytest.raises(InputError, match=r"crane \(labels 1\).*crane \(labels 2\)"):
        graph.node("crane")


@given(st.permutations(range(7)))
def test_reorder_keeps_every_relation(random_graph, order):
    graph = random_graph()
    labels = tuple(graph.labels[i] for i in order)
    reordered = graph.reorder(labels)
    assert reordered.labels == reordered.layers["level3"] == labels
    assert named_edges(reordered) == named_edges(graph)
    assert (reordered.membership != graph.membership[order]).nnz == 0


@pytest.mark.parametrize(
    ("labels", "message"),
    [(["dog"], "Missing: cat"), (["dog", "dog"], "Repeated: dog"), (["dgo"], "Did you mean 'dog'")],
)
def test_reorder_names_the_fault(pets, labels, message):
    with pytest.raises(InputError, match=message):
        pets.reorder(labels)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"edges": Edges([0, 1], [1, 0], sign=[1, -1])}, "given twice"),
        ({"edges": Edges(0, 0)}, "itself"),
        ({"edges": Edges(0, 2)}, "node 2"),
        ({"edges": Edges(0, 1, score=np.nan)}, "not finite"),
        ({"label_nodes": [0]}, "No label belongs to the concept 'b'"),
        ({"label_nodes": [0, 0]}, "each once"),
        ({"layers": {"labels": [1]}}, "Names are text"),
        ({"layers": {"labels": []}}, "no nodes"),
    ],
)
def test_an_unsound_graph_is_refused(arguments, message):
    with pytest.raises(InputError, match=message):
        LabelGraph(**{"layers": {"labels": ["a", "b"]}} | arguments)


def test_a_graph_is_immutable(pets):
    with pytest.raises(AttributeError):
        pets.ordered = False
    with pytest.raises(ValueError, match="read-only"):
        pets.edges.sign[0] = -1
    pets.layers.clear()
    pets.masks("labels").V_p.data[:] = False
    assert pets.masks("labels").V_p.sum() == 4


def test_a_graph_can_be_sent_to_worker_processes(pets):
    assert pickle.loads(pickle.dumps(pets)) == pets
