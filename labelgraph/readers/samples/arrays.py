"""Data as numpy arrays, in memory or in `.npz` and `.npy` files. See docs/formats.md."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from labelgraph.errors import InputError, some
from labelgraph.files import PathLike
from labelgraph.readers.samples.dataset import Dataset, Targets
from labelgraph.readers.samples.storage import Joined, read_npz

_KEYS = (
    "features", "rgb", "audio", "lengths", "offsets", "labels", "label_indices", "label_indptr", "label_names",
    "classes", "is_test", "video", "video_id", "id", "filename", "format",
)  # fmt: skip


@dataclass
class _Stretches:
    """Sequences that lie end to end in one array."""

    frames: Any
    offsets: NDArray[np.int64]

    def __getitem__(self, row: int) -> NDArray[Any]:
        return self.frames[self.offsets[row] : self.offsets[row + 1]]


@dataclass
class _SparseRows:
    matrix: csr_array

    def __len__(self) -> int:
        return self.matrix.shape[0]

    def __getitem__(self, rows: NDArray[np.int64]) -> NDArray[Any]:
        return self.matrix[rows].toarray()


def read_npz_dataset(path: PathLike, label_count: int | None = None) -> Dataset:
    arrays, names = read_npz(path, _KEYS)
    if "format" in arrays and "indptr" in names:
        from scipy.sparse import load_npz

        return Dataset(str(path), targets=Targets.of_array(load_npz(path), str(path)))
    if not arrays.keys() & {"features", "rgb", "audio", "labels", "label_indices"}:
        raise InputError(f"{path} holds {some(names) or 'nothing'}, but no `features` or `labels`.")
    return dataset_of(arrays, str(path), label_count)


def dataset_of(arrays: Mapping[str, Any], source: str, label_count: int | None = None) -> Dataset:
    """`label_count` tells a label matrix from class numbers for each frame, where the shapes don't."""
    data = Dataset(source)
    features = _features(arrays, source)
    if features is not None:
        data.width = features.shape[-1]
        data.features = _SparseRows(csr_array(features, dtype=np.float32)) if issparse(features) else features
        if "offsets" in arrays and features.ndim == 2:
            offsets = _offsets(arrays["offsets"], features.shape[0], f"{source}: offsets")
            data.features, data.lengths = _Stretches(features, offsets), np.diff(offsets)
        elif features.ndim == 3:
            data.lengths = _whole(arrays.get("lengths", np.full(len(features), features.shape[1])))
            _check_rows(data.lengths, len(features), f"{source}: lengths")
        if data.lengths is not None:
            longest = features.shape[-2]
            if len(bad := np.flatnonzero((data.lengths < 1) | (data.lengths > longest))):
                raise InputError(f"{source}, row {bad[0]}: its length {data.lengths[bad[0]]} is not 1 to {longest}.")
    elif "offsets" in arrays:
        data.lengths = np.diff(_whole(arrays["offsets"]))

    data.targets = _targets(arrays, data, features.shape if features is not None else (), label_count)
    if data.targets is not None:
        attach(data, data.targets)
    if "is_test" in arrays:
        data.is_test = np.asarray(arrays["is_test"][:]).astype(bool)
        _check_rows(data.is_test, len(data), f"{source}: is_test")
    names = next((arrays[key] for key in ("video", "video_id", "id", "filename") if key in arrays), None)
    if names is not None and names.shape == (len(data),):
        data.sample_names = _texts(names)
    return data


def attach(data: Dataset, targets: Targets) -> None:
    """Give the data its targets, a row for each sample or each frame."""
    data.targets, rows = targets, targets.matrix.shape[0]
    data.is_per_frame = data.lengths is not None and rows == data.lengths.sum() and rows != len(data)
    if rows != len(data) and not data.is_per_frame:
        is_transposed = rows == data.width or targets.matrix.shape[1] == len(data)
        hint = " One of the arrays seems transposed: samples go in rows." if is_transposed else ""
        raise InputError(f"{data.source} has features for {len(data):,} samples, but labels for {rows:,}.{hint}")


def _features(arrays: Mapping[str, Any], source: str) -> Any:
    parts = [arrays["features"]] if "features" in arrays else [arrays[k] for k in ("rgb", "audio") if k in arrays]
    if not parts:
        return None
    if len({(part.shape[:-1], part.dtype == np.uint8) for part in parts}) > 1:
        raise InputError(f"{source}: rgb and audio differ: {some(f'{p.dtype} {p.shape}' for p in parts)}.")
    features = parts[0] if len(parts) == 1 else Joined(parts)
    if features.ndim not in (2, 3) or features.dtype.kind not in "biuf":
        raise InputError(
            f"{source}: features are numbers, (samples, width) or (samples, time, width), "
            f"not {features.dtype} {features.shape}. Images go through `labelgraph extract` first."
        )
    if 0 in features.shape:
        raise InputError(f"{source} is empty: its features have the shape {features.shape}.")
    return features


def _targets(arrays: Mapping[str, Any], data: Dataset, shape: tuple[int, ...], count: int | None) -> Targets | None:
    names = next((_texts(arrays[key]) for key in ("label_names", "classes") if key in arrays), None)
    if "label_indices" in arrays:
        if "label_indptr" not in arrays:
            raise InputError(f"{data.source} has label_indices but no label_indptr.")
        numbers = np.asarray(arrays["label_indices"][:])
        starts = _offsets(arrays["label_indptr"], len(numbers), f"{data.source}: label_indptr")
        return Targets.of_numbers(numbers, starts, data.source, names)
    if "labels" not in arrays:
        return None
    labels, count = arrays["labels"], len(names) if names else count
    if len(shape) == 3 and labels.shape[:2] == shape[:2] and not issparse(labels) and data.lengths is not None:
        labels = labels[:]
        if labels.ndim == 3 or labels.shape[1] != count or labels.max() > 1:
            labels = labels[np.arange(shape[1]) < data.lengths[:, None]]
    elif labels.shape[1:] == (1,) and count != 1:
        labels = labels[:][:, 0]
    return Targets.of_array(labels, data.source, names)


def _whole(array: Any) -> NDArray[np.int64]:
    return np.asarray(array[:]).astype(np.int64)


def _offsets(array: Any, total: int, what: str) -> NDArray[np.int64]:
    offsets = _whole(array)
    if offsets.ndim != 1 or not len(offsets) or offsets[0] or offsets[-1] != total or (np.diff(offsets) < 0).any():
        raise InputError(f"{what} must rise from 0 to {total:,}, but is {np.array2string(offsets, threshold=6)}.")
    return offsets


def _check_rows(array: NDArray[Any], rows: int, what: str) -> None:
    if array.shape != (rows,):
        raise InputError(f"{what} has the shape {array.shape}, but there are {rows:,} samples.")


def _texts(array: Any) -> list[str]:
    return [item.decode(errors="replace") if isinstance(item, bytes) else str(item) for item in array[:]]
