"""Where each positive stands in its row of scores. Every ranking metric follows from that."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import coo_array, issparse

from labelgraph.errors import InputError

Floats = NDArray[Any]
Places = NDArray[np.intp]

_TILE = 256


def positives_and_scores(targets: Any, scores: Any) -> tuple[Places, Places, Floats]:
    """The rows and columns of the positives, and the scores with −∞ where the target is unknown."""
    scores = np.asarray(scores)
    scores = scores if scores.dtype in (np.float32, np.float64) else scores.astype(np.float64)
    targets = targets if issparse(targets) else np.asarray(targets)
    if scores.ndim != 2 or not scores.size or targets.shape not in (scores.shape, scores.shape[:1]):
        raise InputError(f"Targets {targets.shape} and scores {scores.shape} must both be (samples, labels).")
    if np.isnan(scores.max()):
        raise InputError(f"The scores hold NaN, first in row {np.isnan(scores).any(axis=1).argmax()}.")
    if targets.ndim == 1:
        if len(bad := np.flatnonzero(~np.isin(targets, np.arange(scores.shape[1])))):
            raise InputError(f"Row {bad[0]}: {targets[bad[0]]} is no class number from 0 to {scores.shape[1] - 1}.")
        return np.arange(len(targets)), targets.astype(np.intp), scores
    if issparse(targets):
        entries = coo_array(targets.tocsr())
        rows, columns, values = entries.row.astype(np.intp), entries.col.astype(np.intp), entries.data
    else:
        rows, columns = np.divmod(np.flatnonzero(targets != 0), targets.shape[1])
        values = targets[rows, columns]
    if (unknown := np.isnan(values.astype(np.float32))).any():
        scores = scores.copy()
        scores[rows[unknown], columns[unknown]] = -np.inf
    return rows[values >= 0.5], columns[values >= 0.5], scores


class Ranked:
    """Rows of scores, and their positives."""

    def __init__(self, rows: Places, columns: Places, scores: Floats) -> None:
        self.rows, self.columns, self.scores = rows, columns, scores
        self.values = scores[rows, columns]
        self.positives = np.bincount(rows, minlength=len(scores))

    @classmethod
    def by_sample(cls, targets: Any, scores: Any) -> "Ranked":
        return cls(*positives_and_scores(targets, scores))

    @property
    def by_label(self) -> "Ranked":
        return Ranked(self.columns, self.rows, self.scores.T)

    @cached_property
    def ascending(self) -> Floats:
        ordered: Floats = np.empty(self.scores.shape, self.scores.dtype)
        step = ordered.shape[1] if self.scores.flags.c_contiguous else _TILE  # tiles keep a transpose in cache
        for start in range(0, ordered.shape[1], step):
            ordered[:, start : start + step] = self.scores[:, start : start + step]
        ordered.sort(axis=1)
        return ordered

    @cached_property
    def above(self) -> Places:
        """For each positive, how many scores in its row are higher."""
        return self._count(np.greater, self.rows, self.values)

    @cached_property
    def at_least(self) -> Places:
        return self._count(np.greater_equal, self.rows, self.values)

    def _count(self, beats: np.ufunc, rows: Places, values: Floats) -> Places:
        """A binary search in all rows at once."""
        width = self.scores.shape[1]
        count = np.zeros(len(rows), np.intp)
        for bit in reversed(range(width.bit_length())):
            more = np.minimum(count + (1 << bit), width)
            count = np.where(beats(self.ascending[rows, width - more], values), more, count)
        return count

    def average_precisions(self) -> Floats:
        """For each row; NaN where it has no positive."""
        order = np.lexsort((self.at_least, self.rows))
        steps = self.rows[order] * (self.scores.shape[1] + 1) + self.at_least[order]
        hits = np.searchsorted(steps, steps, "right") - np.searchsorted(self.rows[order], self.rows[order])
        return ratio(np.bincount(self.rows[order], hits / self.at_least[order], len(self.scores)), self.positives)

    def micro_average_precision(self) -> float:
        count = len(self.values)
        return pooled_average_precision(np.sort(self.scores, None), self.values, np.ones(count), count)

    def in_top(self, k: int | Places) -> Floats:
        """For each positive, its chance of being among the top `k` if ties fall at random."""
        return ((k - self.above) / (self.at_least - self.above)).clip(0, 1)

    def hits(self, k: int | Places) -> Floats:
        """For each row, the expected positives among its top `k`."""
        return np.bincount(self.rows, self.in_top(k), len(self.scores))

    def any_hit(self, k: int) -> Floats:
        """For each row, the chance of at least one positive among its top `k`."""
        # Tied positives miss in turn, each leaving one place fewer outside the top for the next.
        order = np.lexsort((self.above, self.rows))
        rows, above, tied = self.rows[order], self.above[order], (self.at_least - self.above)[order]
        steps = rows * self.scores.shape[1] + above
        misses = np.ones(len(self.scores))
        np.multiply.at(
            misses, rows, 1 - ((k - above) / (tied - np.arange(len(rows)) + np.searchsorted(steps, steps))).clip(0, 1)
        )
        return 1 - misses

    def top(self, k: int) -> Floats:
        """Each row's `k` highest scores, ascending."""
        return self.ascending[:, -min(k, self.scores.shape[1]) :]

    def times_chosen(self, k: int) -> Floats:
        """For each column, the expected number of rows that have it in their top `k`."""
        top = self.top(k)
        rows, columns = np.nonzero(self.scores >= top[:, :1])
        is_tied = self.scores[rows, columns] == top[rows, 0]
        share = (top == top[:, :1]).sum(axis=1) / np.bincount(rows, is_tied)
        return np.bincount(columns, np.where(is_tied, share[rows], 1), self.scores.shape[1])


def pooled_average_precision(ascending: Floats, values: Floats, weights: Floats, positives: int) -> float:
    """AP of one sorted list, whose positives have these scores and each this share of a hit."""
    order = np.argsort(values)
    values, weights = values[order][weights[order] > 0], weights[order][weights[order] > 0]
    hits = np.cumsum(weights[::-1])[::-1][np.searchsorted(values, values)]
    return float(ratio((weights * hits / (len(ascending) - np.searchsorted(ascending, values))).sum(), positives))


def ratio(part: Any, whole: Any) -> Floats:
    """NaN where there is nothing to divide by."""
    return np.where(whole > 0, part / np.where(whole > 0, whole, 1), np.nan)


def mean_of_defined(values: Floats) -> float:
    return float(ratio(np.nansum(values), np.count_nonzero(~np.isnan(values))))
