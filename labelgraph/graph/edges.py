"""Signed edges between numbered nodes, held as columns."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from labelgraph.errors import InputError


class Reason(IntEnum):
    """Why an edge exists. Graph files store these numbers, so they never change."""

    HYPERNYM = 0
    RELATEDNESS = 1
    TAXONOMY = 2
    ATTRIBUTE = 3
    SIBLING = 4
    ANTONYM = 5
    CO_OCCURRENCE = 6
    USER = 7
    PART = 8
    OVERLAP = 9
    WORD = 10
    """The label's name holds the concept's: BasketballShot and `basketball`."""
    DERIVATION = 11
    """One derives from the other: Jump and `jumping`."""
    TOPIC = 12
    """The label belongs to the concept's topic: Dribble and `basketball`."""
    RIVAL_VALUE = 13
    """Two values of one attribute, said of the same thing: Black_Hair and Blond_Hair."""
    NEGATION = 14
    """One denies the other: No_Beard and Goatee."""

    def __str__(self) -> str:
        return self.name.lower().replace("_", "-")

    @classmethod
    def named(cls, name: str) -> "Reason":
        try:
            return cls[str(name).upper().replace("-", "_")]
        except KeyError:
            raise InputError(f"{name!r} is no reason. Use one of: {', '.join(map(str, cls))}.") from None


IS_A = (Reason.HYPERNYM, Reason.TAXONOMY)
"""On a positive edge between layers, these say that the lower node is a kind of the upper."""
GROUPING = (*IS_A, Reason.WORD, Reason.DERIVATION, Reason.TOPIC, Reason.USER)
"""On a positive edge from a concept down to a node, these make the node a member.

So does RELATEDNESS, which only graphs of format version 1 and those built by the paper's rule have there.
"""
DECLARED = (Reason.TAXONOMY, Reason.ATTRIBUTE, Reason.USER, Reason.PART, Reason.OVERLAP)
"""The user's own statements: never capped, and never overruled by annotations."""

_DTYPES = {"source": np.int64, "target": np.int64, "sign": np.int8, "score": np.float64, "reason": np.uint8}


class Edge(NamedTuple):
    source: int
    target: int
    sign: int
    score: float
    reason: Reason


@dataclass(frozen=True, eq=False, init=False)
class Edges:
    """Read-only columns of equal length. `source` is the lower-numbered, so the coarser, end.

    >>> edges = Edges([0, 3], [2, 2], sign=[1, -1], reason=Reason.TAXONOMY)
    >>> edges[edges.sign < 0].source
    array([2])
    """

    source: NDArray[np.int64]
    target: NDArray[np.int64]
    sign: NDArray[np.int8]
    score: NDArray[np.float64]
    reason: NDArray[np.uint8]

    def __init__(
        self,
        source: ArrayLike = (),
        target: ArrayLike = (),
        sign: ArrayLike = 1,
        score: ArrayLike = 1.0,
        reason: ArrayLike = Reason.USER,
    ) -> None:
        if not np.isin(sign, (1, -1)).all():
            raise InputError("The sign of an edge must be 1 or -1.")
        ends = np.atleast_1d(np.minimum(source, target), np.maximum(source, target))
        columns = np.broadcast_arrays(*ends, sign, score, reason)
        for (name, dtype), values in zip(_DTYPES.items(), columns, strict=True):
            column = values.astype(dtype)
            column.flags.writeable = False
            object.__setattr__(self, name, column)

    @classmethod
    def from_rows(cls, rows: Iterable[tuple[int, int, int, float, Reason]]) -> "Edges":
        return cls(*zip(*rows, strict=True))

    @classmethod
    def join(cls, *parts: "Edges") -> "Edges":
        """All the parts' edges. Where several link one pair, the first stays."""
        edges = cls(*map(np.concatenate, zip(*(part.columns for part in parts), strict=True)))
        return edges[np.unique(edges.pair_codes, return_index=True)[1]]

    @property
    def columns(self) -> tuple[NDArray[Any], ...]:
        return tuple(getattr(self, name) for name in _DTYPES)

    @property
    def pair_codes(self) -> NDArray[np.int64]:
        """One integer for each pair of nodes, for set operations between edge lists."""
        return self.source << 32 | self.target

    def renumbered(self, new_number: ArrayLike) -> "Edges":
        """The edges with node `i` called `new_number[i]`. A negative number drops the node's edges."""
        numbers = np.asarray(new_number)
        edges = Edges(numbers[self.source], numbers[self.target], self.sign, self.score, self.reason)
        return edges[edges.source >= 0]

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, chosen: Any) -> "Edges":
        return Edges(*(column[chosen] for column in self.columns))

    def __iter__(self) -> Iterator[Edge]:
        for source, target, sign, score, reason in zip(*(c.tolist() for c in self.columns), strict=True):
            yield Edge(source, target, sign, score, Reason(reason))

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Edges) and all(map(np.array_equal, self.columns, other.columns))


def best_of_each(nodes: NDArray[np.integer[Any]], merit: ArrayLike, most: ArrayLike) -> NDArray[np.intp]:
    """The places of each node's `most` best entries. Earlier entries win ties.

    >>> best_of_each(np.array([7, 7, 7, 8]), [0.1, 0.9, 0.5, 0.2], most=2)
    array([1, 2, 3])
    """
    order = np.lexsort((-np.asarray(merit), nodes))
    ranks = np.arange(len(order)) - np.searchsorted(nodes[order], nodes[order])
    return order[ranks < np.broadcast_to(most, len(order))[order]]
