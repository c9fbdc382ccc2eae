"""Letting new and rare labels lean on their relatives, at the level that the training rows call for."""

from copy import deepcopy
from functools import cached_property
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from labelgraph_models.data.samples import Rows
from labelgraph_models.inference.prediction import output_for, real_rows
from labelgraph_models.networks.network import LabelNetwork
from labelgraph_models.networks.products import in_chunks, transposed
from labelgraph_models.networks.relatives import Relatives
from labelgraph_models.training.settings import Settings
from labelgraph_models.training.supervision import Supervision
from labelgraph_models.training.validation import Validation

_WORTHS = (0.0, 0.5, 1.5)
_SHARE_TAKEN = 0.1
"""Under a softmax, a new label wins training rows of others: this share of as many as the rarest label has."""
_MOST_PROBE_ROWS, _LEAST_MEASURABLE = 1000, 0.01
_ROUNDS_WITH_MESSAGES = 6
"""Messages magnify a change of bias, so there it is made in half steps."""
_LEAST_VALIDATION_ROWS = 200
_LABELS_AT_ONCE, _MOST_RATE_ROUNDS, _NEAR_ENOUGH = 128, 20, 1e-3


class Borrowed(NamedTuple):
    worth: float
    """How many samples a label's relatives count as."""
    new_labels: int
    """Those that had no sample, and got a classifier."""


def can_borrow(model: LabelNetwork, settings: Settings) -> bool:
    return settings.use_graph and not model.paper


@torch.no_grad()
def lean_on_relatives(
    model: LabelNetwork, rows: Supervision, worth: float | None, validation: Validation | None = None
) -> Borrowed:
    """Change the weights in place. Without a `worth`, take the one that does best on the validation rows."""
    can_choose = validation is not None and validation.judges_labels and len(validation) >= _LEAST_VALIDATION_ROWS
    worths = _WORTHS if worth is None and can_choose else (worth or 0.0,)
    borrowing = _Borrowing(model, rows, max(worths))
    if validation is None or len(worths) == 1 or not borrowing.depends_on_worth:
        return borrowing.apply(model, worths[0])

    trials = {worth: deepcopy(model) for worth in worths}
    results = {worth: borrowing.apply(trial, worth) for worth, trial in trials.items()}
    best = max(worths, key=lambda worth: validation.score(validation.node_scores(trials[worth])))
    model.load_state_dict(trials[best].state_dict())
    return results[best]


class _Borrowing:
    """A rare label keeps its mean score. A new one competes as the rarest labels with samples do: on equal terms if
    the classes are even, and hardly at all at the end of a long tail.
    """

    def __init__(self, model: LabelNetwork, rows: Supervision, most_worth: float) -> None:
        graph, counts = model.graph, model.sample_counts
        if model.softmax_groups and rows.coarse_shares.any():
            counts = counts + (graph.membership @ rows.counts > 0) @ graph.turns_on()  # self-training has taught these
        self._model, self._rows, self._counts = model, rows, counts
        self._seen = graph.label_nodes[counts[graph.label_nodes] > 0]
        self._relatives = Relatives(graph, counts, most_worth) if len(self._seen) else None
        self.depends_on_worth = self._relatives is not None and bool((counts[self._relatives.nodes] > 0).any())

    @cached_property
    def _levels(self) -> Tensor:
        """Each node's mean logit under a softmax, and otherwise its mean probability, before any borrowing."""
        logits = _logits(self._model, self._rows)
        return (logits if self._model.softmax_groups else logits.sigmoid_()).mean(dim=0)

    def apply(self, model: LabelNetwork, worth: float) -> Borrowed:
        """To the model itself, or to a copy of it."""
        if self._relatives is None or not len(self._relatives.nodes):
            return Borrowed(worth, 0)
        levels, counts = self._levels.clone(), self._counts
        changed = self._relatives.lend_to(model, worth)
        if not len(changed):
            return Borrowed(worth, 0)
        new, fewest = changed[counts[changed] == 0], counts[self._seen].min()
        rarest_share = fewest / self._rows.present.shape[0]
        of_rarest = levels[self._seen[counts[self._seen] <= 2 * fewest]].mean()
        levels[new] = of_rarest if model.softmax_groups else of_rarest.clamp(max=rarest_share) / 2
        has_messages = model.messages is not None and model.messages.is_on
        for _ in range(_ROUNDS_WITH_MESSAGES if has_messages else 1):
            after = _logits(model, self._rows)
            if model.softmax_groups:
                shifts = levels - after.mean(dim=0)
                shifts[new] += _shifts_to_win(after.add_(shifts), self._seen, new, _SHARE_TAKEN * min(rarest_share, 1))
                shifts = shifts[changed]
            else:
                shifts = in_chunks(_shifts_to_rates, _LABELS_AT_ONCE, transposed(after)[changed], levels[changed])
            model.projection.bias[changed] += shifts.to(model.projection.bias) / (2 if has_messages else 1)
        return Borrowed(worth, len(new))


def _logits(model: LabelNetwork, rows: Supervision) -> Tensor:
    """Of a few rows, spread over the data."""
    samples = rows.samples
    most = _MOST_PROBE_ROWS / (samples.lengths.mean() if samples.is_per_frame else 1)
    probe = samples[samples.spread(most)]
    batches = (probe.batch(places, labelled=False).to(model.device) for places in probe.batches(len(model.graph.names)))
    outputs = (output_for(model, batch) for batch in batches)
    return torch.cat([real_rows(output.nodes, output.lengths).float() for output in outputs])


def _shifts_to_rates(logits: Tensor, rates: Tensor) -> Tensor:
    """What to add to each row for its mean probability to be its rate."""
    shifts = logits.new_zeros(len(logits))
    for _ in range(_MOST_RATE_ROUNDS):
        found = (logits + shifts[:, None]).sigmoid_().mean(dim=1)
        changes = (rates.clamp(min=1e-30) / found.clamp(min=1e-30)).log()
        shifts += changes
        if changes.abs().max() < _NEAR_ENOUGH:
            break
    return shifts


def _shifts_to_win(logits: Tensor, seen: Rows, new: Rows, share: float) -> Tensor:
    """What to add to the new labels for each to win about this share of the rows.

    A few rows can't tell one label's shift, so all get the same. Only one that would win far more gets less.
    """
    if not len(new):
        return logits.new_zeros(0)
    by_node = transposed(logits).cpu().numpy()
    margins = by_node[seen].max(axis=0) - by_node[new]
    together = np.quantile(margins.min(axis=0), min(share * len(new), _SHARE_TAKEN))
    alone = np.quantile(margins, max(share, _LEAST_MEASURABLE), axis=1)
    return torch.from_numpy(np.minimum(alone, together)).to(logits)
