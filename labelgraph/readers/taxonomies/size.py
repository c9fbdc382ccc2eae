"""Refusing a taxonomy with too many nodes after a quick count, long before its reader would reach the limit."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from labelgraph.errors import InputError
from labelgraph.readers.reading import Format, choose_format
from labelgraph.readers.tables.frames import PARQUET_SUFFIXES, frame_columns, is_frame, read_parquet
from labelgraph.readers.tables.table import Column
from labelgraph.readers.tables.tabular import DELIMITED_SUFFIXES, separator_of
from labelgraph.readers.taxonomies import hierarchy
from labelgraph.readers.taxonomies.documents.label_map import is_label_map
from labelgraph.readers.taxonomies.documents.obo import is_obo
from labelgraph.readers.taxonomies.documents.rdf import is_rdf
from labelgraph.readers.taxonomies.source import Source
from labelgraph.readers.text.decoding import open_text

Names = Iterator[Iterable[Any]]
"""Blocks of texts, of which each distinct one stands for a node."""

_BLOCK_CHARACTERS = 1 << 20
_BLOCK_ROWS = 500  # few enough to be freed before the garbage collector looks at them
_SAMPLE_ROWS = 2000
# Each is written once for a node or, in RDF, for a link.
_MARKS = (
    "[Term]", "item {", "<node ", "<label ", "a skos:Concept", "a owl:Class", "<skos:Concept ", "<owl:Class rdf:about",
    "#Concept>", ":broader ", "#broader>", ":narrower ", "#narrower>", ":subClassOf ", "#subClassOf>",
)  # fmt: skip
_KEY_FIELDS = ("@id", "id", "nodeId", "LabelName", "(?:parent|child)", "name", "label")
_QUOTED = re.compile(r'"([^"\n]*)"')
_YAML_SCALAR = re.compile(r"[^\s\-:,\[\]{}][^:,\[\]{}\n]*")
_NO_NODES = {"", None, "parent", "child", "source", "target", "id", "name"}
_ROWS_ARE_PATHS = ("paths", "levels", "ranks")


def check_size(source: Source, formats: Sequence[Format[Any]]) -> None:
    """Refuse a source that shows more nodes than the limit. Time and memory stop growing at that limit."""
    most, names = hierarchy.MAX_NODES, iter(list[Iterable[Any]]())
    if is_frame(source.given) or source.suffix in PARQUET_SUFFIXES:
        names = _in_frame(source, formats)
    elif source.start and (Path(source.given).stat().st_size > 4 * most or source.name.lower().endswith(".gz")):
        if source.is_document:
            names = _in_document(source)
        elif source.suffix == ".arff":
            names = _in_arff_header(source)
        elif source.is_plain_text and not (is_obo(source) or is_rdf(source) or is_label_map(source)):
            names = _in_rows(source, formats)
        else:
            _check_marks(source)
    seen: set[Any] = set()
    for block in names:
        seen.update(block)
        if len(seen) - len(seen & _NO_NODES) > most:
            raise hierarchy.too_many_nodes(source.name)


def _blocks(source: Source) -> Iterator[str]:
    """The text in pieces, each cut after a line or, in a very long line, after a comma."""
    with open_text(source.given) as file:
        rest = ""
        while piece := file.read(_BLOCK_CHARACTERS):
            end = (piece.rfind("\n") + 1) or (piece.rfind(",") + 1) or len(piece)
            yield rest + piece[:end]
            rest = piece[end:]
        yield rest


def _check_marks(source: Source) -> None:
    marks, counts = [mark for mark in _MARKS if mark in source.start], Counter[str]()
    for block in _blocks(source):
        counts.update({mark: block.count(mark) for mark in marks})
        if max(counts.values(), default=0) > hierarchy.MAX_NODES:
            raise hierarchy.too_many_nodes(source.name)


def _in_arff_header(source: Source) -> Names:
    for block in _blocks(source):
        header, *rows = re.split(r"(?im)^@data", block, maxsplit=1)
        yield header.split(",")
        if rows:
            return


def _in_document(source: Source) -> Names:
    if re.search(r'"(images|annotations|database)"\s*:', source.start):  # samples have ids too
        return iter(())
    is_json = '"' in source.start[:100]
    form = r'"{}": ?"?([^",}}\n]+)' if is_json else r"[ {{]{}: ([^,}}\n]+)"
    keys = (re.compile(form.format(field)) for field in _KEY_FIELDS)
    pattern = next((key for key in keys if len(key.findall(source.start)) > 10), _QUOTED if is_json else _YAML_SCALAR)
    return map(pattern.findall, _blocks(source))


def _in_frame(source: Source, formats: Sequence[Format[Any]]) -> Names:
    frame = source.given if is_frame(source.given) else read_parquet(source.given)
    if len(frame) * len(frame.columns) <= hierarchy.MAX_NODES:
        return
    _, keys = _key_columns(replace(source, given=frame[:_SAMPLE_ROWS]), formats)
    for start in range(0, len(frame), _BLOCK_CHARACTERS):
        columns = frame_columns(frame[start : start + _BLOCK_CHARACTERS], source.name)
        yield from (columns[key.title] for key in keys) if keys else [zip(*columns.values(), strict=True)]


def _in_rows(source: Source, formats: Sequence[Format[Any]]) -> Names:
    with TemporaryDirectory() as folder:
        start = Path(folder, f"start{source.suffix}")
        start.write_text(source.start, "utf-8")
        format_name, keys = _key_columns(replace(source, given=start), formats)
    separator = separator_of(source.start, source.suffix in DELIMITED_SUFFIXES)
    if format_name == "children" or (len(keys) > 1 and not separator):
        between = separator or (" -> " if " -> " in source.start else " ")
        yield from (block.replace(between, "\n").split("\n") for block in _blocks(source))
    elif keys and separator:
        with open_text(source.given) as file, suppress(csv.Error):  # the reader names such a fault
            rows = csv.reader(file, delimiter=separator, skipinitialspace=True)
            while block := list(islice(rows, _BLOCK_ROWS)):
                yield from ([row[key.place] for row in block if key.place < len(row)] for key in keys)
    else:
        yield from ([line.lstrip(" \t-*+│├└─") for line in block.split("\n")] for block in _blocks(source))


def _key_columns(first_rows: Source, formats: Sequence[Format[Any]]) -> tuple[str, list[Column]]:
    """The format, and the columns whose cells are nodes. None, if it is whole rows that are."""
    format_name = ""
    with suppress(InputError):  # a row's parent may come later, but the columns are taken by then
        form = choose_format(formats, first_rows, first_rows.options, first_rows.name)
        format_name = form.name
        form.read(first_rows)

    def columns(*roles: str) -> list[Column]:
        return [column for column, role in first_rows.taken.items() if role in roles]

    if format_name == "edges":
        return format_name, columns("parent", "child")
    names = [] if format_name in _ROWS_ARE_PATHS else columns("name", "group")
    return format_name, columns("id", "code")[:1] or columns("index") or names
