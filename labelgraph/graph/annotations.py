"""What is known about each sample, node by node."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array, vstack

from labelgraph.blocks import blocks
from labelgraph.graph.structure import ranges

_BLOCK_CELLS = 1 << 19


@dataclass(frozen=True)
class Annotations:
    """Samples × `graph.names`, as their sources state them. Memory follows the stated values.

    A node with no stored value is absent if it is in the row's vocabulary, and otherwise unknown.

    >>> Annotations.of(csr_array([[0, 1, 0]]), vocabulary=[1, 2]).toarray()
    array([[nan,  1.,  0.]], dtype=float32)
    """

    values: csr_array
    """Stored entries are 1, a soft value, an explicit 0 for absent, or NaN for unknown."""
    vocabularies: NDArray[np.bool_]
    """Vocabularies × nodes: the nodes that each source speaks of."""
    vocabulary_of: NDArray[np.int64]
    """Each row's vocabulary."""

    @classmethod
    def of(cls, values: csr_array, vocabulary: ArrayLike) -> "Annotations":
        """Rows that share one vocabulary, given as node numbers."""
        is_spoken_of = np.zeros((1, values.shape[1]), bool)
        is_spoken_of[0, np.asarray(vocabulary, np.int64)] = True
        return cls(csr_array(values, dtype=np.float32), is_spoken_of, np.zeros(values.shape[0], np.int64))

    @classmethod
    def of_array(cls, targets: NDArray[np.float32], likely: NDArray[np.bool_] | None = None) -> "Annotations":
        """From samples × nodes, with NaN for unknown.

        Each row takes the vocabulary that leaves it least to store: no node, all nodes, or one of the `likely` ones.
        """
        none_and_all = np.repeat([[False], [True]], targets.shape[1], axis=1)
        vocabularies = none_and_all if likely is None else np.r_[none_and_all, likely]
        is_unknown, is_absent = np.isnan(targets), targets == 0
        savings = np.subtract(is_absent, is_unknown, dtype=np.float32)
        vocabulary_of = np.einsum("rn,vn->rv", savings, vocabularies.astype(np.float32)).argmax(axis=1)
        is_spoken_of = vocabularies[vocabulary_of]
        is_implicit = (is_spoken_of & is_absent) | (~is_spoken_of & is_unknown)
        rows, nodes = np.divmod(np.flatnonzero(~is_implicit), targets.shape[1])
        starts = np.searchsorted(rows, np.arange(len(targets) + 1))
        values = csr_array((targets[rows, nodes], nodes.astype(np.int32), starts.astype(np.int32)), shape=targets.shape)
        return cls(values, vocabularies, vocabulary_of)

    @classmethod
    def stack(cls, parts: Sequence["Annotations"]) -> "Annotations":
        """The rows of all parts, in turn."""
        numbers: dict[bytes, int] = {}
        vocabulary_of = []
        for part in parts:
            own = [numbers.setdefault(vocabulary.tobytes(), len(numbers)) for vocabulary in part.vocabularies]
            vocabulary_of.append(np.array(own, np.int64)[part.vocabulary_of])
        return cls(
            csr_array(vstack([part.values for part in parts], format="csr")),
            np.stack([np.frombuffer(vocabulary, bool) for vocabulary in numbers]),
            np.concatenate(vocabulary_of),
        )

    def __len__(self) -> int:
        return self.values.shape[0]

    def __getitem__(self, rows: Any) -> "Annotations":
        """Some rows, by a slice or an array."""
        return Annotations(self.values[rows], self.vocabularies, self.vocabulary_of[rows])

    def present(self) -> csr_array:
        """Boolean: the nodes that hold."""
        return csr_array(self.values >= 0.5)

    def known_counts(self) -> NDArray[np.int64]:
        """For each node, the rows in which it is known."""
        count, entries = self.values.shape[1], np.diff(self.values.indptr)
        known = np.bincount(self.values.indices[~np.isnan(self.values.data)], minlength=count)
        for number, vocabulary in enumerate(self.vocabularies):
            is_own = self.vocabulary_of == number
            stated = np.bincount(self.values.indices[np.repeat(is_own, entries)], minlength=count)
            known += vocabulary * (np.count_nonzero(is_own) - stated)
        return known

    def toarray(self, rows: NDArray[np.int64] | None = None) -> NDArray[np.float32]:
        """All rows or some, dense, with NaN for unknown."""
        rows = np.arange(len(self)) if rows is None else rows
        starts = self.values.indptr[rows]
        sizes = self.values.indptr[rows + 1] - starts
        entries = ranges(starts, sizes)
        dense = np.where(self.vocabularies, np.float32(0), np.float32(np.nan))[self.vocabulary_of[rows]]
        dense[np.repeat(np.arange(len(rows)), sizes), self.values.indices[entries]] = self.values.data[entries]
        return dense

    def dense_blocks(self) -> Iterator[NDArray[np.float32]]:
        """`toarray`, a few rows at a time."""
        rows = np.arange(len(self))
        return (self.toarray(rows[block]) for block in blocks(len(self) or 1, self.values.shape[1], _BLOCK_CELLS))
