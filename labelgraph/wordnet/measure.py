"""What every relatedness measure offers, and the array helpers that they share."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from itertools import chain

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from labelgraph.wordnet.database import Synsets, WordNet

Scores = NDArray[np.float32]
Groups = Sequence[Sequence[int]]

_BLOCK_CELLS = 1 << 24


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


class Cosine(Measure):
    """The cosine between unit vectors, one a synset. Negative values count as 0."""

    vectors: Scores

    def between(self, rows: Synsets, columns: Synsets | slice) -> Scores:
        scores = self.vectors[rows] @ self.vectors[columns].T
        return scores.clip(0, 1, out=scores)


def blocks(rows: int, columns: int) -> Iterator[slice]:
    """Slices of the rows of a matrix, each small enough to hold in memory."""
    step = max(1, _BLOCK_CELLS // max(columns, 1))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def unit(vectors: Scores) -> Scores:
    """Scale each row to length 1, in place. A zero row stays zero."""
    vectors /= np.sqrt(np.einsum("ij,ij->i", vectors, vectors)).clip(1e-12)[:, None]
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
