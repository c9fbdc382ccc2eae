"""Colour maps, as segmentation data sets list their classes: `dog:64,0,128`, `64 0 128 dog` or `12 dog #400080`."""

import re

from labelgraph.errors import InputError
from labelgraph.readers.taxonomies.source import Source
from labelgraph.readers.taxonomies.vocabulary import FILE_NAME, Vocabulary

_CHANNEL = r"(?:25[0-5]|2[0-4]\d|[01]?\d?\d)"
_COLOUR = rf"#[0-9a-fA-F]{{6}}(?:[0-9a-fA-F]{{2}})?|(?:rgba?)?[(\[]?{_CHANNEL}(?:(?:, *| +){_CHANNEL}){{%d}}[)\]]?"
_NAME = r"(?P<name>(?:[^\w\t]|\d)*+\w[^\t]*?)"  # with at least one letter
# A comma before a bare number parts the cells of a table, which has a reader of its own.
_GAP = r"(?:\s*[:=]\s*|\s*[,;]\s*(?=[#(\[])|(?<![,;\s])\s+)"
_PARTS_AND_ACTIONS = r"(?::[^:]*:[^:]*)?"  # in CVAT's exports for VOC
_LAYOUTS = (
    rf"(?P<index>\d+)[\s:]+{_NAME}{_GAP}(?P<colour>%s)",
    rf"{_NAME}{_GAP}(?P<colour>%s){_PARTS_AND_ACTIONS}",
    rf"(?P<colour>%s){_GAP}{_NAME}",
)
_LINE_FORMS = [layout % (_COLOUR % later_channels) for later_channels in (3, 2) for layout in _LAYOUTS]
_HEADER = re.compile(r".*\b(colou?r\w*|r\W*g\W*b|red\W+green\W+blue)\b.*", re.IGNORECASE)
_LONGEST_LINE = 200


def is_colour_map(source: Source) -> bool:
    """Where the user speaks of columns, the file is a table."""
    has_columns = source.name_title or source.layers or "name" in source.options.roles.values()
    return not (source.is_document or has_columns) and _line_form(source) is not None


def read_colour_map(source: Source) -> Vocabulary:
    """The names without their colours, in the file's order unless an index sets another."""
    form = _line_form(source)
    if form is None:
        raise InputError(f"{source.name} is no colour map: its lines don't each hold a name and a colour.")
    matches = []
    for place, (number, line) in enumerate(source.lines.items()):
        if match := _match(form, line):
            matches.append(match)
        elif place or not _HEADER.fullmatch(line[:_LONGEST_LINE]):
            raise InputError(
                f"{source.name}, line {number}: {line[:60]!r} has no colour like the other lines. "
                "Give it one or, if the numbers are part of the names, pass --format lines."
            )
    if "index" not in form.groupindex:
        return Vocabulary.of(match["name"] for match in matches)
    numbers, names = zip(*sorted((int(match["index"]), match["name"]) for match in matches), strict=True)
    if len(set(numbers)) < len(numbers):
        raise InputError(f"{source.name} repeats an index. Give each label its own.")
    return Vocabulary(names, tuple(map(str, numbers)), numbers)


def _line_form(source: Source) -> re.Pattern[str] | None:
    """The form that fits the most of the first lines, if one fits more than half."""
    lines = [line.strip() for line in source.first_lines[:100]]
    if not any(re.search(_COLOUR % 2, line[:_LONGEST_LINE]) for line in lines):
        return None
    counts = {form: _fitting_count(form, lines) for form in map(re.compile, _LINE_FORMS)}
    best = max(counts, key=counts.__getitem__)
    return best if 2 * counts[best] > len(lines) > 1 else None


def _fitting_count(form: re.Pattern[str], lines: list[str]) -> int:
    """The lines of this form. None count if their names, colours or index are not what they seem."""
    matches = [match for line in lines if (match := _match(form, line))]
    names = {match["name"] for match in matches if not FILE_NAME.fullmatch(match["name"])}
    has_names = 2 * len(names) > len(matches)
    has_colours = any(re.search(r"[2-9#]|\d\d", match["colour"]) for match in matches)
    if not (has_names and has_colours):
        return 0
    if "index" in form.groupindex and min(int(match["index"]) for match in matches) > 1:
        return 0
    return len(matches)


def _match(form: re.Pattern[str], line: str) -> re.Match[str] | None:
    return form.fullmatch(line) if len(line) <= _LONGEST_LINE else None
