"""Labels in the user's order, with their ids, and the columns of a table that hold them."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from labelgraph.errors import InputError
from labelgraph.readers.tables.table import ID_TITLES, INDEX_TITLES, NAME_TITLES, Column, titled, titles
from labelgraph.readers.taxonomies.source import Source

NODE_NAME_TITLES = ("nodename", "preflabel", "preferredlabel", "scientificname", "canonicalname", *NAME_TITLES)
NODE_ID_TITLES = (*ID_TITLES, "uniqueid", "nodeid", "taxonid", "conceptid", "uri")
FILE_NAME = re.compile(
    r".+\.(jpe?g|png|bmp|gif|tiff?|webp|dcm|mp4|avi|mkv|webm|mov|wav|flac|mp3|ogg|npy)", re.IGNORECASE
)
_SAMPLE_TITLE = re.compile(
    r"(image|img|file|video|clip|audio|sample|doc|patient|study)(id|name|path|index)?|path|fname|\w*text"
)


@dataclass(frozen=True)
class Vocabulary:
    names: tuple[str, ...]
    ids: tuple[str | None, ...]
    numbers: tuple[int, ...] = ()
    """The source's index of each label, if it has one."""

    @classmethod
    def of(cls, names: Iterable[object]) -> "Vocabulary":
        texts = tuple(map(str, names))
        return cls(texts, texts if Column("", texts).is_id else (None,) * len(texts))


def vocabulary_of(source: Source, names: Column) -> tuple[Vocabulary, list[int]]:
    """A table's labels, and the row that each came from. Ids and an index are looked for among its free columns."""
    source.take("name", names)
    others = [column for column in source.free_columns if len(column.cells) == len(names.cells)]
    ids = source.one_stated("id") or id_column(others)
    index = _index_column(source, others)
    source.take("id", ids)
    source.take("index", index)
    numbers = index.integers if index else []
    rows = sorted(range(len(names.cells)), key=numbers.__getitem__ if index else None)
    if not (index or ids):
        rows = [row for row in rows if names.cells[row] or any(other.cells[row] for other in others)]
    id_cells = ids.cells if ids else list(map(str, numbers)) or (names.cells if names.is_id else ())
    label_ids = tuple(id_cells[row] or None if id_cells else None for row in rows)
    return Vocabulary(tuple(names.cells[row] for row in rows), label_ids, tuple(sorted(numbers))), rows


def name_column(source: Source, columns: Sequence[Column]) -> Column:
    """The column of names: as stated, by its title, or as the only text in which rows differ."""
    if stated := source.one_stated("name"):
        return stated
    filled = [column for column in columns if column.values]
    named = titled(NAME_TITLES, source.table.columns)
    if not filled or (named and not named.values):
        raise InputError(f"{source.name}: the column of names is empty.")
    texts = [column for column in filled if column.is_text]
    if found := titled(NODE_NAME_TITLES, texts or filled):
        return found
    untitled = [column for column in texts if column.key not in NODE_ID_TITLES]
    choices = untitled or texts or [column for column in filled if column.is_id] or filled
    most = max(len(column.values) for column in choices)
    varied = [column for column in choices if len(column.values) > 0.9 * most]
    if len(varied) > 1:
        option = "--role COLUMN=name" if "parent" in source.roles else "--column"
        raise InputError(f"{source.name}: which column holds the names? Pass {option} with one of: {titles(varied)}.")
    return varied[0]


def holds_samples(column: Column) -> bool:
    """Whether a column names samples or holds their text, as one of files or videos does."""
    return bool(_SAMPLE_TITLE.fullmatch(column.key) or FILE_NAME.fullmatch(column.cells[0]))


def id_column(columns: Sequence[Column]) -> Column | None:
    by_form = [column for column in columns if column.is_id and 2 * len(column.values) > len(column.cells)]
    by_title = titled(NODE_ID_TITLES, [column for column in columns if column.is_text and column.is_unique])
    return titled(NODE_ID_TITLES, by_form) or next(iter(by_form), by_title)


def _index_column(source: Source, columns: Sequence[Column]) -> Column | None:
    """Whole numbers under a title such as `index` or, with no such title, that count the rows."""
    integers = [column for column in columns if column.is_integer]
    unique = [column for column in integers if column.is_unique]
    index = source.one_stated("index") or titled(INDEX_TITLES, integers)
    if index:
        _check_index(source, index)
        return index
    keys = [column for column in unique if column.key.endswith("id") and not source.stated("id")]
    counting = [column for column in unique if _counts_rows(column)]
    return next(iter(keys + counting), None)


def _counts_rows(column: Column) -> bool:
    return min(column.integers) in (0, 1) and (not column.title.isalpha() or max(column.integers) <= len(column.cells))


def _check_index(source: Source, index: Column) -> None:
    if index.is_unique and index.is_integer:
        return
    seen = set()
    for line, cell in zip(source.table.lines, index.cells, strict=True):
        if not (cell and Column("", [cell]).is_integer):
            raise InputError(
                f"{source.name}, line {line}: the row has no {index.title}. Give each label its own number."
            )
        if cell in seen:
            raise InputError(
                f"{source.name}, line {line}: the row repeats the {index.title} {cell}. Give each label its own."
            )
        seen.add(cell)
