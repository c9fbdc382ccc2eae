"""Partial observation: nodes that are known at prediction time (Eq. 22)."""

from collections.abc import Iterable, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor

from labelgraph.errors import InputError
from labelgraph.graph import LabelGraph
from labelgraph_models.networks.products import is_tracing

Observed = Mapping[str, Any] | Tensor
"""`{layer: (..., its nodes)}` or `{node: (...)}`, or one tensor over all nodes: 1, 0, or NaN where unknown."""

EPSILON = 0.001


def nodes_called(graph: LabelGraph, name: str) -> tuple[np.ndarray, bool]:
    """The nodes of a layer, of "labels" or of one node's name; and whether the name is that of a single node."""
    if name == "labels" and name not in graph.layers:
        return graph.label_nodes, False
    if name in graph.layers:
        return np.arange(len(graph.names))[graph.span(name)], False
    try:
        return np.array([graph.node(name)]), True
    except InputError as no_node:
        try:
            return np.arange(len(graph.names))[graph.span(name)], False
        except InputError as no_layer:
            raise InputError(f"{no_node} {no_layer}") from None


def all_nodes_called(graph: LabelGraph, names: Iterable[str]) -> np.ndarray:
    return np.unique(np.concatenate([np.zeros(0, int), *(nodes_called(graph, name)[0] for name in names)]))


def known_nodes(observed: Observed, graph: LabelGraph, shape: tuple[int, ...], like: Tensor) -> Tensor:
    """The observations as (*shape, nodes). For a sequence, one row may stand for all its frames."""
    known = like.new_full((*shape, len(graph.names)), torch.nan)
    for name, given in observed.items() if isinstance(observed, Mapping) else [(None, observed)]:
        values = torch.as_tensor(given).to(like)
        nodes: Any = slice(None)
        if name is not None:
            found, is_one_node = nodes_called(graph, name)
            nodes, values = found.tolist(), values[..., None] if is_one_node else values
        wanted = known[..., nodes].shape
        if len(shape) == 2 and values.shape[:-1] == shape[:1]:
            values = values[:, None]
        broadcasts = all(size in (1, other) for size, other in zip(values.shape[::-1], wanted[::-1], strict=False))
        if not broadcasts or values.ndim > len(wanted) or values.shape[-1:] != wanted[-1:]:
            raise InputError(
                f"The values of {name or 'the nodes'} must have the shape {tuple(wanted)}, not {tuple(values.shape)}."
            )
        if not is_tracing() and ((values < 0) | (values > 1)).any():
            raise InputError(f"The values of {name or 'the nodes'} must be 1, 0, or NaN where unknown.")
        known[..., nodes] = values
    return known


def observed_logits(known: Tensor) -> Tensor:
    """Eq. 22: ±6.9. NaN stays."""
    t = known.to(torch.promote_types(known.dtype, torch.float32)).clamp(EPSILON, 1 - EPSILON)
    return torch.log(t / (1 - t))


def with_observed(activations: Tensor, observed: Tensor | None) -> Tensor:
    """Observed nodes keep their logits. NaN marks the others."""
    return activations if observed is None else torch.where(observed.isnan(), activations, observed)
