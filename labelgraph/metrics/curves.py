"""What each precision costs in answers, with the graph and with the labels alone."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack

from labelgraph.errors import InputError
from labelgraph.graph import LabelGraph
from labelgraph.graph.annotations import Annotations
from labelgraph.graph.structure import mask
from labelgraph.metrics.answers import AnswerScores, judged_answers
from labelgraph.readers.samples.content.scores import Scores
from labelgraph.readers.samples.score_files import read_scored
from labelgraph.reasoning.calibration import Calibration
from labelgraph.reasoning.hierarchy import Hierarchy
from labelgraph.reasoning.pairs import Numbers
from labelgraph.reasoning.truth import Truth

PRECISIONS = (0.5, 0.55, 0.6, 0.65, 0.7, 0.75, 0.8, 0.83, 0.86, 0.88, 0.9, 0.92, 0.94, 0.95, 0.96, 0.97, 0.98, 0.99)
Curves = dict[str, dict[float, AnswerScores]]


def trade_off(
    targets: Any,
    scores: Any,
    graph: LabelGraph,
    precisions: Sequence[float] = PRECISIONS,
    *,
    single_label: bool | None = None,
    seed: int = 0,
) -> Curves:
    """`{"graph" or "labels only": {precision asked for: what the answers scored}}`.

    The rows are split at random, and each half is answered by a decider that is calibrated on the other.
    """
    scores, annotations = read_scored(scores, targets, graph)
    if len(scores) < 2:
        raise InputError("The trade-off needs rows to calibrate on and rows to answer. Give more than one.")
    hierarchy = Hierarchy(graph)
    truth = Truth(hierarchy, annotations)
    if single_label is None:
        single_label = graph.is_single_label or truth.has_one_label_a_row
    halves = [np.sort(half) for half in np.array_split(np.random.default_rng(seed).permutation(len(scores)), 2)]
    in_row_order = np.argsort(np.concatenate(halves[::-1]))

    def curve(own: Hierarchy, own_targets: Annotations, to_nodes: csr_array) -> dict[float, AnswerScores]:
        parts = [_answers(own, scores, own_targets, single_label, precisions, *rows) for rows in (halves, halves[::-1])]
        joined = (csr_array(vstack(answers))[in_row_order] @ to_nodes for answers in zip(*parts, strict=True))
        return {asked: judged_answers(truth, answers) for asked, answers in zip(precisions, joined, strict=True)}

    nodes, labels = np.arange(len(graph.names)), np.arange(len(graph.labels))
    flat = Hierarchy(LabelGraph({"labels": graph.labels}))
    return {
        "graph": curve(hierarchy, annotations, mask(nodes, nodes, (len(nodes),) * 2)),
        "labels only": curve(
            flat, truth.of_labels(closed=not single_label), mask(labels, graph.label_nodes, (len(labels), len(nodes)))
        ),
    }


def _answers(
    hierarchy: Hierarchy,
    scores: Scores,
    annotations: Annotations,
    single_label: bool,
    precisions: Sequence[float],
    calibrating: Numbers,
    answered: Numbers,
) -> list[csr_array]:
    calibration = Calibration.fit(hierarchy, scores.subset(calibrating), annotations[calibrating], single_label)
    offers = calibration.offers(hierarchy, scores.subset(answered))
    shape = len(answered), len(hierarchy.graph.names)
    return [offers.at(calibration.guarantee.tolerance(precision), shape) for precision in precisions]
