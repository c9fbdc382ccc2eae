"""The recipe to which the page adds a review, and the names under which it may add senses."""

import hashlib
import json
from collections import Counter
from collections.abc import Mapping
from typing import Any

from labelgraph.construction.provenance import FILE_KEYS, recipe_of
from labelgraph.graph import LabelGraph
from labelgraph.readers.text.decoding import folded


def review_content(graph: LabelGraph) -> dict[str, Any]:
    recipe = recipe_of(graph)
    senses, edits = recipe.get("senses", {}), recipe.get("edits", [])
    # As text, since JavaScript would reorder keys that look like numbers.
    others = [
        f"{json.dumps(key)}: {json.dumps(value, ensure_ascii=False)}"
        for key, value in recipe.items()
        if key not in ("senses", "edits")
    ]
    identity = json.dumps([graph.fingerprint, senses, edits])
    return {
        "id": hashlib.sha256(identity.encode()).hexdigest()[:16],
        "settings": others,
        "senses": list(senses.items()),
        "edits": edits,
        "senseKeys": _sense_keys(graph, recipe),
        "files": _files(recipe),
    }


def _files(recipe: Mapping[str, Any]) -> list[str]:
    """The files that `build` will read again."""
    sources = [recipe.get(key) for key in FILE_KEYS if key != "measure"]
    sources += [layer["labels"] for layer in recipe.get("more_layers", [])]
    for key in ("annotations", "merge"):
        if isinstance(recipe.get(key), list):
            sources += recipe[key]
    return [source for source in sources if isinstance(source, str)]


def _sense_keys(graph: LabelGraph, recipe: Mapping[str, Any]) -> dict[int, str]:
    """For each node whose sense can be chosen, its key in the recipe's `senses`."""
    if "levels" not in recipe:
        return {}
    if "taxonomy" in recipe:
        nodes = list(range(len(graph.names))[graph.span(recipe["levels"])])
    else:
        nodes = graph.label_nodes.tolist()
    counts = Counter(graph.names[node] for node in nodes)
    stated = recipe.get("senses", {})
    loosely_stated = {folded(key): key for key in stated if key not in counts}

    def key_of(node: int) -> str:
        key = graph.keys[node] if counts[graph.names[node]] > 1 else graph.names[node]
        # A new choice must replace an earlier one, however that spelled the label.
        return loosely_stated.get(folded(key)) or loosely_stated.get(folded(graph.ids[node] or key)) or key

    return {node: key_of(node) for node in nodes}
