"""Why one node is where it is."""

from dataclasses import asdict
from typing import Any

import numpy as np

from labelgraph.graph import LabelGraph
from labelgraph.graph.edges import Reason
from labelgraph.views.glossary import glossary
from labelgraph.views.hierarchy import NO_PARENT, parents, shown_names
from labelgraph.views.text import aligned, printable
from labelgraph.views.wording import DIRECTIONS, group_title, number_text, reason_text


def explanation(graph: LabelGraph, name: str) -> dict[str, Any]:
    """A node's sense, concepts and edges, as JSON data. Other nodes are given by their keys."""
    node = graph.node(name)
    sense = graph.senses.get(node)
    rows = np.flatnonzero(graph.label_nodes == node)
    members = graph.label_nodes[graph.membership[:, [node]].nonzero()[0]]
    return {
        "name": graph.names[node],
        "id": graph.ids[node],
        "layer": list(graph.layers)[graph.layer_of[node]],
        "column": int(rows[0]) if len(rows) else None,
        "sense": sense and asdict(sense),
        "path": [graph.keys[other] for other in _path(graph, node)],
        "member_of": [graph.keys[other] for other in graph.membership[rows].indices],
        "members": [graph.keys[label] for label in members],
        "edges": _edges(graph, node),
    }


def explanation_text(graph: LabelGraph, name: str) -> str:
    node, facts = graph.node(name), explanation(graph, name)
    shown = dict(zip(graph.keys, shown_names(graph), strict=True))
    fields = [
        ("layer", facts["layer"]),
        ("column", "" if facts["column"] is None else str(facts["column"])),
        ("id", facts["id"]),
        ("path", " > ".join(shown[key] for key in facts["path"])),
        *_sense_fields(graph, node),
        ("member of", ", ".join(shown[key] for key in facts["member_of"])),
        ("members", ", ".join(shown[key] for key in facts["members"])),
    ]
    described = aligned(((field, value) for field, value in fields if value), "  ")
    groups = [_group_text(facts["edges"], direction, sign, shown) for direction in DIRECTIONS for sign in (1, -1)]
    title = printable(shown[graph.keys[node]])
    return "\n\n".join([f"{title}\n{described}", *(filter(None, groups) if facts["edges"] else ["No edges."])])


def _path(graph: LabelGraph, node: int) -> list[int]:
    """The nodes above this one, from the root down."""
    parent_of, path = parents(graph), []
    while (node := parent_of[node]) != NO_PARENT:
        path.append(node)
    return path[::-1]


def _edges(graph: LabelGraph, node: int) -> list[dict[str, Any]]:
    layers, records = list(graph.layers), []
    for edge in graph.edges[(graph.edges.source == node) | (graph.edges.target == node)]:
        other = edge.target if edge.source == node else edge.source
        direction = DIRECTIONS[1 + np.sign(graph.layer_of[other] - graph.layer_of[node])]
        place = {"node": graph.keys[other], "layer": layers[graph.layer_of[other]], "direction": direction}
        records.append(place | {"sign": edge.sign, "score": edge.score, "reason": str(edge.reason)})
    return sorted(records, key=lambda edge: (-edge["sign"], layers.index(edge["layer"]), -edge["score"]))


def _sense_fields(graph: LabelGraph, node: int) -> list[tuple[str, str]]:
    sense = graph.senses.get(node)
    if sense is None:
        return []
    if not sense.synsets:
        return [("sense", "none")]
    described = {name: f"{name} {entry.gloss}" for name, entry in glossary(graph, [sense]).items()}
    head, *modifiers = sense.synsets
    return [
        ("sense", described[head]),
        *(("with", described[name]) for name in modifiers),
        ("confidence", number_text(sense.confidence) + (", doubtful" if sense.is_doubtful else "")),
        *(("alternative", described[name]) for name in sense.alternatives),
    ]


def _group_text(edges: list[dict[str, Any]], direction: str, sign: int, shown: dict[str, str]) -> str:
    own = [edge for edge in edges if (edge["direction"], edge["sign"]) == (direction, sign)]
    rows = [
        (shown[edge["node"]], number_text(edge["score"]), reason_text(Reason.named(edge["reason"]), sign, direction))
        for edge in sorted(own, key=lambda edge: -edge["score"])
    ]
    return f"{group_title(direction, sign)} ({len(rows):,})\n{aligned(rows, '  ')}" if rows else ""
