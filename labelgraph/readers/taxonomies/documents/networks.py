"""Taxonomies as networks: GraphML, GEXF, node-link JSON and networkx graphs."""

import re
from collections import Counter
from collections.abc import Hashable, Mapping
from io import BytesIO
from typing import Any, NamedTuple
from xml.etree.ElementTree import ParseError

from labelgraph.errors import InputError, some
from labelgraph.graph import LabelGraph
from labelgraph.graph.convert import from_networkx
from labelgraph.readers.taxonomies.documents.nested import is_adjacency
from labelgraph.readers.taxonomies.hierarchy import MAX_NODES, Hierarchy, too_many_nodes
from labelgraph.readers.taxonomies.relations import RELATION_TITLES, Relation, relation_of, relations_of
from labelgraph.readers.taxonomies.source import Source

_ROOT_TAG = re.compile(r"<(graphml|gexf)\b")
_CLEAR_MAJORITY = 1.5


class Link(NamedTuple):
    first: Hashable
    second: Hashable
    relation: Relation


def is_network(source: Source) -> bool:
    if source.is_document:
        document = _node_link_data(source.document)
        has_nodes = isinstance(document, Mapping) and isinstance(document.get("nodes"), list)
        return has_nodes and bool(document.keys() & {"links", "edges"})
    return hasattr(source.given, "is_directed") or bool(_ROOT_TAG.search(source.start))


def read_network(source: Source, points_up: bool | None = None) -> Hierarchy | LabelGraph:
    """A network whose nodes have layers is a graph already. `points_up` is the user's word on its edges."""
    network = _parsed(source)
    if len(network) > MAX_NODES:
        raise too_many_nodes(source.name)
    if points_up is None and len(network) and all("layer" in data for _, data in network.nodes(data=True)):
        return from_networkx(network)
    hierarchy = Hierarchy(source.name)
    for key, data in network.nodes(data=True):
        name = str(data.get("name") or data.get("label") or key)
        hierarchy.node(key, name, None if name == str(key) else str(key))

    if points_up is None and (pairs := _nested_pairs(network)):
        source.notes.append("Each node names its parent, so the edges are left out.")
        for parent, child in pairs:
            if parent not in network:
                raise InputError(f"{source.name}: no node has the id {parent!r}, the parent of {child!r}.")
            hierarchy.link(hierarchy.node(parent), hierarchy.node(child))
        return hierarchy
    if points_up is None and not network.is_directed():
        raise _no_direction(source, "is undirected, so it does not show which end of an edge is the parent")
    links = _links(source, network)
    usual = _points_up(source, links) if points_up is None else points_up
    source.notes.append(f"Its edges point from {'child to parent' if usual else 'parent to child'}.")
    for first, second, relation in links:
        is_up = usual if points_up is not None or relation.points_up is None else relation.points_up
        parent, child = (second, first) if is_up else (first, second)
        hierarchy.link(hierarchy.node(parent), hierarchy.node(child), relation.reason)
    return hierarchy


def _parsed(source: Source) -> Any:
    import networkx as nx

    if hasattr(source.given, "is_directed"):
        return source.given
    if source.is_document and is_adjacency(source.document):
        return nx.DiGraph(source.document)
    if not is_network(source):
        raise InputError(f"{source.name} is no GraphML, GEXF or node-link JSON. For a table, use --layers or --role.")
    tag = _ROOT_TAG.search(source.start)
    try:
        if source.is_document or not tag:
            data = _node_link_data(source.document)
            return nx.node_link_graph(data, directed=True, edges="edges" if "edges" in data else "links")
        # The text is decoded already, whatever its first line declares.
        text = re.sub(r"^\s*<\?xml.*?\?>", "", source.text, count=1)
        return (nx.read_graphml if tag[1] == "graphml" else nx.read_gexf)(BytesIO(text.encode()))
    except (ParseError, nx.NetworkXError, ValueError, KeyError, TypeError, AttributeError) as error:
        raise InputError(f"{source.name} is not valid {tag[1] if tag else 'node-link JSON'} ({error}).") from None


def _node_link_data(document: Any) -> Any:
    """The document or, if it is an OBO Graph, its first graph under networkx's keys."""
    try:
        graph = document["graphs"][0]
        nodes = [{"id": n["id"], "name": n.get("lbl")} for n in graph["nodes"] if n.get("type", "CLASS") == "CLASS"]
        edges = [{"source": edge["sub"], "target": edge["obj"], "relation": edge["pred"]} for edge in graph["edges"]]
    except (LookupError, TypeError, AttributeError):
        return document
    return {"nodes": nodes, "edges": edges}


def _nested_pairs(network: Any) -> list[tuple[Hashable, Hashable]]:
    """GEXF's own hierarchy: a node's `pid`, or its list of `parents`."""
    return [
        (parent, key)
        for key, data in network.nodes(data=True)
        for parent in (data.get("pid"), *(data["parents"] if isinstance(data.get("parents"), list) else ()))
        if parent is not None
    ]


def _links(source: Source, network: Any) -> list[Link]:
    edges = list(network.edges(keys=True, data=True) if network.is_multigraph() else network.edges(data=True))
    if any(edge[-1].get("sign", 1) != 1 for edge in edges):
        raise InputError(f"{source.name} has negative edges, so each of its nodes needs a `layer`.")
    words = [_relation_word(*edge[2:]) for edge in edges]
    relations = relations_of(set(words))
    if others := Counter(word for word in words if word not in relations):
        source.notes.append(f"Left out {others.total():,} links of other kinds: {some(others)}.")
    return [
        Link(edge[0], edge[1], relations[word]) for edge, word in zip(edges, words, strict=True) if word in relations
    ]


def _relation_word(*key_and_data: Any) -> str:
    """Ontology tools state the relation as an attribute, or as the edge's key or id."""
    *keys, data = key_and_data
    words = [data.get(title) for title in (*RELATION_TITLES, "label")] + keys
    known_id = data.get("id") if relation_of(str(data.get("id"))) else None
    return next((word for word in (*words, known_id) if isinstance(word, str) and not word.isdigit()), "")


def _points_up(source: Source, links: list[Link]) -> bool:
    """By the relation's name, or else by shape: a hierarchy has fewer roots than leaves."""
    stated = Counter(link.relation.points_up for link in links if link.relation.points_up is not None)
    if stated:
        return stated.most_common(1)[0][0]
    firsts, seconds = {link.first for link in links}, {link.second for link in links}
    starts, ends = len(firsts - seconds), len(seconds - firsts)
    is_forest_down, is_forest_up = len(seconds) == len(links), len(firsts) == len(links)
    if is_forest_down != is_forest_up:
        return is_forest_up
    if max(starts, ends) >= _CLEAR_MAJORITY * min(starts, ends) or not source.is_file:
        return starts >= _CLEAR_MAJORITY * ends > 0
    raise _no_direction(source, "does not show which way its edges point")


def _no_direction(source: Source, cause: str) -> InputError:
    return InputError(f"{source.name} {cause}. Pass --format parent-to-child or --format child-to-parent.")
