"""Notes and progress bars. Both go to standard error, which leaves standard output to results."""

import logging
import sys
from collections.abc import Iterable
from typing import TypeVar

Item = TypeVar("Item")

# `log.warning` reaches every user; `log.info` only those of the command line.
log = logging.getLogger("labelgraph")


def track(items: Iterable[Item], description: str, total: int | None = None) -> Iterable[Item]:
    """`items`, with a progress bar where standard error is a terminal."""
    if not sys.stderr.isatty():
        return items
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import track as rich_track

    return rich_track(items, escape(description), total=total, console=Console(stderr=True), transient=True)
