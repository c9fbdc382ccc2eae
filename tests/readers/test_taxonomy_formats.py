"""Each format is taken on evidence, stated, and can be overridden."""

import csv
import io
import json
import random
from pathlib import Path

import networkx as nx
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

import labelgraph as lg
from labelgraph.readers.reading import ReadOptions
from labelgraph.readers.taxonomies import formats, hierarchy
from labelgraph.readers.taxonomies.size import check_size
from labelgraph.readers.taxonomies.taxonomy_source import TaxonomySource

PAIRS = [("animal", "pet"), ("animal", "wolf"), ("pet", "dog"), ("pet", "cat")]
LINKS = set(PAIRS)
SKOS = "http://www.w3.org/2004/02/skos/core#"
RDF_XML = f'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" xmlns:skos="{SKOS}">{{}}</rdf:RDF>'
OWL = "@prefix owl: <http://www.w3.org/2002/07/owl#> .\n@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .\n@prefix : <urn:x#> .\n"
GEXF = '<gexf xmlns="http://www.gexf.net/1.2draft" version="1.2"><graph><nodes>{}</nodes></graph></gexf>'


def links(graph):
    return {(graph.names[edge.source], graph.names[edge.target]) for edge in graph.is_a}


def each(form, pairs=PAIRS):
    return "".join(form.format(parent, child) for parent, child in pairs)


@pytest.fixture
def read(tmp_path):
    def graph_of(name, text, **options):
        (tmp_path / name).write_text(text if isinstance(text, str) else json.dumps(text))
        return lg.from_taxonomy(tmp_path / name, options=options)

    return graph_of


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("rows.taxonomy", "animal\tpet\twolf\npet\tdog\tcat\n"),
        ("rows.txt", "animal pet wolf\npet dog cat\n"),
        ("colons.txt", "animal: pet, wolf\npet: dog, cat\n"),
        ("titled.csv", "parent,child1,child2\nanimal,pet,wolf\npet,dog,cat\n"),
        ("listed.csv", 'parent,children\nanimal,"pet, wolf"\npet,"dog, cat"\n'),
        ("turned.csv", "child2,child1,parent\nwolf,pet,animal\ncat,dog,pet\n"),
        ("turned-list.csv", 'children,parent\n"pet, wolf",animal\n"dog, cat",pet\n'),
        ("spaced.txt", each("{} {}\n")),
        ("arrows.txt", each("{} -> {}\n")),
        ("triples.tsv", each("{1}\tis_a\t{0}\n") + "dog\tchases\tcat\n"),
        ("named.csv", "parent_id,parent_name,child_id,child_name\n1,animal,2,pet\n1,animal,3,wolf\n2,pet,4,dog\n2,pet,5,cat\n"),
        ("pandas.csv", "id,name,parent_id\n1,animal,\n2,pet,1.0\n3,wolf,1.0\n4,dog,2.0\n5,cat,2.0\n"),
        ("untitled.csv", "1,animal,0\n2,pet,1\n3,wolf,1\n4,dog,2\n5,cat,2\n"),
        ("tiers.tsv", "Ids\t\t\tTiers\nUnique ID\tParent\tName\tTier 1\tTier 2\tTier 3\n1\t\tanimal\tanimal\nX2\t1\tpet\tanimal\tpet\n3\t1\twolf\tanimal\twolf\n4\tX2\tdog\tanimal\tpet\tdog\n5\tX2\tcat\tanimal\tpet\tcat\n"),
        ("shop.txt", "# A shop\ngid://s/a : animal\ngid://s/a-1 : animal > pet\ngid://s/a-1-1 : animal > pet > dog\ngid://s/a-1-2 : animal > pet > cat\ngid://s/a-2 : animal > wolf\n"),
        ("stairs.csv", "animal,,\n,pet,\n,,dog\n,,cat\n,wolf,\n"),
        ("ragged.csv", "Category,Subcategory,Item\nanimal,pet,dog\nanimal,pet,cat\nanimal,wolf,\n"),
        ("trees.bin", "animal;B01\npet;B01.100\ndog;B01.100.200\ncat;B01.100.300\nwolf;B01.400\n"),
        ("numbered.txt", "1. animal\n  1.1 pet\n    1.1.1 dog\n    1.1.2 cat\n  1.2 wolf\n"),
        ("codes.csv", "code,name\n11,animal\n111,pet\n1111,dog\n1112,cat\n112,wolf\n"),
        ("dashes.csv", "code,name\nT1,animal\nT1-1,pet\nT1-1-1,dog\nT1-1-2,cat\nT1-2,wolf\n"),
        ("headings.md", "# animal\n## pet\n- dog\n- cat\n## wolf\n"),
        ("videos.json", {"version": "1", "database": {}, "taxonomy": [{"nodeName": "animal", "nodeId": "animal0", "parentId": None}] + [{"nodeName": c, "nodeId": f"{c}0", "parentId": f"{p}0", "parentName": p} for p, c in PAIRS]}),
        ("wrapped.json", {"version": "1", "taxonomy": {"animal": {"pet": ["dog", "cat"], "wolf": []}}}),
        ("details.json", {"animal": {"description": "Alive", "children": {"pet": {"children": ["dog", "cat"]}, "wolf": {"description": "Wild"}}}}),
        ("parents.yaml", "animal: null\n" + each("{1}: {0}\n")),
        ("obo.json", {"graphs": [{"nodes": [{"id": "animal"}], "edges": [{"sub": c, "pred": "is_a", "obj": p} for p, c in PAIRS]}]}),
        ("skos.ttl", f"@prefix s: <{SKOS}> .\n" + each('<urn:{1}> s:broader <urn:{0}> ; s:prefLabel "x"@de, "{1}"@en .\n')),
        ("skos.nt", each(f"<urn:{{}}> <{SKOS}narrower> <urn:{{}}> .\n")),
        ("skos.rdf", '<!DOCTYPE r [<!ENTITY e "urn:">]>' + RDF_XML.format(each('<skos:Concept rdf:about="&e;{1}"><skos:broader rdf:resource="&e;{0}"/></skos:Concept>'))),
        ("skos.jsonld", {"@context": {"s": SKOS}, "@graph": [{"@id": f"urn:{c}", "s:broader": {"@id": f"urn:{p}"}} for p, c in PAIRS]}),
        ("classes.owl", OWL + ":animal rdfs:subClassOf owl:Thing . :old a owl:Class ; owl:deprecated true .\n" + each(":{1} rdfs:subClassOf :{0} .\n")),
        ("nested.gexf", GEXF.format('<node id="animal" label="animal"/>' + each('<node id="{1}" label="{1}" pid="{0}"/>'))),
        ("upward.graphml", "\n".join(nx.generate_graphml(nx.DiGraph(PAIRS).reverse()))),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 16 else "",
)  # fmt: skip
def test_every_form_gives_the_same_tree(read, name, text):
    graph = read(name, text)
    assert links(graph) == LINKS
    assert len(graph.names) == 5


@given(st.integers(0, 1000), st.sampled_from(["edges", "relatives", "paths", "children"]), st.sampled_from(",;\t"))
def test_any_tree_in_any_order_is_read_as_it_is(tmp_path_factory, seed, form, separator):
    rng = random.Random(seed)
    parent_of = {node: rng.randrange(node) // 2 for node in range(1, rng.randint(8, 30))}
    name = "kind {}, small".format

    def path(node):
        return f"{path(parent_of[node])} > {name(node)}" if node else name(0)

    header, rows = {
        "edges": (["Parent", "Child"], [[name(p), name(n)] for n, p in parent_of.items()]),
        "relatives": (["id", "name", "parent id", "count"], [[n, name(n), parent_of.get(n), 7] for n in (0, *parent_of)]),
        "paths": (["id", "path"], [[n, path(n)] for n in parent_of]),
        "children": ([], [[name(p), *(name(n) for n in parent_of if parent_of[n] == p)] for p in set(parent_of.values())]),
    }[form]  # fmt: skip
    rng.shuffle(rows)
    order = rng.sample(range(len(header)), len(header))
    text = io.StringIO()
    csv.writer(text, delimiter=separator).writerows(
        [[r[n] for n in order] for r in [header, *rows]] if header else rows
    )
    file = tmp_path_factory.mktemp("tree") / "tree.csv"
    file.write_text(text.getvalue())
    assert links(lg.from_taxonomy(file)) == {(name(parent), name(node)) for node, parent in parent_of.items()}


def test_ranks_nest_and_keep_namesakes_apart(read):
    rows = [("Prunella modularis", "Animalia", "Prunellidae"), ("Prunella vulgaris", "Plantae", "Lamiaceae")]
    records = [
        {"id": n, "name": name, "common_name": f"x{n}", "genus": "Prunella", "family": family, "kingdom": kingdom}
        for n, (name, kingdom, family) in enumerate(rows)
    ]
    graph = read("val.json", {"images": [], "categories": records})
    assert {layer: len(names) for layer, names in graph.layers.items()} == {
        "kingdom": 2,
        "family": 2,
        "genus": 2,
        "name": 2,
    }
    assert graph.label_ids == ("0", "1")


def test_a_column_that_nests_among_the_groups_is_a_layer(read):
    text = "department,category,name,stock\nfood,fruit,apple,low\nfood,fruit,pear,high\nfood,nuts,pecan,low\nhome,saws,hacksaw,low\n"
    assert list(read("shop.csv", text).layers) == ["department", "category", "name"]


def test_levels_may_be_codes(read):
    assert links(read("a.csv", "Tier 1,Tier 2,Tier 3\nA,B100,C100\nA,B101\n")) == {
        ("A", "B100"),
        ("A", "B101"),
        ("B100", "C100"),
    }


def test_merged_cells_hold_for_the_rows_below(read):
    assert ("veg", "kale") in links(read("a.csv", "category,label\nfruit,apple\n,pear\nveg,leek\n,kale\n"))


def test_a_heading_in_two_places_is_one_node_and_makes_no_cycle(read):
    graph = read("trees.bin", "Ethics;K01\nMorals;K01.100\nMorals;K02\nEthics;K02.100\nSin;K02.200\n")
    assert links(graph) == {("Ethics", "Morals"), ("Morals", "Sin")}


def test_null_is_a_name_except_as_a_value(read):
    assert read("a.yaml", "stuff: [null, dog]\nother: null\n").labels == ("null", "dog", "other")


def test_owl_parts_and_definitions(read):
    text = (
        OWL
        + ":wheel rdfs:subClassOf [owl:onProperty :partOf; owl:someValuesFrom :car] .\n:van owl:equivalentClass [owl:intersectionOf (:car [owl:onProperty :has; owl:someValuesFrom :door])] ."
    )
    graph = read("a.ttl", text)
    assert {(graph.names[e.target], str(e.reason)) for e in graph.edges} == {("wheel", "part"), ("van", "taxonomy")}


def test_rdf_never_opens_another_file(read, tmp_path):
    (tmp_path / "other.json").write_text(json.dumps({"@context": {"s": SKOS}}))
    (tmp_path / "other.ttl").write_text(OWL + ":cat rdfs:subClassOf :pet .")
    context, ontology = (tmp_path / "other.json").as_uri(), (tmp_path / "other.ttl").as_uri()
    for reference in (context, [{}, context], {"@import": context}, {"s": {"@id": SKOS, "@context": context}}):
        with pytest.raises(lg.InputError, match="never fetched"):
            read("a.jsonld", {"@context": reference, "@id": "urn:dog"})
    with pytest.raises(lg.InputError, match="never fetched"):
        read("a.rdf", f'<!DOCTYPE r [<!ENTITY e SYSTEM "{ontology}">]>' + RDF_XML.format("&e;"))
    assert read("a.ttl", OWL + f": owl:imports <{ontology}> . :dog rdfs:subClassOf :pet .").names == ("pet", "dog")


@pytest.mark.parametrize(
    ("name", "text", "remedy", "options"),
    [
        ("a.graphml", "\n".join(nx.generate_graphml(nx.DiGraph([("dog", "pet")]))), "--format", {"format": "child-to-parent"}),
        ("a.json", {"dog": ["pet"], "cat": ["pet"], "hen": ["pet"], "rat": ["pet"]}, "--format", {"format": "child-to-parent"}),
        ("a.json", {"nom": "pet", "enfants": [{"nom": "dog"}, {"nom": "cat"}]}, "--role", {"roles": {"nom": "name", "enfants": "child"}}),
        ("a.csv", "pet,dog,cat\ntree,oak,elm\n", "--format", {"format": "children"}),
        ("a.csv", "pet,dog\ntree,oak\n", "--layers", {"roles": ["1=parent", "2=child"]}),
        ("a.txt", "pet dog\npet cat\ntree oak\ntree elm\n", "--layers 1,2", {"format": "groups"}),
        ("a.tsv", "tree\tpet\tlife\ncat\tdog\tpet\nash\telm\toak\ttree\n", "--format parent-last", {"format": "parent-last"}),
        ("a.csv", ",cat,dog,pet\nash,elm,oak,tree\n", "--format parent-last", {"format": "parent-last"}),
        ("a.txt", "wolf pet animal\ncat dog pet\n", "--format parent-last", {"format": "parent-last"}),
    ],
    ids=range(9),
)  # fmt: skip
def test_what_is_unclear_is_refused_and_the_option_settles_it(read, name, text, remedy, options):
    with pytest.raises(lg.InputError, match=remedy):
        read(name, text)
    assert ("pet", "dog") in links(read(name, text, **options))


@pytest.mark.parametrize(
    "names",
    [
        ("red fox", "arctic fox", "grey wolf", "brown bear", "polar bear"),
        ("playing guitar", "playing piano", "riding horse", "riding bike"),
        ("fire truck", "truck driver", "fire hydrant", "fire alarm"),
        ("dog", "cat", "red fox", "red wolf"),
        ("Boeing 747", "Boeing 737", "Airbus 320"),
    ],
)
def test_names_of_two_words_are_no_links(read, names):
    with pytest.raises(lg.InputError, match="--format flat"):
        read("a.txt", "\n".join(names))
    assert read("a.txt", "\n".join(names), format="flat").labels == names


@pytest.mark.parametrize(
    "text", ["digraph {\n a -> b\n}\n", "((a,b)c,d)e;\n", "<tree>\n <a>\n  <b/>\n </a>\n</tree>\n"]
)
def test_syntax_never_becomes_names(read, text):
    with pytest.raises(lg.InputError, match="not clear"):
        read("tree.txt", text)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"format": "owl2"}, "formats here"),
        ({"roles": {"colour": "group"}}, "such a column"),
        ({"unknown": ["?"]}, "no use"),
    ],
)
def test_an_option_is_obeyed_or_refused(read, options, message):
    with pytest.raises(lg.InputError, match=message):
        read("a.csv", "name,group\ndog,pet\ncat,pet\n", **options)


def test_the_reading_is_stated_and_recipes_override_it(cli):
    Path("a.csv").write_text("id,name,group,owner\n1,dog,pet,Ann\n2,cat,pet,Bo\n3,cod,fish,Ann\n")
    said = cli("build", "--taxonomy", "a.csv").stderr
    assert "a.csv: groups, with a header\n  index: id\n  name: name\n  group: group\n  left out: owner\n" in said
    cli("build", "--taxonomy", "a.csv", "--role", "owner=group")
    Path("b.yaml").write_text("taxonomy: a.csv\nroles: {owner: group}\n")
    assert lg.from_recipe("b.yaml") == lg.load("a.npz") == lg.from_recipe(lg.load("a.npz").provenance["recipe"])
    assert lg.load("a.npz").layers["owner"] == ("Ann", "Bo")


def test_frames_and_parquet(tmp_path):
    frame = pd.DataFrame(PAIRS, columns=["parent", "child"])
    frame.to_parquet(tmp_path / "a.parquet")
    assert links(lg.from_taxonomy(frame)) == links(lg.from_taxonomy(tmp_path / "a.parquet")) == LINKS


def test_descriptions_shape_the_vectors():
    frame = pd.DataFrame({"name": ["Xq", "Xz", "Xw"], "description": ["A hunting dog", "A small dog", "A piano"]})
    first, second, third = lg.from_taxonomy(frame, node_vectors=True).vectors
    assert first @ second > first @ third + 0.2


@pytest.mark.parametrize(
    ("name", "before", "form", "after"),
    [
        ("a.csv", "parent,child\n", "node {},node {}\n", ""),
        ("a.csv", "id,name,parent_id,note\n0,root,,\n", "{1},node {1},{0},note {1}\n", ""),
        ("a.txt", "all\n", "  node {1}\n", ""),
        ("a.json", '[{"id": 0, "name": "root"}', ', {{"id": {1}, "name": "node {1}", "parent_id": {0}}}', "]"),
        ("a.yaml", "all:\n", "  - node {1}\n", ""),
        ("a.obo", "", "[Term]\nid: T:{1}\nname: node {1}\nis_a: T:{0}\n\n", ""),
        ("a.nt", "", f"<urn:{{1}}> <{SKOS}broader> <urn:{{0}}> .\n<urn:{{1}}> <{SKOS}prefLabel> '{{1}}' .\n", ""),
        ("a.gexf", "<gexf>", '<node id="{1}" pid="{0}"/>\n', "</gexf>"),
        ("a.arff", "@relation r\n@attribute class hierarchical root/n0", ",n{}/n{}", "\n@data\n1,2,3\n"),
    ],
    ids=lambda value: value[:6],
)
def test_the_quick_count_refuses_only_what_is_past_the_limit(tmp_path, monkeypatch, name, before, form, after):
    (tmp_path / name).write_text(before + each(form, ((node // 3, node) for node in range(1, 300))) + after)
    source = TaxonomySource(tmp_path / name, ReadOptions(), formats.ROLES)
    monkeypatch.setattr(hierarchy, "MAX_NODES", 305)
    check_size(source, formats.FORMATS)
    monkeypatch.setattr(hierarchy, "MAX_NODES", 295)
    with pytest.raises(lg.InputError, match="limit of 295"):
        check_size(source, formats.FORMATS)
