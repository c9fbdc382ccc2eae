"""Why one node is where it is."""

from dataclasses import asdict
from typing import Any

from labelgraph.graph import LabelGraph
from labelgraph.views.text import aligned, printable


def explanation(graph: LabelGraph, name: str) -> dict[str, Any]:
    """A node's sense, concepts and edges, as JSON data."""
    node, layers = graph.node(name), list(graph.layers)
    sense = graph.senses.get(node)
    rows = (graph.label_nodes == node).nonzero()[0]
    edges: list[dict[str, Any]] = []
    for source, target, sign, score, reason in graph.edges[(graph.edges.source == node) | (graph.edges.target == node)]:
        other = source + target - node
        place = {"node": graph.keys[other], "layer": layers[graph.layer_of[other]]}
        edges.append(place | {"sign": sign, "score": score, "reason": str(reason)})
    return {
        "name": graph.names[node],
        "id": graph.ids[node],
        "layer": layers[graph.layer_of[node]],
        "column": int(rows[0]) if len(rows) else None,
        "sense": sense and asdict(sense),
        "member_of": [graph.keys[other] for other in graph.membership[rows].indices],
        "members": [graph.keys[label] for label in graph.label_nodes[graph.membership[:, [node]].nonzero()[0]]],
        "edges": sorted(edges, key=lambda edge: (-edge["sign"], layers.index(edge["layer"]), -edge["score"])),
    }


def explanation_text(graph: LabelGraph, name: str) -> str:
    facts = explanation(graph, name)
    sense = facts["sense"] or {}
    fields = {
        "layer": facts["layer"],
        "column": "" if facts["column"] is None else str(facts["column"]),
        "id": facts["id"],
        "sense": sense and (" + ".join(sense["synsets"]) or "none"),
        "gloss": sense.get("gloss"),
        "confidence": sense.get("synsets") and f"{sense['confidence']:.2f}",
        "alternatives": ", ".join(sense.get("alternatives", ())),
        "member of": ", ".join(facts["member_of"]),
        "members": ", ".join(facts["members"]),
    }
    edges = [
        ("+" if e["sign"] > 0 else "-", e["node"], e["layer"], f"{e['score']:.2f}", e["reason"]) for e in facts["edges"]
    ]
    described = aligned(((key, value) for key, value in fields.items() if value), "  ")
    return f"{printable(facts['name'])}\n{described}\n\n{aligned(edges, '  ') or '  No edges.'}"
