"""Taxonomies as indented outlines, with spaces, tabs, dashes, bullets or the lines that `tree` draws."""

import re
from collections.abc import Collection
from typing import Any

from labelgraph.errors import InputError
from labelgraph.readers.taxonomies.hierarchy import Hierarchy
from labelgraph.readers.taxonomies.nested import read_nested
from labelgraph.readers.text.documents import MAX_NESTING, too_deep

_INDENT = re.compile(r"[\s*+•│├└─|`>-]*")


def is_outline(text: str) -> bool:
    """Whether lines are indented to several depths. A padded column of numbers is not an indent."""
    lines = [line for line in text[: 1 << 20].split("\n") if line.strip()]
    indents = [_indent(line) for line in lines]
    is_numbered = all(re.match(r"\s*\d+\s", line) for line in lines)
    return len({len(indent) for indent in indents}) > 1 and not is_numbered


def read_outline(text: str, source: str, namesakes: Collection[str] = ()) -> Hierarchy:
    top: list[Any] = []
    open_levels: list[tuple[int, list[Any]]] = [(-1, top)]
    for number, line in enumerate(text.split("\n"), 1):
        indent = _indent(line)
        name = line[len(indent) :].strip().removesuffix(":")
        if not name or name.startswith("# "):
            continue
        depth, closed = len(indent.expandtabs(4)), None
        while open_levels[-1][0] >= depth:
            closed = open_levels.pop()[0]
        if closed is not None and closed != depth:
            raise InputError(f"{source}, line {number}: the indent of {name!r} matches no line above it.")
        children: list[Any] = []
        open_levels[-1][1].append({name: children})
        open_levels.append((depth, children))
        if len(open_levels) > MAX_NESTING:
            raise too_deep(source)
    return read_nested(top, source, namesakes)


def _indent(line: str) -> str:
    match = _INDENT.match(line)
    return match[0] if match else ""
