"""The interactive page: one HTML file that holds its style, its script and the graph."""

import json
from importlib.resources import files
from pathlib import Path

import numpy as np

from labelgraph.files import PathLike, written_whole
from labelgraph.graph import LabelGraph
from labelgraph.graph.edges import Reason
from labelgraph.views.layout import heights


def write_page(graph: LabelGraph, path: PathLike, label: str | None = None, weights: np.ndarray | None = None) -> None:
    edges, order = graph.edges, np.lexsort((heights(graph), graph.layer_of))
    content = {
        "title": Path(path).stem,
        "layers": [{"name": layer, "nodes": order[graph.span(layer)].tolist()} for layer in graph.layers],
        "names": graph.keys,
        "ids": graph.ids,
        "isolated": graph.isolated_labels().tolist(),
        "senses": {
            node: [sense.synsets, sense.gloss, sense.confidence, sense.is_doubtful, sense.alternatives]
            for node, sense in graph.senses.items()
        },
        "reasons": list(map(str, Reason)),
        "edges": {
            "source": edges.source,
            "target": edges.target,
            "sign": edges.sign,
            "score": edges.score.round(3),
            "reason": edges.reason,
        },
        "weights": None if weights is None else weights.astype(float).round(3),
        "start": None if label is None else graph.node(label),
    }
    # With no "<" in it, no name can close the script element.
    data = json.dumps(content, separators=(",", ":"), default=np.ndarray.tolist).replace("<", "\\u003c")
    page, style, script = (
        files(__package__).joinpath(f"page.{kind}").read_text("utf-8") for kind in ("html", "css", "js")
    )
    with written_whole(path) as draft:
        draft.write_text(
            page.replace("/*style*/", style).replace("/*script*/", script).replace("/*graph*/", data), "utf-8"
        )
