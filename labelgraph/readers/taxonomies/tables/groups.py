"""Taxonomies as tables with a row for each label, beside its groups."""

import re
from collections import defaultdict
from itertools import pairwise, product

from labelgraph.errors import InputError
from labelgraph.graph.edges import Reason
from labelgraph.readers.tables.table import GROUP_TITLE, LIST_SEPARATOR, Column, titled, titles
from labelgraph.readers.taxonomies.hierarchy import Hierarchy
from labelgraph.readers.taxonomies.source import Source
from labelgraph.readers.taxonomies.tables.layer_columns import (
    NOT_GROUPS,
    PARENT_TITLE,
    Layer,
    carried_on,
    chosen_layers,
    described,
    parent_first,
    stem_of,
)
from labelgraph.readers.taxonomies.vocabulary import NODE_ID_TITLES, NODE_NAME_TITLES, name_column, vocabulary_of
from labelgraph.readers.text.decoding import folded

_NUMBERED_GROUPS = re.compile(r"parent|super|coarse|group")


def has_groups(source: Source) -> bool:
    """Whether there is more to the table than one column of names."""
    return (
        bool(source.layers or source.stated("group") or source.stated("parent")) or len(_layer_candidates(source)) > 1
    )


def read_groups(source: Source) -> Hierarchy:
    layers = chosen_layers(source) or _found_layers(source)
    names = layers[-1][0]
    source.take("group", *(column for layer in layers[:-1] for column in layer))
    vocabulary, rows = vocabulary_of(source, names)
    layers = [*([_filled_down(source, column, names) for column in layer] for layer in layers[:-1]), layers[-1]]
    _check_spellings(source, layers[:-1])
    hierarchy, labels = Hierarchy(source.name), []
    members: dict[str, dict[int, None]] = {title: {} for title in _layer_titles(source, layers)}
    for name, label_id, row in zip(vocabulary.names, vocabulary.ids, rows, strict=True):
        # With nothing to tell two rows apart, they are one label with several groups.
        label = hierarchy.node((name or row, label_id), name, label_id)
        groups = [
            [hierarchy.node((depth, cell), cell) for column in layer for cell in _listed(column.cells[row])]
            for depth, layer in enumerate(layers[:-1])
        ]
        for layer_members, nodes in zip(members.values(), [*groups, [label]], strict=True):
            layer_members |= dict.fromkeys(nodes)
        for upper, lower in pairwise(filter(None, [*groups, [label]])):
            for parent, child in product(upper, lower):
                hierarchy.link(parent, child)
        hierarchy.groups.setdefault(label, []).extend(node for nodes in groups for node in nodes)
        labels.append(label)
    hierarchy.layers = {title: list(nodes) for title, nodes in members.items()}
    hierarchy.labels = list(dict.fromkeys(labels))
    hierarchy.descriptions = described(source, labels, rows)
    mark_overlaps(hierarchy)
    return hierarchy


def mark_overlaps(hierarchy: Hierarchy) -> None:
    """A link between two groups is no is-a if some label is in the lower but not in the upper."""
    members = defaultdict(set)
    for label, groups in hierarchy.groups.items():
        for group in groups:
            members[group].add(label)
    for parent, child in hierarchy.links:
        if not members[child] <= members[parent]:
            hierarchy.links[parent, child] = Reason.OVERLAP


def _listed(cell: str) -> list[str]:
    return [part.strip() for part in cell.split(LIST_SEPARATOR) if part.strip()]


def _filled_down(source: Source, groups: Column, names: Column) -> Column:
    """A group that is written once, at the start of its first row, holds for the rows below: merged cells."""
    filled = sum(map(bool, groups.cells))
    is_written_once = filled == len(groups.values) and 1 < filled <= len(groups.cells) / 1.5
    if not (is_written_once and groups.cells[0] and groups.place < names.place):
        return groups
    source.notes.append(f"A blank under {groups.title} stands for the group above it.")
    return Column(groups.title, carried_on(groups.cells), groups.place)


def _layer_titles(source: Source, layers: list[Layer]) -> list[str]:
    named = [layer[0].title.rstrip("0123456789 _") if len(layer) > 1 else layer[0].title for layer in layers]
    is_usable = source.table.has_header and len(set(named)) == len(named) and not any(map(str.isdigit, named))
    return named if is_usable else [f"level{n + 1}" for n in range(len(layers))]


def _layer_candidates(source: Source) -> list[Column]:
    """The columns that may hold labels or groups: text or, where there is too little of that, ids and numbers."""
    columns = [column for column in source.free_columns if not NOT_GROUPS.search(column.key)]
    texts = [column for column in columns if column.is_text]
    texts = [column for column in texts if not (column.key in NODE_ID_TITLES and column.is_unique)] or texts
    ids = [column for column in columns if column.is_id]
    candidates = source.stated("name") + (texts or ([] if source.stated("name") else ids))
    repeating = [column for column in columns if column not in candidates and not column.is_unique]
    numbered = [column for column in repeating if _NUMBERED_GROUPS.search(column.key)]
    return candidates if len(candidates) > 1 else candidates + numbered


def _found_layers(source: Source) -> list[Layer]:
    columns = _layer_candidates(source)
    stated = source.stated("group") + source.stated("parent")
    if not (source.table.has_header or source.stated_roles) and len(columns) == len(source.table.columns) == 2:
        return [[column] for column in parent_first(source, *columns)]
    titles_of_names = [title for title in NODE_NAME_TITLES if title != "category"]
    names = source.one_stated("name") or titled(titles_of_names, columns)
    names = names or max(columns[::-1], key=lambda column: len(column.values), default=None)
    names = names or name_column(source, source.free_columns)
    candidates = [column for column in columns if column is not names]
    groups = stated or _group_columns(candidates, names)
    is_ragged = any("" in column.cells for column in columns)
    if is_ragged and not (stated or source.table.has_header):  # untitled rows of any length could be anything
        groups = []

    layers: list[list[Column]] = []
    for column in groups:
        if layers and _are_alternatives(layers[-1][0], column):
            layers[-1].append(column)
        else:
            layers.append([column])
    place = source.table.columns.index
    layers.sort(key=lambda layer: (len(layer[0].values), -abs(place(layer[0]) - place(names))))
    if not (groups and (stated or all(_nests(upper[0], lower[0], slack=1.5) for upper, lower in pairwise(layers)))):
        raise InputError(
            f"{source.name} does not show which columns are the parents. Name them with --layers, coarse to "
            f"fine and ending in the labels, or pass --format children or flat. The columns are: {titles(columns)}."
        )
    return [*layers, [names]]


def _group_columns(candidates: list[Column], names: Column) -> list[Column]:
    """Those titled as groups, with any that nest among them. With no such title, those whose cells repeat."""
    by_title = [c for c in candidates if GROUP_TITLE.search(c.key) or PARENT_TITLE.fullmatch(c.key)]
    repeating = [column for column in candidates if len(column.values) < len(names.values)]
    if not by_title:
        return repeating

    def nests_among_them(column: Column) -> bool:
        pairs = (sorted((column, other), key=lambda either: len(either.values)) for other in by_title)
        return all(1 < len(upper.values) < len(lower.values) and _nests(upper, lower) for upper, lower in pairs)

    return [column for column in candidates if column in by_title or (column in repeating and nests_among_them(column))]


def _are_alternatives(first: Column, second: Column) -> bool:
    """Whether two columns hold the same groups, as `Vertical1` and `Vertical2` do."""
    return stem_of(first) == stem_of(second) and 2 * len(second.values & first.values) > len(second.values)


def _nests(upper: Column, lower: Column, slack: float = 1) -> bool:
    pairs = {pair for pair in zip(upper.cells, lower.cells, strict=True) if all(pair)}
    return len(pairs) <= slack * len(lower.values)


def _check_spellings(source: Source, layers: list[Layer]) -> None:
    for layer in layers:
        spellings: dict[str, str] = {}
        for column in layer:
            for cell in dict.fromkeys(column.cells):
                if (first := spellings.setdefault(folded(cell), cell)) != cell and folded(cell):
                    raise InputError(
                        f"{source.name}, line {source.table.lines[column.cells.index(cell)]}: the group {cell!r} is "
                        f"spelled {first!r} above. Spell them alike or, if they are two groups, more differently."
                    )
