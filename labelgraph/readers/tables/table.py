"""A table of text cells, and what its columns hold."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from functools import cached_property

from labelgraph.errors import InputError, some
from labelgraph.readers.text.decoding import folded

# Column titles as `folded` writes them, the likeliest first.
NAME_TITLES = (
    "displayname", "name", "classname", "labelname", "categoryname", "label", "class", "fine", "finelabel",
    "leaf", "word", "child", "category", "title", "term", "tag", "concept", "action", "names", "labels", "classes",
)  # fmt: skip
INDEX_TITLES = ("index", "idx", "classindex", "labelindex", "id", "classid", "labelid", "categoryid", "#")
ID_TITLES = ("id", "mid", "wnid", "synset", "code", "key", "classid", "labelid", "categoryid", "uid")
GROUP_TITLE = re.compile(r"parent|super|coarse|group|categor|level|vertical|family|kingdom|^type|^l\d$|^path$")
LIST_SEPARATOR = "|"

ID = re.compile(
    r"/[a-z]/(?=[\w-]*\d)[\w-]+|[A-Za-z]{1,8}[:_]\d{4,}|[A-Za-z]{1,2}\d{3,}|\d{8}-[nvar]|\S+\.[nvars]\.\d\d"
)
_TITLES = (
    *NAME_TITLES,
    *INDEX_TITLES,
    *ID_TITLES,
    "source",
    "target",
    "from",
    "to",
    "path",
    "video",
    "videoid",
    "senses",
    "synsets",
    "start",
    "end",
    "image",
    "imageid",
    "file",
    "filename",
    "split",
    "tags",
    "actions",
    "uniqueid",
    "children",
    "kingdom",
    "phylum",
    "order",
    "family",
    "genus",
    "species",
    "description",
)
# Nobody calls a label this, whereas `Action`, `Video` and `Leaf` may be a list's first label as well as its title.
_SURE_TITLE = re.compile(
    r"(display|class|label|category|fine|coarse|file|image|video|synset)?(name|label|class|id|idx|index)(s|es)?"
    r"|categor(y|ies)|tags|synsets?|wnid|mid|uid"
)
_LEVEL = re.compile(r"(parent|child|super|sub|coarse|group|level|tier|l)(\d|id|name|label|class|category)?")
_INTEGER = re.compile(r"-?\d{1,18}(\.0+)?")
_NUMBER = re.compile(r"[-+]?(\d+[.,]?\d*|[.,]\d+)([eE][-+]?\d+)?")


@dataclass(frozen=True, eq=False)
class Column:
    title: str
    """From the header or, without one, the column's number from 1."""
    cells: Sequence[str]
    place: int = 0
    """Its position in the file, where empty columns count too."""

    @cached_property
    def key(self) -> str:
        return folded(self.title)

    @cached_property
    def values(self) -> frozenset[str]:
        return frozenset(self.cells) - {""}

    @property
    def is_unique(self) -> bool:
        return len(self.values) == len(self.cells)

    @cached_property
    def is_integer(self) -> bool:
        return all(map(_INTEGER.fullmatch, self.values))

    @cached_property
    def is_number(self) -> bool:
        return all(map(_NUMBER.fullmatch, self.values))

    @cached_property
    def is_id(self) -> bool:
        """Whether nearly all cells look like `/m/09x0r`, `n02084071`, `GO:0000003` or `dog.n.01`."""
        return sum(1 for value in self.values if ID.fullmatch(value)) > 0.9 * len(self.values)

    @property
    def is_text(self) -> bool:
        return not (self.is_number or self.is_id)

    @property
    def integers(self) -> list[int]:
        return [int(cell.partition(".")[0]) for cell in self.cells]


@dataclass(frozen=True)
class Table:
    source: str
    columns: Sequence[Column]
    lines: Sequence[int]
    """Each row's line in the file."""
    has_header: bool = False
    group_titles: Sequence[str] = ()
    """The row just above the header, if any: a cell for each column."""

    def column(self, title: str | int) -> Column:
        """A column by title, or by number from 1."""
        for matches in (lambda c: c.title == title, lambda c: c.key == folded(str(title))):
            if found := next(filter(matches, self.columns), None):
                return found
        if str(title).isdigit() and 1 <= int(title) <= len(self.columns):
            return self.columns[int(title) - 1]
        raise InputError(f"{self.source} has no column {title!r}. Its columns are: {titles(self.columns)}.")


def titled(keys: Collection[str], columns: Sequence[Column]) -> Column | None:
    """The column with the earliest of these titles."""
    by_key = {column.key: column for column in reversed(columns)}
    return next((by_key[key] for key in keys if key in by_key), None)


def titles(columns: Sequence[Column]) -> str:
    return some((f"{column.title} ({next(filter(None, column.cells), '')[:20]!r})" for column in columns), 12)


def is_header(row: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """Whether a row holds titles: usual ones, or text above a column of numbers or ids."""
    usual = sure = above_numbers = 0
    for place, cell in enumerate(row):
        if not _is_text(cell):
            continue
        below = Column("", [other[place] for other in body[:200] if place < len(other)])
        if cell not in below.values:
            above_numbers += bool(below.values) and not below.is_text and cell[0] != "/"
            usual += folded(cell) in _TITLES or bool(_LEVEL.fullmatch(folded(cell)))
            sure += bool(_SURE_TITLE.fullmatch(folded(cell)))
    filled = list(filter(None, row))
    if not all(map(_is_text, filled)):  # pandas numbers the columns that have no name
        return usual > 0 and (above_numbers > 0 or filled[:3] == ["0", "1", "2"])
    if above_numbers > 0 and len(row) > 1:
        return True
    is_evident = sure > 0 or usual > 1 or (usual > 0 and (above_numbers > 0 or _is_cased_apart(row, body)))
    return is_evident and 3 * max(usual, sure) >= len(filled)


def _is_cased_apart(row: Sequence[str], body: Sequence[Sequence[str]]) -> bool:
    """Whether the first cell starts with a capital and none below it does, or the other way round."""
    return bool(body) and all(other[0][:1].isupper() != row[0][:1].isupper() for other in body[:200])


def _is_text(cell: str) -> bool:
    return bool(cell) and not (_NUMBER.fullmatch(cell) or ID.fullmatch(cell))
