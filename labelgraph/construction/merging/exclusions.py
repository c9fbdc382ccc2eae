"""What is left of each source's exclusions in the merged graph."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from labelgraph.graph import LabelGraph
from labelgraph.graph.edges import Edges, Reason


def carried_exclusions(
    graphs: Sequence[LabelGraph], places: Sequence[NDArray[np.int64]], implied: csr_array
) -> tuple[list[list[int]], Edges]:
    """The exclusive groups and negative edges that still hold.

    Args:
        places: For each source, the merged node of each of its nodes, or -1.
        implied: Nodes × nodes: what each label implies, itself included. A concept's row is empty.
    """
    members = csr_array(implied.T)
    labels = [place[graph.label_nodes] for graph, place in zip(graphs, places, strict=True)]
    # "One label a sample" is a fact about a data set. It fails for a label that another set marks beside others.
    shares_samples = np.zeros(implied.shape[0], bool)
    for graph, own in zip(graphs, labels, strict=True):
        shares_samples[implied[own].indices] |= not graph.is_single_label

    groups, edges = [], [Edges()]
    for graph, place in zip(graphs, places, strict=True):
        negative = graph.edges[graph.edges.sign < 0].renumbered(place)
        holds = members[negative.source].multiply(members[negative.target]).sum(axis=1) == 0
        for group in graph.exclusive:
            nodes = _disjoint(np.setdiff1d(place[list(group)], [-1]), implied)
            if set(graph.label_nodes.tolist()) <= set(group):
                nodes = nodes[~shares_samples[nodes]]
                # The edges that were derived from the group hold only among the labels that it still covers.
                is_outside = implied[:, nodes].sum(axis=1) == 0
                has_outsider = members @ is_outside.astype(int) > 0
                holds &= (negative.reason != Reason.SIBLING) | ~(
                    has_outsider[negative.source] | has_outsider[negative.target]
                )
            groups += [nodes.tolist()] if len(nodes) > 1 else []
        edges.append(negative[holds])
    return groups, Edges.join(*edges)


def _disjoint(group: NDArray[np.int64], implied: csr_array) -> NDArray[np.int64]:
    """The group without the nodes that now share a label with another of them. The more specific stays."""
    labels, places = implied[:, group].nonzero()
    is_shared = np.bincount(labels, minlength=implied.shape[0])[labels] > 1
    return np.setdiff1d(group, group[places[is_shared & (labels != group[places])]])
