"""The checks that make a `LabelGraph` sound, and the array work behind its methods."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike, NDArray
from scipy.sparse import csr_array

from labelgraph.errors import InputError, some
from labelgraph.graph.edges import GROUPING, IS_A, Edges, Reason

if TYPE_CHECKING:
    from labelgraph.graph.label_graph import LabelGraph

MAX_LAYERS = 256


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


def check_layers(layers: Mapping[str, Sequence[str]]) -> None:
    if not 1 <= len(layers) <= MAX_LAYERS:
        raise InputError(f"A graph has 1 to {MAX_LAYERS} layers, not {len(layers):,}.")
    for layer, names in layers.items():
        if not names:
            raise InputError(f"Layer {layer!r} has no nodes.")
        for name in (layer, *names):
            if not isinstance(name, str):
                raise InputError(f"Names are text, but layer {layer!r} has {name!r}. Use str({name!r}).")


def check_nodes(graph: "LabelGraph") -> None:
    count = len(graph.names)
    if len(graph.ids) != count or not all(isinstance(node_id, str | None) for node_id in graph.ids):
        raise InputError(f"ids must hold a text or None for each of the {count} nodes.")
    labels = graph.label_nodes
    if labels.ndim != 1 or not 0 < len(np.unique(labels)) == len(labels):
        raise InputError("label_nodes must name one node or more, each once.")
    used = {
        "label_nodes": labels,
        "edges": np.r_[graph.edges.source, graph.edges.target],
        "exclusive": np.array([node for group in graph.exclusive for node in group]),
        "senses": np.array(list(graph.senses)),
    }
    for argument, nodes in used.items():
        if len(outside := nodes[(nodes < 0) | (nodes >= count)]):
            raise InputError(f"{argument} names node {outside[0]}, but the nodes are 0 to {count - 1}.")


def check_edges(graph: "LabelGraph") -> None:
    edges = graph.edges
    faults = {
        "links a node to itself": edges.source == edges.target,
        "is given twice; a pair has one edge, positive or negative": np.diff(edges.pair_codes, prepend=-1) == 0,
        "has a score that is not finite": ~np.isfinite(edges.score),
        "has an unknown reason": edges.reason >= len(Reason),
    }
    for fault, where in faults.items():
        if where.any():
            source, target = graph.names[edges.source[where][0]], graph.names[edges.target[where][0]]
            raise InputError(f"The edge from {source!r} to {target!r} {fault}.")


def checked_membership(graph: "LabelGraph", membership: csr_array) -> csr_array:
    """A canonical, read-only copy, in which no label implies itself."""
    shape = len(graph.label_nodes), len(graph.names)
    if membership.shape != shape:
        raise InputError(f"membership must be labels × nodes, {shape}, not {membership.shape}.")
    rows, nodes = membership.nonzero()
    other = graph.label_nodes[rows] != nodes
    empty = ~graph.is_label
    empty[nodes] = False
    if empty.any():
        names = some(repr(graph.names[node]) for node in np.flatnonzero(empty))
        raise InputError(f"No label belongs to the concept {names}. Give it a member, or remove it.")
    checked = mask(rows[other], nodes[other], shape)
    for array in (checked.data, checked.indices, checked.indptr):
        array.flags.writeable = False
    return checked


def checked_vectors(vectors: ArrayLike, node_count: int) -> NDArray[np.float32]:
    """A read-only copy at the precision of the graph file, so that saving changes nothing."""
    with np.errstate(over="ignore"):
        rounded = np.asarray(vectors, np.float16)
    if rounded.ndim != 2 or len(rounded) != node_count:
        raise InputError(f"vectors must have a row for each of the {node_count} nodes, not the shape {rounded.shape}.")
    if not np.isfinite(rounded).all():
        raise InputError("vectors holds NaN or very large numbers. Scale each row to length 1, or to 0 if unknown.")
    return read_only(rounded, np.float32)


def unique_keys(graph: "LabelGraph") -> tuple[str, ...]:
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


def renumbered(
    graph: "LabelGraph", layers: Mapping[str, Sequence[str]], new_number: NDArray[np.int64]
) -> dict[str, Any]:
    """The arguments that make `graph` with its nodes moved."""
    count = sum(map(len, layers.values()))
    moved = {old: new for old, new in enumerate(new_number.tolist()) if new >= 0}
    ids = {new: graph.ids[old] for old, new in moved.items()}
    kept_labels = new_number[graph.label_nodes] >= 0
    label_nodes = new_number[graph.label_nodes[kept_labels]]
    rows, nodes = graph.membership[np.flatnonzero(kept_labels)].nonzero()
    kept = new_number[nodes] >= 0
    groups = ([moved[node] for node in group if node in moved] for group in graph.exclusive)
    vectors = None
    if graph.vectors is not None:
        vectors = np.zeros((count, graph.vectors.shape[1]), np.float32)
        vectors[list(moved.values())] = graph.vectors[list(moved)]
    return {
        "layers": layers,
        "edges": graph.edges.renumbered(new_number),
        "label_nodes": label_nodes,
        "ids": [ids.get(node) for node in range(count)],
        "membership": mask(rows[kept], new_number[nodes[kept]], (len(label_nodes), count)),
        "exclusive": [group for group in groups if group],
        "senses": {moved[node]: sense for node, sense in graph.senses.items() if node in moved},
        "vectors": vectors,
    }


def corresponding_nodes(old: "LabelGraph", new: "LabelGraph") -> NDArray[np.int64]:
    """The node of `new` that each node of `old` is, or -1: by name, with id and layer to tell namesakes apart."""
    number = np.full(len(old.names), -1)
    facts = [
        list(
            zip(
                graph.names,
                graph.is_label.tolist(),
                graph.ids,
                np.array(list(graph.layers))[graph.layer_of],
                strict=True,
            )
        )
        for graph in (old, new)
    ]
    for detail in (4, 3, 2, 1):
        free = defaultdict(list)
        for node in np.setdiff1d(np.arange(len(new.names)), number)[::-1].tolist():
            free[facts[1][node][:detail]].append(node)
        for node in np.flatnonzero(number < 0).tolist():
            if left := free[facts[0][node][:detail]]:
                number[node] = left.pop()
    return number
