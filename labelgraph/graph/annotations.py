"""What is known about each sample, node by node."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array, vstack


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
    def of_array(cls, targets: NDArray[np.float32]) -> "Annotations":
        """From samples × nodes, with NaN for unknown. Each row stores its unknowns or its absences, the fewer."""
        is_unknown = np.isnan(targets)
        is_mostly_known = 2 * is_unknown.sum(axis=1) <= targets.shape[1]
        rows, nodes = np.nonzero(np.where(is_mostly_known[:, None], targets != 0, ~is_unknown))
        starts = np.searchsorted(rows, np.arange(len(targets) + 1))
        values = csr_array((targets[rows, nodes], nodes.astype(np.int32), starts.astype(np.int32)), shape=targets.shape)
        none_and_all = np.repeat([[False], [True]], targets.shape[1], axis=1)
        return cls(values, none_and_all, is_mostly_known.astype(np.int64))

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

    def toarray(self) -> NDArray[np.float32]:
        """Dense, with NaN for unknown."""
        unstated = np.where(self.vocabularies, np.float32(0), np.float32(np.nan))
        dense = unstated[self.vocabulary_of]
        stated = self.values.tocoo()
        dense[stated.row, stated.col] = stated.data
        return dense
