"""The record of how a graph was made."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from labelgraph.graph import LabelGraph

FILE_KEYS = ("labels", "taxonomy", "senses", "vectors", "ic", "extend", "attributes", "attribute_names", "annotations")


def recorded(graph: LabelGraph, recipe: Mapping[str, Any], **facts: Any) -> LabelGraph:
    """The graph with these settings added to its recipe.

    Files are recorded by name alone, so the same input gives the same bytes in any folder. Objects that
    have no form in a recipe file are left out.
    """
    plain = {key: _plain(value, key in FILE_KEYS) for key, value in recipe.items()}
    if "labels" in plain and isinstance(recipe["labels"], list | tuple):  # the graph itself holds them
        del plain["labels"]
    provenance = graph.provenance | facts
    stated = {key: value for key, value in plain.items() if value is not None and value is not False}
    return graph.replace(provenance=provenance | {"recipe": provenance.get("recipe", {}) | stated})


def _plain(value: Any, is_file: bool) -> Any:
    if isinstance(value, os.PathLike) or (is_file and isinstance(value, str)):
        return Path(value).name
    if isinstance(value, Mapping):
        return {str(key): _plain(item, key in FILE_KEYS) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item, is_file) for item in value]
    return value if isinstance(value, str | int | float) else None
