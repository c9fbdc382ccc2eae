"""The exclusions that the user declared. Guessed negative edges are no part of them."""

import numpy as np
from scipy.sparse import csr_array, vstack

from labelgraph.graph import LabelGraph
from labelgraph.graph.edges import Reason
from labelgraph.graph.structure import mask

# A negative attribute edge describes one class. It says nothing of a sample that shows two.
_DECLARED = (Reason.TAXONOMY, Reason.USER)


def exclusive_groups(graph: LabelGraph, single_label: bool = False) -> csr_array:
    """Groups × nodes: the sets of which at most one node holds. A declared negative edge is a group of two.

    With `single_label`, the labels are one more group.
    """
    count, edges = len(graph.names), graph.edges
    groups = [*graph.exclusive, *([graph.label_nodes] if single_label else [])]
    numbers = np.repeat(np.arange(len(groups)), [len(group) for group in groups])
    listed = mask(numbers, np.concatenate([[], *groups]), (len(groups), count))
    pairs = edges[(edges.sign < 0) & np.isin(edges.reason, _DECLARED)]
    groups_of = csr_array(listed.T)
    pairs = pairs[groups_of[pairs.source].multiply(groups_of[pairs.target]).sum(axis=1) == 0]  # a group says it all
    paired = mask(np.tile(np.arange(len(pairs)), 2), np.r_[pairs.source, pairs.target], (len(pairs), count))
    return csr_array(vstack([listed, paired], format="csr"))
