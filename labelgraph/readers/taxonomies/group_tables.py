"""Taxonomies as tables with a row for each label: beside its groups, or as a path."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import pairwise, product

from labelgraph.errors import InputError
from labelgraph.graph.edges import Reason
from labelgraph.readers.tables.table import GROUP_TITLE, LIST_SEPARATOR, NAME_TITLES, Column, Table, titled, titles
from labelgraph.readers.taxonomies.hierarchy import Hierarchy
from labelgraph.readers.taxonomies.labels import name_column, vocabulary_of
from labelgraph.readers.taxonomies.link_tables import parent_first
from labelgraph.readers.text.decoding import folded
from labelgraph.readers.text.documents import MAX_NESTING, too_deep

Layer = Sequence[Column]
"""The columns of one layer: several where a label may have several groups."""

_PATH_SEPARATORS = (">", "/", "\\", "|", "::", ".")
_NOT_GROUPS = re.compile(r"descri|defin|note|comment|remark|url|link|image|colou?r|split|subset|synonym|gloss|date")


def chosen_layers(table: Table, layers: Sequence[str]) -> list[Layer]:
    """`--layers`: each a title, a number, `A+B`, or the stem of numbered titles."""
    chosen: list[Layer] = []
    for title in layers:
        family = [column for column in table.columns if folded(title) in (column.key, _stem(column))]
        chosen.append(family or [table.column(part) for part in title.split("+")])
    return chosen


def read_groups(table: Table, layers: list[Layer] | None) -> Hierarchy:
    """`layers` run coarse to fine, and the last holds the labels."""
    if paths := _path_column(table, layers):
        return _of_paths(table, *paths)
    layers = layers or _found_layers(table)
    names = layers[-1][0]
    if len(layers) > 1 and all(len(layer) == 1 for layer in layers) and _is_ragged(table, layers):
        cells = zip(*(layer[0].cells for layer in layers), strict=True)
        return _of_paths(table, names, [list(filter(None, row)) for row in cells], [x[0].title for x in layers])
    _check_spellings(table, layers[:-1])
    vocabulary, rows = vocabulary_of(table, names)
    hierarchy = Hierarchy(table.source, labels=[])
    titles_of = _layer_titles(table, layers)
    members: dict[str, dict[int, None]] = {title: {} for title in titles_of}
    for name, label_id, row in zip(vocabulary.names, vocabulary.ids, rows, strict=True):
        # With nothing to tell two rows apart, they are one label with several groups.
        label = hierarchy.node((name or row, label_id), name, label_id)
        chain = [
            [hierarchy.node((depth, cell), cell) for column in layer for cell in _listed(column.cells[row])]
            for depth, layer in enumerate(layers[:-1])
        ] + [[label]]
        for title, nodes in zip(titles_of, chain, strict=True):
            members[title] |= dict.fromkeys(nodes)
        for upper, lower in pairwise(filter(None, chain)):
            for parent, child in product(upper, lower):
                hierarchy.link(parent, child)
        hierarchy.groups.setdefault(label, []).extend(node for nodes in chain[:-1] for node in nodes)
    hierarchy.layers = {title: list(nodes) for title, nodes in members.items()}
    hierarchy.labels = hierarchy.layers[titles_of[-1]]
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


def _stem(column: Column) -> str:
    return column.key.rstrip("0123456789")


def _layer_titles(table: Table, layers: list[Layer]) -> list[str]:
    named = [layer[0].title.rstrip("0123456789 _") if len(layer) > 1 else layer[0].title for layer in layers]
    is_usable = table.has_header and len(set(named)) == len(named) and not any(map(str.isdigit, named))
    return named if is_usable else [f"level{n + 1}" for n in range(len(layers))]


def _is_ragged(table: Table, layers: list[Layer]) -> bool:
    """Whether some rows end early, as in a table of paths. A nameless label with an id is no such row."""
    names = layers[-1][0]
    return "" in names.cells and (not vocabulary_of(table, names)[0].ids[0] or _stem(names) == _stem(layers[0][0]))


def _found_layers(table: Table) -> list[Layer]:
    texts = [c for c in table.columns if c.values and not c.is_number and not _NOT_GROUPS.search(c.key)]
    if (
        not table.has_header
        and len(table.columns) == 2
        and texts == list(table.columns)
        and texts[0].is_id == texts[1].is_id
    ):
        return [[column] for column in parent_first(table, *texts)]
    texts = [column for column in texts if column.is_text] or texts
    if steps := _path_steps(texts):
        return [[column] for column in steps]
    names = titled([title for title in NAME_TITLES if title != "category"], texts)
    names = names or max(texts, key=lambda column: len(column.values), default=None) or name_column(table)
    candidates = [column for column in texts if column is not names]
    groups = [column for column in candidates if GROUP_TITLE.search(column.key)] or [
        column for column in candidates if len(column.values) < len(names.values)
    ]
    families: list[list[Column]] = []
    for column in groups:
        last = families[-1][0] if families else None
        if last and _stem(last) == _stem(column) and 2 * len(column.values & last.values) > len(column.values):
            families[-1].append(column)
        else:
            families.append([column])
    place = table.columns.index
    families.sort(key=lambda family: (len(family[0].values), -abs(place(family[0]) - place(names))))
    if (candidates and not groups) or not all(_nests(upper[0], lower[0]) for upper, lower in pairwise(families)):
        raise InputError(
            f"{table.source} does not show which columns are the parents. Name them with --layers, coarse to "
            f"fine and ending in the labels. The columns are: {titles(texts)}."
        )
    return [*families, [names]]


def _path_steps(columns: list[Column]) -> list[Column] | None:
    """Columns that spell out paths: numbered as levels are, or untitled with rows that end early."""
    levels = [column for column in columns if _stem(column) == _stem(columns[0]) != column.key]
    if len(levels) < 2 or len(levels) < len(columns):
        return None
    filled = [sum(map(bool, column.cells)) for column in levels]
    if len(set(filled)) == 1 or filled not in (sorted(filled), sorted(filled, reverse=True)):
        return None
    return levels if filled[0] > filled[-1] else levels[::-1]


def _nests(upper: Column, lower: Column) -> bool:
    pairs = {pair for pair in zip(upper.cells, lower.cells, strict=True) if all(pair)}
    return len(pairs) <= 1.5 * len(lower.values)


def _check_spellings(table: Table, layers: list[Layer]) -> None:
    for layer in layers:
        spellings: dict[str, str] = {}
        for column in layer:
            for line, cell in zip(table.lines, column.cells, strict=True):
                if (first := spellings.setdefault(folded(cell), cell)) != cell and folded(cell):
                    raise InputError(
                        f"{table.source}, line {line}: the group {cell!r} is spelled {first!r} above. "
                        "Spell them alike or, if they are two groups, more differently."
                    )


def _path_column(table: Table, layers: list[Layer] | None) -> tuple[Column, list[list[str]]] | None:
    """The one text column, split, if its cells are paths."""
    columns = [c for layer in layers for c in layer] if layers else [c for c in table.columns if c.is_text]
    columns = [column for column in columns if column.key == "path"] or columns
    if len(columns) != 1:
        return None
    for separator in _PATH_SEPARATORS:
        paths = [[part.strip() for part in cell.split(separator) if part.strip()] for cell in columns[0].cells]
        tops = [path[0] for path in paths if path]
        if 3 * sum(len(path) > 1 for path in paths) >= len(paths) and len(set(tops)) < len(tops):
            return columns[0], paths
    return None


def _of_paths(table: Table, column: Column, paths: list[list[str]], layer_titles: Sequence[str] = ()) -> Hierarchy:
    """A node is its whole path, so `animal/bat` and `sport/bat` are two."""
    vocabulary, rows = vocabulary_of(table, column)
    hierarchy, labels = Hierarchy(table.source), dict[int, None]()
    depths: dict[int, dict[int, None]] = defaultdict(dict)
    for label_id, row in zip(vocabulary.ids, rows, strict=True):
        if len(paths[row]) > MAX_NESTING:
            raise too_deep(f"{table.source}, line {table.lines[row]},")
        node: int | None = None
        for depth, part in enumerate(paths[row]):
            parent, node = node, hierarchy.node((node, part), part)
            depths[depth][node] = None
            if parent is not None:
                hierarchy.link(parent, node)
        if node is not None:
            hierarchy.ids[node] = label_id or ("/".join(paths[row]) if layer_titles else column.cells[row])
            labels[node] = None
    hierarchy.labels = list(labels)
    if table.has_header and layer_titles:
        hierarchy.layers = {layer_titles[depth]: list(nodes) for depth, nodes in depths.items()}
    return hierarchy
