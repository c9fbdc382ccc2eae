"""How often two nodes hold together, among the rows in which both are known."""

from collections.abc import Sequence
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, eye_array, hstack, vstack

from labelgraph.blocks import blocks
from labelgraph.graph.annotations import Annotations
from labelgraph.graph.structure import mask, ranges

Counts = NDArray[np.float64]

_DENSE_PRODUCTS_FOR_ONE = 100
"""So many take as long as one sparse product."""


@dataclass(frozen=True)
class Pairs:
    """Pairs of nodes, each with its two-by-two table."""

    first: NDArray[np.int64]
    second: NDArray[np.int64]
    together: Counts
    with_first: Counts
    with_second: Counts
    total: Counts

    def __getitem__(self, which: Any) -> "Pairs":
        return Pairs(*(values[which] for values in vars(self).values()))

    @classmethod
    def distinct(cls, parts: Sequence["Pairs"]) -> "Pairs":
        """Each pair once, with its lower node first."""
        first, second, together, a, b, total = map(np.concatenate, zip(*map(astuple, parts), strict=True))
        is_ordered = first < second
        low, high = np.minimum(first, second), np.maximum(first, second)
        pairs = cls(low, high, together, np.where(is_ordered, a, b), np.where(is_ordered, b, a), total)
        return pairs[np.unique(low << 32 | high, return_index=True)[1]]

    @property
    def diagonal_products(self) -> tuple[Counts, Counts]:
        """The odds ratio is the first over the second."""
        only_first, only_second = self.with_first - self.together, self.with_second - self.together
        neither = self.total - self.together - only_first - only_second
        return self.together * neither, only_first * only_second

    @property
    def phi(self) -> Counts:
        """The correlation between two yes-or-no variables."""
        a, b, total = self.with_first, self.with_second, self.total
        return (self.together * total - a * b) / np.sqrt(a * b * (total - a) * (total - b))


class Tallies:
    def __init__(self, targets: Annotations) -> None:
        self.present = targets.present().astype(np.float32)
        self.counts = self.present.sum(axis=0, dtype=np.float64)
        self.is_complete = bool((targets.known_counts() == len(targets)).all())
        self._by_node = csr_array(self.present.T)
        self._common_first = np.argsort(-self.counts, kind="stable")
        if not self.is_complete:
            known, self._patterns = _factored_known(targets)
            self._present_known = csr_array(self._by_node @ known)
            self._known_known = _gram(known)

    def supported_pairs(self, block: slice, skipped: csr_array, least: int) -> Pairs:
        """The pairs of a node in `block` with any other that meet `least` times, or would by chance."""
        together = csr_array(self._by_node[block] @ self.present)
        if not self.is_complete:
            return self._of_partial(block, together, csr_array(skipped), least)
        dense = together.toarray()
        dense[skipped.nonzero()] = np.nan
        return self._of_complete(block, dense, least)

    def _of_complete(self, block: slice, together: NDArray[np.float32], least: int) -> Pairs:
        total, counts = self.present.shape[0], self.counts
        row, column = np.divmod(np.flatnonzero(together >= least), together.shape[1])
        # Only nodes common enough to meet by chance can be shown to avoid each other.
        needed = least * total / counts[block].clip(1e-9)
        partners = np.searchsorted(-counts[self._common_first], -needed, "right")
        rare_row = np.repeat(np.arange(len(partners)), partners)
        rare_column = self._common_first[ranges(np.zeros_like(partners), partners)]
        is_seldom = together[rare_row, rare_column] < least
        row, column = np.r_[row, rare_row[is_seldom]], np.r_[column, rare_column[is_seldom]]
        first, both = row + block.start, together[row, column].astype(float)
        return Pairs(first, column, both, counts[first], counts[column], np.full(len(row), float(total)))

    def _of_partial(self, block: slice, together: csr_array, skipped: csr_array, least: int) -> Pairs:
        own = csr_array(self._patterns[:, block].T)
        with_first = csr_array(self._present_known[block] @ self._patterns)
        with_second = csr_array(own @ self._present_known.T)
        total = csr_array(own @ self._known_known @ self._patterns)
        row, column = ((with_first >= least).multiply(with_second >= least) > skipped.astype(bool)).nonzero()
        both, a, b, rows = (_at(table, row, column) for table in (together, with_first, with_second, total))
        pairs = Pairs(row.astype(np.int64) + block.start, column.astype(np.int64), both, a, b, rows)
        return pairs[(both >= least) | (a * b >= least * rows)]


def _gram(matrix: csr_array) -> csr_array:
    """`matrix.T @ matrix`, for small whole numbers."""
    rows, columns = matrix.shape
    sparse_products = np.square(np.diff(matrix.indptr), dtype=float).sum()
    if sparse_products * _DENSE_PRODUCTS_FOR_ONE < rows * columns**2:
        return csr_array(matrix.T @ matrix)
    gram = np.zeros((columns, columns))
    for block in blocks(rows, columns):
        dense = matrix[block].astype(np.float32).toarray()
        gram += dense.T @ dense
    return csr_array(gram)


def _at(table: csr_array, row: NDArray[np.integer], column: NDArray[np.integer]) -> Counts:
    table.sum_duplicates()  # a look-up is a binary search only in sorted rows
    return table[row, column].astype(float) if len(row) else np.zeros(0)


def _factored_known(targets: Annotations) -> tuple[csr_array, csr_array]:
    """Two sparse factors whose product is 1 where a row knows a node: its vocabulary, and its exceptions to that."""
    rows, stated = len(targets), targets.values.tocoo()
    was_known = targets.vocabularies[targets.vocabulary_of[stated.row], stated.col]
    exceptions = csr_array(((~np.isnan(stated.data)) - was_known.astype(float), stated.coords), shape=stated.shape)
    exceptions.eliminate_zeros()
    vocabulary = mask(np.arange(rows), targets.vocabulary_of, (rows, len(targets.vocabularies)))
    patterns = vstack([csr_array(targets.vocabularies, dtype=float), eye_array(stated.shape[1])])
    return csr_array(hstack([vocabulary, exceptions], dtype=float)), csr_array(patterns)
