"""Eq. 5: cross-entropy over every layer."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits

from labelgraph.errors import InputError
from labelgraph.graph import LabelGraph
from labelgraph_models.networks.base import Output
from labelgraph_models.networks.logic import NodeTargets, Selection, softmax_groups
from labelgraph_models.networks.pooling import real_frames
from labelgraph_models.networks.products import constant

IGNORED_CLASS = -100


class LayeredLoss(nn.Module):
    """The sum over nodes, and the mean over samples or real frames. Concept targets follow from the labels'.

    Targets are (..., labels) with values from 0 to 1 and NaN for unknown, or class numbers (...) with -100 for
    unknown. Exclusive groups use a softmax.

    Args:
        layer_weights: `{layer: weight}`; others weigh 1.
        label_weights: A weight for each label.
        close_labels: A label turns on the labels above it too.
        single_label: Use a softmax over the labels, as for a graph built with `exclusive`.
    """

    weights: Tensor
    sigmoid_weights: Tensor

    def __init__(
        self,
        graph: LabelGraph,
        *,
        layer_weights: Mapping[str, float] | None = None,
        label_weights: Any = None,
        close_labels: bool = False,
        single_label: bool = False,
    ) -> None:
        super().__init__()
        self.graph = graph
        weights = np.ones(len(graph.names))
        if label_weights is not None:
            if len(label_weights) != len(graph.labels):
                raise InputError(f"There are {len(label_weights)} label weights for {len(graph.labels)} labels.")
            weights[graph.label_nodes] = torch.as_tensor(label_weights).tolist()
        for layer, weight in (layer_weights or {}).items():
            weights[graph.span(layer)] *= weight
        groups = softmax_groups(graph, single_label)
        sigmoid_weights = weights * ~np.isin(np.arange(len(weights)), np.concatenate([[], *groups]))
        self._is_plain = bool((sigmoid_weights == 1).all())
        self.groups = nn.ModuleList(map(Selection, groups))
        self.node_targets = NodeTargets(graph, close_labels)
        constant(self, "weights", weights, torch.float32)
        constant(self, "sigmoid_weights", sigmoid_weights, torch.float32)

    def forward(self, output: Output | Tensor, targets: Any, lengths: Any = None) -> Tensor:
        """`output` may also be the label logits alone, as from `as_head`; then concepts have no loss."""
        is_labels_only = isinstance(output, Tensor)
        if not isinstance(output, Tensor):
            lengths = output.lengths if lengths is None else lengths
            output = output.nodes
        if self.weights.device != output.device:  # like torch's own losses, this one needs no `.to`
            self.to(output.device)
        logits = output.to(torch.promote_types(output.dtype, torch.float32))
        targets, labels = torch.as_tensor(targets, device=logits.device), len(self.graph.labels)
        if targets.shape not in ((*logits.shape[:-1], labels), logits.shape[:-1]) or (
            is_labels_only and logits.shape[-1] != labels
        ):
            hint = " For one target a sequence, make the model with pool='mean'." if logits.ndim == 3 else ""
            raise InputError(
                f"Targets must be {(*logits.shape[:-1], labels)}, or class numbers {tuple(logits.shape[:-1])}, "
                f"not {tuple(targets.shape)}, for logits {tuple(logits.shape)}.{hint}"
            )
        is_classes = targets.ndim < logits.ndim
        if lengths is not None and logits.ndim == 3:
            is_real = real_frames(logits, torch.as_tensor(lengths).to(logits.device))[..., 0]
            logits, targets = logits[is_real], targets[is_real]
        logits = logits.reshape(-1, logits.shape[-1])
        y = (
            self._one_hot(targets.flatten(), logits.dtype)
            if is_classes
            else targets.reshape(-1, labels).to(logits.dtype)
        )
        lowest, highest = y.detach().aminmax()
        has_unknown = bool(highest.isnan())
        if (has_unknown and ((y < 0) | (y > 1)).any()) or lowest < 0 or highest > 1:
            raise InputError("Targets must lie between 0 and 1, with NaN for unknown.")
        with torch.autocast(logits.device.type, enabled=False):
            t = self.node_targets(y, has_unknown)
        if is_labels_only:
            nodes = torch.tensor(self.graph.label_nodes, device=t.device)
            logits, has_unknown = torch.zeros_like(t).index_copy(1, nodes, logits), True
            t = torch.full_like(t, torch.nan).index_copy(1, nodes, t[:, nodes])
        return self._summed(logits, t, has_unknown) / len(logits)

    def _summed(self, logits: Tensor, t: Tensor, has_unknown: bool) -> Tensor:
        weights = None if self._is_plain else self.sigmoid_weights.to(logits.dtype)
        if has_unknown:
            weights, t = self.sigmoid_weights * ~t.isnan(), t.nan_to_num()
        loss = binary_cross_entropy_with_logits(logits, t, weights, reduction="sum")
        for group in self.groups:
            loss = loss - (group(logits).log_softmax(-1) * group(t) * group(self.weights)).sum()
        return loss

    def _one_hot(self, classes: Tensor, dtype: torch.dtype) -> Tensor:
        labels, numbers = len(self.graph.labels), classes.long()
        is_ignored = numbers == IGNORED_CLASS
        if (bad := ((numbers < 0) | (numbers >= labels) | (numbers != classes)) & ~is_ignored).any():
            raise InputError(f"{classes[bad][0].item()} is no class number: the graph's are 0 to {labels - 1}.")
        y = torch.zeros(len(numbers), labels, dtype=dtype, device=numbers.device).scatter_(
            1, numbers.clamp(min=0)[:, None], 1
        )
        y[is_ignored] = torch.nan
        return y
