"""Opening data in any form: paths, arrays, a torch `Dataset`, or a list of those."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array, issparse, vstack

from labelgraph.errors import InputError, some
from labelgraph.graph import LabelGraph
from labelgraph.progress import track
from labelgraph.readers.samples.arrays import attach, dataset_of
from labelgraph.readers.samples.dataset import Dataset, Targets
from labelgraph.readers.samples.datasets import annotated, read_dataset, read_labelled
from labelgraph.readers.samples.matching import known_labels, matched
from labelgraph_models.data.samples import Samples


def open_samples(
    source: Any,
    graph: LabelGraph,
    *,
    annotations: Any = None,
    fps: float | None = None,
    split: str | None = None,
    test: bool | None = None,
    backbone: str | bool = False,
    labelled: bool = True,
) -> Samples:
    """`source` is a path, features, `(features, labels[, lengths])`, a mapping like a data `.npz`, or a `Dataset`.

    Args:
        test: Keep the rows marked for testing, or those for training, or with None all.
        split: Keep this split, whatever its purpose.
        backbone: The samples are a backbone's input. With its name, paths are images to prepare for it.
        labelled: False ignores any labels.
    """
    if isinstance(source, Samples):
        return source
    is_several = isinstance(source, list | tuple) and source and all(isinstance(s, str | os.PathLike) for s in source)
    files = [_dataset(part, graph, split, backbone) for part in (source if is_several else [source])]
    labels = None if annotations is None else read_labelled(annotations, known_labels(graph), len(graph.labels), split)
    for file in files:
        if file.features is None:
            raise InputError(f"{file.source} has no `features`. Images go through `labelgraph extract` first.")
        if not labelled:
            file.targets, file.is_per_frame = None, False
        if labels is not None:
            annotated(file, labels, fps, split)
        if _form(file) != _form(files[0]):
            raise InputError(f"{files[0].source} has {_form(files[0])}, but {file.source} has {_form(file)}.")
    targets = [matched(file.targets, graph, file.source) for file in files if file.targets]
    samples = Samples(files, csr_array(vstack(targets)) if targets else None, np.arange(sum(map(len, files))))
    if split is not None and all(file.is_test is None for file in files):
        raise InputError(f"{samples.source} marks no splits, so --split has nothing to choose.")
    return samples if test is None and split is None else samples.marked(bool(test) and split is None)


def _form(file: Dataset) -> str:
    labels = "no labels" if file.targets is None else "labels for each frame" if file.is_per_frame else "labels"
    return f"{'rows' if file.lengths is None else 'sequences'} of {file.width} features and {labels}"


def _dataset(source: Any, graph: LabelGraph, split: str | None, backbone: str | bool) -> Dataset:
    count, has_backbone = len(graph.labels), bool(backbone)
    if isinstance(source, str | os.PathLike) and isinstance(backbone, str):
        from labelgraph_models.vision.images import labelled_images

        return labelled_images(source, backbone)
    if isinstance(source, str | os.PathLike):
        return read_dataset(source, known_labels(graph), count, split)
    if isinstance(source, torch.utils.data.Dataset):
        return _of_torch_dataset(source, has_backbone)
    if isinstance(source, Mapping):
        given = dict(source)
    else:
        parts = source if isinstance(source, tuple) else (source,)
        given = dict(zip(("features", "labels", "lengths"), parts, strict=False))
    if has_backbone or _is_ragged(given.get("features")):
        columns = [given[key] for key in ("features", "labels") if given.get(key) is not None]
        return _of_items(list(zip(*columns, strict=True)), has_backbone)
    return dataset_of({key: _array(value) for key, value in given.items() if value is not None}, "The data", count)


def _is_ragged(features: Any) -> bool:
    return isinstance(features, list) and bool(features) and np.ndim(features[0]) == 2


def _array(values: Any) -> Any:
    if isinstance(values, torch.Tensor):
        return (values.float() if values.dtype == torch.bfloat16 else values).detach().cpu().numpy()
    return values if issparse(values) else np.asarray(values)


class _Items:
    """The first part of each item, fetched when a batch needs it."""

    def __init__(self, items: Any) -> None:
        self._items = items

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, rows: Any) -> np.ndarray:
        if np.ndim(rows):
            return np.stack([self[row] for row in rows])
        return _array(_parts(self._items[int(rows)])[0])


def _parts(item: Any) -> tuple[Any, ...]:
    return tuple(item) if isinstance(item, tuple | list) else (item,)


def _of_torch_dataset(dataset: Any, has_backbone: bool) -> Dataset:
    items = list(dataset) if isinstance(dataset, torch.utils.data.IterableDataset) else dataset
    data = _of_items(items, has_backbone)
    classes = getattr(dataset, "classes", None)  # as in torchvision's data sets
    if data.targets is not None and classes is not None and len(classes) >= data.targets.matrix.shape[1]:
        data.targets.matrix.resize(data.targets.matrix.shape[0], len(classes))
        data.targets = Targets(data.targets.matrix, list(map(str, classes)))
    return data


def _of_items(items: Any, has_backbone: bool) -> Dataset:
    """Items of `features` or `(features, labels)`. One pass gathers the shapes and the sparse labels."""
    shapes, labels = [], []
    for row in track(range(len(items)), "Reading labels"):
        features, *rest = map(_array, _parts(items[row]))
        shapes.append(features.shape)
        if rest:
            is_for_frames = rest[0].shape == features.shape[:-1] and rest[0].dtype.kind in "iu" and not has_backbone
            are_classes = rest[0].ndim == 0 or is_for_frames
            labels.append(rest[0].reshape(-1) if are_classes else csr_array(np.atleast_2d(rest[0]).astype(np.float32)))
    is_sequence = bool(shapes) and len(shapes[0]) == 2 and not has_backbone
    if len(widths := {shape[is_sequence:] for shape in shapes}) != 1 or (len(shapes[0]) > 2 and not has_backbone):
        raise InputError(f"The samples must be rows or sequences of one width, not {some(widths) or 'absent'}.")
    lengths = np.array([shape[0] for shape in shapes]) if is_sequence else None
    data = Dataset("The data", _Items(items), width=int(np.prod(widths.pop())), lengths=lengths)
    if labels:
        attach(data, Targets.of_array(vstack(labels) if issparse(labels[0]) else np.concatenate(labels), data.source))
    return data
