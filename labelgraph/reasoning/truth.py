"""Whether answers hold, by annotations that may be coarse or partial."""

from typing import Any

import numpy as np
from scipy.sparse import csr_array

from labelgraph.graph import LabelGraph
from labelgraph.graph.annotations import Annotations
from labelgraph.readers.samples.annotated import read_annotations
from labelgraph.reasoning.hierarchy import Hierarchy
from labelgraph.reasoning.implied import implied
from labelgraph.reasoning.pairs import Flags, Numbers, places_of, values_at
from labelgraph.reasoning.probabilities import Floats

_ENOUGH_FINE_ROWS = 50


def annotations_of(targets: Any, graph: LabelGraph) -> Annotations:
    """From a matrix, class numbers, names, a frame or a file."""
    annotations = read_annotations(targets, graph).annotations
    assert annotations is not None
    return annotations


class Truth:
    """A node holds if it is annotated, or lies above one that is.

    An unknown answer is left out only where that flatters nobody. Otherwise it counts as wrong. For one member can
    show that a concept holds, whereas it takes all of them to show that it doesn't.
    """

    def __init__(self, hierarchy: Hierarchy, annotations: Annotations) -> None:
        graph = hierarchy.graph
        self.hierarchy = hierarchy
        self._known = implied(graph, annotations)
        present = self._known.present()
        self._holds = csr_array(present @ hierarchy.implies)
        self.has_positives = present.nnz > 0
        self.labels = csr_array(present[:, graph.label_nodes])
        """Samples × labels: the annotated ones."""
        self._is_coarse = np.diff((self._holds > self.labels @ hierarchy.members.T).tocsr().indptr) > 0
        self.has_absences = annotations.known_counts().sum() > annotations.present().nnz
        """False where only positives are known. All else is then taken to be absent."""
        self.is_usable = self._usable_rows()
        """The rows to judge answers by."""

    def _usable_rows(self) -> Flags:
        """Not those that say nothing; nor the coarse ones, if there are enough others."""
        speaks = _known_in_each_row(self._known) > 0
        if not (self.has_absences or self.hierarchy.graph.is_single_label):
            speaks[:] = True
        is_fine = speaks & ~self._is_coarse
        return is_fine if is_fine.sum() >= min(_ENOUGH_FINE_ROWS, self._is_coarse.sum()) else speaks

    @property
    def has_one_label_a_row(self) -> bool:
        """Whether the rows that name labels name exactly one, and deny all others."""
        fine = np.flatnonzero(self.is_usable & ~self._is_coarse)
        known = self._known[fine].known_counts()[self.hierarchy.graph.label_nodes]
        names_one = (np.diff(self.labels.indptr)[fine] == 1).all()
        knows_all = (known == len(fine)).all()
        return bool(len(fine) and names_one and knows_all)

    def holds(self, rows: Numbers, nodes: Numbers) -> Floats:
        """1, 0, or NaN for an answer to leave out."""
        values = (places_of(rows, nodes, *self._holds.nonzero()) >= 0).astype(np.float32)
        if self.has_absences and not self.hierarchy.graph.is_single_label:
            is_unknown = np.isnan(values_at(self._known, rows, nodes))
            values[is_unknown & (self.hierarchy.sizes[nodes] == 1) & ~self._is_coarse[rows]] = np.nan
        values[~self.is_usable[rows]] = np.nan
        return values

    def annotated(self, rows: Numbers, nodes: Numbers) -> Floats:
        """Like `holds`, but a label counts only where it is annotated itself, as F1 has it."""
        values = values_at(self._known, rows, nodes)
        is_left_out = ~self.is_usable[rows] | (np.isnan(values) & self.has_absences)
        return np.where(is_left_out, np.float32(np.nan), values >= 0.5)

    def label_matrix(self, rows: Numbers) -> Floats:
        """`annotated` for all labels of some usable rows."""
        values = self._known[rows].toarray().take(self.hierarchy.graph.label_nodes, axis=1)
        return np.where(np.isnan(values) & self.has_absences, np.float32(np.nan), values >= 0.5)

    def of_labels(self, closed: bool) -> Annotations:
        """The annotations for a graph of the labels alone. If `closed`, a label is present wherever it holds."""
        nodes, known = self.hierarchy.graph.label_nodes, self._known
        stated = known.values[:, nodes].tocoo()
        rows, labels = (self._holds[:, nodes] if closed else self.labels).nonzero()
        rest = places_of(stated.row, stated.col, rows, labels) < 0
        places = np.r_[rows, stated.row[rest]], np.r_[labels, stated.col[rest]]
        values = csr_array((np.r_[np.ones(len(rows), np.float32), stated.data[rest]], places), shape=stated.shape)
        return Annotations(values, known.vocabularies[:, nodes], known.vocabulary_of)


def _known_in_each_row(annotations: Annotations) -> Numbers:
    stated, vocabularies = annotations.values.tocoo(), annotations.vocabularies
    changes = ~np.isnan(stated.data) - vocabularies[annotations.vocabulary_of[stated.row], stated.col].astype(int)
    return vocabularies.sum(axis=1)[annotations.vocabulary_of] + np.bincount(stated.row, changes, len(annotations))
