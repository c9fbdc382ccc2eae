"""Class-attribute matrices: bare numbers, or a table with names for its rows or columns."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelgraph.errors import InputError
from labelgraph.readers.reading import Reading
from labelgraph.readers.samples.storage import read_npy
from labelgraph.readers.tables.frames import is_frame
from labelgraph.readers.tables.table import Column, Table
from labelgraph.readers.tables.tabular import read_table
from labelgraph.readers.text.decoding import suffix_of

_WORDS = {"true": "1", "yes": "1", "false": "0", "no": "0"}


def read_attribute_matrix(source: Any) -> tuple[NDArray[np.float32], Sequence[str] | None, Sequence[str] | None]:
    """The values, and the names of the rows and of the columns where the source has them."""
    if not (isinstance(source, str | os.PathLike) or is_frame(source)):
        return np.atleast_2d(np.asarray(source, np.float32)), None, None
    if not is_frame(source) and suffix_of(source) == ".npy":
        return read_attribute_matrix(read_npy(source)[:])
    table = read_table(source, split_on_spaces=True)
    columns = [column for column in table.columns if _holds_values(column) and column.key not in ("id", "index")]
    if not columns:
        raise InputError(f"{table.source} has no columns of numbers.")
    names = next((column for column in table.columns if not _holds_values(column) and column.is_unique), None)
    roles = {c.title: "attribute" if c in columns else "name" if c is names else "left out" for c in table.columns}
    Reading(table.source, "attribute matrix", table.has_header, roles).state()
    values = np.array([_numbers(table, column) for column in columns], np.float32).T
    return values, names.cells if names else None, [column.title for column in columns] if table.has_header else None


def _holds_values(column: Column) -> bool:
    return 2 * sum(cell.lower() in _WORDS or Column("", [cell]).is_number for cell in column.cells) >= len(column.cells)


def _numbers(table: Table, column: Column) -> list[float]:
    """A blank is unknown under a header. In a bare matrix, it means that a row is short."""
    numbers = []
    for line, cell in zip(table.lines, column.cells, strict=True):
        text = cell.lower().replace(",", ".") or ("nan" if table.has_header else "")
        try:
            numbers.append(float(_WORDS.get(text, text)))
        except ValueError:
            raise InputError(f"{table.source}, line {line}: {cell!r} under {column.title!r} is no number.") from None
    return numbers
