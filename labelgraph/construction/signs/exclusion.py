"""Negative edges, from evidence that two nodes can't hold at once. Being unrelated is no such evidence."""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from labelgraph.graph import LabelGraph
from labelgraph.graph.edges import Edges, Reason, best_of_each

MOST_NEGATIVES_A_NODE = 10
_WINDOW = 24


class Rivalry:
    """Alternatives of which a sample has at most one. Two nodes exclude each other if none suits both.

    Args:
        options: Labels × alternatives: those that each label is compatible with. An empty row is no evidence.
        order: The labels, with kindred ones next to each other.
    """

    def __init__(self, graph: LabelGraph, options: csr_array, order: NDArray[np.int64]) -> None:
        self._graph = graph
        members = csr_array(graph.turns_on(close_labels=True).T)
        self._takes_part = members @ (np.diff(options.indptr) == 0).astype(int) == 0
        self._takes_part[graph.label_nodes] &= np.diff(options.indptr) > 0
        self._position = members @ np.argsort(order) / np.diff(members.indptr)
        suits = csr_array(members @ options)
        self._compatible = csr_array(suits @ suits.T)
        self._compatible.sort_indices()

    def excludes(self, first: NDArray[np.int64], second: NDArray[np.int64]) -> NDArray[np.bool_]:
        if not len(first):
            return np.zeros(0, bool)
        return self._takes_part[first] & self._takes_part[second] & ~self._compatible[first, second]

    def edges(self) -> Edges:
        """Each node's nearest rivals, which are the likeliest to be confused, in its layer and the one above."""
        parts = [Edges()]
        for layer in range(len(self._graph.layers)):
            parts += [self._nearest(layer, other) for other in (layer, layer - 1) if other >= 0]
        return Edges.join(*parts)

    def _nearest(self, layer: int, other: int) -> Edges:
        nodes, rivals = (np.flatnonzero(self._takes_part & (self._graph.layer_of == n)) for n in (layer, other))
        rivals = rivals[np.argsort(self._position[rivals], kind="stable")]
        width = min(_WINDOW, len(rivals))
        centres = np.searchsorted(self._position[rivals], self._position[nodes])
        starts = (centres - width // 2).clip(0, len(rivals) - width)
        nodes, rivals = np.repeat(nodes, width), rivals[starts[:, None] + np.arange(width)].ravel()
        found = self.excludes(nodes, rivals)
        nodes, rivals = nodes[found], rivals[found]
        kept = best_of_each(nodes, -abs(self._position[nodes] - self._position[rivals]), MOST_NEGATIVES_A_NODE)
        return Edges(nodes[kept], rivals[kept], sign=-1, reason=Reason.SIBLING)


def declare_exclusive(graph: LabelGraph) -> LabelGraph:
    """The graph of a single-label task: its labels form one exclusive group, and rivals get negative edges."""
    count, above = len(graph.labels), graph.membership.tolil().rows
    order = np.array(sorted(range(count), key=lambda label: (above[label], graph.labels[label])))
    itself = csr_array((np.ones(count, bool), np.arange(count), np.arange(count + 1)))
    edges = Edges.join(graph.edges, Rivalry(graph, itself, order).edges())
    return graph.replace(edges=edges, exclusive=[*graph.exclusive, graph.label_nodes])
