"""Columns that name or count the samples, and so must not become features."""

import re
from collections.abc import Sequence

import numpy as np

from labelgraph.readers.samples.cells.series import LongTable, Series
from labelgraph.readers.samples.cells.spelled_numbers import is_number
from labelgraph.readers.samples.cells.titles import SAMPLE_TITLES
from labelgraph.readers.samples.content.pairing import ROW_INDEX
from labelgraph.readers.samples.tables.features import is_usable

_LEAST_ROWS = 20
"""In fewer rows, cells may all differ or rise by chance."""
_LEAST_GROUPS = 20
"""With fewer, keeping each group whole would leave too coarse a choice of validation rows."""
_FILE_NAME = re.compile(r".+\.[A-Za-z][A-Za-z\d]{1,3}")
_PLAIN_TITLES = ("id", "ids")


def is_id(column: Series, table: LongTable, has_features: bool) -> bool:
    if column.is_zero_or_one and not column.is_unique:  # `video` and `index` may be words of a text
        return False
    is_text = not column.is_integer and column.share(is_number, most=20) < 0.5
    if column.title.is_id:
        is_measured = not column.is_integer and column.share(lambda cell: "." in cell and is_number(cell)) > 0.5
        return not is_measured or column.title.key in _PLAIN_TITLES
    if column.title.is_row_index:
        return is_text or column.is_integer
    if not (has_features or table.has_header) and column is table.columns[0]:  # what else would stand before labels?
        return column.is_unique if column.is_integer else is_text and (_is_one_word(column) or _has_file_names(column))
    if is_text:
        return _names_rows(column, table)
    return column.is_integer and column.is_unique and (column.title.is_counter or _counts_rows(column))


def key_title(column: Series) -> str:
    """What the column is called among a data set's keys."""
    return ROW_INDEX if column.title.is_row_index and column.is_integer else column.title.key


def name_column(ids: Sequence[Series], may_repeat: bool) -> Series | None:
    """The id that names the samples. One that repeats does so only by its title, its cells or `may_repeat`."""

    def is_name(column: Series) -> bool:
        is_untitled_text = not (column.is_integer or column.title.is_id)
        return column.is_unique or may_repeat or column.title.key in SAMPLE_TITLES or is_untitled_text

    def rank(column: Series) -> tuple[bool, int, bool, bool]:
        key = column.title.key
        place = SAMPLE_TITLES.index(key) if key in SAMPLE_TITLES and key not in _PLAIN_TITLES else len(SAMPLE_TITLES)
        return key_title(column) == ROW_INDEX, place, not column.is_unique, column.is_integer

    return min(filter(is_name, ids), key=rank, default=None)


def group_column(ids: Sequence[Series]) -> Series | None:
    """The patient or speaker, whose rows belong on one side of a split."""
    return next((column for column in ids if column.title.is_person and len(column.values) >= _LEAST_GROUPS), None)


def _names_rows(column: Series, table: LongTable) -> bool:
    is_first = column is table.columns[0]
    if _has_file_names(column):
        return True
    if column.share(lambda cell: "|" in cell or cell[0] == "[") > 0.5:  # lists
        return False
    if is_first and not table.has_header and not is_usable(column):
        return True
    all_differ = column.is_unique and (len(table) >= _LEAST_ROWS or is_first)
    return all_differ and (_is_one_word(column) or column.title.is_counter)


def _is_one_word(column: Series) -> bool:
    return column.share(lambda cell: " " not in cell) > 0.9


def _has_file_names(column: Series) -> bool:
    return any(column.values) and column.share(_FILE_NAME.fullmatch) > 0.9


def _counts_rows(column: Series) -> bool:
    """Whether distinct whole numbers rise from row to row, or leave no gap."""
    if len(column.codes) < _LEAST_ROWS or "" in column.values:
        return False
    numbers = np.array(list(map(float, column.values)))[column.codes]
    return bool((np.diff(numbers) > 0).all() or np.ptp(numbers) == len(numbers) - 1)
