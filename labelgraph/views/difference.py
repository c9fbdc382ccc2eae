"""What changed between two graphs."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from labelgraph.graph import LabelGraph
from labelgraph.graph.structure import corresponding_nodes
from labelgraph.views.text import printable

_MOST_LISTED = 20
_LONGEST_LINE = 160


def difference(old: LabelGraph, new: LabelGraph) -> dict[str, list[str]]:
    """Lists of changes by kind. Kinds with none are left out, so equal graphs give `{}`."""
    new_number = corresponding_nodes(old, new)
    # A node that both graphs have goes by its new key.
    old_keys = [new.keys[node] if node >= 0 else key for key, node in zip(old.keys, new_number, strict=True)]
    kept = [new.keys[node] for node in new_number if node >= 0]
    old_edges, new_edges = _edges(old, old_keys), _edges(new, new.keys)
    old_members, new_members = _memberships(old, old_keys), _memberships(new, new.keys)
    old_columns, new_columns = _columns(old, old_keys), _columns(new, new.keys)
    still_labels = [key for key in kept if key in old_columns and key in new_columns]
    changes = {
        "settings changed": _changed_settings(old, new),
        "nodes added": [new.keys[node] for node in np.setdiff1d(np.arange(len(new.names)), new_number)],
        "nodes removed": [old.keys[node] for node in np.flatnonzero(new_number < 0)],
        "layers changed": _changed(_layers(old, old_keys), _layers(new, new.keys), kept),
        "label columns changed": _changed(old_columns, new_columns, sorted(still_labels, key=old_columns.__getitem__)),
        "senses changed": _changed(_senses(old, old_keys), _senses(new, new.keys), kept),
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
        lines.append(f"{kind} ({len(entries):,}):")
        for entry in map(printable, entries[:_MOST_LISTED]):
            lines.append(f"  {entry[:_LONGEST_LINE]}{'...' if len(entry) > _LONGEST_LINE else ''}")
        if len(entries) > _MOST_LISTED:
            lines.append("  ... (--json lists all)")
    return "\n".join(lines) or "No differences."


def _changed(old: Mapping[str, Any], new: Mapping[str, Any], keys: Sequence[str]) -> list[str]:
    return [f"{key}: {old.get(key)} -> {new.get(key)}" for key in keys if old.get(key) != new.get(key)]


def _changed_settings(old: LabelGraph, new: LabelGraph) -> list[str]:
    before, after = (graph.provenance.get("recipe", {}) for graph in (old, new))
    settings = before.keys() | after.keys()
    # A list that is written into the recipe shows in the nodes.
    if any(isinstance(recipe.get("labels"), list) for recipe in (before, after)):
        settings.remove("labels")
    return _changed(before, after, sorted(settings))


def _layers(graph: LabelGraph, keys: Sequence[str]) -> dict[str, str]:
    titles = list(graph.layers)
    return {key: titles[number] for key, number in zip(keys, graph.layer_of, strict=True)}


def _columns(graph: LabelGraph, keys: Sequence[str]) -> dict[str, int]:
    return {keys[node]: column for column, node in enumerate(graph.label_nodes)}


def _senses(graph: LabelGraph, keys: Sequence[str]) -> dict[str, str]:
    return {keys[node]: " ".join(sense.synsets) or "none" for node, sense in graph.senses.items()}


def _edges(graph: LabelGraph, keys: Sequence[str]) -> dict[str, str]:
    described = {}
    for source, target, sign, score, reason in graph.edges:
        pair = " ~ ".join(sorted((keys[source], keys[target])))
        described[pair] = f"{'positive' if sign > 0 else 'negative'}, {reason}, {score:.3g}"
    return described


def _memberships(graph: LabelGraph, keys: Sequence[str]) -> set[str]:
    rows, nodes = graph.membership.nonzero()
    return {f"{keys[label]} in {keys[node]}" for label, node in zip(graph.label_nodes[rows], nodes, strict=True)}
