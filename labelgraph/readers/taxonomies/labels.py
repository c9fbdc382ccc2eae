"""Label lists: names in the user's order, with their ids."""

import os
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from labelgraph.errors import InputError
from labelgraph.files import SHIPPED, PathLike
from labelgraph.progress import log
from labelgraph.readers.tables.table import ID_TITLES, INDEX_TITLES, NAME_TITLES, Column, Table, titled, titles
from labelgraph.readers.tables.tabular import is_label_document, read_table, table_of_records
from labelgraph.readers.text.decoding import suffix_of
from labelgraph.readers.text.documents import DOCUMENT_SUFFIXES, read_document

MAX_LABELS = 1_000_000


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


Labels = PathLike | Iterable[str] | Vocabulary


def read_labels(source: Labels, column: str | None = None) -> Vocabulary:
    """Labels from names, or from a file. Where no such file exists, the shipped list of that name is used."""
    if isinstance(source, Vocabulary):
        return source
    if isinstance(source, str | os.PathLike):
        vocabulary = _read(_own_or_shipped(Path(source)), column)
    elif isinstance(source, Mapping):
        vocabulary = vocabulary_of(table_of_records(source, "The mapping"), column)[0]
    elif isinstance(source, list) and source and all(isinstance(entry, dict) for entry in source):
        vocabulary = Vocabulary(tuple(e["name"] for e in source), tuple(e.get("id") for e in source))
    else:
        vocabulary = Vocabulary.of(sorted(source) if isinstance(source, set | frozenset) else source)
    if not 0 < len(vocabulary.names) <= MAX_LABELS:
        raise InputError(f"A label list has 1 to {MAX_LABELS:,} labels, not {len(vocabulary.names):,}.")
    return vocabulary


def _own_or_shipped(path: Path) -> Path:
    if path.exists() or path.parent != Path() or path.suffix != ".txt" or not (SHIPPED / path).is_file():
        return path
    log.warning(f"There is no {path} here, so the shipped list of that name is used.")
    return SHIPPED / path


def _read(path: Path, column: str | None) -> Vocabulary:
    if suffix_of(path) == ".xml":
        from labelgraph.readers.samples.mulan import read_mulan_labels

        return Vocabulary.of(read_mulan_labels(path)[0])
    if suffix_of(path) in (".npz", ".arff"):
        from labelgraph.readers.samples.datasets import read_dataset

        if (targets := read_dataset(path).targets) and targets.names:
            return Vocabulary.of(targets.names if targets.has_all_columns else sorted(targets.names))
        raise InputError(f"{path} does not name its labels. Pass a file with one name a line.")
    table = read_table(path)
    if not column and (flag := _other_flag(path, table)):
        raise InputError(f"{path} is no label list. Pass it with {flag}.")
    return vocabulary_of(table, column)[0]


def _other_flag(path: Path, table: Table) -> str | None:
    """The option for a file that would be misread as names."""
    keys, cells = {column.key for column in table.columns}, table.columns[0].cells
    if keys >= {"duration"} and keys & {"actions", "annotations"}:
        return "--annotations"
    is_nested = suffix_of(path) in DOCUMENT_SUFFIXES and not is_label_document(read_document(path))
    if is_nested or suffix_of(path) in (".obo", ".graphml", ".gexf"):
        return "--taxonomy, or choose a list in it with --column"
    if len(table.columns) == 1 and Column("", " ".join(cells[:50]).split()).is_number and " " in cells[0]:
        return "--taxonomy" if len(cells[0].split()) == 2 else "--attributes or --annotations"
    is_pairs = len(table.columns) == 2 and all(c.is_id for c in table.columns) and not table.columns[0].is_unique
    is_drawn = len(table.columns) == 1 and len({len(cell) - len(cell.lstrip("-│├└─ ")) for cell in cells}) > 2
    return "--taxonomy" if is_pairs or is_drawn else None


def vocabulary_of(table: Table, column: str | Column | None = None) -> tuple[Vocabulary, list[int]]:
    """A table's labels, and the row that each came from."""
    names = column if isinstance(column, Column) else table.column(column) if column else name_column(table)
    others = [other for other in table.columns if other is not names and len(other.cells) == len(names.cells)]
    index, ids = _index_column(table, others), id_column(others)
    numbers = index.integers if index else []
    rows = sorted(range(len(names.cells)), key=numbers.__getitem__ if index else None)
    if not (index or ids):
        rows = [row for row in rows if names.cells[row] or any(other.cells[row] for other in others)]
    id_cells = ids.cells if ids else list(map(str, numbers)) or (names.cells if names.is_id else ())
    return Vocabulary(
        tuple(names.cells[row] for row in rows),
        tuple(id_cells[row] or None if id_cells else None for row in rows),
        tuple(sorted(numbers)),
    ), rows


def name_column(table: Table) -> Column:
    """The column of names: by its title, or as the only text in which rows differ."""
    filled = [column for column in table.columns if column.values]
    named = titled(NAME_TITLES, table.columns)
    if not filled or (named and not named.values):
        raise InputError(f"{table.source}: the column of names is empty.")
    texts = [column for column in filled if column.is_text]
    if found := titled(NAME_TITLES, texts or filled):
        return found
    choices = texts or [column for column in filled if column.is_id] or filled
    most = max(len(column.values) for column in choices)
    varied = [column for column in choices if len(column.values) > 0.9 * most]
    if len(varied) > 1:
        raise InputError(f"{table.source}: which column holds the names? Pass --column with one of: {titles(varied)}.")
    return varied[0]


def id_column(columns: Sequence[Column]) -> Column | None:
    by_form = [column for column in columns if column.is_id and 2 * len(column.values) > len(column.cells)]
    by_title = titled(ID_TITLES, [column for column in columns if column.is_text and column.is_unique])
    return titled(ID_TITLES, by_form) or next(iter(by_form), by_title)


def _index_column(table: Table, columns: Sequence[Column]) -> Column | None:
    """Whole numbers under a title such as `index` or, with no such title, that count the rows."""
    integers = [column for column in columns if column.values and column.is_integer]
    index = titled(INDEX_TITLES, integers) or next((c for c in integers if c.key.endswith("id") and c.is_unique), None)
    if index and not index.is_unique:
        seen: dict[str, int] = {}
        line, cell = next(
            (line, cell)
            for line, cell in zip(table.lines, index.cells, strict=True)
            if not cell or seen.setdefault(cell, line) != line
        )
        fault = f"repeats the {index.title} {cell}" if cell else f"has no {index.title}"
        raise InputError(f"{table.source}, line {line}: the row {fault}. Give each label its own.")
    counting = (column for column in integers if column.is_unique and min(column.integers) in (0, 1))
    return index or next((c for c in counting if not c.title.isalpha() or max(c.integers) <= len(c.cells)), None)
