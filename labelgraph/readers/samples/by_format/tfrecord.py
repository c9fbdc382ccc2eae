"""YouTube-8M and AudioSet shards: TFRecord framing around `Example` or `SequenceExample` messages."""

import struct
from array import array
from collections.abc import Iterator, Sequence
from glob import glob
from pathlib import Path
from typing import Any

import google_crc32c
import numpy as np
from numpy.typing import NDArray

from labelgraph.errors import InputError
from labelgraph.progress import track
from labelgraph.readers.reading import Reading
from labelgraph.readers.samples.content.dataset import Dataset
from labelgraph.readers.samples.content.targets import Targets
from labelgraph.readers.text.decoding import suffix_of

_VIDEO_FEATURES = (b"mean_rgb", b"mean_audio")
_FRAME_FEATURES = (b"rgb", b"audio", b"audio_embedding")
_IDS = (b"id", b"video_id")
_SUFFIXES = (".tfrecord", ".tfrecords")
_HEAD = struct.Struct("<QI")
_COMPRESSED = (b"\x1f\x8b", b"\x78\x01", b"\x78\x9c", b"\x78\xda")  # gzip and zlib
Span = tuple[int, int]


class _Records:
    """Features, decoded from the shards each time they are asked for."""

    def __init__(self, shards: Sequence[Path], places: NDArray[np.int64]) -> None:
        self._shards, self._places = shards, places

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, rows: Any) -> NDArray[Any]:
        if np.ndim(rows):
            return np.stack([self[row] for row in rows])
        shard, start, size = self._places[rows].tolist()
        with self._shards[shard].open("rb", buffering=0) as file:
            file.seek(start)
            return _decode(file.read(size))[0]


def shards_at(path: Path) -> list[Path]:
    """A shard, or those in a folder or matching a pattern."""
    files = path.iterdir() if path.is_dir() else [path] if path.exists() else map(Path, glob(str(path)))  # noqa: PTH207
    return sorted(file for file in files if suffix_of(file) in _SUFFIXES)


def read_tfrecords(path: Path) -> Dataset:
    """Check and index every record. Only labels, names and places stay in memory."""
    shards, names = shards_at(path) or [path], []
    places, lengths, numbers, starts = array("q"), array("q"), array("q"), array("q", [0])
    forms = set()
    for number, shard in enumerate(track(shards, "Indexing shards")):
        for row, (start, record) in enumerate(_records(shard)):
            try:
                features, labels, name = _decode(record)
            except (IndexError, ValueError):
                raise InputError(f"{shard}, record {row}: not a YouTube-8M or AudioSet example.") from None
            forms.add((features.ndim, features.shape[-1]))
            if len(forms) > 1:
                raise InputError(f"{shard}, record {row}: its features {features.shape} are unlike those before.")
            places.extend((number, start, len(record)))
            lengths.append(len(features))
            names.append(name)
            numbers.extend(labels)
            starts.append(len(numbers))
    source = str(shards[0]) + (f" and {len(shards) - 1} more" if len(shards) > 1 else "")
    if not forms:
        raise InputError(f"{source} is empty.")
    dimensions, width = forms.pop()
    return Dataset(
        source,
        _Records(shards, np.array(places).reshape(-1, 3)),
        Targets.of_numbers(np.array(numbers), np.array(starts), source) if numbers else None,
        width,
        np.array(lengths) if dimensions == 2 else None,
        sample_names=names if all(names) else None,
        reading=Reading(source, "TFRecord"),
    )


def _records(shard: Path) -> Iterator[tuple[int, bytes]]:
    """A record is its length, that length's checksum, the data, and the data's checksum."""
    with shard.open("rb") as file:
        row = 0
        while head := file.read(_HEAD.size):
            size, check = _HEAD.unpack(head.ljust(_HEAD.size, b"\0"))
            start = file.tell()
            record = file.read(size) if check == _checksum(head[:8]) else None
            if record is None or int.from_bytes(file.read(4), "little") != _checksum(record):
                if not row and head.startswith(_COMPRESSED):
                    raise InputError(f"{shard} is compressed, so its records can't be read at random. Unpack it first.")
                raise InputError(f"{shard}, record {row}: damaged or cut off. Download the shard again.")
            yield start, record
            row += 1


def _checksum(data: bytes) -> int:
    crc = google_crc32c.value(data)
    return ((crc >> 15 | crc << 17) + 0xA282EAD8) & 0xFFFFFFFF


def _decode(record: bytes) -> tuple[NDArray[Any], list[int], str]:
    """A record's features, labels and video id. Both message types hold maps from names to features."""
    named = {}
    for section in _fields(record, (0, len(record))):
        for entry in _fields(record, section):
            key, value = _fields(record, entry)
            named[record[key[0] : key[1]]] = value
    labels = []
    for at, end in _items(record, named[b"labels"]) if b"labels" in named else ():
        while at < end:
            label, at = _varint(record, at)
            labels.append(label if label < 1 << 63 else -1)
    ids = (record[a:b] for key in _IDS if key in named for a, b in _items(record, named[key]))
    video_id = next(ids, b"").decode(errors="replace")
    if video := [named[key] for key in _VIDEO_FEATURES if key in named]:
        floats = b"".join(record[a:b] for span in video for a, b in _items(record, span))
        return np.frombuffer(floats, "<f4"), labels, video_id
    parts = []
    for name in filter(named.__contains__, _FRAME_FEATURES):
        frames = [record[a:b] for frame in _fields(record, named[name]) for a, b in _items(record, frame)]
        parts.append(np.frombuffer(b"".join(frames), np.uint8).reshape(len(frames), -1))
    return np.hstack(parts), labels, video_id


def _items(record: bytes, feature: Span) -> list[Span]:
    """The values of a `Feature`: one packed run, or a span for each."""
    return [item for values in _fields(record, feature) for item in _fields(record, values)]


def _fields(record: bytes, message: Span) -> list[Span]:
    """Where each field's value lies. All tags here fit one byte, whose last three bits are the wire type."""
    spans, (at, end) = [], message
    while at < end:
        wire_type, at = record[at] & 7, at + 1
        if wire_type == 2:
            size, at = (record[at], at + 1) if record[at] < 128 else _varint(record, at)
        else:
            size = _varint(record, at)[1] - at if wire_type == 0 else 4 if wire_type == 5 else 8
        spans.append((at, at + size))
        at += size
    return spans


def _varint(record: bytes, at: int) -> tuple[int, int]:
    value = shift = 0
    while record[at] > 127:
        value, shift, at = value | (record[at] & 127) << shift, shift + 7, at + 1
    return value | record[at] << shift, at + 1
