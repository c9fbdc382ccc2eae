"""To and from networkx. Attributes are plain numbers and text, so every networkx writer takes them."""

import json
from collections.abc import Hashable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from labelgraph.errors import InputError
from labelgraph.graph.edges import Edges, Reason
from labelgraph.graph.label_graph import LabelGraph
from labelgraph.graph.sense import Sense
from labelgraph.graph.structure import implied_membership, mask

if TYPE_CHECKING:
    import networkx as nx


def to_networkx(graph: LabelGraph) -> "nx.DiGraph":
    """A DiGraph keyed by `graph.keys`. Edges run coarse to fine, and both ways within a layer.

    Nodes have `name` and `layer` and, where they apply, `source_id`, `label_index`, and as JSON `member_of`,
    `sense` and `vector`. Edges have `sign`, `score` and `reason`.
    """
    import networkx as nx

    keys, layers, senses = graph.keys, list(graph.layers), graph.senses
    whole = {
        "layers": layers,
        "ordered": graph.ordered,
        "exclusive": [[keys[node] for node in group] for group in graph.exclusive],
        "provenance": graph.provenance,
    }
    digraph = nx.DiGraph(labelgraph=json.dumps(whole))
    for node, key in enumerate(keys):
        digraph.add_node(key, name=graph.names[node], layer=layers[graph.layer_of[node]])
        if graph.ids[node] is not None:
            digraph.nodes[key]["source_id"] = graph.ids[node]
        if node in senses:
            digraph.nodes[key]["sense"] = json.dumps(asdict(senses[node]))
        if graph.vectors is not None:
            digraph.nodes[key]["vector"] = _vector_text(graph.vectors[node])
    implied = np.split(graph.membership.indices, graph.membership.indptr[1:-1])
    for index, (node, nodes) in enumerate(zip(graph.label_nodes, implied, strict=True)):
        digraph.nodes[keys[node]].update(label_index=index, member_of=json.dumps([keys[n] for n in nodes]))
    for source, target, sign, score, reason in graph.edges:
        digraph.add_edge(keys[source], keys[target], sign=sign, score=score, reason=str(reason))
        if graph.layer_of[source] == graph.layer_of[target]:
            digraph.add_edge(keys[target], keys[source], sign=sign, score=score, reason=str(reason))
    return digraph


def from_networkx(digraph: "nx.Graph") -> LabelGraph:
    """The inverse of `to_networkx`, also after edits, and for any graph whose nodes have a `layer`.

    An edge defaults to sign 1 and score 1, and to is-a if it is positive and links two layers. Without
    `label_index`, a node is a label if it is in the last layer. For a bare hierarchy, use `from_taxonomy`.
    """
    whole = json.loads(digraph.graph.get("labelgraph", "{}"))
    layers = _layers(digraph, whole.get("layers", []))
    number = {key: node for node, key in enumerate(key for keys in layers.values() for key in keys)}
    nodes = [digraph.nodes[key] for key in number]
    edges = _edges(digraph, number)
    last_layer = len(nodes) - len(list(layers.values())[-1])

    indexed = sorted((data["label_index"], node) for node, data in enumerate(nodes) if "label_index" in data)
    label_nodes = [node for _, node in indexed]
    stated = {number[key] for data in nodes for key in json.loads(data.get("member_of", "[]")) if key in number}
    known = stated.union(label_nodes)
    label_nodes += [node for node in range(last_layer, len(nodes)) if node not in known]
    # A concept that no label lists, such as one just added, takes the labels below it.
    layer_of = np.repeat(np.arange(len(layers)), [len(keys) for keys in layers.values()])
    by_edges = implied_membership(layer_of, edges, np.array(label_nodes)).tolil().rows
    rows, implied = [], []
    for row, node in enumerate(label_nodes):
        above = by_edges[row]
        if "member_of" in nodes[node]:
            listed = [number[key] for key in json.loads(nodes[node]["member_of"]) if key in number]
            above = listed + [other for other in above if other not in known]
        rows += [row] * len(above)
        implied += above

    return LabelGraph(
        {layer: [str(digraph.nodes[key].get("name", key)) for key in keys] for layer, keys in layers.items()},
        edges,
        label_nodes=label_nodes,
        ids=[str(data["source_id"]) if "source_id" in data else None for data in nodes],
        membership=mask(rows, implied, (len(label_nodes), len(nodes))),
        exclusive=[[number[key] for key in group if key in number] for group in whole.get("exclusive", [])],
        senses={n: Sense.from_json(json.loads(data["sense"])) for n, data in enumerate(nodes) if "sense" in data},
        vectors=_vectors(nodes),
        ordered=whole.get("ordered", True),
        provenance=whole.get("provenance"),
    )


def _vector_text(vector: NDArray[np.float32]) -> str:
    # Five decimals tell all but the tiniest float16 numbers apart, and these need eight.
    exact = vector.astype(np.float64)
    return json.dumps(np.where(abs(exact) < 0.02, exact.round(8), exact.round(5)).tolist(), separators=(",", ":"))


def _vectors(nodes: list[dict[str, Any]]) -> list[list[float]] | None:
    """The nodes' vectors, with zeros for a node that has none."""
    vectors = [json.loads(data.get("vector", "[]")) for data in nodes]
    width = max(map(len, vectors))
    return [vector + [0] * (width - len(vector)) for vector in vectors] if width else None


def _layers(digraph: "nx.Graph", stated_order: list[str]) -> dict[str, list[Hashable]]:
    """Node keys by layer: numbered layers in their order, named ones as the edges run, else as first seen."""
    import networkx as nx

    layers: dict[Any, list[Hashable]] = {layer: [] for layer in stated_order}
    for key, layer in digraph.nodes(data="layer"):
        if layer is None:
            raise InputError(f"Node {key!r} has no `layer`. Set it, or let `from_taxonomy` find the layers.")
        layers.setdefault(layer, []).append(key)
    order = [layer for layer, keys in layers.items() if keys]
    if not order:
        raise InputError("The networkx graph has no nodes.")
    if all(isinstance(layer, int) for layer in order):
        order.sort()
    elif digraph.is_directed():
        runs = {(digraph.nodes[u]["layer"], digraph.nodes[v]["layer"]) for u, v in digraph.edges()}
        flow = nx.DiGraph([(upper, lower) for upper, lower in runs if upper != lower])
        flow.add_nodes_from(order)
        if nx.is_directed_acyclic_graph(flow):
            order = list(nx.lexicographical_topological_sort(flow, key=order.index))
    return {str(layer): layers[layer] for layer in order}


def _edges(digraph: "nx.Graph", number: dict[Hashable, int]) -> Edges:
    rows: dict[frozenset[Hashable], tuple[int, int, int, float, Reason]] = {}
    for source, target, data in digraph.edges(data=True):
        sign = data.get("sign", 1)
        is_a = sign == 1 and digraph.nodes[source]["layer"] != digraph.nodes[target]["layer"]
        reason = Reason.named(data.get("reason", "taxonomy" if is_a else "user"))
        row = number[source], number[target], sign, data.get("score", 1.0), reason
        if rows.setdefault(frozenset((source, target)), row)[2] != sign:
            raise InputError(f"{source!r} and {target!r} have a positive and a negative edge. Remove one.")
    return Edges.from_rows(rows.values())
