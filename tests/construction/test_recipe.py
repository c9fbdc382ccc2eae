import json

import pytest

import labelgraph as lg
from labelgraph.views.explanation import explanation


def test_a_recipe_combines_its_sources(tmp_path):
    (tmp_path / "tree.csv").write_text("name,group\noak,tree\nrose,shrub\nshark,fish\nhen,bird\n")
    (tmp_path / "traits.csv").write_text("name,green,swims\nshark,0,1\noak,1,0\nrose,1,0\nhen,0,\n")
    (tmp_path / "recipe.yaml").write_text(
        "taxonomy: tree.csv\nlevels: 1\nattributes: traits.csv\n"
        "edits:\n  - remove: [[shrub, rose]]\n  - positive: [[tree, rose]]\n    negative: {hen: [shark]}\n"
    )
    graph = lg.from_recipe(tmp_path / "recipe.yaml")
    assert list(graph.layers) == ["concepts", "group", "name", "attributes"]
    assert graph.layers["group"] == ("tree", "fish", "bird")
    assert {"tree", "green"} <= set(explanation(graph, "rose")["member_of"])
    assert [mask.nnz for mask in graph.masks("attributes")[:2]] == [3, 4]
    assert graph.masks("name").H_n[2, 3]
    assert graph.provenance["recipe"]["taxonomy"] == "tree.csv"
    assert (
        lg.from_recipe(
            graph.provenance["recipe"] | {"taxonomy": tmp_path / "tree.csv", "attributes": tmp_path / "traits.csv"}
        )
        == graph
    )


@pytest.mark.parametrize(
    ("text", "message"),
    [("treshold: 1", "mean 'threshold'"), ("threshold: high", "takes a float"), ("levels: 1", "needs a source")],
)
def test_a_faulty_recipe_is_explained(tmp_path, text, message):
    (tmp_path / "recipe.yaml").write_text(text)
    with pytest.raises(lg.InputError, match=message):
        lg.from_recipe(tmp_path / "recipe.yaml")


@pytest.mark.parametrize(
    ("name", "folder", "sizes"),
    [
        ("awa-attributes", "labels/awa2", [50, 85]),
        ("sun397", "labels/sun397", [3, 16, 397]),
        ("nuswide", "labels/nuswide", [81, 1000]),
        ("youtube8m", "features/yt8m", [25, 3862]),
        ("audioset", "features/audioset", [7, 41, 250, 197, 59, 3]),
    ],
)
def test_the_papers_recipes_run_on_the_real_downloads(real_data, monkeypatch, name, folder, sizes):
    monkeypatch.chdir(real_data / folder)
    graph = lg.from_recipe(name)
    assert list(map(len, graph.layers.values()))[-len(sizes) :] == sizes
    assert graph.masks(-1).V_p.nnz


def reviewed(folder, graph, **additions):
    """The graph of a review's recipe, saved far from the sources."""
    (folder / "downloads").mkdir(exist_ok=True)
    (folder / "downloads/review.yaml").write_text(json.dumps(lg.recipe_of(graph) | additions))
    return lg.from_recipe(folder / "downloads/review.yaml")


def concepts_of(graph, label):
    return {graph.names[node] for node in graph.membership[graph.label_columns([label])].indices}


def test_the_recipe_of_a_label_list_needs_no_file(tmp_path):
    (tmp_path / "classes.csv").write_text("id,name\n7,oak\n8,maple\n9,crane\n12,heron\n13,bulldozer\n14,null\n")
    (tmp_path / "senses.tsv").write_text("label\tsynsets\ncrane\tcrane.n.04\n")
    graph = lg.build(tmp_path / "classes.csv", senses=tmp_path / "senses.tsv", exclusive=True)
    again = reviewed(tmp_path, graph)
    assert (again.fingerprint, again.ids) == (graph.fingerprint, graph.ids)


def test_a_review_strikes_an_edge_and_a_membership(tmp_path):
    graph = lg.from_taxonomy({"animal": {"pet": ["dog", "cat"], "fish": ["cod"]}})
    edit = {"remove": [["cod", "fish"]], "remove_members": [["dog", "animal"], ["cat", "pet"]]}
    graph = reviewed(tmp_path, graph, edits=[edit])
    assert [concepts_of(graph, label) for label in graph.labels] == [{"pet"}, set(), set()]
    assert graph.names == ("pet", "dog", "cat", "cod")
    assert reviewed(tmp_path, graph).fingerprint == graph.fingerprint


def test_a_new_sense_may_take_away_what_was_struck(tmp_path, caplog):
    graph = lg.build(["crane", "heron", "oak", "maple"])
    edits = [{"remove_members": [["crane", concept] for concept in concepts_of(graph, "crane")]}]
    graph = reviewed(tmp_path, graph, senses={"crane": "crane.n.04"}, edits=edits)
    assert graph.senses[graph.node("crane")].synsets == ("crane.n.04",)
    assert "Skipped" in caplog.text
    with pytest.raises(lg.InputError, match="no edge between 'oak' and 'heron'"):
        lg.from_recipe(labels=["oak", "heron"], edits=[{"remove": [["oak", "heron"]]}])


def test_a_review_keeps_edits_made_by_hand(tmp_path):
    lg.export(lg.build(["oak", "maple", "shark", "trout"]), tmp_path / "graph.yaml")
    with (tmp_path / "graph.yaml").open("a") as file:
        file.write("negative: [[oak, shark]]\n")
    graph = lg.from_taxonomy(tmp_path / "graph.yaml")
    with pytest.raises(lg.InputError, match=r"needs graph\.yaml.*--taxonomy"):
        reviewed(tmp_path, graph)
    assert lg.from_recipe(lg.recipe_of(graph), taxonomy=tmp_path / "graph.yaml") == graph


def test_senses_reach_every_layer_of_labels():
    layer = {"name": "tags", "labels": ["crane", "oak"]}
    senses = {"crane (tags)": "crane.n.04", "crane (labels)": "crane.n.05"}
    graph = lg.from_recipe(labels=["crane", "heron"], levels=0, more_layers=[layer], senses=senses)
    assert [graph.senses[node].synsets[0] for node in (0, 2)] == ["crane.n.05", "crane.n.04"]
    assert lg.recipe_of(graph)["senses"] == senses
