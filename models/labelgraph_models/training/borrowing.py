"""Letting new and rare labels lean on their relatives, at the level that the training rows call for."""

from copy import deepcopy

import torch
from torch import Tensor

from labelgraph_models.inference.prediction import output_for, real_rows
from labelgraph_models.networks.network import LabelNetwork
from labelgraph_models.networks.relatives import borrow_from_relatives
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


def chosen_worth(model: LabelNetwork, rows: Supervision, validation: Validation | None, settings: Settings) -> float:
    """How many samples a label's relatives count as."""
    if settings.borrow is not None:
        return settings.borrow
    if validation is None or not validation.judges_labels or len(validation) < _LEAST_VALIDATION_ROWS:
        return 0.0

    def score(worth: float) -> float:
        lean_on_relatives(trial := deepcopy(model), rows, worth)
        return validation.score(validation.node_scores(trial))

    return max(_WORTHS, key=score)


def can_borrow(model: LabelNetwork, settings: Settings) -> bool:
    return settings.use_graph and not model.paper


@torch.no_grad()
def lean_on_relatives(model: LabelNetwork, rows: Supervision, worth: float) -> int:
    """Change the weights in place. Returns how many labels had no sample, and got a classifier.

    A rare label keeps its mean score. A new one competes as the rarest labels with samples do: on equal terms if
    the classes are even, and hardly at all at the end of a long tail.
    """
    graph, counts = model.graph, model.sample_counts
    if model.softmax_groups and rows.coarse_shares.any():
        counts = counts + (graph.membership @ rows.counts > 0) @ graph.turns_on()  # self-training has taught these
    label_counts = counts[graph.label_nodes]
    if not label_counts.any() or not (worth or (label_counts == 0).any()):
        return 0
    before = _logits(model, rows)
    changed = borrow_from_relatives(model, graph, counts, worth)
    new = changed[counts[changed] == 0].tolist()
    seen, fewest = graph.label_nodes[label_counts > 0], label_counts[label_counts > 0].min()
    rarest = seen[counts[seen] <= 2 * fewest].tolist()
    rarest_share = fewest / rows.present.shape[0]
    has_messages = model.messages is not None and model.messages.is_on
    for _ in range(_ROUNDS_WITH_MESSAGES if has_messages else 1):
        after = _logits(model, rows)
        if model.softmax_groups:
            levels = before.mean(dim=0)
            levels[new] = levels[rarest].mean()
            shifts = levels - after.mean(dim=0)
            shifts[new] += _shifts_to_win(after + shifts, seen.tolist(), new, _SHARE_TAKEN * min(rarest_share, 1))
            shifts = shifts[changed.tolist()]
        else:
            rates = before.sigmoid().mean(dim=0)
            rates[new] = rates[rarest].mean().clamp(max=rarest_share) / 2
            shifts = _shifts_to_rates(after[:, changed.tolist()], rates[changed.tolist()])
        model.projection.bias[changed.tolist()] += shifts.to(model.projection.bias) / (2 if has_messages else 1)
    return len(new)


def _logits(model: LabelNetwork, rows: Supervision) -> Tensor:
    """Of a few rows, spread over the data."""
    samples = rows.samples
    most = _MOST_PROBE_ROWS / (samples.lengths.mean() if samples.is_per_frame else 1)
    probe = samples[samples.spread(most)]
    batches = (probe.batch(places, labelled=False).to(model.device) for places in probe.batches(len(model.graph.names)))
    outputs = (output_for(model, batch) for batch in batches)
    return torch.cat([real_rows(output.nodes, output.lengths).float() for output in outputs])


def _shifts_to_rates(logits: Tensor, rates: Tensor) -> Tensor:
    """What to add to each column for its mean probability to be its rate."""
    shifts = logits.new_zeros(logits.shape[1])
    for _ in range(20):
        shifts += (rates.clamp(min=1e-30) / (logits + shifts).sigmoid().mean(dim=0).clamp(min=1e-30)).log()
    return shifts


def _shifts_to_win(logits: Tensor, seen: list[int], new: list[int], share: float) -> Tensor:
    """What to add to the new labels for each to win about this share of the rows.

    A few rows can't tell one label's shift, so all get the same. Only one that would win far more gets less.
    """
    if not new:
        return logits.new_zeros(0)
    margins = logits[:, seen].amax(dim=1, keepdim=True) - logits[:, new]
    together = margins.amin(dim=1).quantile(min(share * len(new), _SHARE_TAKEN))
    return margins.quantile(max(share, _LEAST_MEASURABLE), dim=0).minimum(together)
