"""Metrics on the order of scores."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from labelgraph.errors import InputError
from labelgraph.metrics.ranked import Floats, Ranked, mean_of_defined, ratio
from labelgraph.metrics.streaming import StreamingGap

By = Literal["label", "sample"]


def average_precisions(targets: Any, scores: Any, by: By = "label") -> Floats:
    """Eq. 25 for each label or sample, without interpolation. NaN where there is no positive.

    >>> average_precisions([[1, 0], [0, 0], [1, 0]], [[0.9, 0.1], [0.8, 0.2], [0.3, 0.3]]).round(2)
    array([0.83,  nan])
    """
    ranked = Ranked.by_sample(targets, scores)
    return (ranked.by_label if _is_by_label(by) else ranked).average_precisions()


def mean_average_precision(targets: Any, scores: Any, by: By = "label") -> float:
    """mAP_L (Eq. 26), or by sample mAP_I (Eq. 27)."""
    return mean_of_defined(average_precisions(targets, scores, by))


def frame_average_precision(targets: Sequence[Any], scores: Sequence[Any]) -> float:
    """Per-frame mAP: the frames of all videos, one array each, ranked as one list."""
    return mean_average_precision(np.concatenate(targets), np.concatenate(scores))


def micro_average_precision(targets: Any, scores: Any) -> float:
    """AP over all pairs of sample and label."""
    return Ranked.by_sample(targets, scores).micro_average_precision()


def global_average_precision(targets: Any, scores: Any, k: int = 20) -> float:
    """gAP (Eq. 31): AP over each sample's top `k`, pooled, with recall against all positives."""
    gap = StreamingGap(k)
    gap.add(targets, scores)
    return gap.result()


def hit_at_k(targets: Any, scores: Any, k: int = 1) -> float:
    """Eq. 29: the share of all samples with a positive among their top `k`."""
    return float(Ranked.by_sample(targets, scores).any_hit(k).mean())


def perr(targets: Any, scores: Any) -> float:
    """Eq. 30: precision among as many top labels as the sample has, over samples that have any."""
    ranked = Ranked.by_sample(targets, scores)
    return mean_of_defined(ratio(ranked.hits(ranked.positives[ranked.rows]), ranked.positives))


def precision_at_k(targets: Any, scores: Any, k: int = 3, by: By = "sample") -> float:
    """Precision when each sample is given its top `k` labels. A label that is never given scores 0."""
    ranked = Ranked.by_sample(targets, scores)
    if not _is_by_label(by):
        return float(ranked.hits(k).mean() / ranked.top(k).shape[1])
    hits, positives = label_hits(ranked, k), ranked.by_label.positives
    return mean_of_defined(np.nan_to_num(ratio(hits, ranked.times_chosen(k)))[positives > 0])


def recall_at_k(targets: Any, scores: Any, k: int = 3, by: By = "sample") -> float:
    """Recall when each sample is given its top `k` labels."""
    ranked = Ranked.by_sample(targets, scores)
    if _is_by_label(by):
        return mean_of_defined(ratio(label_hits(ranked, k), ranked.by_label.positives))
    return mean_of_defined(ratio(ranked.hits(k), ranked.positives))


def accuracy(targets: Any, scores: Any, by: By = "sample", videos: Any = None) -> float:
    """How often the top label is right: pooled, as a mean over classes (Eq. 23), or over `videos`, an id a row."""
    if _is_by_label(by):
        return recall_at_k(targets, scores, 1, by)
    ranked = Ranked.by_sample(targets, scores)
    video = np.zeros(len(ranked.scores), int) if videos is None else np.unique(videos, return_inverse=True)[1]
    return mean_of_defined(ratio(np.bincount(video, ranked.hits(1)), np.bincount(video, ranked.positives > 0)))


def label_hits(ranked: Ranked, k: int) -> Floats:
    return np.bincount(ranked.columns, ranked.in_top(k), ranked.scores.shape[1])


def _is_by_label(by: str) -> bool:
    if by not in ("label", "sample"):
        raise InputError(f"`by` is 'label' or 'sample', not {by!r}.")
    return by == "label"
