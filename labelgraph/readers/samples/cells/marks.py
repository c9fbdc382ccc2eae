"""Marks: the cells that say whether one label holds, such as 1 and 0, yes and no, or 1 and -1."""

from collections.abc import Callable, Iterable
from math import nan

from labelgraph.errors import InputError
from labelgraph.readers.reading import BLANK, ReadOptions

MISSING = frozenset(("nan", "na", "n/a", "#n/a", "<na>", "null", "?"))
"""In lower case."""
TRUTH_WORDS = dict.fromkeys(("true", "yes", "t", "y"), 1.0) | dict.fromkeys(("false", "no", "f", "n"), 0.0)

_WORDS = (
    TRUTH_WORDS
    | dict.fromkeys(("x", "✓", "✔", "present", "positive"), 1.0)
    | dict.fromkeys(("absent", "negative"), 0.0)
    | dict.fromkeys((*MISSING, "unknown", "none"), nan)
)


def mark_of(cell: str) -> float | None:
    """What a cell says by itself: a number from 0 to 1, -1, or NaN. None if it is no mark.

    >>> [mark_of(cell) for cell in ("Yes", "0,5", "-1", "", "7")]
    [1.0, 0.5, -1.0, nan, None]
    """
    value = _canonical(cell)
    if isinstance(value, str):
        return nan if value == BLANK else _WORDS.get(value)
    return value if 0 <= value <= 1 or value == -1 else None


def stated_mark(cell: str, options: ReadOptions) -> float | None:
    """NaN or 0 if the user says that this cell means unknown or absent, else None."""
    for option, mark in (("unknown", nan), ("absent", 0.0)):
        if not (values := options.obey(option)):
            continue
        stated, value = set(map(_canonical, values)), _canonical(cell)
        # Frames and arrays write a blank as NaN.
        if value in stated or (value == "nan" and BLANK in stated):
            return mark
    return None


def mark_meanings(cells: Iterable[str], options: ReadOptions, place_of: Callable[[str], str]) -> dict[str, float]:
    """The target that each of a file's marks stands for.

    A blank, or -1, means absent where the file has no other way to say so. Beside such a way a blank is unknown, and
    -1 is refused: in some data sets it means uncertain, and in others 0 does.

    >>> mark_meanings(["x", ""], ReadOptions(), str), mark_meanings(["1", "0", ""], ReadOptions(), str)
    ({'x': 1.0, '': 0.0}, {'1': 1.0, '0': 0.0, '': nan})
    """
    stated, own = {}, {}
    for cell in cells:
        if (mark := stated_mark(cell, options)) is not None:
            stated[cell] = mark
        elif (mark := mark_of(cell)) is not None:
            own[cell] = mark
        else:
            raise InputError(
                f"{place_of(cell)}: {cell!r} does not say whether the label holds. Use 1 or 0, "
                f"or pass --unknown {cell} or --absent {cell}, or give the column another --role."
            )
    minus_ones = [cell for cell, mark in own.items() if mark == -1]
    if minus_ones and any(0 <= mark < 1 for mark in own.values()):
        raise InputError(
            f"{place_of(minus_ones[0])}: -1 stands beside 0, so it may mean uncertain or absent. Pass --unknown -1 or "
            "--absent -1; if 0 is the uncertain one, --unknown 0. Blanks are then unknown, or pass --absent blank."
        )
    meanings = own | dict.fromkeys(minus_ones, 0.0) | stated
    if "" in own and not any(mark < 1 for mark in meanings.values()):
        meanings[""] = 0.0
    return meanings


def meanings_note(meanings: dict[str, float]) -> list[str]:
    """A sentence on the marks that could have meant something else, if there are any."""
    notes = [
        f"{cell or BLANK} is {'absent' if mark == 0 else 'unknown'}"
        for cell, mark in meanings.items()
        if not mark > 0 and mark_of(cell) != 0
    ]
    return [f"Among the labels, {'; '.join(notes)}."] if notes else []


def _canonical(cell: str) -> str | float:
    text = cell.strip().lower()
    try:
        number = float(text.replace(",", ".").replace("−", "-"))
    except ValueError:
        return text or BLANK
    return number if number == number else "nan"
