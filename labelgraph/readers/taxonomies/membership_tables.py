"""Taxonomies as 0/1 tables: a row for each label and a column for each group, perhaps under level titles."""

import re
from itertools import accumulate

from labelgraph.errors import InputError
from labelgraph.readers.tables.table import GROUP_TITLE, Column, Table
from labelgraph.readers.taxonomies.group_tables import mark_overlaps
from labelgraph.readers.taxonomies.hierarchy import Hierarchy
from labelgraph.readers.taxonomies.labels import vocabulary_of
from labelgraph.readers.text.decoding import folded

_WORDS = dict.fromkeys(("x", "true", "yes", "y", "✓"), True) | dict.fromkeys(("false", "no", "n", ""), False)


def is_marks(column: Column) -> bool:
    return None not in map(_mark, column.values)


def _mark(cell: str) -> bool | None:
    if Column("", [cell]).is_number and cell:
        return {0.0: False, 1.0: True}.get(float(cell.replace(",", ".")))
    return _WORDS.get(cell.lower())


def _is_mostly_marks(column: Column) -> bool:
    """One slip, or a row of totals, must not hide what the table is. An index has only one 0 and one 1."""
    sample = column.cells[:200]
    return (
        bool(column.values)
        and len(column.values) < 8
        and 3 * sum(_mark(cell) is not None for cell in sample) > 2 * len(sample)
    )


def _marks(table: Table, column: Column) -> list[bool | None]:
    marks = list(map({cell: _mark(cell) for cell in {*column.values, ""}}.get, column.cells))
    if None in marks:
        line, cell = table.lines[marks.index(None)], column.cells[marks.index(None)]
        raise InputError(f"{table.source}, line {line}: {cell!r} under {column.title!r} is neither 0 nor 1.")
    return marks


def read_memberships(table: Table) -> Hierarchy | None:
    """The hierarchy, or None if the table is not mostly marks."""
    marked = [n for n, column in enumerate(table.columns) if _is_mostly_marks(column)]
    others = [column for n, column in enumerate(table.columns) if n not in marked and column.values]
    has_groups = sum(column.is_text for column in others) > 1 and any(GROUP_TITLE.search(c.key) for c in others)
    if len(marked) < max(2, len(others)) or has_groups:
        return None
    if not others or not table.has_header:
        raise InputError(
            f"{table.source} is a matrix without names for its rows and columns. "
            "Pass it with --attributes, beside --labels and --attribute-names."
        )
    vocabulary, rows = vocabulary_of(Table(table.source, others, table.lines))
    hierarchy = Hierarchy(table.source)
    labels = [hierarchy.node(row, name, i) for row, name, i in zip(rows, vocabulary.names, vocabulary.ids, strict=True)]
    hierarchy.labels, hierarchy.groups = labels, {label: [] for label in labels}
    # A title spans the columns up to the next, as merged cells do. "Level 2, INDOOR:" also names a parent.
    spans = list(accumulate(table.group_titles, lambda title, cell: cell or title, initial=""))[1:]
    is_titled = len({spans[n] for n in marked}) > 1 and all(spans[n] for n in marked)
    stated = {}
    for n in marked:
        level, _, parent = spans[n].rstrip(":").partition(",") if is_titled else ("groups", "", "")
        group = hierarchy.node(("group", n), table.columns[n].title)
        hierarchy.layers.setdefault(re.sub(r"(?i)^level\s*(\d+)$", r"level\1", level.strip()), []).append(group)
        stated[group], is_member = _letters(parent), _marks(table, table.columns[n])
        for label in (label for label, row in zip(labels, rows, strict=True) if is_member[row]):
            hierarchy.link(group, label)
            hierarchy.groups[label].append(group)
    by_name = {_letters(hierarchy.names[group]): group for group in reversed(stated)}
    for group, parent in stated.items():
        if parent and by_name.get(parent, group) != group:
            hierarchy.link(by_name[parent], group)
    mark_overlaps(hierarchy)
    title = next((column.title for column in others if column.is_text and not column.title.isdigit()), "labels")
    hierarchy.layers["labels" if title in hierarchy.layers else title] = labels
    return hierarchy


def _letters(text: str) -> str:
    return re.sub(r"\W", "", folded(text))
