"""The label lists that a merged graph was made of. A data file speaks in the names and numbers of its own list."""

from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol


class _Graph(Protocol):
    @property
    def labels(self) -> Sequence[str]: ...
    @property
    def provenance(self) -> dict[str, Any]: ...


class LabelSource(NamedTuple):
    """One source's labels, in its own order."""

    name: str
    labels: Sequence[str]
    ids: Sequence[str | None]
    columns: list[int]
    """Each label's place in the merged graph's `labels`."""


def label_sources(graph: _Graph) -> list[LabelSource]:
    """Empty unless the graph was merged. A source of which a label was since removed or renamed is left out."""
    records = graph.provenance.get("label_sources", [])
    column_of = {key: column for column, key in enumerate(_stable_keys(graph.labels))} if records else {}
    return [
        LabelSource(record["name"], record["labels"], record["ids"], [column_of[key] for key in record["merged"]])
        for record in records
        if all(key in column_of for key in record["merged"])
    ]


def source_records(sources: Sequence[LabelSource], labels: Sequence[str]) -> list[dict[str, Any]]:
    """What a graph with these labels keeps in its provenance, under `label_sources`."""
    keys = _stable_keys(labels)
    return [
        {"name": name, "labels": list(own), "ids": list(ids), "merged": [keys[column] for column in columns]}
        for name, own, ids, columns in sources
    ]


def _stable_keys(labels: Sequence[str]) -> list[str]:
    """Keys that outlast a new order of the labels and any change to the concepts."""
    counts, keys = defaultdict[str, int](int), []
    for label in labels:
        counts[label] += 1
        keys.append(f"{label}#{counts[label]}")
    return keys
