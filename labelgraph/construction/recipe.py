"""Recipes: one YAML file, or one mapping, that says how a graph is made from its sources."""

import os
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from labelgraph.construction.edits import edited
from labelgraph.construction.provenance import recorded
from labelgraph.construction.recipe_file import LEARNING, WORDNET, Recipe, read_recipe
from labelgraph.errors import InputError
from labelgraph.graph import LabelGraph
from labelgraph.graph.structure import corresponding_nodes
from labelgraph.progress import log
from labelgraph.readers.reading import OPTION_NAMES, ReadOptions
from labelgraph.readers.taxonomies.labels import labels_of_annotations, read_labels

Settings = Mapping[str, Any]

# A setting has no effect without the one that it belongs to.
_BELONGS_TO = {"layers": "taxonomy", "attribute_names": "attributes", "same": "merge", "apart": "merge"}
_BELONGS_TO |= dict.fromkeys(LEARNING, "annotations")


def from_recipe(recipe: Recipe = None, **changes: Any) -> LabelGraph:
    """Run a recipe: a YAML file, the name of a shipped one, or a mapping. `changes` replace its settings.

    The steps run in this order: taxonomy, labels or merge; WordNet layers; more layers; attributes; learned edges;
    edits; node vectors. See docs/taxonomies.md.
    """
    settings = read_recipe(recipe, changes)
    for key, owner in _BELONGS_TO.items():
        if key in settings and owner not in settings:
            raise InputError(f"{key} has no use without {owner}. Pass --{owner} too, or leave it out.")
    options = ReadOptions.of(_some_of(settings, OPTION_NAMES))
    base, descriptions = _base(settings, options)
    graph = _with_wordnet_layers(base, settings) if "taxonomy" in settings else base
    for layer in settings.get("more_layers", []):
        graph = _with_layer(graph, layer, settings)
    if "attributes" in settings:
        from labelgraph.construction.attributes import add_attributes

        graph = add_attributes(graph, settings["attributes"], settings.get("attribute_names"))
    if "annotations" in settings:
        from labelgraph.construction.cooccurrence import learn_edges

        graph = learn_edges(graph, settings["annotations"], options=options, **_some_of(settings, LEARNING))
    options.check_obeyed()
    for edit in settings.get("edits", []):
        graph = edited(graph, edit, may_be_gone="senses" in settings)
    if settings.get("node_vectors"):
        from labelgraph.construction.vectors import with_vectors

        moved = corresponding_nodes(base, graph).tolist()
        kept: dict[str | int, str] = {moved[node]: text for node, text in descriptions.items() if moved[node] >= 0}
        graph = with_vectors(graph, kept, wordnet=settings.get("wordnet"))
    # The steps record their own settings, but each saw only its part of the senses.
    rest = _some_of(settings, ("senses", "merge", "more_layers", "edits", "node_vectors"))
    return recorded(graph, rest | options.given())


def _some_of(settings: Settings, keys: Iterable[str]) -> dict[str, Any]:
    return {key: settings[key] for key in keys if key in settings}


def _base(settings: Settings, options: ReadOptions) -> tuple[LabelGraph, dict[int, str]]:
    """The graph of the recipe's main source, and its nodes' descriptions."""
    if "merge" in settings:
        return _merged(settings), {}
    if "taxonomy" in settings:
        from labelgraph.construction.taxonomy import described_graph

        chosen = _some_of(settings, ("layers", "column", "exclusive"))
        return described_graph(settings["taxonomy"], settings.get("labels"), options, **chosen)
    if "labels" not in settings and "annotations" not in settings:
        raise InputError("A graph needs a source: --labels, --taxonomy, --annotations or --recipe.")
    from labelgraph.construction.from_names import build

    labels = settings["labels"] if "labels" in settings else labels_of_annotations(settings["annotations"], options)
    chosen = _some_of(settings, (*WORDNET, "column", "exclusive")) | {"senses": _senses_for(None, settings)}
    return build(labels, options=options, **chosen), {}


def _merged(settings: Settings) -> LabelGraph:
    from labelgraph.construction.merging import merge

    for key in settings.keys() & {"labels", "taxonomy", "column", "exclusive", *WORDNET} - {"wordnet"}:
        raise InputError(f"With merge, {key} belongs to one of its sources, as in `merge: [{{{key}: ...}}, ...]`.")
    if not isinstance(settings["merge"], list | tuple):
        raise InputError("merge takes a list: graph files, label lists, or recipes of their own.")
    shared = _some_of(settings, ("wordnet",))
    sources = [from_recipe(shared | dict(s)) if isinstance(s, Mapping) else s for s in settings["merge"]]
    return merge(sources, **_some_of(settings, ("same", "apart", "wordnet")))


def _with_wordnet_layers(graph: LabelGraph, settings: Settings) -> LabelGraph:
    """A taxonomy's graph, with any WordNet layers above it."""
    chosen = _some_of(settings, WORDNET)
    if not chosen.get("levels"):
        for key in sorted(chosen.keys() - {"wordnet", "levels"}):
            raise InputError(f"With a taxonomy, {key} is for WordNet layers above it: add --levels 1.")
        return graph
    from labelgraph.construction.from_names import build

    return build(graph, **chosen | {"senses": _senses_for(None, settings)}, **_some_of(settings, ("exclusive",)))


def _with_layer(graph: LabelGraph, layer: Settings, settings: Settings) -> LabelGraph:
    """One more vocabulary as a layer of labels, tied to its neighbour by relatedness."""
    from labelgraph.construction.from_names import add_label_layer

    if _is_left_out(layer):
        log.warning(f"There is no {layer['labels']}, so the layer {layer['name']!r} is left out.")
        return graph
    chosen = _some_of(settings, ("threshold", "measure", "vectors", "ic", "wordnet"))
    chosen["senses"] = _senses_for(layer, settings)
    return add_label_layer(graph, layer["name"], layer["labels"], on_top=layer.get("place") == "above", **chosen)


def _is_left_out(layer: Settings) -> bool:
    has_known_keys = {"name", "labels"} <= layer.keys() <= {"name", "labels", "place", "optional"}
    if not has_known_keys or layer.get("place", "below") not in ("above", "below"):
        raise InputError("Each of more_layers has a name and labels, and may have a place (above, below) and optional.")
    is_missing = isinstance(layer["labels"], str | os.PathLike) and not Path(layer["labels"]).exists()
    return is_missing and bool(layer.get("optional"))


def _senses_for(layer: Settings | None, settings: Settings) -> Any:
    """The part of the recipe's senses that concerns one of `more_layers` or, with None, the rest."""
    senses = settings.get("senses")
    if not (isinstance(senses, Mapping) and "more_layers" in settings):
        return None if layer else senses
    if layer:
        own = _labels_by_key(layer)
        return {own[key]: synsets for key, synsets in senses.items() if key in own}
    taken = {key for other in settings["more_layers"] if not _is_left_out(other) for key in _labels_by_key(other)}
    return {key.removesuffix(" (labels)"): synsets for key, synsets in senses.items() if key not in taken}


def _labels_by_key(layer: Settings) -> dict[str, str]:
    names = read_labels(layer["labels"]).names
    return {key: name for name in names for key in (name, f"{name} ({layer['name']})")}
