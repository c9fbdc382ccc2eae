"""All metrics over one set of labels, gathered batch by batch."""

from collections import defaultdict
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from labelgraph.metrics.decisions import sample_ious
from labelgraph.metrics.hierarchical import HierarchicalScores, overlap_counts, severity_sums
from labelgraph.metrics.ranked import Floats, Ranked, mean_of_defined, ratio
from labelgraph.metrics.ranking import label_hits
from labelgraph.metrics.streaming import BucketedAveragePrecision, StreamingGap

EXACT_CELLS = 1 << 26
"""With more scores than this, mAP and micro AP are bucketed."""
TOP_K = 3


class Tally:
    """`hierarchy`, the labels' `lineages` and each node's layer, adds the hierarchical metrics."""

    def __init__(self, hierarchy: tuple[csr_array, np.ndarray] | None = None) -> None:
        self._hierarchy = hierarchy
        self._sums: dict[str, Any] = defaultdict(float)
        self._means: dict[str, Floats] = defaultdict(lambda: np.zeros(2))
        self._videos: dict[int, Floats] = defaultdict(lambda: np.zeros(2))
        self._gap = StreamingGap()
        self._kept: list[Ranked] = []
        self._buckets: BucketedAveragePrecision | None = None
        self._is_single_label = True

    def add(self, targets: Any, scores: Any, videos: np.ndarray | None = None) -> None:
        """`scores` are probabilities. For frames, `videos` holds each row's video number."""
        ranked = Ranked.by_sample(targets, scores)
        positives, top_hits, top_k_hits = ranked.positives, ranked.hits(1), ranked.hits(TOP_K)
        by_sample = {
            "map_by_sample": ranked.average_precisions(),
            "hit_at_1": top_hits,
            "hit_at_5": ranked.any_hit(5),
            "perr": ratio(ranked.hits(positives[ranked.rows]), positives),
            "accuracy": ratio(top_hits, positives > 0),
            "iou": sample_ious(ranked),
            f"precision_at_{TOP_K}": top_k_hits / ranked.top(TOP_K).shape[1],
            f"recall_at_{TOP_K}": ratio(top_k_hits, positives),
        }
        for name, values in by_sample.items():
            self._means[name] += np.nansum(values), np.count_nonzero(~np.isnan(values))
        for video in () if videos is None else np.unique(videos):
            self._videos[video] += (top_hits[videos == video].sum(), np.count_nonzero(positives[videos == video]))
        sums = {"samples": len(positives), "positives": ranked.by_label.positives, "chosen": ranked.times_chosen(TOP_K)}
        sums |= {"top_hits": label_hits(ranked, 1), "top_k_hits": label_hits(ranked, TOP_K)}
        if self._hierarchy:
            sums["over_half"], sums["top"] = (overlap_counts(ranked, self._hierarchy[0], cut) for cut in (0.5, None))
            self._means["mistake_severity"] += severity_sums(ranked, *self._hierarchy)
        for name, value in sums.items():
            self._sums[name] += value
        self._is_single_label &= bool((positives == 1).all())
        self._gap.add_ranked(ranked)
        self._keep(Ranked(ranked.rows, ranked.columns, ranked.scores))

    def _keep(self, ranked: Ranked) -> None:
        self._kept.append(ranked)
        if self._sums["samples"] * ranked.scores.shape[1] > EXACT_CELLS:
            self._buckets = self._buckets or BucketedAveragePrecision(ranked.scores.shape[1])
            while self._kept:
                self._buckets.add_ranked(self._kept.pop())

    def _all(self) -> Ranked:
        starts = np.cumsum([0, *(len(part.scores) for part in self._kept)])
        parts = [
            (part.rows + start, part.columns, part.scores) for part, start in zip(self._kept, starts, strict=False)
        ]
        self._kept = [Ranked(*map(np.concatenate, zip(*parts, strict=True)))] if len(parts) > 1 else self._kept
        return self._kept[0]

    @property
    def positives(self) -> np.ndarray:
        """For each label."""
        return self._sums["positives"].astype(int)

    def average_precisions(self) -> Floats:
        return self._buckets.average_precisions() if self._buckets else self._all().by_label.average_precisions()

    def _micro_average_precision(self) -> float:
        if self._buckets:
            return self._buckets.micro_average_precision()
        return self._all().micro_average_precision()

    def result(self) -> dict[str, Any]:
        """Fractions, or None where undefined, and the counts that the means cover."""
        sums, positives = self._sums, self.positives
        figures = {"map": mean_of_defined(self.average_precisions()), "micro_ap": self._micro_average_precision()}
        figures |= {"gap": self._gap.result()} | {name: float(ratio(*pair)) for name, pair in self._means.items()}
        figures["accuracy_by_label"] = mean_of_defined(ratio(sums["top_hits"], positives))
        if self._videos:
            figures["accuracy_by_video"] = mean_of_defined(ratio(*np.array(list(self._videos.values())).T))
        precisions = np.nan_to_num(ratio(sums["top_k_hits"], sums["chosen"]))
        figures[f"precision_at_{TOP_K}_by_label"] = mean_of_defined(precisions[positives > 0])
        figures[f"recall_at_{TOP_K}_by_label"] = mean_of_defined(ratio(sums["top_k_hits"], positives))
        if self._hierarchy:
            overlap = HierarchicalScores.of_counts(*sums["top" if self._is_single_label else "over_half"])
            figures |= {f"hierarchical_{name}": value for name, value in overlap._asdict().items()}
        counts = {
            "samples": int(sums["samples"]),
            "labels": len(positives),
            "labels_scored": int((positives > 0).sum()),
        }
        defined = {name: None if np.isnan(value) else value for name, value in figures.items()}
        return defined | counts | {"bucketed": self._buckets is not None}
