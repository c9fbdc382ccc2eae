"""What every relatedness measure offers, and the array helpers that they share."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from labelgraph.blocks import blocks
from labelgraph.wordnet.database import Synsets, WordNet

Scores = NDArray[np.float32]
Groups = Sequence[Sequence[int]]
Pairs = tuple[NDArray[np.intp], NDArray[np.intp], Scores]
"""Rows, columns and scores."""
BlockScorer = Callable[[slice, slice, float], Pairs]
"""From some rows, some columns and a least score to the pairs that may reach it, numbered within the block."""

CACHED_CELLS = 1 << 16
"""A block of this many numbers stays in the processor's cache."""

_ROUNDING = 0.001


class Measure(ABC):
    """A symmetric score between synsets."""

    usual_threshold = 0.5
    """The score from which two synsets count as related, on this measure's own scale."""

    def __init__(self, wordnet: WordNet) -> None:
        self.wordnet = wordnet

    @abstractmethod
    def between(self, rows: Synsets, columns: Synsets | slice) -> Scores:
        """The scores of rows × columns."""

    def best_between(self, rows: Groups, columns: Groups | None) -> Scores:
        """The best score between each two groups of synsets; 0 for an empty one. None is every synset."""
        flat = slice(None) if columns is None else _flat(columns)
        scores = np.empty((len(rows), len(self.wordnet if columns is None else columns)), np.float32)
        width = len(self.wordnet) if isinstance(flat, slice) else len(flat)
        for block in blocks(len(rows), width * max(map(len, rows), default=1) // 2):
            best = _best_rows(self.between(_flat(rows[block]), flat), rows[block])
            scores[block] = best if columns is None else _best_rows(best.T, columns).T
        return scores

    def compound_scorer(self, groups: Groups) -> BlockScorer:
        """Scores between groups that are one meaning each, such as "black hair"."""
        return lambda rows, columns, least: pairs_over(self.best_between(groups[rows], groups[columns]), least)


class Cosine(Measure):
    """The cosine between unit vectors, one a synset. Negative values count as 0."""

    vectors: Scores

    def between(self, rows: Synsets, columns: Synsets | slice) -> Scores:
        scores = self.vectors[rows] @ self.vectors[columns].T
        return scores.clip(0, 1, out=scores)

    def compound_scorer(self, groups: Groups) -> BlockScorer:
        """A compound lies between its parts, and no nearer to another than its nouns do.

        So "black hair" is less like "eyebrow" than "hair" is, and a red car is not like a red dress.
        """
        pos = self.wordnet.pos
        noun_groups = [[s for s in group if pos[s] == "n" or pos[group[0]] != "n"] for group in groups]
        has_more = np.array([len(nouns) < len(group) for nouns, group in zip(noun_groups, groups, strict=True)], bool)
        whole, nouns = summed(self.vectors, groups), summed(self.vectors, noun_groups)

        def score(rows: slice, columns: slice, least: float) -> Pairs:
            row, column, scores = pairs_over(whole[rows] @ whole[columns].T, least)
            both = np.flatnonzero(has_more[rows][row] & has_more[columns][column])
            scores[both] = paired_dots(nouns[rows], row[both], nouns[columns], column[both]).clip(0, scores[both])
            return row, column, scores

        return score


def pairs_over(scores: Scores, least: float, first_row: int = 0) -> Pairs:
    """The entries that are positive and may reach `least` once rounded."""
    places = np.flatnonzero(scores > max(least - _ROUNDING, 0))
    rows, columns = np.divmod(places, scores.shape[1])
    return rows + first_row, columns, scores.ravel()[places]


def summed(vectors: Scores, groups: Groups) -> Scores:
    """A unit vector for each group of rows: the direction of their sum, or zeros for an empty group."""
    starts = np.cumsum([0, *map(len, groups)])
    return unit(
        csr_array((np.ones(starts[-1], np.float32), _flat(groups), starts), (len(groups), len(vectors))) @ vectors
    )


def row_dots(first: Scores, second: Scores) -> Scores:
    return np.vecdot(first, second)


def paired_dots(first: Scores, first_rows: np.ndarray | None, second: Scores, second_rows: np.ndarray) -> Scores:
    """`row_dots` of some rows of each; None is all in turn. In blocks, as gathering all at once takes far longer."""
    dots = np.empty(len(second_rows), np.float32)
    for block in blocks(len(dots), first.shape[1], CACHED_CELLS):
        own = first[block] if first_rows is None else first[first_rows[block]]
        dots[block] = row_dots(own, second[second_rows[block]])
    return dots


def norms(vectors: Scores) -> Scores:
    """Each row's length, or a tiny number for a zero row, so that it may divide."""
    return np.sqrt(row_dots(vectors, vectors)).clip(1e-12)


def unit(vectors: Scores) -> Scores:
    """Scale each row to length 1, in place. A zero row stays zero."""
    vectors /= norms(vectors)[:, None]
    return vectors


def scaled_rows(matrix: csr_array, factors: NDArray[np.floating]) -> csr_array:
    data = matrix.data * np.repeat(factors, np.diff(matrix.indptr))
    return csr_array((data.astype(np.float32), matrix.indices, matrix.indptr), shape=matrix.shape)


def _flat(groups: Groups) -> Synsets:
    return np.fromiter(chain.from_iterable(groups), np.int64)


def _best_rows(scores: Scores, groups: Groups) -> Scores:
    sizes = np.fromiter(map(len, groups), np.int64, len(groups))
    if (sizes == 1).all():
        return scores
    starts = np.cumsum(sizes) - sizes
    best = np.zeros((len(groups), scores.shape[1]), np.float32)
    for place in range(sizes.max()):
        long_enough = np.flatnonzero(sizes > place)
        best[long_enough] = np.maximum(best[long_enough], scores[starts[long_enough] + place])
    return best
