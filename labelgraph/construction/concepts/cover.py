"""Choosing, from many overlapping groups of nodes, the few that suit the nodes best."""

import heapq
from collections import Counter
from collections.abc import Sequence
from itertools import chain
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array

_UNIT = 0.001


class Bar(NamedTuple):
    """What a group must clear to be chosen."""

    least_gain: float = 0.01
    overlap: float = 0.8
    """With this share of nodes in common with a chosen group, it must have a node that no chosen group has."""


def best_cover(members: csr_array, worth: csr_array, most: int, bars: Sequence[Bar]) -> list[int]:
    """Greedy facility location: keep adding the group that most raises the sum of each column's best worth.

    Args:
        members: Groups × nodes.
        worth: Groups × anything.
        bars: One for each group.
    """
    # Whole numbers settle ties the same way on every machine, and in any order of the nodes.
    worth = csr_array(((worth.data / _UNIT).round().astype(np.int64), worth.indices, worth.indptr), worth.shape)
    best = np.zeros(worth.shape[1], np.int64)
    chosen_with: list[list[int]] = [[] for _ in range(members.shape[1])]
    queue = sorted((-total, group) for group, total in enumerate(worth.sum(axis=1).tolist()))
    starts, sizes = worth.indptr.tolist(), np.diff(members.indptr).tolist()
    chosen: list[int] = []
    while queue and len(chosen) < most:
        _, group = heapq.heappop(queue)
        columns, values = (part[starts[group] : starts[group + 1]] for part in (worth.indices, worth.data))
        gain = int(np.maximum(values - best[columns], 0).sum())
        if gain * _UNIT < bars[group].least_gain:
            continue
        if queue and (-gain, group) > queue[0]:  # gains only fall, so a stale one is an upper bound
            heapq.heappush(queue, (-gain, group))
            continue
        own = members.indices[members.indptr[group] : members.indptr[group + 1]].tolist()
        rivals = [chosen_with[node] for node in own]
        if not all(rivals) or _greatest_overlap(rivals, sizes) < bars[group].overlap:
            chosen.append(group)
            best[columns] = np.maximum(best[columns], values)
            for node in own:
                chosen_with[node].append(group)
    return chosen


def _greatest_overlap(rivals: list[list[int]], sizes: list[int]) -> float:
    """Intersection over union, given the chosen groups that hold each node of a group."""
    shared = Counter(chain.from_iterable(rivals))
    return max((count / (len(rivals) + sizes[other] - count) for other, count in shared.items()), default=0)
