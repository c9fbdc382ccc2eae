from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import labelgraph as lg

GRAPH = lg.from_taxonomy({"pet": ["dog", "=cat"], "vehicle": ["car", "bus"]})
CALIBRATED = ("decide", "--graph", "graph.npz", "--precision", 0.95, "--annotations", "true.csv", "--calibrate")


@pytest.fixture
def scores(cli):
    """Sure of a dog, torn between two vehicles, and lost; with the true labels in a file, in another order."""
    patterns = [[0.97, 0.01, 0.01, 0.01], *[[0.01, 0.01, 0.49, 0.49]] * 2, *[[0.25] * 4] * 4]
    names = [f"{n}.jpg" for n in range(140)]
    true = pd.DataFrame({"image": names, "label": ["dog", "car", "bus", "dog", "=cat", "car", "bus"] * 20})
    true[::-1].to_csv("true.csv", index=False)
    lg.save(GRAPH, "graph.npz")
    return pd.DataFrame(patterns * 20, pd.Index(names, name="image"), GRAPH.labels)


def answers(text):
    return [line.split(",")[:3] for line in text.splitlines()[:5]]


def test_scores_in_any_file_give_the_same_answers(cli, scores):
    shuffled = scores.iloc[:, ::-1]
    shuffled.to_csv("a.csv")
    shuffled.add_prefix("prob_").to_csv("b.csv", sep=";", decimal=",")
    scores.set_axis(range(4), axis=1).to_csv("c.tsv", sep="\t")
    shuffled.to_parquet("d.parquet")
    np.savez("e.npz", logits=np.log(shuffled), label_names=list(shuffled), sample_names=list(scores.index))
    for file in ("a.csv", "b.csv", "c.tsv", "d.parquet", "e.npz"):
        assert answers(cli(*CALIBRATED, file, "--scores", file).stdout) == [
            ["sample", "answer", "layer"],
            ["0.jpg", "dog", list(GRAPH.layers)[1]],
            ["1.jpg", "vehicle", next(iter(GRAPH.layers))],
            ["2.jpg", "vehicle", next(iter(GRAPH.layers))],
            ["3.jpg", "", ""],
        ]


def test_a_saved_decider_serves_any_precision(cli, scores):
    scores.to_csv("val.csv")
    np.save("new.npy", [[0.01, 0.97, 0.01, 0.01], [0.25] * 4])
    cli(*CALIBRATED, "val.csv", "--save", "decider.npz", "--plot", "cost.svg")
    assert "labels only" in Path("cost.svg").read_text()
    cli("decide", "--decider", "decider.npz", "--scores", "new.npy", "-o", "answers.csv")
    assert [row[:2] for row in answers(Path("answers.csv").read_text())[1:]] == [["0", "'=cat"], ["1", ""]]
    assert answers(cli("decide", "--decider", "decider.npz", "--scores", "new.npy", "--precision", 0.3).stdout)[2][1]


def test_refusals(cli, scores):
    scores.to_csv("val.csv")
    scores.rename(columns={"bus": "buss"}).to_csv("typo.csv")
    scores.rename(index="other {}".format).to_csv("others.csv")
    assert "no column of scores for 'bus'" in cli(*CALIBRATED, "val.csv", "--scores", "typo.csv", status=1).output
    assert "No sample of others.csv" in cli(*CALIBRATED, "others.csv", "--scores", "val.csv", status=1).output
    assert "one of the inputs" in cli(*CALIBRATED, "val.csv", "--scores", "val.csv", "-o", "true.csv", status=1).output
    assert "--scores" in cli(*CALIBRATED, "val.csv", status=2).output
    assert "--calibrate" in cli("decide", "--graph", "graph.npz", "--scores", "val.csv", status=2).output
