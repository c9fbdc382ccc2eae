"""The targets in a table's columns of labels: cells that list a sample's labels, or a column of marks for each."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace

import numpy as np
from scipy.sparse import csc_array, csr_array, hstack

from labelgraph.errors import InputError, some
from labelgraph.readers.samples.cells.lexicon import Lexicon
from labelgraph.readers.samples.cells.marks import mark_meanings, meanings_note
from labelgraph.readers.samples.cells.series import LongTable, Series
from labelgraph.readers.samples.cells.titles import Title
from labelgraph.readers.samples.content.label_cells import LabelCells
from labelgraph.readers.samples.content.request import Request
from labelgraph.readers.samples.content.targets import Targets

_PREFIXES = frozenset(("label", "labels", "is", "has", "class", "tag", "target", "y", "category", "attr"))


@dataclass
class LabelColumns:
    cells: list[Series] = field(default_factory=list)
    marks: list[Series] = field(default_factory=list)
    copies: list[Series] = field(default_factory=list)
    """Other columns of labels, which must not become features."""


def label_name(title: Title, lexicon: Lexicon) -> str | None:
    """The node that a title stands for, as the graph knows it: `dog` for `dog`, `is_dog` or `label_dog`."""
    if title in lexicon:
        return title
    rest = title[len(title.words[0]) :].lstrip(" _.:=-")
    return rest if title.words[0] in _PREFIXES and not rest.isdecimal() and rest in lexicon else None


def rivalry(table: LongTable, columns: Sequence[Series]) -> InputError:
    titles = [column.title for column in columns]
    return InputError(
        f"{table.source}: the labels may be under {titles[0]!r} or under {some(map(repr, titles[1:]), 3)}, which "
        f"disagree. Choose with --role {titles[0]}=labels or --role {titles[1]}=labels."
    )


def table_targets(table: LongTable, columns: LabelColumns, request: Request) -> Targets:
    """A row for each row of the table."""
    parts = [LabelCells(column, request.lexicon).targets(table.source, request) for column in columns.cells]
    if columns.marks:
        parts.append(_mark_targets(table, columns.marks, request))
    if len(parts) == 1:
        return replace(parts[0], lines=table.lines)
    if any(part.names is None for part in parts):
        raise rivalry(table, [*columns.cells, *columns.marks])
    open_rows = [part.is_incomplete for part in parts if part.is_incomplete is not None]
    return Targets(
        csr_array(hstack([part.matrix for part in parts], format="csr")),
        [name for part in parts for name in part.names or ()],
        has_all_columns=False,
        is_incomplete=np.any(open_rows, axis=0) if open_rows else None,
        lines=table.lines,
        notes=list(dict.fromkeys(note for part in parts for note in part.notes)),
    )


def mark_values(table: LongTable, columns: Sequence[Series], request: Request) -> dict[str, float]:
    """The target that each cell of these columns stands for."""
    holders = {value: column for column in reversed(columns) for value in column.values}
    return mark_meanings(holders, request.options, lambda cell: table.place(holders[cell], cell))


def _mark_targets(table: LongTable, columns: Sequence[Series], request: Request) -> Targets:
    meanings = mark_values(table, columns, request)
    rows, values = [], []
    for column in columns:
        targets = np.array([meanings[value] for value in column.values], np.float32)
        zeros = np.flatnonzero(targets == 0).tolist()
        is_stored = column.codes != zeros[0] if len(zeros) == 1 else (targets != 0).take(column.codes)
        rows.append(np.flatnonzero(is_stored))
        values.append(targets[column.codes[rows[-1]]])
    starts = np.cumsum([0, *map(len, rows)])
    matrix = csc_array((np.concatenate(values), np.concatenate(rows), starts), shape=(len(table), len(columns)))
    names = [str(label_name(column.title, request.lexicon) or column.title) for column in columns]
    return Targets(csr_array(matrix), names if table.has_header else None, notes=meanings_note(meanings))
