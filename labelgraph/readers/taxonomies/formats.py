"""Telling which form a taxonomy has."""

import os
from collections.abc import Collection, Mapping, Sequence
from typing import Any

from labelgraph.errors import InputError
from labelgraph.files import PathLike
from labelgraph.graph import LabelGraph
from labelgraph.graph.convert import from_networkx
from labelgraph.graph.edges import Reason
from labelgraph.readers.samples.mulan import read_mulan_labels
from labelgraph.readers.tables.table import Column, Table
from labelgraph.readers.tables.tabular import read_table, table_of_records
from labelgraph.readers.taxonomies.graph_yaml import is_graph_document, read_graph_document
from labelgraph.readers.taxonomies.group_tables import chosen_layers, read_groups
from labelgraph.readers.taxonomies.hierarchy import Hierarchy
from labelgraph.readers.taxonomies.link_tables import read_links
from labelgraph.readers.taxonomies.membership_tables import read_memberships
from labelgraph.readers.taxonomies.nested import is_flat_records, read_nested
from labelgraph.readers.taxonomies.obo import read_obo
from labelgraph.readers.taxonomies.outline import is_outline, read_outline
from labelgraph.readers.text.decoding import read_text, suffix_of
from labelgraph.readers.text.documents import DOCUMENT_SUFFIXES, read_document


def read_taxonomy(
    source: Any, layers: Sequence[str] | None = None, namesakes: Collection[str] = ()
) -> Hierarchy | LabelGraph:
    """A file, plain data or a networkx graph. Forms that state layers and signs are a graph already."""
    if isinstance(source, str | os.PathLike):
        return _read_file(source, layers, namesakes)
    if hasattr(source, "is_directed"):
        return _of_networkx(source, "The networkx graph")
    return _of_data(source, "The taxonomy", layers, namesakes)


def _read_file(path: PathLike, layers: Sequence[str] | None, namesakes: Collection[str]) -> Hierarchy | LabelGraph:
    suffix = suffix_of(path)
    if suffix in DOCUMENT_SUFFIXES:
        return _of_data(read_document(path), str(path), layers, namesakes)
    if suffix in (".csv", ".tsv", ".xlsx", ".xlsm"):
        return _of_table(read_table(path), layers)
    if suffix == ".arff":
        from labelgraph.readers.samples.arff import read_arff_hierarchy

        return read_arff_hierarchy(path)
    if suffix == ".npz":
        from labelgraph.graph.npz import load

        return load(path)
    if suffix == ".xml":
        names, pairs = read_mulan_labels(path)
        hierarchy = Hierarchy(str(path))
        hierarchy.labels = [hierarchy.node(name) for name in names]
        hierarchy.links = {(hierarchy.node(up), hierarchy.node(down)): Reason.TAXONOMY for up, down in pairs}
        return hierarchy
    text = read_text(path)
    if suffix in (".graphml", ".gexf"):
        return _of_networkx(_parse_xml_graph(text, suffix, path), str(path))
    if suffix == ".obo":
        return read_obo(text, str(path))
    if is_outline(text):
        return read_outline(text, str(path), namesakes)
    lines = [line.split() for line in text.split("\n") if line.strip() and not line.startswith("# ")]
    is_pairs = not any(separator in text for separator in "\t,;>") and {
        len(words) for words in lines[len(lines) // 2 :]
    } == {2}
    is_matrix = bool(lines) and Column("", lines[-1]).is_number
    return _of_table(read_table(path, split_on_spaces=is_pairs or is_matrix), layers)


def _of_data(
    data: Any, source: str, layers: Sequence[str] | None, namesakes: Collection[str]
) -> Hierarchy | LabelGraph:
    if is_graph_document(data):
        return read_graph_document(data, source)
    if isinstance(data, Mapping) and {"directed", "nodes"} <= data.keys():
        import networkx as nx

        return _of_networkx(nx.node_link_graph(data, edges="edges" if "edges" in data else "links"), source)
    if is_flat_records(data) or (isinstance(data, list) and all(isinstance(item, str) for item in data)):
        return _of_table(table_of_records(data, source), layers)
    if isinstance(data, Mapping) and data and all(isinstance(value, str) for value in data.values()):
        # `{dog: animal}` or `{animal: dog}`: only the repeats can tell.
        columns = [Column("key", list(map(str, data))), Column("value", list(data.values()))]
        return _of_table(Table(source, columns, range(1, len(data) + 1)), layers)
    return read_nested(data, source, namesakes)


def _of_table(table: Table, layers: Sequence[str] | None) -> Hierarchy:
    chosen = chosen_layers(table, layers) if layers else None
    if chosen:
        return read_links(table, [column for layer in chosen for column in layer]) or read_groups(table, chosen)
    return read_memberships(table) or read_links(table, None) or read_groups(table, None)


def _parse_xml_graph(text: str, suffix: str, path: PathLike) -> Any:
    from io import BytesIO
    from xml.etree.ElementTree import ParseError

    import networkx as nx

    try:
        return (nx.read_graphml if suffix == ".graphml" else nx.read_gexf)(BytesIO(text.encode()))
    except (ParseError, nx.NetworkXError, ValueError, KeyError) as error:
        raise InputError(f"{path} is not valid {suffix[1:]} ({error}).") from None


def _of_networkx(digraph: Any, source: str) -> Hierarchy | LabelGraph:
    if len(digraph) and all("layer" in data for _, data in digraph.nodes(data=True)):
        return from_networkx(digraph)
    if not digraph.is_directed():
        raise InputError(f"{source} is undirected, so it does not show which end of an edge is the parent.")
    if any(sign != 1 for *_, sign in digraph.edges(data="sign", default=1)):
        raise InputError(f"{source} has negative edges, so each of its nodes needs a `layer`.")
    # Ontology tools point edges from child to parent, and then there are more roots than leaves.
    roots, leaves = (sum(degree == 0 for _, degree in view) for view in (digraph.in_degree, digraph.out_degree))
    hierarchy = Hierarchy(source)
    for key, data in digraph.nodes(data=True):
        name = str(data.get("name", data.get("label", key)))
        hierarchy.node(key, name, None if name == str(key) else str(key))
    for parent, child, data in (digraph.reverse() if roots > 2 * leaves else digraph).edges(data=True):
        is_part = "part" in str(data.get("reason", data.get("relation", ""))).lower()
        hierarchy.link(hierarchy.node(parent), hierarchy.node(child), Reason.PART if is_part else Reason.TAXONOMY)
    return hierarchy
