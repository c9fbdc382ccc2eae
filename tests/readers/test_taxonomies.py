import csv
import gzip
import json
import re

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from openpyxl import Workbook

import labelgraph as lg

LINKS = {("animal", "pet"), ("animal", "wolf"), ("pet", "dog"), ("pet", "cat"), ("pet", "fish")}


def links(graph, names=None):
    names = names or graph.names
    return {(names[edge.source], names[edge.target]) for edge in graph.is_a}


def written(folder, name, text):
    (folder / name).write_text(text)
    return folder / name


@pytest.mark.parametrize(
    ("suffix", "text"),
    [
        ("yaml", "animal:\n  pet: [dog, cat, fish]\n  wolf:\n"),
        ("json", '{"animal": ["pet", "wolf"], "pet": ["dog", "cat", "fish"]}'),
        (
            "json",
            '{"name": "animal", "children": [{"name": "wolf"}, {"name": "pet", "children": ["dog", "cat", "fish"]}]}',
        ),
        ("json", '{"pet": "animal", "wolf": "animal", "dog": "pet", "cat": "pet", "fish": "pet"}'),
        ("csv", "id,name,parent_id\n1,animal,\n2,pet,1\n3,wolf,1\n4,dog,2\n5,cat,2\n6,fish,2\n"),
        ("csv", "Child;Parent\npet;animal\nwolf;animal\ndog;pet\ncat;pet\nfish;pet\n"),
        ("csv", "level1,level2,level3\nanimal,pet,dog\nanimal,pet,cat\nanimal,pet,fish\nanimal,wolf,\n"),
        ("txt", "pet animal\nwolf animal\ndog pet\ncat pet\nfish pet\n"),
        ("txt", "animal\n\tpet\n\t\tdog\n\t\tcat\n\t\tfish\n\twolf\n"),
        ("txt", "animal\n├── pet\n│   ├── dog\n│   ├── cat\n│   └── fish\n└── wolf\n"),
        ("txt", "animal > pet > dog\nanimal > pet > cat\nanimal > pet > fish\nanimal > wolf\n"),
    ],
)
def test_every_form_gives_the_same_tree(tmp_path, suffix, text):
    graph = lg.from_taxonomy(written(tmp_path, f"tree.{suffix}", text))
    assert links(graph) == LINKS
    assert set(graph.labels) == {"dog", "cat", "fish", "wolf"}


@given(st.lists(st.tuples(st.integers(0, 11), st.integers(0, 11)).filter(lambda pair: pair[0] < pair[1]), min_size=1))
def test_no_edge_of_any_hierarchy_is_lost(pairs):
    digraph = nx.DiGraph((f"n{a}", f"n{b}") for a, b in pairs)
    graph = lg.from_taxonomy([{"parent": a, "child": b} for a, b in digraph.edges])
    assert links(graph) == set(digraph.edges)
    for label, row in zip(graph.labels, graph.membership.tolil().rows, strict=True):
        assert {graph.names[node] for node in row} == nx.ancestors(digraph, label)


def test_labels_give_order_and_may_be_inner_nodes_or_absent():
    graph = lg.from_taxonomy(nx.DiGraph(sorted(LINKS)), labels=["dog", "Pet", "stone"])
    assert graph.labels == ("dog", "Pet", "stone")
    assert links(graph) == {("animal", "Pet"), ("Pet", "dog")}


def test_the_same_name_in_two_places(tmp_path):
    assert lg.from_taxonomy(written(tmp_path, "a.txt", "animal/bat\nsport/bat\nsport/ball\n")).labels == (
        "bat",
        "bat",
        "ball",
    )
    assert lg.from_taxonomy({"person": ["person", "child"]}).layers == {
        "level1": ("person",),
        "level2": ("person", "child"),
    }
    assert len(lg.from_taxonomy({"car": {"other": ["van"]}, "boat": {"other": ["raft"]}}).layers["level2"]) == 2
    assert lg.from_taxonomy({"pet": ["dog"], "canine": ["dog"]}).masks(1).V_p.shape == (1, 2)
    assert lg.from_taxonomy({"animal": ["bat"], "sport": ["bat"]}, labels=["bat", "bat"]).masks(
        1
    ).V_p.toarray().tolist() == [[1, 0], [0, 1]]


def test_part_of_is_not_is_a(tmp_path):
    terms = [
        "id: A:1\nname: car",
        "id: A:2\nname: wheel\nrelationship: part_of A:1 ! car",
        'id: A:3\nname: taxi\\, cab\nis_a: A:1 {by="x"} ! car',
        "id: A:4\nis_obsolete: true",
    ]
    graph = lg.from_taxonomy(
        written(tmp_path, "a.obo", "".join(f"[Term]\n{term}\n\n" for term in terms) + "[Typedef]\nid: part_of\n")
    )
    assert links(graph) == {("car", "taxi, cab")}
    assert len(graph.edges) == 2
    assert graph.membership.sum(axis=1).tolist() == [0, 1]
    assert not graph.ordered


def test_obo_comments_modifiers_and_continued_lines(tmp_path):
    text = (
        "[Term] ! the root\nid: A:1\nname: motor \\\nvehicle {by=x} ! ends in \\\nis_obsolete: false\n"
        '[Term]\nid: A:2\nname: {R}-taxi\\!\nis_a: A:1 {source="see!", note="{x}"} ! motor vehicle\n'
    )
    assert links(lg.from_taxonomy(written(tmp_path, "a.obo", text))) == {("motor vehicle", "{R}-taxi!")}


def test_a_workbook_with_two_header_rows(tmp_path):
    book = Workbook()
    for row in (
        ["", "Level 1", None, "Level 2, INDOOR:", "Level 2, OUTDOOR:"],
        ["scene", "indoor", "outdoor", "home", "water"],
        ["attic", 1, 0, 1, 0],
        ["pool", 1, 1, 1, 1],
    ):
        book.active.append(row)
    book.save(tmp_path / "scenes.xlsx")
    graph = lg.from_taxonomy(tmp_path / "scenes.xlsx")
    assert list(map(len, graph.layers.values())) == [2, 2, 2]
    assert len(graph.edges) == 2 + 6


def test_handwritten_yaml(tmp_path):
    text = "layers:\n  kinds: [pet, wild]\n  animals: [dog, cat, no]\npositive:\n  pet: [dog, cat]\n  wild: no\nnegative: [[pet, no]]\nexclusive: [animals]\n"
    graph = lg.from_taxonomy(written(tmp_path, "graph.yaml", text))
    assert [mask.nnz for mask in graph.masks("animals")] == [3, 1, 0, 6]
    assert graph.is_single_label


@pytest.mark.parametrize("suffix", ["yaml", "json", "graphml"])
def test_exports_build_the_same_graph(tmp_path, suffix):
    graph = lg.build(["crane", "crane", "heron", "no", "oak", "maple", "<&>", ""], exclusive=True)
    lg.export(graph, tmp_path / f"graph.{suffix}")
    assert lg.from_taxonomy(tmp_path / f"graph.{suffix}") == graph


BOMB = "a0: &a0 [x, x, x, x, x, x, x, x]\n" + "".join(
    f"a{n}: &a{n} [{', '.join([f'*a{n - 1}'] * 8)}]\n" for n in range(1, 12)
)


@pytest.mark.parametrize(
    ("name", "text", "message"),
    [
        ("a.csv", "parent,child\na,b\nb,c\nc,a\n", "cycle: a > b > c > a"),
        ("a.csv", "a,b\nb,c\n", "which column is the parent.*--layers"),
        ("a.csv", "name,group\ndog,pet\ncat,Pet\nfox,pet\n", "line 3.*spelled"),
        ("a.csv", "parent,child\na,pet\nPET,dog\n", "line 3.*spelled"),
        ("a.csv", "name,in,out\na,1,0\nb,1.0E0,0\nc,0,1\nTotal,2,1\n", "line 5.*neither"),
        ("a.txt", "a\n    b\n  c\n", "line 3"),
        ("a.yaml", "a: [b]\na: [c]\n", "twice"),
        ("a.yaml", BOMB, "limit"),
        ("a.yaml", "[" * 5000, "limit"),
        ("a.json", '{"a":' * 5000, "limit"),
        ("a.csv", "parent,child\n" + "".join(f"a{n},a{n + 1}\n" for n in range(5000)), "limit of 256 layers"),
    ],
    ids=lambda value: value[:12],
)
def test_a_faulty_taxonomy_gets_its_cause(tmp_path, name, text, message):
    with pytest.raises(lg.InputError, match=message):
        lg.from_taxonomy(written(tmp_path, name, text))


def test_layers_settles_the_direction(tmp_path):
    assert links(lg.from_taxonomy(written(tmp_path, "a.csv", "a,b\nb,c\n"), layers="2,1")) == {("b", "a"), ("c", "b")}


class TestRealFiles:
    """Each file against a plain reading of it."""

    @pytest.mark.parametrize("file", ["cifar100/cifar.parent-child.txt", "imagenet/wordnet.parent-child.mintree.txt"])
    def test_edge_lists(self, real_data, file):
        path = real_data / "labels" / file
        assert links(lg.from_taxonomy(path)) == {tuple(line.split()) for line in path.read_text().splitlines()}

    def test_the_cifar_outline_is_its_edge_list(self, real_data):
        folder = real_data / "labels/cifar100"
        listed = lg.from_taxonomy(folder / "cifar.parent-child.txt", folder / "class_names.txt")
        assert links(lg.from_taxonomy(folder / "hierarchy.txt")) == links(listed)

    def test_audioset(self, real_data):
        path = real_data / "features/audioset/ontology.json"
        graph = lg.from_taxonomy(path)
        assert links(graph, graph.ids) == {
            (node["id"], child) for node in json.loads(path.read_text()) for child in node["child_ids"]
        }

    def test_open_images(self, real_data):
        def walk(node, field):
            for key in ("Subcategory", "Part"):
                for child in node.get(key, []):
                    yield from [(node["LabelName"], child["LabelName"])] * (key in field)
                    yield from walk(child, field)

        folder = real_data / "labels/openimages"
        tree = json.loads((folder / "bbox_labels_600_hierarchy.json").read_text())
        graph = lg.from_taxonomy(folder / "bbox_labels_600_hierarchy.json", folder / "class-descriptions-boxable.csv")
        assert links(graph, graph.ids) == set(walk(tree, ["Subcategory"]))
        assert len(graph.edges) == len(set(walk(tree, ["Subcategory", "Part"])))

    def test_youtube(self, real_data):
        path = real_data / "features/yt8m/vocabulary.csv"
        graph, rows = (lg.from_taxonomy(path), sorted(csv.DictReader(path.open()), key=lambda row: int(row["Index"])))
        assert graph.labels == tuple(row["Name"].strip() for row in rows)
        assert graph.membership.sum(axis=1).tolist() == [
            len({row[f"Vertical{n}"] for n in "123"} - {""}) for row in rows
        ]

    @pytest.mark.parametrize("file", ["50salads", "cifar100-subset"])
    def test_groups_follow_each_row(self, real_data, file):
        path = real_data / "features" / file / "classes.csv"
        graph, rows = lg.from_taxonomy(path), list(csv.reader(path.open()))[1:]
        assert [[graph.names[n] for n in nodes[::-1]] for nodes in graph.membership.tolil().rows] == [
            row[2:] for row in rows
        ]

    def test_sun397(self, real_data):
        path = real_data / "labels/sun397/sun397_hierarchy.csv"
        graph, marks = lg.from_taxonomy(path), np.array(list(csv.reader(path.open()))[2:])[:, 1:] == "1"
        assert (graph.membership.toarray()[:, :19] >= marks).all()
        assert len(graph.edges) == marks.sum() + 16

    def test_coco_and_obo(self, real_data):
        coco = real_data / "labels/coco/panoptic_coco_categories.json"
        assert links(lg.from_taxonomy(coco)) == {(c["supercategory"], c["name"]) for c in json.loads(coco.read_text())}
        obo = real_data / "labels/obo/goslim_generic.obo"
        assert len(lg.from_taxonomy(obo).is_a) == len(re.findall(r"^is_a: GO", obo.read_text(), re.MULTILINE))

    @pytest.mark.parametrize(
        ("name", "labels"), [("cellcycle_GO.test", 4122), ("derisi_FUN.test", 499), ("ImCLEF07D_Test", 46)]
    )
    def test_arff_headers(self, real_data, name, labels):
        path = real_data / f"features/hmc/{name}.arff.gz"
        entries = set(re.search(r"hierarchical\s+(\S+)", gzip.decompress(path.read_bytes()).decode())[1].split(","))
        graph = lg.from_taxonomy(path)
        assert (len(graph.labels), len(graph.edges)) == (labels, sum("/" in entry for entry in entries))
