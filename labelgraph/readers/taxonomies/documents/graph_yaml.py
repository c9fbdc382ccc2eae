"""labelgraph's own YAML, which people write and edit. See docs/taxonomies.md."""

import json
from base64 import b64decode, b64encode
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from labelgraph.errors import InputError, did_you_mean
from labelgraph.graph import LabelGraph
from labelgraph.graph.edges import Edges, Reason
from labelgraph.graph.sense import Sense
from labelgraph.graph.structure import implied_membership

_SECTIONS = (
    "layers", "labels", "positive", "negative", "exclusive", "membership", "ordered", "senses", "vectors", "provenance",
)  # fmt: skip
_SIGNS = {"positive": 1, "negative": -1}


def is_graph_document(data: Any) -> bool:
    layers = data.get("layers") if isinstance(data, Mapping) else None
    return isinstance(layers, Mapping) and (len(data) == 1 or len(data.keys() & set(_SECTIONS)) > 1)


def graph_document(graph: LabelGraph) -> dict[str, Any]:
    """All that the graph holds, as plain data. What follows from the rest is left out."""
    keys = graph.keys

    def entry(node: int) -> Any:
        fields = {"key": keys[node], "name": graph.names[node], "id": graph.ids[node]}
        extra = {k: v for k, v in fields.items() if v is not None and (k != "name" or v != keys[node])}
        return extra if len(extra) > 1 else keys[node]

    nodes = range(len(graph.names))
    document: dict[str, Any] = {"layers": {name: list(map(entry, nodes[graph.span(name)])) for name in graph.layers}}
    if graph.label_nodes.tolist() != list(nodes[graph.span(-1)]):
        document["labels"] = [keys[node] for node in graph.label_nodes]
    for section, sign in _SIGNS.items():
        edges = graph.edges[graph.edges.sign == sign]
        document[section] = [[keys[e.source], keys[e.target], e.score, str(e.reason)] for e in edges]
    document["exclusive"] = [[keys[node] for node in group] for group in graph.exclusive]
    unusual = (
        (graph.membership != implied_membership(graph.layer_of, graph.edges, graph.label_nodes))
        .sum(axis=1)
        .nonzero()[0]
    )
    implied = graph.membership.tolil().rows
    document["membership"] = {keys[graph.label_nodes[row]]: [keys[n] for n in implied[row]] for row in unusual}
    document["ordered"] = None if graph.ordered else "no"
    document["senses"] = {keys[node]: asdict(sense) for node, sense in graph.senses.items()}
    if graph.vectors is not None:
        rows = graph.vectors.astype("<f2")
        document["vectors"] = {key: b64encode(row.tobytes()).decode() for key, row in zip(keys, rows, strict=True)}
    document["provenance"] = graph.provenance and json.dumps(graph.provenance | {"exported": graph.fingerprint})
    return {section: content for section, content in document.items() if content}


def read_graph_document(document: Mapping[str, Any], source: str) -> LabelGraph:
    for section in document.keys() - set(_SECTIONS):
        raise InputError(f"{source} has an unknown section {section!r}.{did_you_mean(section, _SECTIONS)}")
    try:
        return _graph(document)
    except InputError as error:
        raise InputError(f"{source}: {error}") from None
    except (TypeError, ValueError, AttributeError, KeyError) as error:
        raise InputError(f"{source} is not laid out as `labelgraph export` writes YAML ({error!r}).") from None


def edge_entries(section: Any) -> Iterator[Sequence[Any]]:
    """Each edge of a section that writes them as `[a, b]`, `[a, b, score, reason]` or `a: [b, c]`."""
    for entry in [section] if isinstance(section, Mapping) else section or []:
        if isinstance(entry, Mapping):
            for first, others in entry.items():
                yield from ([first, other] for other in (others if isinstance(others, list) else [others]))
        elif isinstance(entry, list | tuple) and 2 <= len(entry) <= 4:
            yield entry
        else:
            raise InputError(f"{entry!r} is no edge. Write [a, b], or [a, b, score, reason].")


def read_edges(section: Any, sign: int, node: Callable[[str], int], usual: Callable[[int, int], Reason]) -> Edges:
    """The edges of a section. `usual` gives the reason where none is stated."""
    rows = []
    for entry in edge_entries(section):
        upper, lower = sorted(node(str(name)) for name in entry[:2])
        score = float(entry[2]) if len(entry) > 2 else 1.0
        reason = Reason.named(entry[3]) if len(entry) > 3 else usual(upper, lower)
        rows.append((upper, lower, sign, score, reason))
    return Edges.join(Edges.from_rows(rows))


def _graph(document: Mapping[str, Any]) -> LabelGraph:
    entries = {
        layer: [entry if isinstance(entry, Mapping) else {"key": entry} for entry in _listed(nodes)]
        for layer, nodes in document["layers"].items()
    }
    layers = {layer: [str(entry.get("name", entry.get("key"))) for entry in own] for layer, own in entries.items()}
    flat = [entry for own in entries.values() for entry in own]
    ids = [entry.get("id") for entry in flat]
    nodes = LabelGraph(layers, ids=ids, label_nodes=np.arange(len(flat)))
    keyed = {entry["key"]: n for n, entry in enumerate(flat) if "name" in entry and "key" in entry}

    def node(key: str) -> int:
        return keyed[key] if key in keyed else nodes.node(key)

    def members(names: Any) -> list[int]:
        """Nodes by their names, or a whole layer by its name."""
        return list(range(len(flat))[nodes.span(names)]) if isinstance(names, str) else list(map(node, names))

    labels = members(document.get("labels") or list(layers)[-1])
    lowest_labels = nodes.layer_of[labels].max()

    def usual_reason(upper: int, lower: int) -> Reason:
        if nodes.layer_of[upper] == nodes.layer_of[lower]:
            return Reason.USER
        return Reason.ATTRIBUTE if nodes.layer_of[lower] > lowest_labels else Reason.TAXONOMY

    positive = read_edges(document.get("positive"), 1, node, usual_reason)
    negative = read_edges(document.get("negative"), -1, node, lambda *_: Reason.USER)
    edges = Edges(*map(np.concatenate, zip(positive.columns, negative.columns, strict=True)))
    membership = implied_membership(nodes.layer_of, edges, np.array(labels)).tolil()
    row_of = {label: row for row, label in enumerate(labels)}
    for label, implied in (document.get("membership") or {}).items():
        row = row_of[node(label)]
        membership.rows[row] = sorted(members(implied))
        membership.data[row] = [True] * len(implied)
    senses = {node(key): Sense.from_json(sense) for key, sense in (document.get("senses") or {}).items()}
    provenance = json.loads(document.get("provenance") or "{}")
    exported = provenance.pop("exported", None)
    graph = LabelGraph(
        layers,
        edges,
        label_nodes=labels,
        ids=ids,
        membership=csr_array(membership),
        exclusive=list(map(members, document.get("exclusive") or [])),
        senses=senses,
        vectors=_vectors(document.get("vectors"), [str(entry.get("key")) for entry in flat]),
        ordered=str(document.get("ordered")).lower() not in ("no", "false"),
        provenance=provenance,
    )
    if exported in (None, graph.fingerprint):
        return graph
    # The recipe of the exported graph would undo the user's edits.
    return graph.replace(provenance={key: value for key, value in provenance.items() if key != "recipe"})


def _vectors(encoded: Mapping[str, str] | None, keys: list[str]) -> NDArray[np.float16] | None:
    """A node that was added or renamed by hand gets zeros."""
    if not encoded:
        return None
    rows = {key: np.frombuffer(b64decode(text), "<f2") for key, text in encoded.items()}
    unknown = np.zeros_like(next(iter(rows.values())))
    return np.stack([rows.get(key, unknown) for key in keys])


def _listed(nodes: Any) -> list[Any]:
    if not isinstance(nodes, list):
        raise InputError(f"A layer is a list of names, not {nodes!r}.")
    return nodes
