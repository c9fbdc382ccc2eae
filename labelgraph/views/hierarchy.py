"""The graph as a reader sees it: one parent for each node, and a name to show."""

from collections import Counter

import numpy as np
from numpy.typing import NDArray

from labelgraph.graph import LabelGraph
from labelgraph.graph.edges import GROUPING, IS_A, Edges, Reason

NO_PARENT = -1


def grouping_edges(graph: LabelGraph) -> Edges:
    """The edges whose source holds their target."""
    edges = graph.edges
    rows, concepts = graph.membership.nonzero()
    is_membership = np.isin(edges.pair_codes, Edges(concepts, graph.label_nodes[rows]).pair_codes)
    holds_label = is_membership & (edges.reason != Reason.ATTRIBUTE)  # an attribute lies below its members
    holds_concept = ~graph.is_label[edges.source] & ~graph.is_label[edges.target] & np.isin(edges.reason, GROUPING)
    crosses = graph.layer_of[edges.source] < graph.layer_of[edges.target]
    return edges[crosses & (edges.sign > 0) & (holds_label | holds_concept | np.isin(edges.reason, IS_A))]


def parents(graph: LabelGraph) -> NDArray[np.int64]:
    """The node above that best holds each node: the nearest, then one that it is a kind of, then the closest."""
    edges = grouping_edges(graph)
    best_first = edges[np.lexsort((-edges.score, ~np.isin(edges.reason, IS_A), -graph.layer_of[edges.source]))]
    children, first = np.unique(best_first.target, return_index=True)
    parent_of = np.full(len(graph.names), NO_PARENT)
    parent_of[children] = best_first.source[first]
    return parent_of


def shown_names(graph: LabelGraph) -> list[str]:
    """A word where the name is a WordNet id, with the id if that word is not unique; otherwise the node's key."""
    counts = Counter(graph.readable_names)
    return [
        key if word == name else word if counts[word] == 1 else f"{word} ({name})"
        for key, name, word in zip(graph.keys, graph.names, graph.readable_names, strict=True)
    ]
