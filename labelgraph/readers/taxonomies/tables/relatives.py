"""Taxonomies as tables with a row for each node, which names its parents or its children."""

import re

from labelgraph.errors import InputError
from labelgraph.readers.tables.table import LIST_SEPARATOR, Column, titled
from labelgraph.readers.taxonomies.hierarchy import Hierarchy
from labelgraph.readers.taxonomies.source import Source
from labelgraph.readers.taxonomies.tables.layer_columns import described, level_columns, relatives
from labelgraph.readers.taxonomies.vocabulary import NODE_ID_TITLES, id_column, name_column

_NO_PARENT = ("", "0", "-1", "null", "none", "nan", "na", "n/a", "-")


def has_pointers(source: Source) -> bool:
    """Whether a column holds the ids or names of other rows."""
    if source.layers or len(source.table.columns) < 2:
        return False
    pointers, points_up = _pointers(source)
    if len(pointers) + len(relatives(source, "child") if points_up else ()) == len(source.table.columns):
        return False  # no column is left for the row's own node
    keys = [column for column in source.table.columns if column not in pointers]
    # Parents that no row describes are groups of their own.
    return bool(pointers) and (not points_up or any(_overlap(pointer, key) for pointer in pointers for key in keys))


def read_pointers(source: Source) -> Hierarchy:
    pointers, points_up = _pointers(source)
    if not pointers:
        raise InputError(f"{source.name}: name the column of parents with --role COLUMN=parent.")
    spells_paths = len(level_columns(source.free_columns)) > 1
    others = [column for column in source.free_columns if column not in pointers]
    ids = source.one_stated("id") or titled(NODE_ID_TITLES, others) or id_column(others)
    names = name_column(source, [column for column in others if column is not ids] or others)
    candidates = [column for column in (ids, names, *others) if column and (column.is_unique or column in (ids, names))]
    keys = max(candidates, key=lambda column: _overlap(pointers[0], column))
    ids = ids or (keys if keys is not names else None)
    pointers = [pointers[0], *(column for column in pointers[1:] if _overlap(column, keys))]
    source.take("name", names)
    source.take("id", ids)
    source.take("parent" if points_up else "child", *pointers)

    hierarchy = Hierarchy(source.name)
    id_cells = ids.cells if ids and (ids is not names or not names.is_text) else [""] * len(names.cells)
    cells = enumerate(zip(keys.cells, names.cells, id_cells, strict=True))
    own = [hierarchy.node(key or row, name, node_id or None) for row, (key, name, node_id) in cells]
    for pointer in pointers:
        for node, line, cell in zip(own, source.table.lines, pointer.cells, strict=True):
            for target in _targets(pointer, cell, keys):
                if target not in keys.values and keys is not names:
                    raise InputError(f"{source.name}, row {line}: no row has the id {target!r} of its {pointer.title}.")
                other = hierarchy.node(target)
                if other != node:  # some tables mark a root as its own parent
                    hierarchy.link(*((other, node) if points_up else (node, other)))
    hierarchy.labels = list(dict.fromkeys(own)) if spells_paths else None  # as in any table of paths
    hierarchy.descriptions = described(source, own, range(len(own)))
    return hierarchy


def _pointers(source: Source) -> tuple[list[Column], bool]:
    """The columns that point at other rows, and whether they point at parents."""
    parents, children = relatives(source, "parent"), relatives(source, "child")
    if children and (not parents or (source.stated("child") and not source.stated("parent"))):
        return children, False
    return parents or _untitled_pointers(source), True


def _untitled_pointers(source: Source) -> list[Column]:
    """A column of which every cell is another row's id, but for those that mark a root."""
    columns = source.free_columns
    keys = [column for column in columns if column.is_unique and (column.key in NODE_ID_TITLES or column.place == 0)]
    is_ragged = not source.table.has_header and sum("" in column.cells for column in columns) > 1
    for key in keys if len(columns) > 2 and not is_ragged else ():
        for column in columns:
            strays = {cell.lower() for cell in {*column.cells} - key.values}
            has_roots = bool(strays) and strays <= set(_NO_PARENT)
            points_at_itself = any(cell == own for cell, own in zip(column.cells, key.cells, strict=True))
            is_number = not column.is_text and source.table.has_header  # a count or a flag, for all we know
            is_mostly_ids = 2 * sum(cell in key.values for cell in column.cells) > len(column.cells)
            if has_roots and is_mostly_ids and not (is_number or points_at_itself):
                return [column]
    return []


def _targets(pointer: Column, cell: str, keys: Column) -> list[str]:
    """The keys that a cell names: one, a list of them, or none for a root."""
    if cell in keys.values:
        return [cell]
    if pointer.key == "ancestry":  # iNaturalist's path of ids
        cell = cell.rpartition("/")[2]
    listed = [part.strip("[]'\" ") for part in re.split("[,;]", cell)]
    parts = listed if keys.values.issuperset(listed) or cell == "[]" else cell.split(LIST_SEPARATOR)
    # pandas writes whole numbers as 3.0 in a column that has blanks.
    targets = [part.strip().removesuffix(".0") if keys.is_integer else part.strip() for part in parts]
    return [target for target in targets if target in keys.values or target.lower() not in _NO_PARENT]


def _overlap(pointer: Column, keys: Column) -> int:
    """How many rows the pointer's cells point at. A row that names itself shows nothing."""
    cells = {cell for cell, own in zip(pointer.cells, keys.cells, strict=True) if cell != own}
    return len({target for cell in cells for target in _targets(pointer, cell, keys)} & keys.values)
