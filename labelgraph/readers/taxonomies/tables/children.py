"""Taxonomies as rows that name a parent and then its children, as hierarchical text classifiers take them."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import dropwhile

from labelgraph.errors import InputError
from labelgraph.readers.tables.table import Column
from labelgraph.readers.tables.tabular import read_table
from labelgraph.readers.taxonomies.hierarchy import Hierarchy
from labelgraph.readers.taxonomies.source import Source
from labelgraph.readers.taxonomies.tables.layer_columns import PARENT_TITLE, check_roots


def has_children_rows(source: Source) -> bool:
    """Whether each row is a parent and then its children: few cells repeat, except as the start of a row."""
    if not (source.is_file and source.is_table_file) or source.layers or source.stated_roles:
        return False
    if _has_titles(source):
        return True
    if len(source.table.columns) == 2 and not _has_colons(source):
        return False
    rows = list(_rows(source).values())
    return _fit(source, rows) or _have_parents_last(source, rows)


def _fit(source: Source, rows: list[list[str]]) -> bool:
    """Whether these rows make a hierarchy, with the first cell of each as the parent."""
    parents, children = [row[0] for row in rows], [cell for row in rows for cell in row[1:]]
    is_one_kind = Column("", parents).is_number == Column("", children).is_number
    has_repeats = len(set(parents)) < len(rows) or len(set(children)) < 0.8 * len(children)
    if not (children and is_one_kind) or has_repeats:
        return False
    if max(Counter(children).values()) > max(2, len(rows) / 2):  # a column of remarks
        return False
    if _has_colons(source):
        return True
    if max(map(len, rows)) < 3 or any(row[0] in row[1:] for row in rows):
        return False
    chained = _chained_count(rows)
    if len(source.table.columns) == 1:  # spaces also stand within names, so only a whole tree is evidence
        return 0 < chained == len(rows) - 1
    is_ragged = len(set(map(len, rows))) > 1
    if chained:
        return 2 * chained >= len(rows) - 1 or is_ragged
    return is_ragged and not source.table.has_header and all(column.is_text for column in source.table.columns)


def _chained_count(rows: list[list[str]]) -> int:
    """The parents that are children too."""
    return len({row[0] for row in rows} & {cell for row in rows for cell in row[1:]})


def _have_parents_last(source: Source, rows: list[list[str]]) -> bool:
    """Whether the rows make a better tree from the right: more of them chain, or all end in the last column."""
    turned = [row[::-1] for row in rows]
    if _has_titles(source) or _has_colons(source) or not _fit(source, turned):
        return False
    first, last = source.table.columns[0], source.table.columns[-1]
    is_flush_right = "" in first.cells and "" not in last.cells
    return is_flush_right or _chained_count(turned) > _chained_count(rows)


def read_children_rows(source: Source, is_parent_last: bool = False) -> Hierarchy:
    hierarchy, rows = Hierarchy(source.name), _rows(source)
    if _has_titles(source):
        parents, *others = _titled_columns(source)
        source.take("parent", parents)
        source.take("child", *others)
    elif is_parent_last:
        rows = {line: row[::-1] for line, row in rows.items()}
    elif source.options.format != "children" and _have_parents_last(source, list(rows.values())):
        raise InputError(
            f"{source.name}: each row seems to end with its parent. "
            "Pass --format parent-last if so, or --format children if the parent comes first."
        )
    check_roots(
        source, {row[0]: line for line, row in rows.items()}, {cell for row in rows.values() for cell in row[1:]}
    )
    for parent, *children in rows.values():
        node = hierarchy.node(parent)
        for child in children:
            hierarchy.link(node, hierarchy.node(child))
    return hierarchy


def _has_titles(source: Source) -> bool:
    """`parent, children` or `parent, child 1, child 2`, in any order."""
    first, *others = (column.key for column in _titled_columns(source))
    return bool(others and PARENT_TITLE.fullmatch(first)) and all(key.startswith("child") for key in others)


def _titled_columns(source: Source) -> list[Column]:
    """The table's columns, with that of the parents first."""
    return sorted(source.table.columns, key=lambda column: not PARENT_TITLE.fullmatch(column.key))


def _has_colons(source: Source) -> bool:
    """`animal: dog, cat`, but not an id and its name or path."""
    parents = [line.partition(": ")[0] for line in source.first_lines]
    is_listed = all(line.count(": ") == 1 and " : " not in line for line in source.first_lines)
    return is_listed and Column("", parents).is_text


def _rows(source: Source) -> dict[int, list[str]]:
    """Each line's filled cells. A header can't be told from a short row here, so none is looked for."""
    table = source.table
    rows: dict[int, Sequence[str]]
    if _has_colons(source):
        rows = {number: re.split("[,;\t]", line.replace(": ", "\t")) for number, line in source.lines.items()}
    elif len(table.columns) == 1:
        rows = {number: line.split() for number, line in source.lines.items()} if source.start else {}
    else:
        if table.lines[0] > 1 and not _has_titles(source):
            table = read_table(source.given, has_header=bool(source.options.obey("header")))
        columns = _titled_columns(source) if _has_titles(source) else table.columns
        rows = dict(zip(table.lines, zip(*(column.cells for column in columns), strict=True), strict=True))
        if _has_titles(source) and len(table.columns) == 2:
            rows = {number: [parent, *re.split("[,;|]", listed)] for number, (parent, listed) in rows.items()}
    filled = ((number, [cell.strip() for cell in row if cell.strip()]) for number, row in rows.items())
    below_title = dropwhile(lambda numbered: len(numbered[1]) < 2, filled)
    return {number: row for number, row in below_title if row}
