"""JSON and YAML, within limits of nesting and size. In YAML every value is text, so `no` and `01` survive."""

import json
import re
from itertools import pairwise
from typing import Any

import numpy as np

from labelgraph.errors import InputError
from labelgraph.files import PathLike
from labelgraph.readers.text.decoding import read_text, suffix_of

MAX_NESTING = 200
MAX_YAML_VALUES = 10_000_000
"""With aliases expanded."""

DOCUMENT_SUFFIXES = (".json", ".jsonl", ".ndjson", ".yaml", ".yml")
_NO_MARKS = bytes(set(range(256)) - set(b'"[]{}'))


def read_document(path: PathLike) -> Any:
    """The file's data. JSON Lines gives a list."""
    text, suffix = read_text(path), suffix_of(path)
    if suffix in (".yaml", ".yml"):
        return parse_yaml(text, path)
    # Hugging Face and pandas write JSON Lines under either suffix.
    if suffix in (".jsonl", ".ndjson") or re.match(r"\{.*\}\n\{", text):
        return [_json(line, path, number) for number, line in enumerate(text.split("\n")) if line.strip()]
    return _json(text, path)


def _json(text: str, path: PathLike, lines_before: int = 0) -> Any:
    check_json_nesting(text, path)
    try:
        return json.loads(text, object_pairs_hook=lambda pairs: _mapping(pairs, path))
    except json.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {lines_before + error.lineno}, column {error.colno}: not valid JSON ({error.msg}). "
            "JSON allows no comments and no comma after the last item."
        ) from None


def check_json_nesting(text: str, path: PathLike) -> None:
    """The parser's own limit differs between Pythons, and can be deeper than any reader of its result can go."""
    if text.count("[") + text.count("{") <= MAX_NESTING:
        return
    unescaped = text.encode().replace(b"\\\\", b"").replace(b'\\"', b"")
    marks = np.frombuffer(unescaped.translate(None, _NO_MARKS), np.uint8)
    is_quote = marks == ord('"')
    brackets = marks[~(is_quote | np.logical_xor.accumulate(is_quote))]
    if np.where(np.isin(brackets, list(b"[{")), 1, -1).cumsum().max(initial=0) > MAX_NESTING:
        raise too_deep(path)


def boolean(value: object) -> bool:
    """A yes or no as YAML or a command line spells it. Anything else is a KeyError."""
    return {"true": True, "yes": True, "1": True, "false": False, "no": False, "0": False}[str(value).lower()]


def too_deep(source: object) -> InputError:
    return InputError(f"{source} is nested more than the limit of {MAX_NESTING} levels deep.")


def _mapping(pairs: list[tuple[Any, Any]], path: PathLike) -> dict[Any, Any]:
    mapping = dict(pairs)
    if len(mapping) < len(pairs):
        keys = sorted(key for key, _ in pairs)
        twice = next(key for key, after in pairwise(keys) if key == after)
        raise InputError(f"{path} has the key {twice!r} twice in one place. Join the two, or rename one.")
    return mapping


def parse_yaml(text: str, path: PathLike) -> Any:
    """Built straight from the parser's events, so that a limit stops the work as soon as it is passed."""
    import yaml

    anchors: dict[str, tuple[Any, int]] = {}
    open_collections: list[tuple[Any, list[Any], int]] = [(None, [], 0)]
    values = 0
    try:
        for event in yaml.parse(text, getattr(yaml, "CBaseLoader", yaml.BaseLoader)):
            value: Any
            if isinstance(event, yaml.CollectionStartEvent):
                open_collections.append((event, [], values))
                if len(open_collections) > MAX_NESTING:
                    raise too_deep(path)
                continue
            if isinstance(event, yaml.CollectionEndEvent):
                event, value, values_before = open_collections.pop()
                if isinstance(event, yaml.MappingStartEvent):
                    value = _yaml_mapping(value, path)
            elif isinstance(event, yaml.ScalarEvent):
                parent, items, _ = open_collections[-1]
                # As a key, in a list or under a class number, `null` is a name like any other.
                is_value = isinstance(parent, yaml.MappingStartEvent) and len(items) % 2
                is_value = is_value and not str(items[-1]).isdecimal()
                is_null = not event.style and (event.value in ("", "~") or (event.value == "null" and is_value))
                value, values_before = None if is_null else event.value, values
            elif isinstance(event, yaml.AliasEvent):
                if event.anchor not in anchors:
                    raise InputError(f"{path}: the alias *{event.anchor} has no finished anchor before it.")
                value, size = anchors[event.anchor]
                values_before, values = values, values + size - 1
            else:
                continue
            values += 1
            if values > MAX_YAML_VALUES:
                raise InputError(f"{path} expands to more than the limit of {MAX_YAML_VALUES:,} values.")
            if event.anchor:
                anchors[event.anchor] = value, values - values_before
            open_collections[-1][1].append(value)
    except yaml.YAMLError as error:
        if "nesting depth" in str(error):  # libyaml looks ahead, and so meets its own limit first
            raise too_deep(path) from None
        raise InputError(f"{path} is not valid YAML: {' '.join(str(error).split())}") from None
    documents = [document for document in open_collections[0][1] if document is not None]
    if len(documents) != 1:
        raise InputError(f"{path} holds {len(documents)} YAML documents, not one.")
    return documents[0]


def _yaml_mapping(items: list[Any], path: PathLike) -> dict[str, Any]:
    if not all(isinstance(key, str) for key in items[::2]):
        raise InputError(f"{path} has a key that is not text. Put the key in quotes.")
    mapping = _mapping(list(zip(items[::2], items[1::2], strict=True)), path)
    merged = mapping.pop("<<", [])
    for other in merged if isinstance(merged, list) else [merged]:
        mapping = (other if isinstance(other, dict) else {}) | mapping
    return mapping
