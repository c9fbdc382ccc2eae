"""Taxonomies as rows that name a parent and then its children, as hierarchical text classifiers take them."""

import re

from labelgraph.readers.tables.table import Column
from labelgraph.readers.tables.tabular import read_table
from labelgraph.readers.taxonomies.hierarchy import Hierarchy
from labelgraph.readers.taxonomies.layer_columns import PARENT_TITLE
from labelgraph.readers.taxonomies.source import Source


def has_children_rows(source: Source) -> bool:
    """Whether each row is a parent and then its children: few cells repeat, except as the start of a row."""
    if not (source.is_file and source.is_table_file) or source.layers or source.stated_roles:
        return False
    if _has_titles(source):
        return True
    rows = _rows(source)
    parents, children = [row[0] for row in rows], [cell for row in rows for cell in row[1:]]
    is_one_kind = Column("", parents).is_number == Column("", children).is_number
    if not (children and is_one_kind) or len(set(parents)) < len(rows) or len(set(children)) < 0.8 * len(children):
        return False
    if _has_colons(source):
        return True
    if max(map(len, rows)) < 3 or any(row[0] in row[1:] for row in rows):
        return False
    chained = len(set(parents) & set(children))
    if len(source.table.columns) == 1:  # spaces also stand within names, so only a whole tree is evidence
        return 0 < chained == len(rows) - 1
    is_ragged = len(set(map(len, rows))) > 1
    if chained:
        return 2 * chained >= len(rows) - 1 or is_ragged
    return is_ragged and not source.table.has_header and all(column.is_text for column in source.table.columns)


def read_children_rows(source: Source) -> Hierarchy:
    hierarchy = Hierarchy(source.name)
    if _has_titles(source):
        source.take("parent", source.table.columns[0])
        source.take("child", *source.table.columns[1:])
    for parent, *children in _rows(source):
        node = hierarchy.node(parent)
        for child in children:
            hierarchy.link(node, hierarchy.node(child))
    return hierarchy


def _has_titles(source: Source) -> bool:
    """`parent, children` or `parent, child 1, child 2`."""
    first, *others = (column.key for column in source.table.columns)
    return bool(others and PARENT_TITLE.fullmatch(first)) and all(key.startswith("child") for key in others)


def _has_colons(source: Source) -> bool:
    return bool(source.first_lines) and all(line.count(": ") == 1 for line in source.first_lines)


def _rows(source: Source) -> list[list[str]]:
    """Each row's filled cells. A header can't be told from a short row here, so none is looked for."""
    if _has_colons(source):
        rows = [re.split("[,;\t]", line.replace(": ", "\t")) for line in source.lines.values()]
    elif len(source.table.columns) == 1:
        rows = [line.split() for line in source.lines.values()] if source.start else []
    elif _has_titles(source):
        cells = zip(*(column.cells for column in source.table.columns), strict=True)
        rows = [
            [parent, *re.split("[,;|]", others[0])] if len(others) == 1 else [parent, *others]
            for parent, *others in cells
        ]
    else:
        table = read_table(source.given, has_header=bool(source.options.obey("header")))
        rows = list(map(list, zip(*(column.cells for column in table.columns), strict=True)))
    return [filled for row in rows if (filled := [cell.strip() for cell in row if cell.strip()])]
