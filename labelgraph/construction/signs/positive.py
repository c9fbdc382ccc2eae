"""Positive edges, between each node and the few that are most related to it."""

import numpy as np
from numpy.typing import NDArray

from labelgraph.blocks import blocks
from labelgraph.construction.meanings.scoring import Scorer, meanings
from labelgraph.graph import LabelGraph
from labelgraph.graph.edges import Edges, Reason, best_of_each
from labelgraph.progress import track
from labelgraph.wordnet.measure import Pairs, Scores

MOST_POSITIVES_A_NODE = 5

_SHARE_OF_BEST = 0.85
_BLOCK_CELLS = 1 << 21
_MOST_WAITING = 1 << 19


def related_edges(graph: LabelGraph, layer: str, other: str, scorer: Scorer, threshold: float) -> Edges:
    """From each node of `layer` to its few best related nodes of `other`, which may be the same layer."""
    # Sorting settles ties the same way in any order of the labels.
    own, others = (sorted(range(len(graph.names))[graph.span(n)], key=graph.names.__getitem__) for n in (layer, other))
    nodes = np.array(own if layer == other else own + others)
    score_block = scorer.block_scorer(meanings(graph, nodes.tolist(), scorer.wordnet))
    best = _Best(len(nodes))
    for block in track(list(blocks(len(own), len(others), _BLOCK_CELLS)), "Scoring pairs"):
        if layer != other:
            best.add(*score_block(block, slice(len(own), len(nodes)), threshold))
            continue
        # Scores are symmetric, so each pair is scored once and counts for both its ends.
        row, column, score = score_block(block, slice(block.start, len(nodes)), threshold)
        once = row < column
        best.add(column[once], row[once], score[once])
        best.add(row[once], column[once], score[once])
    row, column, score = best.pairs()
    return Edges.join(Edges(nodes[row], nodes[column], 1, exact(score), Reason.RELATEDNESS))


class _Best:
    """Each node's few best pairs so far.

    In a list about one thing, all pairs pass the threshold. Only those near a node's very best then say anything.
    """

    def __init__(self, node_count: int) -> None:
        self._top, self._to_beat = np.zeros((2, node_count), np.float32)
        self._parts: list[Pairs] = []
        self._waiting = 0

    def add(self, row: NDArray[np.intp], column: NDArray[np.intp], score: Scores) -> None:
        np.maximum.at(self._top, row, score)
        near = np.flatnonzero((score >= _SHARE_OF_BEST * self._top[row]) & (score > self._to_beat[row]))
        self._parts.append((row[near], column[near], score[near]))
        self._waiting += len(near)
        if self._waiting > _MOST_WAITING:
            self._settle()

    def _settle(self) -> None:
        """Keep only the best pairs, so that memory follows the nodes even if all pairs pass."""
        self._parts, self._waiting = [self.pairs()], 0
        row, _, score = self._parts[0]
        is_last_place = np.arange(len(row)) - np.searchsorted(row, row) == MOST_POSITIVES_A_NODE - 1
        self._to_beat[row[is_last_place]] = score[is_last_place]

    def pairs(self) -> Pairs:
        row, column, score = map(np.concatenate, zip(*self._parts, strict=True))
        near = np.flatnonzero(score >= _SHARE_OF_BEST * self._top[row])
        kept = near[best_of_each(row[near], score[near], MOST_POSITIVES_A_NODE)]
        return row[kept], column[kept], score[kept]


def exact(scores: np.ndarray) -> np.ndarray:
    """Rounded float32 scores as the float64 numbers that print the same."""
    return scores.astype(np.float64).round(3)
