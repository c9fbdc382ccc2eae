"""Tables with a row for each timed interval, or with Charades' row for each video."""

from labelgraph.errors import InputError
from labelgraph.readers.samples.cells.series import Series
from labelgraph.readers.samples.cells.spelled_numbers import is_number
from labelgraph.readers.samples.content.intervals import Intervals, Video, three_words
from labelgraph.readers.samples.content.label_cells import LabelCells
from labelgraph.readers.samples.content.request import Request
from labelgraph.readers.samples.content.splits import Splits
from labelgraph.readers.samples.tables.roles import Roles


def is_timed(roles: Roles, names: Series, request: Request) -> bool:
    """Whether the times label frames. In AudioSet and Kinetics they only say where each clip was cut."""
    if _timed_actions(roles):
        return True
    if not (roles.with_role("start") and roles.with_role("end") and roles.labels.cells):
        return False
    are_clips = names.title.key in ("ytid", "youtubeid")
    return request.fps is not None or not names.is_unique or (request.is_for_frames and not are_clips)


def table_intervals(roles: Roles, names: Series, splits: Splits | None, request: Request) -> Intervals:
    table, actions = roles.table, _timed_actions(roles)
    labels = LabelCells(actions or roles.labels.cells[0], request.lexicon)
    times = roles.with_role("start")[:1] + roles.with_role("end")[:1]
    if any("frame" in column.title.words and column not in roles.stated for column in times):
        raise InputError(
            f"{table.source} counts time in frames, whose rate is not known. Give the times in seconds, "
            f"or pass --role {times[0].title}=ignore to label whole videos."
        )
    roles.give("ignore", roles.with_role("value"))
    if not actions:  # beside a start and an end, a duration may be the interval's own
        roles.give("ignore", [column for column in roles.with_role("duration") if column not in roles.stated])
    durations = next((column.cells for column in roles.with_role("duration")), [""] * len(table))

    videos: dict[str, Video] = {}
    columns = (names.cells, labels.column.cells, durations, *(column.cells for column in times))
    for row, (name, cell, duration, *span) in enumerate(zip(*columns, strict=True)):
        video, place = videos.setdefault(name, Video()), table.place_of_row(row)
        video.split = "" if splits is None else str(splits[row])
        if duration and is_number(duration):
            video.duration = float(duration.replace(",", "."))
        if actions:
            for entry in filter(str.strip, cell.split(";")):
                video.add(*three_words(entry, place), place)
        else:
            for label in labels.labels(cell) or [""]:
                video.add(label, span[0], span[1], place)
    return Intervals(table.source, videos, roles.reading())


def _timed_actions(roles: Roles) -> Series | None:
    """Charades' column of `c092 11.9 21.2;...`."""

    def has_times(cell: str) -> bool:
        words = cell.partition(";")[0].split()
        return len(words) > 2 and all(map(is_number, words[-2:]))

    actions = (column for column in roles.labels.cells if column.title.key == "actions")
    return next((column for column in actions if column.share(has_times) > 0.5), None)
