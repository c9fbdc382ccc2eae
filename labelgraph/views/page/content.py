"""What the page knows of a graph. Words and numbers are made here, so that they are those of `inspect`."""

from typing import Any

import numpy as np

from labelgraph.errors import InputError, WordNetError
from labelgraph.graph import LabelGraph
from labelgraph.graph.edges import Reason
from labelgraph.progress import log
from labelgraph.views.hierarchy import parents, shown_names
from labelgraph.views.page.review import review_content
from labelgraph.views.wording import DIRECTIONS, INDIRECT_MEMBERSHIP, group_title, number_text, reason_text
from labelgraph.wordnet.database import open_wordnet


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
        "senses": _senses(graph),
        "synsets": _synsets(graph),
        "doubts": graph.doubts(),
        "wording": _wording(),
        "review": review_content(graph),
        **_edges(graph, weights),
    }


def _edges(graph: LabelGraph, weights: np.ndarray | None) -> dict[str, Any]:
    """The strongest first. A score is its place among the printed scores, which suits a slider on any scale."""
    order = np.argsort(-(graph.edges.score if weights is None else abs(weights)), kind="stable")
    edges = graph.edges[order]
    printed = [number_text(score) for score in edges.score.tolist()]
    scores = sorted(set(printed), key=float)
    places = {text: place for place, text in enumerate(scores)}
    columns = {name: getattr(edges, name) for name in ("source", "target", "sign", "reason")}
    return {
        "edges": columns | {"score": [places[text] for text in printed]},
        "scores": scores,
        "weights": None if weights is None else [number_text(weight) for weight in weights[order].tolist()],
    }


def _senses(graph: LabelGraph) -> dict[int, list[Any]]:
    return {
        node: [sense.synsets, sense.gloss, number_text(sense.confidence), sense.alternatives]
        for node, sense in graph.senses.items()
    }


def _synsets(graph: LabelGraph) -> dict[str, list[str]]:
    """`{synset: [its words, its gloss]}`. A graph stores no words, and only the glosses of the senses that won."""
    senses = graph.senses.values()
    alternatives = {name for sense in senses for name in sense.alternatives}
    names = alternatives.union(*(sense.synsets[:1] for sense in senses))
    if not names:
        return {}
    try:
        wordnet = open_wordnet()
    except WordNetError as error:
        log.warning(f"The page will lack synonyms and the glosses of alternatives. {error}")
        return {}
    described = {}
    for name in sorted(names):
        try:
            synset = wordnet.synset(name)
        except InputError:  # the graph was built with another WordNet
            continue
        words = ", ".join(wordnet.words(synset)).replace("_", " ")
        described[name] = [words, wordnet.definition(synset) if name in alternatives else ""]
    return described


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
