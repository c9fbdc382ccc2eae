"""Telling which form a data file has, and joining features to separate annotations."""

import os
from collections.abc import Collection
from dataclasses import dataclass
from glob import glob
from pathlib import Path
from typing import Any

import numpy as np

from labelgraph.errors import InputError, some
from labelgraph.files import PathLike
from labelgraph.progress import log
from labelgraph.readers.samples.annotations import read_annotations
from labelgraph.readers.samples.arff import read_arff
from labelgraph.readers.samples.arrays import attach, dataset_of, read_npz_dataset
from labelgraph.readers.samples.dataset import Dataset
from labelgraph.readers.samples.intervals import Intervals
from labelgraph.readers.samples.sample_tables import read_feature_table
from labelgraph.readers.samples.storage import read_npy
from labelgraph.readers.samples.tfrecord import read_tfrecords
from labelgraph.readers.samples.video_folders import frame_targets, read_video_folder
from labelgraph.readers.text.decoding import folded, suffix_of

_SHARD_SUFFIXES = (".tfrecord", ".tfrecords")


@dataclass
class _Picked:
    """Some rows of another dataset's features."""

    features: Any
    rows: np.ndarray

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Any) -> Any:
        return self.features[self.rows[rows]]


def read_dataset(
    path: PathLike, labels: Collection[str] = (), label_count: int | None = None, split: str | None = None
) -> Dataset:
    """A data file, a folder of shards or of videos, or a pattern of shards. `labels` are known names and ids."""
    path, suffix = Path(path), suffix_of(path)
    if shards := _shards(path):
        return read_tfrecords(shards)
    if path.is_dir():
        if files := [file for file in sorted(path.iterdir()) if file.suffix.lower() in (".npy", ".npz")]:
            return read_video_folder(path, files)
        raise InputError(f"{path} holds no .npy, .npz or .tfrecord files. Images go through `labelgraph extract`.")
    if not path.exists():
        raise InputError(f"{path}: no such file.")
    if suffix == ".npz":
        return read_npz_dataset(path, label_count)
    if suffix == ".npy":
        return dataset_of({"features": read_npy(path)}, str(path))
    if suffix == ".arff":
        return read_arff(path, list(labels))
    if suffix in (".csv", ".tsv", ".txt"):
        return read_feature_table(path, set(map(folded, labels)), split)
    raise InputError(f"{path} is none of the data formats: .npz, .npy, .csv, .tsv, .arff, .tfrecord, or a folder.")


def read_labelled(
    source: Any, labels: Collection[str], label_count: int, split: str | None = None
) -> Dataset | Intervals:
    """Annotations, which may be the labels of a data file."""
    if isinstance(source, str | os.PathLike) and (suffix_of(source) in (".npz", ".arff") or _shards(Path(source))):
        data = read_dataset(source, labels, label_count, split)
        if data.targets is None:
            raise InputError(f"{source} has no labels.")
        return data
    return read_annotations(source, labels, split)


def annotated(data: Dataset, annotations: Dataset | Intervals, fps: float | None, split: str | None) -> Dataset:
    """The features with these targets: matched by sample name where both have names, else row by row."""
    if isinstance(annotations, Intervals):
        annotations = frame_targets(data, annotations, fps, split)
    assert annotations.targets is not None
    if data.sample_names is not None and annotations.sample_names is not None:
        row_of = {Path(name).stem: row for row, name in enumerate(data.sample_names)}
        row_of |= {name: row for row, name in enumerate(data.sample_names)}
        rows = np.array([row_of.get(name, row_of.get(Path(name).stem, -1)) for name in annotations.sample_names])
        if (rows < 0).all():
            raise InputError(
                f"No sample of {annotations.source} ({some(annotations.sample_names, 2)}) is in {data.source}."
            )
        if left_out := len(data) - np.count_nonzero(rows >= 0):
            log.warning(f"{left_out} samples of {data.source} are not in {annotations.source}, and are left out.")
        if (rows < 0).any():
            annotations.targets.matrix = annotations.targets.matrix[np.flatnonzero(rows >= 0)]
            annotations.is_test = None if annotations.is_test is None else annotations.is_test[rows >= 0]
        rows = rows[rows >= 0]
        data.features, data.sample_names = (_Picked(data.features, rows), [data.sample_names[row] for row in rows])
        data.lengths = None if data.lengths is None else data.lengths[rows]
        data.is_test = None if data.is_test is None else data.is_test[rows]
    attach(data, annotations.targets)
    data.is_test = data.is_test if annotations.is_test is None else annotations.is_test
    return data


def _shards(path: Path) -> list[Path]:
    files = path.iterdir() if path.is_dir() else [path] if path.exists() else map(Path, glob(str(path)))  # noqa: PTH207
    return sorted(file for file in files if suffix_of(file) in _SHARD_SUFFIXES)
