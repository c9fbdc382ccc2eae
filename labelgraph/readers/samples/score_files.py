"""Reading a model's scores from an array, a frame or a file, and pairing them with annotations."""

import os
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelgraph.errors import InputError, some
from labelgraph.graph import LabelGraph
from labelgraph.graph.annotations import Annotations
from labelgraph.progress import log
from labelgraph.readers.reading import Reading, ReadOptions
from labelgraph.readers.samples.alignment.matching import title_nodes
from labelgraph.readers.samples.annotated import read_annotations
from labelgraph.readers.samples.by_format.delimited import long_table, read_delimited
from labelgraph.readers.samples.cells.lexicon import Lexicon
from labelgraph.readers.samples.cells.series import LongTable, Measurement, Series, table_of_columns
from labelgraph.readers.samples.cells.spelled_numbers import is_number
from labelgraph.readers.samples.cells.titles import SAMPLE_TITLES, Title
from labelgraph.readers.samples.content.dataset import Dataset
from labelgraph.readers.samples.content.pairing import ROW_INDEX, paired_by_keys
from labelgraph.readers.samples.content.request import Request
from labelgraph.readers.samples.content.scores import Scores
from labelgraph.readers.samples.formats import as_array
from labelgraph.readers.samples.storage import Array, MappedArray, read_npy, read_npz
from labelgraph.readers.samples.tables.features import table_features
from labelgraph.readers.tables.frames import PARQUET_SUFFIXES, frame_columns, is_frame, read_parquet
from labelgraph.readers.tables.tabular import DELIMITED_SUFFIXES, SHEET_SUFFIXES, read_table
from labelgraph.readers.text.decoding import suffix_of

_SCORE_KEYS = ("scores", "logits", "probabilities", "probs", "proba", "predictions", "arr_0")
_NAME_KEYS = ("label_names", "node_names", "classes", "class_names")
_SAMPLE_KEYS = ("sample_names", "id", "ids", "video_id", "filenames", "paths")
_ROLES = ("id", "ignore", "scores")
_PREFIXES = ("probability_", "proba_", "prob_", "p_", "score_", "logit_", "pred_", "LABEL_")


def read_scores(source: Any, graph: LabelGraph, options: ReadOptions | None = None) -> Scores:
    """Columns are matched to the labels by name where they have names. Whoever passes `options` checks their use."""
    if isinstance(source, Scores):
        return source
    request = Request(Lexicon(graph), options or ReadOptions())
    if is_frame(source):
        columns = list(frame_columns(source, "The scores").items())
        return _of_table(table_of_columns(columns, "The scores", "frame", _id_places), graph, request)
    if not isinstance(source, str | os.PathLike):
        values = source if isinstance(source, MappedArray) else as_array(source)
        return _in_order(values.tocsr() if hasattr(values, "tocsr") else values, "The scores", graph)
    if not Path(source).exists():
        raise InputError(f"{source}: no such file.")
    if suffix_of(source) == ".npz":
        return _of_npz(str(source), graph, request)
    if suffix_of(source) == ".npy":
        return _of_unnamed_columns(read_npy(source), str(source), graph)
    return _of_table(_table(str(source), request), graph, request)


def read_scored(
    scores: Any, targets: Any, graph: LabelGraph, options: ReadOptions | None = None
) -> tuple[Scores, Annotations]:
    """Scores and their annotations, row for row: paired by the samples' names if both have any, else by position."""
    scores, labelled = read_scores(scores, graph, options), read_annotations(targets, graph, options)
    annotations, rows = labelled.annotations, _rows_by_name(scores, labelled)
    assert annotations is not None
    if rows is None:
        if len(annotations) != len(scores):
            raise InputError(
                f"{scores.source}: {len(scores):,} rows of scores, but {len(annotations):,} in {labelled.source}. "
                "Give the same rows in both, or give both a column of ids."
            )
        return scores, annotations
    if missing := np.count_nonzero(rows < 0):
        log.warning(f"{missing:,} samples of {scores.source} are not in {labelled.source}, and are left out.")
    return scores.subset(np.flatnonzero(rows >= 0)) if missing else scores, annotations[rows[rows >= 0]]


def _rows_by_name(scores: Scores, labelled: Dataset) -> NDArray[np.int64] | None:
    names, keys = scores.sample_names, dict(labelled.keys)
    keys = keys or ({} if labelled.sample_names is None else {"name": labelled.sample_names})
    if names is None or not keys or labelled.is_per_frame:
        return None
    # Numbers that only count rows are keys only where the other side has just the same numbers.
    if alike := next((others for others in keys.values() if sorted(others) == sorted(names)), None):
        keys = {"name": alike}
    elif list(names) == list(map(str, range(len(names)))) and len(names) == len(labelled):
        return None
    keys.pop(ROW_INDEX, None)
    found = paired_by_keys({"name": names}, keys, scores.source, labelled.source)
    if found and (found[0] < 0).all():
        theirs = some(next(iter(keys.values())), 2)
        raise InputError(
            f"No sample of {scores.source} ({some(names, 2)}) is in {labelled.source} ({theirs}). "
            "Name the columns to pair with --role COLUMN=id, or pair by position with --role COLUMN=ignore."
        )
    return found and found[0]


def _in_order(values: Any, source: str, graph: LabelGraph) -> Scores:
    _check_numbers(values, source)
    if values.shape[1] != len(graph.labels):
        hint = " They seem transposed: samples go in rows." * (values.shape[0] == len(graph.labels))
        raise InputError(
            f"{source}: {values.shape[1]:,} columns, but the graph has {len(graph.labels):,} labels.{hint}"
        )
    return Scores(values, source, graph.labels)


def _check_numbers(values: Any, source: str) -> None:
    if values.ndim != 2 or values.dtype.kind not in "fiub":
        raise InputError(
            f"{source}: scores are numbers in the shape (samples, labels), not {values.dtype} in {values.shape}."
        )


def _of_unnamed_columns(values: Any, source: str, graph: LabelGraph) -> Scores:
    if not graph.ordered:
        raise InputError(
            f"{source} does not name its columns, and the graph's taxonomy put the labels in no order. "
            "Build the graph again with --labels, or save the scores with their labels' names."
        )
    return _in_order(values, source, graph)


def _of_npz(path: str, graph: LabelGraph, request: Request) -> Scores:
    keys = read_npz(path, ())[1]
    stated = {keys[place]: role for place, role in request.options.roles_among(keys, _ROLES).items()}

    def key_for(role: str, usual: Sequence[str]) -> str:
        chosen = (key for key in stated if stated[key] == role)
        return next(chosen, "") or next((key for key in usual if key in keys and key not in stated), "")

    used = {role: key_for(role, usual) for role, usual in (("scores", _SCORE_KEYS), ("id", _SAMPLE_KEYS))}
    used = {role: key for role, key in (used | {"label names": key_for("label names", _NAME_KEYS)}).items() if key}
    if "scores" not in used:
        raise InputError(f"{path} holds {some(keys) or 'nothing'}, but no `scores`. Name them with --role KEY=scores.")
    arrays = read_npz(path, used.values())[0]
    values, texts = (
        arrays[used["scores"]],
        {role: _texts(arrays[key]) for role, key in used.items() if role != "scores"},
    )
    _check_numbers(values, path)
    if "label names" not in texts:
        scores = _of_unnamed_columns(values, path, graph)
    elif len(texts["label names"]) != values.shape[1]:
        raise InputError(f"{path} has {values.shape[1]:,} columns of scores, but {len(texts['label names']):,} names.")
    else:
        columns = _label_columns(texts["label names"], path, graph, request.lexicon)
        scores = Scores(
            values, path, graph.labels, None if np.array_equal(columns, np.arange(values.shape[1])) else columns
        )
    if len(texts.get("id", ())) == len(scores):  # otherwise the rows are frames of the named samples
        scores.sample_names = texts["id"]
    Reading(path, "npz", columns={key: role for role, key in used.items()}).state()
    return scores


def _texts(array: Any) -> list[str]:
    return Series.of("", array[:].ravel()).cells if array.shape else []


def _table(path: str, request: Request) -> LongTable:
    suffix = suffix_of(path)
    if suffix in PARQUET_SUFFIXES:
        return table_of_columns(list(frame_columns(read_parquet(path), path).items()), path, "Parquet", _id_places)
    if suffix in SHEET_SUFFIXES:
        return long_table(read_table(path, has_header=request.options.obey("header")), "spreadsheet", _id_places)
    if suffix in (*DELIMITED_SUFFIXES, ".txt"):
        table = read_delimited(path, request, _id_places)
        firsts = (column.values[column.codes[0]] for column in table.columns[-2:] if isinstance(column, Series))
        has_titles = any(word in request.lexicon and not is_number(word) for word in firsts)
        if has_titles and not table.has_header and request.options.header is None:
            return read_delimited(path, replace(request, options=ReadOptions(header=True)), _id_places)
        return table
    raise InputError(f"{path}: scores are read from .npz, .npy, .csv, .tsv, .txt, .xlsx or .parquet files.")


def _id_places(titles: Sequence[Title]) -> set[int]:
    return {place for place, title in enumerate(titles[:3]) if title.is_id}


def _of_table(table: LongTable, graph: LabelGraph, request: Request) -> Scores:
    titles = [column.title for column in table.columns]
    stated = request.options.roles_among(titles, _ROLES)
    free = [column for place, column in enumerate(table.columns) if stated.get(place, "scores") == "scores"]
    numeric = [column for column in free if isinstance(column, Measurement) or column.share(is_number) > 0.5]
    vectors = [column for column in numeric if isinstance(column, Measurement) and len(column.places) > 1]
    if table.has_header and not vectors:
        places = _label_columns([column.title for column in numeric], table.source, graph, request.lexicon)
        scored = [numeric[place] for place in np.sort(places)]
        scores = Scores(_matrix(table, scored), table.source, graph.labels, np.argsort(np.argsort(places)))
    else:
        scored = [*vectors] or numeric
        scores = _of_unnamed_columns(_matrix(table, scored), table.source, graph)

    taken = set(map(id, scored))
    ids = [column for place, column in enumerate(table.columns) if stated.get(place) == "id"]
    ids = ids or sorted((c for c in free if id(c) not in taken and _names_samples(c)), key=_id_rank)
    if ids and isinstance(ids[0], Series):
        scores.sample_names = ids[0].cells
    role_of = {id(column): "id" for column in ids[:1]} | dict.fromkeys(taken, "scores")
    roles: dict[str, str] = {column.title: role_of.get(id(column), "ignore") for column in table.columns}
    is_numbered = not table.has_header and request.options.header is None and _starts_with_count(scores)
    Reading(table.source, table.format, table.has_header or is_numbered, roles).state()
    return scores.subset(np.arange(1, len(scores))) if is_numbered else scores


def _starts_with_count(scores: Scores) -> bool:
    """pandas titles its columns 0, 1, 2…, which looks like a row of numbers."""
    return np.array_equal(scores.values[:1], [np.arange(scores.width)]) and scores.width > 2


def _matrix(table: LongTable, columns: Sequence[Series | Measurement]) -> Array:
    if not columns:
        raise InputError(f"{table.source} has no columns of numbers.")
    return table_features(table, columns, is_category=[False] * len(columns))[0]


def _names_samples(column: Series | Measurement) -> bool:
    if not isinstance(column, Series) or not column.is_unique or column.title.mentions_labels:
        return False
    return column.title.is_id or column.title.is_counter or column.title.isdecimal() or column.share(is_number) < 0.5


def _id_rank(column: Series | Measurement) -> tuple[bool, bool, bool]:
    title = column.title
    return title.is_row_index or title.isdecimal(), not title.is_id, title.key not in SAMPLE_TITLES


def _label_columns(titles: Sequence[str], source: str, graph: LabelGraph, lexicon: Lexicon) -> NDArray[np.intp]:
    """Where each label stands among the titles: by its name or id, or by 0, 1, 2…; perhaps after a prefix."""
    prefixes = [prefix for prefix in _PREFIXES if any(title.startswith(prefix) for title in titles)]
    count, attempts = len(graph.labels), []
    for prefix in ("", *prefixes):
        words = [title.removeprefix(prefix) for title in titles]
        nodes = title_nodes(words, lexicon)
        times_found = np.bincount(nodes[nodes >= 0], minlength=len(graph.names))[graph.label_nodes]
        if (times_found == 1).all():
            column_of = np.zeros(len(graph.names), np.intp)
            column_of[nodes[nodes >= 0]] = np.flatnonzero(nodes >= 0)
            return column_of[graph.label_nodes]
        if graph.ordered and words[-count:] == list(map(str, range(count))):
            return np.arange(len(words) - count, len(words))
        attempts.append(times_found)
    keys, times_found = np.array(graph.keys, object)[graph.label_nodes], max(attempts, key=np.count_nonzero)
    if len(twice := keys[times_found > 1]):
        raise InputError(f"{source} has several columns for {twice[0]!r}. Keep one.")
    missing = keys[times_found == 0]
    raise InputError(
        f"{source} has no column of scores for {some(map(repr, missing))}, and every label needs one. "
        f"Its columns of numbers are: {some(titles) or 'none'}."
    )
