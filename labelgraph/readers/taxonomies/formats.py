"""Taxonomies: the table of their formats."""

from collections.abc import Callable, Collection, Sequence
from functools import partial
from typing import Any

from labelgraph.errors import InputError
from labelgraph.graph import LabelGraph
from labelgraph.graph.npz import load
from labelgraph.readers.reading import Format, ReadOptions, choose_format
from labelgraph.readers.taxonomies.documents.colour_map import is_colour_map, read_colour_map
from labelgraph.readers.taxonomies.documents.data_headers import is_mulan, read_arff_hierarchy, read_mulan
from labelgraph.readers.taxonomies.documents.graph_yaml import is_graph_document, read_graph_document
from labelgraph.readers.taxonomies.documents.label_map import is_label_map, read_label_map
from labelgraph.readers.taxonomies.documents.nested import read_nested_document
from labelgraph.readers.taxonomies.documents.networks import is_network, read_network
from labelgraph.readers.taxonomies.documents.obo import is_obo, read_obo
from labelgraph.readers.taxonomies.documents.outline import is_outline, read_outline
from labelgraph.readers.taxonomies.documents.rdf import is_rdf, read_rdf
from labelgraph.readers.taxonomies.hierarchy import Hierarchy
from labelgraph.readers.taxonomies.size import check_size
from labelgraph.readers.taxonomies.source import Source
from labelgraph.readers.taxonomies.tables.children import has_children_rows, read_children_rows
from labelgraph.readers.taxonomies.tables.codes import has_codes, read_codes
from labelgraph.readers.taxonomies.tables.edges import has_edges, read_edge_table
from labelgraph.readers.taxonomies.tables.groups import has_groups, read_groups
from labelgraph.readers.taxonomies.tables.layer_columns import described
from labelgraph.readers.taxonomies.tables.memberships import has_memberships, read_memberships
from labelgraph.readers.taxonomies.tables.paths import (
    has_levels,
    has_paths,
    has_ranks,
    read_levels,
    read_paths,
    read_ranks,
)
from labelgraph.readers.taxonomies.tables.relatives import has_pointers, read_pointers
from labelgraph.readers.taxonomies.taxonomy_source import TaxonomySource
from labelgraph.readers.taxonomies.vocabulary import name_column, vocabulary_of

ROLES = (
    "name",
    "id",
    "index",
    "description",
    "parent",
    "child",
    "relation",
    "group",
    "level",
    "path",
    "code",
    "ignore",
)
_OF_ANY_TABLE = {"name", "id", "index", "description"}

Taxonomy = Hierarchy | LabelGraph
"""Formats that state layers and signs are a graph already."""


def read_taxonomy(
    given: Any, options: ReadOptions, layers: Sequence[str] | None = None, namesakes: Collection[str] = ()
) -> Taxonomy:
    """A file, plain data, a frame or a networkx graph. See `Source` for the arguments."""
    source = TaxonomySource(given, options, ROLES, layers, namesakes)
    check_size(source, FORMATS)
    form = choose_format(FORMATS, source, options, source.name)
    taxonomy = form.read(source)
    if layers and not source.taken:
        raise InputError(f"{source.name} is read as {form.name}, which has no columns. Leave out --layers.")
    source.state_reading(form.name)
    return taxonomy


def _table(
    name: str, fits: Callable[[Source], bool], read: Callable[[Source], Hierarchy], *roles: str
) -> Format[Taxonomy]:
    """A format of tables. It is passed over if the user gave a column a role that it lacks."""

    def fits_table(source: TaxonomySource) -> bool:
        return source.is_table and source.stated_roles <= _OF_ANY_TABLE.union(roles) and fits(source)

    return Format(name, fits_table, read)


def _is_flat(source: Source) -> bool:
    """Whether the table is only a list. An untitled column of repeated numbers may well hold groups."""
    columns = source.free_columns
    return source.table.has_header or len(columns) == 1 or all(c.is_unique or not c.is_number for c in columns)


def _read_flat(source: Source) -> Hierarchy:
    source.notes.append("It names no parents.")
    if is_label_map(source):
        return Hierarchy.of_labels(source.name, read_label_map(source))
    if is_colour_map(source):
        return Hierarchy.of_labels(source.name, read_colour_map(source))
    names = name_column(source, source.free_columns)
    vocabulary, rows = vocabulary_of(source, names)
    hierarchy = Hierarchy.of_labels(source.name, vocabulary)
    if source.table.has_header and not names.title.isdigit():
        hierarchy.layers = {names.title: list(range(len(rows)))}
    hierarchy.descriptions = described(source, range(len(rows)), rows)
    return hierarchy


def _is_written_graph(source: Source) -> bool:
    return source.is_document and is_graph_document(source.document)


FORMATS: tuple[Format[Taxonomy], ...] = (
    Format("graph-file", lambda source: source.suffix == ".npz", lambda source: load(source.given)),
    Format("arff-header", lambda source: source.suffix == ".arff", read_arff_hierarchy),
    Format("rdf", is_rdf, read_rdf),
    Format("obo", is_obo, read_obo),
    Format("mulan-tree", is_mulan, read_mulan),
    Format("graph-yaml", _is_written_graph, lambda source: read_graph_document(source.document, source.name)),
    Format("network", is_network, read_network),
    Format("parent-to-child", lambda _: False, partial(read_network, points_up=False)),
    Format("child-to-parent", lambda _: False, partial(read_network, points_up=True)),
    Format("flat", lambda source: is_label_map(source) or is_colour_map(source), _read_flat),
    Format("outline", is_outline, read_outline),
    _table("memberships", has_memberships, read_memberships),
    _table("ranks", has_ranks, read_ranks),
    _table("edges", has_edges, read_edge_table, "parent", "child", "relation"),
    _table("relatives", has_pointers, read_pointers, "parent", "child"),
    _table("codes", has_codes, read_codes, "code"),
    _table("children", has_children_rows, read_children_rows),
    _table("parent-last", lambda _: False, partial(read_children_rows, is_parent_last=True)),
    _table("paths", has_paths, read_paths, "path"),
    _table("levels", has_levels, read_levels, "level"),
    _table("groups", has_groups, read_groups, "group", "parent"),
    _table("flat", _is_flat, _read_flat),
    Format("nested", lambda source: source.is_document and not source.is_table, read_nested_document),
)
