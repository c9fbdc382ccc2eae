"""Targets in any form, as one value for each node."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from labelgraph.errors import InputError
from labelgraph.graph import LabelGraph
from labelgraph.reasoning.implied import Implications
from labelgraph_models.networks.constants import Selection
from labelgraph_models.networks.observation import known_nodes, nodes_called
from labelgraph_models.networks.products import MaskedSum

IGNORED_CLASS = -100


class Implied(NamedTuple):
    """Targets over all nodes in which all that the graph implies is filled in already."""

    values: Tensor
    guesses: Tensor | None = None
    """Of the same shape: a teacher's probabilities for unknown nodes, and NaN elsewhere."""


class NodeTargets(nn.Module):
    """`reading` takes the options of `Implications`."""

    def __init__(self, graph: LabelGraph, **reading: bool) -> None:
        super().__init__()
        self.graph = graph
        self.implications = Implications(graph, **reading)
        self._has_coarse_labels = bool(graph.is_label[self.implications.coarse].any())
        turns_on = graph.turns_on(reading.get("close_labels", False)).T.tocsr()
        derived = np.flatnonzero(~graph.is_label | (np.diff(turns_on.indptr) > 1))
        self.members = MaskedSum(turns_on[derived])
        # Where each node is among the derived targets followed by the given ones.
        places = np.empty(len(graph.names), int)
        places[graph.label_nodes] = len(derived) + np.arange(len(graph.labels))
        places[derived] = np.arange(len(derived))
        self.in_node_order = Selection(places)

    def forward(self, targets: Any, logits: Tensor, is_real: Tensor | None) -> Tensor:
        """(rows, nodes), for the real rows of `logits`."""

        def real_rows(values: Tensor) -> Tensor:
            return rows_of(values, logits, is_real)

        if isinstance(targets, Implied):
            return real_rows(self._checked_shape(targets.values, logits, len(self.graph.names))).to(logits.dtype)
        if isinstance(targets, Mapping):
            by_name = {name: self._stated(name, values, logits) for name, values in targets.items()}
            return self._filled(real_rows(known_nodes(by_name, self.graph, logits.shape[:-1], logits)))
        count = len(self.graph.labels)
        y = real_rows(self._checked_shape(torch.as_tensor(targets, device=logits.device), logits, count))
        y = (_one_hot(y, count) if y.ndim == 1 else y).to(logits.dtype)
        lowest, highest = y.detach().aminmax()
        has_unknown = bool(highest.isnan())
        if ((y < 0) | (y > 1)).any() if has_unknown else lowest < 0 or highest > 1:
            raise InputError("Targets must lie between 0 and 1, with NaN for unknown.")
        if has_unknown or self._has_coarse_labels:
            stated = y.new_full((len(y), len(self.graph.names)), torch.nan)
            stated[:, self.graph.label_nodes.tolist()] = y
            return self._filled(stated)
        return self.in_node_order(torch.cat([self.members.of(y).clamp(max=1), y], dim=1))

    def _filled(self, stated: Tensor) -> Tensor:
        return torch.from_numpy(self.implications.filled(stated.detach().float().cpu().numpy())).to(stated)

    def _stated(self, name: str, values: Any, logits: Tensor) -> Tensor:
        """A layer may be given by class numbers. One denies only the nodes that share no label with it."""
        values = torch.as_tensor(values, device=logits.device)
        nodes, is_one_node = nodes_called(self.graph, name)
        if is_one_node or values.shape != logits.shape[:-1] or values.is_floating_point():
            return values
        stated = _one_hot(values.flatten(), len(nodes))
        labels_of = self.graph.turns_on().T.tocsr()[nodes]
        overlaps = (labels_of[values.flatten().clamp(min=0).cpu().numpy()] @ labels_of.T).toarray()
        stated[torch.from_numpy(overlaps).to(stated.device) & (stated == 0)] = torch.nan
        return stated.unflatten(0, values.shape)

    def _checked_shape(self, targets: Tensor, logits: Tensor, width: int) -> Tensor:
        rows = tuple(logits.shape[:-1])
        if targets.shape not in ((*rows, width), rows):
            hint = " For one target a sequence, make the model with pool='mean'." if logits.ndim == 3 else ""
            raise InputError(
                f"Targets must be {(*rows, width)}, class numbers {rows} or {{layer: targets}}, "
                f"not {tuple(targets.shape)}.{hint}"
            )
        return targets


def rows_of(values: Tensor, logits: Tensor, is_real: Tensor | None) -> Tensor:
    """`values`, whose first axes are those of `logits`, with one axis for all samples or real frames."""
    rows = values.reshape(-1, *values.shape[logits.ndim - 1 :])
    # Indexing by the mask itself has a far slower gradient.
    return rows if is_real is None or is_real.all() else rows.index_select(0, is_real.flatten().nonzero()[:, 0])


def unknown_flags(targets: Tensor) -> Tensor:
    """1 for NaN and 0 elsewhere. On a CPU, torch works on floats several times faster than on booleans.

    >>> unknown_flags(torch.tensor([0.5, torch.nan]))
    tensor([0., 1.])
    """
    return (targets.detach() * 0).nan_to_num_(1)


def _one_hot(classes: Tensor, count: int) -> Tensor:
    numbers = classes.long()
    is_ignored = numbers == IGNORED_CLASS
    is_bad = ((numbers < 0) | (numbers >= count) | (numbers != classes)) & ~is_ignored
    if is_bad.any():
        raise InputError(f"{classes[is_bad][0].item()} is no class number: the graph's are 0 to {count - 1}.")
    y = torch.zeros(len(numbers), count, device=numbers.device).scatter_(1, numbers.clamp(min=0)[:, None], 1)
    y[is_ignored] = torch.nan
    return y
