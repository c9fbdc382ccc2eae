import numpy as np
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

import labelgraph as lg
from labelgraph.graph.annotations import Annotations
from labelgraph.reasoning.implied import implied
from labelgraph.reasoning.refuted import refuted_edges
from labelgraph.reasoning.verified import implied_sparsely

LABELS = ["pet", "dog", "cat", "wolf", "car", "bus"]
GRAPH = lg.from_taxonomy(
    {"animal": {"pet": ["dog", "cat"], "wild": ["wolf"]}, "vehicle": ["car", "bus"]}, labels=LABELS
)


@given(seed=st.integers(0, 1000), close_labels=st.booleans())
def test_sparse_rows_imply_what_dense_rows_do(seed, close_labels):
    rng = np.random.default_rng(seed)
    rows, labels = np.nonzero(rng.random((20, len(LABELS))) < 0.4)
    values = rng.integers(2, size=len(rows))
    stated = Annotations.of(csr_array((values, (rows, GRAPH.label_nodes[labels])), shape=(20, len(GRAPH.names))), [])
    expected = implied(GRAPH, stated, close_labels=close_labels).toarray()
    np.testing.assert_array_equal(implied_sparsely(GRAPH, stated, close_labels).toarray(), expected)


def test_verified_labels_refute_an_edge_as_a_matrix_with_unknowns_does():
    graph = lg.LabelGraph({"labels": ["a", "b", "c"]}, lg.Edges([0], [1], sign=-1, reason=lg.Reason.ANTONYM))
    dense = np.tile([[1, 1, np.nan], [0, 0, 1], [1, np.nan, 0]], (30, 1))
    rows, nodes = np.nonzero(~np.isnan(dense))
    stated = Annotations.of(csr_array((dense[rows, nodes], (rows, nodes))), vocabulary=[])
    assert refuted_edges(graph, stated) == refuted_edges(graph, dense) != []
