"""Tables with a row for each sample, for each of a sample's labels, or for each timed interval."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from labelgraph.errors import InputError, some
from labelgraph.progress import log
from labelgraph.readers.reading import Reading
from labelgraph.readers.samples.dataset import Dataset
from labelgraph.readers.samples.intervals import Intervals, Video, three_words
from labelgraph.readers.samples.label_cells import LabelCells
from labelgraph.readers.samples.pairing import ROW_INDEX
from labelgraph.readers.samples.request import Request
from labelgraph.readers.samples.series import LongTable, Series
from labelgraph.readers.samples.spelled_numbers import is_number
from labelgraph.readers.samples.splits import Splits, splits_of
from labelgraph.readers.samples.table_features import table_features
from labelgraph.readers.samples.table_labels import mark_values, table_targets
from labelgraph.readers.samples.table_roles import Roles, find_roles
from labelgraph.readers.samples.targets import Targets
from labelgraph.readers.samples.titles import SAMPLE_TITLES

_LEAST_GROUPS = 20
"""With fewer, keeping each group whole would leave too coarse a choice of validation rows."""


def read_samples_table(table: LongTable, request: Request) -> Dataset | Intervals:
    roles = find_roles(table, request)
    splits = splits_of(roles.with_role("split"), table.source)
    names = _name_column(roles)
    has_labels = bool(roles.labels.cells or roles.labels.marks)
    if not request.wants_features and not has_labels:
        raise InputError(
            f"{table.source} has no column of labels, and none named as a label. Name it with --role COLUMN=labels. "
            f"The columns are: {some((column.title for column in table.columns), 12)}."
        )
    if names is not None and _is_timed(roles, names, request):
        return _intervals(roles, names, splits, request)
    roles.give("ignore", roles.with_role("start", "end", "duration"))

    data = Dataset(table.source, splits=splits)
    if request.wants_labels and has_labels:
        data.targets = _with_values(table_targets(table, roles.labels, request), roles, request)
    if request.wants_features:
        _add_features(data, roles, request)
    data.keys = {_key_title(column, table): column.cells for column in roles.with_role("id")}
    data.sample_names = None if names is None else data.keys[_key_title(names, table)]
    people = (column for column in roles.with_role("id") if column.title.is_person)
    data.groups = next((column.codes for column in people if len(column.values) >= _LEAST_GROUPS), None)
    if names is not None and not names.is_unique and not request.wants_features and not roles.labels.marks:
        data = _joined_rows(data, names)
    data.reading = _reading(roles)
    return data


def _reading(roles: Roles) -> Reading:
    table = roles.table
    return Reading(table.source, table.format, table.has_header, roles.by_title(), roles.notes)


def _key_title(column: Series, table: LongTable) -> str:
    is_made_up = column.title.is_row_index or (column.title == "1" and table.has_header)
    return ROW_INDEX if is_made_up and column.is_integer else column.title.key


def _name_column(roles: Roles) -> Series | None:
    """The id that names the samples. One that repeats does so only if its title says so, or if it has no rival."""
    ids = roles.with_role("id")
    others = [column for column in roles.with_role("ignore", "feature") if column.share(is_number) > 0.5]
    is_bare = len(ids) == 1 and not others and all(isinstance(c, Series) for c in roles.table.columns)

    def rank(column: Series) -> tuple[bool, int, bool, bool]:
        key = column.title.key
        place = SAMPLE_TITLES.index(key) if key in SAMPLE_TITLES[:-2] else len(SAMPLE_TITLES)
        return _key_title(column, roles.table) == ROW_INDEX, place, not column.is_unique, column.is_integer

    named = [
        c
        for c in ids
        if c.is_unique
        or c.title.key in SAMPLE_TITLES
        or c in roles.stated
        or is_bare
        or not (c.is_integer or c.title.is_id)
    ]
    return min(named, key=rank, default=None)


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
    has_titles = not all(column.title.isdecimal() and column.encoding == 1 for column in described)
    data.feature_columns = described if has_titles else None
    data.discrete_columns = [c for c in columns if isinstance(c, Series) and c not in roles.stated and has_titles]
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
    matrix.data = matrix.data * np.repeat(values, np.diff(matrix.indptr))
    is_open = ((values < 0.5).any() and "blank" not in request.options.absent) or "blank" in request.options.unknown
    roles.notes.append(f"A label that a sample does not list is {'unknown' if is_open else 'absent'}.")
    return replace(
        targets, matrix=matrix, is_incomplete=np.full(len(values), True) if is_open else targets.is_incomplete
    )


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


def _is_timed(roles: Roles, names: Series, request: Request) -> bool:
    """Whether the times label frames. In AudioSet and Kinetics they only say where each clip was cut."""
    if _timed_actions(roles):
        return True
    if not (roles.with_role("start") and roles.with_role("end") and roles.labels.cells):
        return False
    are_clips = names.title.key in ("ytid", "youtubeid")
    return request.fps is not None or not names.is_unique or (request.is_for_frames and not are_clips)


def _timed_actions(roles: Roles) -> Series | None:
    """Charades' column of `c092 11.9 21.2;...`."""

    def has_times(cell: str) -> bool:
        words = cell.partition(";")[0].split()
        return len(words) > 2 and all(map(is_number, words[-2:]))

    actions = (column for column in roles.labels.cells if column.title.key == "actions")
    return next((column for column in actions if column.share(has_times) > 0.5), None)


def _intervals(roles: Roles, names: Series, splits: Splits | None, request: Request) -> Intervals:
    table, actions = roles.table, _timed_actions(roles)
    labels = LabelCells(actions or roles.labels.cells[0], request.lexicon)
    times = roles.with_role("start")[:1] + roles.with_role("end")[:1]
    if any("frame" in column.title.words and column not in roles.stated for column in times):
        raise InputError(
            f"{table.source} counts time in frames, whose rate is not known. Give the times in seconds, "
            f"or pass --role {times[0].title}=ignore to label whole videos."
        )
    # Beside a start and an end, a duration is the interval's own.
    roles.give(
        "ignore",
        roles.with_role("value") + [c for c in roles.with_role("duration") if not actions and c not in roles.stated],
    )
    durations = next((column.cells for column in roles.with_role("duration")), [""] * len(table))
    videos: dict[str, Video] = {}
    columns = (names.cells, labels.column.cells, durations, *(column.cells for column in times))
    for row, (name, cell, duration, *span) in enumerate(zip(*columns, strict=True)):
        video = videos.setdefault(name, Video())
        place = f"{table.source}, {f'row {row}' if table.lines is None else f'line {table.lines[row]}'}"
        video.split = "" if splits is None else str(splits[row])
        if duration and is_number(duration):
            video.duration = float(duration.replace(",", "."))
        if actions:
            for entry in filter(str.strip, cell.split(";")):
                video.add(*three_words(entry, place), place)
        else:
            for label in labels.labels(cell) or [""]:
                video.add(label, span[0], span[1], place)
    return Intervals(table.source, videos, _reading(roles))
