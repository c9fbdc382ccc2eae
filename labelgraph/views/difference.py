"""What changed between two graphs."""

from typing import Any

import numpy as np

from labelgraph.graph import LabelGraph
from labelgraph.graph.structure import corresponding_nodes
from labelgraph.views.text import printable

_MOST_LISTED = 20


def difference(old: LabelGraph, new: LabelGraph) -> dict[str, list[str]]:
    """Lists of changes by kind. Kinds with none are left out, so equal graphs give `{}`."""
    number = corresponding_nodes(old, new)
    pairs = [(before, after) for before, after in enumerate(number.tolist()) if after >= 0]
    old_keys = [new.keys[after] if after >= 0 else key for key, after in zip(old.keys, number, strict=True)]
    old_edges, new_edges = _edges(old, old_keys), _edges(new, list(new.keys))
    old_members, new_members = _memberships(old, old_keys), _memberships(new, list(new.keys))
    old_layers, new_layers = (np.array(list(graph.layers))[graph.layer_of] for graph in (old, new))
    old_senses, new_senses = ({n: " ".join(s.synsets) or "none" for n, s in g.senses.items()} for g in (old, new))
    columns = {node: column for column, node in enumerate(new.label_nodes.tolist())}
    moved = [
        (new.keys[n], c, columns[n]) for c, n in enumerate(number[old.label_nodes].tolist()) if columns.get(n, c) != c
    ]
    recipes = old.provenance.get("recipe", {}), new.provenance.get("recipe", {})
    changes = {
        "settings changed": _changed(*recipes, sorted(recipes[0] | recipes[1])),
        "nodes added": [new.keys[node] for node in np.setdiff1d(np.arange(len(new.names)), number)],
        "nodes removed": [old.keys[node] for node in np.flatnonzero(number < 0)],
        "layers changed": [
            f"{new.keys[b]}: {old_layers[a]} -> {new_layers[b]}" for a, b in pairs if old_layers[a] != new_layers[b]
        ],
        "label columns changed": [f"{key}: {before} -> {after}" for key, before, after in moved],
        "senses changed": [
            f"{new.keys[b]}: {old_senses.get(a)} -> {new_senses.get(b)}"
            for a, b in pairs
            if old_senses.get(a) != new_senses.get(b)
        ],
        "edges added": [f"{pair}: {text}" for pair, text in new_edges.items() if pair not in old_edges],
        "edges removed": [f"{pair}: {text}" for pair, text in old_edges.items() if pair not in new_edges],
        "edges changed": _changed(old_edges, new_edges, [pair for pair in new_edges if pair in old_edges]),
        "memberships added": sorted(new_members - old_members),
        "memberships removed": sorted(old_members - new_members),
    }
    return {kind: entries for kind, entries in changes.items() if entries}


def difference_text(old: LabelGraph, new: LabelGraph) -> str:
    lines = []
    for kind, entries in difference(old, new).items():
        lines += [f"{kind} ({len(entries):,}):", *(f"  {printable(entry)}" for entry in entries[:_MOST_LISTED])]
        lines += ["  ... (--json lists all)"] * (len(entries) > _MOST_LISTED)
    return "\n".join(lines) or "No differences."


def _changed(old: dict[str, Any], new: dict[str, Any], keys: list[str]) -> list[str]:
    return [f"{key}: {old.get(key)} -> {new.get(key)}" for key in keys if old.get(key) != new.get(key)]


def _edges(graph: LabelGraph, keys: list[str]) -> dict[str, str]:
    return {
        " ~ ".join(
            sorted((keys[source], keys[target]))
        ): f"{'positive' if sign > 0 else 'negative'}, {reason}, {score:.3g}"
        for source, target, sign, score, reason in graph.edges
    }


def _memberships(graph: LabelGraph, keys: list[str]) -> set[str]:
    rows, nodes = graph.membership.nonzero()
    return {f"{keys[label]} in {keys[node]}" for label, node in zip(graph.label_nodes[rows], nodes, strict=True)}
