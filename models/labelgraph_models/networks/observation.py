"""Partial observation: labels that are known at prediction time (Eq. 22)."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor, nn

from labelgraph.errors import InputError
from labelgraph.graph import LabelGraph
from labelgraph.graph.structure import mask
from labelgraph_models.networks.products import MaskedProduct, is_tracing

Observed = Mapping[str, Any] | Tensor
"""`{layer: (..., its nodes)}` or `{node: (...)}`, or one tensor over all nodes: 1, 0, or NaN where unknown."""

EPSILON = 0.001
_RULED_OUT = -20.0


def known_nodes(observed: Observed, graph: LabelGraph, shape: tuple[int, ...], like: Tensor) -> Tensor:
    """The observations as (*shape, nodes). For a sequence, one row may stand for all its frames."""
    known = like.new_full((*shape, len(graph.names)), torch.nan)
    for key, given in observed.items() if isinstance(observed, Mapping) else [(None, observed)]:
        values = torch.as_tensor(given).to(like)
        if key is None or key in graph.layers:
            nodes: Any = slice(None) if key is None else graph.span(key)
        elif key == "labels":
            nodes = graph.label_nodes.tolist()
        else:
            nodes, values = [graph.node(key)], values[..., None]
        wanted = known[..., nodes].shape
        if len(shape) == 2 and values.shape[:-1] == shape[:1]:
            values = values[:, None]
        fits = all(size in (1, other) for size, other in zip(values.shape[::-1], wanted[::-1], strict=False))
        if not fits or values.ndim > len(wanted) or values.shape[-1:] != wanted[-1:]:
            raise InputError(
                f"The observed {key or 'nodes'} must have the shape {tuple(wanted)}, not {tuple(values.shape)}."
            )
        if not is_tracing() and ((values < 0) | (values > 1)).any():
            raise InputError(f"The observed {key or 'nodes'} must be 1, 0, or NaN where unknown.")
        known[..., nodes] = values
    return known


def observed_logits(known: Tensor) -> Tensor:
    """Eq. 22: ±6.9. NaN stays."""
    t = known.to(torch.promote_types(known.dtype, torch.float32)).clamp(EPSILON, 1 - EPSILON)
    return torch.log(t / (1 - t))


class Veto(nn.Module):
    """Which labels are ruled out: a concept's target is made from its members, so an absent one has none."""

    def __init__(self, graph: LabelGraph) -> None:
        super().__init__()
        rows, nodes = graph.membership.nonzero()
        kept = ~graph.is_label[nodes]
        members = mask(graph.label_nodes[rows[kept]], nodes[kept], (len(graph.names),) * 2)
        self.members = MaskedProduct(members.nonzero(), members.shape)

    def forward(self, logits: Tensor, known: Tensor) -> Tensor:
        absent = (known == 0).float().reshape(-1, known.shape[-1])
        with torch.autocast(logits.device.type, enabled=False):
            is_out = self.members(absent.new_ones(len(self.members.rows)))(absent.T).T.reshape(known.shape) > 0
        return torch.where(is_out, logits.clamp(max=0) + _RULED_OUT, logits)
