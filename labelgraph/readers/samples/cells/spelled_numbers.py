"""Numbers as spreadsheets write them: with decimal commas, groups of thousands, per cent or a currency."""

import re
from collections.abc import Iterable
from math import nan

from labelgraph.readers.samples.cells.marks import MISSING

_GROUPED = {
    ",": re.compile(r"[-+]?[1-9]\d{0,2}(,\d{3})+(\.\d*)?"),
    ".": re.compile(r"[-+]?[1-9]\d{0,2}(\.\d{3})+(,\d*)?"),
}
_DECIMAL = re.compile(r"[-+]?[\d.,]*([.,])\d+([eE][-+]?\d+)?")
_ORNAMENT = re.compile(r"(?<=\d)[\s'’](?=\d{3}\b)|^[$€£]\s?|\s?[$€£]$")


class AmbiguousNumberError(ValueError):
    """`1,200` in a file that does not show its decimal mark."""


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The mark that all cells with an unmistakable one share.

    >>> decimal_mark(["1,200", "2.5"]), decimal_mark(["1,200", "2,5"]), decimal_mark(["1,200", "950"])
    ('.', ',', None)
    """
    matches = filter(None, map(_DECIMAL.fullmatch, cells))
    marks = {match[1] for match in matches if not _GROUPED[match[1]].fullmatch(match[0])}
    return marks.pop() if len(marks) == 1 else None


def number_of(cell: str, mark: str | None) -> float:
    """NaN for a missing value. Anything else that is no number is a ValueError.

    >>> number_of("1,200", "."), number_of("1.200,5", ","), number_of("12%", None)
    (1200.0, 1200.5, 0.12)
    """
    text = _ORNAMENT.sub("", cell.strip().replace("−", "-"))
    if not text or text.lower() in MISSING or text == "None":
        return nan
    if text.endswith("%"):
        return number_of(text[:-1], mark) / 100
    if "_" in text:  # Python would take 2024_01 for a number
        raise ValueError(cell)
    if _GROUPED[","].fullmatch(text):
        if mark == "." or "." in text or text.count(",") > 1:
            return float(text.replace(",", ""))
        if mark is None:
            raise AmbiguousNumberError(cell)
    if _GROUPED["."].fullmatch(text) and (mark == "," or "," in text):
        text = text.replace(".", "")
    return float(text.replace(",", "."))


def is_number(cell: str) -> bool:
    """Whether a cell is a number, or missing."""
    try:
        number_of(cell, ".")
    except ValueError:
        return False
    return True


def refusal(error: ValueError, cell: str, title: str) -> str:
    """Why a cell among numbers can't be read, and the remedy."""
    if isinstance(error, AmbiguousNumberError):
        return f"the comma in {cell!r} may mark thousands or decimals. Save the numbers with a decimal point."
    return f"{cell!r} is no number. Mend it, or pass --role {title}=category or --role {title}=ignore."
