"""gAP and mAP over more scores than fit in memory: `add` each batch, then ask for the `result`."""

from typing import Any

import numpy as np

from labelgraph.errors import InputError
from labelgraph.metrics.ranked import Floats, Ranked, mean_of_defined, pooled_average_precision, ratio


class StreamingGap:
    """Exact gAP. It keeps `k` scores a sample."""

    def __init__(self, k: int = 20) -> None:
        self.k = k
        self._batches: list[tuple[Floats, Floats, Floats]] = []

    def add(self, targets: Any, scores: Any) -> None:
        self.add_ranked(Ranked.by_sample(targets, scores))

    def add_ranked(self, ranked: Ranked) -> None:
        self._batches.append((ranked.top(self.k).flatten(), ranked.values, ranked.in_top(self.k)))

    def result(self) -> float:
        pooled, values, weights = map(np.concatenate, zip(*self._batches, strict=True))
        pooled.sort()
        return pooled_average_precision(pooled, values, weights, len(values))


class BucketedAveragePrecision:
    """mAP_V (Eq. 32-34): probabilities are counted in equal buckets, so memory doesn't grow with the samples."""

    def __init__(self, labels: int, buckets: int = 10_000) -> None:
        self._scores, self._hits = np.zeros((2, buckets, labels), np.uint32)

    def add(self, targets: Any, scores: Any) -> None:
        self.add_ranked(Ranked.by_sample(targets, scores))

    def add_ranked(self, ranked: Ranked) -> None:
        (buckets, labels), scores = self._scores.shape, ranked.scores
        is_known = scores > -np.inf
        if scores.shape[1] != labels or scores.max() > 1 or scores.min(where=is_known, initial=0) < 0:
            raise InputError(f"Bucketed AP takes probabilities for {labels} labels, not logits or {scores.shape}.")
        places = (scores * buckets).clip(0, buckets - 1).astype(np.intp) * labels + np.arange(labels)
        np.add.at(self._scores.ravel(), places.ravel() if is_known.all() else places[is_known], np.uint32(1))
        np.add.at(self._hits.ravel(), places[ranked.rows, ranked.columns], np.uint32(1))

    def average_precisions(self) -> Floats:
        return _from_counts(self._scores, self._hits)

    def micro_average_precision(self) -> float:
        return float(_from_counts(self._scores.sum(axis=1)[:, None], self._hits.sum(axis=1)[:, None])[0])

    def result(self) -> float:
        return mean_of_defined(self.average_precisions())


def bucketed_mean_average_precision(targets: Any, scores: Any, buckets: int = 10_000) -> float:
    ranked = Ranked.by_sample(targets, scores)
    counts = BucketedAveragePrecision(ranked.scores.shape[1], buckets)
    counts.add_ranked(ranked)
    return counts.result()


def _from_counts(scores: np.ndarray, hits: np.ndarray) -> Floats:
    seen, found, area = np.zeros((3, scores.shape[1]))
    for bucket_scores, bucket_hits in zip(scores[::-1], hits[::-1], strict=True):
        seen += bucket_scores
        found += bucket_hits
        area += bucket_hits * found / seen.clip(1)
    return ratio(area, found)
