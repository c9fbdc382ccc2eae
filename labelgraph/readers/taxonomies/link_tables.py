"""Taxonomies as tables whose rows point at each other: edge lists, and rows with parent or child ids."""

import re

from labelgraph.errors import InputError
from labelgraph.graph.edges import Reason
from labelgraph.readers.tables.table import ID_TITLES, LIST_SEPARATOR, NAME_TITLES, Column, Table, titled, titles
from labelgraph.readers.taxonomies.hierarchy import Hierarchy
from labelgraph.readers.taxonomies.labels import id_column, name_column
from labelgraph.readers.text.decoding import folded

_PARENTS = re.compile(r"(parent|broader|hypernym|superclass|isa)(s|ids?|names?|label|class|code)?")
_CHILDREN = re.compile(r"(child|narrower|hyponym|subclass)(ren|s|ids?|names?|label|class|code)?")
_RELATION_TITLES = ("relation", "relationship", "reason", "type", "kind")
_NO_PARENT = ("", "-1", "null", "none", "nan", "na", "n/a", "-")


def read_links(table: Table, chosen: list[Column] | None) -> Hierarchy | None:
    """The hierarchy, or None if no column points at another."""
    columns = [column for column in table.columns if column.values]
    parents = next((column for column in columns if _PARENTS.fullmatch(column.key)), None)
    children = next((column for column in columns if _CHILDREN.fullmatch(column.key)), None)
    if chosen:
        return _edge_list(table, *chosen) if len(chosen) == 2 and _chains(*chosen) else None
    if parents and children and not titled((*NAME_TITLES[:5], "id"), columns):
        return _edge_list(table, parents, children)
    if pointer := parents or children:
        return _records(table, pointer, points_up=pointer is parents)
    ends = [column for column in columns if column.key not in _RELATION_TITLES]
    if len(ends) == 2 and ends[0].is_text == ends[1].is_text and _chains(*ends):
        return _edge_list(table, *parent_first(table, *ends))
    return None


def parent_first(table: Table, first: Column, second: Column) -> tuple[Column, Column]:
    """Two untitled columns in order. Parents repeat more than children do."""
    fewer, more = sorted((first, second), key=lambda column: len(column.values))
    if len(fewer.values) == len(more.values) or not (more.is_unique or len(more.values) >= 1.5 * len(fewer.values)):
        raise InputError(
            f"{table.source} does not show which column is the parent: {titles([first, second])}. "
            f"Pass --layers {first.title},{second.title} if it is the first, or --layers {second.title},{first.title}."
        )
    return fewer, more


def _chains(first: Column, second: Column) -> bool:
    """Whether one row's child is another's parent. A label named like its own group doesn't count."""
    pairs = [pair for pair in zip(first.cells, second.cells, strict=True) if all(pair) and pair[0] != pair[1]]
    return bool({pair[0] for pair in pairs} & {pair[1] for pair in pairs})


def _edge_list(table: Table, parents: Column, children: Column) -> Hierarchy:
    hierarchy = Hierarchy(table.source)
    relations = titled(_RELATION_TITLES, table.columns)
    are_ids = not (parents.is_text or children.is_text)
    spelled = {folded(name): name for name in (*sorted(parents.values), *sorted(children.values))}
    for line, name in zip(table.lines, parents.cells, strict=True):
        if name and name not in children.values and (other := spelled[folded(name)]) != name:
            raise InputError(f"{table.source}, line {line}: the parent {name!r} is spelled {other!r} elsewhere.")
    for row, pair in enumerate(zip(parents.cells, children.cells, strict=True)):
        nodes = [hierarchy.node(cell, None, cell if are_ids else None) for cell in pair if cell]
        if len(nodes) == 2:
            is_part = relations is not None and "part" in folded(relations.cells[row])
            hierarchy.link(nodes[0], nodes[1], Reason.PART if is_part else Reason.TAXONOMY)
    return hierarchy


def _records(table: Table, pointer: Column, points_up: bool) -> Hierarchy | None:
    others = [column for column in table.columns if column is not pointer]
    if not others:
        return None
    names = name_column(Table(table.source, others, table.lines))
    ids = titled(ID_TITLES, others) or id_column(others) or names
    targets = [[part.strip() for part in cell.split(LIST_SEPARATOR)] for cell in pointer.cells]
    pointed = {target for row in targets for target in row}
    keys = max((ids, names), key=lambda column: len(pointed & column.values))
    if points_up and not pointed & keys.values and pointer.is_text:
        return None  # the parents are groups of their own
    hierarchy = Hierarchy(table.source)
    own = [
        hierarchy.node(key, name, node_id if ids is not names else None)
        for key, name, node_id in zip(keys.cells, names.cells, ids.cells, strict=True)
    ]
    for node, line, row in zip(own, table.lines, targets, strict=True):
        for target in row:
            if target not in keys.values and (target.lower() in _NO_PARENT or target == "0"):
                continue
            if target not in keys.values and not pointer.is_text:
                raise InputError(f"{table.source}, row {line}: no row has the id {target!r} of its {pointer.title}.")
            other = hierarchy.node(target)
            if other != node:  # some tables mark a root as its own parent
                hierarchy.link(*((other, node) if points_up else (node, other)))
    return hierarchy
