"""A recipe's corrections to a finished graph: edges to add or remove, and memberships to remove."""

from collections.abc import Mapping
from itertools import compress
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from labelgraph.errors import InputError, did_you_mean
from labelgraph.graph import LabelGraph
from labelgraph.graph.edges import Edges, Reason
from labelgraph.graph.structure import implied_membership, mask
from labelgraph.progress import log
from labelgraph.readers.taxonomies.documents.graph_yaml import edge_entries, read_edges

_ACTIONS = ("remove", "remove_members", "positive", "negative")

Pair = tuple[int, int]


def edited(graph: LabelGraph, edit: Mapping[str, Any], may_be_gone: bool = False) -> LabelGraph:
    """The graph after all actions of one edit. An added edge takes the place of what links its pair.

    Args:
        may_be_gone: Only warn if there is nothing to remove, as after a new sense has regrouped the labels.
    """
    for action in edit.keys() - set(_ACTIONS):
        raise InputError(f"An edit is {', '.join(_ACTIONS)}, not {action!r}.{did_you_mean(action, _ACTIONS)}")
    removed: list[Pair] = []
    left: list[Pair] = []
    for action, find, found in (("remove", _edge, removed), ("remove_members", _membership, left)):
        for first, second, *_ in edge_entries(edit.get(action)):
            try:
                found.append(find(graph, str(first), str(second)))
            except InputError as error:
                if not may_be_gone:
                    raise
                log.warning(f"Skipped `{action}: [{first}, {second}]`. {error}")

    is_struck = np.isin(graph.edges.pair_codes, _edges(removed + left).pair_codes)
    positive = read_edges(edit.get("positive"), 1, graph.node, lambda *_: Reason.USER)
    negative = read_edges(edit.get("negative"), -1, graph.node, lambda *_: Reason.USER)
    edges = Edges.join(positive, negative, graph.edges[~is_struck])

    # Labels join and leave concepts with their edges.
    before = implied_membership(graph.layer_of, graph.edges, graph.label_nodes)
    after = implied_membership(graph.layer_of, edges, graph.label_nodes)
    unlinked = before + _as_membership(graph, Edges.join(_edges(removed), negative))
    ended = (unlinked > after) + _as_membership(graph, _edges(left))
    return _without_empty_concepts(graph, edges, csr_array((graph.membership + (after > before)) > ended))


def _edges(pairs: list[Pair]) -> Edges:
    return Edges(*np.array(pairs, int).reshape(-1, 2).T)


def _without_empty_concepts(graph: LabelGraph, edges: Edges, membership: csr_array) -> LabelGraph:
    kept = graph.is_label | (membership.sum(axis=0) > 0)
    layers = {layer: list(compress(names, kept[graph.span(layer)])) for layer, names in graph.layers.items()}
    new_number = np.where(kept, np.cumsum(kept) - 1, -1)
    parts = graph.renumbered_parts({layer: names for layer, names in layers.items() if names}, new_number)
    return graph.replace(**parts | {"edges": edges.renumbered(new_number), "membership": membership[:, kept]})


def _edge(graph: LabelGraph, first: str, second: str) -> Pair:
    ends = graph.node(first), graph.node(second)
    if Edges(*ends).pair_codes[0] not in graph.edges.pair_codes:
        raise InputError(f"There is no edge between {first!r} and {second!r} to remove.")
    return ends


def _membership(graph: LabelGraph, label: str, concept: str) -> Pair:
    (row,), node = graph.label_columns([label]), graph.node(concept)
    if not graph.membership[row, node]:
        raise InputError(f"{label!r} is no member of {concept!r}. Write [label, concept].")
    return int(graph.label_nodes[row]), node


def _as_membership(graph: LabelGraph, pairs: Edges) -> csr_array:
    """Labels × nodes: the pairs, whichever end is the label."""
    one_way = mask(pairs.source, pairs.target, (len(graph.names),) * 2)
    return csr_array(one_way + one_way.T)[graph.label_nodes]
