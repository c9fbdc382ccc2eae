"""The table in a taxonomy's source. Text files of taxonomies have separators of their own, and commas in names."""

import re
from collections.abc import Iterator, Mapping
from functools import cached_property, lru_cache
from typing import Any

from labelgraph.errors import InputError
from labelgraph.readers.tables.table import Column, Table
from labelgraph.readers.tables.tabular import TABLE_SUFFIXES, read_table, table_of_records
from labelgraph.readers.taxonomies.documents.nested import is_flat_records, unwrapped
from labelgraph.readers.taxonomies.source import Source
from labelgraph.readers.taxonomies.tables.layer_columns import PARENT_TITLE
from labelgraph.readers.text.decoding import folded

# The titles of a line's cells, and the pattern that finds them. One that fits every line is taken.
_LINE_FORMS = (
    (("name", "code"), re.compile(r"(.+);([A-Z]\d\d[\d.]*)")),  # MeSH
    (("code", "name"), re.compile(r"(\d+(?:\.\d+)*)[.)]? +([^\t\d][^\t]*|\d+[^\W\d][^\t]*)")),  # a numbered outline
    (("parent", "child"), re.compile(r"parent: (?:None|(\S+)) +child: (\S+).*")),  # Reuters' topics
    (("source", "target"), re.compile(r"([^>]+?) *-> *([^>]+)")),
)
_ID_AND_PATH = re.compile(r"(\S+) +[:-] +(.+)")  # Google's and Shopify's product categories
_FORMATS_OF_PAIRS = ("edges", "groups", "children", "parent-last", "relatives", "levels", "codes")
_MESH_FIELDS = re.compile(r"^(MH|MN) = (.*)", re.MULTILINE)


class TaxonomySource(Source):
    @property
    def is_table(self) -> bool:
        return self._records is not None if self.is_document else self.is_table_file

    def parse_table(self) -> Table:
        if self.is_document:
            return table_of_records(self._records or self.document, self.name)
        if not self.is_plain_text or self.suffix in TABLE_SUFFIXES or self.options.header or not self.first_lines:
            return super().parse_table()
        return self._mesh_records() or self._split_lines() or self._spaced_table() or super().parse_table()

    @cached_property
    def _records(self) -> Any:
        """The rows of a document that is a table, or that holds one of nodes and their parents."""
        document = self.document
        kinds = set(map(type, document.values())) if isinstance(document, Mapping) else set()
        if kinds - {type(None)} == {str}:
            # `{dog: animal}` or `{animal: dog}`: only the repeats can tell.
            return [[str(key), None if value == "null" else value] for key, value in document.items()]
        if isinstance(document, list) and all(isinstance(item, str) for item in document):
            return document
        inner = unwrapped(document)
        if is_flat_records(inner):
            return inner
        records = list(_with_parents(document))
        has_links = any(cell and _is_parent_id(field) for record in records for field, cell in record.items())
        return records if has_links else None

    def _split_lines(self) -> Table | None:
        first = [line.strip()[:2000] for line in self.first_lines]
        has_dots = any(re.match(r"\d+\.\d", line) for line in first)
        for titles, pattern in _LINE_FORMS:
            if all(map(pattern.fullmatch, first)) and (titles[0] != "code" or has_dots):
                return self._of_pattern(titles, pattern)
        if has_ids_and_paths(self):
            return self._of_pattern(("id", "path"), _ID_AND_PATH)
        return self._of_pattern(("path",), re.compile("(.*)")) if _has_paths(self) else None

    def _of_pattern(self, titles: tuple[str, ...], pattern: re.Pattern[str]) -> Table:
        lines, rows = self.lines, []
        for number, line in lines.items():
            if not (match := pattern.fullmatch(line)):
                raise InputError(f"{self.name}, line {number}: {line[:60]!r} is not laid out like the lines above it.")
            rows.append(match.groups(""))
        columns = zip(titles, zip(*rows, strict=True), strict=True)
        return Table(self.name, [Column(title, cells, n) for n, (title, cells) in enumerate(columns)], list(lines))

    def _mesh_records(self) -> Table | None:
        """MeSH's descriptor file: a heading, then its tree numbers."""
        if self.first_lines[0].strip() != "*NEWRECORD":
            return None
        rows, heading = [], ""
        for field, value in _MESH_FIELDS.findall(self.text):
            heading = value if field == "MH" else heading
            rows += [{"name": heading, "code": value}] * (field == "MN")
        return table_of_records(rows, self.name)

    def _spaced_table(self) -> Table | None:
        """Pairs, or a matrix, with only spaces between the cells."""
        rows = [line.split() for line in self.first_lines]
        has_separator = any(separator in self.start for separator in "\t,;>")
        is_pairs = not has_separator and {len(row) for row in rows[len(rows) // 2 :]} == {2}
        is_matrix = Column("", rows[-1]).is_number
        if self.options.format == "flat" or not (is_pairs or is_matrix):
            return None
        table = read_table(self.given, split_on_spaces=True, has_header=self.options.obey("header"))
        if is_matrix or self._is_said_to_have_columns() or _shows_links(table):
            return table
        keyed = super().parse_table()
        if len(keyed.columns) > 1:  # an index or id, and a name
            return keyed
        raise InputError(
            f"{self.name} does not show whether a line such as {' '.join(rows[-1])[:60]!r} is one name or a link. "
            "Pass --format flat for names, --layers 1,2 for a parent and its child, or --layers 2,1 for the reverse."
        )

    def _is_said_to_have_columns(self) -> bool:
        has_roles = not self.options.roles.keys().isdisjoint(("1", "2"))
        return bool(self.layers) or has_roles or self.options.format in _FORMATS_OF_PAIRS


def _shows_links(table: Table) -> bool:
    """Whether the words on each line are separate nodes, rather than one name such as `red fox`."""
    are_ids = not any(column.is_text for column in table.columns)
    joins_words = any("_" in cell for column in table.columns for cell in column.values)
    if table.has_header or are_ids or joins_words:
        return True
    rows = list(zip(*(column.cells for column in table.columns), strict=True))
    firsts = table.columns[0].values
    laters = {word for first, *others in rows for word in others if word and word != first}
    chained = firsts & laters
    return 2 * sum(not chained.isdisjoint(row) for row in rows) > len(rows)


def has_ids_and_paths(source: Source) -> bool:
    with_ids = sum(bool(_ID_AND_PATH.fullmatch(line.strip())) for line in source.first_lines)
    return _has_paths(source) and 2 * with_ids > len(source.first_lines)


def _has_paths(source: Source) -> bool:
    """Whether a third of the lines are a path and no other column."""
    paths = sum(" > " in line and "\t" not in line for line in source.first_lines)
    return 0 < len(source.first_lines) <= 3 * paths


@lru_cache(1024)
def _is_parent_id(field: Any) -> bool:
    key = folded(str(field))
    return key.endswith("id") and bool(PARENT_TITLE.fullmatch(key))


def _with_parents(document: Any) -> Iterator[Mapping[str, Any]]:
    """The objects in lists that name their parent, in a document that holds other things too."""
    pending = [document]
    while pending:
        value = pending.pop()
        if isinstance(value, list) and value and all(isinstance(item, Mapping) for item in value):
            yield from value if any(_is_parent_id(field) for item in value[:20] for field in item) else ()
        if isinstance(value, Mapping | list):
            inner = value.values() if isinstance(value, Mapping) else value
            pending += [item for item in inner if isinstance(item, Mapping | list)][::-1]
