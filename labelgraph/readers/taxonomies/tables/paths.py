"""Taxonomies as paths: `animal > pet > dog` in one column, or a column for each level or biological rank."""

from collections.abc import Sequence
from itertools import chain, pairwise

from labelgraph.errors import InputError
from labelgraph.readers.tables.table import Column, titled
from labelgraph.readers.taxonomies.hierarchy import Hierarchy
from labelgraph.readers.taxonomies.source import Source
from labelgraph.readers.taxonomies.tables.layer_columns import (
    NOT_GROUPS,
    chosen_layers,
    described,
    level_columns,
    stem_of,
)
from labelgraph.readers.taxonomies.vocabulary import NODE_ID_TITLES, NODE_NAME_TITLES, vocabulary_of
from labelgraph.readers.text.decoding import folded
from labelgraph.readers.text.documents import MAX_NESTING, too_deep

RANKS = (
    "domain", "superkingdom", "kingdom", "subkingdom", "phylum", "division", "subphylum", "superclass", "class",
    "subclass", "superorder", "order", "suborder", "infraorder", "superfamily", "family", "subfamily", "tribe",
    "subtribe", "genus", "subgenus", "species", "subspecies",
)  # fmt: skip
_SURE_RANKS = ("kingdom", "phylum", "order", "genus")
_SEPARATORS = (" > ", "→", "»", ">", "::", "/", "\\", "|", ".")
_PATH_TITLES = ("path", "fullpath", "fullname", "categorypath", "breadcrumb", "breadcrumbs", "lineage", "hierarchy")
_SAMPLE_ROWS = 5000


def has_paths(source: Source) -> bool:
    column = _path_column(source)
    return column is not None and (_separator(column) is not None or bool(source.stated("path")))


def read_paths(source: Source) -> Hierarchy:
    column = _path_column(source)
    if column is None:
        raise InputError(f"{source.name}: name the column of paths with --role COLUMN=path.")
    separator = _separator(column) or next((s for s in _SEPARATORS if s in "".join(column.cells)), ">")
    source.take("path", column)
    paths = [[part.strip() for part in cell.split(separator) if part.strip()] for cell in column.cells]
    names = source.one_stated("name") or titled(NODE_NAME_TITLES, [c for c in source.free_columns if c.is_text])
    if names:  # the path leads to the label, or ends in it
        source.take("name", names)
        paths = [path if path[-1:] == [name] else [*path, name] for path, name in zip(paths, names.cells, strict=True)]
    return _of_paths(source, column, paths, column.cells if not names else None)


def _path_column(source: Source) -> Column | None:
    if source.layers:
        columns = [column for layer in chosen_layers(source) for column in layer]
    else:
        columns = [column for column in source.free_columns if column.is_text]
        columns = [column for column in columns if column.key not in NODE_ID_TITLES] or columns
    return source.one_stated("path") or titled(_PATH_TITLES, columns) or (columns[0] if len(columns) == 1 else None)


def _separator(column: Column) -> str | None:
    """The separator that splits a third of the cells or more into paths, of which some start alike."""
    cells = column.cells[:: len(column.cells) // _SAMPLE_ROWS + 1]
    for separator in _SEPARATORS:
        paths = [[part.strip() for part in cell.split(separator) if part.strip()] for cell in cells]
        tops = [path[0] for path in paths if path]
        is_split = 3 * sum(len(path) > 1 for path in paths) >= len(paths)
        if is_split and (len(set(tops)) < len(tops) or separator == " > "):
            return separator
    return None


def has_ranks(source: Source) -> bool:
    keys = {column.key for column in _rank_columns(source)}
    return not source.layers and len(keys) > 1 and not keys.isdisjoint(_SURE_RANKS)


def read_ranks(source: Source) -> Hierarchy:
    """A plant and a bird may share a genus's name, so a rank's node is its whole path."""
    ranks = _rank_columns(source)
    others = [column for column in source.free_columns if column.is_text and column not in ranks]
    names = source.one_stated("name") or titled((*NODE_NAME_TITLES, "commonname"), others)
    if not ranks:
        raise InputError(f"{source.name} has no columns titled by rank, such as family and genus. Pass --layers.")
    if (
        names
        and ranks[-1].key.endswith("species")
        and len({*zip(*(c.cells for c in ranks), strict=True)}) >= len(names.values)
    ):
        names, ranks = (None, ranks) if names.key == "commonname" else (names, ranks[:-1])
    columns = [*ranks, names] if names else ranks
    source.take("group", *columns[:-1])
    return _of_levels(source, columns, list(map(list, zip(*(column.cells for column in columns), strict=True))))


def _rank_columns(source: Source) -> list[Column]:
    texts = [column for column in source.free_columns if column.is_text]
    return list(filter(None, (titled((rank, f"{rank}name"), texts) for rank in RANKS)))


def has_levels(source: Source) -> bool:
    """Whether numbered columns spell out paths that end at different depths, or that leave out repeated starts."""
    columns = _levels(source)
    if len(columns) < 2 or not any("" in column.cells for column in columns):
        return False
    if source.layers:  # a nameless label with an id is no path that ends early
        has_ids = any(column.is_integer or column.is_id for column in source.free_columns)
        return "" in columns[-1].cells and (not has_ids or stem_of(columns[0]) == stem_of(columns[-1]))
    if columns[0].is_unique and not source.table.has_header:  # paths start alike
        return False
    texts = [column for column in source.free_columns if column.is_text and column not in columns]
    # `Vertical1` and `Vertical2` hold the same groups, whereas levels hold different nodes.
    are_alike = 2 * len(columns[0].values & columns[1].values) > len(columns[1].values)
    return not are_alike and (not titled(NODE_NAME_TITLES, texts) or _ends_in_names(columns, texts))


def read_levels(source: Source) -> Hierarchy:
    columns = _levels(source)
    if len(columns) < 2:
        raise InputError(f"{source.name}: name the levels with --layers, coarse to fine.")
    first_row = [column.cells[0] for column in columns]
    filled = [sum(map(bool, column.cells)) for column in columns]
    # Levels may be written fine to coarse: then it is the last that is always filled, and has the fewest names.
    if (
        not source.layers
        and filled[0] < filled[-1] == len(columns[0].cells)
        and len(columns[0].values) > len(columns[-1].values)
    ):
        columns, first_row = columns[::-1], first_row[::-1]
    source.take("level", *columns)
    paths, above = [], first_row
    for cells in zip(*(column.cells for column in columns), strict=True):
        # Blank cells at the start of a row stand for those above, as in an outline or under merged cells.
        blanks = next((depth for depth, cell in enumerate(cells) if cell), 0)
        above = [*above[:blanks], *cells[blanks:]]
        paths.append(above)
    return _of_levels(source, columns, paths)


def _levels(source: Source) -> list[Column]:
    if source.layers:
        layers = chosen_layers(source)
        return [layer[0] for layer in layers] if all(len(layer) == 1 for layer in layers) else []
    numbered = level_columns(source.free_columns)
    return source.stated("level") or (numbered if len(numbered) > 1 else _ragged_columns(source))


def _ragged_columns(source: Source) -> list[Column]:
    """The text columns, if the first repeats and each row fills them from the left: `Category, Subcategory, Item`."""
    texts = [column for column in source.free_columns if column.is_text and not NOT_GROUPS.search(column.key)]
    if len(texts) < 2 or len(texts[0].values) > min(len(texts[1].values), len(texts[0].cells) - 1):
        return []
    if "" in texts[0].cells or titled(NODE_NAME_TITLES, texts[1:-1]):
        return []
    pairs = (zip(upper.cells, lower.cells, strict=True) for upper, lower in pairwise(texts))
    is_ragged = not any(below and not above for above, below in chain(*pairs))
    paths = set(zip(*(column.cells for column in texts), strict=True))
    is_ragged = is_ragged and len(paths) > 0.9 * len(texts[0].cells)
    has_ids = any(not column.is_text and column.is_unique for column in source.free_columns)
    # With an id, a row that has no name is a nameless label.
    return texts if is_ragged and not (has_ids and titled(NODE_NAME_TITLES, texts[-1:])) else []


def _ends_in_names(levels: list[Column], texts: list[Column]) -> bool:
    names = titled(NODE_NAME_TITLES, texts)
    return names is not None and names.values <= {cell for column in levels for cell in column.values}


def _of_levels(source: Source, columns: list[Column], paths: list[list[str]]) -> Hierarchy:
    titles = [column.title for column in columns] if source.table.has_header else []
    return _of_paths(source, columns[-1], paths, None, titles)


def _of_paths(
    source: Source, last: Column, paths: list[list[str]], spelled: Sequence[str] | None, titles: Sequence[str] = ()
) -> Hierarchy:
    """A node is its whole path, so `animal/bat` and `sport/bat` are two. Each row's last node is a label.

    Args:
        paths: Each row's steps, where a blank one is skipped.
        spelled: Each row's path as the file spells it, which is the label's id if it has no other.
        titles: The name of the layer of each step.
    """
    source.take("name", last)
    vocabulary, rows = vocabulary_of(source, Column("", ["/".join(filter(None, path)) for path in paths]))
    hierarchy = Hierarchy(source.name)
    layers: dict[str, dict[int, None]] = {title: {} for title in titles}
    row_of_label: dict[int, int] = {}
    for joined, label_id, row in zip(vocabulary.names, vocabulary.ids, rows, strict=True):
        if len(paths[row]) > MAX_NESTING:
            raise too_deep(f"{source.name}, line {source.table.lines[row]},")
        nodes: list[int] = []
        for depth, step in enumerate(paths[row]):
            if step:
                nodes.append(hierarchy.node((*nodes[-1:], depth, step), step))
                if titles:
                    layers[titles[depth]][nodes[-1]] = None
        for parent, child in pairwise(nodes):
            hierarchy.link(parent, child)
        if nodes and nodes[-1] not in row_of_label:
            hierarchy.ids[nodes[-1]] = label_id or (spelled[row] if spelled else joined)
            row_of_label[nodes[-1]] = row
    _check_spellings(hierarchy)
    hierarchy.labels = list(row_of_label)
    hierarchy.layers = {title: list(nodes) for title, nodes in layers.items() if nodes}
    hierarchy.descriptions = described(source, row_of_label, row_of_label.values())
    return hierarchy


def _check_spellings(hierarchy: Hierarchy) -> None:
    """Two groups under one parent that differ only in spelling are most likely one."""
    parent_of, spellings = {child: parent for parent, child in hierarchy.links}, dict[tuple[int | None, str], str]()
    for group in sorted(set(parent_of.values())):
        name = hierarchy.names[group]
        if (first := spellings.setdefault((parent_of.get(group), folded(name)), name)) != name and folded(name):
            raise InputError(
                f"{hierarchy.source}: the group {name!r} is also spelled {first!r}. "
                "Spell them alike or, if they are two groups, more differently."
            )
