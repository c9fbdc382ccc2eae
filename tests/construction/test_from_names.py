import os
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import labelgraph as lg
from labelgraph.files import SHIPPED
from labelgraph.views.difference import difference

THINGS = ["oak", "maple", "pine", "shark", "trout", "salmon", "chair", "sofa", "bed", "fork", "knife", "spoon"]


@pytest.fixture(scope="module")
def multithumos():
    return lg.build("multithumos.txt", 0.5)


def test_multithumos_has_all_four_masks_and_sound_concepts(multithumos):
    sizes = multithumos.membership.sum(axis=0)[multithumos.span("concepts")]
    assert all(mask.nnz for mask in multithumos.masks("labels"))
    assert 20 <= len(sizes) <= 45
    assert 2 <= sizes.min() <= sizes.max() < 0.3 * 65
    assert np.count_nonzero(multithumos.masks("labels").V_p.sum(axis=1)) >= 62
    assert multithumos.masks("labels").H_n.nnz >= 200


def test_raising_the_threshold_thins_the_graph():
    graphs = {threshold: lg.build("multithumos.txt", threshold) for threshold in (0.3, 0.5, 0.7, 0.9)}
    positives = [graph.edges[graph.edges.sign > 0] for graph in graphs.values()]
    assert (np.diff(list(map(len, positives))) < 0).all()
    assert all(edges.score.min() >= threshold for edges, threshold in zip(positives, graphs, strict=True))


@settings(max_examples=3)
@given(st.randoms())
def test_the_order_of_labels_changes_no_relation(multithumos, random):
    shuffled = lg.build(random.sample(multithumos.labels, 65), 0.5)
    assert shuffled.reorder(multithumos.labels).fingerprint == multithumos.fingerprint


def test_the_same_input_gives_the_same_bytes(tmp_path):
    for seed in "12":
        command = [sys.executable, "-m", "labelgraph_cli", "build", "--labels", "multithumos.txt", "-o", f"{seed}.npz"]
        subprocess.run(
            command, cwd=tmp_path, env=os.environ | {"PYTHONHASHSEED": seed}, check=True, capture_output=True
        )
    assert (tmp_path / "1.npz").read_bytes() == (tmp_path / "2.npz").read_bytes()


def test_things_exclude_each_other_only_when_declared():
    assert (lg.build([*THINGS, "man", "woman"]).edges.sign > 0).all()
    exclusive = lg.build(THINGS, exclusive=True)
    assert exclusive.is_single_label and exclusive.masks("labels").H_n.nnz
    assert not exclusive.masks("labels").V_n.multiply(exclusive.membership[:, exclusive.span(0)]).nnz


@pytest.mark.parametrize("labels", [["xqzt"], ["dog"], ["crane", "crane"], ["", "01", "no"], ["dog", "cat"]])
def test_every_label_keeps_its_place(labels):
    assert lg.build(labels, levels=2).labels == tuple(labels)


def test_levels_and_max_concepts():
    graph = lg.build("cifar100.txt", levels=2, max_concepts=20)
    assert list(graph.layers) == ["concepts2", "concepts", "labels"]
    assert len(graph.layers["concepts2"]) < len(graph.layers["concepts"]) <= 20
    assert set(graph.layer_of[graph.membership[[graph.labels.index("beaver")]].indices]) == {0, 1}


def test_extending_keeps_all_that_was_there():
    old = lg.build(THINGS)
    new = lg.build(["birch", "oak", "violin", "cello"], extend=old)
    assert new.labels == (*THINGS, "birch", "violin", "cello")
    assert set(difference(old, new)) <= {"nodes added", "edges added", "memberships added", "settings changed"}
    assert new.membership[[12, 0]].toarray().all(axis=0).any()
    assert new.membership[[13, 14]].toarray().all(axis=0).any()


def test_the_literal_rule_takes_the_best_synsets_up_to_a_cap():
    graph = lg.build(["oak", "shark"], 0.5, literal=True, max_concepts=30)
    best = np.sort(lg.relatedness([graph.senses[n].synsets[0] for n in graph.label_nodes]).max(axis=0))[-32:-2]
    between = graph.edges[graph.is_label[graph.edges.target] & ~graph.is_label[graph.edges.source]]
    np.testing.assert_allclose(np.sort(between.score)[-30:], best, atol=1e-3)


@pytest.mark.parametrize("measure", ["vector", "path", "wup", "lch", "res", "jcn", "lin"])
def test_every_measure_builds_a_graph(measure):
    assert len(lg.build(THINGS, measure=measure).edges)


def test_own_scores():
    matrix = np.array([[1, 0, 0.9], [0, 1, 0], [0.9, 0, 1]])
    assert lg.build(THINGS[:3], measure=matrix).masks("labels").H_p.nnz == 2
    same_start = lg.build(THINGS, measure=lambda rows, columns: [[a[0] == b[0] for b in columns] for a in rows])
    assert same_start.masks("labels").H_p.nnz == 4 * 3
    with pytest.raises(lg.InputError, match=r"\(12, 12\), not \(3, 3\)"):
        lg.build(THINGS, measure=matrix)


@pytest.mark.parametrize("name", [file.stem for file in sorted(SHIPPED.glob("*.npz"))])
def test_a_shipped_graph_is_what_its_recipe_builds(name):
    shipped, rebuilt = lg.load(name), lg.from_recipe(name)
    assert rebuilt.fingerprint == shipped.fingerprint
    np.testing.assert_allclose(rebuilt.edges.score, shipped.edges.score, atol=2e-3)
