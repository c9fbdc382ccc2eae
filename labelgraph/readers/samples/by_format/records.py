"""JSON, YAML and Python's own lists and mappings, as the columns of a table."""

from collections.abc import Collection, Mapping
from typing import Any

from labelgraph.errors import InputError
from labelgraph.readers.samples.cells.lexicon import Lexicon
from labelgraph.readers.samples.cells.titles import Title

_ROW_LISTS = ("data", "annotations", "samples", "images", "items", "rows", "records")


def record_columns(data: Any, source: str, lexicon: Lexicon) -> list[tuple[str, list[Any]]]:
    """From records or label sets, or a mapping: from names to either, from labels to samples, or of columns."""
    if isinstance(data, str) or not isinstance(data, Collection) or not len(data):
        raise InputError(f"{source} holds no samples.")
    if not isinstance(data, Mapping):
        return _of_rows(list(data))
    for key in _ROW_LISTS:
        if isinstance(rows := data.get(key), list) and rows and isinstance(rows[0], Mapping):
            return _of_rows(rows)
    sizes = {len(value) if isinstance(value, list) else None for value in data.values()}
    if len(sizes) == 1 and sizes.pop() and any(Title(key).label_rank == 3 or key == "id" for key in data):
        return [(str(title), values) for title, values in data.items()]
    if all(str(key) in lexicon and _lists_samples(value, lexicon) for key, value in data.items()):
        pairs = [(sample, label) for label, samples in data.items() for sample in samples]
        return [("sample", [sample for sample, _ in pairs]), ("labels", [label for _, label in pairs])]
    return [("sample", list(data)), *_of_rows(list(data.values()))]


def _lists_samples(value: Any, lexicon: Lexicon) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(v, str) and v not in lexicon for v in value[:3])


def _of_rows(rows: list[Any]) -> list[tuple[str, list[Any]]]:
    if not isinstance(rows[0], Mapping):
        return [("labels", rows)]
    records = [_flat(row) if isinstance(row, Mapping) else {"labels": row} for row in rows]
    titles = dict.fromkeys(title for record in records for title in record)
    return [(str(title), [record.get(title) for record in records]) for title in titles] or [
        ("labels", [""] * len(rows))
    ]


def _flat(record: Mapping[Any, Any]) -> dict[Any, Any]:
    """`{"labels": {"dog": 1}}` has a column `dog`."""
    inner = [value for value in record.values() if isinstance(value, Mapping)]
    outer = {title: value for title, value in record.items() if not isinstance(value, Mapping)}
    return outer | {title: value for part in inner for title, value in part.items() if title not in outer}
