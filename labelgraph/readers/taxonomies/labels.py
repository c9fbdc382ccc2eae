"""Label lists: the table of their formats."""

import os
import re
from collections.abc import Iterable, Mapping
from dataclasses import replace
from itertools import chain, filterfalse
from pathlib import Path
from typing import Any

from labelgraph.errors import InputError
from labelgraph.files import SHIPPED, PathLike
from labelgraph.progress import log
from labelgraph.readers.reading import Format, ReadOptions, choose_format
from labelgraph.readers.samples.annotated import label_names, several
from labelgraph.readers.tables.frames import is_frame
from labelgraph.readers.tables.table import NAME_TITLES, Column, titled
from labelgraph.readers.tables.tabular import is_label_document
from labelgraph.readers.taxonomies.documents.colour_map import is_colour_map, read_colour_map
from labelgraph.readers.taxonomies.documents.data_headers import is_mulan, read_mulan
from labelgraph.readers.taxonomies.documents.label_map import is_label_map, read_label_map
from labelgraph.readers.taxonomies.documents.networks import is_network
from labelgraph.readers.taxonomies.documents.obo import is_obo
from labelgraph.readers.taxonomies.documents.outline import is_drawn_tree
from labelgraph.readers.taxonomies.documents.rdf import is_rdf
from labelgraph.readers.taxonomies.source import Source
from labelgraph.readers.taxonomies.tables.memberships import mark_columns
from labelgraph.readers.taxonomies.taxonomy_source import has_ids_and_paths
from labelgraph.readers.taxonomies.vocabulary import FILE_NAME, Vocabulary, holds_samples, name_column, vocabulary_of

MAX_LABELS = 1_000_000
ROLES = ("name", "id", "index", "ignore")

_BULLET = re.compile(r"^[-*•] +")

Labels = PathLike | Iterable[Any] | Vocabulary


def read_labels(
    labels: Labels, column: str | None = None, options: ReadOptions | Mapping[str, Any] | None = None
) -> Vocabulary:
    """Labels from names, `{name, id}` entries, a frame or a file. A missing file may name a shipped list.

    Args:
        column: A table's column of names, by title or by number from 1.
        options: Overrides for the reading: `format`, `roles` and `header`.
    """
    if isinstance(labels, Vocabulary):
        return labels
    stated = ReadOptions.of(options)
    if isinstance(labels, str | os.PathLike):
        labels = _own_or_shipped(Path(labels))
    elif not (isinstance(labels, Mapping) or is_frame(labels)):
        labels = sorted(labels) if isinstance(labels, set | frozenset) else list(labels)
    if isinstance(labels, list) and not column:
        vocabulary = _of_entries(labels)
    else:
        vocabulary = _read(Source(labels, stated, ROLES, name_title=column))
    if stated is not options:
        stated.check_obeyed()
    if not 0 < len(vocabulary.names) <= MAX_LABELS:
        raise InputError(f"A label list has 1 to {MAX_LABELS:,} labels, not {len(vocabulary.names):,}.")
    return vocabulary


def labels_of_annotations(annotations: Any, options: ReadOptions) -> list[str]:
    """The labels that one or several files of annotations name, each once."""
    names = [label_names(file, options) for file in several(annotations)]
    return names[0] + [*dict.fromkeys(filterfalse(set(names[0]).__contains__, chain(*names[1:])))]


def _own_or_shipped(path: Path) -> Path:
    if path.exists() or path.parent != Path() or path.suffix != ".txt" or not (SHIPPED / path).is_file():
        return path
    log.warning(f"There is no {path} here, so the shipped list of that name is used.")
    return SHIPPED / path


def _of_entries(entries: list[Any]) -> Vocabulary:
    if not any(isinstance(entry, Mapping) for entry in entries):
        return Vocabulary.of(entries)
    if not all(isinstance(entry, Mapping) and "name" in entry for entry in entries):
        raise InputError("Either each label is a name, or each is a mapping with a `name` and perhaps an `id`.")
    ids = (None if entry.get("id") is None else str(entry["id"]) for entry in entries)
    return Vocabulary(tuple(str(entry["name"]) for entry in entries), tuple(ids))


def _read(source: Source) -> Vocabulary:
    is_chosen = source.options.format_among(form.name for form in FORMATS) or source.name_title
    if not is_chosen and (option := _other_option(source)):
        raise InputError(f"{source.name} is no label list. Pass it with {option}.")
    form = choose_format(FORMATS, source, source.options, source.name)
    vocabulary = form.read(source)
    if source.name_title and not source.taken:
        raise InputError(f"{source.name} is read as {form.name}, which has no columns. Leave out --column.")
    source.state_reading(form.name)
    return vocabulary


def _other_option(source: Source) -> str | None:
    """The option for a file that would be misread as names."""
    if is_obo(source) or is_rdf(source) or is_network(source) or is_drawn_tree(source) or has_ids_and_paths(source):
        return "--taxonomy"
    if not _is_table(source) or is_colour_map(source) or source.stated_roles:
        return None
    columns = source.table.columns
    keys, first = {column.key for column in columns}, columns[0]
    if "duration" in keys and keys & {"actions", "annotations"}:
        return "--annotations"
    if source.is_document and not is_label_document(source.document):
        return "--taxonomy, or choose a list in it with --column"
    if len(columns) == 1 and " " in first.cells[0] and Column("", " ".join(first.cells[:50]).split()).is_number:
        return "--taxonomy" if len(first.cells[0].split()) == 2 else "--attributes or --annotations"
    is_pairs = len(columns) == 2 and all(column.is_id for column in columns) and not first.is_unique
    return "--taxonomy" if is_pairs or {"parent", "child"} <= keys else None


def _is_table(source: Source) -> bool:
    return source.is_document or source.is_table_file


def _has_a_row_a_label(source: Source) -> bool:
    if not _is_table(source):
        return False
    if source.name_title or source.stated("name") or len(source.table.columns) == 1:
        return True
    return len(mark_columns(source)) < 2 or bool(titled(NAME_TITLES, _text_columns(source))) or not _is_wide(source)


def _has_a_row_a_sample(source: Source) -> bool:
    if source.suffix in (".npz", ".arff"):
        return True
    if not source.is_table_file or source.name_title or source.stated("name"):
        return False
    if len(source.table.columns) == 1:  # CelebA's: a file name and its marks, between spaces
        first, *marks = source.first_lines[-1].split() if source.first_lines else [""]
        return bool(marks and FILE_NAME.fullmatch(first))
    texts = _text_columns(source)
    names = titled(NAME_TITLES, texts)
    has_samples = any(map(holds_samples, source.free_columns))
    if names and not FILE_NAME.fullmatch(names.cells[0]):
        return has_samples and 2 * len(names.values) <= len(names.cells)
    if _is_wide(source):
        return has_samples or all(column.key == "id" for column in texts)
    return has_samples and any(column.key == "tags" or "label" in column.key for column in source.free_columns)


def _is_wide(source: Source) -> bool:
    """Whether most columns hold 0s and 1s, each under a title."""
    marked = len(mark_columns(source))
    return source.table.has_header and marked >= 2 and marked >= len(_text_columns(source))


def _text_columns(source: Source) -> list[Column]:
    marked = mark_columns(source)
    return [column for column in source.free_columns if column.is_text and column not in marked]


def read_label_table(source: Source) -> Vocabulary:
    table = source.table
    if len(table.lines) == 1 and source.is_plain_text and not (table.has_header or source.name_title):
        listed = [name.strip() for column in table.columns for name in column.cells[0].split(",")]
        if len(listed) > 2 and all(Column("", [name]).is_text for name in listed):
            source.notes.append("Its one line lists the labels.")
            return Vocabulary.of(listed)
    names = table.column(source.name_title) if source.name_title else name_column(source, source.free_columns)
    vocabulary = vocabulary_of(source, names)[0]
    if source.is_plain_text and all(map(_BULLET.match, vocabulary.names)):
        vocabulary = replace(vocabulary, names=tuple(_BULLET.sub("", name) for name in vocabulary.names))
    # Where the user chose a column of codes, a cell that holds a code must not find the row of that number.
    other_ids = {label_id for name, label_id in zip(vocabulary.names, vocabulary.ids, strict=True) if label_id != name}
    if (source.name_title or source.stated("name")) and not source.stated("id") and other_ids & names.values:
        source.notes.append("Some ids are other labels' names, so the labels get no ids.")
        return replace(vocabulary, ids=(None,) * len(vocabulary.names))
    return vocabulary


def _read_lines(source: Source) -> Vocabulary:
    """Each line as it is, whatever separators or numbers it holds."""
    lines = [line.strip() for line in source.text.split("\n") if line.strip()]
    return Vocabulary.of(lines[1:] if source.options.obey("header") else lines)


FORMATS: tuple[Format[Vocabulary], ...] = (
    Format("label-map", is_label_map, read_label_map),
    Format("mulan-labels", is_mulan, lambda source: Vocabulary.of(read_mulan(source).names)),
    Format("colour-map", is_colour_map, read_colour_map),
    Format(
        "annotated-samples",
        _has_a_row_a_sample,
        lambda source: Vocabulary.of(label_names(source.given, source.options)),
    ),
    Format("label-list", _has_a_row_a_label, read_label_table),
    Format("lines", lambda _: False, _read_lines),
)
