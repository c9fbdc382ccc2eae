"""Tables with a row for each sample: its labels and, in a data file, its features."""

import csv
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from itertools import chain, islice

import numpy as np
from numpy.typing import NDArray

from labelgraph.errors import InputError
from labelgraph.files import PathLike
from labelgraph.readers.samples.dataset import Dataset, Targets, held_out
from labelgraph.readers.samples.storage import spooled
from labelgraph.readers.tables.table import Column, Table, titled, titles
from labelgraph.readers.tables.tabular import separator_of, table_of_text
from labelgraph.readers.taxonomies.membership_tables import is_marks
from labelgraph.readers.text.decoding import folded, open_text

LABEL_TITLES = (
    "labels", "label", "positivelabels", "labelname", "labelnames", "tags", "classes", "class", "classname",
    "categories", "category", "categoryid", "labelid", "classid", "target", "targets", "y", "action", "activity",
)  # fmt: skip
SAMPLE_TITLES = (
    "videoid", "video", "videoname", "ytid", "youtubeid", "imageid", "image", "imagename", "filename", "file",
    "path", "sample", "sampleid", "id", "index", "unnamed:0",
)  # fmt: skip
SPLIT_TITLES = ("istest", "split", "subset")

_BLOCK_CELLS = 1 << 19
_HEAD_LINES = 300


@dataclass
class _Roles:
    """Which columns hold what, by position."""

    label_sets: int | None
    label_marks: list[int]
    sample: int | None
    split: int | None


def label_set(cell: str, known: Collection[str]) -> list[str]:
    """The labels in one cell. `known` holds folded names, since a name may itself have a comma or a space."""
    parts = [re.sub(r"^(\d+)\.0$", r"\1", cell)]
    for separator in (r"[|;]", ",", r"\s+"):
        pieces = ([part] if folded(part) in known else re.split(separator, part.strip("[]")) for part in parts)
        split = [piece.strip(" '\"") for piece in chain.from_iterable(pieces)]
        if separator != r"\s+" or all(folded(piece) in known or piece.isdigit() for piece in filter(None, split)):
            parts = split
    return list(filter(None, parts))


def annotations_of(table: Table, known: Collection[str], split: str | None = None) -> Dataset:
    """Label sets, one column of them or a 0/1 column for each label. Rows of one sample are joined."""
    roles, columns = _roles(table, known), table.columns
    if roles.label_sets is None and not roles.label_marks:
        if all(map(is_marks, columns)):
            roles.label_marks = list(range(len(columns)))
        elif not table.has_header:  # ragged rows of names, perhaps after the sample's own
            named = columns[0].values and folded(min(columns[0].values)) not in known and len(columns) > 1
            rows = zip(*(column.cells for column in columns[bool(named) :]), strict=True)
            return Dataset(
                table.source, targets=Targets.of_sets((label_set("|".join(r), known) for r in rows), table.source)
            )
        else:
            raise InputError(f"{table.source} has no column `labels`, and none named as a label: {titles(columns)}.")
    splits = None if roles.split is None else held_out(columns[roles.split].cells, table.source, split)
    if roles.label_sets is None:
        marked = [columns[n] for n in roles.label_marks]
        matrix = cell_numbers(np.array([column.cells for column in marked]).T, marked, table.lines, table.source, "0")
        names = [column.title for column in marked] if table.has_header else None
        return Dataset(table.source, targets=Targets.of_array(matrix, table.source, names), is_test=splits)
    samples = range(len(table.lines)) if roles.sample is None else columns[roles.sample].cells
    confidence = titled(["confidence"], columns)
    sets: dict[object, list[str]] = {}
    last_rows = {}
    for row, (sample, cell) in enumerate(zip(samples, columns[roles.label_sets].cells, strict=True)):
        is_denied = confidence is not None and confidence.cells[row] in ("0", "0.0")
        sets.setdefault(sample, []).extend([] if is_denied else label_set(cell, known))
        last_rows[sample] = row
    return Dataset(
        table.source,
        targets=Targets.of_sets(sets.values(), table.source),
        is_test=None if splits is None else splits[list(last_rows.values())],
        sample_names=None if roles.sample is None else list(map(str, sets)),
    )


def read_feature_table(path: PathLike, known: Collection[str], split: str | None = None) -> Dataset:
    """A CSV file of features, streamed. Every numeric column without another role is a feature."""
    with open_text(path) as file:
        head = list(islice(file, _HEAD_LINES))
        separator = separator_of("".join(head)) or ","
        table = table_of_text("".join(head), separator, path)
        roles = _roles(table, known)
        taken = {roles.label_sets, roles.sample, roles.split, *roles.label_marks}
        inputs = [n for n, c in enumerate(table.columns) if n not in taken and c.values and is_mostly_numbers(c)]
        if not inputs:
            raise InputError(f"{path} has no columns of numbers to use as features.")
        reader = csv.reader(chain(head, file), delimiter=separator, skipinitialspace=True)
        rows = ((reader.line_num, row) for row in reader if reader.line_num >= table.lines[0] and "".join(row).strip())
        kept = sorted(n for n in taken if n is not None)
        others: list[NDArray[np.str_]] = []
        lines: list[int] = []
        places = [column.place for column in table.columns]

        def blocks() -> Iterator[NDArray[np.float32]]:
            while block := list(islice(rows, max(1, _BLOCK_CELLS // len(places)))):
                for line, row in block:
                    if len(row) <= places[-1] or "".join(row[places[-1] + 1 :]).strip():
                        raise InputError(f"{path}, line {line} has {len(row)} cells, not {places[-1] + 1}.")
                cells = np.array([row[: places[-1] + 1] for _, row in block], object)[:, places]
                lines.extend(line for line, _ in block)
                others.append(cells[:, kept])
                yield cell_numbers(
                    cells[:, inputs], [table.columns[n] for n in inputs], lines[-len(block) :], str(path)
                )

        features = spooled(blocks(), len(inputs))
    cells = np.concatenate(others)
    columns = [Column(table.columns[n].title, [c.strip() for c in cells[:, at]]) for at, n in enumerate(kept)]
    names = None if roles.sample is None else columns.pop(kept.index(roles.sample)).cells
    if roles.label_sets is None and not roles.label_marks:
        data = Dataset(str(path))
    else:
        data = annotations_of(Table(str(path), columns, lines, has_header=True), known, split)
    data.features, data.width, data.sample_names = features, len(inputs), names
    data.feature_names = [table.columns[n].key for n in inputs] if table.has_header else None
    return data


def _roles(table: Table, known: Collection[str]) -> _Roles:
    columns = list(table.columns) if table.has_header else []
    marks = [n for n, column in enumerate(columns) if column.key in known and not column.title.isdigit()]
    others = [column for n, column in enumerate(columns) if n not in marks]
    found = (titled(keys, others) for keys in (LABEL_TITLES, SAMPLE_TITLES, SPLIT_TITLES))
    label_sets, sample, split = (None if column is None else columns.index(column) for column in found)
    if sample is None and columns and columns[0].title == "1" and columns[0].is_unique:  # pandas' nameless index
        sample = 0
    return _Roles(label_sets, marks if label_sets is None else [], sample, split)


def is_mostly_numbers(column: Column) -> bool:
    return 2 * sum(Column("", [cell]).is_number for cell in column.cells) >= len(column.cells)


def cell_numbers(
    cells: np.ndarray, columns: list[Column], lines: Sequence[int], source: str, empty: str = ""
) -> NDArray[np.float32]:
    try:
        return cells.astype(np.float32)
    except ValueError:
        numbers = np.empty(cells.shape, np.float32)
    for (row, place), cell in np.ndenumerate(cells):
        text = cell.strip().lower().replace(",", ".") or empty
        try:
            numbers[row, place] = {"true": 1, "false": 0}.get(text, text)
        except ValueError:
            raise InputError(
                f"{source}, line {lines[row]}: {cell!r} under {columns[place].title!r} is no number."
            ) from None
    return numbers
