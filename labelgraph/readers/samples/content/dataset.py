"""What every reader of features or annotations returns."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelgraph.errors import InputError
from labelgraph.graph.annotations import Annotations
from labelgraph.graph.structure import ranges
from labelgraph.readers.reading import Reading
from labelgraph.readers.samples.cells.series import Series
from labelgraph.readers.samples.content.request import FeatureColumn
from labelgraph.readers.samples.content.splits import UNMARKED, Splits
from labelgraph.readers.samples.content.targets import Targets

Rows = NDArray[np.int64]


@dataclass
class Dataset:
    source: str
    features: Any = None
    """Indexed by an array of rows, gives (rows, width). For sequences, indexed by one row, gives (time, width)."""
    targets: Targets | None = None
    width: int = 0
    lengths: Rows | None = None
    """For sequences, the frames in each."""
    is_per_frame: bool = False
    """Whether the labels have a row for each frame."""
    splits: Splits | None = None
    sample_names: Sequence[str] | None = None
    keys: Mapping[str, Sequence[str]] = field(default_factory=dict)
    """Each column of ids, by title. Any of them may pair the rows with another file's."""
    groups: NDArray[np.integer] | None = None
    """A number that the rows of one patient or speaker share."""
    feature_columns: Sequence[FeatureColumn] | None = None
    """Where the features have titles."""
    feature_indices: range | None = None
    """For a sparse format that does not state its width: the indices that this file uses."""
    discrete_columns: Sequence[Series] = ()
    """The features that could be the labels in another form."""
    is_hierarchical: bool = False
    """Whether the format's own protocol closes labels under their ancestors."""
    has_missing: bool = False
    """Whether the format marks missing features, which are then NaN."""
    is_paired_by_position: bool = False
    """Whether separate annotations were joined to it with no key."""
    reading: Reading | None = None
    annotations: Annotations | None = None
    """The targets, once they are matched to a graph."""

    def __len__(self) -> int:
        if self.lengths is not None:
            return len(self.lengths)
        if self.features is not None:
            return len(self.features)
        return self.targets.matrix.shape[0] if self.targets else len(self.annotations or ())

    @property
    def row_splits(self) -> Splits:
        return np.full(len(self), UNMARKED) if self.splits is None else self.splits

    def label_rows(self, rows: Rows) -> Rows:
        """The rows of labels that belong to these samples: their own, or their frames'."""
        if not self.is_per_frame or self.lengths is None:
            return rows
        return ranges((np.cumsum(self.lengths) - self.lengths)[rows], self.lengths[rows])

    def note(self, *notes: str, roles: Mapping[str, str] | None = None) -> None:
        """Add to the reading."""
        if old := self.reading:
            self.reading = replace(old, notes=[*old.notes, *notes], columns={**old.columns, **(roles or {})})

    def take(self, rows: Rows) -> "Dataset":
        """Some samples, without labels."""
        return replace(
            self,
            features=_Picked(self.features, rows),
            targets=None,
            annotations=None,
            lengths=None if self.lengths is None else self.lengths[rows],
            splits=None if self.splits is None else self.splits[rows],
            groups=None if self.groups is None else self.groups[rows],
            sample_names=None if self.sample_names is None else [self.sample_names[row] for row in rows],
            keys={},
            discrete_columns=[replace(column, codes=column.codes[rows]) for column in self.discrete_columns],
        )


@dataclass
class _Picked:
    features: Any
    rows: Rows

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, rows: Any) -> Any:
        return self.features[self.rows[rows]]


def is_per_frame(data: Dataset, label_rows: int, label_columns: int = 0, source: str = "") -> bool:
    """Whether so many rows of labels are for the frames. Refuses a count that fits neither those nor the samples."""
    if label_rows == len(data):
        return False
    if data.lengths is not None and label_rows == data.lengths.sum():
        return True
    is_transposed = label_rows == data.width or label_columns == len(data)
    hint = " One of the arrays seems transposed: samples go in rows." if is_transposed else ""
    raise InputError(
        f"{data.source} has features for {len(data):,} samples, but {source and f'{source} has '}labels for "
        f"{label_rows:,}.{hint}{source and ' To pair them by name, give both a column of ids.'}"
    )
