"""Working on a large array a few rows at a time."""

import os
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_USUAL_CELLS = 1 << 24
_MOST_THREADS = 4
"""Each holds a block of its own, and more would mostly wait for memory."""


def blocks(rows: int, columns: int, cells: int = _USUAL_CELLS) -> Iterator[slice]:
    """Slices of the rows of a matrix, each small enough to hold in memory."""
    step = max(1, cells // max(columns, 1))
    return (slice(start, min(start + step, rows)) for start in range(0, rows, step))


def in_threads(function: Callable[[Item], Result], items: Iterable[Item]) -> Iterator[Result]:
    """`map`, on several cores. SciPy's sparse products use one core each, but let other threads run."""
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as threads:
        yield from threads.map(function, items)
