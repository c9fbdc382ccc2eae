"""Metrics of action segmentation, which count runs of frames and so punish flicker (Lea et al. 2017)."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

OVERLAPS = (0.1, 0.25, 0.5)


class _Segments(NamedTuple):
    classes: NDArray[np.int64]
    starts: NDArray[np.int64]
    ends: NDArray[np.int64]

    @classmethod
    def of(cls, frames: ArrayLike, background: Collection[int]) -> "_Segments":
        frames = np.asarray(frames)
        bounds = np.r_[0, np.flatnonzero(np.diff(frames)) + 1, len(frames)]
        kept = ~np.isin(frames[bounds[:-1]], list(background))
        return cls(frames[bounds[:-1]][kept], bounds[:-1][kept], bounds[1:][kept])


def edit_score(true: ArrayLike, predicted: ArrayLike, background: Collection[int] = ()) -> float:
    """1 less the edit distance between one video's two orders of classes, as a share of the longer.

    >>> edit_score([0, 0, 1, 1], [0, 2, 1, 1])
    0.6666666666666667
    """
    wanted, found = (_Segments.of(frames, background).classes for frames in (true, predicted))
    steps = distances = np.arange(len(found) + 1)
    for number, wanted_class in enumerate(wanted, 1):
        without_insertion = np.r_[number, np.minimum(distances[1:] + 1, distances[:-1] + (found != wanted_class))]
        distances = np.minimum.accumulate(without_insertion - steps) + steps
    return float(1 - distances[-1] / max(len(wanted), len(found), 1))


def segment_counts(true: ArrayLike, predicted: ArrayLike, background: Collection[int] = ()) -> NDArray[np.int64]:
    """One video's true and predicted segments together; then, for each of `OVERLAPS`, the true ones that were found.

    A predicted segment finds the true one of its class that it overlaps most, by intersection over union.
    """
    wanted, found = (_Segments.of(frames, background) for frames in (true, predicted))
    best = np.zeros(len(wanted.classes))
    for own_class, start, end in zip(*found, strict=True) if len(best) else ():
        shared = np.minimum(end, wanted.ends) - np.maximum(start, wanted.starts)
        spanned = np.maximum(end, wanted.ends) - np.minimum(start, wanted.starts)
        overlaps = shared / spanned * (wanted.classes == own_class)
        best[overlaps.argmax()] = max(best[overlaps.argmax()], overlaps.max())
    return np.array([len(wanted.classes) + len(found.classes), *((best >= least).sum() for least in OVERLAPS)])


class SegmentTally:
    """The edit score is a mean over videos. Segmental F1 pools the segments of all."""

    def __init__(self, background: Collection[int] = ()) -> None:
        self._background = background
        self._edit_scores: list[float] = []
        self._counts = np.zeros(1 + len(OVERLAPS), int)

    def add(self, true: ArrayLike, predicted: ArrayLike) -> None:
        """One video's class numbers, frame by frame."""
        self._edit_scores.append(edit_score(true, predicted, self._background))
        self._counts += segment_counts(true, predicted, self._background)

    def result(self) -> dict[str, float]:
        segments, *hits = self._counts.tolist()
        f1 = {
            f"segmental_f1_at_{round(100 * o)}": 2 * hit / max(segments, 1)
            for o, hit in zip(OVERLAPS, hits, strict=True)
        }
        return {"edit_score": float(np.mean(self._edit_scores))} | f1
