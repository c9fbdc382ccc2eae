"""Taxonomies as indented outlines, with spaces, tabs, dashes, bullets, headings or the lines that `tree` draws."""

import re
from typing import Any

from labelgraph.errors import InputError
from labelgraph.readers.tables.tabular import TABLE_SUFFIXES
from labelgraph.readers.taxonomies.documents.nested import read_nested
from labelgraph.readers.taxonomies.hierarchy import Hierarchy
from labelgraph.readers.taxonomies.source import Source
from labelgraph.readers.text.documents import MAX_NESTING, too_deep

_INDENT = re.compile(r"#{1,6} +|[\s*+•│├└─|`>-]*")
_NUMBER = re.compile(r"\s*(-?\d+)((?:\.\d+)*)([.)])?(?=\s)")
_ITEM_NUMBER = re.compile(r"^\d+[.)] +")
_HEADING_LEVELS = 6
_TREE_FOOTER = re.compile(r"\d+ director(y|ies)(, \d+ files?)?")


def is_outline(source: Source) -> bool:
    """Whether lines of names are indented to several depths. A padded column of numbers is not an indent."""
    if not source.is_plain_text or source.suffix in TABLE_SUFFIXES or source.layers or source.options.roles:
        return False
    lines = source.first_lines
    numbers = [number for line in lines if (number := _NUMBER.match(line))]
    # An index is aligned on its right, and codes such as 1.2 show the depth by themselves.
    is_aligned = len({number.end() for number in numbers}) == 1
    has_codes = any(number[2] or not number[3] for number in numbers)
    is_padded = len(numbers) == len(lines) and (is_aligned or has_codes)
    has_columns = all("\t" in line.strip() for line in lines)
    return len({_depth(_indent(line)) for line in lines}) > 1 and not (
        is_padded or has_columns or lines[0].strip() == "*NEWRECORD"
    )


def is_drawn_tree(source: Source) -> bool:
    """Whether an outline could not be a plain list with a few stray spaces."""
    widths = [len(_indent(line)) for line in source.first_lines]
    is_mostly_indented = 2 * sum(width > 1 for width in widths) > len(widths)
    is_drawn = len(set(widths)) > 2 or is_mostly_indented
    return is_drawn and is_outline(source)


def read_outline(source: Source) -> Hierarchy:
    top: list[Any] = []
    open_levels: list[tuple[int, list[Any]]] = [(_depth("#") - 1, top)]
    has_headings = source.suffix == ".md" or "\n## " in source.text
    for number, line in enumerate(source.text.split("\n"), 1):
        indent = _indent(line)
        name = _ITEM_NUMBER.sub("", line[len(indent) :].strip().removesuffix(":"))
        is_comment = line.lstrip().startswith("# ") and not has_headings
        if not name or is_comment or _TREE_FOOTER.fullmatch(name):
            continue
        depth, closed = _depth(indent), None
        while open_levels[-1][0] >= depth:
            closed = open_levels.pop()[0]
        if closed is not None and closed != depth and depth >= 0:
            raise InputError(f"{source.name}, line {number}: the indent of {name!r} matches no line above it.")
        children: list[Any] = []
        open_levels[-1][1].append({name: children})
        open_levels.append((depth, children))
        if len(open_levels) > MAX_NESTING:
            raise too_deep(source.name)
    return read_nested(top, source, has_objects=False)


def _depth(indent: str) -> int:
    """Headings lie above every indent."""
    return indent.count("#") - _HEADING_LEVELS - 1 if "#" in indent else len(indent.expandtabs(4))


def _indent(line: str) -> str:
    match = _INDENT.match(line)
    return match[0] if match else ""
