"""Remembering which samples a graph learned from, so that evaluating on them is caught."""

import hashlib
from collections.abc import Iterable
from pathlib import Path
from typing import Any

import numpy as np

from labelgraph.graph import LabelGraph
from labelgraph.readers.samples.alignment.feature_layout import as_floats
from labelgraph.readers.samples.content.dataset import Dataset

_REMEMBERED_ROWS = 200
_CHECKSUMS = "witnesses"
"""The key of the rows' checksums in saved graphs and models."""
_SEEN_SHARE = 0.3


def record_of_rows(graph: LabelGraph, data: Dataset, rows: np.ndarray) -> dict[str, Any]:
    """Checksums of an even spread of the rows and, for want of features or names, of all their label sets."""
    spread = rows[np.unique(np.linspace(0, len(rows) - 1, _REMEMBERED_ROWS).astype(int))]
    checksums = _feature_checksums(data, spread) if data.features is not None else _name_checksums(data, spread)
    labels = None if checksums else _label_checksum(graph, data, rows)
    return {"source": Path(data.source).name, "samples": len(rows), _CHECKSUMS: sorted(checksums), "labels": labels}


def learned_from(graph: LabelGraph, data: Dataset, rows: np.ndarray, records: Any = None) -> str | None:
    """The source of the record that shares a good part of these rows. Default: those the graph learned edges from."""
    records = graph.provenance.get("learned_from", []) if records is None else records
    if not records:
        return None
    checksums = _feature_checksums(data, rows) | _name_checksums(data, rows)
    for record in records:
        hits = len(checksums.intersection(record[_CHECKSUMS]))
        # A few rows recur by chance in most data sets, such as those of zeros.
        expected = len(record[_CHECKSUMS]) * min(1, len(rows) / record["samples"])
        shares_rows = hits >= max(3, _SEEN_SHARE * expected)
        if shares_rows or (record["labels"] and record["labels"] == _label_checksum(graph, data, rows)):
            return str(record["source"])
    return None


def _checksums(contents: Iterable[bytes]) -> set[str]:
    return {hashlib.blake2b(content, digest_size=6).hexdigest() for content in contents}


def _name_checksums(data: Dataset, rows: np.ndarray) -> set[str]:
    """Only videos' names count: those of table rows are often just 1, 2, 3 in every file."""
    names = data.sample_names or ()
    return _checksums(names[row].encode() for row in rows if names and not names[row].isdigit())


def _feature_checksums(data: Dataset, rows: np.ndarray) -> set[str]:
    if data.lengths is not None:
        return _checksums(as_floats(data.features[row][0]).tobytes() for row in rows)
    blocks = (as_floats(data.features[block]) for block in np.array_split(rows, len(rows) // 1024 + 1))
    return _checksums(row.tobytes() for block in blocks for row in block)


def _label_checksum(graph: LabelGraph, data: Dataset, rows: np.ndarray) -> str | None:
    """A checksum of the label sets in any order. None where another sample could easily have the same."""
    if data.annotations is None:
        return None
    targets = data.annotations.values[data.label_rows(rows)][:, graph.label_nodes]
    sets = targets.astype(bool) @ np.random.default_rng(0).integers(1 << 40, size=targets.shape[1])
    if np.diff(targets.indptr).max() <= 1:
        if len(np.unique(np.diff(sets))) <= targets.shape[1] + 1:  # sorted by class, or in turns
            return None
    else:
        sets.sort()
    return _checksums([sets.astype("<i8").tobytes()]).pop()
