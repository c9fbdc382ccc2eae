import logging
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import labelgraph as lg
from labelgraph.graph.label_sources import label_sources
from labelgraph.readers.samples.annotated import read_annotations


def above(graph, label):
    return {graph.names[node] for node in graph.membership[graph.label_columns([label])].indices}


def groups(graph):
    return [{graph.names[node] for node in group} for group in graph.exclusive]


def test_equal_senses_are_one_label_and_general_labels_lie_above(caplog):
    caplog.set_level(logging.INFO)
    graph = lg.merge([["sofa", "dog", "animal", "bus"], ["couch", "Dogs", "poodle", "zebra", "red bus"]])
    assert graph.labels == ("sofa", "dog", "animal", "bus", "poodle", "zebra", "red bus")
    links = {(graph.names[e.source], graph.names[e.target]) for e in graph.is_a if graph.is_label[e.source]}
    assert links == {("animal", "dog"), ("dog", "poodle"), ("animal", "zebra"), ("bus", "red bus")}
    assert above(graph, "poodle") >= {"dog", "animal"}
    assert "sofa = couch" in caplog.text
    assert "dog > poodle" in caplog.text


def test_same_and_apart_overrule_wordnet():
    lists = [["Effusion", "Edema", "cake"], ["Pleural Effusion", "edema", "donut"]]
    graph = lg.merge(lists, same={"Effusion": "Pleural Effusion"}, apart=["cake"])
    assert graph.labels == ("Effusion", "Edema", "cake", "donut")
    assert graph.node("Pleural Effusion") == graph.node("Effusion")
    assert "cake" not in above(graph, "donut")
    with pytest.raises(lg.InputError, match="Did you mean 'Effusion'"):
        lg.merge(lists, same={"Efusion": "edema"})


def test_namesakes_of_other_senses_stay_two_and_each_source_finds_its_own(tmp_path):
    animals = lg.build(["mouse", "hamster"], senses={"mouse": "mouse.n.01"})
    devices = lg.build(["laptop", "mouse", "hamsters"], senses={"mouse": "mouse.n.04"})
    lg.save(lg.merge([animals, devices]), tmp_path / "both.npz")
    graph = lg.load(tmp_path / "both.npz")
    assert graph.labels == ("mouse", "hamster", "laptop", "mouse")
    assert [source.columns for source in label_sources(graph)] == [[0, 1], [2, 3, 1]]
    again = lg.merge([["oak"], graph])
    assert [source.columns for source in label_sources(again)] == [[0], [1, 2], [3, 4, 2]]


@pytest.mark.parametrize(
    "text",
    [
        "file,mouse,couch,tv\na,1,0,0\nb,0,1,1\n",
        "file,labels\na,Mouse\nb,couch;tv\n",
        "file,labels\na,0\nb,1;2\n",
        "file,labels\na,7\nb,8;9\n",
    ],
)
def test_a_data_file_speaks_in_its_own_sources_terms(tmp_path, text):
    first = lg.build(["sofa", "mouse", "dog", "telly"], senses={"mouse": "mouse.n.01"})
    entries = [{"name": name, "id": number} for number, name in enumerate(["mouse", "couch", "tv"], 7)]
    second = lg.build(entries, senses={"mouse": "mouse.n.04"})
    lg.save(lg.merge([first, second], same={"telly": "tv"}), tmp_path / "both.npz")
    graph = lg.load(tmp_path / "both.npz")
    (tmp_path / "second.csv").write_text(text)
    targets = read_annotations(tmp_path / "second.csv", graph).annotations.toarray()[:, graph.label_nodes]
    np.testing.assert_equal(targets, [[0, np.nan, np.nan, 0, 1], [1, np.nan, np.nan, 1, 0]])


def test_numbers_that_fit_two_sources_are_refused(tmp_path):
    np.savez(tmp_path / "data.npz", labels=[0, 1, 1])
    with pytest.raises(lg.InputError, match="only by number"):
        read_annotations(tmp_path / "data.npz", lg.merge([["dog", "cat"], ["oak", "bus"]]))


def test_a_negated_name_is_no_kind_of_what_it_negates():
    graph = lg.merge([["helmet", "mask", "dog"], ["NoHelmet", "without_mask", "not dog"]])
    assert len(graph.labels) == 6
    assert "general" not in graph.layers


def test_two_labels_of_one_source_stay_two():
    assert lg.merge([["sofa", "couch", "cake", "donut"], ["sofa"]]).labels == ("sofa", "couch", "cake", "donut")
    assert "cake" not in above(lg.merge([["cake", "donut"], ["sofa"]]), "donut")


def test_taxonomies_share_groups_and_a_label_may_be_anothers_group():
    first = lg.from_taxonomy({"living": {"pets": ["dog", "cat"], "fish": ["trout"]}})
    second = lg.from_taxonomy({"pets": ["hamster"], "food": ["fish"]})
    graph = lg.merge([first, second])
    assert above(graph, "hamster") == {"pets", "living"}
    assert above(graph, "trout") == {"fish", "living", "food"}
    with pytest.raises(lg.InputError, match="disagree on which is more general"):
        lg.merge([lg.from_taxonomy({"p": ["q"]}, ["p", "q"]), lg.from_taxonomy({"q": ["p"]}, ["p", "q"])])


def test_exclusions_carry_over_only_where_they_hold():
    single = lg.build(["dog", "cat", "oak", "bus"], exclusive=True)
    both_single = lg.merge([single, lg.build(["poodle", "tabby cat"], exclusive=True)])
    assert not both_single.is_single_label
    assert {"dog", "cat", "oak", "bus"} in groups(both_single)
    # A photo in the second set may show a poodle and a cat, beside anything else.
    mixed = lg.merge([single, ["poodle", "cat"]])
    assert groups(mixed) == [{"oak", "bus"}]
    assert not mixed.adjacency(-1)[mixed.node("dog"), mixed.node("cat")]
    assert mixed.adjacency(-1)[mixed.node("oak"), mixed.node("bus")]


WORDS = ["animal", "dog", "poodle", "cat", "bird", "hen", "vehicle", "car", "automobile", "tree", "oak", "Xqzt"]


@given(
    st.lists(
        st.tuples(st.lists(st.sampled_from(WORDS), min_size=1, max_size=5, unique=True), st.booleans()),
        min_size=2,
        max_size=3,
    )
)
def test_no_label_is_lost_and_no_label_breaks_an_exclusion(sources):
    graph = lg.merge([lg.build(names, exclusive=exclusive) for names, exclusive in sources])
    assert [len(set(source.columns)) for source in label_sources(graph)] == [len(names) for names, _ in sources]
    implied = graph.turns_on(close_labels=True).toarray()
    negative = graph.edges[graph.edges.sign < 0]
    assert not (implied[:, negative.source] & implied[:, negative.target]).any()
    assert all(implied[:, list(group)].sum(axis=1).max() <= 1 for group in graph.exclusive)


def test_a_recipe_and_the_command_line_merge_alike(cli):
    Path("mine.txt").write_text("telly\npoodle\n")
    Path("both.yaml").write_text("merge: [voc, {labels: mine.txt}]\nsame: {tvmonitor: telly}\n")
    assert "tvmonitor = telly" in cli("build", "--recipe", "both.yaml").stderr
    cli("build", "--merge", "voc", "--merge", "mine.txt", "--same", "tvmonitor=telly")
    graph = lg.load("both.npz")
    assert graph.fingerprint == lg.load("merged.npz").fingerprint == lg.from_recipe(lg.recipe_of(graph)).fingerprint
    assert graph.labels == (*lg.load("voc").labels, "poodle")


def test_cifar_and_imagenet(real_data):
    graph = lg.merge(["cifar100", real_data / "labels/imagenet/imagenet_class_index.json"])
    cifar, imagenet = label_sources(graph)
    assert len(np.intersect1d(cifar.columns, imagenet.columns)) > 15
    assert "bear" in above(graph, "brown bear")


@pytest.mark.parametrize("suffix", ["yaml", "json", "graphml"])
def test_a_merged_graph_is_exported_whole(tmp_path, suffix):
    graph = lg.merge([lg.build(["dog", "cat", "oak"], exclusive=True), ["poodle", "elm", "bus"]])
    lg.export(graph, tmp_path / f"graph.{suffix}")
    again = lg.from_taxonomy(tmp_path / f"graph.{suffix}")
    assert again == graph
    assert np.array_equal(again.vectors, graph.vectors)
