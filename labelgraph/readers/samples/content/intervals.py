"""Timed annotations: MultiTHUMOS, THUMOS, Charades, ActivityNet, and tables of video, label, start and end."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from labelgraph.errors import InputError, some
from labelgraph.graph.structure import mask, ranges
from labelgraph.progress import log
from labelgraph.readers.reading import Reading
from labelgraph.readers.samples.cells.spelled_numbers import number_of
from labelgraph.readers.samples.content.dataset import Dataset
from labelgraph.readers.samples.content.targets import Targets
from labelgraph.readers.text.decoding import folded, open_text

LONGEST_VIDEO_SECONDS = 1_000_000

_NOTES = ("readme", "classlist", "license", "licence")


@dataclass
class Video:
    duration: float | None = None
    split: str = ""
    intervals: list[tuple[str, float, float]] = field(default_factory=list)
    """Label, start and end, in seconds."""

    def add(self, label: Any, start: Any, end: Any, place: str) -> None:
        if label == "":
            raise InputError(f"{place}: the interval has no label.")
        try:
            seconds = [_seconds(time) for time in (start, end)]
        except ValueError:
            raise InputError(f"{place}: {start!r} to {end!r} are no times in seconds.") from None
        self.intervals.append((str(int(label) if isinstance(label, float) else label), seconds[0], seconds[1]))


@dataclass
class Intervals:
    source: str
    videos: dict[str, Video]
    reading: Reading

    def __post_init__(self) -> None:
        """Drop or clip the bad intervals, and say how many there were."""
        # ActivityNet lists its test videos but withholds their labels.
        annotated = {video.split for video in self.videos.values() if video.intervals}
        self.videos = {name: video for name, video in self.videos.items() if video.split in annotated}
        empty = late = clipped = 0
        for name, video in self.videos.items():
            end_of_video = video.duration or np.inf
            sound = [(label, max(a, 0), b) for label, a, b in video.intervals if b > max(a, 0)]
            within = [(label, a, min(b, end_of_video)) for label, a, b in sound if a < end_of_video]
            empty, late = empty + len(video.intervals) - len(sound), late + len(sound) - len(within)
            clipped += sum(a < end_of_video < b for _, a, b in sound)
            video.intervals = within
            if max([video.duration or 0, *(end for *_, end in within)]) > LONGEST_VIDEO_SECONDS:
                raise InputError(f"{self.source}: {name} passes the limit of {LONGEST_VIDEO_SECONDS:,} seconds.")
        if empty or late or clipped:
            log.warning(
                f"{self.source}: dropped {empty} intervals with no length and {late} that start after their "
                f"video's end; shortened {clipped} that end after it."
            )

    def framed(self, fps: float, lengths: Mapping[str, int] | None = None) -> Dataset:
        """Targets for each frame: the labels that hold at its centre. `lengths` chooses videos and counts frames."""
        if lengths is None:
            ends = {n: v.duration or max((end for *_, end in v.intervals), default=0) for n, v in self.videos.items()}
            lengths = {name: max(1, int(np.ceil(end * fps))) for name, end in ends.items()}
        offsets = np.cumsum([0, *lengths.values()])
        rows = [(n, *interval) for n, name in enumerate(lengths) for interval in self.videos[name].intervals]
        if not rows:
            raise InputError(f"{self.source} has no intervals in these videos.")
        video, labels, *times = map(np.array, zip(*rows, strict=True))
        first, last = (np.ceil(np.round(t * fps - 0.5, 6)).astype(int).clip(0, np.diff(offsets)[video]) for t in times)
        if lost := np.count_nonzero(first == last):
            log.info(
                f"{self.source}: {lost} of {len(rows):,} intervals hold no frame's centre at {fps:g} frames a second."
            )
        names, columns = np.unique(labels, return_inverse=True)
        frames = ranges(offsets[video] + first, last - first)
        matrix = mask(frames, np.repeat(columns, last - first), (offsets[-1], len(names))).astype(np.float32)
        splits = [self.videos[name].split for name in lengths]
        return Dataset(
            self.source,
            targets=Targets(matrix, names.tolist(), has_all_columns=False, lines=()),
            lengths=np.diff(offsets),
            is_per_frame=True,
            splits=np.array(splits) if any(splits) else None,
            sample_names=list(lengths),
            reading=self.reading,
        )


def intervals_of_document(data: Any, source: str) -> Intervals | None:
    """`{video: {subset, duration, actions or annotations}}`, perhaps under `database`; else None."""
    records = data.get("database", data) if isinstance(data, Mapping) else {}
    fields = ("actions", "annotations")
    if not records or not all(isinstance(r, Mapping) and r.keys() & {*fields, "duration"} for r in records.values()):
        return None
    videos = {}
    for name, record in records.items():
        try:
            video = videos[name] = Video(float(record.get("duration") or 0) or None, str(record.get("subset", "")))
            for entry in record.get("actions") or record.get("annotations") or []:
                label, start, end = (entry["label"], *entry["segment"]) if isinstance(entry, Mapping) else entry
                video.add(label, start, end, name)
        except (KeyError, TypeError, ValueError) as error:
            raise InputError(f"{source}, video {name}: an interval is [label, start, end] ({error}).") from None
    return Intervals(source, videos, Reading(source, "timed intervals"))


def class_files(folder: Path) -> list[Path]:
    return [file for file in sorted(folder.glob("*.txt")) if folded(file.stem) not in _NOTES]


def read_class_files(folder: Path) -> Intervals:
    """A text file for each class, named after it, with lines of `video start end`."""
    videos: dict[str, Video] = {}
    for file in class_files(folder):
        label = file.stem.removesuffix("_val").removesuffix("_test")
        with open_text(file) as lines:
            for number, line in enumerate(lines, 1):
                if line.strip() and label != "Ambiguous":
                    name, start, end = three_words(line, f"{file}, line {number}")
                    video = videos.setdefault(name, Video())
                    video.split = next((split for split in ("validation", "test") if f"_{split}_" in name), "")
                    video.add(label, start, end, f"{file}, line {number}")
    if not videos:
        raise InputError(f"{folder} has no intervals. It holds: {some(file.name for file in folder.iterdir())}.")
    return Intervals(str(folder), dict(sorted(videos.items())), Reading(str(folder), "timed intervals, a file a class"))


def _seconds(time: Any) -> float:
    """From seconds, or a clock's time.

    >>> _seconds("1,5"), _seconds("01:02.5")
    (1.5, 62.5)
    """
    if not isinstance(time, str):
        seconds = float(time)
    else:
        parts = reversed(time.split(":"))
        seconds = sum(number_of(part, "," if "," in part else ".") * 60**place for place, part in enumerate(parts))
    if seconds != seconds:
        raise ValueError(time)
    return seconds


def three_words(text: str, place: str) -> tuple[str, str, str]:
    words = text.strip().rsplit(maxsplit=2)
    if len(words) != 3:
        raise InputError(f"{place}: {text.strip()[:40]!r} is not a name, a start and an end.")
    return words[0], words[1], words[2]
