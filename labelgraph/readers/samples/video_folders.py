"""A folder with a file of features for each video or sample, named after it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelgraph.errors import InputError, some
from labelgraph.progress import log, track
from labelgraph.readers.samples.dataset import Dataset
from labelgraph.readers.samples.intervals import Intervals
from labelgraph.readers.samples.storage import read_npy, read_npz

_FPS_TOLERANCE = 0.1


class _Files:
    def __init__(self, files: Sequence[Path]) -> None:
        self._files = files

    def __getitem__(self, row: int) -> NDArray[Any]:
        file = self._files[row]
        if file.suffix.lower() == ".npy":
            array = read_npy(file)
        else:
            names = read_npz(file, ())[1]
            if "features" not in names and len(names) != 1:
                raise InputError(f"{file} holds {some(names)}, but no `features`.")
            key = "features" if "features" in names else names[0]
            array = read_npz(file, [key])[0][key]
        # Video networks often leave axes of size 1 between time and features.
        return (
            array[:].reshape(len(array), -1)
            if array.ndim > 2
            else array[:]
            if array.ndim == 2
            else array[:].reshape(1, -1)
        )


def read_video_folder(folder: Path, files: Sequence[Path]) -> Dataset:
    features = _Files(files)
    shapes = np.array([features[row].shape for row in track(range(len(files)), "Reading videos")])
    if len(odd := np.flatnonzero((shapes[:, 1] != shapes[0, 1]) | (shapes[:, 0] == 0))):
        raise InputError(
            f"{files[odd[0]]} has the shape {tuple(shapes[odd[0]].tolist())}, and {files[0].name} "
            f"{tuple(shapes[0].tolist())}. Each file must be (frames, width), with one width."
        )
    names = [file.stem for file in files]
    return Dataset(str(folder), features, width=int(shapes[0, 1]), lengths=shapes[:, 0], sample_names=names)


def frame_targets(data: Dataset, intervals: Intervals, fps: float | None, split: str | None) -> Dataset:
    """The annotations of those videos in `data` that have any, labelled at each frame's centre."""
    if data.lengths is None or data.sample_names is None:
        raise InputError(f"{intervals.source} has timed intervals, so {data.source} must hold named videos.")
    counts = zip(data.sample_names, data.lengths.tolist(), strict=True)
    lengths = {name: length for name, length in counts if name in intervals.videos}
    if not lengths:
        raise InputError(
            f"No video of {data.source} ({some(data.sample_names, 2)}) is in {intervals.source} "
            f"({some(intervals.videos, 2)}). They are matched by the file's stem."
        )
    if missing := [name for name in intervals.videos if name not in lengths]:
        log.warning(f"{len(missing)} annotated videos have no features in {data.source}: {some(missing, 3)}.")
    timed = {n: (length, seconds) for n, length in lengths.items() if (seconds := intervals.videos[n].duration)}
    frames, seconds = np.array(list(timed.values())).reshape(-1, 2).T
    implied = f" The durations suggest {frames.sum() / seconds.sum():.3g}." if timed else ""
    if not fps or not 0 < fps < np.inf:
        raise InputError(f"Timed annotations need the features' frame rate: pass --fps.{implied}")
    is_off = abs(frames - seconds * fps) > _FPS_TOLERANCE * frames + 2
    if 2 * is_off.sum() > len(timed):
        raise InputError(f"{data.source} does not have {fps:g} frames a second.{implied} Correct --fps.")
    if is_off.any():
        log.warning(f"The frames of {some(np.array(list(timed))[is_off], 3)} don't fit their durations.")
    return intervals.framed(fps, lengths, split)
