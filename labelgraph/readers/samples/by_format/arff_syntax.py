"""ARFF's lines, attributes and values, as the Weka manual describes them."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from labelgraph.errors import InputError
from labelgraph.files import PathLike

Lines = Iterator[tuple[int, str]]

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{|\S+)(.*)", re.IGNORECASE)
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%])*+")
_VALUE = re.compile(rf"(?:{_QUOTED}|[^,\t])++")
_ENTRY = re.compile(rf"(?:{_QUOTED}|[^,])++")
_SEPARATOR = re.compile(r"\s*,\s*|\t\s*")
_WEIGHT = re.compile(r"[,\t]\s*\{\s*[\d.eE+-]+\s*\}$")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_KINDS = {"{": "nominal", "real": "numeric", "integer": "numeric"} | {
    kind: kind for kind in ("numeric", "string", "date", "hierarchical")
}


@dataclass
class Attribute:
    name: str
    kind: str
    values: list[str]


def lines_of(file: Iterable[str]) -> Lines:
    """Each line's number and text, without comments and blank lines."""
    for number, line in enumerate(file, 1):
        if text := (_BEFORE_COMMENT.findall(line)[0] if "%" in line else line).strip():
            yield number, text


def read_header(lines: Lines, path: PathLike) -> tuple[str, list[Attribute]]:
    """The relation's line and the attributes. `lines` then stands at the first row."""
    relation, attributes = "", list[Attribute]()
    for number, line in lines:
        if line.lower().startswith("@data") and attributes:
            return relation, attributes
        if line.lower().startswith("@relation"):
            relation = line
        elif not (match := _ATTRIBUTE.fullmatch(line)):
            raise InputError(f"{path}, line {number}: {line[:40]!r} is no @relation, @attribute or @data line.")
        elif kind := _KINDS.get(match[2].lower()):
            listed = match[3].strip().removesuffix("}").strip()
            attributes.append(Attribute(_unquoted(match[1]), kind, values_of(listed) if listed else []))
        else:
            raise InputError(
                f"{path}, line {number}: the type {match[2]!r} is not read. Use numeric, {{a,b}}, string or date."
            )
    raise InputError(f"{path} is empty or cut off: it has no @data line.")


def without_weight(row: str) -> str:
    return _WEIGHT.sub("", row).rstrip() if row[-1] == "}" else row


def values_of(text: str) -> list[str]:
    """Values between commas or tabs."""
    if "'" in text or '"' in text:
        return [_unquoted(value) for value in map(str.strip, _VALUE.findall(text)) if value]
    return _SEPARATOR.split(text) if " " in text or "\t" in text else text.split(",")


def sparse_entries(row: str, count: int) -> Iterator[tuple[int, str]]:
    """The attribute number and value of each entry in `{1 X, 3 Y}`."""
    for entry in _ENTRY.findall(row[1:-1].strip()):
        index, *value = entry.split(None, 1) or [""]
        if not (index.isdecimal() and int(index) < count and value and row[-1] == "}"):
            raise InputError(f"{entry.strip()!r} is cut off, or names no attribute")
        yield int(index), _unquoted(value[0].rstrip())


def _unquoted(value: str) -> str:
    if value[:1] not in ("'", '"') or len(value) < 2:
        return value
    return re.sub(r"\\(.)", lambda escape: _ESCAPES.get(escape[1], escape[1]), value[1:-1])
