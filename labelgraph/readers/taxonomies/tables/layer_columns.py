"""What several kinds of taxonomy table look for: columns of parents, of levels and of descriptions."""

import re
from collections.abc import Iterable, Mapping, Sequence, Set

from labelgraph.errors import InputError
from labelgraph.readers.tables.table import LIST_SEPARATOR, Column, titles
from labelgraph.readers.taxonomies.source import Source
from labelgraph.readers.text.decoding import folded

Layer = Sequence[Column]
"""The columns of one layer: several where a label may have several groups."""

_KIND = r"(node|class|category|concept|term|taxon|label|nameusage)?(s|ids?|names?|labels?|codes?|uris?|keys?|index)?\d?"
PARENT_TITLE = re.compile(rf"(parent|broader|hypernym|superclass|subclassof|isa){_KIND}|pid|ancestry")
_CHILD_TITLE = re.compile(rf"(child|children|narrower|hyponym|subclass|subclasses){_KIND}")
_MEMBER_TITLES = ("labels", "classes", "items", "members", "subcategories")
NOT_GROUPS = re.compile(r"descri|defin|note|comment|remark|url|link|image|colou?r|split|subset|synonym|gloss|date")
_DESCRIPTION_TITLE = re.compile(r"descri|defin|gloss")


def chosen_layers(source: Source) -> list[Layer]:
    """`--layers`: each a title, a number, `A+B`, or the stem of numbered titles."""
    table, chosen = source.table, list[Layer]()
    for title in source.layers or ():
        family = [column for column in table.columns if folded(title) in (column.key, stem_of(column))]
        chosen.append(family or [table.column(part) for part in title.split("+")])
    return chosen


def stem_of(column: Column) -> str:
    return column.key.rstrip("0123456789")


def level_columns(columns: Sequence[Column]) -> list[Column]:
    """The largest family of columns that are numbered alike, as `Tier 1` and `Tier 2` or untitled ones are."""
    families: dict[str, list[Column]] = {}
    for column in columns:
        is_key = not stem_of(column) and (column.is_number or (column.is_id and column.is_unique))
        if stem_of(column) != column.key and not is_key and not PARENT_TITLE.fullmatch(column.key):
            families.setdefault(stem_of(column), []).append(column)
    return max(families.values(), key=len, default=[])


def parent_first(source: Source, first: Column, second: Column) -> tuple[Column, Column]:
    """Two untitled columns in order. Parents repeat more than children do."""
    fewer, more = sorted((first, second), key=lambda column: len(column.values))
    if len(fewer.values) == len(more.values) or not (more.is_unique or len(more.values) >= 1.5 * len(fewer.values)):
        raise InputError(
            f"{source.name} does not show which column is the parent: {titles([first, second])}. "
            f"Pass --layers {first.title},{second.title} if it is the first, or --layers {second.title},{first.title}."
        )
    return fewer, more


def carried_on(cells: Iterable[str]) -> list[str]:
    """The cells, with each blank standing for the one before it, as under merged cells."""
    filled: list[str] = []
    for cell in cells:
        filled.append(cell or (filled[-1] if filled else ""))
    return filled


def check_roots(source: Source, parents: Mapping[str, int], children: Set[str]) -> None:
    """Refuse a root that is only another spelling of a child. `parents` gives each one's line."""
    roots = {folded(name): name for name in sorted(parents.keys() - children) if name}
    for child in sorted(children):
        if root := roots.get(folded(child)):
            raise InputError(
                f"{source.name}, line {parents[root]}: the parent {root!r} is spelled {child!r} elsewhere."
            )


def described(source: Source, nodes: Iterable[int], rows: Iterable[int]) -> dict[int, str]:
    """`{node: description}`, if the table has a column of descriptions."""
    by_title = (column for column in source.free_columns if _DESCRIPTION_TITLE.search(column.key))
    column = source.one_stated("description") or next(by_title, None)
    source.take("description", column)
    pairs = zip(nodes, rows, strict=True)
    return {node: column.cells[row] for node, row in pairs if column.cells[row]} if column else {}


def relatives(source: Source, role: str) -> list[Column]:
    """The columns of parents or of children, those that hold ids first."""
    pattern = PARENT_TITLE if role == "parent" else _CHILD_TITLE
    by_title = [column for column in source.free_columns if pattern.fullmatch(column.key)]
    if role == "child" and source.is_document and not by_title:
        lists = (column for column in source.free_columns if column.key in _MEMBER_TITLES)
        by_title = [column for column in lists if any(LIST_SEPARATOR in cell for cell in column.cells)]
    return source.stated(role) or sorted(by_title, key=lambda column: not column.key.endswith(("id", "ids")))
