"""What the first lines of a table of samples show: how its cells are parted, and whether it has a header."""

import re
from dataclasses import dataclass, replace

from labelgraph.errors import InputError
from labelgraph.files import PathLike
from labelgraph.readers.samples.cells.marks import mark_of, stated_mark
from labelgraph.readers.samples.cells.series import Series
from labelgraph.readers.samples.cells.spelled_numbers import is_number
from labelgraph.readers.samples.cells.titles import SAMPLE_TITLES, Title
from labelgraph.readers.samples.content.label_cells import LabelCells
from labelgraph.readers.samples.content.request import Request
from labelgraph.readers.tables.frames import UNTITLED_INDEX
from labelgraph.readers.tables.table import Column, Table
from labelgraph.readers.tables.tabular import separator_of, table_of_text

_FILE_NAME = re.compile(r"\S+\.[A-Za-z]\w{1,4} ")


@dataclass(frozen=True)
class Dialect:
    separator: str
    splits_at_spaces: int = 0
    """How many of a line's runs of spaces part its cells; -1 for all."""

    def normalised(self, text: str) -> str:
        if not self.splits_at_spaces:
            return text
        return "\n".join("\t".join(line.split(maxsplit=self.splits_at_spaces)) for line in text.split("\n"))


def dialect_of(start: str, is_delimited: bool) -> Dialect:
    lines = [line for line in start.split("\n") if line.strip()]
    last_lines = lines[len(lines) // 2 :]
    words = [line.split() for line in last_lines]
    is_even = len({len(line) for line in words}) == 1 and len(words[0]) > 1
    has_names_first = all(map(_FILE_NAME.match, last_lines))
    if (is_delimited or not has_names_first) and (separator := separator_of(start, is_delimited)):
        return Dialect(separator)
    if is_even and all(is_number(word) for line in words[-3:] for word in line[1:]) and not is_delimited:
        return Dialect("\t", splits_at_spaces=-1)
    return Dialect("\t", splits_at_spaces=int(has_names_first))


def head_table(text: str, dialect: Dialect, path: PathLike, request: Request) -> Table:
    has_header = request.options.obey("header")
    table = table_of_text(_with_all_titles(text, dialect.separator), dialect.separator, path, has_header)
    return with_evident_header(table, request)


def _with_all_titles(text: str, separator: str) -> str:
    """R and CelebA give the column of names no title, and CelebA puts the number of rows above the header."""
    lines = text.rstrip("\n").split("\n")
    has_count = len(lines) > 2 and lines[0].strip().isdecimal() and lines[1].count(separator) > 1
    header, *body = (line.rstrip(separator).split(separator) for line in lines[has_count:])
    is_short = len(header) > 1 and {len(row) for row in body} == {len(header) + 1}
    if not is_short or any(map(is_number, header)) or not any(cell and is_number(cell) for cell in body[0][1:]):
        return text
    firsts = Column("", [row[0] for row in body])
    are_names = (
        firsts.is_unique and (firsts.is_integer or not firsts.is_number) and not Title(header[0].strip('"')).is_id
    )
    return "\n" * has_count + "id" + separator + "\n".join(lines[has_count:]) if are_names else text


def with_evident_header(table: Table, request: Request) -> Table:
    """The table with the header that labels and marks show, and with a title for pandas' index."""
    if not table.has_header and request.options.header is None:
        table = _with_first_row_as_header(table, request)
    first, *others = table.columns
    if table.has_header and first.title == "1" and others and others[0].title != "2":  # a blank shows as its number
        return replace(table, columns=[replace(first, title=UNTITLED_INDEX), *others])
    return table


def _with_first_row_as_header(table: Table, request: Request) -> Table:
    """The table with its first row as the header, if that alone holds no marks or labels, or is pandas' 0, 1, 2."""
    first = [column.cells[0] for column in table.columns]
    filled = list(filter(None, first))
    is_counted = len(filled) > 2 and filled == list(map(str, range(len(filled))))
    is_evident = len(table.lines) > 1 and (is_counted or any(_is_titled(c, len(first), request) for c in table.columns))
    if len(table.lines) == 1 and Title(first[0]).key in SAMPLE_TITLES:
        raise InputError(f"{table.source} has a header but no rows.")
    if not is_evident:
        return table
    columns = [Column(column.cells[0] or column.title, column.cells[1:], column.place) for column in table.columns]
    return replace(table, columns=columns, lines=table.lines[1:], has_header=True)


def _is_titled(column: Column, width: int, request: Request) -> bool:
    title, *cells = column.cells
    below = set(cells) - {""}
    if (
        not below
        or is_number(title)
        or not any(map(str.isalpha, title))
        or title in below
        or mark_of(title) is not None
    ):
        return False
    if all(mark_of(cell) is not None or stated_mark(cell, request.options) is not None for cell in below):
        return True
    if "." not in title and all(_FILE_NAME.fullmatch(cell + " ") for cell in below):
        return True
    words = re.findall(r"\w+", title)
    if title in request.lexicon or any(request.lexicon.labels(word) for word in words):
        return False
    are_labels = LabelCells(Series.of(title, cells), request.lexicon).known_share > 0.5
    # Under one column, a word that the graph lacks may as well be a misspelt label.
    return Title(title).label_rank > 0 or (are_labels and width > 1)
