"""The labels that are most like a given one, by meaning and by their place in the graph."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

from labelgraph.blocks import blocks
from labelgraph.graph import LabelGraph

_MOST_RELATIVES = 20
_BLOCK_CELLS = 1 << 22
# Beside the nodes' vectors, which tell more where a graph has them.
_SHARED_CONCEPTS, _SHARED_EDGE = 0.05, 0.02


def relatives(graph: LabelGraph, labels: NDArray[np.int64], trust: NDArray[np.floating]) -> csr_array:
    """`labels` × `graph.labels`: weights whose sizes add up to 1, or none for a label that is like no other.

    Args:
        labels: Places in `graph.labels`.
        trust: For each label of the graph, from 0 to 1: how much it can tell its relatives.

    >>> import labelgraph as lg
    >>> graph = lg.from_taxonomy({"pet": ["dog", "cat", "hamster"], "vehicle": ["car"]})
    >>> relatives(graph, np.array([2]), trust=np.ones(4)).toarray()
    array([[0.5, 0.5, 0. , 0. ]], dtype=float32)
    """
    count, trust = len(graph.labels), trust.astype(np.float32)
    lineages = graph.turns_on(close_labels=True).astype(np.float32)
    lineages = csr_array(diags_array(lineages.sum(axis=1) ** -0.5) @ lineages)
    edges = graph.adjacency(1)[graph.label_nodes][:, graph.label_nodes]
    vectors = np.zeros((count, 0), np.float32) if graph.vectors is None else graph.vectors[graph.label_nodes]
    most = min(_MOST_RELATIVES, count)
    columns, weights = np.zeros((len(labels), most), int), np.zeros((len(labels), most), np.float32)
    members = csr_array(lineages.T)
    for rows in blocks(len(labels), count, _BLOCK_CELLS):
        own = labels[rows]
        likeness = _likeness(vectors[own] @ vectors.T)
        by_graph = (_SHARED_CONCEPTS * lineages[own] @ members + _SHARED_EDGE * edges[own]).tocoo()
        likeness[by_graph.coords] += by_graph.data
        likeness *= trust
        likeness[np.arange(len(own)), own] = 0
        columns[rows] = np.argpartition(-likeness, most - 1, axis=1)[:, :most]
        # Kernel ridge regression, so that relatives that are like each other count once.
        chosen = vectors[columns[rows]] * trust[columns[rows], None] ** 0.5
        kernel = _likeness(chosen @ chosen.mT) + np.eye(most)
        weights[rows] = np.linalg.solve(kernel, np.take_along_axis(likeness, columns[rows], axis=1)[..., None])[..., 0]
    weights /= abs(weights).sum(axis=1, keepdims=True).clip(1e-12)
    starts = np.arange(len(labels) + 1) * most
    return csr_array((weights.ravel(), columns.ravel(), starts), shape=(len(labels), count))


def _likeness(cosines: NDArray[np.floating]) -> NDArray[np.floating]:
    """In place."""
    return np.square(np.maximum(cosines, 0, out=cosines), out=cosines)
