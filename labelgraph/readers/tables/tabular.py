"""Tables from delimited text, spreadsheets and JSON records."""

import csv
import os
import re
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from io import StringIO
from typing import Any
from zipfile import BadZipFile

import numpy as np

from labelgraph.errors import InputError
from labelgraph.files import PathLike, from_spreadsheet_text
from labelgraph.readers.tables.frames import PARQUET_SUFFIXES, frame_columns, read_parquet
from labelgraph.readers.tables.table import ID, LIST_SEPARATOR, Column, Table, is_header
from labelgraph.readers.text.decoding import read_text, suffix_of
from labelgraph.readers.text.documents import DOCUMENT_SUFFIXES, read_document

Rows = list[tuple[int, list[str]]]
"""Each row's line and cells. Blank lines are left out."""

SHEET_SUFFIXES = (".xlsx", ".xlsm")
DELIMITED_SUFFIXES = (".csv", ".tsv")
TABLE_SUFFIXES = (*DELIMITED_SUFFIXES, *SHEET_SUFFIXES, *PARQUET_SUFFIXES)

_MOST_TITLE_ROWS = 10
_KEYED_LINES = (
    re.compile(rf"(?P<key>\d+|{ID.pattern})(?:\s*[:=,;)]\s*|\.(?!\d)\s*|\s+-\s+|\s+|$)(?P<name>.*)"),
    re.compile(rf"(?P<name>.*?[^\s:=,;])[\s:=,;]{{1,80}}(?P<key>\d+|{ID.pattern})"),
)
_RECORD_LISTS = ("categories", "id2label", "names", "labels", "classes", "nodes", "items", "data")


def read_table(path: Any, *, split_on_spaces: bool = False, has_header: bool | None = None) -> Table:
    """Any table file, or a frame. Text without separators gives one column, or two if each line has an index or id.

    `has_header` says whether the first row is one, whatever it looks like.
    """
    if not isinstance(path, str | os.PathLike):
        return _of_columns(frame_columns(path, "The frame"), "The frame")
    suffix = suffix_of(path)
    if suffix in PARQUET_SUFFIXES:
        return _of_columns(frame_columns(read_parquet(path), str(path)), str(path))
    if suffix in DOCUMENT_SUFFIXES:
        return table_of_records(read_document(path), str(path))
    if suffix in SHEET_SUFFIXES:
        return _table(_sheet_rows(path), str(path), has_header)
    text = read_text(path)
    is_delimited = suffix in DELIMITED_SUFFIXES
    if has_header and not split_on_spaces:
        return _table(_delimited_rows(text, separator_of(text) or "\t", path), str(path), has_header)
    if separator := separator_of(text, is_delimited):
        return table_of_text(text, separator, path, has_header)
    rows = _delimited_rows(text, "\t", path) if is_delimited else _lines(text)
    if split_on_spaces:
        rows = [(line, " ".join(cells).split()) for line, cells in rows]
    return _table(rows if split_on_spaces else _keyed(rows), str(path), has_header)


def table_of_text(text: str, separator: str, path: PathLike, has_header: bool | None = None) -> Table:
    # AudioSet's header is the last of the comment lines at the top.
    if (
        (comments := re.match(r"(?:# .*\n)*(# )(.*)\n(.*)", text))
        and len(_cells(comments[2], separator)) == len(_cells(comments[3], separator)) > 1
        and is_header(_cells(comments[2], separator), [_cells(comments[3], separator)])
    ):
        text = text[: comments.start(1)] + text[comments.end(1) :]
    return _table(_delimited_rows(text, separator, path), str(path), has_header)


def _cells(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:10_000]], delimiter=separator, skipinitialspace=True), [])


def separator_of(text: str, is_delimited: bool = True) -> str | None:
    """The separator that splits the first lines most evenly, if one does."""
    if declared := re.match(r'"?sep=(.)', text):
        return declared[1]
    lines = [line for line in text[: 1 << 20].split("\n")[:200] if line.strip() and line[0] != "#"]
    best, best_share = None, 0.5 if is_delimited else 0.7
    for separator in "\t;,|":
        widths = [re.sub(r'"[^"]*"', "", line.lstrip(" ")).count(separator) for line in lines]
        tail = widths[min(len(widths) // 2, _MOST_TITLE_ROWS) :]
        share = sum(map(bool, tail)) / max(len(tail), 1) + 0.1 * (len(set(tail)) == 1)
        share += 0.1 * (len(set(widths)) == 1 and any(widths))  # the header has it too
        # In a plain text file, "tench, Tinca tinca" is one name with a synonym.
        is_synonyms = separator == "," and not is_delimited and ", " in text and _has_text_only(lines[-5:])
        if share > best_share + 0.05 and not is_synonyms:
            best, best_share = separator, share
    return best


def _has_text_only(lines: Sequence[str]) -> bool:
    return all(Column("", [cell.strip()]).is_text for line in lines for cell in line.split(",")[:1])


def _lines(text: str) -> Rows:
    lines = enumerate(map(str.strip, text.split("\n")), 1)
    return [(number, [line]) for number, line in lines if line and not line.startswith("# ")]


def _delimited_rows(text: str, separator: str, path: PathLike) -> Rows:
    reader = csv.reader(StringIO(text), delimiter=separator, skipinitialspace=True)
    try:
        rows = [(reader.line_num, [from_spreadsheet_text(cell.strip()) for cell in row]) for row in reader]
    except csv.Error as error:
        raise InputError(f"{path}, line {reader.line_num}: {error}. Is a quote left open?") from None
    if text.count('"') % 2 and rows and "\n" in rows[-1][1][-1]:
        raise InputError(f"{path}: the quote before {rows[-1][1][-1][:20]!r} is never closed.")
    return [(line, row) for line, row in rows if any(row) and not row[0].startswith(("sep=", "# "))]


def _sheet_rows(path: PathLike) -> Rows:
    from openpyxl import load_workbook
    from openpyxl.utils.exceptions import InvalidFileException

    try:
        book = load_workbook(path, read_only=True, data_only=True)
    except (BadZipFile, InvalidFileException, KeyError) as error:
        raise InputError(f"{path} is not a workbook ({error}). Save it again as .xlsx or .csv.") from None
    sheets = []
    for sheet in book.worksheets:
        sheet.reset_dimensions()  # the stated size is often wrong, and may be enormous
        rows = enumerate(([cell_text(value) for value in row] for row in sheet.values), 1)
        sheets.append([(line, row) for line, row in rows if any(row)])
    book.close()
    # The table is on the first sheet that is more than a page of notes.
    longest = max(map(len, sheets))
    return next(rows for rows in sheets if 4 * len(rows) >= longest)


def _keyed(rows: Rows) -> Rows:
    """Lines such as `1 dog`, `n01440764 : tench` or `dog 1`, split into key and name."""
    if any(len(cells) > 1 for _, cells in rows):
        return rows
    for pattern in _KEYED_LINES:
        matches = [pattern.fullmatch(cells[0][:2000]) for _, cells in rows]
        skipped = next((n for n, match in enumerate(matches) if match), len(rows))
        body = [match for match in matches[skipped:] if match]
        if skipped > min(_MOST_TITLE_ROWS, len(body) - 1) or len(body) < len(rows) - skipped:
            continue
        keys = Column("", [match["key"] for match in body])
        names = Column("", [match["name"].rstrip(",").strip("'\"") for match in body])
        # "Boeing 747" and "2012 Tesla" keep their numbers; so do "room 1" and "room 2".
        is_index = keys.is_integer and keys.is_unique and min(keys.integers) <= 1
        if (is_index or keys.is_id) and 2 * len(names.values) > len(body):
            return [(row[0], [k, n]) for row, k, n in zip(rows[skipped:], keys.cells, names.cells, strict=True)]
    return rows


def _table(rows: Rows, source: str, has_header: bool | None = None) -> Table:
    if not rows:
        raise InputError(f"{source} has no rows.")
    start = _first_row(rows, source) if has_header is None else 0
    cells = [row for _, row in rows[start:]]
    has_header = is_header(cells[0], cells[1:]) if has_header is None else has_header
    if len(cells) == has_header:
        raise InputError(f"{source} has a header but no rows.")
    width = max(map(len, cells))
    header = cells[0] + [""] * width if has_header else [""] * width
    above = rows[start - 1][1] + [""] * width if start else [""] * width
    padded = (row + [""] * (width - len(row)) for row in cells[has_header:])
    filled = [(n, column) for n, column in enumerate(zip(*padded, strict=True)) if any(column) or header[n]]
    columns = [Column(header[n] or str(place), column, n) for place, (n, column) in enumerate(filled, 1)]
    lines = [line for line, _ in rows[start + has_header :]]
    return Table(source, columns, lines, has_header, [above[n] for n, _ in filled])


def _first_row(rows: Rows, source: str) -> int:
    """Where the table starts, below any title, export details or row of group names."""
    cells = [row for _, row in rows[: _MOST_TITLE_ROWS + 200]]
    filled = [sum(map(bool, row)) for row in cells]
    first_rows = range(min(len(rows), _MOST_TITLE_ROWS))
    gap = next((n for n in first_rows[1:] if rows[n][0] > rows[n - 1][0] + 1), 0)  # the row after a blank line
    if headers := _header_rows(cells, filled, gap):
        return gap if gap in headers and gap else max(headers, key=lambda n: filled[n])
    if not gap or gap > len(rows) - gap:
        stands_alone = filled[0] == 1 and min(filled[1:], default=0) > 1
        is_title = stands_alone and len(cells[0][0].split()) > 1
        return 1 if is_title else 0
    if max(filled[:gap]) < min(filled[gap:]) or any(row[0].endswith(":") for row in cells[:gap]):
        return gap
    longest = max(len(row[0].split()) for row in cells[gap:])
    if gap == 1 and len(cells[0][0].split()) > longest and len(rows) > 3:
        raise InputError(
            f"{source}, line {rows[0][0]}: {cells[0][0]!r} may be a title or a label. "
            "Remove it if it is a title, or else the blank line after it."
        )
    return 0


def _header_rows(cells: list[list[str]], filled: list[int], gap: int) -> list[int]:
    """The first rows that hold titles, are as full as most rows, and stand where a table may start."""
    usual = Counter(reversed(filled)).most_common(1)[0][0]

    def may_start_table(row: int) -> bool:
        has_body = usual > 1 and row < len(cells) - 2
        return row in (0, gap) or has_body or filled[row - 1] < filled[row]

    full_rows = (row for row, count in enumerate(filled[:_MOST_TITLE_ROWS]) if count >= usual)
    return [row for row in full_rows if may_start_table(row) and is_header(cells[row], cells[row + 1 :])]


def is_label_document(data: Any) -> bool:
    """Whether a document is one list of labels, rather than a tree or several lists."""
    if not isinstance(data, Mapping) or any(isinstance(data.get(key), list | dict) for key in _RECORD_LISTS):
        return True
    has_lists = any(isinstance(value, list) for value in data.values())
    has_branches = any(
        isinstance(v, Mapping) and all(isinstance(x, list | dict | None) for x in v.values()) for v in data.values()
    )
    return not (has_branches or (has_lists and Column("", list(map(str, data))).is_text))


def table_of_records(data: Any, source: str) -> Table:
    """A list of names, rows or objects; a mapping from keys to any of those; or a mapping of columns."""
    if isinstance(data, Mapping):
        inner = next((data[key] for key in _RECORD_LISTS if isinstance(data.get(key), list | dict)), None)
        if inner is not None:
            return table_of_records(inner, source)
        if all(isinstance(v, list) for v in data.values()) and Column("", list(map(str, data))).is_text:
            return _of_columns(data, source)
    if not isinstance(data, list | Mapping) or not data:
        raise InputError(f"{source} holds no list of labels.")
    values = list(data.values()) if isinstance(data, Mapping) else data
    records = [
        value if isinstance(value, Mapping) else dict(enumerate(value if isinstance(value, list) else [value], 2))
        for value in values
    ]
    fields = dict.fromkeys(field for record in records for field in record)
    columns: dict[Any, Iterable[Any]] = {field: [record.get(field) for record in records] for field in fields}
    if isinstance(data, Mapping):
        keys = Column("", list(map(str, data)))
        columns = {
            "name" if keys.is_text and "name" not in fields else "index" if keys.is_integer else "key": keys.cells
        } | columns
    numbered = {title if isinstance(title, str) else n: cells for n, (title, cells) in enumerate(columns.items(), 1)}
    return _of_columns(numbered, source)


def _of_columns(columns: Mapping[Any, Iterable[Any]], source: str) -> Table:
    made = [Column(str(title), list(map(cell_text, columns[title])), place) for place, title in enumerate(columns)]
    if not made:
        raise InputError(f"{source} holds no list of labels.")
    return Table(source, made, range(1, len(made[0].cells) + 1), has_header=True)


def cell_text(value: Any) -> str:
    """A value of any type as a spreadsheet would show it."""
    if isinstance(value, str):
        return value.strip()
    if isinstance(value, list | tuple | set | frozenset | np.ndarray):
        items = (item for item in value if not isinstance(item, list | Mapping | np.ndarray))
        return LIST_SEPARATOR.join(map(cell_text, items))
    if isinstance(value, bool | np.bool_) or (isinstance(value, float | np.floating) and value.is_integer()):
        return str(int(value))
    is_missing = value is None or isinstance(value, Mapping | bytes) or value != value
    return "" if is_missing else str(value)
