"""Recipes: one YAML file, or one mapping, that says how a graph is made from its sources."""

import os
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from labelgraph.construction.edits import edited
from labelgraph.construction.provenance import FILE_KEYS, recorded
from labelgraph.errors import InputError, did_you_mean, some
from labelgraph.files import SHIPPED, PathLike
from labelgraph.graph import LabelGraph
from labelgraph.progress import log
from labelgraph.readers.taxonomies.labels import read_labels
from labelgraph.readers.text.documents import boolean, read_document

# Each step's settings, with the type that their text stands for.
_WORDNET = {"threshold": float, "measure": str, "senses": object, "pos": str, "levels": int, "max_concepts": int}
_WORDNET |= {"literal": bool, "extend": object, "vectors": object, "ic": object, "wordnet": object}
_LEARNING = {"per_node": int, "false_discovery_rate": float, "close_labels": bool, "split": str}
_SETTINGS: dict[str, type] = {
    **dict.fromkeys(("labels", "taxonomy", "layers", "attributes", "attribute_names", "annotations"), object),
    **dict.fromkeys(("more_layers", "edits"), list),
    **{"column": str, "exclusive": bool, "node_vectors": bool},
    **_WORDNET,
    **_LEARNING,
}


def from_recipe(recipe: PathLike | Mapping[str, Any] | None = None, **changes: Any) -> LabelGraph:
    """Run a recipe: a YAML file, the name of a shipped one, or a mapping. `changes` replace its settings.

    The steps run in this order: taxonomy or labels, WordNet layers, more layers, attributes, learned
    edges, edits. See docs/taxonomies.md.
    """
    settings = read_recipe(recipe) | {key: value for key, value in changes.items() if value is not None}
    for key in settings.keys() - _SETTINGS.keys():
        raise InputError(f"A recipe has no setting {key!r}.{did_you_mean(key, _SETTINGS)}")
    if isinstance(recipe, str | os.PathLike):
        _check_files(recipe, {key: value for key, value in settings.items() if changes.get(key) is None})
    graph = _base(settings)
    for layer in settings.get("more_layers", []):
        graph = _with_layer(graph, layer, settings)
    if "attributes" in settings:
        from labelgraph.construction.attributes import add_attributes

        graph = add_attributes(graph, settings["attributes"], settings.get("attribute_names"))
    elif "attribute_names" in settings:
        raise InputError("--attribute-names needs the matrix too: --attributes.")
    if "annotations" in settings:
        from labelgraph.construction.cooccurrence import learn_edges

        graph = learn_edges(graph, settings["annotations"], **_some_of(settings, _LEARNING))
    for edit in settings.get("edits", []):
        graph = edited(graph, edit, may_be_gone="senses" in settings)
    if settings.get("node_vectors"):
        from labelgraph.construction.vectors import with_vectors

        graph = with_vectors(graph, wordnet=settings.get("wordnet"))
    return recorded(graph, _some_of(settings, ("more_layers", "edits", "node_vectors")))


def read_recipe(recipe: PathLike | Mapping[str, Any] | None) -> dict[str, Any]:
    """The settings, typed, with files found beside the recipe or else in the current folder."""
    if not isinstance(recipe, str | os.PathLike):
        return dict(recipe or {})
    path = Path(recipe)
    if not path.is_file():
        shipped = {file.stem: file for file in sorted(SHIPPED.glob("*.yaml"))}
        if str(recipe).removesuffix(".yaml") not in shipped:
            raise InputError(f"{recipe}: no such recipe. The shipped ones are: {some(shipped, 20)}.")
        path = shipped[path.stem]
    document = read_document(path)
    if not isinstance(document, Mapping):
        raise InputError(f"{path} is no recipe: that is a mapping such as `labels: classes.txt`.")
    settings = {key.lower().replace("-", "_"): value for key, value in document.items() if value is not None}
    return {key: _typed(key, value, path) for key, value in settings.items()}


def files_of(settings: Mapping[str, Any]) -> Iterator[Path]:
    """Every file that these settings name, at any depth."""
    for key, value in settings.items():
        for item in value if isinstance(value, list | tuple) else [value]:
            if isinstance(item, Mapping):
                yield from files_of(item)
            elif isinstance(item, os.PathLike) or (key in FILE_KEYS and isinstance(value, str)):
                yield Path(item)


def _check_files(recipe: PathLike, settings: Mapping[str, Any]) -> None:
    for key in ("labels", "taxonomy", "senses", "attributes", "attribute_names", "annotations"):
        for file in files_of({key: settings.get(key)}) if not isinstance(settings.get(key), Mapping) else ():
            if not (file.exists() or (SHIPPED / file).exists()):
                raise InputError(
                    f"{recipe} needs {file}, which is neither beside it nor in the current folder. "
                    f"Put the recipe beside it, or pass its path with --{key.replace('_', '-')}."
                )


def _typed(key: str, value: Any, recipe: Path) -> Any:
    kind = bool if key == "optional" else _SETTINGS.get(key, object)
    if key in FILE_KEYS and isinstance(value, str):
        beside = recipe.parent / Path(value).expanduser()
        return beside if beside.exists() else value
    if key == "annotations" and isinstance(value, list):
        return [Path(_typed(key, item, recipe)) for item in value]
    if kind is list:
        items = value if isinstance(value, list) else [value]
        if not all(isinstance(item, Mapping) for item in items):
            raise InputError(f"{recipe}: each entry of {key} is a mapping.")
        return [{k: _typed(k, v, recipe) for k, v in item.items()} for item in items]
    try:
        return boolean(value) if kind is bool else value if kind is object else kind(value)
    except (KeyError, ValueError, TypeError):
        raise InputError(f"{recipe}: {key} takes a {kind.__name__}, not {value!r}.") from None


def _some_of(settings: Mapping[str, Any], keys: Any) -> dict[str, Any]:
    return {key: settings[key] for key in keys if key in settings}


def _base(settings: Mapping[str, Any]) -> LabelGraph:
    wordnet, common = _some_of(settings, _WORDNET), _some_of(settings, ("column", "exclusive"))
    labels = settings.get("labels")
    if "senses" in wordnet:
        wordnet["senses"] = _senses_for(None, settings)
    if "taxonomy" in settings:
        from labelgraph.construction.taxonomy import from_taxonomy

        adds_layers = bool(wordnet.get("levels"))
        if not adds_layers and (unused := wordnet.keys() - {"wordnet", "levels"}):
            raise InputError(f"With a taxonomy, {min(unused)} is for WordNet layers above it: add --levels 1.")
        labels = from_taxonomy(settings["taxonomy"], labels, layers=settings.get("layers"), **common)
        if not adds_layers:
            return labels
    elif labels is None:
        raise InputError("A graph needs a source: --labels, --taxonomy or --recipe.")
    elif "layers" in settings:
        raise InputError("--layers names the columns of a --taxonomy. For a label list, use --column or --levels.")
    from labelgraph.construction.from_names import build

    return build(labels, **wordnet, **common)


def _senses_for(layer: Mapping[str, Any] | None, settings: Mapping[str, Any]) -> Any:
    """The part of the recipe's senses that concerns one of `more_layers` or, with None, the rest."""
    senses = settings.get("senses")
    if not (isinstance(senses, Mapping) and "more_layers" in settings):
        return None if layer else senses
    if layer:
        own = _labels_by_key(layer)
        return {own[key]: synsets for key, synsets in senses.items() if key in own}
    taken = {key for other in settings["more_layers"] if not _is_left_out(other) for key in _labels_by_key(other)}
    return {key.removesuffix(" (labels)"): synsets for key, synsets in senses.items() if key not in taken}


def _labels_by_key(layer: Mapping[str, Any]) -> dict[str, str]:
    names = read_labels(layer["labels"]).names
    return {key: name for name in names for key in (name, f"{name} ({layer['name']})")}


def _is_left_out(layer: Mapping[str, Any]) -> bool:
    if not {"name", "labels"} <= layer.keys() <= {"name", "labels", "place", "optional"}:
        raise InputError("Each of more_layers has a name and labels, and may have a place and optional.")
    return (
        bool(layer.get("optional")) and isinstance(layer["labels"], str | Path) and not Path(layer["labels"]).exists()
    )


def _with_layer(graph: LabelGraph, layer: Mapping[str, Any], settings: Mapping[str, Any]) -> LabelGraph:
    """One more vocabulary as a layer of labels, tied to its neighbour by relatedness."""
    from labelgraph.construction.from_names import add_label_layer

    if _is_left_out(layer):
        log.warning(f"There is no {layer['labels']}, so the layer {layer['name']!r} is left out.")
        return graph
    options = _some_of(settings, ("threshold", "measure", "vectors", "ic", "wordnet"))
    options["senses"] = _senses_for(layer, settings)
    return add_label_layer(graph, layer["name"], layer["labels"], on_top=layer.get("place") == "above", **options)
