"""Taxonomies as nested JSON or YAML: names as keys, or objects with a name and a list of children."""

from collections.abc import Collection, Hashable, Mapping
from typing import Any

from labelgraph.errors import InputError
from labelgraph.graph.edges import Reason
from labelgraph.readers.taxonomies.hierarchy import Hierarchy
from labelgraph.readers.text.decoding import folded
from labelgraph.readers.text.documents import MAX_NESTING, too_deep

_NAME_FIELDS = ("name", "label", "title", "text", "displayname")
_ID_FIELDS = ("id", "labelname", "wnid", "mid", "synset")
_CHILD_FIELDS = {
    **dict.fromkeys(("children", "subcategory", "subcategories", "subclasses", "narrower"), Reason.TAXONOMY),
    **dict.fromkeys(("part", "parts"), Reason.PART),
}


def read_nested(data: Any, source: str, namesakes: Collection[str] = ()) -> Hierarchy:
    """A name met twice is one node with two parents, unless it lies within itself or has other children.

    Names among `namesakes`, which the label list has several times, are a node of their own in each place.
    """
    hierarchy = Hierarchy(source)
    children_of: dict[Hashable, list[str]] = {}
    visited = set()

    def visit(value: Any, parent: int | None, reason: Reason, path: tuple[str, ...]) -> None:
        if len(path) > MAX_NESTING:
            raise too_deep(source)
        for name, node_id, below in _entries(value, source):
            key: Hashable = name if node_id is None else ("id", node_id)
            children = sorted(child for inner, _ in below for child, _, _ in _entries(inner, source))
            has_other_children = children and children_of.setdefault(key, children) != children
            if node_id is None and (name in path or has_other_children or name in namesakes):
                key = (*path, name)
            node = hierarchy.node(key, name, node_id)
            if parent is not None:
                hierarchy.link(parent, node, reason)
            for inner, inner_reason in below:
                if (node, id(inner)) not in visited:  # a shared branch is walked once
                    visited.add((node, id(inner)))
                    visit(inner, node, inner_reason, (*path, name))

    visit(data, None, Reason.TAXONOMY, ())
    return hierarchy


def is_flat_records(data: Any) -> bool:
    """Whether `data` is a table of objects, whose links are ids or names rather than nesting."""
    if isinstance(data, Mapping):
        data = data.get("categories", list(data.values()) if all(map(_fields, data.values())) else None)
    if not (isinstance(data, list) and data):
        return False
    if all(isinstance(row, list | tuple) and not any(map(_is_collection, row)) for row in data):
        return True
    return all(isinstance(record, Mapping) and _is_flat(record) for record in data)


def _is_flat(record: Mapping[Any, Any]) -> bool:
    nests = any(isinstance(v, list) and any(isinstance(item, Mapping) for item in v) for v in _children(record))
    return not nests and len(record) > 1 and bool(_fields(record))


def _children(record: Mapping[Any, Any]) -> list[Any]:
    return [value for key, value in record.items() if folded(str(key)) in _CHILD_FIELDS]


def _is_collection(value: Any) -> bool:
    return isinstance(value, Mapping | list | tuple | set)


def _fields(value: Any) -> dict[str, str]:
    """An object's plain fields, if any names or places it; so nothing for a mapping of names."""
    if not isinstance(value, Mapping):
        return {}
    plain = {folded(str(k)): str(v) for k, v in value.items() if v is not None and not _is_collection(v)}
    is_object = plain.keys() & {*_NAME_FIELDS, *_ID_FIELDS, "parent", "child", "parentid", "supercategory"}
    return plain if is_object else {}


def _entries(value: Any, source: str) -> list[tuple[str, str | None, list[tuple[Any, Reason]]]]:
    """The name, id and contents of each node at one level."""
    if fields := _fields(value):
        name, node_id = (next((fields[f] for f in names if f in fields), None) for names in (_NAME_FIELDS, _ID_FIELDS))
        below = [(v, _CHILD_FIELDS[folded(str(k))]) for k, v in value.items() if folded(str(k)) in _CHILD_FIELDS]
        return [(name or node_id or "", node_id, below)]
    if isinstance(value, Mapping):
        return [(str(name).strip(), None, [(inner, Reason.TAXONOMY)]) for name, inner in value.items()]
    if not _is_collection(value):
        return [] if value is None or value == "" else [(str(value).strip(), None, [])]
    if any(isinstance(item, list | tuple) for item in value):
        raise InputError(f"{source} has a list directly inside a list. Give the inner one a name.")
    items = sorted(value) if isinstance(value, set) else value
    return [entry for item in items for entry in _entries(item, source)]
