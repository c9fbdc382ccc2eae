"""The formats of data and annotations."""

import os
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
from scipy.sparse import issparse

from labelgraph.errors import InputError
from labelgraph.readers.reading import Format, choose_format
from labelgraph.readers.samples.by_format.arff import read_arff
from labelgraph.readers.samples.by_format.arrays import dataset_of, read_npy_dataset, read_npz_dataset
from labelgraph.readers.samples.by_format.coco import is_coco, read_coco
from labelgraph.readers.samples.by_format.delimited import long_table, read_delimited
from labelgraph.readers.samples.by_format.libsvm import is_libsvm, read_libsvm
from labelgraph.readers.samples.by_format.records import record_columns
from labelgraph.readers.samples.by_format.tfrecord import read_tfrecords, shards_at
from labelgraph.readers.samples.by_format.video_folders import array_files, read_video_folder
from labelgraph.readers.samples.cells.series import table_of_columns
from labelgraph.readers.samples.content.dataset import Dataset
from labelgraph.readers.samples.content.intervals import Intervals, class_files, intervals_of_document, read_class_files
from labelgraph.readers.samples.content.request import Request
from labelgraph.readers.samples.tables.heads import with_evident_header
from labelgraph.readers.samples.tables.roles import text_test
from labelgraph.readers.samples.tables.sample_tables import read_samples_table
from labelgraph.readers.tables.frames import PARQUET_SUFFIXES, frame_columns, is_frame, read_parquet
from labelgraph.readers.tables.tabular import DELIMITED_SUFFIXES, SHEET_SUFFIXES, read_table
from labelgraph.readers.text.decoding import suffix_of
from labelgraph.readers.text.documents import DOCUMENT_SUFFIXES, read_document

Content = Dataset | Intervals

_TEXT_SUFFIXES = (".txt", ".tab", ".dat", ".data", ".lst", ".list")


def _suffix(*suffixes: str) -> Callable[[Path], bool]:
    return lambda path: suffix_of(path) in suffixes


def _read_text_table(path: Path, request: Request) -> Content:
    return read_samples_table(read_delimited(path, request, text_test(request)), request)


def _read_sheet(path: Path, request: Request) -> Content:
    table = with_evident_header(read_table(path, has_header=request.options.obey("header")), request)
    return read_samples_table(long_table(table, "spreadsheet", text_test(request)), request)


def _read_parquet(path: Path, request: Request) -> Content:
    return _of_columns(list(frame_columns(read_parquet(path), str(path)).items()), str(path), "Parquet", request)


def _read_document(path: Path, request: Request) -> Content:
    return _of_document(read_document(path), str(path), request)


def _is_parquet(path: Path) -> bool:
    return any(map(_suffix(*PARQUET_SUFFIXES), path.iterdir() if path.is_dir() else [path]))


# These show what they are, and so --format leaves them alone: it is meant for another file of the same call.
SURE_FORMATS: tuple[Format[Content], ...] = (
    Format("tfrecord", shards_at, lambda path, _: read_tfrecords(path)),
    Format("npz", _suffix(".npz"), read_npz_dataset),
    Format("npy", _suffix(".npy"), read_npy_dataset),
    Format("parquet", _is_parquet, _read_parquet),
    Format("xlsx", _suffix(*SHEET_SUFFIXES), _read_sheet),
    Format("array-folder", lambda path: path.is_dir() and array_files(path), lambda path, _: read_video_folder(path)),
    Format("class-folder", lambda path: path.is_dir() and class_files(path), lambda path, _: read_class_files(path)),
)
FORMATS: tuple[Format[Content], ...] = (
    *SURE_FORMATS,
    Format("arff", _suffix(".arff"), read_arff),
    Format("json", _suffix(*DOCUMENT_SUFFIXES), _read_document),
    Format("libsvm", lambda path: suffix_of(path) not in DELIMITED_SUFFIXES and is_libsvm(path), read_libsvm),
    Format("csv", _suffix(".csv"), _read_text_table),
    Format("tsv", _suffix(".tsv"), _read_text_table),
    Format("table", _suffix(*_TEXT_SUFFIXES), _read_text_table),
)


def read_source(source: Any, request: Request) -> Content:
    """A path; a frame; arrays, alone or under the keys of a data `.npz`; or plain Python data."""
    if isinstance(source, Dataset):
        return replace(source)
    if isinstance(source, str | os.PathLike):
        return _read_path(Path(source), request)
    name = "The data" if request.wants_features else "The annotations"
    if is_frame(source):
        return _of_columns(list(frame_columns(source, name).items()), name, "frame", request)
    if isinstance(source, Mapping) and (request.wants_features or hasattr(source.get("labels"), "shape")):
        return dataset_of({key: as_array(value) for key, value in source.items() if value is not None}, name, request)
    if request.wants_features or _is_array(source):
        return dataset_of({"features" if request.wants_features else "labels": as_array(source)}, name, request)
    return _of_document(source, name, request)


def as_array(values: Any) -> Any:
    """A numpy or scipy array, from a tensor, a series or nested lists."""
    if hasattr(values, "detach"):
        values = values.detach().cpu()
        return (values.float() if "bfloat" in str(values.dtype) else values).numpy()
    if issparse(values):
        return values
    try:
        return np.asarray(values)
    except ValueError:  # ragged label sets
        return np.fromiter(values, object)


def _is_array(values: Any) -> bool:
    is_numbers = isinstance(values, list | tuple | range) and all(isinstance(v, int | np.integer) for v in values)
    return hasattr(values, "shape") or (is_numbers and len(values) > 0)


def _read_path(path: Path, request: Request) -> Content:
    if not path.exists() and not shards_at(path):
        raise InputError(f"{path}: no such file.")
    if sure := next((form for form in SURE_FORMATS if form.fits(path)), None):
        if request.options.format is not None:
            request.options.format_among([sure.name])
        return sure.read(path, request)
    if path.is_dir():
        raise InputError(f"{path} holds no .npy, .npz or .tfrecord files. Images go through `labelgraph extract`.")
    return choose_format(FORMATS, path, request.options, str(path)).read(path, request)


def _of_document(data: Any, source: str, request: Request) -> Content:
    if is_coco(data):
        return read_coco(data, source)
    return intervals_of_document(data, source) or _of_columns(
        record_columns(data, source, request.lexicon), source, "records", request
    )


def _of_columns(columns: list[tuple[str, Any]], source: str, form: str, request: Request) -> Content:
    return read_samples_table(table_of_columns(columns, source, form, text_test(request)), request)
