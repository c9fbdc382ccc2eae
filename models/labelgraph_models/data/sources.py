"""Opening data in any form: paths, frames, arrays, a torch `Dataset`, or a list of paths or frames."""

import os
from collections.abc import Mapping
from typing import Any

import numpy as np
import torch
from scipy.sparse import csr_array, issparse, vstack

from labelgraph.errors import InputError, some
from labelgraph.graph import LabelGraph
from labelgraph.graph.annotations import Annotations
from labelgraph.progress import track
from labelgraph.readers.samples.annotated import Options, read_data, several
from labelgraph.readers.samples.by_format.arrays import attach
from labelgraph.readers.samples.content.dataset import Dataset
from labelgraph.readers.samples.content.targets import Targets
from labelgraph.readers.samples.formats import as_array
from labelgraph.readers.tables.frames import is_frame
from labelgraph_models.data.samples import Samples


def open_samples(
    source: Any,
    graph: LabelGraph,
    *,
    annotations: Any = None,
    fps: float | None = None,
    options: Options = None,
    layout: Mapping[str, Any] | None = None,
    backbone: str | bool = False,
    labelled: bool = True,
) -> Samples:
    """All rows of the data, with their labels matched to the graph.

    Args:
        source: A path, a frame, features, `(features, labels[, lengths])`, a mapping like a data `.npz`, or a
            torch `Dataset`. A list of paths or frames is several files.
        annotations: The labels, in any form, if the source holds none. A list of paths is several files.
        options: `format`, `roles`, `unknown`, `absent`, `header` and `numbering`, as in `ReadOptions`.
        layout: That of the training data.
        backbone: The samples are a backbone's input. With its name, paths are images to prepare for it.
        labelled: False ignores any labels.
    """
    if isinstance(source, Samples):
        return source
    if annotations is None and _is_pair_with_frame(source):
        source, annotations = source
    is_paths = isinstance(source, list | tuple) and source and all(isinstance(s, str | os.PathLike) for s in source)
    is_frames = isinstance(source, list) and source and all(map(is_frame, source))
    has_annotations = labelled and is_given(annotations)
    data = read_data(
        [_readable(part, backbone) for part in (source if is_paths or is_frames else [source])],
        graph,
        annotations=several(annotations) if has_annotations else (),
        fps=fps if labelled else None,
        options=options,
        layout=layout,
        labelled=labelled,
    )
    targets = [file.annotations for file in data.files if file.annotations is not None]
    stacked = Annotations.stack(targets) if len(targets) > 1 else next(iter(targets), None)
    return Samples(data.files, stacked, np.arange(sum(map(len, data.files))), data.layout)


def is_given(annotations: Any) -> bool:
    """A command with no --annotations passes an empty tuple."""
    return annotations is not None and not (isinstance(annotations, tuple) and not annotations)


def _is_pair_with_frame(source: Any) -> bool:
    return isinstance(source, tuple) and len(source) == 2 and any(map(is_frame, source))


def _readable(source: Any, backbone: str | bool) -> Any:
    """The source in a form that needs no torch to read."""
    if isinstance(source, str | os.PathLike) and isinstance(backbone, str):
        from labelgraph_models.vision.images import labelled_images

        return labelled_images(source, backbone)
    if isinstance(source, str | os.PathLike) or is_frame(source):
        return source
    if isinstance(source, torch.utils.data.Dataset):
        return _of_torch_dataset(source, bool(backbone))
    if isinstance(source, Mapping):
        given = dict(source)
    else:
        parts = source if isinstance(source, tuple) else (source,)
        given = dict(zip(("features", "labels", "lengths"), parts, strict=False))
    if backbone or _is_ragged(given.get("features")):
        columns = [given[key] for key in ("features", "labels") if given.get(key) is not None]
        return _of_items(list(zip(*columns, strict=True)), bool(backbone))
    return given


def _is_ragged(features: Any) -> bool:
    return isinstance(features, list) and bool(features) and np.ndim(features[0]) == 2


class _Items:
    """The first part of each item, fetched when a batch needs it."""

    def __init__(self, items: Any) -> None:
        self._items = items

    def __len__(self) -> int:
        return len(self._items)

    def __getitem__(self, rows: Any) -> np.ndarray:
        if np.ndim(rows):
            return np.stack([self[row] for row in rows])
        return as_array(_parts(self._items[int(rows)])[0])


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
        features, *rest = map(as_array, _parts(items[row]))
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
        attach(data, _targets_of(labels, data.source))
    return data


def _targets_of(labels: list[Any], source: str) -> Targets:
    stacked = vstack(labels) if issparse(labels[0]) else np.concatenate(labels)
    if stacked.dtype.kind == "U":
        return Targets.of_sets([[name] for name in stacked.tolist()], source)
    return Targets.of_array(stacked, source)
