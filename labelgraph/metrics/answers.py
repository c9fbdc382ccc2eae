"""Metrics on a decider's answers: samples × `graph.names`, true where a node is given."""

from typing import Any, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from labelgraph.errors import InputError
from labelgraph.graph import LabelGraph
from labelgraph.metrics.ranked import mean_of_defined, ratio
from labelgraph.reasoning.hierarchy import Hierarchy
from labelgraph.reasoning.pairs import Numbers
from labelgraph.reasoning.truth import Truth, annotations_of


class AnswerScores(NamedTuple):
    precision: float
    """The share of the given answers that hold. NaN if none is given."""
    answered: float
    """The share of samples with an answer."""
    answered_right: float
    """The share of samples with an answer that holds."""
    information: float
    """That of a sample's right answers, as a mean over all samples. A label with none below it is worth 1."""


class F1Scores(NamedTuple):
    micro: float
    by_sample: float


def answer_scores(targets: Any, answers: Any, graph: LabelGraph) -> AnswerScores:
    """How often answers hold, how many samples get one, and how much they say.

    >>> import labelgraph as lg
    >>> graph = lg.from_taxonomy({"pet": ["dog", "cat"], "wild": ["fox", "owl"]})
    >>> pet_then_nothing = [[1, 0, 0, 0, 0, 0], [0, 0, 0, 0, 0, 0]]
    >>> answer_scores(["dog", "owl"], pet_then_nothing, graph)
    AnswerScores(precision=1.0, answered=0.5, answered_right=0.5, information=0.25)
    """
    return judged_answers(_truth(targets, graph), answers)


def f1_scores(targets: Any, answers: Any, graph: LabelGraph) -> F1Scores:
    """The F1 of label sets: pooled, and as a mean over the samples that have a true or a given label."""
    return judged_label_sets(_truth(targets, graph), answers)


def judged_answers(truth: Truth, answers: Any) -> AnswerScores:
    rows, nodes = _given(truth, answers)
    holds, samples = truth.holds(rows, nodes), truth.is_usable.sum()
    is_right = holds == 1
    totals = (
        len(np.unique(rows[truth.is_usable[rows]])),
        len(np.unique(rows[is_right])),
        truth.hierarchy.information[nodes[is_right]].sum(),
    )
    return AnswerScores(mean_of_defined(holds.astype(float)), *(float(ratio(total, samples)) for total in totals))


def judged_label_sets(truth: Truth, answers: Any) -> F1Scores:
    rows, nodes = _given(truth, answers)
    holds, count = truth.annotated(rows, nodes), len(truth.is_usable)
    shared = np.bincount(rows, holds == 1, count)
    sizes = np.bincount(rows, ~np.isnan(holds), count) + np.diff(truth.labels.indptr) * truth.is_usable
    return F1Scores(float(ratio(2 * shared.sum(), sizes.sum())), mean_of_defined(ratio(2 * shared, sizes)))


def _truth(targets: Any, graph: LabelGraph) -> Truth:
    return Truth(Hierarchy(graph), annotations_of(targets, graph))


def _given(truth: Truth, answers: Any) -> tuple[Numbers, Numbers]:
    answers, shape = csr_array(answers), (len(truth.is_usable), len(truth.hierarchy.graph.names))
    if answers.shape != shape:
        raise InputError(f"The answers must be samples × all nodes, {shape}, not {answers.shape}.")
    return answers.nonzero()
