"""Taxonomies as tables with a row for each link."""

from collections import Counter

from labelgraph.errors import InputError, some
from labelgraph.graph.edges import Reason
from labelgraph.readers.tables.table import NAME_TITLES, Column, titled
from labelgraph.readers.taxonomies.hierarchy import Hierarchy
from labelgraph.readers.taxonomies.relations import RELATION_TITLES, Relation, relations_of
from labelgraph.readers.taxonomies.source import Source
from labelgraph.readers.taxonomies.tables.layer_columns import check_roots, chosen_layers, parent_first, relatives

_END_TITLES = (("source", "target"), ("from", "to"), ("subject", "object"), ("head", "tail"), ("src", "dst"))
_IS_A = Relation(Reason.TAXONOMY, None)


def has_edges(source: Source) -> bool:
    """Whether each row is a link: by the titles of its two ends, or because one row's child is another's parent."""
    if source.layers:
        columns = [column for layer in chosen_layers(source) for column in layer]
        return len(columns) == 2 and _chains(*columns)
    ends = _ends(source)
    if relatives(source, "parent") and relatives(source, "child"):
        is_stated = bool(source.stated("parent") and source.stated("child"))
        has_several = any(column.key in ("children", "child1", "childids") for column in relatives(source, "child"))
        return is_stated or not (has_several or titled((*NAME_TITLES[:5], "id"), source.free_columns))
    if relatives(source, "parent") or relatives(source, "child") or len(ends) != 2:
        return False
    return (ends[0].key, ends[1].key) in _END_TITLES or (ends[0].is_text == ends[1].is_text and _chains(*ends))


def read_edge_table(source: Source) -> Hierarchy:
    table, hierarchy = source.table, Hierarchy(source.name)
    signs = titled(("sign",), source.free_columns)
    if signs and signs.values - {"1"}:
        raise InputError(f"{source.name} has negative edges. Export the graph as .yaml, which is read back whole.")
    kinds = _relation_column(source)
    relations = relations_of(set(kinds.cells)) if kinds else {"": _IS_A}
    source.take("relation", kinds)
    parents, children, may_turn = _parents_and_children(source, relations)
    check_roots(source, dict(zip(parents.cells[::-1], table.lines[::-1], strict=True)), children.values)
    are_ids = not (parents.is_text or children.is_text)
    words = kinds.cells if kinds else [""] * len(table.lines)
    for parent, child, word in zip(parents.cells, children.cells, words, strict=True):
        if word not in relations:
            continue
        nodes = [hierarchy.node(cell, None, cell if are_ids else None) for cell in (parent, child) if cell]
        if may_turn and relations[word].points_up == (parents.place < children.place):
            nodes.reverse()
        if len(nodes) == 2:
            hierarchy.link(nodes[0], nodes[1], relations[word].reason)
    if others := Counter(word for word in words if word not in relations):
        source.notes.append(f"Left out {others.total():,} links of other kinds: {some(others)}.")
    for role, keys in (("parent", parents), ("child", children)):
        source.take(role, keys)
        _name_the_ids(source, hierarchy, keys, [column for column in relatives(source, role) if column is not keys])
    return hierarchy


def _parents_and_children(source: Source, relations: dict[str, Relation]) -> tuple[Column, Column, bool]:
    """The two ends, and whether a row's relation may say that it runs the other way."""
    if source.layers:
        layers = chosen_layers(source)
        return layers[0][0], layers[-1][0], False
    parents, children = relatives(source, "parent"), relatives(source, "child")
    if parents and children:
        return parents[0], children[0], False
    ends = _ends(source)
    if len(ends) != 2:
        raise InputError(f"{source.name}: name the two ends, with --role COLUMN=parent --role COLUMN=child.")
    directions = sorted({relation.points_up for relation in relations.values() if relation.points_up is not None})
    if not directions:
        return *parent_first(source, *ends), False
    return (ends[1], ends[0], True) if directions[-1] else (ends[0], ends[1], True)


def _name_the_ids(source: Source, hierarchy: Hierarchy, keys: Column, others: list[Column]) -> None:
    """For `parent_id, parent_name, child_id, child_name`."""
    if names := next((column for column in others if column.is_text), None):
        source.take("name", names)
        for key, name in zip(keys.cells, names.cells, strict=True):
            if key and name:
                hierarchy.node(key, name, key)


def _relation_column(source: Source) -> Column | None:
    free = source.free_columns
    untitled = (column for column in free if len(free) == 3 and len(column.values) < 50 and _names_relations(column))
    return source.one_stated("relation") or titled(RELATION_TITLES, free) or next(untitled, None)


def _names_relations(column: Column) -> bool:
    return any(relation.points_up is not None for relation in relations_of(set(column.values)).values())


def _ends(source: Source) -> list[Column]:
    kinds = _relation_column(source)
    columns = [column for column in source.free_columns if column is not kinds and column.key != "weight"]
    for pair in _END_TITLES:
        if len(ends := list(filter(None, (titled((title,), columns) for title in pair)))) == 2:
            return ends
    return columns


def _chains(first: Column, second: Column) -> bool:
    """Whether one row's child is another's parent. A label named like its own group doesn't count."""
    if first.values.isdisjoint(second.values):
        return False
    pairs = [pair for pair in zip(first.cells, second.cells, strict=True) if all(pair) and pair[0] != pair[1]]
    return not {pair[0] for pair in pairs}.isdisjoint(pair[1] for pair in pairs)
