"""Guessing the labels of coarse rows, so that a network learns from its own best judgement.

Left alone, such guesses collapse onto one member of each concept. So they are scaled toward the shares that the
members have in the fine rows.
"""

from copy import deepcopy

import numpy as np
import torch
from torch import Tensor, nn

from labelgraph.reasoning.implied import labels_below
from labelgraph_models.data.samples import Batch
from labelgraph_models.inference.prediction import real_rows
from labelgraph_models.losses.targets import Implied
from labelgraph_models.networks.constants import GraphModule
from labelgraph_models.networks.network import LabelNetwork
from labelgraph_models.networks.products import MaskedSum
from labelgraph_models.training.supervision import Supervision

_TEMPERATURE = 0.7
_FIRMNESS = 0.85
"""At 1 the shares are met exactly. They are estimates, so the guesses may differ from them."""
_SCALING_ROUNDS = 10
_MOST_PROBE_CELLS, _MOST_PROBE_ROWS = 1 << 23, 5000
_WARM_UP = 0.2
"""The share of a run in which wholly coarse rows sit out. From the start, they would drown what tells members apart."""


class SelfTraining(GraphModule):
    """The teacher is the network as it was after the last epoch. Without `use_graph`, any unknown label is guessed."""

    offsets: Tensor
    is_teaching: Tensor
    is_label: Tensor
    is_leaf: Tensor
    label_counts: Tensor
    parents: Tensor
    members: Tensor
    totals: Tensor

    def __init__(self, model: LabelNetwork, supervision: Supervision, use_graph: bool) -> None:
        super().__init__()
        graph = model.graph
        self.teacher = deepcopy(model).requires_grad_(False).eval()
        self._has_softmax = any(np.array_equal(group, graph.label_nodes) for group in model.softmax_groups)
        self.register_buffer("offsets", torch.zeros(len(graph.names)))
        self.register_buffer("is_teaching", torch.tensor(False))
        below, fine = labels_below(graph), supervision.fine_targets
        present = fine.present()
        counts = present.sum(axis=0)
        with_members = (present + present @ below.T).sum(axis=0)  # a parent may have gone unmarked
        self._has_fine_rows = bool(counts[graph.label_nodes].any())
        self.above = MaskedSum(below.T.tocsr()) if use_graph else None
        # A member's rate is its count over its concept's. A concept of few rows still has one member in each.
        totals = np.maximum(with_members + 1, below.sum(axis=1) / 2) if use_graph else fine.known_counts() + 1
        self.register_constants(
            is_leaf=below.sum(axis=1) == 0, is_label=graph.is_label, label_counts=counts + 0.5, totals=totals
        )
        parents, members = below.nonzero()
        self.register_indices(parents=parents, members=members)

        samples = supervision.samples[supervision.coarse_shares > 0] if use_graph else supervision.samples
        rows_each = samples.lengths.mean() if samples.is_per_frame else 1
        most = min(_MOST_PROBE_ROWS, _MOST_PROBE_CELLS / len(graph.names)) / rows_each
        self._probe = samples[samples.spread(most)]
        self.to(model.device)

    @torch.no_grad()
    def refresh(self, model: nn.Module, done: float) -> None:
        """Take over the network's weights, after the share `done` of its run, and scale the guesses again."""
        if done < _WARM_UP and self._has_fine_rows:
            return
        self.teacher.load_state_dict(model.state_dict())
        self.is_teaching.fill_(True)
        batches = [
            self._probe.batch(places).to(self.offsets.device) for places in self._probe.batches(len(self.offsets))
        ]
        logits = torch.cat([real_rows(self._logits(batch), batch.lengths) for batch in batches])
        targets = torch.cat([real_rows(batch.targets, batch.lengths) for batch in batches])  # type: ignore[arg-type]
        is_guessed = self._is_guessed(targets)
        wanted = self._expected(targets, is_guessed).sum(dim=0) + 1e-3
        for _ in range(_SCALING_ROUNDS):
            found = self._probabilities(logits, targets, is_guessed).sum(dim=0) + 1e-3
            self.offsets.add_((wanted / found).log()).mul_(_FIRMNESS)

    @torch.no_grad()
    def forward(self, batch: Batch) -> Implied:
        """The batch's targets, with a probability for each guessed label."""
        assert batch.targets is not None
        targets = batch.targets.flatten(0, -2)
        is_guessed = self._is_guessed(targets)
        if not self.is_teaching:
            has_fine_label = ((targets == 1) & self.is_leaf.bool()).any(dim=1, keepdim=True)
            sits_out = is_guessed.any(dim=1, keepdim=True) & ~has_fine_label & (self.above is not None)
            return Implied(targets.masked_fill(sits_out, torch.nan).view_as(batch.targets))
        logits = self._logits(batch).flatten(0, -2)
        guesses = torch.where(is_guessed, self._probabilities(logits, targets, is_guessed), torch.nan)
        return Implied(batch.targets, guesses.view_as(batch.targets))

    def _logits(self, batch: Batch) -> Tensor:
        return self.teacher(batch.features.to(self.teacher.normaliser.mean.dtype), batch.lengths).nodes.float()

    def _is_guessed(self, targets: Tensor) -> Tensor:
        is_unknown = targets.isnan() & self.is_label.bool()
        if self.above is None:
            return is_unknown
        if self._has_softmax:
            return is_unknown & ((targets == 0) & self.is_label.bool()).any(dim=1, keepdim=True)
        return is_unknown & (self.above.of((targets == 1).float()) > 0)

    def _probabilities(self, logits: Tensor, targets: Tensor, is_guessed: Tensor) -> Tensor:
        if not self._has_softmax:
            return (logits + self.offsets).sigmoid_().mul_(is_guessed)
        sharpened = torch.where(is_guessed, logits / _TEMPERATURE + self.offsets, -1e9)
        return sharpened.softmax(dim=1) * is_guessed * self._share_left(targets)

    def _expected(self, targets: Tensor, is_guessed: Tensor) -> Tensor:
        """Each guessed label's rate in the fine rows, within the most specific node above it that holds."""
        if self._has_softmax:
            counts = self.label_counts * is_guessed
            return counts / counts.sum(dim=1, keepdim=True).clamp(min=1e-12) * self._share_left(targets)
        totals = self.totals
        if self.above is not None:
            holding = torch.where(targets[:, self.parents] == 1, totals[self.parents], torch.inf)
            unbounded = torch.full_like(targets, torch.inf)
            totals = unbounded.scatter_reduce(1, self.members.expand_as(holding), holding, "amin")
        return (self.label_counts / totals).clamp(max=1) * is_guessed

    def _share_left(self, targets: Tensor) -> Tensor:
        return (1 - (targets * self.is_label).nansum(dim=1, keepdim=True)).clamp(min=0)
