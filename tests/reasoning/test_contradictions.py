import numpy as np

import labelgraph as lg
from labelgraph import Edges, LabelGraph, Reason
from labelgraph.readers.samples.annotated import read_annotations
from labelgraph.reasoning.contradictions import warn_of_contradictions
from labelgraph.views.contradictions import contradictions_text

SOUNDS = LabelGraph(
    {"a": ["music"], "b": ["strings"], "c": ["guitar"], "d": ["banjo", "speech"]},
    Edges([0, 1, 2], [1, 2, 3], reason=Reason.TAXONOMY),
    label_nodes=[0, 2, 3, 4],
)


def brief(records):
    return [(record.sample, *record.nodes, record.declared) for record in records]


def test_a_child_misses_its_nearest_annotated_parent():
    targets = np.array([[1, 1, 1, 0], [0, 1, 1, 0], [1, 0, 1, 1], [np.nan, 1, 0, 0], [0, np.nan, 1, 0]])
    found = lg.contradictions(SOUNDS, targets)
    assert brief(found) == [(1, "guitar", "music", True), (2, "banjo", "guitar", True), (4, "banjo", "music", True)]
    assert {(record.kind, record.reason) for record in found} == {("missing parent", Reason.TAXONOMY)}
    assert lg.contradictions(SOUNDS, targets, close_labels=True) == []


def test_declared_and_guessed_exclusions_are_kept_apart(pets):
    graph = pets.replace(exclusive=[[4, 5]], edges=Edges.join(Edges([3], [6], -1, reason=Reason.USER), pets.edges))
    found = lg.contradictions(graph, [["dog", "cat"], ["dog"], ["cat", "wolf"], ["bus", "wolf"]])
    assert brief(found) == [
        (0, "dog", "cat", True),
        (2, "pet", "wolf", False),
        (3, "vehicle", "wolf", True),
        (3, "animal", "artifact", False),
    ]
    assert [record.reason for record in found] == [Reason.USER, Reason.SIBLING] * 2


def test_an_exclusive_graph_allows_one_label_and_its_concepts(caplog):
    graph = lg.from_taxonomy({"pet": ["dog", "cat"], "vehicle": ["car", "bus"]}, exclusive=True)
    targets = [["dog", "pet"], ["dog", "car"], ["pet", "bus"], ["vehicle"]]
    assert brief(lg.contradictions(graph, targets)) == [(1, "dog", "car", True), (2, "pet", "bus", True)]
    warn_of_contradictions(graph, read_annotations(targets, graph).annotations)
    assert "2 of 4 rows contradict the graph, as with 'dog' together with 'car'" in caplog.text


def test_attributes_of_two_classes_may_meet():
    graph = lg.add_attributes(LabelGraph({"labels": ["zebra", "leopard"]}), np.eye(2), ["striped", "spotted"])
    assert lg.contradictions(graph, [["zebra", "leopard"]]) == []


def test_annotations_refute_guessed_edges(pets):
    targets = [["dog", "car"]] * 30 + [["wolf"]] * 30 + [["bus", "car"]] * 10
    refuted = lg.refuted_edges(pets, targets)
    assert {(*edge.nodes, edge.sign, edge.together) for edge in refuted} == {
        ("animal", "artifact", -1, 30),
        ("dog", "car", -1, 30),
        ("dog", "wolf", 1, 0),
    }
    partly_known = np.array([[label in row for label in pets.labels] for row in targets] + [[np.nan] * 5] * 50)
    assert lg.refuted_edges(pets, partly_known) == refuted
    assert lg.refuted_edges(pets, ["dog", "wolf"] * 50) == []
    text = contradictions_text(lg.contradictions(pets, targets), refuted)
    assert text.startswith("No sample breaks a declared relation.\nThe annotations refute 3 guessed edges:")
