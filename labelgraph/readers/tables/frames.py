"""Typed tables: pandas, polars and Arrow frames, and Parquet files."""

import json
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from labelgraph.errors import InputError, needs_extra
from labelgraph.files import PathLike

PARQUET_SUFFIXES = (".parquet", ".pq")
UNTITLED_INDEX = "Unnamed: 0"
"""What pandas calls an index that has no name."""


def is_frame(data: Any) -> bool:
    return hasattr(data, "columns") and hasattr(data, "shape")


def read_parquet(path: PathLike) -> Any:
    """The file as an Arrow frame."""
    with needs_extra("tables"):
        import pyarrow.parquet
    if not Path(path).exists():
        raise InputError(f"{path}: no such file.")
    try:
        return pyarrow.parquet.read_table(path)
    except (pyarrow.ArrowException, OSError) as error:
        raise InputError(f"{path} is damaged, cut off or not Parquet ({error}). Copy it again.") from None


def frame_columns(frame: Any, source: str) -> dict[str, NDArray[Any]]:
    """`{title: values}`. A missing value is NaN or None. A pandas index that says something comes first."""
    import narwhals

    try:
        wrapped = narwhals.from_native(frame, eager_only=True)
    except narwhals.exceptions.DuplicateError as error:
        raise InputError(f"{source} has two columns of one title. Rename one. ({error})") from None
    index = narwhals.maybe_get_index(wrapped)
    columns = {}
    if index is not None and (any(index.names) or list(index) != list(range(len(wrapped)))):
        for level, name in enumerate(index.names):
            columns[str(name or UNTITLED_INDEX)] = index.get_level_values(level).to_numpy()
    for series in wrapped.iter_columns():
        title = UNTITLED_INDEX if series.name == "__index_level_0__" else str(series.name)
        columns[title] = _values(series)
    for title, names in _class_names(frame).items():
        if title in columns:
            columns[title] = np.fromiter((_named(numbers, names) for numbers in columns[title]), object)
    if not columns or not len(wrapped):
        raise InputError(f"{source} has no rows.")
    return columns


def _class_names(frame: Any) -> dict[str, list[str]]:
    """Hugging Face stores class numbers, and keeps their names in the schema of the Parquet file."""
    metadata = getattr(getattr(frame, "schema", None), "metadata", None)
    if not isinstance(metadata, dict) or b"huggingface" not in metadata:
        return {}
    class_names = {}
    for title, feature in json.loads(metadata[b"huggingface"]).get("info", {}).get("features", {}).items():
        item = feature[0] if isinstance(feature, list) else feature.get("feature", feature)
        if item.get("_type") == "ClassLabel" and item.get("names"):
            class_names[title] = item["names"]
    return class_names


def _named(numbers: Any, names: list[str]) -> Any:
    """A class that is withheld has the number -1."""
    if isinstance(numbers, np.ndarray):
        return [_named(number, names) for number in numbers]
    return names[int(numbers)] if numbers is not None and 0 <= numbers < len(names) else float("nan")


def _values(series: Any) -> NDArray[Any]:
    values = series.to_numpy()
    if values.dtype == object and series.null_count():  # each library has its own mark for a missing value
        values = values.copy()
        values[series.is_null().to_numpy()] = float("nan") if series.dtype.is_boolean() else None
    return values
