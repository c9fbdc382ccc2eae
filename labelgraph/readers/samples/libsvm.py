"""LIBSVM's sparse rows, `labels index:value ...`, and the extreme-classification form with its line of three sizes."""

import re
from itertools import islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from labelgraph.errors import InputError
from labelgraph.readers.reading import Reading
from labelgraph.readers.samples.dataset import Dataset
from labelgraph.readers.samples.label_cells import LabelCells
from labelgraph.readers.samples.request import Request
from labelgraph.readers.samples.series import Series
from labelgraph.readers.samples.storage import SparseRows
from labelgraph.readers.samples.targets import Targets
from labelgraph.readers.text.decoding import open_text

MAX_FEATURES = 1 << 24

_ROW = re.compile(r"\s*([^\s:]+(?:,\s[^\s:]+)*\s+)?(qid:\d+\s+)?(\d+:[-+.\deE]+\s*)++(#.*)?")
_LABELS = re.compile(r"\s*((?:[^\s:]++(?:\s+|$))*)(?:qid:\d+\s*)?")
_SIZES = re.compile(r"\s*(\d+)\s+(\d+)\s+(\d+)\s*")
_BLOCK_CHARACTERS = 1 << 22


def is_libsvm(path: Path) -> bool:
    with open_text(path) as file:
        lines = [line.strip() for line in islice(file, 20) if line.strip() and line[0] != "#"]
    rows = [line for line in lines if ":" in line]
    return 2 * len(rows) >= len(lines) > 0 and all(map(_ROW.fullmatch, rows))


def read_libsvm(path: Path, request: Request) -> Dataset:
    cells: list[str] = []
    counts: list[int] = []
    indices, values, sizes, line = [], [], None, 0
    with open_text(path) as file:
        while block := file.readlines(_BLOCK_CHARACTERS):
            entries = {}
            for line, text in enumerate(block, line + 1):  # noqa: B020
                # A row with neither labels nor features is a lone space.
                if text[0] in "#\n":
                    continue
                if not cells and sizes is None and (stated := _SIZES.fullmatch(text)):
                    sizes = tuple(map(int, stated.groups()))
                    continue
                row = text.partition("#")[0]
                labels = _LABELS.match(row)
                assert labels is not None
                cells.append(labels[1].strip().removeprefix("+"))
                entries[line] = row[labels.end() :]
                counts.append(entries[line].count(":"))
            pairs = _pairs(entries, path)
            indices.append(pairs[:, 0].astype(np.int32))
            values.append(pairs[:, 1].astype(np.float32))
    if not cells:
        raise InputError(f"{path} has no rows.")
    data = _dataset(path, np.concatenate(values), np.concatenate(indices), np.cumsum([0, *counts]), sizes)
    if request.wants_labels and any(cells):
        data.targets = LabelCells(Series.of("labels", cells), request.lexicon).targets(str(path), request)
        if sizes:
            data.targets = _counted_from_zero(data.targets, sizes[2], str(path))
    return data


def _pairs(entries: dict[int, str], path: Path) -> NDArray[np.float64]:
    """Index and value of all entries on these lines."""
    text = " ".join(entries.values())
    try:
        pairs = np.array(text.replace(":", " ").split(), np.float64).reshape(text.count(":"), 2)
        if ((pairs[:, 0] >= 0) & (pairs[:, 0] < MAX_FEATURES) & (pairs[:, 0] % 1 == 0)).all():
            return pairs
    except ValueError:
        pass
    if len(entries) > 1:
        for line, row in entries.items():
            _pairs({line: row}, path)
    raise InputError(
        f"{path}, line {min(entries)}: features are written index:value, with an index below {MAX_FEATURES:,}."
    )


def _dataset(
    path: Path,
    values: NDArray[np.float32],
    indices: NDArray[np.int32],
    starts: NDArray[np.int64],
    sizes: tuple[int, ...] | None,
) -> Dataset:
    rows, stop = len(starts) - 1, int(indices.max(initial=0)) + 1
    if sizes and (rows != sizes[0] or stop > sizes[1] or sizes[1] > MAX_FEATURES):
        raise InputError(
            f"{path}: its first line promises {sizes[0]:,} rows of {sizes[1]:,} features, but it has {rows:,} of "
            f"{stop:,}. It may be cut off. Copy it again, or mend that line."
        )
    width = sizes[1] if sizes else stop
    data = Dataset(str(path), SparseRows(csr_array((values, indices, starts), shape=(rows, width))), width=width)
    data.feature_indices = range(0 if sizes or (indices == 0).any() else 1, width)
    data.reading = Reading(str(path), "extreme classification" if sizes else "LIBSVM")
    return data


def _counted_from_zero(targets: Targets, count: int, source: str) -> Targets:
    if targets.names is None or not all(name.isdecimal() for name in targets.names):
        return targets
    numbers = np.array(list(map(int, targets.names)), np.int64)
    if numbers.max(initial=0) >= count:
        raise InputError(f"{source}: its first line promises {count:,} labels, but the label {numbers.max()} occurs.")
    matrix = targets.matrix
    counted = csr_array((matrix.data, numbers[matrix.indices], matrix.indptr), shape=(matrix.shape[0], count))
    return Targets(counted, is_incomplete=targets.is_incomplete)
