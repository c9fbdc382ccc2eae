"""Annotations in any form: label sets for samples, or timed intervals."""

import os
from collections.abc import Collection, Mapping
from pathlib import Path
from typing import Any

import numpy as np

from labelgraph.errors import InputError
from labelgraph.readers.samples.dataset import Dataset, Targets
from labelgraph.readers.samples.intervals import Intervals, intervals_of_document, intervals_of_table, read_class_files
from labelgraph.readers.samples.sample_tables import annotations_of
from labelgraph.readers.samples.storage import read_npy
from labelgraph.readers.tables.table import Table
from labelgraph.readers.tables.tabular import read_table, table_of_records
from labelgraph.readers.text.decoding import folded, open_text, suffix_of
from labelgraph.readers.text.documents import DOCUMENT_SUFFIXES, read_document


def read_annotations(source: Any, labels: Collection[str], split: str | None = None) -> Dataset | Intervals:
    """A file, a folder of per-class files, a matrix, class numbers, or each sample's list of labels.

    `labels` are the names and ids that may occur.
    """
    known = set(map(folded, labels))
    if not isinstance(source, str | os.PathLike):
        return _of_data(source, "The annotations", known, split)
    path, suffix = Path(source), suffix_of(source)
    if path.is_dir():
        return read_class_files(path, [file for file in sorted(path.glob("*.txt")) if not _is_note(file)])
    if suffix in DOCUMENT_SUFFIXES:
        return _of_data(read_document(path), str(path), known, split)
    if suffix == ".npy":
        return _of_data(read_npy(path), str(path), known, split)
    if suffix == ".txt" and (matrix := _plain_matrix(path)) is not None:
        return _of_data(matrix, str(path), known, split)
    return _of_table(read_table(path), known, split)


def _is_note(file: Path) -> bool:
    return folded(file.stem) in ("readme", "classlist", "license", "licence")


def _plain_matrix(path: Path) -> np.ndarray | None:
    """Rows of 0 and 1 between spaces, as NUS-WIDE has them."""
    with open_text(path) as file:
        first = file.readline().split()
        if len(first) < 2 or set(first) - {"0", "1"}:
            return None
        file.seek(0)
        try:
            return np.loadtxt(file, np.int8, ndmin=2)
        except ValueError:
            return None  # lists of class numbers that happen to start with 0 and 1


def _of_table(table: Table, known: Collection[str], split: str | None) -> Dataset | Intervals:
    return intervals_of_table(table) or annotations_of(table, known, split)


def _of_data(data: Any, source: str, known: Collection[str], split: str | None) -> Dataset | Intervals:
    if hasattr(data, "shape"):
        array = data.cpu().numpy() if hasattr(data, "cpu") else data.to_numpy() if hasattr(data, "to_numpy") else data
        names = list(map(str, data.columns)) if hasattr(data, "columns") else None
        return Dataset(source, targets=Targets.of_array(array, source, names))
    if isinstance(data, Mapping) and {"annotations", "categories"} <= data.keys():
        return _of_coco(data, source)
    if intervals := intervals_of_document(data, source):
        return intervals
    rows = list(data.values() if isinstance(data, Mapping) else data if isinstance(data, Collection) else [])
    if not rows:
        raise InputError(f"{source} holds no samples.")
    if isinstance(rows[0], Mapping):
        return _of_table(table_of_records(rows, source), known, split)
    sets = [row if isinstance(row, Collection) and not isinstance(row, str) else [row] for row in rows]
    if {len(row) for row in sets} != {1} and len({len(row) for row in sets}) == 1 and _are_marks(sets):
        return _of_data(np.array(sets), source, known, split)
    names = list(map(str, data)) if isinstance(data, Mapping) else None
    return Dataset(source, targets=Targets.of_sets(sets, source), sample_names=names)


def _are_marks(rows: list[Any]) -> bool:
    return all(isinstance(value, int | float) and value in (0, 1) for row in rows for value in row)


def _of_coco(data: Mapping[str, Any], source: str) -> Dataset:
    """Instances or panoptic segments. An image with no annotation is a sample with no label."""
    try:
        column = {category["id"]: n for n, category in enumerate(data["categories"])}
        images: dict[Any, list[int]] = {image["id"]: [] for image in data.get("images", [])}
        for annotation in data["annotations"]:
            segments = annotation.get("segments_info", [annotation])
            images.setdefault(annotation["image_id"], []).extend(column[s["category_id"]] for s in segments)
        names = [str(category["name"]) for category in data["categories"]]
    except (KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{source} is not COCO JSON: it lacks the field or category {error}.") from None
    numbers = np.array([n for labels in images.values() for n in labels], np.int64)
    targets = Targets.of_numbers(numbers, np.cumsum([0, *map(len, images.values())]), source, names)
    targets.ids = list(map(str, column))
    return Dataset(source, targets=targets, sample_names=list(map(str, images)))
