"""Taxonomies as 0/1 tables: a row for each label and a column for each group, perhaps under level titles."""

import re

from labelgraph.errors import InputError
from labelgraph.readers.tables.table import GROUP_TITLE, Column, Table
from labelgraph.readers.taxonomies.hierarchy import Hierarchy
from labelgraph.readers.taxonomies.source import Source
from labelgraph.readers.taxonomies.tables.groups import mark_overlaps
from labelgraph.readers.taxonomies.tables.layer_columns import carried_on
from labelgraph.readers.taxonomies.vocabulary import holds_samples, name_column, vocabulary_of
from labelgraph.readers.text.decoding import folded

_WORDS = dict.fromkeys(("x", "true", "yes", "y", "✓"), True) | dict.fromkeys(("false", "no", "n", ""), False)


def _mark(cell: str) -> bool | None:
    if Column("", [cell]).is_number and cell:
        return {0.0: False, 1.0: True}.get(float(cell.replace(",", ".")))
    return _WORDS.get(cell.lower())


def _is_mostly_marks(column: Column) -> bool:
    """One slip, or a row of totals, must not hide what the table is. An index has only one 0 and one 1."""
    if not 0 < len(column.values) < 8 or all(_mark(value) is None for value in column.values):
        return False
    sample = column.cells[:200]
    return 3 * sum(_mark(cell) is not None for cell in sample) > 2 * len(sample)


def _marks(table: Table, column: Column) -> list[bool | None]:
    marks = list(map({cell: _mark(cell) for cell in {*column.values, ""}}.get, column.cells))
    if None in marks:
        line, cell = table.lines[marks.index(None)], column.cells[marks.index(None)]
        raise InputError(f"{table.source}, line {line}: {cell!r} under {column.title!r} is neither 0 nor 1.")
    return marks


def mark_columns(source: Source) -> list[Column]:
    return [column for column in source.free_columns if _is_mostly_marks(column)]


def has_memberships(source: Source) -> bool:
    """Whether the table is mostly marks, and has no column that names each label's group."""
    marked = mark_columns(source)
    others = [column for column in source.free_columns if column not in marked]
    has_groups = sum(column.is_text for column in others) > 1 and any(GROUP_TITLE.search(c.key) for c in others)
    return len(marked) >= max(2, len(others)) and not has_groups and not source.layers


def read_memberships(source: Source) -> Hierarchy:
    table, marked = source.table, mark_columns(source)
    source.take("group", *marked)
    if not (source.free_columns or source.stated("name")) or not table.has_header:
        raise InputError(
            f"{source.name} is a matrix without names for its rows and columns. "
            "Pass it with --attributes, beside --labels and --attribute-names."
        )
    names = name_column(source, source.free_columns)
    if holds_samples(names) and not source.stated("name"):
        raise InputError(f"{source.name} has a row for each sample, not for each label. Pass it with --annotations.")
    vocabulary, rows = vocabulary_of(source, names)
    hierarchy = Hierarchy.of_labels(source.name, vocabulary)
    labels = list(range(len(rows)))
    hierarchy.groups = {label: [] for label in labels}
    # A title spans the columns up to the next, as merged cells do. "Level 2, INDOOR:" also names a parent.
    spans = dict(zip(table.columns, carried_on(table.group_titles), strict=False))
    is_titled = len(set(map(spans.get, marked))) > 1 and all(map(spans.get, marked))
    stated = {}
    for column in marked:
        level, _, parent = spans[column].rstrip(":").partition(",") if is_titled else ("groups", "", "")
        group = hierarchy.node(column, column.title)
        hierarchy.layers.setdefault(re.sub(r"(?i)^level\s*(\d+)$", r"level\1", level.strip()), []).append(group)
        stated[group], is_member = _letters(parent), _marks(table, column)
        for label in (label for label, row in zip(labels, rows, strict=True) if is_member[row]):
            hierarchy.link(group, label)
            hierarchy.groups[label].append(group)
    by_name = {_letters(hierarchy.names[group]): group for group in reversed(stated)}
    for group, parent in stated.items():
        if parent and by_name.get(parent, group) != group:
            hierarchy.link(by_name[parent], group)
    mark_overlaps(hierarchy)
    title = names.title if names.is_text and not names.title.isdigit() else "labels"
    hierarchy.layers["labels" if title in hierarchy.layers else title] = labels
    return hierarchy


def _letters(text: str) -> str:
    return re.sub(r"\W", "", folded(text))
