"""Data as numpy arrays, in memory or in `.npz` and `.npy` files. See docs/data.md."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse

from labelgraph.errors import InputError, some
from labelgraph.files import PathLike
from labelgraph.readers.reading import Reading
from labelgraph.readers.samples.cells.series import Series
from labelgraph.readers.samples.cells.titles import SAMPLE_TITLES, Title
from labelgraph.readers.samples.content.dataset import Dataset, is_per_frame
from labelgraph.readers.samples.content.label_cells import LabelCells
from labelgraph.readers.samples.content.request import FeatureColumn, Request
from labelgraph.readers.samples.content.splits import Splits, flagged_split, has_split_title, names_splits, splits_of
from labelgraph.readers.samples.content.targets import Targets
from labelgraph.readers.samples.storage import Joined, SparseRows, read_npy, read_npz
from labelgraph.readers.samples.tables.features import unique_titles

_KEYS = (
    "features", "rgb", "audio", "lengths", "offsets", "labels", "label_indices", "label_indptr", "label_names",
    "feature_names",
)  # fmt: skip
_OTHER_KEYS = {"features": ("X", "x"), "labels": ("y", "Y"), "label_names": ("classes", "class_names", "target_names")}
_ROLES = ("id", "split", "features", "feature", "labels", "label", "label_names", "ignore")
_ROLE_SYNONYMS = {"feature": "features", "label": "labels"}
_SPLIT_KEYS = ("set", "sets", "phase", "stage", "usage", "mode", "dataset")


@dataclass
class _Stretches:
    """Sequences that lie end to end in one array."""

    frames: Any
    offsets: NDArray[np.int64]

    def __getitem__(self, row: int) -> NDArray[Any]:
        return self.frames[self.offsets[row] : self.offsets[row + 1]]


def read_npy_dataset(path: PathLike, request: Request) -> Dataset:
    return dataset_of({"features" if request.wants_features else "labels": read_npy(path)}, str(path), request)


def read_npz_dataset(path: PathLike, request: Request) -> Dataset:
    keys = read_npz(path, ())[1]
    if {"format", "shape", "data"} <= set(keys):
        from scipy.sparse import load_npz

        return dataset_of({"features" if request.wants_features else "labels": load_npz(path)}, str(path), request)
    roles = _roles(keys, request)
    if not {"features", "rgb", "audio", "labels", "label_indices"}.intersection(roles.values()):
        raise InputError(
            f"{path} holds {some(keys) or 'nothing'}, but no `features` or `labels`. Name them with "
            "--role KEY=features and --role KEY=labels."
        )
    arrays = read_npz(path, [key for key in keys if roles[key] != "ignore"])[0]
    return dataset_of(dict.fromkeys(keys) | arrays, str(path), request)


def dataset_of(given: Mapping[str, Any], source: str, request: Request | None = None) -> Dataset:
    """From arrays under the keys of a data `.npz`."""
    request = request or Request()
    roles = _roles(list(given), request)
    arrays = {role: given[key] for key, role in roles.items()}
    data = Dataset(source, reading=Reading(source, "arrays", columns=roles))
    features = _features(arrays, source)
    if features is not None:
        _add_features(data, features, arrays)
    elif "offsets" in arrays:
        data.lengths = np.diff(_whole(arrays["offsets"]))
    if request.wants_labels and (
        targets := _targets(arrays, data, () if features is None else features.shape, request)
    ):
        attach(data, targets)
    if len(data):
        _add_splits_and_names(data, given, roles)
    return data


def attach(data: Dataset, targets: Targets) -> None:
    """Give the data its targets, a row for each sample or each frame."""
    data.targets = targets
    data.is_per_frame = is_per_frame(data, *targets.matrix.shape)


def _roles(keys: Sequence[str], request: Request) -> dict[str, str]:
    stated = {keys[n]: _ROLE_SYNONYMS.get(r, r) for n, r in request.options.roles_among(keys, _ROLES).items()}
    roles = {key: key for key in keys if key in _KEYS and key not in stated.values()} | stated
    if "label_indices" in roles or "rgb" in roles:  # then `x` and `y` are something else
        others = {"label_names": _OTHER_KEYS["label_names"]}
    else:
        others = dict(_OTHER_KEYS)
    for role, spellings in others.items():
        if role not in roles.values() and (key := next((k for k in spellings if k in keys and k not in roles), None)):
            roles[key] = role
    for key in set(keys) - roles.keys():
        title = Title(key)
        is_split = has_split_title(title) or flagged_split(title) is not None or title.key in _SPLIT_KEYS
        role = "split" if is_split else "id" if title.is_id and not title.label_rank else "ignore"
        roles[key] = "ignore" if role in stated.values() else role
    return {key: roles[key] for key in keys}


def _add_features(data: Dataset, features: Any, arrays: Mapping[str, Any]) -> None:
    data.width = features.shape[-1]
    data.features = SparseRows(csr_array(features, dtype=np.float32)) if issparse(features) else features
    if "feature_names" in arrays and len(names := _texts(arrays["feature_names"])) == data.width:
        data.feature_columns = list(map(FeatureColumn, unique_titles(names)))
    if "offsets" in arrays and features.ndim == 2:
        offsets = _offsets(arrays["offsets"], features.shape[0], f"{data.source}: offsets")
        data.features, data.lengths = _Stretches(features, offsets), np.diff(offsets)
    elif features.ndim == 3:
        data.lengths = _whole(arrays.get("lengths", np.full(len(features), features.shape[1])))
        _check_rows(data.lengths, len(features), f"{data.source}: lengths")
    longest = features.shape[-2]
    if data.lengths is not None and len(bad := np.flatnonzero((data.lengths < 1) | (data.lengths > longest))):
        raise InputError(f"{data.source}, row {bad[0]}: its length {data.lengths[bad[0]]} is not 1 to {longest}.")


def _add_splits_and_names(data: Dataset, given: Mapping[str, Any], roles: Mapping[str, str]) -> None:
    data.splits = _splits({Title(key): given[key] for key, role in roles.items() if role == "split"}, data)
    ids = {key: given[key] for key, role in roles.items() if role == "id"}
    data.keys = {Title(key).key: _texts(array) for key, array in ids.items() if array.shape == (len(data),)}
    data.note(roles={key: "ignore" for key, array in ids.items() if array.shape != (len(data),)})
    unique = (names for names in data.keys.values() if len(set(names)) == len(names))
    data.sample_names = next((data.keys[key] for key in SAMPLE_TITLES if key in data.keys), None) or next(unique, None)


def _splits(arrays: Mapping[Title, Any], data: Dataset) -> Splits | None:
    """From each row's split, from flags, or from lists of row numbers such as `train_idx`."""
    columns = []
    for title, array in arrays.items():
        is_flag = flagged_split(title) is not None
        if array.ndim != 1 and not (is_flag and "is" in title.words):  # a whole file's `split="train"` says nothing new
            data.note(roles={title: "ignore"})
            continue
        values = np.asarray(array[:])
        if is_flag and values.dtype.kind in "iu" and values.max(initial=0) > 1:
            values = np.isin(np.arange(len(data)), values)
        _check_rows(values, len(data), f"{data.source}: {title}")
        column = Series.of(title, values)
        if title.key in _SPLIT_KEYS and not names_splits(column):
            data.note(roles={title: "ignore"})
        else:
            columns.append(column)
    return splits_of(columns, data.source)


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


def _targets(arrays: Mapping[str, Any], data: Dataset, shape: tuple[int, ...], request: Request) -> Targets | None:
    names = _texts(arrays["label_names"]) if "label_names" in arrays else None
    if "label_indices" in arrays:
        if "label_indptr" not in arrays:
            raise InputError(f"{data.source} has label_indices but no label_indptr.")
        numbers = np.asarray(arrays["label_indices"][:])
        starts = _offsets(arrays["label_indptr"], len(numbers), f"{data.source}: label_indptr")
        return Targets.of_numbers(numbers, starts, data.source, names)
    if "labels" not in arrays:
        return None
    labels, count = arrays["labels"], len(names) if names else request.lexicon.label_count
    if len(shape) == 3 and labels.shape[:2] == shape[:2] and not issparse(labels) and data.lengths is not None:
        labels = labels[:]
        if labels.ndim == 3 or labels.shape[1] != count or labels.max() > 1:
            labels = labels[np.arange(shape[1]) < data.lengths[:, None]]
    elif labels.shape[1:] == (1,) and count != 1:
        labels = labels[:][:, 0]
    if labels.dtype.kind not in "USO":
        return Targets.of_array(labels, data.source, names, request.options)
    cells = labels[:] if labels.ndim == 1 else labels[:].astype(str).tolist()
    targets = LabelCells(Series.of("labels", cells), request.lexicon).targets(data.source, request)
    return targets if names is None or targets.names is None else _with_vocabulary(targets, names)


def _with_vocabulary(targets: Targets, names: Sequence[str]) -> Targets:
    """Labels by name, in a file that also lists all the names that it speaks of."""
    all_names = list(dict.fromkeys([*(targets.names or ()), *names]))
    matrix = targets.matrix.copy()
    matrix.resize(matrix.shape[0], len(all_names))
    return replace(targets, matrix=matrix, names=all_names, has_all_columns=True)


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
