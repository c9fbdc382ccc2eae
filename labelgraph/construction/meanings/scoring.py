"""Relatedness between a graph's nodes: by a WordNet measure, or by the user's own scores."""

import os
from collections.abc import Callable, Iterable, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from labelgraph.blocks import blocks
from labelgraph.construction.senses import sense_of
from labelgraph.errors import InputError
from labelgraph.files import PathLike
from labelgraph.graph import LabelGraph
from labelgraph.graph.sense import Sense
from labelgraph.graph.structure import mask
from labelgraph.wordnet.database import WordNet
from labelgraph.wordnet.embedding import Embedding
from labelgraph.wordnet.measure import BlockScorer, Pairs, Scores, pairs_over
from labelgraph.wordnet.relatedness import make_measure

OwnScores = Callable[[list[str], list[str]], ArrayLike] | np.ndarray | Sequence[Sequence[float]]

_DECIMALS = 3
_NODES_A_BLOCK = 64
_STAND_IN_CONFIDENCE = 0.5


class Meaning(NamedTuple):
    name: str
    synsets: tuple[int, ...]
    label: int | None = None
    """The place in `graph.labels`, for a label."""


def meanings(graph: LabelGraph, nodes: Sequence[int], wordnet: WordNet) -> list[Meaning]:
    senses, column = graph.senses, {node: n for n, node in enumerate(graph.label_nodes.tolist())}
    keys = (senses[node].keys if node in senses else () for node in nodes)
    return [
        Meaning(graph.names[node], tuple(map(wordnet.synset, own)), column.get(node))
        for node, own in zip(nodes, keys, strict=True)
    ]


def synsets_of(groups: Sequence[Sequence[int]], wordnet: WordNet) -> csr_array:
    """Groups × synsets."""
    rows = [row for row, group in enumerate(groups) for _ in group]
    return mask(rows, [synset for group in groups for synset in group], (len(groups), len(wordnet)))


class Scorer:
    """`measure` is a name, a function from two lists of names to a matrix, or a labels × labels matrix.

    A matrix says nothing about concepts, so those are then scored by `gloss`.
    """

    def __init__(
        self, wordnet: WordNet, measure: str | OwnScores | None, vectors: Any = None, ic: PathLike | None = None
    ) -> None:
        self.wordnet = wordnet
        if isinstance(measure, str | os.PathLike) and str(measure).endswith(".npy"):
            measure = _read_matrix(measure)
        is_named = measure is None or isinstance(measure, str)
        self._measure = make_measure(measure if is_named else None, wordnet, vectors, ic)  # type: ignore[arg-type]
        self._function = measure if callable(measure) else None
        self._matrix = None if is_named or callable(measure) else np.asarray(measure, np.float32)
        self.usual_threshold = self._measure.usual_threshold

    def check_label_count(self, count: int) -> None:
        if self._matrix is not None:
            _checked(self._matrix, (count, count))

    def between(self, rows: Sequence[Meaning], columns: Sequence[Meaning] | None) -> Scores:
        """Rows × columns, or × all WordNet. Rounded, so that no machine's last bit changes a graph."""
        if self._function:
            names = [meaning.name for meaning in columns or self.as_meanings(range(len(self.wordnet)))]
            scores = _checked(self._function([row.name for row in rows], names), (len(rows), len(names)))
        elif self._matrix is not None and columns and self._is_in_matrix(rows, columns):
            own, others = (np.array([row.label for row in rows]), np.array([column.label for column in columns]))
            scores = np.maximum(self._matrix[np.ix_(own, others)], self._matrix[np.ix_(others, own)].T)
        else:
            groups = None if columns is None else [column.synsets for column in columns]
            scores = self._measure.best_between([row.synsets for row in rows], groups)
        return scores.round(_DECIMALS, out=scores)

    def block_scorer(self, nodes: Sequence[Meaning]) -> BlockScorer:
        """Finds the pairs among these nodes that have a positive score of at least some value."""

        def by_own_scores(rows: slice, columns: slice, least: float) -> Pairs:
            return pairs_over(self.between(nodes[rows], nodes[columns]), least)

        has_own = self._function or self._is_in_matrix(nodes, ())
        find = by_own_scores if has_own else self._measure.compound_scorer([node.synsets for node in nodes])

        def rounded(rows: slice, columns: slice, least: float) -> Pairs:
            row, column, scores = find(rows, columns, least)
            scores = scores.round(_DECIMALS)
            passed = (scores >= least) & (scores > 0)
            return row[passed] + rows.start, column[passed] + columns.start, scores[passed]

        return rounded

    def _is_in_matrix(self, rows: Sequence[Meaning], columns: Sequence[Meaning]) -> bool:
        return self._matrix is not None and all(node.label is not None for node in (*rows, *columns))

    def to_synsets(self, nodes: Sequence[Meaning], rows: np.ndarray, synsets: np.ndarray) -> Scores:
        """The score of each pair of a node and a synset. `rows` is sorted."""
        scores = np.empty(len(rows), np.float32)
        for first in range(0, len(nodes), _NODES_A_BLOCK):
            pairs = slice(*np.searchsorted(rows, [first, first + _NODES_A_BLOCK]))
            used, columns = np.unique(synsets[pairs], return_inverse=True)
            if len(used):
                block = self.between(nodes[first : first + _NODES_A_BLOCK], self.as_meanings(used.tolist()))
                scores[pairs] = block[rows[pairs] - first, columns]
        return scores

    def as_meanings(self, synsets: Iterable[int]) -> list[Meaning]:
        return [Meaning(self.wordnet.words(synset)[0].replace("_", " "), (synset,)) for synset in synsets]

    def placed(self, senses: Sequence[Sense]) -> list[Sense]:
        """With word vectors, a label that WordNet lacks takes the nearest synset as a doubtful stand-in."""
        senses = list(senses)
        lacking = [n for n, sense in enumerate(senses) if not sense.synsets and not sense.confidence]
        if isinstance(self._measure, Embedding):
            for block in blocks(len(lacking), len(self.wordnet)):
                closeness = (
                    self._measure.of_phrases([senses[n].label for n in lacking[block]]) @ self._measure.vectors.T
                )
                for n, row in zip(lacking[block], closeness, strict=True):
                    if row.max() > 0:
                        nearest = [int(row.argmax())]
                        senses[n] = sense_of(senses[n].label, nearest, self.wordnet, confidence=_STAND_IN_CONFIDENCE)
        return senses


def _checked(scores: ArrayLike, shape: tuple[int, int]) -> Scores:
    matrix = np.array(scores, np.float32)
    if matrix.shape != shape:
        raise InputError(f"The scores must be a matrix of shape {shape}, not {matrix.shape}.")
    if not np.isfinite(matrix).all():
        raise InputError("The scores hold NaN or infinity. Use 0 for an unknown score.")
    return matrix


def _read_matrix(path: PathLike) -> np.ndarray:
    try:
        return np.load(path)
    except (ValueError, EOFError) as error:
        raise InputError(f"{path} is not a numpy array of scores ({error}).") from None
