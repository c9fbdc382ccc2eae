"""Labels as a file gives them, before they are matched to a graph."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse, vstack

from labelgraph.blocks import blocks
from labelgraph.errors import InputError
from labelgraph.graph.structure import row_of
from labelgraph.readers.reading import ReadOptions
from labelgraph.readers.samples.cells.marks import mark_meanings, meanings_note, stated_mark

MAX_CLASS_NUMBER = (1 << 31) - 1

_BLOCK_CELLS = 1 << 22


@dataclass(frozen=True)
class Targets:
    matrix: csr_array
    """Rows × the file's labels: 1, a soft value, NaN for unknown, or a stored 0 where absence needs saying."""
    names: Sequence[str] | None = None
    """What the columns mean. None if they are class numbers."""
    has_all_columns: bool = True
    """Whether the columns are the file's vocabulary. If not, they are just the labels that occur."""
    ids: Sequence[str] | None = None
    is_incomplete: NDArray[np.bool_] | None = None
    """The rows in which a label is unknown unless it is stored."""
    lines: Sequence[int] | NDArray[np.int64] | None = None
    """Each row's line in the file. Empty for frames, which have none."""
    notes: Sequence[str] = ()

    def place(self, entry: int) -> str:
        """Where a stored value stands, for a message."""
        row = row_of(entry, self.matrix.indptr)
        if self.lines is None:
            return f"row {row}"
        return f"line {self.lines[row]}" if len(self.lines) else "in an interval"

    @classmethod
    def of_numbers(cls, numbers: NDArray[Any], starts: NDArray[Any], source: str, names: Any = None) -> "Targets":
        """Row `i` has the labels `numbers[starts[i]:starts[i + 1]]`."""
        limit = len(names) if names is not None else MAX_CLASS_NUMBER
        with np.errstate(invalid="ignore"):
            whole = numbers.astype(np.int64)
        if len(bad := np.flatnonzero((whole < 0) | (whole >= limit) | (whole != numbers))):
            number = numbers[bad[0]]
            fault = "is no class number" if names is None else f"is not a class number from 0 to {limit - 1:,}"
            raise InputError(
                f"{source}, row {row_of(bad[0], starts)}: the label {number} {fault}. "
                f"If it marks a row without labels, pass --unknown {number} or --absent {number}."
            )
        shape = len(starts) - 1, limit if names is not None else int(whole.max(initial=0)) + 1
        matrix = csr_array((np.ones(len(whole), np.float32), whole, starts.astype(np.int64)), shape=shape)
        matrix.sum_duplicates()
        matrix.data[:] = 1
        return cls(matrix, names, has_all_columns=names is not None)

    @classmethod
    def of_sets(cls, sets: Sequence[Sequence[str]], source: str) -> "Targets":
        """From each row's names or ids."""
        columns: dict[str, int] = {}
        numbers = [columns.setdefault(label, len(columns)) for labels in sets for label in labels]
        starts = np.cumsum([0, *map(len, sets)])
        targets = cls.of_numbers(np.array(numbers, np.int64), starts, source, list(columns))
        return replace(targets, has_all_columns=False)

    @classmethod
    def of_array(cls, labels: Any, source: str, names: Any = None, options: ReadOptions | None = None) -> "Targets":
        """From a class number for each row, or from a dense or sparse matrix."""
        options = options or ReadOptions()
        if labels.ndim not in (1, 2) or labels.dtype.kind not in "biuf":
            raise InputError(f"{source}: labels are class numbers or a matrix, not {labels.dtype} {labels.shape}.")
        if labels.ndim == 1:
            return cls._of_classes(np.asarray(labels[:]), source, names, options)
        if names is not None and len(names) != labels.shape[1]:
            raise InputError(f"{source} has {labels.shape[1]} label columns, but {len(names)} label names.")
        matrix, notes = _with_meanings(_sparse(labels), source, options)
        return cls(matrix, names, notes=notes)

    @classmethod
    def _of_classes(cls, numbers: NDArray[Any], source: str, names: Any, options: ReadOptions) -> "Targets":
        distinct, codes = np.unique(numbers, return_inverse=True)
        stated = [stated_mark(str(number), options) for number in distinct.tolist()]
        is_absent = np.array([mark == 0 for mark in stated], bool)[codes]
        is_unknown = (np.array([mark is not None for mark in stated], bool)[codes] | np.isnan(numbers)) & ~is_absent
        has_class = ~(is_absent | is_unknown)
        targets = cls.of_numbers(numbers[has_class], np.r_[0, np.cumsum(has_class)], source, names)
        return replace(targets, is_incomplete=is_unknown if is_unknown.any() else None)


def _sparse(labels: Any) -> csr_array:
    if issparse(labels):
        matrix = csr_array(labels, dtype=np.float32, copy=True)
        matrix.sum_duplicates()
        matrix.eliminate_zeros()
        return matrix
    parts = [_sparse_block(labels[block]) for block in blocks(len(labels) or 1, labels.shape[1], _BLOCK_CELLS)]
    return csr_array(vstack(parts, format="csr"))


def _sparse_block(block: NDArray[Any]) -> csr_array:
    rows, columns = np.divmod(np.flatnonzero(block != 0), max(block.shape[1], 1))
    starts = np.searchsorted(rows, np.arange(len(block) + 1))
    return csr_array((block[rows, columns].astype(np.float32), columns, starts), shape=block.shape)


def _with_meanings(matrix: csr_array, source: str, options: ReadOptions) -> tuple[csr_array, list[str]]:
    """The matrix with -1 and the user's own marks made plain, and a note on them."""
    values = matrix.data
    if not (options.unknown or options.absent or (values < 0).any() or (values > 1).any()):
        return matrix, []
    distinct, firsts, codes = np.unique(values, return_index=True, return_inverse=True)
    cells = [str(value).removesuffix(".0") for value in distinct]
    zero = ["0"] if matrix.nnz < matrix.shape[0] * matrix.shape[1] else []
    meanings = mark_meanings(
        cells + zero, options, lambda cell: f"{source}, row {row_of(firsts[cells.index(cell)], matrix.indptr)}"
    )
    matrix.data = np.array([meanings[cell] for cell in cells], np.float32)[codes]
    if meanings.get("0", 0) != 0:
        dense, stored = np.full(matrix.shape, np.nan, np.float32), matrix.tocoo()
        dense[stored.row, stored.col] = stored.data
        matrix = _sparse(dense)
    matrix.eliminate_zeros()
    return matrix, meanings_note(meanings)
