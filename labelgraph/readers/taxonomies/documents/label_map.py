"""TensorFlow's label maps: `item { id: 1 name: "dog" }` in protobuf's text format."""

import codecs
import re
from collections.abc import Iterator

from labelgraph.errors import InputError
from labelgraph.readers.taxonomies.source import Source
from labelgraph.readers.taxonomies.vocabulary import Vocabulary

_OPENS_ITEM = re.compile(r"\s*(item|label)\s*:?\s*\{")
_TOKEN = re.compile(
    r"""#.*|(?P<brace>[{}])|\b(?P<field>\w+)\s*:\s*(?P<value>"(?:[^"\\\n]|\\.)*+"|'(?:[^'\\\n]|\\.)*+'|[\w.-]+)"""
)


def is_label_map(source: Source) -> bool:
    return bool(_OPENS_ITEM.match("".join(line for line in source.first_lines[:200] if not line.startswith("#"))))


def read_label_map(source: Source) -> Vocabulary:
    """The labels in the order of their ids. `display_name` is preferred, as `name` then holds a code."""
    names: dict[int, str] = {}
    for place, item in enumerate(_items(source), 1):
        number, name = item.get("id", item.get("label_id", "")), item.get("display_name", item.get("name"))
        if name is None or not number.isdecimal():
            raise InputError(f"{source.name}: item {place} needs a name, and a whole number as its id.")
        if int(number) in names:
            raise InputError(f"{source.name}: item {place} repeats the id {number}. Give each label its own.")
        names[int(number)] = name
    numbers = sorted(names)
    return Vocabulary(tuple(names[number] for number in numbers), tuple(map(str, numbers)), tuple(numbers))


def _items(source: Source) -> Iterator[dict[str, str]]:
    """Each item's own fields, without those of its keypoints."""
    depth, fields = 0, {}
    for token in _TOKEN.finditer(source.text):
        depth += {"{": 1, "}": -1}.get(token["brace"], 0)
        if token["field"] and depth == 1:
            fields[token["field"]] = _unquoted(token["value"])
        elif token["brace"] == "}" and depth == 0:
            yield fields
            fields = {}
    if depth:
        raise InputError(f"{source.name} is cut off, or its braces don't match.")


def _unquoted(value: str) -> str:
    if value[0] not in "\"'":
        return value
    # Escapes stand for the bytes of UTF-8.
    return (
        codecs.decode(value[1:-1].encode(), "unicode_escape", "replace")
        .encode("latin-1", "replace")
        .decode(errors="replace")
    )
