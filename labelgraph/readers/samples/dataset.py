"""What every reader of features or annotations returns."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse, vstack

from labelgraph.errors import InputError
from labelgraph.graph.structure import row_of
from labelgraph.readers.text.decoding import folded

MAX_CLASS_NUMBER = 1 << 24

_BYTE_VALUES = (np.arange(256) * (4 / 255) + (4 / 512 - 2)).astype(np.float32)
_TRAINING = ("train", "training", "trainval", "baltrain")
_VALIDATION = ("val", "valid", "validation", "dev")
_TEST = ("test", "testing", "eval", "evaluation")
_BLOCK_CELLS = 1 << 22


@dataclass
class Targets:
    """Label sets as the file gives them, before they are matched to a graph."""

    matrix: csr_array
    """Rows × the file's labels: 1, a soft value, or NaN for unknown."""
    names: Sequence[str] | None = None
    """What the columns mean. None if they are positions."""
    has_all_columns: bool = True
    """False for lists of numbers, whose matrix ends at the largest one seen."""
    ids: Sequence[str] | None = None

    @classmethod
    def of_numbers(cls, numbers: NDArray[Any], starts: NDArray[Any], source: str, names: Any = None) -> "Targets":
        """Row `i` has the labels `numbers[starts[i]:starts[i + 1]]`."""
        limit = len(names) if names is not None else MAX_CLASS_NUMBER
        with np.errstate(invalid="ignore"):
            whole = numbers.astype(np.int64)
        if len(bad := np.flatnonzero((whole < 0) | (whole >= limit) | (whole != numbers))):
            row = row_of(bad[0], starts)
            raise InputError(
                f"{source}, row {row}: the label {numbers[bad[0]]} is not a class number from 0 to {limit - 1:,}."
            )
        shape = len(starts) - 1, limit if names is not None else int(whole.max(initial=0)) + 1
        matrix = csr_array((np.ones(len(whole), np.float32), whole, starts.astype(np.int64)), shape=shape)
        matrix.sum_duplicates()
        matrix.data[:] = 1
        return cls(matrix, names, has_all_columns=names is not None)

    @classmethod
    def of_sets(cls, sets: Iterable[Iterable[Any]], source: str) -> "Targets":
        """From each row's names or ids."""
        columns: dict[str, int] = {}
        numbers, starts = [], [0]
        for labels in sets:
            numbers += [columns.setdefault(str(label), len(columns)) for label in labels]
            starts.append(len(numbers))
        targets = cls.of_numbers(np.array(numbers, np.int64), np.array(starts), source, list(columns))
        return cls(targets.matrix, targets.names, has_all_columns=False)

    @classmethod
    def of_array(cls, labels: Any, source: str, names: Any = None) -> "Targets":
        """From a class number or name for each row, or from a dense or sparse matrix."""
        if labels.ndim == 1:
            values = np.asarray(labels[:])
            if values.dtype.kind in "USO":
                return cls.of_sets(values.astype(str)[:, None], source)
            return cls.of_numbers(values, np.arange(len(values) + 1), source, names)
        if labels.ndim != 2 or labels.dtype.kind not in "biuf":
            raise InputError(f"{source}: labels are class numbers or a matrix, not {labels.dtype} {labels.shape}.")
        if issparse(labels):
            matrix = csr_array(labels, dtype=np.float32, copy=True)
        else:
            step = max(1, _BLOCK_CELLS // max(labels.shape[1], 1))
            parts = [csr_array(labels[at : at + step].astype(np.float32)) for at in range(0, len(labels) or 1, step)]
            matrix = csr_array(vstack(parts))
        matrix.eliminate_zeros()
        if len(bad := np.flatnonzero((matrix.data < 0) | (matrix.data > 1))):
            row = row_of(bad[0], matrix.indptr)
            raise InputError(
                f"{source}, row {row}: the label matrix holds {matrix.data[bad[0]]:g}. "
                "Use 1 for present, 0 for absent and NaN for unknown."
            )
        if names is not None and len(names) != matrix.shape[1]:
            raise InputError(f"{source} has {matrix.shape[1]} label columns, but {len(names)} label names.")
        return cls(matrix, names)


@dataclass
class Dataset:
    source: str
    features: Any = None
    """Indexed by an array of rows, gives (rows, width). For sequences, indexed by one row, gives (time, width)."""
    targets: Targets | None = None
    width: int = 0
    lengths: NDArray[np.int64] | None = None
    """For sequences, the frames in each."""
    is_per_frame: bool = False
    """Whether the targets have a row for each frame."""
    is_test: NDArray[np.bool_] | None = None
    sample_names: Sequence[str] | None = None
    feature_names: Sequence[str] | None = None
    is_hierarchical: bool = False
    """Whether the format's own protocol closes labels under their ancestors."""
    has_missing: bool = False
    """Whether the format marks missing features, which are then NaN."""

    def __len__(self) -> int:
        if self.lengths is not None:
            return len(self.lengths)
        return len(self.features) if self.features is not None else self.targets.matrix.shape[0] if self.targets else 0


def as_floats(features: NDArray[Any]) -> NDArray[np.float32]:
    """Features as float32. Bytes are YouTube-8M's and AudioSet's quantised values."""
    return _BYTE_VALUES.take(features) if features.dtype == np.uint8 else features.astype(np.float32, copy=False)


def held_out(splits: Sequence[str], source: str, training: str | None = None) -> NDArray[np.bool_]:
    """Which rows are not for training, from each row's split. `training` names the split that is."""
    present = {split: folded(split) for split in set(splits)}
    wanted: list[tuple[str, ...]]
    if training is not None:
        wanted = [(folded(training),)]
    else:  # THUMOS trains on its validation videos
        wanted = [(*_TRAINING, "0", "false"), _VALIDATION, ()]
        if unknown := sorted(set(present.values()) - {*_TRAINING, *_VALIDATION, *_TEST, "0", "1", "true", "false"}):
            raise InputError(f"{source}: is the split {unknown[0]!r} for training? Name the one that is with --split.")
    for names in wanted:
        if not names or set(names) & set(present.values()):
            return np.array([present[split] not in names for split in splits], bool)
    raise InputError(f"{source} has no split {training!r}. It has: {', '.join(sorted(present))}.")
