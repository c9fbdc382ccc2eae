"""Rows of results as CSV or TSV, in which users' text stays text."""

import csv
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import IO, Any

from labelgraph.files import spreadsheet_text, written_whole

SUFFIXES = (".csv", ".tsv")


def write_table(path: Path | None, rows: Iterable[Sequence[Any]]) -> None:
    """To a file, whole or not at all; or, with no path, to standard output."""
    if path is None:
        _write(sys.stdout, rows, ",")
        return
    with written_whole(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        _write(file, rows, "\t" if path.suffix.lower() == ".tsv" else ",")


def _write(file: IO[str], rows: Iterable[Sequence[Any]], separator: str) -> None:
    csv.writer(file, delimiter=separator, lineterminator="\n").writerows(map(_cell, row) for row in rows)


def _cell(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.7g}"
    return spreadsheet_text(value) if isinstance(value, str) else value
