"""The array work behind a `LabelGraph`'s methods."""

from collections import Counter, defaultdict
from typing import Any, Protocol

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from scipy.sparse import csr_array

from labelgraph.graph.edges import GROUPING, IS_A, Edges, Reason


class Nodes(Protocol):
    """What tells a graph's nodes apart."""

    names: tuple[str, ...]
    ids: tuple[str | None, ...]
    layer_of: NDArray[np.int64]

    @property
    def layers(self) -> dict[str, tuple[str, ...]]: ...

    @property
    def is_label(self) -> NDArray[np.bool_]: ...


def read_only(values: ArrayLike, dtype: DTypeLike = np.int64) -> NDArray[Any]:
    array = np.array(values, dtype)
    array.flags.writeable = False
    return array


def mask(rows: ArrayLike, columns: ArrayLike, shape: tuple[int, ...]) -> csr_array:
    """A boolean sparse matrix that is true at the given places."""
    places = np.asarray(rows, np.int32), np.asarray(columns, np.int32)
    return csr_array((np.ones(len(places[0]), bool), places), shape=shape)


def ranges(starts: NDArray[Any], sizes: NDArray[Any]) -> NDArray[np.int64]:
    """Several runs of consecutive numbers, end to end.

    >>> ranges(np.array([10, 20]), np.array([2, 3]))
    array([10, 11, 20, 21, 22])
    """
    return np.repeat(starts - np.cumsum(sizes) + sizes, sizes) + np.arange(sizes.sum())


def row_of(entry: Any, starts: NDArray[Any]) -> int:
    """The row that holds an entry, given where each row's entries start, as a sparse matrix's `indptr` does."""
    return int(np.searchsorted(starts, entry, side="right")) - 1


def reachable(steps: csr_array) -> csr_array:
    """The transitive closure of an acyclic boolean matrix."""
    reached = frontier = steps
    while frontier.nnz:
        frontier = (frontier @ steps) > reached
        reached = reached + frontier
    return csr_array(reached)


def implied_membership(layer_of: NDArray[np.int64], edges: Edges, labels: NDArray[np.int64]) -> csr_array:
    """The membership that edges suggest: the groups above each label, and its attributes."""
    shape = (len(layer_of),) * 2
    edges = edges[(edges.sign > 0) & (layer_of[edges.source] != layer_of[edges.target])]
    to_concept = ~np.isin(edges.source, labels) & np.isin(edges.reason, (*GROUPING, Reason.RELATEDNESS))
    up, down = edges[np.isin(edges.reason, IS_A) | to_concept], edges[edges.reason == Reason.ATTRIBUTE]
    return csr_array(reachable(mask(up.target, up.source, shape)) + mask(down.source, down.target, shape))[labels]


def unique_keys(graph: Nodes) -> tuple[str, ...]:
    """Names, with the layer and then a number added to those that would clash."""
    layers = list(graph.layers)
    places = [(name, layers[number]) for name, number in zip(graph.names, graph.layer_of, strict=True)]
    in_graph, in_layer, seen = Counter(graph.names), Counter(places), Counter[tuple[str, str]]()
    taken = set(graph.names)
    keys = []
    for name, layer in places:
        key = name
        if in_graph[name] > 1 or not name:
            seen[name, layer] += 1
            number = f" {seen[name, layer]}" if in_layer[name, layer] > 1 else ""
            key = f"{name} ({layer}{number})".lstrip()
            while key in taken:
                key += "'"
            taken.add(key)
        keys.append(key)
    return tuple(keys)


def corresponding_nodes(old: Nodes, new: Nodes) -> NDArray[np.int64]:
    """The node of `new` that each node of `old` is, or -1: by name, with id and layer to tell namesakes apart."""
    number = np.full(len(old.names), -1)
    old_facts, new_facts = _facts(old), _facts(new)
    for detail in (4, 3, 2, 1):
        free = defaultdict(list)
        for node in np.setdiff1d(np.arange(len(new.names)), number)[::-1].tolist():
            free[new_facts[node][:detail]].append(node)
        for node in np.flatnonzero(number < 0).tolist():
            if left := free[old_facts[node][:detail]]:
                number[node] = left.pop()
    return number


def _facts(nodes: Nodes) -> list[tuple[str, bool, str | None, str]]:
    """Each node's name, whether it is a label, its id and its layer."""
    layers = np.array(list(nodes.layers))[nodes.layer_of]
    return list(zip(nodes.names, nodes.is_label.tolist(), nodes.ids, layers, strict=True))
