import labelgraph as lg
from labelgraph.views.glossary import glossary


def test_without_the_graphs_wordnet_its_own_glosses_remain(monkeypatch, tmp_path, caplog):
    sense = lg.Sense("crane", ("crane.n.05",), gloss="a bird", alternatives=("crane.n.04",))
    graph = lg.LabelGraph({"labels": ["crane"]}, senses={0: sense})
    assert "heavy objects" in glossary(graph, [sense])["crane.n.04"].gloss
    stored = {"crane.n.05": ("a bird", ""), "crane.n.04": ("", "")}
    assert glossary(graph.replace(provenance={"wordnet": {"version": "2.1"}}), [sense]) == stored
    monkeypatch.setenv("LABELGRAPH_WORDNET", str(tmp_path))
    assert glossary(graph, [sense]) == stored
    assert "WordNet 2.1" in caplog.text and "no WordNet database" in caplog.text
