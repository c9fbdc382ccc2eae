"""The settings that follow from the data's size and shape.

Nothing here looks at the edges, so a flat baseline gets the same settings as a SINN.
"""

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from labelgraph.errors import InputError
from labelgraph.graph import LabelGraph
from labelgraph_models.data.samples import Rows, Samples
from labelgraph_models.networks.encoders.encoder import Encoder
from labelgraph_models.training.settings import Settings
from labelgraph_models.training.supervision import Supervision

MANY_ROWS, MANY_LABELS = 30_000, 2000

_USUAL_STEPS = 2000
_MOST_DECAY = 20.0
_LEAST_FOR_L2 = 128
"""With fewer features they are measurements and no embedding, and a row's length is information."""
_PAPER_WINDOW, _WINDOW = 32, 96


def for_data(settings: Settings, samples: Samples, graph: LabelGraph) -> Settings:
    """With what the form of the data decides."""
    if (settings.interference or settings.channel_dropout) and (settings.backbone or not samples.is_sequence):
        raise InputError("interference and channel_dropout are for sequences of features. For rows, use input_dropout.")
    settings = settings.filled({"close_labels": samples.is_hierarchical})
    has_softmax = not (settings.paper or settings.close_labels or settings.positives_only)
    usual = "z+l2" if settings.paper or samples.width >= _LEAST_FOR_L2 else "z"
    normalise = "none" if settings.backbone else usual
    return settings.filled({"normalise": normalise, "single_label": has_softmax and _is_single_label(samples, graph)})


def _is_single_label(samples: Samples, graph: LabelGraph) -> bool:
    """Each row names one label, or only concepts; and all rows that name one chose it from the same list."""
    stated = samples.annotations()
    labels = stated.values[:, graph.label_nodes]
    positives = (labels == 1).sum(axis=1)
    is_fine = positives == 1
    names_a_node = stated.present().sum(axis=1) > 0
    has_unknown = np.bincount(labels.tocoo().row, np.isnan(labels.data), minlength=len(stated)) > 0
    lists = np.unique(stated.vocabularies[np.unique(stated.vocabulary_of[is_fine])][:, graph.label_nodes], axis=0)
    if len(lists) != 1 or lists.sum() < 2 or (positives > 1).any() or (labels.data % 1 > 0).any():
        return False
    knows_no_label = (stated.vocabularies[:, graph.label_nodes].sum(axis=1) == 0)[stated.vocabulary_of]
    return bool(np.where(is_fine, ~has_unknown, names_a_node | knows_no_label | has_unknown).all())


def completed(
    settings: Settings, preset: Mapping[str, Any], rows: Supervision, encoder: type[Encoder], graph: LabelGraph
) -> Settings:
    """With a preset's values, sized for the data, and all else that a training loop needs.

    A preset's `prior` is the weight decay times the number of samples: as a prior should, it fades as data grows.
    """
    samples, values = rows.samples, dict(preset)
    if "prior" in values:
        values["weight_decay"] = round(min(values.pop("prior") / len(samples), _MOST_DECAY), 3)
    can_spare = min(1, samples.width / 128) ** 0.5 * min(1, samples.width / 32)  # a few features can't spare any
    values["input_dropout"] = round(values["input_dropout"] * can_spare, 2)
    if samples.is_per_frame:
        values.setdefault("window", _WINDOW if encoder.needs_sequences and not settings.paper else _PAPER_WINDOW)
    # A step with many labels is slow.
    most_epochs = values.pop("most_epochs", 50 if len(graph.labels) < MANY_LABELS else 32)
    settings = settings.filled(values)

    count = int(visits(settings, rows).sum())
    frames = _frames_a_visit(settings, samples, encoder)
    settings = settings.filled({"batch_size": 16 if settings.backbone else _batch_size(count, frames)})
    steps_an_epoch = math.ceil(count / (settings.batch_size or 1))
    if settings.steps:
        epochs = math.ceil(settings.steps / steps_an_epoch)
    elif count >= MANY_ROWS or count * frames >= 5 * MANY_ROWS:
        epochs = 10
    else:
        epochs = max(round(_USUAL_STEPS / steps_an_epoch), 10)
    settings = settings.filled({"epochs": epochs if settings.steps else min(epochs, most_epochs)})
    return settings.filled(
        {
            "patience": max(5, (settings.epochs or 0) // 2),
            "edge_lr": settings.lr if settings.paper else 2e-3,
            "backbone_lr": (settings.lr or 0) / 100,
            "self_train": _needs_self_training(settings, rows),
        }
    )


def _needs_self_training(settings: Settings, rows: Supervision) -> bool:
    """With sigmoids and many rows, the loss does as well alone. But it has no term for a label above labels."""
    graph = rows.graph
    if not settings.use_graph or settings.paper or not rows.coarse_shares.any():
        return False
    has_softmax = bool(settings.single_label or graph.is_single_label)
    has_parent_labels = bool(graph.membership[:, graph.label_nodes].nnz) and not settings.coarse_labels
    return has_softmax or has_parent_labels or len(rows) < MANY_ROWS


def visits(settings: Settings, rows: Supervision) -> Rows:
    """How many rows or windows each sample gives in an epoch."""
    has_windows = rows.samples.is_per_frame and settings.window
    return rows.repeats() * (-(-rows.samples.lengths // settings.window) if has_windows else 1)  # type: ignore[operator]


def reads_every_frame(settings: Settings, samples: Samples, encoder: type[Encoder]) -> bool:
    averages_first = settings.pool == "mean" and not settings.frame_scores and encoder is Encoder
    return samples.is_sequence and not averages_first


def _frames_a_visit(settings: Settings, samples: Samples, encoder: type[Encoder]) -> float:
    if not reads_every_frame(settings, samples, encoder):
        return 1
    return min(settings.window or math.inf, float(samples.lengths.mean()))


def _batch_size(count: int, frames: float) -> int:
    by_count = 2 ** round(math.log2(np.clip(1.8 * count**0.5, 16, 1024)))
    return min(by_count, max(16, int(4096 // frames)))
