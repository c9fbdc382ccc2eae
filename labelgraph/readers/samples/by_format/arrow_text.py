"""Regular blocks of delimited text, parsed by Arrow where it is installed. Its callers can do without it, slowly."""

from collections.abc import Collection
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

SMALL_TEXT_CHARACTERS = 1 << 18
"""Below this, importing Arrow takes longer than parsing without it."""

Coded = tuple[list[str], NDArray[np.integer]]
"""A column's distinct cells, and each row's place among them."""

# Arrow's own list has entries that start as numbers do, which slows every cell.
_MISSING = ["", "NA", "N/A", "n/a", "null", "NULL", "?"]


class Block(NamedTuple):
    numbers: NDArray[np.float32]
    """Columns × rows."""
    texts: list[Coded]


def read_block(
    text: str, separator: str, width: int, numeric: Collection[int], textual: Collection[int], decimal_mark: str | None
) -> Block | None:
    """The columns at these places. None unless each line is one full row, with numbers where they belong."""
    import pyarrow.csv

    types = {str(place): pyarrow.float32() for place in numeric} | {str(place): pyarrow.string() for place in textual}
    data = text.encode()
    try:
        table = pyarrow.csv.read_csv(
            pyarrow.BufferReader(data),
            pyarrow.csv.ReadOptions(
                column_names=list(map(str, range(width))), block_size=len(data) + 1, use_threads=False
            ),
            pyarrow.csv.ParseOptions(delimiter=separator),
            pyarrow.csv.ConvertOptions(
                column_types=types, include_columns=list(types), null_values=_MISSING, decimal_point=decimal_mark or "."
            ),
        )
    except pyarrow.ArrowInvalid:
        return None
    if table.num_rows != np.count_nonzero(np.frombuffer(data, np.uint8) == ord("\n")):
        return None
    numbers = np.empty((len(numeric), table.num_rows), np.float32)
    for row, place in zip(numbers, numeric, strict=True):
        row[:] = table[str(place)].chunk(0).to_numpy(zero_copy_only=False)
    return Block(numbers, [_coded(table[str(place)].chunk(0)) for place in textual])


def read_pairs(text: str) -> tuple[NDArray[np.int32], NDArray[np.float32]]:
    """Lines of `index:value`. Anything else is a ValueError."""
    import pyarrow.csv

    types = {"index": pyarrow.int32(), "value": pyarrow.float32()}
    pairs = pyarrow.csv.read_csv(
        pyarrow.BufferReader(text.encode()),
        pyarrow.csv.ReadOptions(column_names=list(types), use_threads=False),
        pyarrow.csv.ParseOptions(delimiter=":", quote_char=False),
        pyarrow.csv.ConvertOptions(column_types=types, null_values=[]),
    )
    return pairs["index"].to_numpy(), pairs["value"].to_numpy()


def _coded(cells: Any) -> Coded:
    _, offsets, characters = cells.buffers()
    ends = np.frombuffer(offsets, np.int32, len(cells) + 1)
    if ends[-1] == len(cells) and (ends[1:] > ends[:-1]).all():  # one byte each, as in a 0/1 table: no need to hash
        codes = np.frombuffer(characters, np.uint8, len(cells))
        low, high = int(codes.min()), int(codes.max())
        if high - low <= 1:
            return list(map(chr, range(low, high + 1))), codes - low
    encoded = cells.dictionary_encode()
    return encoded.dictionary.to_pylist(), encoded.indices.to_numpy()
