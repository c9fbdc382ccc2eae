"""Letting new and rare labels lean on their relatives, at the level that the training rows call for."""

from copy import deepcopy

import numpy as np
import torch
from torch import Tensor

from labelgraph_models.inference.prediction import output_for, real_rows
from labelgraph_models.networks.network import LabelNetwork
from labelgraph_models.networks.relatives import borrow_from_relatives
from labelgraph_models.training.settings import Settings
from labelgraph_models.training.supervision import Supervision
from labelgraph_models.training.validation import Validation

_WORTHS = (0.0, 0.5, 1.5)
_USUAL_WORTH = 0.5
_MOST_PROBE_ROWS = 1000
_LEAST_VALIDATION_ROWS = 200


def chosen_worth(model: LabelNetwork, rows: Supervision, validation: Validation | None, settings: Settings) -> float:
    """How many samples a label's relatives count as."""
    if settings.borrow is not None:
        return settings.borrow
    if model.softmax_groups and rows.coarse_shares.any():  # the guesses give every class its share of the rows
        return 0.0
    if validation is None or not validation.judges_labels or len(validation) < _LEAST_VALIDATION_ROWS:
        return _USUAL_WORTH if rows.coarse_shares.any() else 0.0

    def score(worth: float) -> float:
        lean_on_relatives(trial := deepcopy(model), rows, worth)
        return validation.score(validation.node_scores(trial))

    return max(_WORTHS, key=score)


def can_borrow(model: LabelNetwork, settings: Settings) -> bool:
    return settings.use_graph and not model.paper


@torch.no_grad()
def lean_on_relatives(model: LabelNetwork, rows: Supervision, worth: float) -> int:
    """Change the weights in place. Returns how many labels had no sample, and got a classifier.

    A rare label keeps its mean logit. A new one competes as the rarest labels with samples do: on equal terms if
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
    after, new = _logits(model, rows), changed[counts[changed] == 0].tolist()
    shifts = (before - after).mean(dim=0)
    fewest = label_counts[label_counts > 0].min()
    rarest = graph.label_nodes[(label_counts > 0) & (label_counts <= 2 * fewest)].tolist()
    if model.softmax_groups:
        shifts[new] = before[:, rarest].mean() - after[:, new].mean(dim=0)
    else:
        rate = min(0.5 * fewest / len(rows.samples.target_rows()), float(before[:, rarest].sigmoid().mean()))
        shifts[new] = _shifts_to_rate(after[:, new], rate)
    model.projection.bias[changed.tolist()] += shifts[changed.tolist()].to(model.projection.bias)
    return len(new)


def _logits(model: LabelNetwork, rows: Supervision) -> Tensor:
    """Of a few rows, spread over the data."""
    samples = rows.samples
    most = _MOST_PROBE_ROWS / (samples.lengths.mean() if samples.is_per_frame else 1)
    probe = samples[np.unique(np.linspace(0, len(samples) - 1, max(1, int(most))).astype(int))]
    batches = (probe.batch(places, labelled=False).to(model.device) for places in probe.batches(len(model.graph.names)))
    outputs = (output_for(model, batch) for batch in batches)
    return torch.cat([real_rows(output.nodes, output.lengths).float() for output in outputs])


def _shifts_to_rate(logits: Tensor, rate: float) -> Tensor:
    """What to add to each column for its mean probability to be `rate`."""
    shifts = logits.new_zeros(logits.shape[1])
    for _ in range(20):
        shifts += (rate / (logits + shifts).sigmoid().mean(dim=0).clamp(min=1e-30)).log()
    return shifts
