"""Taxonomies as rows that name a parent and then its children, as hierarchical text classifiers take them."""

import re
from collections.abc import Sequence

from labelgraph.readers.tables.table import Column
from labelgraph.readers.tables.tabular import read_table
from labelgraph.readers.taxonomies.hierarchy import Hierarchy
from labelgraph.readers.taxonomies.layer_columns import PARENT_TITLE
from labelgraph.readers.taxonomies.source import Source
from labelgraph.readers.text.decoding import folded


def has_children_rows(source: Source) -> bool:
    """Whether each row is a parent and then its children: few cells repeat, except as the start of a row."""
    if not source.is_table_file or source.layers:
        return False
    is_wide = len(source.table.columns) > 2 or any(": " in line for line in source.first_lines[:1])
    rows = _rows(source) if is_wide and source.is_file else []
    parents, children = [row[0] for row in rows], [cell for row in rows for cell in row[1:]]
    if not children or len(set(parents)) < len(rows) or len(set(children)) < 0.8 * len(children):
        return False
    chained = len(set(parents) & set(children))
    has_colons = all(": " in line for line in source.first_lines) and Column("", parents).is_text
    is_ragged = len({len(row) for row in rows}) > 1
    if chained:
        return 2 * chained >= len(rows) - 1 or is_ragged or has_colons
    is_all_text = all(column.is_text for column in source.table.columns)
    return is_all_text and (has_colons or (is_ragged and not source.table.has_header))


def read_children_rows(source: Source) -> Hierarchy:
    hierarchy = Hierarchy(source.name)
    rows = _rows(source)
    if rows and PARENT_TITLE.fullmatch(folded(rows[0][0])) and source.options.header is None:
        source.notes.append("The first row is a header.")
        rows = rows[1:]
    for parent, *children in rows:
        node = hierarchy.node(parent)
        for child in children:
            hierarchy.link(node, hierarchy.node(child))
    return hierarchy


def _rows(source: Source) -> list[list[str]]:
    """Each row's filled cells. A title or header can't be told from a short row here, so none is looked for."""
    if source.first_lines and all(": " in line for line in source.first_lines):
        lines = [line for line in source.text.split("\n") if line.strip() and not line.startswith("# ")]
        rows: Sequence[Sequence[str]] = [re.split("[,;\t]", line.replace(":", "\t", 1)) for line in lines]
    else:
        table = read_table(source.given, has_header=bool(source.options.obey("header")))
        rows = list(zip(*(column.cells for column in table.columns), strict=True))
    return [[cell.strip() for cell in row if cell.strip()] for row in rows]
