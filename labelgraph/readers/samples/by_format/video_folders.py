"""A folder with a file of features for each video or sample, named after it."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelgraph.errors import InputError, some
from labelgraph.progress import log, track
from labelgraph.readers.reading import Reading
from labelgraph.readers.samples.content.dataset import Dataset
from labelgraph.readers.samples.content.intervals import Intervals
from labelgraph.readers.samples.content.pairing import paired_rows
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
        return array[:].reshape(len(array) if array.ndim > 1 else 1, -1)


def array_files(folder: Path) -> list[Path]:
    return [file for file in sorted(folder.iterdir()) if file.suffix.lower() in (".npy", ".npz")]


def read_video_folder(folder: Path) -> Dataset:
    if not (files := array_files(folder)):
        raise InputError(f"{folder} holds no .npy or .npz files. Images go through `labelgraph extract`.")
    features = _Files(files)
    shapes = np.array([features[row].shape for row in track(range(len(files)), "Reading videos")])
    if len(odd := np.flatnonzero((shapes[:, 1] != shapes[0, 1]) | (shapes[:, 0] == 0))):
        raise InputError(
            f"{files[odd[0]]} has the shape {tuple(shapes[odd[0]].tolist())}, and {files[0].name} "
            f"{tuple(shapes[0].tolist())}. Each file must be (frames, width), with one width."
        )
    names = [file.stem for file in files]
    reading = Reading(str(folder), "a file of features for each sample, named after it")
    width, lengths = int(shapes[0, 1]), shapes[:, 0]
    return Dataset(str(folder), features, width=width, lengths=lengths, sample_names=names, reading=reading)


def frame_targets(data: Dataset, intervals: Intervals, fps: float | None) -> Dataset | None:
    """The annotations of those videos in `data` that have any, labelled at each frame's centre. None if none has."""
    if data.lengths is None or data.sample_names is None:
        raise InputError(f"{intervals.source} has timed intervals, so {data.source} must hold named videos.")
    annotated = list(intervals.videos)
    places = paired_rows(data.sample_names, annotated, data.source, intervals.source)
    rows = np.flatnonzero(places >= 0).tolist()
    if not rows:
        return None
    # Under the data's own names, so that they pair again at once.
    videos = {data.sample_names[row]: intervals.videos[annotated[places[row]]] for row in rows}
    lengths = {data.sample_names[row]: int(data.lengths[row]) for row in rows}
    fps = _checked_rate(
        fps, {name: (lengths[name], v.duration) for name, v in videos.items() if v.duration}, data.source
    )
    framed = replace(intervals, videos=videos).framed(fps, lengths)
    if missing := [annotated[place] for place in np.setdiff1d(np.arange(len(annotated)), places)]:
        framed.note(f"{len(missing):,} annotated videos have no features in {data.source}: {some(missing, 3)}.")
    return framed


def _checked_rate(fps: float | None, timed: Mapping[str, tuple[int, float]], source: str) -> float:
    """`timed` holds each video's frames and seconds."""
    frames, seconds = np.array(list(timed.values())).reshape(-1, 2).T
    implied = f" The durations suggest {frames.sum() / seconds.sum():.3g}." if timed else ""
    if not fps or not 0 < fps < np.inf:
        raise InputError(f"Timed annotations need the features' frame rate: pass --fps.{implied}")
    is_off = abs(frames - seconds * fps) > _FPS_TOLERANCE * frames + 2
    if 2 * is_off.sum() > len(timed):
        raise InputError(f"{source} does not have {fps:g} frames a second.{implied} Correct --fps.")
    if is_off.any():
        log.warning(f"The frames of {some(np.array(list(timed))[is_off], 3)} don't fit their durations.")
    return fps
