"""What follows from the graph by logic alone: concept targets, coherent scores, exclusive groups."""

from itertools import pairwise

import numpy as np
import torch
from torch import Tensor, nn

from labelgraph.graph import LabelGraph
from labelgraph_models.networks.products import MaskedProduct, constant


class Selection(nn.Module):
    """Some nodes along the last axis: a view where they are consecutive."""

    nodes: Tensor

    def __init__(self, nodes: np.ndarray) -> None:
        super().__init__()
        constant(self, "nodes", nodes)
        self._span = slice(int(nodes[0]), int(nodes[-1]) + 1) if len(nodes) and (np.diff(nodes) == 1).all() else None

    def forward(self, values: Tensor) -> Tensor:
        return values[..., self._span] if self._span else values.index_select(-1, self.nodes.to(values.device))


class NodeTargets(nn.Module):
    """From targets over the labels to targets over all nodes. A concept's is the sum of its members', at most 1."""

    def __init__(self, graph: LabelGraph, close_labels: bool = False) -> None:
        super().__init__()
        turns_on = graph.turns_on(close_labels).T.tocsr()
        derived = np.flatnonzero(~graph.is_label | (np.diff(turns_on.indptr) > 1))
        self.members = MaskedProduct(turns_on[derived].sorted_indices().nonzero(), (len(derived), len(graph.labels)))
        # Where each node is among the derived targets followed by the given ones.
        places = np.empty(len(graph.names), int)
        places[graph.label_nodes] = len(derived) + np.arange(len(graph.labels))
        places[derived] = np.arange(len(derived))
        self.in_node_order = Selection(places)

    def forward(self, y: Tensor, has_unknown: bool = True) -> Tensor:
        """`y` is (samples, labels). A concept is unknown if a member is, unless another turns it on."""
        summed = self.members(y.new_ones(len(self.members.rows)))
        derived = summed((y.nan_to_num() if has_unknown else y).T).T.clamp(max=1)
        if has_unknown:
            derived = derived.masked_fill((summed(y.isnan().to(y.dtype).T).T > 0) & (derived < 1), torch.nan)
        return self.in_node_order(torch.cat([derived, y], dim=1))


class Coherence(nn.Module):
    """No child above any is-a parent. Memory follows the edges."""

    parents: Tensor
    kinds: Tensor

    def __init__(self, graph: LabelGraph) -> None:
        super().__init__()
        is_a = graph.is_a[np.argsort(graph.is_a.target, kind="stable")]
        self._ends = np.searchsorted(is_a.target, graph.offsets).tolist()
        constant(self, "parents", is_a.source)
        constant(self, "kinds", is_a.target)

    def forward(self, scores: Tensor, upward: bool = False) -> Tensor:
        """Lower each child to its parents or, `upward`, raise each parent to its children."""
        spans = [slice(*span) for span in pairwise(self._ends) if span[0] < span[1]]
        sources, targets = (self.kinds, self.parents) if upward else (self.parents, self.kinds)
        for span in reversed(spans) if upward else spans:
            bounds = scores.index_select(-1, sources[span])
            scores = scores.scatter_reduce(-1, targets[span].expand_as(bounds), bounds, "amax" if upward else "amin")
        return scores


def softmax_groups(graph: LabelGraph, single_label: bool = False) -> list[np.ndarray]:
    """The sets of nodes that share one softmax: the labels of a single-label task, and exclusive layers."""
    groups = [graph.label_nodes] if single_label or graph.is_single_label else []
    for layer in graph.layers:
        nodes = np.arange(len(graph.names))[graph.span(layer)]
        if graph.are_exclusive(nodes) and not any(np.isin(nodes, group).any() for group in groups):
            groups.append(nodes)
    return [group for group in groups if len(group) > 1]
