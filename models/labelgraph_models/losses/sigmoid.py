"""Binary cross-entropy, summed over each row."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, softplus

from labelgraph_models.networks.products import in_chunks, is_tracing

_CHUNK_CELLS = 1 << 17


def sigmoid_losses(a: Tensor, t: Tensor, weights: Tensor | None = None, pos_weight: Tensor | None = None) -> Tensor:
    """One loss for each row of the logits `a` and the targets `t`."""
    is_plain = pos_weight is None and not t.requires_grad
    if is_plain and not is_tracing() and a.device.type == "cpu" and a.numel() > _CHUNK_CELLS:
        return _InCache.apply(a, t, None if weights is None else weights.expand_as(a))
    return binary_cross_entropy_with_logits(a, t, weights, reduction="none", pos_weight=pos_weight).sum(dim=1)


class _InCache(torch.autograd.Function):
    """A few rows at a time. On a large batch, torch's own loss spends half its time waiting for memory."""

    @staticmethod
    def forward(ctx: Any, a: Tensor, t: Tensor, weights: Tensor | None) -> Tensor:
        ctx.save_for_backward(a, t, weights)
        rows = (a, t) if weights is None else (a, t, weights)
        return in_chunks(_row_losses, max(1, _CHUNK_CELLS // a.shape[1]), *rows)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        a, t, weights = ctx.saved_tensors
        p = a.sigmoid()
        errors = p - t if torch.is_grad_enabled() else p.sub_(t)  # a second derivative needs `p`
        errors = errors if weights is None else errors.mul_(weights)
        return errors.mul_(gradient[:, None]), None, None


def _row_losses(a: Tensor, t: Tensor, weights: Tensor | None = None) -> Tensor:
    losses = softplus(a).addcmul_(a, t, value=-1)
    return (losses if weights is None else losses.mul_(weights)).sum(dim=1)
