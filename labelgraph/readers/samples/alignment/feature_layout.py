"""Bringing every file's features into the form of the training data: the same columns, order and scale."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelgraph.errors import InputError, did_you_mean, some
from labelgraph.progress import log
from labelgraph.readers.samples.content.dataset import Dataset
from labelgraph.readers.samples.content.request import FeatureColumn, loose_title
from labelgraph.readers.samples.storage import SparseRows

_BYTE_VALUES = (np.arange(256) * (4 / 255) + (4 / 512 - 2)).astype(np.float32)
_SAMPLE_ROWS, _SAMPLE_SEQUENCES, _SAMPLE_CELLS = 256, 4, 1 << 20


def as_floats(features: NDArray[Any]) -> NDArray[np.float32]:
    """Features as float32. Bytes are YouTube-8M's and AudioSet's quantised values."""
    return _BYTE_VALUES.take(features) if features.dtype == np.uint8 else features.astype(np.float32, copy=False)


@dataclass
class _Arranged:
    """Some columns of other features, as plain numbers. A place of -1 gives zeros."""

    features: Any
    places: NDArray[np.intp] | None = None

    def __len__(self) -> int:
        return len(self.features)

    def __getitem__(self, rows: Any) -> NDArray[Any]:
        values = self.features[rows]
        if self.places is None:
            return values.astype(np.float32)
        return np.where(self.places < 0, values.dtype.type(0), values.take(self.places, axis=-1))


def sample_of(data: Dataset) -> NDArray[Any]:
    """The features of a few rows from all over the file, as they are stored."""
    most = _SAMPLE_SEQUENCES if data.lengths is not None else min(_SAMPLE_ROWS, _SAMPLE_CELLS // data.width + 1)
    rows = np.unique(np.linspace(0, len(data) - 1, most).astype(int))
    if data.lengths is None:
        return data.features[rows]
    return np.concatenate([data.features[row][: data.lengths[row]] for row in rows])


def scale_bytes(files: Sequence[Dataset], remembered: str | None) -> str | None:
    """Make bytes `plain` numbers or leave them `quantised`, and tell which later bytes are, if these files settle it.

    Bytes are plain if they are all 0 or 1, or if the training data held such whole numbers in another type.
    """
    samples = [sample_of(file) for file in files]
    are_bytes = [sample.dtype == np.uint8 for sample in samples]
    others = [sample for sample, is_bytes in zip(samples, are_bytes, strict=True) if not is_bytes]
    fit_bytes = bool(others) and all((sample == np.clip(sample, 0, 255).round()).all() for sample in others)
    are_flags = any(are_bytes) and all(s.max() <= 1 for s, is_bytes in zip(samples, are_bytes, strict=True) if is_bytes)
    scale = remembered or ("plain" if fit_bytes or are_flags else "quantised" if any(are_bytes) else None)
    for file in (file for file, is_bytes in zip(files, are_bytes, strict=True) if is_bytes):
        if scale == "plain":
            file.features = _Arranged(file.features)
        file.note("Bytes are plain numbers." if scale == "plain" else "Bytes are quantised values from -2 to 2.")
    return scale


def common_columns(files: Sequence[Dataset]) -> list[FeatureColumn] | None:
    """The first titled file's columns, with the categories of all files."""
    titled = [file.feature_columns for file in files if file.feature_columns is not None]
    if not titled:
        return None
    columns = {loose_title(column.title): column for column in titled[0]}
    if len(columns) < len(titled[0]):  # titles that differ only in case or spacing
        return list(titled[0])
    for title, encoding in (column for others in titled[1:] for column in others):
        own = columns.get(loose_title(title))
        if own and isinstance(own.encoding, list) and isinstance(encoding, list):
            columns[loose_title(title)] = own._replace(encoding=list(dict.fromkeys(own.encoding + encoding)))
    return list(columns.values())


def arrange_columns(data: Dataset, wanted: Sequence[FeatureColumn]) -> None:
    """Give the file just these columns, in this order. A file without titles must have as many."""
    own, width = data.feature_columns, sum(len(column.parts) for column in wanted)
    if own is None and data.width != width:
        raise InputError(f"{data.source} has {data.width:,} features, but the training data had {width:,}.")
    if own is None or list(own) == list(wanted):
        return
    starts = np.cumsum([0, *(len(column.parts) for column in own)]).tolist()
    exact: Mapping[str, int] = {column.title: n for n, column in enumerate(own)}
    loose = {loose_title(title): n for title, n in exact.items()}
    places, used = [], set()
    for column in wanted:
        if (n := exact.get(column.title, loose.get(loose_title(column.title)))) is None:
            raise InputError(
                f"{data.source} has no column {column.title!r}, which is a feature of the training data."
                f"{did_you_mean(column.title, (data.reading.columns if data.reading else exact))} Add or rename it."
            )
        places += _places(own[n], column, starts[n], data.source)
        used.add(n)
    data.note(roles={column.title: "ignore" for n, column in enumerate(own) if n not in used})
    data.features, data.width, data.feature_columns = _Arranged(data.features, np.array(places)), width, wanted


def _places(own: FeatureColumn, wanted: FeatureColumn, start: int, source: str) -> list[int]:
    if own.encoding != wanted.encoding and not (isinstance(own.encoding, list) and isinstance(wanted.encoding, list)):
        now, then = ("categories" if isinstance(e, list) else f"{e} numbers a row" for _, e in (own, wanted))
        raise InputError(f"{source}: {own.title!r} holds {now}, but in the training data it held {then}.")
    place_of = {part: start + n for n, part in enumerate(own.parts)}
    if unseen := place_of.keys() - set(wanted.parts):
        log.warning(
            f"{source}: training saw no {own.title!r} of {some(sorted(map(repr, unseen)))}, so those rows get none."
        )
    return [place_of.get(part, -1) for part in wanted.parts]


def arrange_indices(files: Sequence[Dataset], remembered: Sequence[int] | None, width: int | None) -> list[int] | None:
    """Give sparse files that don't state their width one range of indices, which is returned as [first, stop]."""
    ranges = [file.feature_indices for file in files if file.feature_indices is not None]
    if not ranges:
        return None
    first = min(indices.start for indices in ranges)
    first, stop = remembered or (first, first + width if width else max(indices.stop for indices in ranges))
    for file in files:
        if (own := file.feature_indices) is None:
            continue
        matrix = file.features.matrix
        if own.start < first and (matrix.indices < first).any():
            raise InputError(f"{file.source} counts its features from 0, but the training data counted from 1.")
        if own.stop > stop:
            log.warning(f"{file.source}: training saw no feature past the index {stop - 1:,}, so those are left out.")
        matrix.resize(matrix.shape[0], stop)
        file.features, file.width = SparseRows(matrix[:, first:] if first else matrix), stop - first
        file.note(f"Features count from {first}.")
    return [first, stop]
