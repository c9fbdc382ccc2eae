"""What the final scores must obey: observed values, a child below its parent, and exclusive groups."""

from itertools import pairwise

import numpy as np
import torch
from scipy.sparse import csr_array, diags_array
from torch import Tensor, nn

from labelgraph.graph import LabelGraph
from labelgraph.reasoning.implied import labels_below
from labelgraph_models.networks.constants import GraphModule
from labelgraph_models.networks.observation import observed_logits, with_observed
from labelgraph_models.networks.products import MaskedSum

_RULED_OUT = -20.0


class Constraints(nn.Module):
    """With `vetoes`, a concept observed to be absent rules out its members. With `coherent`, see `Coherence`."""

    def __init__(self, graph: LabelGraph, vetoes: bool, coherent: bool) -> None:
        super().__init__()
        concepts_of = csr_array(labels_below(graph).T @ diags_array(~graph.is_label, dtype=bool))
        self.concepts = MaskedSum(concepts_of) if vetoes else None
        self.coherence = Coherence(graph) if coherent else None

    def forward(self, logits: Tensor, known: Tensor | None) -> Tensor:
        logits = self.observed(logits, known)
        if self.coherence is None:
            return logits
        if known is not None:  # so that no parent pulls an observed child down
            floor = observed_logits(known).to(logits.dtype).nan_to_num(-torch.inf)
            logits = logits.maximum(self.coherence(floor, upward=True))
        return self.coherence(logits)

    def observed(self, logits: Tensor, known: Tensor | None) -> Tensor:
        """The logits with what is known, and what that rules out."""
        if known is None:
            return logits
        if self.concepts is not None:
            is_absent = (known == 0).float().reshape(-1, known.shape[-1])
            is_ruled_out = self.concepts.of(is_absent).reshape(known.shape) > 0
            logits = torch.where(is_ruled_out, logits.clamp(max=0) + _RULED_OUT, logits)
        return with_observed(logits, observed_logits(known).to(logits.dtype))


class Coherence(GraphModule):
    """No child above any is-a parent. Memory follows the edges."""

    parents: Tensor
    kinds: Tensor

    def __init__(self, graph: LabelGraph) -> None:
        super().__init__()
        is_a = graph.is_a[np.argsort(graph.is_a.target, kind="stable")]
        self._ends = np.searchsorted(is_a.target, graph.offsets).tolist()
        self.register_indices(parents=is_a.source, kinds=is_a.target)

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
        is_taken = any(np.isin(nodes, group).any() for group in groups)
        if graph.are_exclusive(nodes) and not is_taken:
            groups.append(nodes)
    return [group for group in groups if len(group) > 1]
