"""Which nodes imply which, and how much each node says."""

from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, eye_array

from labelgraph.graph import LabelGraph
from labelgraph.graph.structure import reachable
from labelgraph.reasoning.implied import labels_below


class Hierarchy:
    """The is-a edges and the membership of one graph, joined and closed."""

    def __init__(self, graph: LabelGraph) -> None:
        self.graph = graph
        count = len(graph.names)
        ancestors = graph.ancestors()
        self.shortcuts = csr_array(csr_array(labels_below(graph).T) > ancestors)
        """Nodes × nodes: membership that the is-a edges don't give, such as a label's attributes."""
        self.above = reachable(ancestors + self.shortcuts) if self.shortcuts.nnz else ancestors
        """Nodes × nodes: all else that holds when a node does."""
        self.implies = csr_array(self.above + eye_array(count, dtype=bool))
        """`above`, and the node itself."""
        self.members = csr_array(self.implies[graph.label_nodes].T)
        """Nodes × labels: the labels that imply each node."""
        self.members.sort_indices()
        self.sizes = np.diff(self.members.indptr)

    @cached_property
    def information(self) -> NDArray[np.float64]:
        """For each node, `1 − log(members) / log(labels)`: 1 for a single label, 0 for a node that covers all.

        >>> import labelgraph as lg
        >>> Hierarchy(lg.from_taxonomy({"pet": ["dog", "cat"], "wild": ["fox", "owl"]})).information
        array([0.5, 0.5, 1. , 1. , 1. , 1. ])
        """
        return 1 - np.log(self.sizes) / np.log(max(len(self.graph.labels), 2))

    @cached_property
    def is_answer(self) -> NDArray[np.bool_]:
        """The labels, and the concepts above them that say something which no node below says better."""
        graph = self.graph
        lower, upper = self.above.nonzero()
        is_useful = self.sizes < len(graph.labels)
        is_useful[upper[self.sizes[lower] == self.sizes[upper]]] = False
        is_useful[upper[graph.layer_of[upper] > graph.layer_of[lower]]] = False  # attributes
        return is_useful | (graph.is_label & (self.information > 0))
