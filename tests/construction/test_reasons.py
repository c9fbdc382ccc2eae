"""Graphs that a person who knows the labels would accept: each membership and each sign has a reason."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import labelgraph as lg
from labelgraph.graph.edges import GROUPING

FACES = ["Black_Hair", "Blond_Hair", "Gray_Hair", "Wavy_Hair", "Straight_Hair", "Bushy_Eyebrows", "Oval_Face"]
FACES += ["Smiling", "Goatee", "Mustache", "No_Beard", "Bald", "Big_Nose", "Pointy_Nose"]
STATES = ["hot", "cold", "warm", "wet", "dry", "open", "closed", "empty", "full", "clean", "dirty", "old", "new"]


def members(graph, concept):
    column = graph.membership[:, [graph.node(concept, "concepts")]]
    return {graph.labels[label] for label in column.nonzero()[0]}


def concepts_of(graph, label):
    return {graph.names[node] for node in graph.membership[[graph.labels.index(label)]].indices}


def sign(graph, first, second):
    ends = graph.node(first, "labels"), graph.node(second, "labels")
    return int(graph.adjacency(1)[ends]) - int(graph.adjacency(-1)[ends])


def test_labels_join_the_concepts_that_they_name_or_are_kinds_of():
    graph = lg.build("multithumos.txt")
    for word in ("Basketball", "Volleyball"):
        assert members(graph, word.lower()) == {label for label in graph.labels if label.startswith(word)}
    assert {"HammerThrow", "Throw"} <= members(graph, "throw")
    assert {"HighJump", "Jump"} <= members(graph, "jump")
    assert {"HighJump", "LongJump", "Shotput"} <= members(graph, "field_event")
    assert "Stand" not in members(graph, "sit")


def test_relatedness_alone_makes_no_member():
    graph = lg.build(FACES)
    assert concepts_of(graph, "Black_Hair") == {"hair"}
    assert not {"smile", "hair"} & concepts_of(graph, "Oval_Face")


def test_a_label_joins_a_class_that_it_is_no_close_relative_of():
    assert "animal" in concepts_of(lg.build("voc.txt"), "bird")


def test_a_shared_word_is_a_concept_where_wordnet_lacks_it():
    graph = lg.build(["Xqzt Alpha", "Xqzt Beta", "oak", "maple", "красная птица", "синяя птица"])
    assert members(graph, "xqzt") == {"Xqzt Alpha", "Xqzt Beta"}
    assert members(graph, "птица") == {"красная птица", "синяя птица"}
    assert members(lg.build(["Xqzt Gamma"], extend=graph), "xqzt") == {"Xqzt Alpha", "Xqzt Beta", "Xqzt Gamma"}


def test_a_word_in_another_meaning_is_not_shared():
    graph = lg.build(["dog", "hot dog", "poodle", "beagle", "lion", "sea lion", "pizza", "hamburger"])
    assert not concepts_of(graph, "hot dog") & concepts_of(graph, "dog")
    assert not any(members(graph, concept) == {"lion", "sea lion"} for concept in graph.layers["concepts"])


def test_a_concept_of_several_parts_names_them_all_and_takes_new_members():
    graph = lg.load("cifar100")
    assert members(graph, "insect or caterpillar") == {"bee", "beetle", "butterfly", "caterpillar", "cockroach"}
    assert "wasp" in members(lg.build(["wasp"], extend=graph), "insect or caterpillar")


def test_a_layer_above_takes_a_concept_of_several_parts_as_a_whole():
    graph = lg.build("cifar100.txt", levels=2)
    above_bee = concepts_of(graph, "bee") & set(graph.layers["concepts2"])
    assert above_bee and not {"caterpillar.n.01", "reptile.n.01", "fish.n.01"} & above_bee


@pytest.mark.parametrize(
    ("first", "second", "reason"),
    [
        ("open", "closed", "antonym"),
        ("old", "new", "antonym"),
        ("happy", "sad", "antonym"),
        ("Wavy_Hair", "Straight_Hair", "antonym"),
        ("open drawer", "close drawer", "antonym"),
        ("eyes open", "eyes closed", "antonym"),
        ("Black_Hair", "Blond_Hair", "rival-value"),
        ("red dress", "blue dress", "rival-value"),
        ("No_Beard", "Goatee", "negation"),
        ("NoHuman", "Human", "negation"),
        ("with mask", "without mask", "negation"),
        ("Bald", "Black_Hair", "negation"),
    ],
)
def test_opposed_labels_get_a_negative_edge(first, second, reason):
    (edge,) = lg.build([first, second], levels=0).edges
    assert (edge.sign, str(edge.reason)) == (-1, reason)


@pytest.mark.parametrize("pair", [("red", "blue"), ("long sleeve", "short sleeve"), ("left arm", "right arm")])
def test_rivals_that_may_share_a_picture_get_no_edge(pair):
    assert sign(lg.build(pair), *pair) == 0


def test_a_sense_that_is_probably_wrong_makes_no_rival():
    graph = lg.build("multithumos.txt")
    assert sign(graph, "BasketballDunk", "PoleVault") == -1
    assert graph.node("BodyContract") in graph.doubts()
    assert not graph.adjacency(-1)[[graph.node("BodyContract")]].nnz


def test_values_of_two_things_are_no_rivals():
    assert sign(lg.build(["red dress", "blue shirt", "red shirt"]), "red dress", "blue shirt") >= 0


@settings(max_examples=8)
@given(st.lists(st.sampled_from([*FACES, *STATES, *lg.load("multithumos").labels]), min_size=2, max_size=40))
def test_memberships_have_reasons_and_agree_with_the_signs(labels):
    graph = lg.build(labels, levels=2)
    between = graph.edges[
        (graph.edges.sign > 0) & (graph.layer_of[graph.edges.source] < graph.layer_of[graph.edges.target])
    ]
    assert np.isin(between.reason, GROUPING).all()
    assert (lg.from_networkx(lg.to_networkx(graph)).membership != graph.membership).nnz == 0
    on, negative = graph.turns_on(close_labels=True).toarray(), graph.edges[graph.edges.sign < 0]
    assert not (on[:, negative.source] & on[:, negative.target]).any()
