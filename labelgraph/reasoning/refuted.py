"""The guessed edges that annotations speak against."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.special import pdtr

from labelgraph.blocks import blocks
from labelgraph.graph import LabelGraph
from labelgraph.graph.annotations import Annotations
from labelgraph.graph.edges import DECLARED, Edges, Reason
from labelgraph.reasoning.contradictions import guessed_exclusions
from labelgraph.reasoning.hierarchy import Hierarchy
from labelgraph.reasoning.implied import implied
from labelgraph.reasoning.truth import annotations_of

_LEAST_SAMPLES = 3
_SHARE_OF_CHANCE = 0.25
"""Two nodes that meet more often than this are no rivals; two that meet less often don't go together."""
_SIGNIFICANCE = 0.001
_BLOCK_CELLS = 1 << 22


class RefutedEdge(NamedTuple):
    nodes: tuple[str, str]
    sign: int
    reason: Reason
    together: int
    """The samples that have both nodes."""
    expected: float
    """As many would by chance; or, for a parent and its child, by the edge."""

    def text(self) -> str:
        first, second = self.nodes
        claim = "exclude each other" if self.sign < 0 else "go together"
        counts = f"the samples with both are {self.together:,}, against {self.expected:,.0f} expected"
        return f"{first!r} and {second!r} were guessed to {claim} ({self.reason}), but {counts}"

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"nodes": list(self.nodes), "reason": str(self.reason)}


def refuted_edges(graph: LabelGraph, targets: Any) -> list[RefutedEdge]:
    """Guessed rivals that often meet, and guessed companions that seldom do; those with most evidence first."""
    annotations = implied(graph, annotations_of(targets, graph))
    has_several_labels = (np.diff(annotations.present()[:, graph.label_nodes].indptr) > 1).any()
    if graph.is_single_label or not has_several_labels:  # then no two labels meet, however alike they are
        return []
    guessed = ~np.isin(graph.edges.reason, (*DECLARED, Reason.CO_OCCURRENCE))
    positive = graph.edges[guessed & (graph.edges.sign > 0)]
    above = Hierarchy(graph).above
    is_a = np.asarray(above[positive.target, positive.source]) if len(positive) else np.zeros(0, bool)
    # A concept's annotations are made from its members', so they can't speak against its own members.
    edges = Edges.join(guessed_exclusions(graph), positive[~is_a | graph.is_label[positive.source]])
    is_a = np.isin(edges.pair_codes, positive[is_a].pair_codes)

    together, first, second, known = _counts(annotations, edges)
    expected = np.where(is_a, second, first * second / known.clip(1))
    is_often = (together >= _LEAST_SAMPLES) & (together >= _SHARE_OF_CHANCE * expected)
    is_seldom = (together < _SHARE_OF_CHANCE * expected) & (pdtr(together, expected) < _SIGNIFICANCE)
    refuted = np.flatnonzero(np.where(edges.sign < 0, is_often, is_seldom))
    refuted = refuted[np.argsort(-np.where(edges.sign < 0, together, expected - together)[refuted], kind="stable")]
    return [
        RefutedEdge(
            (graph.keys[edge.source], graph.keys[edge.target]), edge.sign, edge.reason, int(both), round(usual, 1)
        )
        for edge, both, usual in zip(edges[refuted], together[refuted], expected[refuted].tolist(), strict=True)
    ]


def _counts(annotations: Annotations, edges: Edges) -> np.ndarray:
    """For each edge, among the samples in which both ends are known: those with both, the source, the target; all."""
    if annotations.known_counts().min() == len(annotations):
        present = csr_array(annotations.present().T)
        together, each = present[edges.source].multiply(present[edges.target]).sum(axis=1), present.sum(axis=1)
        return np.stack([together, each[edges.source], each[edges.target], np.full(len(edges), len(annotations))])
    if not annotations.vocabularies.any():  # then only the stored values are known
        values = csr_array(annotations.values.T)
        stored = csr_array((~np.isnan(values.data), values.indices, values.indptr), shape=values.shape)
        present = csr_array(values >= 0.5)
        ends = [(present, present), (present, stored), (stored, present), (stored, stored)]
        return np.stack([source[edges.source].multiply(target[edges.target]).sum(axis=1) for source, target in ends])
    counts = np.zeros((4, len(edges)), int)
    for block in blocks(len(annotations), max(len(edges), annotations.values.shape[1]), _BLOCK_CELLS):
        values = annotations[block].toarray()
        holds, is_known = values >= 0.5, ~np.isnan(values)
        known = is_known[:, edges.source] & is_known[:, edges.target]
        first, second = holds[:, edges.source] & known, holds[:, edges.target] & known
        counts += np.count_nonzero([first & second, first, second, known], axis=1)
    return counts
