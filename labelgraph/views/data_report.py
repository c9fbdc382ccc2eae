"""What `labelgraph check` tells about data: how it was read, and what it holds."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from labelgraph.errors import some
from labelgraph.graph import LabelGraph
from labelgraph.graph.annotations import Annotations
from labelgraph.readers.reading import Reading
from labelgraph.readers.samples.content.dataset import Dataset
from labelgraph.reasoning.implied import implied
from labelgraph.views.text import aligned

_MOST_COLUMNS, _MOST_LABELS = 60, 60


def stated_targets(graph: LabelGraph, files: Sequence[Dataset]) -> Annotations:
    """The rows of all files. Where a file has no labels, all are unknown."""
    unknown = (Annotations.of(csr_array((len(file), len(graph.names))), vocabulary=[]) for file in files)
    return Annotations.stack([file.annotations or nothing for file, nothing in zip(files, unknown, strict=True)])


def sample_names(files: Sequence[Dataset]) -> list[str]:
    """A name for each row of `stated_targets`: the sample's own or its row number, and for a frame its number too."""
    names: list[str] = []
    for file in files:
        prefix = f"{file.source}:" if len(files) > 1 else ""
        own = file.sample_names or [f"{prefix}{row}" for row in range(len(file))]
        if file.is_per_frame and file.lengths is not None:
            own = [f"{name}, frame {n}" for name, length in zip(own, file.lengths, strict=True) for n in range(length)]
        names.extend(own)
    return names


def data_report(graph: LabelGraph, files: Sequence[Dataset], readings: Sequence[Reading]) -> dict[str, Any]:
    """As JSON data. `positives` and `unknown` follow `graph.labels`, and count what the graph implies too."""
    closes = any(file.is_hierarchical for file in files)
    targets = implied(graph, stated_targets(graph, files), close_labels=closes)
    columns: dict[str, str] = {}
    for title, role in (column for reading in readings for column in reading.columns.items()):
        if columns.get(title, "ignore") == "ignore":
            columns[title] = role
    return {
        "rows": sum(map(len, files)),
        **({"frames": len(targets)} if files[0].is_per_frame else {}),
        "features": files[0].width,
        "splits": dict(Counter(name for file in files if file.splits is not None for name in file.splits.tolist())),
        "positives": np.asarray(targets.present().sum(axis=0))[graph.label_nodes].tolist(),
        "unknown": (len(targets) - targets.known_counts())[graph.label_nodes].tolist(),
        "columns": columns,
    }


def data_report_text(graph: LabelGraph, report: dict[str, Any], readings: Sequence[Reading]) -> str:
    sizes = [f"{report[key]:,} {key}" for key in ("rows", "frames", "features") if report.get(key)]
    splits = [f"{name or 'blank'} {rows:,}" for name, rows in report["splits"].items()]
    totals = ", ".join(sizes) + (f". Splits: {some(splits, 12)}." if splits else ".")
    keys = [graph.keys[node] for node in graph.label_nodes]
    counts = list(zip(keys, report["positives"], report["unknown"], strict=True))
    table = aligned([("label", "positives", "unknown"), *counts[:_MOST_LABELS]])
    if len(counts) > _MOST_LABELS:
        table += f"\nand {len(counts) - _MOST_LABELS:,} more, which --json lists."
    if never := [key for key, positives, _ in counts if not positives]:
        table += f"\nNever positive: {some(never, 10)}."
    return "\n\n".join([*(reading.text(_MOST_COLUMNS) for reading in readings), totals, table])
