"""The way in: data and annotations in any form, matched to a graph, with each reading stated."""

import os
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from labelgraph.errors import InputError, some
from labelgraph.graph import LabelGraph
from labelgraph.graph.annotations import Annotations
from labelgraph.readers.reading import Reading, ReadOptions
from labelgraph.readers.samples.alignment import feature_layout, matching
from labelgraph.readers.samples.alignment.joining import joined, links_of
from labelgraph.readers.samples.alignment.label_copies import label_copies
from labelgraph.readers.samples.alignment.merged_labels import in_merged_terms
from labelgraph.readers.samples.cells.lexicon import Lexicon
from labelgraph.readers.samples.content.dataset import Dataset
from labelgraph.readers.samples.content.intervals import Intervals
from labelgraph.readers.samples.content.request import FeatureColumn, Request
from labelgraph.readers.samples.content.targets import Targets
from labelgraph.readers.samples.formats import read_source
from labelgraph.readers.tables.frames import is_frame

Options = ReadOptions | Mapping[str, Any] | None
Layout = dict[str, Any]
"""How data was read, as JSON data: `width`, `columns`, `indices`, `bytes`, `numbering` and `options`."""

FRAMES_A_SECOND = 10
"""For timed annotations that come without features."""

_REMEMBERED_OPTIONS = ("roles", "unknown", "absent")


@dataclass(frozen=True)
class Data:
    files: list[Dataset]
    """Each with its `annotations`, if it has labels."""
    layout: Layout
    readings: list[Reading]


def read_annotations(source: Any, graph: LabelGraph, options: Options = None, fps: float | None = None) -> Dataset:
    """Any targets: a path, a frame, a matrix over `graph.labels`, class numbers, names, or sets of names.

    The result has `annotations`, and `sample_names` and `splits` where the source does. Whoever passes a `ReadOptions`
    checks that it was obeyed.

    >>> graph = LabelGraph({"labels": ["dog", "cat", "car"]})
    >>> read_annotations([["dog", "cat"], []], graph).annotations.toarray()
    array([[1., 1., 0.],
           [0., 0., 0.]], dtype=float32)
    """
    if isinstance(source, Annotations):
        return Dataset("The annotations", annotations=source)
    return read_several([source], graph, options, fps)[0]


def read_several(
    sources: Sequence[Any], graph: LabelGraph, options: Options = None, fps: float | None = None
) -> list[Dataset]:
    """`read_annotations` for files that share one numbering of classes."""
    request = Request(Lexicon(graph), ReadOptions.of(options), wants_features=False, fps=fps)
    contents = [_labels(source, request) for source in sources]
    _check_rate(fps, contents)
    files = [c.framed(fps or FRAMES_A_SECOND) if isinstance(c, Intervals) else c for c in contents]
    _match(files, request, remembered=None)
    _finish(files, request.options, is_last=request.options is not options)
    return files


def label_names(source: Any, options: Options = None) -> list[str]:
    """The labels that a data or annotations file names by itself: in its order, or sorted if it has none."""
    content = _labels(source, Request(options=ReadOptions.of(options), wants_features=False))
    targets = (content.framed(FRAMES_A_SECOND) if isinstance(content, Intervals) else content).targets
    if targets is None or not targets.names:
        raise InputError(f"{content.source} does not name its labels. Pass them with --labels, one name a line.")
    if targets.has_all_columns:
        return list(targets.names)
    names = sorted(set(targets.names))
    return sorted(names, key=int) if matching.class_numbers(targets) else names


def read_data(
    sources: Sequence[Any],
    graph: LabelGraph,
    *,
    annotations: Sequence[Any] = (),
    fps: float | None = None,
    options: Options = None,
    layout: Mapping[str, Any] | None = None,
    labelled: bool = True,
) -> Data:
    """Features with their labels. With the `layout` of earlier data, they are read in the same way or refused."""
    stated, layout = ReadOptions.of(options), dict(layout or {})
    columns = [FeatureColumn(*column) for column in layout["columns"]] if layout.get("columns") else None
    request = Request(
        Lexicon(graph),
        _with_remembered(stated, layout),
        wants_labels=labelled and not annotations,
        feature_columns=columns,
        fps=fps,
    )
    files: list[Dataset] = []
    for source in sources:
        files.append(_features(source, request))
        request = replace(request, feature_columns=request.feature_columns or files[0].feature_columns)

    are_sequences = any(file.lengths is not None for file in files)
    label_request = replace(request, wants_features=False, wants_labels=True, is_for_frames=are_sequences)
    contents = [_labels(source, label_request) for source in annotations]
    _check_rate(fps, contents)
    links = links_of(files, contents, fps) if contents else []
    label_files = list({id(link.labels): link.labels for own in links for link in own}.values())
    numbering = _match(label_files or files, request, layout.get("numbering"))
    if links:
        files = list(map(joined, files, links))

    layout |= _arrange(files, layout, columns, request)
    layout["numbering"] = numbering or layout.get("numbering")
    layout["options"] = {name: value for name, value in request.options.given().items() if name in _REMEMBERED_OPTIONS}
    readings = _finish([*files, *label_files], stated, is_last=True)
    return Data(files, {key: value for key, value in layout.items() if value}, readings)


def several(source: Any) -> list[Any]:
    """A list of paths or frames as it is, and any other source alone in a list. A list of names is one source."""
    is_list = isinstance(source, list | tuple) and len(source) > 0
    return list(source) if is_list and _is_file(source[0]) else [source]


def _is_file(source: Any) -> bool:
    if not isinstance(source, str):
        return isinstance(source, os.PathLike) or is_frame(source)
    with suppress(OSError, ValueError):  # a label may be no possible path
        return Path(source).is_file() or ("/" in source and Path(source).is_dir())
    return False


def _with_remembered(options: ReadOptions, layout: Layout) -> ReadOptions:
    """The user's options over those of training. Only the user's own must find a use."""
    earlier, values = ReadOptions.of(layout.get("options")), {*options.unknown, *options.absent}
    return replace(
        options,
        roles={**earlier.roles, **options.roles},
        unknown=[*(value for value in earlier.unknown if value not in values), *options.unknown],
        absent=[*(value for value in earlier.absent if value not in values), *options.absent],
    )


def _features(source: Any, request: Request) -> Dataset:
    data = read_source(source, request)
    if isinstance(data, Intervals) or data.features is None:
        raise InputError(
            f"{data.source} has no `features`. Pass labels with --annotations; images go through `labelgraph extract`."
        )
    if not request.wants_labels:
        data.targets, data.is_per_frame = None, False
    return data


def _labels(source: Any, request: Request) -> Dataset | Intervals:
    content = read_source(source, request)
    if isinstance(content, Dataset) and content.targets is None:
        raise InputError(f"{content.source} has no labels.")
    return content


def _check_rate(fps: float | None, contents: Sequence[Dataset | Intervals]) -> None:
    if fps is not None and not 0 < fps < float("inf"):
        raise InputError(f"--fps is a number above 0, not {fps:g}.")
    if fps is not None and not any(isinstance(content, Intervals) for content in contents):
        raise InputError("--fps is for annotations with timed intervals, and here are none. Leave it out.")


def _match(files: Sequence[Dataset], request: Request, remembered: str | None) -> str | None:
    """Give the files their `annotations`, and tell what their class numbers mean."""
    graph, stated = request.lexicon.graph, request.options.numbering
    assert graph is not None
    labelled = [file for file in files if file.targets is not None]
    parts = [in_merged_terms(file.targets, request.lexicon, file.source, stated) for file in labelled if file.targets]
    numbering = stated or remembered or matching.choose_numbering(parts, graph, some(f.source for f in labelled))
    are_numbered = [
        _match_one(file, targets, request, numbering) for file, targets in zip(labelled, parts, strict=True)
    ]
    return numbering if any(are_numbered) else None


def _match_one(file: Dataset, targets: Targets, request: Request, numbering: str | None) -> bool:
    """Tell whether the numbering mattered."""
    lexicon, graph, stated = request.lexicon, request.lexicon.graph, request.options.numbering
    assert graph is not None
    # An array's class numbers count from 0 by definition, unless they fit what the other files use.
    is_misfit = numbering and targets.names is None and not stated and not matching.fits(targets, graph, numbering)
    if is_misfit and matching.fits(targets, graph, "0"):
        numbering = "0"
    has_numbers = matching.class_numbers(targets) is not None
    titles = targets.names if targets.has_all_columns and not has_numbers else None
    by_position = stated in ("0", "1") and not all(title in lexicon for title in titles or ())
    file.annotations = matching.matched(targets, lexicon, file.source, numbering, by_position)
    file.note(*targets.notes)
    if numbering and (has_numbers or by_position):
        request.options.obey("numbering")
        file.note(matching.NUMBERING_NOTES[numbering])
        return True
    if missing := np.count_nonzero(~file.annotations.vocabularies[0, graph.label_nodes]):
        file.note(f"It says nothing of {missing:,} of the graph's labels, which are unknown.")
    return False


def _arrange(files: list[Dataset], layout: Layout, columns: list[FeatureColumn] | None, request: Request) -> Layout:
    indices = feature_layout.arrange_indices(files, layout.get("indices"), layout.get("width"))
    scale = feature_layout.scale_bytes(files, layout.get("bytes"))
    if not layout and (columns := feature_layout.common_columns(files)):
        copies = label_copies(files[0], request.lexicon)
        columns = [column for column in columns if column.title not in copies]
        if not columns:
            raise InputError(f"{files[0].source} has no features but copies of its labels.")
    for file in files:
        if columns:
            feature_layout.arrange_columns(file, columns)
        if _form(file) != _form(files[0]):
            raise InputError(f"{files[0].source} has {_form(files[0])}, but {file.source} has {_form(file)}.")
    described = [list(column) for column in columns or ()]
    return {"width": files[0].width, "columns": described, "indices": indices or layout.get("indices"), "bytes": scale}


def _form(file: Dataset) -> str:
    labels = "no labels" if file.annotations is None else "labels for each frame" if file.is_per_frame else "labels"
    return f"{'rows' if file.lengths is None else 'sequences'} of {file.width} features and {labels}"


def _finish(files: Sequence[Dataset], options: ReadOptions, is_last: bool) -> list[Reading]:
    readings = [file.reading for file in files if file.reading is not None]
    for reading in readings:
        reading.state()
    if is_last:
        options.check_obeyed()
    return readings
