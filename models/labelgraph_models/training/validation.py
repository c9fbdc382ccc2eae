"""Judging a network on held-out rows."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array, vstack

from labelgraph.metrics.ranked import Ranked, mean_of_defined
from labelgraph.reasoning.implied import labels_below
from labelgraph_models.inference.evaluation import check_granularity, scored_labels
from labelgraph_models.inference.prediction import scored
from labelgraph_models.networks.network import LabelNetwork
from labelgraph_models.networks.observation import all_nodes_called
from labelgraph_models.training.settings import Settings
from labelgraph_models.training.supervision import Supervision

Scores = NDArray[np.float32]

CLEAR_GAIN = 0.003
"""In the validation score. Less may be luck, or is not worth its cost."""
_PARTS, _STANDARD_ERRORS = 10, 2.8


class Validation:
    """On the labels or, if the rows are coarse, on the sum of the labels' scores below each node."""

    def __init__(self, rows: Supervision, settings: Settings) -> None:
        graph = rows.graph
        self.rows, self.samples = rows, rows.samples
        self.observed = all_nodes_called(graph, settings.observe or ())
        self.judges_labels = not rows.is_mostly_coarse
        below = labels_below(graph)
        parents = np.flatnonzero(below.sum(axis=1))
        self._sums = (below + diags_array(graph.is_label, dtype=bool))[parents].T.astype(np.float32)
        self.nodes = scored_labels(graph, self.observed) if self.judges_labels else parents

    def __len__(self) -> int:
        return len(self.samples)

    @cached_property
    def _targets(self) -> csr_array:
        parts = []
        for places in self.samples.batches(len(self.rows.graph.names)):
            targets = self.samples.annotations(places).toarray()
            targets[np.isnan(targets) & self.rows.is_unverified] = 0
            parts.append(csr_array(targets[:, self.nodes]))
        return csr_array(vstack(parts))

    def node_scores(self, model: LabelNetwork) -> Scores:
        """Probabilities for all nodes."""
        parts = list(scored(model, self.samples, given_nodes=self.observed, show_progress=False))
        check_granularity(self.samples, parts[0])
        return np.concatenate([part.scores for part in parts])

    def figures(self, scores: Scores, rows: Any = slice(None)) -> dict[str, float]:
        judged = scores[rows].take(self.nodes, axis=1) if self.judges_labels else scores[rows] @ self._sums
        ranked = Ranked.by_sample(self._targets[rows], judged)
        figures = {
            "val_map": mean_of_defined(ranked.by_label.average_precisions()),
            "val_micro_ap": ranked.micro_average_precision(),
        }
        return {name: float(np.nan_to_num(value)) for name, value in figures.items()}

    def score(self, scores: Scores, rows: Any = slice(None)) -> float:
        return validation_score(self.figures(scores, rows))

    def is_clear_gain(self, scores: Scores, before: Scores) -> bool:
        """Whether the gain is large enough to matter, and shows in most parts of the rows alike."""
        count = min(_PARTS, len(self))
        if count < 3 or self.score(scores) - self.score(before) <= CLEAR_GAIN:
            return False
        rows_each = self.samples.lengths if self.samples.is_per_frame else 1
        part_of = np.repeat(np.arange(len(self)) % count, rows_each)
        parts = (np.flatnonzero(part_of == part) for part in range(count))
        gains = np.array([self.score(scores, rows) - self.score(before, rows) for rows in parts])
        return bool(gains.mean() > _STANDARD_ERRORS * gains.std(ddof=1) / count**0.5)


def validation_score(record: dict[str, Any]) -> float:
    """mAP weighs less, since a few rare labels make it noisy."""
    return (record.get("val_map", 0) + 3 * record.get("val_micro_ap", 0)) / 4
