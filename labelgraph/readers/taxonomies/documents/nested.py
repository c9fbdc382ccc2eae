"""Taxonomies as nested JSON or YAML: names as keys, or objects with a name and a list of children."""

from collections.abc import Hashable, Mapping
from functools import lru_cache
from typing import Any, NamedTuple

from labelgraph.errors import InputError, some
from labelgraph.graph.edges import Reason
from labelgraph.readers.taxonomies.hierarchy import Hierarchy
from labelgraph.readers.taxonomies.source import Source
from labelgraph.readers.text.decoding import folded
from labelgraph.readers.text.documents import MAX_NESTING, too_deep

_NAME_FIELDS = ("name", "nodename", "preflabel", "label", "title", "text", "displayname", "categoryname", "classname")
_ID_FIELDS = ("id", "nodeid", "labelname", "wnid", "mid", "synset", "code")
_PLACING_FIELDS = ("parent", "child", "parentid", "supercategory", "source", "genus")
_DESCRIPTION_FIELDS = ("description", "definition", "gloss")
_CHILD_FIELDS = {
    **dict.fromkeys(("children", "subcategory", "subcategories", "subclasses", "narrower"), Reason.TAXONOMY),
    **dict.fromkeys(("part", "parts"), Reason.PART),
}
_NOT_CHILD_FIELDS = ("ancestors", "parents", "broader", "related", "synonyms", "attributes", "keypoints", "examples")
_WRAPPERS = ("taxonomy", "hierarchy", "categories", "classes", "labels", "nodes", "items", "data", "concepts")
_ABOUT_FIELDS = ("version", "info", "license", "licenses", "date", "description", "url", "author", "metadata", "meta")
_SAMPLE_FIELDS = ("images", "annotations", "database")

_key = lru_cache(4096)(lambda field: folded(str(field)))


class Entry(NamedTuple):
    """A node, as one level of the document states it."""

    name: str
    node_id: str | None = None
    below: tuple[tuple[Any, Reason], ...] = ()
    description: str = ""


def unwrapped(document: Any) -> Any:
    """The taxonomy in a document such as `{"version": 2, "taxonomy": [...]}`, or else the document itself."""
    if not isinstance(document, Mapping) or len(document) > 20:
        return document
    content = {_key(field): v for field, v in document.items() if _key(field) not in (*_ABOUT_FIELDS, *_SAMPLE_FIELDS)}
    for wrapper in _WRAPPERS:
        inner = content.get(wrapper)
        has_objects = isinstance(inner, list) and bool(inner) and bool(_fields(inner[0]))
        if has_objects or (isinstance(inner, Mapping) and len(content) == 1):
            return inner
    about = {field for field, v in document.items() if _key(field) in _ABOUT_FIELDS and v and not _is_collection(v)}
    return {field: value for field, value in document.items() if field not in about} or document


def is_flat_records(data: Any) -> bool:
    """Whether `data` is a table of rows or objects, whose links are ids or names rather than nesting."""
    if isinstance(data, Mapping) and all(map(_fields, data.values())):
        data = list(data.values())
    if not (isinstance(data, list) and data):
        return False
    if all(isinstance(row, list | tuple) and not any(map(_is_collection, row)) for row in data):
        return True
    if not all(isinstance(record, Mapping) and not _holds_objects(record) for record in data):
        return False
    return all(map(_fields, data)) or _share_plain_fields(data)


def read_nested_document(source: Source) -> Hierarchy:
    document = unwrapped(source.document)
    hierarchy = read_nested(document, source, has_objects=True)
    parents, children = ({link[end] for link in hierarchy.links} for end in (0, 1))
    has_many_roots = len(parents - children) > max(3, 1.5 * len(children - parents))
    if has_many_roots and source.is_file and source.options.format != "nested" and is_adjacency(document):
        raise InputError(
            f"{source.name} has more roots than leaves, so its keys may be the children. "
            "Pass --format child-to-parent if they are, or else --format nested."
        )
    return hierarchy


def is_adjacency(document: Any) -> bool:
    """Whether a document gives each name a list of names."""
    values = document.values() if isinstance(document, Mapping) else [None]
    return all(isinstance(value, list) and not any(map(_is_collection, value)) for value in values)


def read_nested(data: Any, source: Source, has_objects: bool) -> Hierarchy:
    """A name met twice is one node with two parents, unless it lies within itself or has other children.

    Names that the label list has several times are a node of their own in each place.
    """
    hierarchy = Hierarchy(source.name)
    children_of: dict[Hashable, list[str]] = {}
    visited = set()

    def visit(entries: list[Entry], parent: int | None, reason: Reason, path: tuple[str, ...]) -> None:
        if len(path) > MAX_NESTING:
            raise too_deep(source.name)
        for name, node_id, below, description in entries:
            branches = [_entries(inner, source, has_objects) for inner, _ in below]
            key: Hashable = name if node_id is None else ("id", node_id)
            children = sorted(child.name for branch in branches for child in branch)
            has_other_children = children and children_of.setdefault(key, children) != children
            if node_id is None and (name in path or has_other_children or name in source.namesakes):
                key = (*path, name)
            node = hierarchy.node(key, name, node_id)
            if description:
                hierarchy.descriptions[node] = description
            if parent is not None:
                hierarchy.link(parent, node, reason)
            for (inner, inner_reason), branch in zip(below, branches, strict=True):
                if branch and (node, id(inner)) not in visited:  # a shared branch is walked once
                    visited.add((node, id(inner)))
                    visit(branch, node, inner_reason, (*path, name))

    visit(_entries(data, source, has_objects), None, Reason.TAXONOMY, ())
    return hierarchy


def _entries(value: Any, source: Source, has_objects: bool) -> list[Entry]:
    """The nodes at one level."""
    if not _is_collection(value):
        return [] if value is None or value == "" else [Entry(str(value).strip())]
    if has_objects and (entry := _object(value, source)):
        return [entry]
    if has_objects:
        _check_names(value, source)
    if isinstance(value, Mapping):
        if has_objects and _is_details(value):
            return _entries(value.get("children"), source, has_objects)
        return [Entry(str(name).strip(), below=((inner, Reason.TAXONOMY),)) for name, inner in value.items()]
    if any(isinstance(item, list | tuple) for item in value):
        raise InputError(f"{source.name} has a list directly inside a list. Give the inner one a name.")
    items = sorted(value) if isinstance(value, set | frozenset) else value
    return [entry for item in items for entry in _entries(item, source, has_objects)]


def _is_details(value: Any) -> bool:
    """Whether a mapping tells more about the name above it, as in `dog: {description: ..., children: [...]}`."""
    if not isinstance(value, Mapping):
        return False
    plain = [_key(field) for field, inner in value.items() if inner and not _is_collection(inner)]
    has_children = _is_collection(value.get("children")) and (len(value) == 1 or bool(plain))
    return has_children or any(field in _DESCRIPTION_FIELDS for field in plain)


def _object(value: Any, source: Source) -> Entry | None:
    """The node that an object with a name or an id describes. The user's roles name its fields."""
    if not isinstance(value, Mapping):
        return None
    stated: dict[str, Any] = {}
    if source.options.roles:
        places = source.options.roles_among(list(map(str, value)), ("name", "id", "child"))
        stated = {role: list(value.values())[place] for place, role in places.items()}
    fields = _fields(value)
    name, node_id, description = (
        next((fields[field] for field in known if field in fields), None)
        for known in (_NAME_FIELDS, _ID_FIELDS, _DESCRIPTION_FIELDS)
    )
    name, node_id = stated.get("name", name), stated.get("id", node_id)
    if name is None and node_id is None:
        return None
    below = ((stated["child"], Reason.TAXONOMY),) if "child" in stated else _below(value)
    return Entry(str(name or node_id or ""), None if node_id is None else str(node_id), below, description or "")


def _below(record: Mapping[Any, Any]) -> tuple[tuple[Any, Reason], ...]:
    """The fields of children: those so named, or else those that list more objects."""
    named = tuple(
        (value, _CHILD_FIELDS[_key(field)]) for field, value in record.items() if _key(field) in _CHILD_FIELDS
    )
    return named or tuple(
        (value, Reason.TAXONOMY)
        for field, value in record.items()
        if _lists_objects(value) and _key(field) not in _NOT_CHILD_FIELDS
    )


def _check_names(collection: Any, source: Source) -> None:
    """Refuse objects whose fields we don't know, which would otherwise become nodes."""
    items = list(collection.values() if isinstance(collection, Mapping) else collection)
    are_branches = isinstance(collection, Mapping) and any(map(_is_details, items))
    if _share_plain_fields(items) and not (are_branches or _object(items[0], source)):
        raise InputError(
            f"{source.name} has objects with the fields {some(items[0], 8)}, and none is known to be a name. "
            "Pass --role FIELD=name, and --role FIELD=child for the children."
        )


def _share_plain_fields(items: list[Any]) -> bool:
    """Whether several mappings all have a plain value under one key, as objects do and branches don't."""
    if len(items) < 2 or not all(isinstance(item, Mapping) for item in items):
        return False
    plain = [{field for field, value in item.items() if value and not _is_collection(value)} for item in items[:50]]
    return bool(set.intersection(*plain))


def _holds_objects(record: Mapping[Any, Any]) -> bool:
    return any(_lists_objects(value) or isinstance(value, Mapping) for value, _ in _below(record))


def _lists_objects(value: Any) -> bool:
    return isinstance(value, list) and any(isinstance(item, Mapping) for item in value)


def _is_collection(value: Any) -> bool:
    return not isinstance(value, str) and isinstance(value, Mapping | list | tuple | set | frozenset)


def _fields(value: Any) -> dict[str, str]:
    """An object's plain fields, if any names or places it; so nothing for a mapping of names."""
    if not isinstance(value, Mapping):
        return {}
    plain = {
        _key(field): str(cell).strip() for field, cell in value.items() if cell is not None and not _is_collection(cell)
    }
    plain |= {"parent": ""} if value.get("parent", "") is None else {}  # a root
    return {} if plain.keys().isdisjoint((*_NAME_FIELDS, *_ID_FIELDS, *_PLACING_FIELDS)) else plain
