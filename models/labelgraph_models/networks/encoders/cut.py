"""The temporally constrained normalised cut (Eq. 5-7 of the TDN paper)."""

from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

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
            cost = across / np.maximum(before, 1e-30) + across / np.maximum(after, 1e-30)
            best = at.start + np.flatnonzero(~(cost > cost.min() + _TIE))
            bounds.append(int(best[abs(2 * best - start - end).argmin()]))
        bounds.sort()
    return bounds
