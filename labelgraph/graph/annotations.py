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
    def stack(cls, parts: Sequence["Annotations"]) -> "Annotations":
        """The rows of all parts, in turn."""
        firsts = np.cumsum([0, *(len(part.vocabularies) for part in parts)])
        return cls(
            csr_array(vstack([part.values for part in parts], format="csr")),
            np.concatenate([part.vocabularies for part in parts]),
            np.concatenate([part.vocabulary_of + first for part, first in zip(parts, firsts, strict=False)]),
        )

    def __len__(self) -> int:
        return self.values.shape[0]

    def __getitem__(self, rows: Any) -> "Annotations":
        """Some rows, by a slice or an array."""
        return Annotations(self.values[rows], self.vocabularies, self.vocabulary_of[rows])

    def toarray(self) -> NDArray[np.float32]:
        """Dense, with NaN for unknown."""
        unstated = np.where(self.vocabularies, np.float32(0), np.float32(np.nan))
        dense = unstated[self.vocabulary_of]
        stated = self.values.tocoo()
        dense[stated.row, stated.col] = stated.data
        return dense
