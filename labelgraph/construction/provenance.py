"""The record of how a graph was made, and the recipe that makes it again."""

import os
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from labelgraph.graph import LabelGraph
from labelgraph.readers.reading import OPTION_NAMES
from labelgraph.readers.taxonomies.documents.graph_yaml import graph_document

FILE_KEYS = (
    "labels", "taxonomy", "merge", "senses", "measure", "vectors", "ic", "extend", "attributes", "attribute_names",
    "annotations",
)  # fmt: skip
_NAME_LISTS = ("labels", "attribute_names")


def recorded(graph: LabelGraph, recipe: Mapping[str, Any], **facts: Any) -> LabelGraph:
    """The graph with these settings added to its recipe.

    Files are recorded by name alone, so the same input gives the same bytes in any folder. Sources that have no
    form in a recipe file, such as arrays, are listed under `from_memory` instead.
    """
    provenance = graph.provenance | facts
    stated = {
        key: value for key, value in recipe.items() if value is not None and (value is not False or key == "header")
    }
    if isinstance(stated.get("labels"), LabelGraph):  # it brings its own record
        del stated["labels"]
    from_memory = {key for key, value in stated.items() if key in FILE_KEYS and not _can_be_written(key, value)}
    earlier = set(provenance.pop("from_memory", [])) - stated.keys()
    provenance |= {"from_memory": sorted(from_memory | earlier)} if from_memory | earlier else {}
    plain = {key: _plain(key, value) for key, value in stated.items() if key not in from_memory}
    return graph.replace(provenance=provenance | {"recipe": provenance.get("recipe", {}) | plain})


def recipe_of(graph: LabelGraph) -> dict[str, Any]:
    """A recipe that builds this graph, as plain data, to which a review can add `senses` and `edits`.

    A label list and a sense table are written into it; other files are named. If the sources can't be read again,
    the graph itself is written in as the `taxonomy`. Only a recipe with `levels` takes `senses`.
    """
    provenance = graph.provenance
    recipe = provenance.get("recipe", {})
    is_from_names = "taxonomy" not in recipe and "merge" not in recipe
    lacks_source = (
        (is_from_names and not ("threshold" in recipe and "labels" in graph.layers))
        or ("learned_from" in provenance and "annotations" not in recipe)
        or set(provenance.get("from_memory", [])) - ({"labels"} if is_from_names else set())
    )
    if lacks_source or "extend" in recipe:
        return {"taxonomy": graph_document(graph)}
    # Where other files are read too, nothing tells which of the reading options were for the label file.
    shares_options = "annotations" in recipe and recipe.keys() & set(OPTION_NAMES)
    if is_from_names and not shares_options:
        span = graph.span("labels")
        recipe = {key: value for key, value in recipe.items() if key not in ("column", *OPTION_NAMES)}
        recipe["labels"] = _label_entries(graph.names[span], graph.ids[span])
    if isinstance(recipe.get("senses"), str):
        recipe["senses"] = _settled_senses(graph, recipe)
    return recipe


def _label_entries(names: Iterable[str], ids: Iterable[str | None]) -> list[Any]:
    entries = [{"name": name, "id": label_id} for name, label_id in zip(names, ids, strict=True)]
    return entries if any(entry["id"] for entry in entries) else [entry["name"] for entry in entries]


def _settled_senses(graph: LabelGraph, recipe: Mapping[str, Any]) -> dict[str, str]:
    """The senses that a table may have given: those that were not chosen among alternatives."""
    span = graph.span(recipe["levels"] if "taxonomy" in recipe else "labels")
    counts = Counter(graph.names[span])
    return {
        graph.keys[node] if counts[sense.label] > 1 else sense.label: " ".join(sense.synsets) or "none"
        for node, sense in graph.senses.items()
        if span.start <= node < span.stop and sense.confidence == 1 and not sense.alternatives
    }


def _can_be_written(key: str, value: Any) -> bool:
    if isinstance(value, list | tuple):
        return key in _NAME_LISTS or all(_is_entry(key, item) or _can_be_written(key, item) for item in value)
    return isinstance(value, str | os.PathLike) or (key == "senses" and isinstance(value, Mapping))


def _is_entry(key: str, item: Any) -> bool:
    """Whether this is a source to merge that is written in place: a recipe, or a list of names."""
    return key == "merge" and isinstance(item, Mapping | list | tuple)


def _plain(key: str, value: Any) -> Any:
    if isinstance(value, os.PathLike) or (key in FILE_KEYS and isinstance(value, str)):
        return Path(value).name
    if isinstance(value, Mapping):
        holds_settings = key in ("more_layers", "merge")
        return {str(name): _plain(name if holds_settings else "", item) for name, item in value.items()}
    if isinstance(value, list | tuple):
        are_names = [key in _NAME_LISTS or (key == "merge" and isinstance(item, list | tuple)) for item in value]
        return [_plain("" if is_name else key, item) for item, is_name in zip(value, are_names, strict=True)]
    return value if value is None or isinstance(value, str | int | float) else str(value)
