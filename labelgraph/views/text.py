"""Plain text for the terminal."""

import re
from collections.abc import Iterable, Sequence

_CONTROL = re.compile("[\0-\x1f\x7f-\x9f]")


def printable(text: object) -> str:
    """Text that can't move the cursor or colour the terminal."""
    return _CONTROL.sub(lambda match: repr(match[0])[1:-1], str(text))


def aligned(rows: Iterable[Sequence[object]], indent: str = "") -> str:
    """Columns two spaces apart. A column of numbers is set to the right.

    >>> print(aligned([("layer", "nodes"), ("labels", 1200)]))
    layer   nodes
    labels  1,200
    """
    table = [[f"{cell:,}" if isinstance(cell, int) else printable(cell) for cell in row] for row in rows]
    columns = []
    for cells in zip(*table, strict=True):
        width = max(map(len, cells))
        is_numbers = all(re.fullmatch(r"[-+\d,. ±]*", cell) for cell in cells[1:] or cells)
        columns.append([cell.rjust(width) if is_numbers else cell.ljust(width) for cell in cells])
    return "\n".join(indent + "  ".join(row).rstrip() for row in zip(*columns, strict=True))
