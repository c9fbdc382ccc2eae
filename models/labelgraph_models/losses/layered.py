"""Eq. 5: cross-entropy over every layer, of whatever the targets and the graph say."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, Literal, get_args

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import softplus

from labelgraph.errors import InputError, some
from labelgraph.graph import LabelGraph
from labelgraph_models.losses.sigmoid import sigmoid_losses
from labelgraph_models.losses.targets import Implied, NodeTargets, rows_of, unknown_flags
from labelgraph_models.networks.constants import GraphModule, Selection
from labelgraph_models.networks.constraints import softmax_groups
from labelgraph_models.networks.frames import real_frames
from labelgraph_models.networks.output import Output
from labelgraph_models.networks.products import MaskedSum, in_chunks

Reduction = Literal["mean", "sum", "none"]

UNMARKED_WEIGHT = 0.3
"""Where only positives are known, any other node is probably absent, and counts as that with this weight."""
_IMPOSSIBLE, _FLOOR = -1e9, -60
_CHUNK_CELLS = 1 << 18


class LayeredLoss(GraphModule):
    """The sum over nodes, and the mean over samples or real frames. Exclusive groups use a softmax.

    Targets are (..., labels) with values from 0 to 1 and NaN for unknown; class numbers (...) with -100 for
    unknown; or `{layer or node: targets}`. What the graph implies is filled in. A concept that holds, where none of
    its members is known to, teaches that at least one does.

    Args:
        layer_weights: `{layer: weight}`; others weigh 1.
        label_weights: A weight for each label.
        pos_weight: The weight of positive targets: a number, or one for each label.
        reduction: "mean" or "sum" over the samples, or "none" for each sample's own loss.
        positives_only: The targets mark some of the labels that hold, and verify no absence. Or a flag a label.
        close_labels: A label turns on the labels above it too.
        coarse_labels: A label with labels below it is read as a concept.
        single_label: Use a softmax over the labels, as for a graph built with `exclusive`.
        at_least_one: False leaves concepts unlinked to their members.

    >>> import labelgraph as lg
    >>> graph = lg.from_taxonomy({"pet": ["dog", "cat"], "vehicle": ["car"]}, exclusive=True)
    >>> LayeredLoss(graph)(torch.zeros(1, 3), {"pet": [1]}).neg().exp()  # the chance of a dog or a cat
    tensor(0.6667)
    """

    weights: Tensor
    positive_weights: Tensor
    is_unverified: Tensor

    def __init__(
        self,
        graph: LabelGraph,
        *,
        layer_weights: Mapping[str, float] | None = None,
        label_weights: Any = None,
        pos_weight: Any = None,
        reduction: Reduction = "mean",
        positives_only: Any = False,
        close_labels: bool = False,
        coarse_labels: bool = False,
        single_label: bool = False,
        at_least_one: bool = True,
    ) -> None:
        super().__init__()
        if reduction not in get_args(Reduction):
            raise InputError(f"reduction is one of {some(get_args(Reduction))}, not {reduction!r}.")
        self.graph, self.reduction = graph, reduction
        self.reading = {"close_labels": close_labels, "coarse_labels": coarse_labels, "single_label": single_label}
        self.node_targets = NodeTargets(graph, **self.reading)
        weights = _over_nodes(graph, label_weights, "label weights")
        for layer, weight in (layer_weights or {}).items():
            weights[graph.span(layer)] *= weight
        groups = softmax_groups(graph, single_label)
        has_sigmoid = ~np.isin(np.arange(len(weights)), np.concatenate([[], *groups]))
        is_unverified = _over_nodes(graph, positives_only, "flags")[graph.label_nodes] @ graph.turns_on() > 0
        self._has_unverified = bool(is_unverified.any())
        self.register_constants(
            is_unverified=is_unverified,
            weights=weights,
            positive_weights=_over_nodes(graph, pos_weight, "positive weights"),
        )
        self._is_weighted, self._has_pos_weight = bool((weights != 1).any()), pos_weight is not None
        self.groups = nn.ModuleList(map(Selection, groups))
        self.sigmoid_nodes = Selection(np.flatnonzero(has_sigmoid))
        self.label_nodes = Selection(graph.label_nodes)
        implications = self.node_targets.implications
        self.coarse_nodes = Selection(implications.coarse)
        self.members = MaskedSum(implications.members) if at_least_one and len(implications.coarse) else None
        self._members_have_sigmoids = bool(has_sigmoid[implications.members.indices].any())

    def forward(self, output: Output | Tensor, targets: Any, lengths: Any = None) -> Tensor:
        """`output` may also be the label logits alone, as from `as_head`."""
        if isinstance(output, Tensor):
            logits, sigmoids_only = output, False
        else:
            logits, sigmoids_only = output.nodes, output.sigmoids_only
            lengths = output.lengths if lengths is None else lengths
        if self.weights.device != logits.device:  # like torch's own losses, this one needs no `.to`
            self.to(logits.device)
        logits = logits.to(torch.promote_types(logits.dtype, torch.float32))
        is_real = None
        if lengths is not None and logits.ndim == 3:
            is_real = real_frames(logits, torch.as_tensor(lengths).to(logits.device))[..., 0]
        t = self.node_targets(targets, logits, is_real)
        a, has_logit, guessed = rows_of(logits, logits, is_real), None, t
        if isinstance(targets, Implied) and targets.guesses is not None:
            guessed = torch.where(t.isnan(), rows_of(targets.guesses, logits, is_real), t)
        if isinstance(output, Tensor):
            a, has_logit = self._among_all_nodes(a)
        losses = self._losses(a, t, guessed, has_logit, [] if sigmoids_only else list(self.groups))
        if self.reduction != "none":
            return losses.mean() if self.reduction == "mean" else losses.sum()
        if is_real is None:
            return losses.view(logits.shape[:-1])
        return losses.new_zeros(is_real.shape).masked_scatter(is_real, losses)

    def _among_all_nodes(self, label_logits: Tensor) -> tuple[Tensor, Tensor]:
        if label_logits.shape[1] != len(self.graph.labels):
            raise InputError(f"The graph has {len(self.graph.labels)} labels, not {label_logits.shape[1]}.")
        has_logit = torch.zeros_like(self.weights).index_fill(0, self.label_nodes.nodes, 1)
        logits = label_logits.new_zeros(len(label_logits), len(has_logit))
        return logits.index_add(1, self.label_nodes.nodes, label_logits), has_logit

    def _losses(self, a: Tensor, t: Tensor, guessed: Tensor, has_logit: Tensor | None, groups: list[Any]) -> Tensor:
        """One for each row. `guessed` is `t` with any guesses in place of unknowns."""
        has_unknown = bool(t.sum().isnan())
        pos_weight = self.positive_weights.to(a.dtype) if self._has_pos_weight else None
        if not (has_unknown or groups or self._is_weighted or self._has_unverified) and has_logit is None:
            return sigmoid_losses(a, t, None, pos_weight)
        weights = self.weights if has_logit is None else self.weights * has_logit
        terms = partial(self._all_terms, weights, pos_weight, groups, has_unknown)
        if a.is_cpu and a.numel() > 2 * _CHUNK_CELLS:  # then its many steps would each wait for memory
            return in_chunks(terms, max(1, _CHUNK_CELLS // a.shape[1]), a, t, guessed)
        return terms(a, t, guessed)

    def _all_terms(
        self,
        weights: Tensor,
        pos_weight: Tensor | None,
        groups: list[Any],
        has_unknown: bool,
        a: Tensor,
        t: Tensor,
        guessed: Tensor,
    ) -> Tensor:
        own: Callable[[Tensor], Tensor] = self.sigmoid_nodes if groups else lambda values: values
        own_targets = own(guessed)
        known, certainty = own_targets.nan_to_num(), 1 - unknown_flags(own_targets)
        if self._has_unverified:
            certainty = torch.where((known == 0) & (own(self.is_unverified) > 0), UNMARKED_WEIGHT, certainty)
        pos_weight = None if pos_weight is None else own(pos_weight)
        losses = sigmoid_losses(own(a), known, certainty.mul_(own(weights)), pos_weight)
        for group in groups:
            losses = losses + _softmax_losses(group(a), group(guessed), group(weights), group(self.positive_weights))
        if has_unknown and self.members is not None and (self._members_have_sigmoids or not groups):
            for group in groups:
                weights = weights.index_fill(0, group.nodes, 0)
            losses = losses + self._at_least_one_losses(a, t, is_sigmoid=weights > 0)
        return losses

    def _at_least_one_losses(self, a: Tensor, t: Tensor, is_sigmoid: Tensor) -> Tensor | float:
        """−log(1 − ∏(1 − p)) over the members that may hold, for each concept that holds without a known one."""
        assert self.members is not None
        is_open = (self.coarse_nodes(t) >= 0.5) & (self.members.of(t.nan_to_num()) < 0.5)
        if not is_open.any():
            return 0.0
        candidates = unknown_flags(t).mul_(is_sigmoid.to(t.dtype))
        # Summed as a logarithm, with a floor that keeps a gradient where every member is far below 0.
        floored = a + (_FLOOR - a.detach()).relu_()
        log_none = -self.members.of(softplus(floored) * candidates)
        is_open &= log_none < 0
        log_any = torch.log(-torch.expm1(torch.where(is_open, log_none, -1)))
        return -(log_any * is_open).sum(dim=1)


def _softmax_losses(a: Tensor, t: Tensor, weights: Tensor, positive_weights: Tensor) -> Tensor:
    """The share that the known targets leave belongs to the unknown nodes together."""
    log_p, known = a.log_softmax(dim=1), t.nan_to_num()
    losses = -(log_p * (known * (weights * positive_weights))).sum(dim=1)
    [rows] = t.sum(dim=1).isnan().nonzero(as_tuple=True)
    if not len(rows):
        return losses
    left = (1 - known.sum(dim=1)).clamp(min=0)
    unknown = unknown_flags(t[rows])
    mean_weight = (unknown * weights).sum(dim=1) / unknown.sum(dim=1)
    log_unknown = (log_p.index_select(0, rows) + (1 - unknown).mul_(_IMPOSSIBLE)).logsumexp(dim=1)
    return losses.index_add(0, rows, -left[rows] * mean_weight * log_unknown)


def _over_nodes(graph: LabelGraph, label_values: Any, name: str) -> np.ndarray:
    """Concepts get 1."""
    values = np.ones(len(graph.names))
    if label_values is not None:
        given = torch.as_tensor(label_values)
        if given.ndim and given.shape != (len(graph.labels),):
            raise InputError(f"There are {given.numel()} {name} for {len(graph.labels)} labels.")
        values[graph.label_nodes] = given.tolist()
    return values
