"""The checks that make a `LabelGraph` sound."""

from collections.abc import Mapping, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray
from scipy.sparse import csr_array

from labelgraph.errors import InputError, some
from labelgraph.graph.edges import Edges, Reason
from labelgraph.graph.structure import Nodes, mask, read_only

MAX_LAYERS = 256


def check_layers(layers: Mapping[str, Sequence[str]]) -> None:
    if not 1 <= len(layers) <= MAX_LAYERS:
        raise InputError(f"A graph has 1 to {MAX_LAYERS} layers, not {len(layers):,}.")
    for layer, names in layers.items():
        if not names:
            raise InputError(f"Layer {layer!r} has no nodes.")
        for name in (layer, *names):
            if not isinstance(name, str):
                raise InputError(f"Names are text, but layer {layer!r} has {name!r}. Use str({name!r}).")


def check_ids(ids: Sequence[str | None], count: int) -> None:
    if len(ids) != count or not all(isinstance(node_id, str | None) for node_id in ids):
        raise InputError(f"ids must hold a text or None for each of the {count} nodes.")


def check_label_nodes(labels: NDArray[np.int64]) -> None:
    if labels.ndim != 1 or not 0 < len(np.unique(labels)) == len(labels):
        raise InputError("label_nodes must name one node or more, each once.")


def check_node_numbers(count: int, **arguments: ArrayLike) -> None:
    for argument, numbers in arguments.items():
        nodes = np.asarray(numbers)
        if len(outside := nodes[(nodes < 0) | (nodes >= count)]):
            raise InputError(f"{argument} names node {outside[0]}, but the nodes are 0 to {count - 1}.")


def check_edges(edges: Edges, names: Sequence[str]) -> None:
    faults = {
        "links a node to itself": edges.source == edges.target,
        "is given twice; a pair has one edge, positive or negative": np.diff(edges.pair_codes, prepend=-1) == 0,
        "has a score that is not finite": ~np.isfinite(edges.score),
        "has an unknown reason": edges.reason >= len(Reason),
    }
    for fault, where in faults.items():
        if where.any():
            source, target = names[edges.source[where][0]], names[edges.target[where][0]]
            raise InputError(f"The edge from {source!r} to {target!r} {fault}.")


def checked_membership(graph: Nodes, label_nodes: NDArray[np.int64], membership: csr_array) -> csr_array:
    """A canonical, read-only copy, in which no label implies itself."""
    shape = len(label_nodes), len(graph.names)
    if membership.shape != shape:
        raise InputError(f"membership must be labels × nodes, {shape}, not {membership.shape}.")
    rows, nodes = membership.nonzero()
    other = label_nodes[rows] != nodes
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
