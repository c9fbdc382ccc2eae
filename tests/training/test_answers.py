import csv
import json
from pathlib import Path

import numpy as np
import pytest

import labelgraph as lg
from labelgraph_models import decider_of, load_model, predict

TRAIN = ("train", "--graph", "graph.npz", "--epochs", 6, "--set", "trunk=16", "-o", "run", "--data")
PREDICT = ("predict", "run", "--data", "rows.npz")


def rows_of(result):
    return list(csv.DictReader(result.stdout.splitlines()))


def test_a_trained_model_answers(cli, files, pets):
    cli(*TRAIN, "rows.npz")
    model = load_model("run")
    scores = predict(model, "rows.npz", split="test")
    for precision in (0.8, 0.913):
        expected = decider_of(model, precision).predict_names(scores)
        rows = rows_of(cli(*PREDICT, "--split", "test", "--answers", "--precision", precision))
        assert [row["answer"] for row in rows] == [name for names in expected for name in names or [""]]

    answers = json.loads(cli("evaluate", "run", "--data", "rows.npz", "--precision", 0.8, "--json").stdout)["answers"]
    figures = lg.metrics.answer_scores(
        np.load("rows.npz")["labels"][300:], decider_of(model, 0.8).predict(scores), pets
    )
    assert {name: answers[name] for name in figures._fields} == pytest.approx(figures._asdict())
    assert min(answers["answered"], answers["f1"], answers["precision"]) > 0.6
    text = cli("evaluate", "run", "--data", "rows.npz", "--precision", 0.999).stdout
    assert "answers at 0.999" in text
    assert "too few" in text
    cli("plot", "answers", "run", "--data", "rows.npz", "-o", "cost.svg")
    assert "with the graph" in Path("cost.svg").read_text()


def test_node_scores_and_thresholds(cli, files, pets):
    cli(*TRAIN, "rows.npz")
    scores = predict(load_model("run"), "rows.npz")
    cli(*PREDICT, "--nodes", "-o", "nodes.npz")
    assert np.allclose(np.load("nodes.npz")["scores"], lg.node_scores(pets, scores))
    assert tuple(np.load("nodes.npz")["node_names"]) == pets.names
    assert len(rows_of(cli(*PREDICT, "--threshold", 0.7))) == (scores >= 0.7).sum()
    assert len(rows_of(cli(*PREDICT, "--threshold", 0.7, "--top", 1))) == (scores >= 0.7).any(axis=1).sum()
    np.savez("known.npz", animal=np.zeros(400))
    given = {row["answer"] for row in rows_of(cli(*PREDICT, "--answers", "--observed", "known.npz"))}
    assert given == {"", "car", "bus"}


def test_frames_get_answers(cli, files):
    cli(*TRAIN, "videos.npz", "--set", "validation=0.25")
    np.savez("known.npz", pet=np.zeros(24))
    rows = rows_of(cli("predict", "run", "--data", "videos.npz", "--answers", "--observed", "known.npz"))
    assert [int(row["frame"]) for row in rows] == list(range(40)) * 24
    assert {row["answer"] for row in rows} <= {"wolf", "car", "bus"}


@pytest.mark.parametrize(
    "options", ["--precision 0.9", "--fps 10", "--answers --threshold 0", "--segments --top 1", "--answers -o a.npz"]
)
def test_an_option_that_has_no_use_is_refused(cli, options):
    cli(*PREDICT, *options.split(), status=2)


def test_a_released_model_has_no_decider():
    with pytest.raises(lg.InputError, match="no decider"):
        decider_of(load_model(Path(__file__).parents[1] / "released/binn-1.pt"))
