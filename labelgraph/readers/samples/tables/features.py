"""A table's columns as features: numbers as they are, truth values as 0 and 1, and categories one-hot."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from labelgraph.errors import InputError
from labelgraph.readers.samples.cells.marks import MISSING, TRUTH_WORDS
from labelgraph.readers.samples.cells.series import LongTable, Measurement, Series
from labelgraph.readers.samples.cells.spelled_numbers import is_number, number_of, refusal
from labelgraph.readers.samples.content.request import FeatureColumn
from labelgraph.readers.samples.storage import Array, spooled

MAX_CATEGORIES = 1000

_USUAL_CATEGORIES, _FEW_CATEGORIES = 100, 5
_BLOCK_CELLS = 1 << 21
_VECTOR = re.compile(r"[\[(]?(?:\s*[-+]?(?:[\d.]+(?:[eE][-+]?\d+)?|nan)\s*(?:[|;,\s]|[\])]?$))++")


@dataclass(frozen=True)
class _Encoded:
    column: Series
    rows: NDArray[np.float32]
    """The features of each distinct value."""
    encoding: int | list[str]


def is_usable(column: Series) -> bool:
    """Whether a column can be a feature. Free text, and a column with nothing in it, can't."""
    filled = [value for value in column.values[: _USUAL_CATEGORIES + 2] if not _is_missing(value)]
    repeats = len(filled) <= _FEW_CATEGORIES or 2 * len(filled) <= len(column.codes)
    return bool(filled) and (
        _is_numeric(column) or _is_vectors(column) or (repeats and len(filled) <= _USUAL_CATEGORIES)
    )


def table_features(
    table: LongTable, columns: Sequence[Series | Measurement], is_category: Sequence[bool | None]
) -> tuple[Array, list[FeatureColumn]]:
    """The matrix, and what its columns are. Where `is_category` is None, the cells decide."""
    parts = [
        column if isinstance(column, Measurement) else _encoded(table, column, stated)
        for column, stated in zip(columns, is_category, strict=True)
    ]
    encodings = [len(part.places) if isinstance(part, Measurement) else part.encoding for part in parts]
    described = list(map(FeatureColumn, unique_titles([column.title for column in columns]), encodings))
    starts = np.cumsum([0, *(len(column.parts) for column in described)])
    measured = [
        (part.places, start) for part, start in zip(parts, starts, strict=False) if isinstance(part, Measurement)
    ]
    sources = [place for places, _ in measured for place in places]
    if len(sources) == starts[-1] == table.measurements.shape[1]:
        whole = table.measurements
        return np.ascontiguousarray(whole) if isinstance(whole, np.ndarray) else whole, described
    destinations = [start + n for places, start in measured for n in range(len(places))]

    def blocks() -> Iterator[NDArray[np.float32]]:
        step = max(1, _BLOCK_CELLS // starts[-1])
        for rows in (slice(first, min(first + step, len(table))) for first in range(0, len(table), step)):
            block = np.empty((starts[-1], rows.stop - rows.start), np.float32)
            block[destinations] = table.measurements[rows].T[sources]
            for part, start, end in zip(parts, starts, starts[1:], strict=False):
                if isinstance(part, _Encoded):
                    block[start:end] = part.rows.T.take(part.column.codes[rows], axis=1)
            yield block.T

    return spooled(blocks(), int(starts[-1])), described


def unique_titles(titles: Sequence[str]) -> list[str]:
    """As pandas has it: `x`, `x.1`, `x.2`."""
    seen: Counter[str] = Counter()
    unique = []
    for title in map(str, titles):
        unique.append(f"{title}.{seen[title]}" if seen[title] else title)
        seen[title] += 1
    return unique


def _encoded(table: LongTable, column: Series, is_category: bool | None) -> _Encoded:
    if not is_category and _is_vectors(column):
        return _vectors(table, column)
    if is_category is False or (is_category is None and _is_numeric(column)):
        return _Encoded(column, _numbers(table, column)[:, None], 1)
    words = [None if _is_missing(value) else value.casefold() for value in column.values]
    categories = sorted(set(filter(None, words)))
    if len(categories) > MAX_CATEGORIES:
        raise InputError(
            f"{table.source}: {column.title!r} has {len(categories):,} categories, over the limit of "
            f"{MAX_CATEGORIES:,}. Turn it into numbers first, or pass --role {column.title}=ignore."
        )
    rows = np.array([[np.nan if word is None else word == category for category in categories] for word in words])
    return _Encoded(column, rows.astype(np.float32), categories)


def _is_missing(value: str) -> bool:
    return not value or value.lower() in MISSING


def _is_numeric(column: Series) -> bool:
    """Whether the column has truth values, or mostly numbers. Then a slip gets a message."""
    if column.is_integer:
        return True
    is_truth = all(_is_missing(value) or value.lower() in TRUTH_WORDS for value in column.values)
    has_both_letters = any(len(value) > 1 for value in column.values) or len(column.values) > 1  # a lone F is female
    return (is_truth and has_both_letters) or column.share(
        lambda cell: is_number(cell) and not _is_missing(cell)
    ) >= 0.5


def _is_vectors(column: Series) -> bool:
    first = next(filter(None, column.values), "")
    return not is_number(first) and bool(_VECTOR.fullmatch(first)) and len(_parts(first)) > 1


def _parts(cell: str) -> list[str]:
    return re.findall(r"[^\s|;,\[\]()]+", cell)


def _vectors(table: LongTable, column: Series) -> _Encoded:
    width = len(_parts(next(filter(None, column.values))))
    rows = np.full((len(column.values), width), np.nan, np.float32)
    for row, value in zip(rows, column.values, strict=True):
        try:
            row[:] = np.array(_parts(value), np.float32).reshape(width) if value else np.nan
        except ValueError:
            raise InputError(
                f"{table.place(column, value)}: {value[:30]!r} is not a list of {width} numbers, as the first is. "
                f"Mend it, or pass --role {column.title}=ignore."
            ) from None
    return _Encoded(column, rows, width)


def _numbers(table: LongTable, column: Series) -> NDArray[np.float32]:
    if table.decimal_mark != ",":
        with suppress(ValueError):
            return np.array(list(map(float, column.values)), np.float32)
    numbers = []
    for value in column.values:
        try:
            numbers.append(
                TRUTH_WORDS[word] if (word := value.lower()) in TRUTH_WORDS else number_of(value, table.decimal_mark)
            )
        except ValueError as error:
            raise InputError(f"{table.place(column, value)}: {refusal(error, value, column.title)}") from None
    return np.array(numbers, np.float32)
