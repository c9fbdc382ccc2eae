"""What the page knows of a graph. Words and numbers are made here, so that they are those of `inspect`."""

from typing import Any

import numpy as np

from labelgraph.graph import LabelGraph
from labelgraph.graph.edges import Reason
from labelgraph.views.glossary import glossary
from labelgraph.views.hierarchy import grouping_edges, parents, shown_names
from labelgraph.views.page.review import review_content
from labelgraph.views.wording import DIRECTIONS, INDIRECT_MEMBERSHIP, group_title, number_text, reason_text


def page_content(graph: LabelGraph, weights: np.ndarray | None = None) -> dict[str, Any]:
    rows, concepts = graph.membership.nonzero()
    return {
        "layers": [{"name": layer, "size": len(names)} for layer, names in graph.layers.items()],
        "names": shown_names(graph),
        "plainNames": graph.readable_names,
        "keys": graph.keys,
        "ids": graph.ids,
        "labels": graph.label_nodes,
        "parents": parents(graph),
        "membership": {"labels": graph.label_nodes[rows], "concepts": concepts},
        "exclusive": graph.exclusive,
        "senses": _senses(graph),
        "synsets": glossary(graph, graph.senses.values()),
        "doubts": graph.doubts(),
        "wording": _wording(),
        "review": review_content(graph),
        **_edges(graph, weights),
    }


def _edges(graph: LabelGraph, weights: np.ndarray | None) -> dict[str, Any]:
    """The strongest first. A score is its place among the printed scores, which suits a slider on any scale."""
    order = np.argsort(-(graph.edges.score if weights is None else abs(weights)), kind="stable")
    edges = graph.edges[order]
    distinct, score_of = np.unique(edges.score, return_inverse=True)
    printed = [number_text(score) for score in distinct.tolist()]
    scores = sorted(set(printed), key=float)
    places = {text: place for place, text in enumerate(scores)}
    columns = {name: getattr(edges, name) for name in ("source", "target", "sign", "reason")}
    columns["isGrouping"] = np.isin(edges.pair_codes, grouping_edges(graph).pair_codes).astype(int)
    return {
        "edges": columns | {"score": np.array([places[text] for text in printed], int)[score_of]},
        "scores": scores,
        "weights": None if weights is None else [number_text(weight) for weight in weights[order].tolist()],
    }


def _senses(graph: LabelGraph) -> dict[int, list[Any]]:
    return {
        node: [sense.synsets, number_text(sense.confidence), sense.alternatives] for node, sense in graph.senses.items()
    }


def _wording() -> dict[str, Any]:
    groups = [
        {
            "direction": number - 1,
            "sign": sign,
            "title": group_title(direction, sign),
            "reasons": {int(reason): reason_text(reason, sign, direction) for reason in Reason},
        }
        for number, direction in enumerate(DIRECTIONS)
        for sign in (1, -1)
    ]
    return {"groups": groups, "reasons": {int(r): str(r) for r in Reason}, "indirect": INDIRECT_MEMBERSHIP}
