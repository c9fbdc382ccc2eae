"""Metrics that use the graph: near misses count for more than wild ones."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from labelgraph.errors import InputError
from labelgraph.graph import LabelGraph
from labelgraph.graph.structure import mask
from labelgraph.metrics.ranked import Floats, Ranked, ratio


class HierarchicalScores(NamedTuple):
    precision: float
    recall: float
    f1: float

    @classmethod
    def of_counts(cls, shared: float, predicted: float, true: float) -> "HierarchicalScores":
        return cls(
            float(ratio(shared, predicted)), float(ratio(shared, true)), float(ratio(2 * shared, predicted + true))
        )


def hierarchical_scores(
    targets: Any, scores: Any, graph: LabelGraph, threshold: float | None = 0.5
) -> HierarchicalScores:
    """Precision, recall and F1, pooled, after adding their ancestors to both sets. None predicts the top label."""
    ranked = Ranked.by_sample(targets, scores)
    return HierarchicalScores.of_counts(*overlap_counts(ranked, lineages(graph, ranked), threshold))


def mistake_severity(targets: Any, scores: Any, graph: LabelGraph) -> float:
    """Over samples whose top label is wrong: the mean layers from a true label up to what both belong to."""
    ranked = Ranked.by_sample(targets, scores)
    return float(ratio(*severity_sums(ranked, lineages(graph, ranked), graph.layer_of)))


def violation_rate(node_scores: Any, graph: LabelGraph) -> float:
    """The share of pairs of sample and is-a edge in which the child scores above its parent."""
    return float(ratio(*violation_counts(np.asarray(node_scores), graph)))


def lineages(graph: LabelGraph, ranked: Ranked | None = None) -> csr_array:
    """Labels × nodes: each label and what it belongs to in the layers above it."""
    if ranked is not None and ranked.scores.shape[1] != len(graph.labels):
        raise InputError(f"The scores have {ranked.scores.shape[1]} columns, but the graph {len(graph.labels)} labels.")
    rows, nodes = graph.turns_on(close_labels=True).nonzero()
    is_above = graph.layer_of[nodes] <= graph.layer_of[graph.label_nodes[rows]]
    return mask(rows[is_above], nodes[is_above], graph.membership.shape)


def overlap_counts(ranked: Ranked, lineage: csr_array, threshold: float | None) -> Floats:
    shape = ranked.scores.shape
    chosen = ranked.scores >= (ranked.top(1) if threshold is None else threshold)
    true, predicted = mask(ranked.rows, ranked.columns, shape) @ lineage, csr_array(chosen) @ lineage
    return np.array([true.multiply(predicted).nnz, predicted.nnz, true.nnz], float)


def severity_sums(ranked: Ranked, lineage: csr_array, layer_of: np.ndarray) -> tuple[float, int]:
    """The summed severity of the mistakes, and their number."""
    depth = csr_array(lineage * (layer_of + 1))
    is_mistake = np.bincount(ranked.rows, ranked.above == 0, len(ranked.scores))[ranked.rows] == 0
    rows, true = ranked.rows[is_mistake], ranked.columns[is_mistake]
    if not len(rows):
        return 0.0, 0
    shared = depth[true].multiply(lineage[ranked.scores.argmax(axis=1)[rows]])
    heights = (depth[true].max(axis=1).toarray() - shared.max(axis=1).toarray()).clip(1)
    least = np.full(len(ranked.scores), np.inf)
    np.minimum.at(least, rows, heights)
    return float(least[least < np.inf].sum()), len(np.unique(rows))


def violation_counts(node_scores: np.ndarray, graph: LabelGraph) -> tuple[int, int]:
    if node_scores.shape[1:] != (len(graph.names),):
        raise InputError(f"Violations need scores for all {len(graph.names)} nodes, not {node_scores.shape}.")
    is_violated = node_scores.take(graph.is_a.target, axis=1) > node_scores.take(graph.is_a.source, axis=1)
    return int(np.count_nonzero(is_violated)), is_violated.size
