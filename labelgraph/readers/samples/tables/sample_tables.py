"""Tables with a row for each sample, or for each of a sample's labels."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from labelgraph.errors import InputError, some
from labelgraph.progress import log
from labelgraph.readers.reading import BLANK
from labelgraph.readers.samples.cells.series import LongTable, Measurement, Series
from labelgraph.readers.samples.cells.spelled_numbers import is_number
from labelgraph.readers.samples.content.dataset import Dataset
from labelgraph.readers.samples.content.intervals import Intervals
from labelgraph.readers.samples.content.request import Request
from labelgraph.readers.samples.content.splits import splits_of
from labelgraph.readers.samples.content.targets import Targets
from labelgraph.readers.samples.tables.features import table_features
from labelgraph.readers.samples.tables.ids import group_column, key_title, name_column
from labelgraph.readers.samples.tables.interval_tables import is_timed, table_intervals
from labelgraph.readers.samples.tables.roles import Roles, find_roles
from labelgraph.readers.samples.tables.targets import mark_values, table_targets

_TOTALS = ("total", "totals", "total:", "grand total")


def read_samples_table(table: LongTable, request: Request) -> Dataset | Intervals:
    roles = find_roles(table, request)
    if roles.given[table.columns[0]] != "labels":
        _check_last_row(table)
    splits = splits_of(roles.with_role("split"), table.source)
    names = _name_column(roles)
    has_labels = bool(roles.labels.cells or roles.labels.marks)
    if not request.wants_features and not has_labels:
        raise InputError(
            f"{table.source} has no column of labels, and none named as a label. Name it with --role COLUMN=labels. "
            f"The columns are: {some((column.title for column in table.columns), 12)}."
        )
    if names is not None and is_timed(roles, names, request):
        return table_intervals(roles, names, splits, request)
    roles.give("ignore", roles.with_role("start", "end", "duration"))

    data = Dataset(table.source, splits=splits)
    if request.wants_labels and has_labels:
        data.targets = _with_values(table_targets(table, roles.labels, request), roles, request)
    if request.wants_features:
        _add_features(data, roles, request)
    data.keys = {key_title(column): column.cells for column in roles.with_role("id")}
    data.sample_names = None if names is None else names.cells
    if people := group_column(roles.with_role("id")):
        data.groups = people.codes
    if names is not None and not names.is_unique and not request.wants_features and not roles.labels.marks:
        data = _joined_rows(data, names)
    data.reading = roles.reading()
    return data


def _name_column(roles: Roles) -> Series | None:
    """In a table of one id and labels alone, an id that repeats lists a sample's labels, whatever its title."""
    table, ids = roles.table, roles.with_role("id")
    others = (column for column in table.columns if roles.given[column] in ("ignore", "feature"))
    has_numbers = any(isinstance(column, Measurement) or column.share(is_number) > 0.5 for column in others)
    stated = [column for column in ids if column in roles.stated and (column.is_unique or len(ids) == 1)]
    return stated[0] if stated else name_column(ids, may_repeat=len(ids) == 1 and not has_numbers)


def _check_last_row(table: LongTable) -> None:
    first = table.columns[0]
    if isinstance(first, Series) and (cell := first.values[first.codes[-1]]).lower() in _TOTALS:
        raise InputError(f"{table.place_of_row(len(table) - 1)}: {cell!r} seems to start a row of totals. Remove it.")


def _add_features(data: Dataset, roles: Roles, request: Request) -> None:
    table = roles.table
    columns = [column for column in table.columns if roles.given[column] in ("feature", "category")]
    if not columns:
        raise InputError(
            f"{table.source} has no columns to use as features. Name them with --role COLUMN=feature, "
            "or pass a file of labels alone with --annotations."
        )
    numeric = {column.title for column in request.feature_columns or () if isinstance(column.encoding, int)}
    is_category = [True if roles.given[c] == "category" else False if c.title in numeric else None for c in columns]
    data.features, described = table_features(table, columns, is_category)
    data.width, data.has_missing = data.features.shape[1], True
    if table.has_header or data.width != len(described):
        data.feature_columns = described
        data.discrete_columns = [c for c in columns if isinstance(c, Series) and c not in roles.stated]
    if categories := [f"{c.title} ({len(c.parts)})" for c in described if isinstance(c.encoding, list)]:
        roles.notes.append(f"Each category is a feature of its own: {some(categories)}.")
    unused = set(roles.with_role("ignore")) - roles.stated - set(roles.labels.copies)
    texts = [c.title for c in table.columns if c in unused and isinstance(c, Series) and not c.is_integer]
    if texts and request.feature_columns is None:
        log.warning(f"{table.source}: free text is no feature, so {some(map(repr, texts))} is left out.")


def _with_values(targets: Targets, roles: Roles, request: Request) -> Targets:
    """Each row's labels take the row's value. Where some are denied, a label that is not listed is unknown."""
    if not (columns := roles.with_role("value")):
        return targets
    meanings = mark_values(roles.table, columns[:1], request)
    values = np.array([meanings[value] for value in columns[0].values], np.float32)[columns[0].codes]
    matrix = targets.matrix.copy()
    matrix.data *= np.repeat(values, np.diff(matrix.indptr))
    options = request.options
    is_open = BLANK in options.unknown or (BLANK not in options.absent and (values < 0.5).any())
    roles.notes.append(f"A label that a sample does not list is {'unknown' if is_open else 'absent'}.")
    is_incomplete = np.full(len(values), True) if is_open else targets.is_incomplete
    return replace(targets, matrix=matrix, is_incomplete=is_incomplete)


def _joined_rows(data: Dataset, names: Series) -> Dataset:
    """One row for each sample, from one for each of its labels. A label listed twice takes its highest value."""
    targets = data.targets
    assert targets is not None
    firsts = np.sort(np.unique(names.codes, return_index=True)[1])
    sample_of = np.argsort(names.codes[firsts])[names.codes]
    entries, width = targets.matrix.tocoo(), targets.matrix.shape[1]
    cells, cell_of = np.unique(sample_of[entries.row] * width + entries.col, return_inverse=True)
    values = np.full(len(cells), np.nan, np.float32)
    np.fmax.at(values, cell_of, entries.data)
    matrix = csr_array((values, np.divmod(cells, max(width, 1))), shape=(len(firsts), width))
    is_incomplete = None if targets.is_incomplete is None else np.bincount(sample_of, targets.is_incomplete) > 0
    if data.splits is not None and len(odd := np.flatnonzero(data.splits != data.splits[firsts][sample_of])):
        raise InputError(f"{data.source}: {names.cells[odd[0]]!r} is in two splits. Give each sample one.")
    lines = None if targets.lines is None else np.asarray(targets.lines)[firsts]
    return Dataset(
        data.source,
        targets=replace(targets, matrix=matrix, is_incomplete=is_incomplete, lines=lines),
        splits=None if data.splits is None else data.splits[firsts],
        sample_names=[names.values[code] for code in names.codes[firsts].tolist()],
    )
