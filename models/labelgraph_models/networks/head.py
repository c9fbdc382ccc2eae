"""A network in the place of another model's last layer."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from labelgraph.errors import InputError
from labelgraph_models.networks.constants import Selection
from labelgraph_models.networks.products import MaskedSum

_SUMS_TO_ZERO = 0.01
"""A softmax's gradient does so in each row, up to this share of its size."""
_MOST_SCALE = 10
"""In units of the labels' largest gradient. It bounds what a loss that is no cross-entropy can do."""


class Head(nn.Module):
    """It returns the label logits. In training, a loss on those teaches the concepts too, times `concept_weight`."""

    def __init__(self, model: Any, concept_weight: float = 1.0) -> None:
        super().__init__()
        if not 0 <= concept_weight < math.inf:
            raise InputError(f"concept_weight is a number from 0 up, not {concept_weight!r}.")
        self.model, self.concept_weight, graph = model, concept_weight, model.graph
        self.in_features, self.out_features = model.in_features, len(graph.labels)
        concepts = np.flatnonzero(~graph.is_label)
        self._teaches_concepts = bool(concept_weight and len(concepts))
        self.concepts = Selection(concepts)
        self.members = MaskedSum(graph.turns_on().T.tocsr()[concepts])
        groups = (np.isin(concepts, group) for group in model.softmax_groups if not graph.is_label[group].any())
        self.exclusive_concepts: Any = nn.ModuleList(Selection(np.flatnonzero(group)) for group in groups)
        self.to(model.device)

    def forward(self, x: Tensor) -> Tensor:
        output = self.model(x)
        if not (self._teaches_concepts and self.model.training and output.logits.requires_grad):
            return output.logits
        return _TeachConcepts.apply(output.logits, self.concepts(output.nodes), self)

    def concept_gradient(self, label_logits: Tensor, concept_logits: Tensor, label_gradient: Tensor) -> Tensor:
        """That of `LayeredLoss`, on the scale of the loss that gave the labels theirs. A row is a sample."""
        scale, label_targets = _scale_and_targets(label_logits, label_gradient)
        targets, p = self.members.of(label_targets).clamp(max=1), concept_logits.sigmoid()
        for group in self.exclusive_concepts:
            p[:, group.nodes] = group(concept_logits).softmax(dim=1) * group(targets).sum(dim=1, keepdim=True)
        return self.concept_weight * scale * (p - targets)


class _TeachConcepts(torch.autograd.Function):
    """Passes the label logits on. The targets never reach a head, but their gradient does."""

    @staticmethod
    def forward(ctx: Any, label_logits: Tensor, concept_logits: Tensor, head: Head) -> Tensor:
        ctx.save_for_backward(label_logits, concept_logits)
        ctx.head = head
        return label_logits.clone()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, Tensor, None]:
        label_logits, concept_logits = ctx.saved_tensors
        rows = [part.detach().float().reshape(-1, part.shape[-1]) for part in (label_logits, concept_logits, gradient)]
        return gradient, ctx.head.concept_gradient(*rows).view_as(concept_logits).to(concept_logits.dtype), None


def _scale_and_targets(logits: Tensor, gradient: Tensor) -> tuple[Tensor, Tensor]:
    """Solve `gradient = scale × (p − targets)`, which holds for a cross-entropy over sigmoids or a softmax.

    An absent label shows a row's scale. A label that the loss leaves out has no gradient, and so `p` as its target.
    """
    tiny = torch.finfo(gradient.dtype).tiny
    is_softmax = gradient.sum(dim=1).abs().sum() < _SUMS_TO_ZERO * gradient.abs().sum()
    p = torch.where(is_softmax, logits.softmax(dim=1), logits.sigmoid())
    by_absent = (gradient / p.clamp(min=tiny)).amax(dim=1, keepdim=True)
    by_present = (-gradient / (1 - p).clamp(min=tiny)).amax(dim=1, keepdim=True)
    scale = torch.where(by_absent > 0, by_absent, by_present).minimum(_MOST_SCALE * gradient.abs().max())
    return scale, (p - gradient / scale.clamp(min=tiny)).clamp(0, 1)
