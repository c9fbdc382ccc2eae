"""A model's scores for a graph's labels."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import issparse

from labelgraph.errors import InputError

_BLOCK_CELLS = 1 << 20
_FIRST_ROWS = 16
_ROUNDING = 1e-6


@dataclass
class Scores:
    """Samples × `graph.labels`. The values may be larger than memory, so they are read a block at a time."""

    values: Any
    source: str
    labels: Sequence[str]
    columns: NDArray[np.intp] | None = None
    """Where each label stands in `values`, unless they are in the graph's order already."""
    sample_names: Sequence[str] | None = None
    rows: NDArray[np.intp] | None = None
    """The rows of `values` that are meant, unless all are."""

    def __len__(self) -> int:
        return self.values.shape[0] if self.rows is None else len(self.rows)

    def subset(self, rows: NDArray[Any]) -> "Scores":
        names = self.sample_names and [self.sample_names[row] for row in rows]
        return replace(self, sample_names=names, rows=rows if self.rows is None else self.rows[rows])

    @property
    def width(self) -> int:
        return len(self.labels)

    def __getitem__(self, rows: Any) -> NDArray[np.float32]:
        """Not a copy: don't write to it."""
        block = self.values[rows if self.rows is None else self.rows[rows]]
        block = np.asarray(block.toarray() if issparse(block) else block, np.float32)
        block = block if self.columns is None else block.take(self.columns, axis=1)
        if block.size and np.isnan(block.max()):
            row, label = np.argwhere(np.isnan(block))[0]
            row = np.arange(len(self))[rows][row]
            sample = f"row {row}" if self.sample_names is None else f"sample {self.sample_names[row]!r}"
            raise InputError(f"{self.source}, {sample}: the score of {self.labels[label]!r} is missing or NaN.")
        return block

    def blocks(self) -> Iterator[tuple[slice, NDArray[np.float32]]]:
        size = max(16, _BLOCK_CELLS // self.width)
        for start in range(0, len(self), size):
            yield slice(start, start + size), self[start : start + size]

    @cached_property
    def are_logits(self) -> bool:
        """Whether any score is no probability."""
        first = self[:_FIRST_ROWS]
        if len(first) > 1 and first.min() >= 0 and np.allclose(first.sum(axis=1), 100, rtol=0.01):
            raise InputError(f"{self.source}: the rows sum to 100, as percentages do. Divide the scores by 100.")
        return any(block.min() < -_ROUNDING or block.max() > 1 + _ROUNDING for _, block in self.blocks())
