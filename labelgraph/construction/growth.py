"""Adding to an immutable graph."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, vstack

from labelgraph.graph import LabelGraph, structure
from labelgraph.graph.edges import Edges
from labelgraph.graph.sense import Sense
from labelgraph.readers.taxonomies.labels import Vocabulary


def with_labels(
    graph: LabelGraph, layer: str, labels: Vocabulary, senses: Sequence[Sense] = (), on_top: bool = False
) -> LabelGraph:
    """The graph with more labels, after the old ones, at the end of `layer`, which may be new."""
    parts, _, nodes = _with_room(graph, layer, labels, senses, on_top)
    parts["label_nodes"] = np.r_[parts["label_nodes"], nodes]
    parts["membership"] = vstack([parts["membership"], csr_array((len(nodes), len(parts["ids"])), dtype=bool)])
    return graph.replace(**parts)


def with_concepts(
    graph: LabelGraph,
    layer: str,
    concepts: Vocabulary,
    links: Edges,
    senses: Sequence[Sense] = (),
    on_top: bool = False,
) -> LabelGraph:
    """The graph with more concepts at the end of `layer`, which may be new.

    In `links`, the new concepts are numbered after all old nodes. A positive link makes the old node's labels
    members of the concept.
    """
    parts, new_number, nodes = _with_room(graph, layer, concepts, senses, on_top)
    positive = links[links.sign > 0]
    shape = len(graph.names), len(parts["ids"])
    joined = structure.mask(positive.source, nodes[positive.target - len(graph.names)], shape)
    parts["membership"] += graph.turns_on(close_labels=True) @ joined
    parts["edges"] = Edges.join(parts["edges"], links.renumbered(np.r_[new_number, nodes]))
    return graph.replace(**parts)


def _with_room(
    graph: LabelGraph, layer: str, added: Vocabulary, senses: Sequence[Sense], on_top: bool
) -> tuple[dict[str, Any], NDArray[np.int64], NDArray[np.int64]]:
    """The larger graph's arguments, the new numbers of the old nodes, and the numbers of the new."""
    layers = graph.layers
    if layer in layers:
        start = graph.span(layer).stop
    else:
        start, layers = (0, {layer: ()} | layers) if on_top else (len(graph.names), layers | {layer: ()})
    layers[layer] += added.names
    old, nodes = np.arange(len(graph.names)), start + np.arange(len(added.names))
    new_number = old + len(nodes) * (old >= start)
    parts = graph.renumbered_parts(layers, new_number)
    parts["ids"][start : start + len(nodes)] = added.ids
    parts["senses"] |= dict(zip(nodes.tolist(), senses, strict=False))
    return parts, new_number, nodes
