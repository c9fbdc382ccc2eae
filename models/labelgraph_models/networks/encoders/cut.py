"""The temporally constrained normalised cut (Eq. 5-7 of the TDN paper)."""

from collections.abc import Callable
from itertools import combinations_with_replacement, pairwise

import numpy as np
from numpy.typing import NDArray

Sums = NDArray[np.float64]
Blocks = Callable[[slice, slice], NDArray[np.floating]]
"""Gives some rows and columns of an affinity matrix."""

_TIE = 1e-9


def segment_count(frames: int) -> int:
    """Eq. 7, and at least 1.

    >>> [segment_count(frames) for frames in (1, 15, 16, 64, 300)]
    [1, 1, 2, 4, 8]
    """
    return 1 << max(0, (frames.bit_length() - 1) // 2 - 1)


def normalised_cut(affinity: NDArray[np.floating], segments: int) -> list[int]:
    """The boundaries, from 0 to the frame count, after halving every segment until there are `segments`.

    Each half keeps enough frames for its own cuts. Among equal cuts, the most central and then the earliest wins.
    """
    frames = len(affinity)
    sums = np.zeros((frames + 1, frames + 1))
    sums[1:, 1:] = affinity
    np.add.accumulate(sums, axis=1, out=sums)
    np.add.accumulate(sums, axis=0, out=sums)
    diagonal, bounds = sums.diagonal(), [0, frames]
    while (least := segments // (2 * (len(bounds) - 1))) >= 1:
        for start, end in list(pairwise(bounds)):
            at = slice(start + least, end - least + 1)
            # The affinity is symmetric, so two rows of the prefix sums give every block.
            first, last = sums[start], sums[end]
            across = last[at] - diagonal[at] - last[start] + first[at]
            before = last[at] - first[at] - last[start] + first[start]
            after = last[end] - 2 * last[start] + first[start] - before
            bounds.append(at.start + _cheapest(across, before, after))
        bounds.sort()
    return bounds


def normalised_cut_by_blocks(affinity: Blocks, start: int, end: int, segments: int, size: int) -> list[int]:
    """`normalised_cut` of the frames from `start` to `end`, which holds no block of more than `size` × `size`."""
    if segments == 1:
        return [start, end]
    if end - start <= size:
        return [start + bound for bound in normalised_cut(affinity(slice(start, end), slice(start, end)), segments)]
    least = segments // 2
    to_earlier, to_later, to_itself = _row_sums(affinity, start, end, size)
    degrees, at = to_earlier + to_later + to_itself, slice(least - 1, end - start - least)
    across, before = np.cumsum(to_later - to_earlier), np.cumsum(degrees)
    middle = start + least + _cheapest(across[at], before[at], before[-1] - before[at])
    halves = (normalised_cut_by_blocks(affinity, *half, least, size) for half in ((start, middle), (middle, end)))
    return sorted(set().union(*halves))


def _row_sums(affinity: Blocks, start: int, end: int, size: int) -> Sums:
    """Each frame's affinity to the earlier frames, the later ones and itself. By symmetry, half the matrix tells."""
    sums = to_earlier, to_later, to_itself = np.zeros((3, end))
    spans = [slice(first, min(first + size, end)) for first in range(start, end, size)]
    for columns, rows in combinations_with_replacement(spans, 2):
        block = affinity(rows, columns)
        if rows == columns:
            to_itself[rows], block = block.diagonal(), np.tril(block, -1)
        to_earlier[rows] += block.sum(axis=1, dtype=np.float64)
        to_later[columns] += block.sum(axis=0, dtype=np.float64)
    return sums[:, start:]


def _cheapest(across: Sums, before: Sums, after: Sums) -> int:
    """Eq. 5, over cuts that lie evenly around the segment's middle."""
    across = np.minimum(np.maximum(across, 0), np.minimum(before, after))  # as it would be without rounding
    cost = across / np.maximum(before, 1e-30) + across / np.maximum(after, 1e-30)
    best = np.flatnonzero(~(cost > cost.min() + _TIE))
    return int(best[abs(2 * best - (len(cost) - 1)).argmin()])
