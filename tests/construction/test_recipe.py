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
