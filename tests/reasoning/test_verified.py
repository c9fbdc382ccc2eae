import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

import labelgraph as lg
from labelgraph.graph.annotations import Annotations
from labelgraph.reasoning.implied import Implications, implied
from labelgraph.reasoning.refuted import refuted_edges

LABELS = ["pet", "dog", "cat", "wolf", "car", "bus"]
GRAPH = lg.from_taxonomy(
    {"animal": {"pet": ["dog", "cat"], "wild": ["wolf"]}, "vehicle": ["car", "bus"]}, labels=LABELS
)
RIVALS = [(GRAPH.node("dog"), GRAPH.node("cat")), (GRAPH.node("vehicle"), GRAPH.node("wolf"), GRAPH.node("pet"))]


@given(
    seed=st.integers(0, 1000),
    reading=st.fixed_dictionaries(dict.fromkeys(["close_labels", "coarse_labels", "single_label"], st.booleans())),
    exclusive=st.sampled_from([[], RIVALS]),
    values=st.sampled_from([[0, 1], [0, 0.125, 0.5, 1, np.nan]]),
    labels=st.sampled_from([LABELS, LABELS[1:]]),
)
def test_sparse_rows_imply_what_dense_rows_do(seed, reading, exclusive, values, labels):
    rng = np.random.default_rng(seed)
    rows, columns = np.nonzero(rng.random((40, len(labels))) < 0.5)
    nodes = np.array([GRAPH.node(label) for label in labels])[columns]
    stated = Annotations.of(csr_array((rng.choice(values, len(rows)), (rows, nodes)), shape=(40, len(GRAPH.names))), [])
    implications = Implications(GRAPH.replace(exclusive=exclusive), **reading)
    np.testing.assert_array_equal(implications.of(stated).toarray(), implications.filled(stated.toarray()))


def test_verified_labels_are_never_made_dense(monkeypatch):
    monkeypatch.delattr(Annotations, "toarray")
    stated = Annotations.of(csr_array(([1], ([0], [GRAPH.node("car")])), shape=(1, len(GRAPH.names))), [])
    assert {GRAPH.names[node] for node in implied(GRAPH, stated).values.indices} == {"vehicle", "car"}


def test_verified_labels_refute_an_edge_as_a_matrix_with_unknowns_does():
    graph = lg.LabelGraph({"labels": ["a", "b", "c"]}, lg.Edges([0], [1], sign=-1, reason=lg.Reason.ANTONYM))
    dense = np.tile([[1, 1, np.nan], [0, 0, 1], [1, np.nan, 0]], (30, 1))
    rows, nodes = np.nonzero(~np.isnan(dense))
    stated = Annotations.of(csr_array((dense[rows, nodes], (rows, nodes))), vocabulary=[])
    assert refuted_edges(graph, stated) == refuted_edges(graph, dense) != []
