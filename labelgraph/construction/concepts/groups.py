"""Candidate concepts as groups of nodes, and how well each group suits its members."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from labelgraph.construction.concepts.cover import Bar, best_cover
from labelgraph.wordnet.measure import Scores, paired_dots, row_dots, unit

Concept = tuple[int, ...]
"""One of the concepts of `Links` or, where WordNet has no word for a group, a few: "insect or caterpillar"."""

LARGEST_SHARE = 0.3

_SHORT_LIST = 8
_SIZE_BIAS = 0.5
_WORTH_OF_ANY_CONCEPT = 0.02
# Keeps a short list's few nodes from passing for what all nodes have in common.
_IMAGINED_NODES = 20


class Groups(NamedTuple):
    concepts: list[Concept]
    members: csr_array
    """Groups × nodes."""
    aptness: NDArray[np.float64]
    """How good a name each concept is for its members, around 1."""

    @property
    def sizes(self) -> NDArray[np.int64]:
        return np.diff(self.members.indptr)

    def at(self, places: Sequence[int] | np.ndarray) -> "Groups":
        rows = np.array(places, int)
        return Groups([self.concepts[row] for row in rows.tolist()], self.members[rows], self.aptness[rows])

    def where(self, is_kept: np.ndarray) -> "Groups":
        return self.at(np.flatnonzero(is_kept))

    def joined(self, other: "Groups") -> "Groups":
        members = csr_array(vstack([self.members, other.members], format="csr"))
        return Groups(self.concepts + other.concepts, members, np.r_[self.aptness, other.aptness])


class GroupRating:
    """Rates groups of nodes that have these meanings, if there are to be `most` concepts."""

    def __init__(self, meanings: Scores, most: int) -> None:
        self.most = most
        # What all nodes have in common tells none apart.
        common = meanings.sum(axis=0) / (len(meanings) + _IMAGINED_NODES)
        self.vectors = unit((meanings - common) * meanings.any(axis=1, keepdims=True))
        # A short list may be all about one or two things.
        self.largest = max(math.ceil(LARGEST_SHARE * len(meanings)) - 1, min(len(meanings), _SHORT_LIST))

    def worth(self, groups: Groups, least_likeness: float = 0, size_bias: float = _SIZE_BIAS) -> csr_array:
        """Groups × nodes: each member's mean likeness to the other members."""
        members, others = groups.members, np.repeat(groups.sizes - 1, groups.sizes)
        total = np.maximum(self._total_likeness(groups), least_likeness * others)
        # The extra share in the divisor keeps pairs of near twins from using up the concepts.
        mean = total / (others + size_bias * len(self.vectors) / self.most)
        worth = mean * np.repeat(groups.aptness, groups.sizes) + _WORTH_OF_ANY_CONCEPT
        return csr_array((worth, members.indices, members.indptr), members.shape)

    def best(self, groups: Groups, count: int) -> Groups:
        return groups.at(best_cover(groups.members, self.worth(groups), count, [Bar()] * len(groups.concepts)))

    def _total_likeness(self, groups: Groups) -> Scores:
        nodes, sums = groups.members.indices, groups.members @ self.vectors
        group_of = np.repeat(np.arange(len(sums)), groups.sizes)
        with_itself = paired_dots(sums, group_of, self.vectors, nodes)
        return with_itself - row_dots(self.vectors, self.vectors)[nodes]
