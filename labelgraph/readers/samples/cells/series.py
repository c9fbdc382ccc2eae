"""Long tables, held compactly: a text once for all its rows, and measurements in one matrix."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import count
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelgraph.readers.samples.cells.titles import Title
from labelgraph.readers.samples.storage import Array
from labelgraph.readers.tables.table import LIST_SEPARATOR
from labelgraph.readers.tables.tabular import cell_text

Codes = NDArray[np.integer]
NeedsText = Callable[[Sequence[Title]], set[int]]
"""Given all titles, the places of the columns that must not become measurements."""

_NAME_FIELDS = ("label", "name", "class", "category", "path")


@dataclass(frozen=True, eq=False)
class Series:
    """A column of text."""

    title: Title
    values: Sequence[str]
    """Each distinct cell."""
    codes: Codes
    """Each row's place in `values`."""

    @classmethod
    def of(cls, title: str, cells: Iterable[Any]) -> "Series":
        """From cells of any type."""
        coder = Coder()
        if isinstance(cells, np.ndarray) and cells.dtype.kind in "biufSU":
            distinct, codes = np.unique(cells, return_inverse=True)
            coder.add([_text(value) for value in distinct], codes)
        else:
            coder.add([cell.strip() if isinstance(cell, str) else _text(cell) for cell in cells])
        return coder.series(Title(title))

    @property
    def cells(self) -> list[str]:
        return np.array(self.values, object)[self.codes].tolist()

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        """The rows that hold each value."""
        return np.bincount(self.codes, minlength=len(self.values))

    @property
    def is_unique(self) -> bool:
        return len(self.values) == len(self.codes)

    @cached_property
    def is_integer(self) -> bool:
        """Whether all filled cells are whole numbers."""
        filled = (value for value in self.values if value not in ("", "nan"))
        return all(value.removeprefix("-").removesuffix(".0").isdecimal() for value in filled)

    @property
    def is_zero_or_one(self) -> bool:
        return len(self.values) <= 2 and {"0", "1", "0.0", "1.0"}.issuperset(self.values)

    def share(self, holds: Callable[[str], object], most: int = 100) -> float:
        """The share of filled rows for which a test holds, judged by the commonest values. 1 if there are none."""
        if len(self.values) <= 3 and len(results := {bool(holds(value)) for value in self.values if value}) == 1:
            return float(results.pop())
        commonest = [code for code in np.argsort(-self.counts, kind="stable")[:most].tolist() if self.values[code]]
        passed = [code for code in commonest if holds(self.values[code])]
        return float(self.counts[passed].sum() / self.counts[commonest].sum()) if commonest else 1.0

    def first_row(self, value: str) -> int:
        return int(np.argmax(self.codes == self.values.index(value)))


@dataclass(frozen=True)
class Measurement:
    """A column of fractional numbers, or of vectors."""

    title: Title
    places: range
    """Its columns in the table's matrix."""


@dataclass(frozen=True)
class LongTable:
    source: str
    format: str
    columns: Sequence[Series | Measurement]
    measurements: Array
    lines: Sequence[int] | NDArray[np.int64] | None = None
    """Each row's line, where the source has lines."""
    has_header: bool = True
    decimal_mark: str | None = "."

    def __len__(self) -> int:
        return len(self.measurements)

    def place(self, column: Series, value: str) -> str:
        """Where a value first stands, for a message."""
        return f"{self.place_of_row(column.first_row(value))}, {column.title!r}"

    def place_of_row(self, row: int) -> str:
        return f"{self.source}, row {row}" if self.lines is None else f"{self.source}, line {self.lines[row]}"


class Coder:
    """Makes a `Series` from one block of rows after another."""

    def __init__(self) -> None:
        self._codes: dict[str, int] = defaultdict(count().__next__)
        self._blocks: list[Codes] = []

    def add(self, cells: Sequence[str], picks: Codes | None = None) -> None:
        """The rows are `cells`, or `cells[picks]`."""
        codes = np.fromiter(map(self._codes.__getitem__, cells), np.int64, len(cells))
        small = codes.astype(np.min_scalar_type(len(self._codes)))
        self._blocks.append(small if picks is None else small.take(picks))

    def series(self, title: Title) -> Series:
        return Series(title, list(self._codes), np.concatenate(self._blocks))


def table_of_columns(
    columns: Sequence[tuple[str, Any]], source: str, form: str, needs_text: NeedsText, **facts: Any
) -> LongTable:
    """From each column's title and values."""
    titles = [Title(title) for title, _ in columns]
    texts, rows = needs_text(titles), len(columns[0][1])
    made: list[Series | Measurement] = []
    matrices, width = [], 0
    for place, (title, (_, values)) in enumerate(zip(titles, columns, strict=True)):
        matrix = None if place in texts else _measured(values)
        if matrix is None:
            made.append(Series.of(title, values))
        else:
            made.append(Measurement(title, range(width, width + matrix.shape[1])))
            matrices.append(matrix)
            width += matrix.shape[1]
    # Columns are copied in whole, which is fast only if each lies in one piece.
    measurements = np.concatenate([np.zeros((0, rows)), *(matrix.T for matrix in matrices)], dtype=np.float32).T
    return LongTable(source, form, made, measurements, **facts)


def _measured(values: Any) -> NDArray[Any] | None:
    """Rows × numbers, if the values are fractional numbers or vectors of them."""
    if not isinstance(values[0], float | np.floating | list | np.ndarray):
        return None
    try:
        is_nested = isinstance(values, np.ndarray) and values.dtype == object
        matrix = np.asarray(list(values) if is_nested else values).reshape(len(values), -1)
    except ValueError:
        return None
    is_fractional = matrix.dtype.kind == "f" and any(
        (abs(part) > abs(np.trunc(part))).any() for part in (matrix[:100], matrix)
    )
    return matrix if is_fractional else None


def _text(value: Any) -> str:
    if isinstance(value, list | tuple | set | frozenset | np.ndarray):
        return LIST_SEPARATOR.join(map(_text, value))
    if isinstance(value, Mapping):
        return _text(next((value[field] for field in _NAME_FIELDS if field in value), str(value)[:80]))
    if isinstance(value, np.bytes_):
        return value.decode(errors="replace")
    if isinstance(value, bool | np.bool_):
        return str(value)
    return "nan" if isinstance(value, float | np.floating) and value != value else cell_text(value)
