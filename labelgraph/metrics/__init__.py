"""Evaluation metrics, on numpy arrays. docs/metrics.md states each convention.

`targets` are samples × labels, dense or sparse, with NaN for unknown; or one class number a sample. `scores` are
samples × labels. A label with no positives is left out of a mean, and the order of tied scores never matters.
"""

from labelgraph.metrics.answers import answer_scores, f1_scores
from labelgraph.metrics.curves import trade_off
from labelgraph.metrics.decisions import iou
from labelgraph.metrics.hierarchical import hierarchical_scores, mistake_severity, violation_rate
from labelgraph.metrics.ranking import (
    accuracy,
    average_precisions,
    frame_average_precision,
    global_average_precision,
    hit_at_k,
    mean_average_precision,
    micro_average_precision,
    perr,
    precision_at_k,
    recall_at_k,
)
from labelgraph.metrics.segments import edit_score
from labelgraph.metrics.streaming import BucketedAveragePrecision, StreamingGap, bucketed_mean_average_precision
from labelgraph.metrics.tally import Tally

__all__ = [
    "BucketedAveragePrecision",
    "StreamingGap",
    "Tally",
    "accuracy",
    "answer_scores",
    "average_precisions",
    "bucketed_mean_average_precision",
    "edit_score",
    "f1_scores",
    "frame_average_precision",
    "global_average_precision",
    "hierarchical_scores",
    "hit_at_k",
    "iou",
    "mean_average_precision",
    "micro_average_precision",
    "mistake_severity",
    "perr",
    "precision_at_k",
    "recall_at_k",
    "trade_off",
    "violation_rate",
]
