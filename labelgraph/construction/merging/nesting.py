"""Which merged nodes lie above which, and the layers that follow from that."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from labelgraph.construction.merging.identity import Node
from labelgraph.errors import InputError, some
from labelgraph.graph import LabelGraph
from labelgraph.graph.structure import mask
from labelgraph.wordnet.database import WordNet


def kinds(nodes: Sequence[Node], graphs: Sequence[LabelGraph], wordnet: WordNet) -> csr_array:
    """Nodes × nodes: the more general labels and WordNet concepts that WordNet puts above each label.

    Between two nodes of one source, its taxonomy or its exclusions stand. So does a bare list, unless the general
    label also bears on another source: COCO's annotators don't call a donut a cake.
    """
    shape = len(nodes), len(wordnet)
    heads = {n: node.surest.synsets[0] for n, node in enumerate(nodes) if node.first.is_label and node.surest.synsets}
    may_be_general = (n for n, node in enumerate(nodes) if node.first.is_label or node.first.is_wordnet_concept)
    exact = {n: synset for n in may_be_general if (synset := nodes[n].surest.exact_synset) is not None}
    lineage = mask(list(heads), list(heads.values()), shape) @ wordnet.lineage.astype(bool)
    lower, upper = (lineage @ mask(list(exact), list(exact.values()), shape).T).nonzero()
    is_silent = [not graph.exclusive and "taxonomy" not in graph.provenance.get("recipe", {}) for graph in graphs]

    pairs = [(n, m) for n, m in zip(lower.tolist(), upper.tolist(), strict=True) if exact.get(n) != exact[m]]
    spanning = {general for label, general in pairs if len(nodes[label].sources | nodes[general].sources) > 1}

    def is_new(label: int, general: int) -> bool:
        shared = nodes[label].sources & nodes[general].sources
        if not nodes[general].first.is_label:
            return not shared
        return general in spanning and all(is_silent[source] for source in shared)

    kept = np.array([pair for pair in pairs if is_new(*pair)], int).reshape(-1, 2)
    return mask(kept[:, 0], kept[:, 1], (len(nodes),) * 2)


def without_cycles(added: csr_array, stated: csr_array, names: Sequence[str]) -> csr_array:
    """`added` without the steps that run against the sources' own. Both are nodes × the nodes above them."""
    _, component = connected_components(stated, connection="strong")
    if len(circle := np.flatnonzero(np.bincount(component)[component] > 1)):
        raise InputError(
            f"The sources disagree on which is more general: {some(names[node] for node in circle.tolist())}. "
            "Name one of these labels in `apart`, or take it out of `same`."
        )
    _, component = connected_components(stated + added, connection="strong")
    lower, upper = added.nonzero()
    kept = component[lower] != component[upper]
    return mask(lower[kept], upper[kept], added.shape)


def layers_of(
    steps: csr_array, is_label: NDArray[np.bool_], is_attribute: NDArray[np.bool_]
) -> dict[str, NDArray[np.int64]]:
    """Each layer's nodes, coarse to fine. The most specific labels share one layer, whatever their source.

    Args:
        steps: Nodes × the nodes that must lie above them.
    """
    lower, upper = steps.nonzero()
    heights = _raised(np.zeros(len(is_label), int), lower, upper)
    # Concepts get layers of their own above all labels, unless a taxonomy has some between its labels.
    is_between = (~is_label[lower] & is_label[upper]).any()
    heights[~is_label] = 1 if is_between else heights[is_label].max() + 1
    heights = np.where(is_attribute, -1, _raised(heights, lower, upper))
    layers: dict[str, NDArray[np.int64]] = {}
    counts = {"labels": 0, "general": 0, "concepts": 0, "attributes": 0}
    for height in np.unique(heights):
        nodes = np.flatnonzero(heights == height)
        kind = {-1: "attributes", 0: "labels"}.get(height, "general" if is_label[nodes].any() else "concepts")
        counts[kind] += 1
        layers[kind if counts[kind] == 1 else f"{kind}{counts[kind]}"] = nodes
    return dict(reversed(layers.items()))


def _raised(heights: NDArray[np.int64], lower: NDArray[np.int64], upper: NDArray[np.int64]) -> NDArray[np.int64]:
    while (heights[upper] <= heights[lower]).any():
        np.maximum.at(heights, upper, heights[lower] + 1)
    return heights
