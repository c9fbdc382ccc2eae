import json

import numpy as np
import pytest
from scipy.sparse import csr_array

import labelgraph as lg
from labelgraph import Edges, LabelGraph, Reason
from labelgraph.construction.tallies import Tallies
from labelgraph.graph.annotations import Annotations


def flat(count, edges=None):
    return LabelGraph({"labels": [f"label {n}" for n in range(count)]}, edges)


def signs(graph):
    return {(edge.source, edge.target): edge.sign for edge in graph.edges}


@pytest.fixture
def planted():
    y = np.random.default_rng(0).random((2000, 6)) < 0.3
    y[:, 1], y[:, 3] = y[:, 0] & (y[:, 1] | y[:, 5]), y[:, 3] & ~y[:, 2]
    return y[:, :5]


def test_planted_pairs_are_found_in_any_form(planted, tmp_path):
    graph, sets = flat(5), [[f"label {n}" for n in np.flatnonzero(row)] for row in planted]
    np.savez(tmp_path / "data.npz", labels=np.r_[planted, np.ones((900, 5))], is_test=np.arange(2900) >= 2000)
    np.savetxt(tmp_path / "marks.csv", planted, "%d", ",", header=",".join(graph.labels), comments="")
    np.savetxt(tmp_path / "marks.txt", planted, "%d")
    (tmp_path / "sets.csv").write_text(
        "image,labels\n" + "".join(f"{n}.jpg,{';'.join(s)}\n" for n, s in enumerate(sets))
    )
    (tmp_path / "sets.jsonl").write_text("".join(json.dumps({"id": n, "labels": s}) + "\n" for n, s in enumerate(sets)))
    coco = {
        "images": [{"id": n} for n in range(2000)],
        "categories": [{"id": 7 * n + 1, "name": name} for n, name in enumerate(graph.labels)],
        "annotations": [{"image_id": int(i), "category_id": 7 * int(n) + 1} for i, n in np.argwhere(planted)],
    }
    (tmp_path / "coco.json").write_text(json.dumps(coco))
    expected = lg.learn_edges(graph, planted)
    assert signs(expected) == {(0, 1): 1, (2, 3): -1}
    for source in (csr_array(planted), planted.tolist(), sets, *tmp_path.iterdir()):
        assert lg.learn_edges(graph, source).edges == expected.edges, source


def test_evidence_overrules_a_guess_but_not_a_declaration(planted):
    edges = Edges([0, 2], [1, 3], sign=[-1, 1], reason=[Reason.SIBLING, Reason.USER])
    assert signs(lg.learn_edges(flat(5, edges), planted)) == {(0, 1): 1, (2, 3): 1}


@pytest.mark.parametrize("unknown_share", [0.01, 0.5])
def test_pairs_are_counted_among_the_rows_that_know_both(unknown_share):
    rng = np.random.default_rng(0)
    y = np.where(rng.random((300, 60)) < unknown_share, np.nan, rng.random((300, 60)) < 0.3).astype(np.float32)
    pairs = Tallies(Annotations.of_array(y)).supported_pairs(slice(10, 30), csr_array((20, 60)), 3)
    is_known, holds = (~np.isnan(y)).astype(int), (y == 1).astype(int)
    assert len(pairs.first) > 1000
    for found, left, right in (
        (pairs.total, is_known, is_known),
        (pairs.with_first, holds, is_known),
        (pairs.together, holds, holds),
    ):
        np.testing.assert_array_equal(found, (left.T @ right)[pairs.first, pairs.second])


def test_independent_labels_give_almost_no_edges(random_graph):
    rng, graph = np.random.default_rng(1), random_graph((10, 200), density=0.0)
    y = rng.random((3000, 200)) < rng.uniform(0.002, 0.3, 200)
    assert len(lg.learn_edges(graph, y).edges) - len(graph.edges) <= 2


def test_a_videos_frames_are_not_independent_evidence():
    rng = np.random.default_rng(2)
    videos = {
        f"v{n}": {
            "duration": 300,
            "actions": [[int(c), s, s + 60] for c in rng.choice(30, 6) for s in [rng.uniform(0, 240)]],
        }
        for n in range(80)
    }
    assert len(lg.learn_edges(flat(30), videos).edges) <= 2


def test_multithumos_negatives_hold_on_the_test_videos(real_data, caplog):
    file = real_data / "labels/multithumos/multithumos.json"
    graph = lg.learn_edges(
        lg.build(real_data / "labels/multithumos/class_list.txt", levels=0).replace(edges=None), file
    )
    assert "dropped 7 intervals with no length and 60" in caplog.text
    frames = []
    for video in (v for v in json.loads(file.read_text()).values() if v["subset"] == "testing"):
        times = np.arange(0.05, video["duration"], 0.1)
        frames.append(np.zeros((len(times), 65), np.float32))
        for label, start, end in video["actions"]:
            frames[-1][(times >= start) & (times < end), label - 1] = 1
    y = np.concatenate(frames)
    above_chance = y.T @ y * len(y) > np.outer(y.sum(axis=0), y.sum(axis=0))
    negative = graph.edges[graph.edges.sign < 0]
    assert len(negative) >= 100
    assert above_chance[negative.source, negative.target].mean() <= 0.03


def test_numbers_are_refused_without_an_order(pets):
    with pytest.raises(lg.InputError, match="--labels"):
        lg.learn_edges(pets.replace(ordered=False), np.eye(5))
