"""Samples whose labels are matched to a graph, in batches."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array
from torch import Tensor

from labelgraph.errors import InputError
from labelgraph.graph import LabelGraph
from labelgraph.graph.structure import ranges
from labelgraph.readers.samples.dataset import Dataset, as_floats

Rows = NDArray[np.int64]

_BATCH_CELLS = 1 << 22
# For validation.
_USUAL_SHARE, _ENOUGH_ROWS, _ENOUGH_FRAMES, _LEAST_TO_SPLIT = 0.15, 1500, 30_000, 20


class Batch(NamedTuple):
    features: Tensor
    targets: Tensor | None
    """(batch, labels), or for each frame (batch, time, labels)."""
    lengths: Tensor | None

    def to(self, device: torch.device) -> "Batch":
        return Batch(*(part if part is None else part.to(device, non_blocking=True) for part in self))  # type: ignore[arg-type]


@dataclass(frozen=True)
class Samples:
    """Some rows of one or more data files. Features stay where they are until a batch needs them."""

    files: Sequence[Dataset]
    targets: csr_array | None
    """Over `graph.labels`, for all rows or frames of all files."""
    rows: Rows
    """The chosen rows, counted through all files."""

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, places: Any) -> "Samples":
        return replace(self, rows=self.rows[places])

    @property
    def source(self) -> str:
        return " + ".join(file.source for file in self.files)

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
        file = self.files[0]
        return bool(file.features[0 if self.is_sequence else np.zeros(1, int)].dtype == np.uint8)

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

    def marked(self, test: bool) -> "Samples":
        """Those rows that files with test marks keep for testing, or for training. Other files count whole."""
        flags = np.concatenate([np.full(len(f), test) if f.is_test is None else f.is_test for f in self.files])
        if not (chosen := flags[self.rows] == test).any():
            raise InputError(f"{self.source} marks none of its rows for {'testing' if test else 'training'}.")
        return self[chosen]

    def split(self, share: float | None, seed: int) -> "tuple[Samples, Samples | None]":
        """Training and validation rows. Rows that share a video's name stay on one side."""
        if share is None:
            enough = _ENOUGH_FRAMES / self.lengths.sum() if self.is_per_frame else _ENOUGH_ROWS / len(self)
            share = min(_USUAL_SHARE, max(enough, 1 / len(self))) if len(self) >= _LEAST_TO_SPLIT else 0
        videos = np.unique(self.names, return_inverse=True)[1] if self.files[0].sample_names else np.arange(len(self))
        count = int(videos.max()) + 1
        is_held = (np.random.default_rng(seed).permutation(count) < min(round(share * count), count - 1))[videos]
        return (self[~is_held], self[is_held]) if is_held.any() else (self, None)

    def label_matrix(self, places: Any = slice(None)) -> csr_array:
        """Sparse targets: a row for each sample, or for each frame."""
        if self.targets is None:
            raise InputError(f"{self.source} has no labels. Pass them with --annotations.")
        rows = self.rows[places]
        return self.targets[ranges(self._frame_starts[rows], self._all_lengths[rows]) if self.is_per_frame else rows]

    def present_nodes(self, graph: LabelGraph, close_labels: bool) -> csr_array:
        """The rows of `label_matrix` over all nodes: true where a node holds."""
        return csr_array((self.label_matrix() >= 0.5) @ graph.turns_on(close_labels))

    def batches(self, outputs: int = 1) -> Iterator[Rows]:
        """The places of all samples, in order, in batches that fit in memory with `outputs` scores a frame."""
        cells = (self.lengths + self.lengths.max()) // 2 * max(self.width, outputs)
        bounds = np.flatnonzero(np.diff(np.cumsum(cells) // _BATCH_CELLS)) + 1
        return iter(np.split(np.arange(len(self)), bounds))

    def batch(self, places: Rows, starts: Rows | None = None, time: int | None = None, labelled: bool = True) -> Batch:
        """For sequences, `time` frames from each start, padded with zeros. Default: whole, padded to the longest."""
        rows, has_targets = self.rows[places], labelled and self.targets is not None
        file_of = np.searchsorted(self._file_starts, rows, side="right") - 1
        local, lengths = rows - self._file_starts[file_of], self._all_lengths[rows]
        starts = np.zeros(len(rows), int) if starts is None else starts
        lengths = (lengths - starts).clip(max=time or lengths.max())
        features = self._features(file_of, local, starts, lengths, time or int(lengths.max()))
        self._check_finite(features, file_of, local)
        targets = None
        if has_targets and self.targets is not None and self.is_per_frame:
            targets = np.zeros((*features.shape[:2], self.targets.shape[1]), np.float32)
            is_real = np.arange(features.shape[1]) < lengths[:, None]
            targets[is_real] = self.targets[ranges(self._frame_starts[rows] + starts, lengths)].toarray()
        elif has_targets and self.targets is not None:
            targets = self.targets[rows].toarray()
        tensors = (
            part if part is None else torch.from_numpy(part)
            for part in (features, targets, lengths if self.is_sequence else None)
        )
        return Batch(*tensors)  # type: ignore[arg-type]

    def _features(self, file_of: Rows, local: Rows, starts: Rows, lengths: Rows, time: int) -> NDArray[np.float32]:
        if not self.is_sequence:
            parts = [as_floats(self.files[n].features[local[file_of == n]]) for n in np.unique(file_of)]
            return (
                parts[0] if len(parts) == 1 else np.concatenate(parts)[np.argsort(np.argsort(file_of, kind="stable"))]
            )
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
        if self.are_bytes and len(self.files) == 1:
            return
        is_bad = np.isinf(features) if self.files[0].has_missing else ~np.isfinite(features)
        if is_bad.any():
            place = int(np.argwhere(is_bad)[0, 0])
            file = self.files[file_of[place]]
            name = f" ({file.sample_names[local[place]]})" if file.sample_names else ""
            raise InputError(
                f"{file.source}, row {local[place]}{name}: a feature is NaN or infinite. Mend or remove the row."
            )

    def checksum(self) -> str:
        """Of all features and targets, read once through."""
        digest = hashlib.sha256()
        for places in self.batches():
            targets = self.label_matrix(places)
            features = self.batch(places, labelled=False).features.numpy()
            for array in (
                features,
                self._all_lengths[self.rows[places]],
                targets.indptr,
                targets.indices,
                targets.data,
            ):
                digest.update(np.ascontiguousarray(array).data)
        return digest.hexdigest()
