"""A label list or taxonomy before its format is known: its text, document or table, each parsed on first use."""

import os
import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

from labelgraph.errors import InputError
from labelgraph.readers.reading import Reading, ReadOptions
from labelgraph.readers.tables.frames import PARQUET_SUFFIXES, is_frame
from labelgraph.readers.tables.table import Column, Table
from labelgraph.readers.tables.tabular import SHEET_SUFFIXES, TABLE_SUFFIXES, read_table, table_of_records
from labelgraph.readers.text.decoding import open_text, read_text, suffix_of
from labelgraph.readers.text.documents import DOCUMENT_SUFFIXES, parse_yaml, read_document

_START_CHARACTERS = 1 << 17
_BINARY_SUFFIXES = (".npz", ".npy", *SHEET_SUFFIXES, *PARQUET_SUFFIXES)
_OPENS_DOCUMENT = re.compile(r"""\s*(\[\s*["'{\[]|\{\s*("[^"\n]*"|'[^'\n]*'|\d+)\s*:)""")
_OPENS_SYNTAX = re.compile(
    r"""\s*( <[?!] | @(prefix|base|relation)\s | (Prefix|Ontology)[(:]  # XML, RDF, ARFF and OWL
    | (strict\s)?(di)?graph\b.*[{\[] | \(.*\).*;\s*$ | .*=\s*[(\[{]\s*$ )  # DOT, GML, Newick and programs
    """,
    re.VERBOSE,
)
_LIST_TITLE = re.compile(r"\w*(name|label|class|categor(y|ie)|tag|synset|path)(s|es)?")
_SYNTAX_LINE = re.compile(
    r"""^[})\]]+[,;]?$ | .[{(\[]$ | \s[.;]$ | \);$  # the end of a block or statement
    | ^<.*(=|</|/>|>\s<) | ^</                      # tags
    | ^"?[\w.]+"?\s*[:=]\s*["'\[{]  # fields
    """,
    re.VERBOSE,
)


@dataclass
class Source:
    """What the user gave, and how it has been read so far.

    Args:
        given: A path, plain data, a frame or a networkx graph.
        roles: The roles that a column may be given.
        layers: A table's columns, coarse to fine, if the user named them.
        namesakes: The names that the label list has several times.
        name_title: The column of a label list's names, if the user named it.
    """

    given: Any
    options: ReadOptions
    roles: Collection[str]
    layers: Sequence[str] | None = None
    namesakes: Collection[str] = ()
    name_title: str | None = None
    notes: list[str] = field(default_factory=list, init=False)
    taken: dict[Column, str] = field(default_factory=dict, init=False)
    """The role of each column that the reader used."""

    @property
    def is_file(self) -> bool:
        return isinstance(self.given, str | os.PathLike)

    @property
    def name(self) -> str:
        return str(self.given) if self.is_file else "The frame" if is_frame(self.given) else "The taxonomy"

    @property
    def suffix(self) -> str:
        return suffix_of(self.given) if self.is_file else ""

    @cached_property
    def start(self) -> str:
        """The first whole lines of a text file, which show its format. Empty for any other source."""
        if not self.is_file or self.suffix in _BINARY_SUFFIXES:
            return ""
        with open_text(self.given) as file:
            start = file.read(_START_CHARACTERS).replace("\xa0", " ")
        return start.rpartition("\n")[0] or start if len(start) == _START_CHARACTERS else start

    @cached_property
    def first_lines(self) -> list[str]:
        """The lines of `start` that are neither blank nor comments."""
        return [line for line in self.start.split("\n") if line.strip() and not line.startswith("# ")]

    @cached_property
    def text(self) -> str:
        if not self.is_file:
            raise InputError(f"{self.name} is no file, so it has no such format.")
        return read_text(self.given)

    @property
    def lines(self) -> dict[int, str]:
        """By number, without blank lines and comments."""
        lines = enumerate(map(str.strip, self.text.replace("\xa0", " ").split("\n")), 1)
        return {number: line for number, line in lines if line and not line.startswith("# ")}

    @property
    def is_document(self) -> bool:
        if not self.is_file:
            return isinstance(self.given, Mapping | list | tuple | set | frozenset)
        is_unnamed = self.suffix not in TABLE_SUFFIXES and bool(_OPENS_DOCUMENT.match(self.start))
        return self.suffix in DOCUMENT_SUFFIXES or is_unnamed

    @cached_property
    def document(self) -> Any:
        """JSON or YAML as plain data. YAML's syntax also covers a printed Python list or dict."""
        if not self.is_file:
            return self.given
        return read_document(self.given) if self.suffix in DOCUMENT_SUFFIXES else parse_yaml(self.text, self.given)

    @cached_property
    def is_plain_text(self) -> bool:
        """Whether this is text whose lines hold names, rather than the syntax of some language."""
        if not self.start or self.is_document or self.suffix == ".arff":
            return False
        lines = [line.strip()[:1000] for line in self.first_lines[:200]]
        syntax = sum(bool(_SYNTAX_LINE.search(line)) for line in lines)
        # A tokeniser's `[PAD]` and `}` are labels: few among many.
        is_code = self.suffix not in TABLE_SUFFIXES and syntax > 1 and 5 * syntax > len(lines)
        return not (is_code or (lines and _OPENS_SYNTAX.match(lines[0])))

    @property
    def is_table_file(self) -> bool:
        """Whether this is a frame, or a file of rows that is no document."""
        is_empty = self.is_file and not self.start and self.suffix not in (".npz", ".npy")  # reading it says so
        return is_frame(self.given) or self.is_plain_text or is_empty

    def parse_table(self) -> Table:
        if self.is_document:
            return table_of_records(self.document, self.name)
        has_header = self.options.obey("header")
        table = read_table(self.given, has_header=has_header)
        if has_header is None and table.has_header and len(table.columns) == 1 and self.suffix not in TABLE_SUFFIXES:
            # A plain list seldom has a title, and only one that nobody would use as a label.
            if self.is_file and not _LIST_TITLE.fullmatch(table.columns[0].key) and table.columns[0].is_text:
                first = Column("1", [table.columns[0].title, *table.columns[0].cells])
                return Table(table.source, [first], [table.lines[0] - 1, *table.lines])
            self.notes.append(f"If {table.columns[0].title!r} is a label, pass --no-header.")
        return table

    @cached_property
    def _table_and_roles(self) -> tuple[Table, dict[Column, str]]:
        table = self.parse_table()
        places = self.options.roles_among([column.title for column in table.columns], self.roles)
        return table, {table.columns[place]: role for place, role in places.items()}

    @cached_property
    def table(self) -> Table:
        """Without the columns that the user said to ignore."""
        table, roles = self._table_and_roles
        kept = [place for place, column in enumerate(table.columns) if roles.get(column) != "ignore"]
        if not kept:
            raise InputError(f"{self.name}: --role leaves no column to read.")
        above = [table.group_titles[place] for place in kept] if table.group_titles else ()
        return replace(table, columns=[table.columns[place] for place in kept], group_titles=above)

    @property
    def free_columns(self) -> list[Column]:
        """The filled columns that have no role yet, from the user or the reader."""
        roles = self._table_and_roles[1] | self.taken
        return [column for column in self.table.columns if column not in roles and column.values]

    @property
    def stated_roles(self) -> set[str]:
        return set(self._table_and_roles[1].values()) - {"ignore"}

    def stated(self, role: str) -> list[Column]:
        """The columns that the user gave this role."""
        return [column for column, own in self._table_and_roles[1].items() if own == role]

    def one_stated(self, role: str) -> Column | None:
        columns = self.stated(role)
        if len(columns) > 1:
            raise InputError(f"{self.name}: only one column can have the role {role}, not {len(columns)}.")
        return columns[0] if columns else None

    def take(self, role: str, *columns: Column | None) -> None:
        self.taken |= {column: role for column in columns if column is not None and column not in self.taken}

    def state_reading(self, format_name: str) -> None:
        """Say how a file was read, and refuse a role that its format had no use for."""
        reading = Reading(self.name, format_name, notes=self.notes)
        if self.taken:
            table, roles = self._table_and_roles
            for column, role in roles.items():
                if role != "ignore" and column not in self.taken:
                    raise InputError(f"{self.name} is read as {format_name}, where {column.title} can't be a {role}.")
            has_header = None if self.is_document or not self.is_file else table.has_header
            columns = {column.title: self.taken.get(column, "left out") for column in table.columns}
            reading = replace(
                reading, has_header=has_header, columns=columns if len(columns) + bool(has_header) > 1 else {}
            )
        if self.is_file or is_frame(self.given):
            reading.state()
