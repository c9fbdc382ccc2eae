"""Delimited text of any length. The first lines show its shape, and the rest is parsed block by block."""

import csv
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from importlib.util import find_spec
from io import StringIO
from itertools import chain, islice
from typing import IO

import numpy as np
from numpy.typing import NDArray

from labelgraph.errors import InputError
from labelgraph.files import PathLike, from_spreadsheet_text
from labelgraph.readers.samples.by_format.arrow_text import SMALL_TEXT_CHARACTERS, read_block
from labelgraph.readers.samples.cells.series import Coder, LongTable, Measurement, NeedsText, Series, table_of_columns
from labelgraph.readers.samples.cells.spelled_numbers import decimal_mark, is_number, number_of, refusal
from labelgraph.readers.samples.cells.titles import Title
from labelgraph.readers.samples.content.request import Request
from labelgraph.readers.samples.storage import Array, spooled
from labelgraph.readers.samples.tables.heads import dialect_of, head_table
from labelgraph.readers.tables.table import Column, Table
from labelgraph.readers.tables.tabular import DELIMITED_SUFFIXES
from labelgraph.readers.text.decoding import open_text, read_text, suffix_of

_HEAD_LINES, _HEAD_CHARACTERS, _LEAST_HEAD_LINES = 200, 1 << 15, 24
_BLOCK_CHARACTERS = 1 << 22
_MOST_LINES_IN_A_CELL = 10_000


def read_delimited(path: PathLike, request: Request, needs_text: NeedsText) -> LongTable:
    with open_text(path) as file:
        start = _finished(_head(file), file)
        if "\0" in start or start.lstrip()[:3] in ("", "```"):
            read_text(path)  # raises, with the cause
        dialect = dialect_of(start, suffix_of(path) in DELIMITED_SUFFIXES or request.options.format in ("csv", "tsv"))
        head = head_table(dialect.normalised(start), dialect, path, request)
        texts = chain([start], iter(lambda: _finished(file.read(_BLOCK_CHARACTERS), file), ""))
        parser = _Parser(head, dialect.separator, needs_text, request.wants_features)
        measurements = spooled(parser.blocks(map(dialect.normalised, texts)), len(parser.measured))
    return parser.table(measurements)


def long_table(table: Table, form: str, needs_text: NeedsText) -> LongTable:
    """A table that was read whole, such as a sheet."""
    columns = [(column.title, column.cells) for column in table.columns]
    mark = decimal_mark(cell for column in table.columns for cell in column.cells[:_HEAD_LINES])
    facts = {"lines": table.lines, "has_header": table.has_header, "decimal_mark": mark}
    return table_of_columns(columns, table.source, form, needs_text, **facts)


def _head(file: IO[str]) -> str:
    lines = list(islice(file, _LEAST_HEAD_LINES))
    room = _HEAD_CHARACTERS * len(lines) // max(sum(map(len, lines)), 1)
    return "".join(chain(lines, islice(file, max(0, min(room, _HEAD_LINES) - len(lines)))))


def _finished(text: str, file: IO[str]) -> str:
    """The text up to the end of a row, whose quoted cells may hold line breaks."""
    parts = [text, "" if text.endswith("\n") else file.readline()]
    is_in_quotes = sum(part.count('"') for part in parts if '"' in part) % 2
    while is_in_quotes and len(parts) < _MOST_LINES_IN_A_CELL and (line := file.readline()):
        parts.append(line)
        is_in_quotes ^= line.count('"') % 2
    text = "".join(parts)
    return text if not text or text.endswith("\n") else text + "\n"


class _Parser:
    """Puts fractional numbers into a matrix, and every other column into a `Series`."""

    def __init__(self, head: Table, separator: str, needs_text: NeedsText, has_features: bool) -> None:
        self._head, self._separator, self._has_features = head, separator, has_features
        self._titles = {column.place: Title(column.title) for column in head.columns}
        texts = needs_text(list(self._titles.values()))
        free = [column for n, column in enumerate(head.columns) if n not in texts]
        # Among labels, `1,3` is two classes.
        self._mark = _mark_of(free) or _mark_of([c for c in head.columns if self._titles[c.place].label_rank < 2])
        if self._mark is None and separator == ";":
            _check_points(free, head.source)
        fractional = [column.place for column in free if _is_fractional(column)]
        self.measured = fractional if has_features else []
        self._coders = {place: Coder() for place in sorted(self._titles.keys() - fractional)}
        self._lines: list[NDArray[np.int64]] = []

    def blocks(self, texts: Iterator[str]) -> Iterator[NDArray[np.float32]]:
        lines_before = 0
        for text in texts:
            is_large = lines_before >= self._head.lines[0] and len(text) > SMALL_TEXT_CHARACTERS
            numbers = self._with_arrow(text, lines_before) if is_large and find_spec("pyarrow") else None
            yield self._with_csv(text, lines_before) if numbers is None else numbers
            lines_before += text.count("\n") if numbers is None else len(numbers)

    def table(self, measurements: Array) -> LongTable:
        places = {place: range(n, n + 1) for n, place in enumerate(self.measured)}
        columns: list[Series | Measurement] = [
            self._coders[place].series(title)
            if place in self._coders
            else Measurement(title, places.get(place, range(0)))
            for place, title in sorted(self._titles.items())
        ]
        head, lines = self._head, np.concatenate(self._lines)
        return LongTable(head.source, "table", columns, measurements, lines, head.has_header, self._mark)

    @property
    def _width(self) -> int:
        return max(self._titles) + 1

    def _with_arrow(self, text: str, lines_before: int) -> NDArray[np.float32] | None:
        """The fast way, for a block that is one full row a line. None for any other."""
        has_comment = "#" in text and (text.startswith("# ") or "\n# " in text)
        block = (
            None
            if has_comment
            else read_block(text, self._separator, self._width, self.measured, self._coders, self._mark)
        )
        if block is None:
            return None
        texts = [(_cleaned(values), picks) for values, picks in block.texts]
        # Arrow takes a quote that follows a space for text.
        if _has_empty_row(block.numbers, texts) or any('\n"' in "\n" + "\n".join(values) for values, _ in texts):
            return None
        for coder, (values, picks) in zip(self._coders.values(), texts, strict=True):
            coder.add(values, picks)
        self._lines.append(np.arange(block.numbers.shape[1]) + lines_before + 1)
        return block.numbers.T

    def _with_csv(self, text: str, lines_before: int) -> NDArray[np.float32]:
        lines, rows = self._rows(text, lines_before)
        self._lines.append(np.array(lines, np.int64))
        columns = list(zip(*rows, strict=False)) or [()] * self._width
        for place, coder in self._coders.items():
            coder.add(_cleaned(columns[place]))
        numbers = [self._numbers(columns[place], self._titles[place], lines) for place in self.measured]
        return np.array(numbers, np.float32).reshape(len(numbers), len(rows)).T

    def _rows(self, text: str, lines_before: int) -> tuple[list[int], list[list[str]]]:
        reader = csv.reader(StringIO(text), delimiter=self._separator, skipinitialspace=True)
        lines, rows, width = [], [], self._width
        try:
            for row in reader:
                line = lines_before + reader.line_num
                # pandas writes "" for an empty cell that is alone in its row.
                is_empty = not any(map(str.strip, row)) and (width > 1 or row != [""] or '""' not in text)
                if line < self._head.lines[0] or is_empty or row[0].startswith("# "):
                    continue
                if len(row) != width:
                    width = self._width_after(row, line)
                lines.append(line)
                rows.append(row)
        except csv.Error as error:
            line = lines_before + reader.line_num
            raise InputError(f"{self._head.source}, line {line}: {error}. Is a quote left open?") from None
        if rows and rows[-1][-1].endswith("\n") and text.count('"') % 2:
            raise InputError(f"{self._head.source}: the quote before {rows[-1][-1][:20]!r} is never closed.")
        return lines, [row if len(row) >= width else row + [""] * (width - len(row)) for row in rows]

    def _width_after(self, row: list[str], line: int) -> int:
        """Rows of labels may be ragged. Beside features, a row of another length is damaged."""
        width = self._width
        filled = max((place + 1 for place, cell in enumerate(row) if cell.strip()), default=0)
        is_ragged = not self._head.has_header or self._titles[width - 1].isdecimal()
        if (len(row) < width and self._has_features) or (filled > width and (self._has_features or not is_ragged)):
            raise InputError(f"{self._head.source}, line {line} has {len(row)} cells, not {width}.")
        for place in range(width, filled):
            self._titles[place], self._coders[place] = Title(place + 1), Coder()
            if rows_before := sum(map(len, self._lines)):
                self._coders[place].add([""], np.zeros(rows_before, int))
        return self._width

    def _numbers(self, cells: Sequence[str], title: str, lines: Sequence[int]) -> list[float]:
        if self._mark != ",":
            with suppress(ValueError):
                return list(map(float, cells))
        numbers = []
        for line, cell in zip(lines, cells, strict=True):
            try:
                numbers.append(number_of(cell, self._mark))
            except ValueError as error:
                raise InputError(
                    f"{self._head.source}, line {line}, {title!r}: {refusal(error, cell, title)}"
                ) from None
        return numbers


def _mark_of(columns: Sequence[Column]) -> str | None:
    return decimal_mark(cell for column in columns for cell in column.values)


def _check_points(columns: Sequence[Column], source: str) -> None:
    """Where cells are parted by semicolons, a point often marks thousands."""
    for column in (column for column in columns if column.is_number):
        if cell := next((cell for cell in column.cells if re.fullmatch(r"-?[1-9]\d{0,2}\.\d{3}", cell)), None):
            raise InputError(
                f"{source}, {column.title!r}: the point in {cell!r} may mark thousands or decimals. "
                "Save the file with commas between cells, and no marks for thousands."
            )


def _is_fractional(column: Column) -> bool:
    has_fraction = any(re.search(r"[.,]\d*[1-9]", value) for value in column.values)
    return has_fraction and (column.is_number or all(map(is_number, column.values)))


def _cleaned(cells: Sequence[str]) -> list[str]:
    stripped = list(map(str.strip, cells))
    return list(map(from_spreadsheet_text, stripped)) if "'" in "".join(stripped) else stripped


def _has_empty_row(numbers: NDArray[np.float32], texts: Sequence[tuple[list[str], NDArray[np.integer]]]) -> bool:
    if not all("" in values for values, _ in texts):
        return False
    is_empty = np.isnan(numbers).all(axis=0)
    for values, picks in texts:
        is_empty &= np.array([not value for value in values])[picks]
    return bool(is_empty.any())
