"""Samples whose labels are matched to a graph, in batches."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from labelgraph.errors import InputError
from labelgraph.graph import LabelGraph
from labelgraph.graph.annotations import Annotations
from labelgraph.graph.structure import ranges
from labelgraph.readers.samples.alignment.feature_layout import as_floats
from labelgraph.readers.samples.content.dataset import Dataset
from labelgraph.readers.samples.content.splits import Splits, scored_rows, training_rows, validation_rows
from labelgraph.readers.samples.seen_rows import learned_from, record_of_rows

Rows = NDArray[np.int64]

_BATCH_CELLS = 1 << 22
# For validation.
_USUAL_SHARE, _ENOUGH_ROWS, _ENOUGH_FRAMES, _LEAST_TO_SPLIT = 0.15, 1500, 30_000, 20


class Batch(NamedTuple):
    features: Tensor
    targets: Tensor | None
    """(batch, nodes), or for each frame (batch, time, nodes). NaN is unknown, or padding."""
    lengths: Tensor | None

    def to(self, device: torch.device) -> "Batch":
        # Only CUDA copies pageable memory before it returns. MPS may read it after it is freed.
        is_cuda = torch.device(device).type == "cuda"
        moved = (part if part is None else part.to(device, non_blocking=is_cuda) for part in self)
        return Batch(*moved)  # type: ignore[arg-type]


@dataclass(frozen=True)
class Samples:
    """Some rows of one or more data files. Features stay where they are until a batch needs them."""

    files: Sequence[Dataset]
    targets: Annotations | None
    """For all rows or frames of all files."""
    rows: Rows
    """The chosen rows, counted through all files."""
    layout: dict[str, Any] = field(default_factory=dict)
    """How the data was read, as JSON data. Given to `open_samples`, it has later files read in the same way."""

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, places: Any) -> "Samples":
        return replace(self, rows=self.rows[places])

    @property
    def source(self) -> str:
        return " + ".join(file.source for file in self.files)

    @property
    def own_source(self) -> str:
        """Only the files that the chosen rows are from."""
        return " + ".join(file.source for file, _ in self._rows_by_file())

    @property
    def width(self) -> int:
        return self.files[0].width

    @property
    def is_sequence(self) -> bool:
        return self.files[0].lengths is not None

    @property
    def is_per_frame(self) -> bool:
        return self.files[0].is_per_frame

    @cached_property
    def are_bytes(self) -> bool:
        first = 0 if self.is_sequence else np.zeros(1, int)
        return all(file.features[first].dtype == np.uint8 for file in self.files)

    @cached_property
    def _file_starts(self) -> Rows:
        return np.cumsum([0, *map(len, self.files)])

    @cached_property
    def _all_lengths(self) -> Rows:
        return np.concatenate([np.ones(len(f), int) if f.lengths is None else f.lengths for f in self.files])

    @cached_property
    def _frame_starts(self) -> Rows:
        return np.cumsum(self._all_lengths) - self._all_lengths

    @property
    def lengths(self) -> Rows:
        """The frames of each sample; 1 where the samples are no sequences."""
        return self._all_lengths[self.rows]

    @cached_property
    def names(self) -> list[str]:
        """Each sample's own name, or else its row number."""
        names = [name for file in self.files for name in file.sample_names or map(str, range(len(file)))]
        return [names[row] for row in self.rows]

    @property
    def has_splits(self) -> bool:
        return any(file.splits is not None for file in self.files)

    @property
    def is_hierarchical(self) -> bool:
        """Whether the format's own protocol closes labels under their ancestors."""
        return any(file.is_hierarchical for file in self.files)

    @property
    def has_missing(self) -> bool:
        """Whether a feature may be NaN, for a missing value."""
        return any(file.has_missing for file in self.files)

    @property
    def splits(self) -> Splits:
        return np.concatenate([file.row_splits for file in self.files])[self.rows]

    def for_training(self, split: str | None = None) -> "tuple[Samples, Samples | None]":
        """The rows that the files mark for training, or the named split, and any that they mark for validation."""
        trains, validates = training_rows(self.splits, self.source, split)
        return self[trains], self[validates] if validates.any() else None

    def for_validation(self) -> "Samples":
        """Of a file given for validation: the rows so marked, else those that are not for testing, else all."""
        return self[validation_rows(self.splits)]

    def for_scoring(self, split: str | None = None) -> "Samples":
        """The test rows, or the named split. A file that marks none counts whole."""
        return self[scored_rows(self.splits, self.source, split)]

    def spread(self, most: float) -> Rows:
        """The places of at most so many samples, and at least one, evenly spread."""
        return np.unique(np.linspace(0, len(self) - 1, max(1, int(most))).astype(int))

    def by_file(self) -> "list[Samples]":
        """The chosen rows of each file that has any."""
        file_of = self._file_of(self.rows)
        return [self[file_of == number] for number in np.unique(file_of)]

    def learned_from(self, graph: LabelGraph, records: Any = None) -> str | None:
        """The source that shares a good part of these rows: among `checksums`, or those the graph learned from."""
        sources = (learned_from(graph, file, rows, records) for file, rows in self._rows_by_file())
        return next(filter(None, sources), None)

    def checksums(self, graph: LabelGraph) -> list[dict[str, Any]]:
        """Of a few rows of each file, by which `learned_from` knows them again."""
        return [record_of_rows(graph, f, rows) for f, rows in self._rows_by_file()]

    def _rows_by_file(self) -> Iterator[tuple[Dataset, Rows]]:
        file_of = self._file_of(self.rows)
        for number in np.unique(file_of):
            yield self.files[number], self.rows[file_of == number] - self._file_starts[number]

    def split(self, share: float | None, seed: int) -> "tuple[Samples, Samples | None]":
        """Training and validation rows. Rows that share a video or a patient stay on one side."""
        if share is None:
            enough = _ENOUGH_FRAMES / self.lengths.sum() if self.is_per_frame else _ENOUGH_ROWS / len(self)
            share = min(_USUAL_SHARE, max(enough, 1 / len(self))) if len(self) >= _LEAST_TO_SPLIT else 0
        groups = self._groups()
        count = int(groups.max()) + 1
        is_held = (np.random.default_rng(seed).permutation(count) < min(round(share * count), count - 1))[groups]
        return (self[~is_held], self[is_held]) if is_held.any() else (self, None)

    def _groups(self) -> Rows:
        if all(file.groups is not None for file in self.files):
            ids = np.concatenate([file.groups for file in self.files])[self.rows]
        elif all(file.sample_names for file in self.files):
            ids = np.array(self.names)
        else:
            return np.arange(len(self))
        return np.unique(ids, return_inverse=True)[1]

    def annotations(self, places: Any = slice(None)) -> Annotations:
        """A row for each chosen sample, or for each of their frames."""
        if self.targets is None:
            raise InputError(
                f"{self.source} has no labels. Pass them with --annotations, or name their column with --role "
                "COLUMN=labels."
            )
        return self.targets[self.target_rows(places)]

    def target_rows(self, places: Any = slice(None)) -> Rows:
        """Where the chosen samples, or their frames, are in `targets`."""
        rows = self.rows[places]
        return ranges(self._frame_starts[rows], self._all_lengths[rows]) if self.is_per_frame else rows

    def batches(self, outputs: int = 1) -> Iterator[Rows]:
        """The places of all samples, in order, in batches that fit in memory with `outputs` scores a frame."""
        cells = (self.lengths + self.lengths.max()) // 2 * max(self.width, outputs)
        bounds = np.flatnonzero(np.diff(np.cumsum(cells) // _BATCH_CELLS)) + 1
        return iter(np.split(np.arange(len(self)), bounds))

    def batch(self, places: Rows, starts: Rows | None = None, time: int | None = None, labelled: bool = True) -> Batch:
        """For sequences, `time` frames from each start, padded with zeros. Default: whole, padded to the longest."""
        rows = self.rows[places]
        file_of = self._file_of(rows)
        local = rows - self._file_starts[file_of]
        starts = np.zeros(len(rows), int) if starts is None else starts
        lengths = self._all_lengths[rows] - starts
        time = time or int(lengths.max())
        lengths = lengths.clip(max=time)
        features = (
            self._frames(file_of, local, starts, lengths, time) if self.is_sequence else self._rows(file_of, local)
        )
        self._check_finite(features, file_of, local)
        targets = self._targets(rows, starts, lengths, time) if labelled else None
        return Batch(
            torch.from_numpy(features),
            None if targets is None else torch.from_numpy(targets),
            torch.from_numpy(lengths) if self.is_sequence else None,
        )

    def _file_of(self, rows: Rows) -> Rows:
        return np.searchsorted(self._file_starts, rows, side="right") - 1

    def _targets(self, rows: Rows, starts: Rows, lengths: Rows, time: int) -> NDArray[np.float32] | None:
        if self.targets is None or not self.is_per_frame:
            return None if self.targets is None else self.targets.toarray(rows)
        frames = self.targets.toarray(ranges(self._frame_starts[rows] + starts, lengths))
        targets = np.full((len(rows), time, frames.shape[1]), np.nan, np.float32)
        targets[np.arange(time) < lengths[:, None]] = frames
        return targets

    def _rows(self, file_of: Rows, local: Rows) -> NDArray[np.float32]:
        if len(self.files) == 1:
            return as_floats(self.files[0].features[local])
        parts = [as_floats(self.files[number].features[local[file_of == number]]) for number in np.unique(file_of)]
        return np.concatenate(parts)[np.argsort(np.argsort(file_of, kind="stable"))]

    def _frames(self, file_of: Rows, local: Rows, starts: Rows, lengths: Rows, time: int) -> NDArray[np.float32]:
        features = np.zeros((len(local), time, self.width), np.float32)
        whole = self.files[file_of[0]].features
        if isinstance(whole, np.ndarray) and whole.shape[1] >= time and not starts.any() and len(self.files) == 1:
            features[:] = as_floats(whole[local, :time])  # many short clips in one array
            features[np.arange(time) >= lengths[:, None]] = 0
            return features
        for place, (file, row, start, length) in enumerate(zip(file_of, local, starts, lengths, strict=True)):
            features[place, :length] = as_floats(self.files[file].features[row][start : start + length])
        return features

    def _check_finite(self, features: NDArray[np.float32], file_of: Rows, local: Rows) -> None:
        if self.are_bytes or np.isfinite(features).all():
            return
        may_lack = np.array([file.has_missing for file in self.files])[file_of]
        by_row = features.reshape(len(features), -1)
        is_bad = np.isinf(by_row).any(axis=1) | (np.isnan(by_row).any(axis=1) & ~may_lack)
        if is_bad.any():
            place = int(is_bad.argmax())
            file = self.files[file_of[place]]
            name = f" ({file.sample_names[local[place]]})" if file.sample_names else ""
            raise InputError(
                f"{file.source}, row {local[place]}{name}: a feature is NaN or infinite. Mend or remove the row."
            )

    def checksum(self) -> str:
        """Of all features and targets, read once through."""
        digest = hashlib.sha256()
        for places in self.batches():
            features = self.batch(places, labelled=False).features.numpy()
            for array in (features, self.lengths[places]):
                digest.update(np.ascontiguousarray(array).data)
        for file in self.files:
            if (stated := file.annotations) is not None:
                values = stated.values
                for array in (values.indptr, values.indices, values.data, stated.vocabularies, stated.vocabulary_of):
                    digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()
