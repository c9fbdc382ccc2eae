"""LIBSVM's sparse rows, `labels index:value ...`, and the extreme-classification form with its line of three sizes."""

import re
from dataclasses import dataclass
from importlib.util import find_spec
from io import StringIO
from itertools import chain, islice
from pathlib import Path

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from labelgraph.errors import InputError
from labelgraph.readers.reading import Reading
from labelgraph.readers.samples.by_format.arrow_text import SMALL_TEXT_CHARACTERS, read_pairs
from labelgraph.readers.samples.cells.series import Series
from labelgraph.readers.samples.content.dataset import Dataset
from labelgraph.readers.samples.content.label_cells import LabelCells
from labelgraph.readers.samples.content.request import Request
from labelgraph.readers.samples.content.targets import Targets
from labelgraph.readers.samples.storage import SparseRows
from labelgraph.readers.text.decoding import open_text

MAX_FEATURES = 1 << 24

_ROW = re.compile(r"\s*([^\s:]+(?:,\s[^\s:]+)*\s+)?(qid:\d+\s+)?(\d+:[-+.\deE]+\s*)++(#.*)?")
_SIZES = re.compile(r"\s*(\d+)\s+(\d+)\s+(\d+)\s*")
_BLOCK_ROWS = 4096


@dataclass
class _Block:
    labels: list[str]
    """Each row's, as written."""
    counts: list[int]
    """Each row's entries."""
    indices: NDArray[np.int32]
    values: NDArray[np.float32]


def is_libsvm(path: Path) -> bool:
    try:
        with open_text(path) as file:
            lines = [line.strip() for line in islice(file, 20) if line.strip() and line[0] != "#"]
    except InputError:  # no text at all
        return False
    rows = [line for line in lines if ":" in line]
    return 2 * len(rows) >= len(lines) > 0 and all(map(_ROW.fullmatch, rows))


def read_libsvm(path: Path, request: Request) -> Dataset:
    with open_text(path) as file:
        lines = ((number, text) for number, text in enumerate(file, 1) if text[0] not in "#\n")
        first = list(islice(lines, 1))
        stated = _SIZES.fullmatch(first[0][1]) if first else None
        rows = lines if stated else chain(first, lines)
        blocks = [_block(some_rows, path) for some_rows in iter(lambda: list(islice(rows, _BLOCK_ROWS)), [])]
    if not blocks:
        raise InputError(f"{path} has no rows.")
    labels = [cell for block in blocks for cell in block.labels]
    counts = np.concatenate([block.counts for block in blocks])
    indices = np.concatenate([block.indices for block in blocks])
    row_count, width, label_count = map(int, stated.groups()) if stated else (None, int(indices.max(initial=0)) + 1, 0)
    if row_count != len(labels):  # only a stated count shows that a line of spaces is a row with nothing in it
        kept = np.flatnonzero((counts > 0) | np.array(list(map(bool, labels))))
        labels, counts = [labels[row] for row in kept], counts[kept]
    if stated and (row_count != len(labels) or not indices.max(initial=0) < width <= MAX_FEATURES):
        raise InputError(
            f"{path}: its first line promises {row_count:,} rows of {width:,} features, but it has {len(labels):,} of "
            f"{indices.max(initial=0) + 1:,}. It may be cut off. Copy it again, or mend that line."
        )
    values = np.concatenate([block.values for block in blocks])
    matrix = csr_array((values, indices, np.r_[0, np.cumsum(counts)]), shape=(len(labels), width))
    data = Dataset(str(path), SparseRows(matrix), width=width)
    data.feature_indices = range(0 if stated or (indices == 0).any() else 1, width)
    data.reading = Reading(str(path), "LIBSVM", notes=["Its first line gives the sizes."] if stated else [])
    if request.wants_labels and any(labels):
        targets = LabelCells(Series.of("labels", labels), request.lexicon).targets(str(path), request)
        data.targets = _counted_from_zero(targets, label_count, str(path)) if stated else targets
    return data


def _block(rows: list[tuple[int, str]], path: Path) -> _Block:
    labels, entries = [], []
    for _, text in rows:
        row = text.partition("#")[0].replace("\t", " ")
        colon = row.find(":")
        start = len(row) if colon < 0 else row.rfind(" ", 0, colon) + 1
        labels.append(row[:start].strip().removeprefix("+"))
        entries.append(row[start:].partition(" ")[2] if row.startswith("qid:", start) else row[start:])
    if (pairs := _pairs(" ".join(entries))) is None:
        line = next(line for (line, _), text in zip(rows, entries, strict=True) if _pairs(text) is None)
        raise InputError(
            f"{path}, line {line}: features are written index:value, with an index below {MAX_FEATURES:,}."
        )
    return _Block(labels, [text.count(":") for text in entries], *pairs)


def _pairs(text: str) -> tuple[NDArray[np.int32], NDArray[np.float32]] | None:
    """The indices and values of all entries, which are a table once each has a line. None if one is malformed."""
    table = text.replace(" ", "\n")
    try:
        if len(table) > SMALL_TEXT_CHARACTERS and find_spec("pyarrow"):
            indices, values = read_pairs(table)
        else:
            pairs = np.loadtxt(StringIO(f"0:0\n{table}"), "i4,f4", delimiter=":", ndmin=1)[1:]  # never empty
            indices, values = pairs["f0"], pairs["f1"]
    except ValueError:
        return None
    return (indices, values) if indices.min(initial=0) >= 0 and indices.max(initial=0) < MAX_FEATURES else None


def _counted_from_zero(targets: Targets, count: int, source: str) -> Targets:
    if targets.names is None or not all(name.isdecimal() for name in targets.names):
        return targets
    numbers = np.array(list(map(int, targets.names)), np.int64)
    if numbers.max(initial=0) >= count:
        raise InputError(f"{source}: its first line promises {count:,} labels, but the label {numbers.max()} occurs.")
    matrix = targets.matrix
    counted = csr_array((matrix.data, numbers[matrix.indices], matrix.indptr), shape=(matrix.shape[0], count))
    return Targets(counted, is_incomplete=targets.is_incomplete)
