import json
from pathlib import Path

import labelgraph as lg

TABLE = "file,size,fold,dog,cat,car,set\na.jpg,0.5,1,1,0,0,train\nb.jpg,1.5,2,1,,1,train\nc.jpg,2.5,1,0,1,0,test\n"


def test_check_states_the_reading_counts_and_contradictions(cli):
    graph = lg.LabelGraph({"labels": ["dog", "cat", "car", "bus"]}, lg.Edges([0], [2], sign=-1, reason=lg.Reason.USER))
    lg.save(graph, "g.npz")
    Path("a.csv").write_text(TABLE)
    report = json.loads(cli("check", "--graph", "g.npz", "--data", "a.csv", "--json", "-o", "suspects.csv").stdout)
    assert (report["rows"], report["features"], report["splits"]) == (3, 1, {"train": 2, "test": 1})
    assert (report["positives"], report["unknown"]) == ([2, 1, 1, 0], [0, 1, 0, 3])
    assert list(report["columns"].values()) == ["id", "feature", "ignore", "label", "label", "label", "split"]
    assert [record["name"] for record in report["contradictions"]] == ["b.jpg"]
    assert "b.jpg" in Path("suspects.csv").read_text()

    text = cli("check", "--graph", "g.npz", "--data", "a.csv", "--role", "fold=feature", "--absent", "blank").stdout
    assert "feature: size, fold" in text and "blank is absent" in text
    assert "3 rows." in cli("check", "--graph", "g.npz", "--annotations", "a.csv").stdout
    assert "inputs" in cli("check", "--graph", "g.npz", "--data", "a.csv", "-o", "a.csv", status=1).stderr
    assert "--role" in cli("check", "--graph", "g.npz", "--data", "a.csv", "--role", "age=id", status=1).stderr
