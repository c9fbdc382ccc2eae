"""What a graph holds, at a glance."""

from collections.abc import Mapping
from textwrap import shorten
from typing import Any

import numpy as np

from labelgraph.errors import some
from labelgraph.graph import LabelGraph
from labelgraph.graph.edges import Reason
from labelgraph.views.hierarchy import shown_names
from labelgraph.views.text import aligned, printable
from labelgraph.views.wording import number_text

_MASKS = ("V_p", "V_n", "H_p", "H_n")
_MOST_LISTED = 12
_GLOSS_WIDTH = 56


def summary(graph: LabelGraph) -> dict[str, Any]:
    """Counts and warnings as JSON data. An edge counts once, in its lower layer; V includes layer skips."""
    edges, senses, keys = graph.edges, graph.senses, graph.keys
    lower = graph.layer_of[edges.target]
    kinds = 2 * (graph.layer_of[edges.source] == lower) + (edges.sign < 0)
    counts = np.bincount(4 * lower + kinds, minlength=4 * len(graph.layers)).reshape(-1, 4).tolist()
    return {
        "layers": [
            {"name": layer, "nodes": len(names), "labels": int(graph.is_label[graph.span(layer)].sum())}
            | dict(zip(_MASKS, row, strict=True))
            for (layer, names), row in zip(graph.layers.items(), counts, strict=True)
        ],
        "labels": len(graph.labels),
        "ordered": graph.ordered,
        "edges": len(edges),
        "reasons": {str(Reason(code)): count for code, count in enumerate(np.bincount(edges.reason).tolist()) if count},
        "doubtful": [
            {
                "label": keys[n],
                "synset": senses[n].synsets[0],
                "confidence": senses[n].confidence,
                "gloss": senses[n].gloss,
            }
            for n in graph.doubts()
        ],
        "no_sense": [keys[node] for node, sense in senses.items() if graph.is_label[node] and not sense.synsets],
        "isolated": [keys[node] for node in graph.isolated_labels()],
        "recipe": graph.provenance.get("recipe", {}),
    }


def summary_text(graph: LabelGraph) -> str:
    facts, shown = summary(graph), dict(zip(graph.keys, shown_names(graph), strict=True))
    columns = ("nodes", "labels", *_MASKS)
    lines = [aligned([("layer", *columns), *([layer["name"], *map(layer.get, columns)] for layer in facts["layers"])])]
    lines.append("V counts edges to the layers above, and H those within a layer; _p are positive, _n negative.")
    reasons = ", ".join(f"{count:,} {reason}" for reason, count in facts["reasons"].items())
    lines += ["", f"{facts['edges']:,} edges{': ' if reasons else ''}{reasons}"]
    if doubtful := facts["doubtful"]:
        rows = [
            (doubt["label"], doubt["synset"], number_text(doubt["confidence"]), _start_of(doubt["gloss"]))
            for doubt in doubtful[:_MOST_LISTED]
        ]
        lines += [f"{len(doubtful):,} doubtful senses, the most important first (review with `labelgraph draw`):"]
        lines += [aligned(rows, "  ")]
    for key, title in (("no_sense", "No WordNet sense"), ("isolated", "Isolated labels")):
        if facts[key]:
            names = some((shown[name] for name in facts[key]), _MOST_LISTED)
            lines.append(f"{title} ({len(facts[key]):,}): {printable(names)}")
    if not graph.ordered:
        lines.append("The source gives the labels no order. To train on class numbers, build with --labels.")
    return "\n".join(lines)


def _start_of(gloss: str) -> str:
    return shorten(gloss, _GLOSS_WIDTH, placeholder="...")


def sweep_text(graphs: Mapping[float, LabelGraph]) -> str:
    """One row for each threshold."""
    rows: list[tuple[object, ...]] = [("threshold", "concepts", "positive", "negative", "ungrouped", "isolated")]
    for threshold, graph in graphs.items():
        counts = (~graph.is_label, graph.edges.sign > 0, graph.edges.sign < 0, np.diff(graph.membership.indptr) == 0)
        rows.append((f"{threshold:.2f}", *(int(flags.sum()) for flags in counts), len(graph.isolated_labels())))
    return aligned(rows)
