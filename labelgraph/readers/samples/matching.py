"""Matching a file's labels to a graph's: by id, then by name, and only then by position."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np
from scipy.sparse import csr_array

from labelgraph.errors import InputError, did_you_mean, some
from labelgraph.graph import LabelGraph
from labelgraph.graph.structure import row_of
from labelgraph.progress import log
from labelgraph.readers.samples.dataset import Targets
from labelgraph.readers.text.decoding import folded


def known_labels(graph: LabelGraph) -> list[str]:
    """Every name and id that a file may use for the graph's labels."""
    return [*graph.labels, *filter(None, graph.label_ids)]


def matched(targets: Targets, graph: LabelGraph, source: str) -> csr_array:
    """The targets over `graph.labels`."""
    matrix, count = targets.matrix, len(graph.labels)
    columns = _by_position(targets, graph, source) if targets.names is None else _by_name(targets, graph, source)
    if len(bad := np.flatnonzero(columns[matrix.indices] < 0)):
        row, column = row_of(bad[0], matrix.indptr), matrix.indices[bad[0]]
        if targets.names is None:
            raise InputError(f"{source}, row {row}: the label {column} is past the graph's last, {count - 1}.")
        name = targets.names[column]
        raise InputError(f"{source}, row {row}: the graph has no label {name!r}.{did_you_mean(name, graph.labels)}")
    result = csr_array((matrix.data.copy(), columns[matrix.indices], matrix.indptr), shape=(matrix.shape[0], count))
    result.sum_duplicates()
    result.data = result.data.clip(max=1)
    return result


def find_all(wanted: Sequence[str], *tiers: Sequence[str | None]) -> np.ndarray:
    """The place of each text in the first tier that has it, else -1. Namesakes take their places in turn."""
    found = np.full(len(wanted), -1)
    for spelling in (str, folded):
        for tier in tiers:
            if not len(pending := np.flatnonzero(found < 0)):
                return found
            places, taken = defaultdict(list), set(found.tolist())
            for place, text in reversed(list(enumerate(tier))):
                if text is not None and place not in taken:
                    places[spelling(text)].append(place)
            for row in pending.tolist():
                if left := places.get(spelling(wanted[row])):
                    found[row] = left.pop()
    return found


def _by_position(targets: Targets, graph: LabelGraph, source: str) -> np.ndarray:
    width, count = targets.matrix.shape[1], len(graph.labels)
    _check_order(graph, source)
    if targets.has_all_columns and width != count:
        raise InputError(f"{source} has {width:,} label columns, but the graph has {count:,} labels.")
    return np.r_[np.arange(min(width, count)), np.full(max(width - count, 0), -1)]


def _by_name(targets: Targets, graph: LabelGraph, source: str) -> np.ndarray:
    names, count = list(targets.names or ()), len(graph.labels)
    if tuple(names) == graph.labels:
        return np.arange(count)
    keys = [graph.keys[node] for node in graph.label_nodes]
    # One label may be spelled several ways in free text, but a lone name can't choose between namesakes.
    columns = find_all(names, graph.label_ids, keys, graph.labels if targets.has_all_columns else ())
    spelled = {folded(names[n]): column for n, column in enumerate(columns) if column >= 0}
    columns = np.array(
        [c if c >= 0 else spelled.get(folded(name), -1) for name, c in zip(names, columns, strict=True)], int
    )
    if targets.ids is not None:
        columns = np.where(columns < 0, find_all(targets.ids, graph.label_ids), columns)
    if (columns >= 0).all():
        return columns
    if all(name.isdecimal() for name in names):
        return _by_number(np.array([min(int(name), 1 << 40) for name in names]), columns, graph, source)
    if (columns < 0).all() and targets.has_all_columns and len(names) == count:
        log.warning(f"No label name of {source} ({some(names, 3)}) is in the graph, so they are matched by position.")
        return _by_position(targets, graph, source)
    for name in (name for name, column in zip(names, columns, strict=True) if column < 0 and name in graph.labels):
        graph.label_columns([name])  # raises, and lists the namesakes
    return columns


def _by_number(numbers: np.ndarray, by_id: np.ndarray, graph: LabelGraph, source: str) -> np.ndarray:
    """Numbers that are not all ids count the labels, from 1 if they reach the count and from 0 otherwise."""
    count = len(graph.labels)
    if (by_id >= 0).any() and not (numbers.min() == 0 and numbers.max() < count):
        return by_id
    _check_order(graph, source)
    places = numbers - (numbers.min() > 0 and numbers.max() == count)
    if numbers.min() > 0 and numbers.max() < count:
        log.warning(f"{source}: its numbers are taken to count from 0. If not, give the label list an index column.")
    return np.where(places < count, places, -1)


def _check_order(graph: LabelGraph, source: str) -> None:
    if not graph.ordered:
        raise InputError(
            f"{source} gives labels only by number, but the graph's taxonomy put them in no order. "
            "Build the graph again with --labels."
        )
