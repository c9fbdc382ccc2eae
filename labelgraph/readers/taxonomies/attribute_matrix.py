"""Class-attribute matrices: bare numbers, or a table with names for its rows or columns."""

import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelgraph.errors import InputError
from labelgraph.readers.samples.sample_tables import cell_numbers, is_mostly_numbers
from labelgraph.readers.samples.storage import read_npy
from labelgraph.readers.tables.tabular import read_table
from labelgraph.readers.text.decoding import suffix_of


def read_attribute_matrix(source: Any) -> tuple[NDArray[np.float32], Sequence[str] | None, Sequence[str] | None]:
    """The values, and the names of the rows and of the columns where the source has them."""
    if not isinstance(source, str | os.PathLike):
        return np.atleast_2d(np.asarray(source, np.float32)), None, None
    if suffix_of(source) == ".npy":
        return read_attribute_matrix(read_npy(source)[:])
    table = read_table(source, split_on_spaces=True)
    columns = [column for column in table.columns if is_mostly_numbers(column) and column.key not in ("id", "index")]
    if not columns:
        raise InputError(f"{source} has no columns of numbers.")
    cells = np.array([column.cells for column in columns], object).T
    names = next((column.cells for column in table.columns if not is_mostly_numbers(column) and column.is_unique), None)
    values = cell_numbers(cells, columns, table.lines, table.source, empty="nan" if table.has_header else "")
    return values, names, [column.title for column in columns] if table.has_header else None
