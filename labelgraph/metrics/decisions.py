"""Metrics on the sets of labels that reach a threshold."""

from typing import Any

import numpy as np

from labelgraph.metrics.ranked import Floats, Ranked


def iou(targets: Any, scores: Any, threshold: float = 0.5) -> float:
    """Eq. 24: the mean over samples of intersection over union. Two empty sets agree fully."""
    return float(sample_ious(Ranked.by_sample(targets, scores), threshold).mean())


def sample_ious(ranked: Ranked, threshold: float = 0.5) -> Floats:
    shared = np.bincount(ranked.rows, ranked.values >= threshold, len(ranked.scores))
    union = np.count_nonzero(ranked.scores >= threshold, axis=1) + ranked.positives - shared
    return np.where(union > 0, shared / union.clip(1), 1)
