"""Answers as a table, and as a line of summary."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from labelgraph.graph import LabelGraph
from labelgraph.reasoning.decider import ranked_answers


def answer_rows(
    chances: csr_array, graph: LabelGraph, places: Iterable[Sequence[Any]], titles: Sequence[str] = ("sample",)
) -> Iterator[list[Any]]:
    """A header, then a row for each answer. A declined sample gets one row with no answer.

    `places` holds the cells that name each row of `chances`, under `titles`.
    """
    layers = list(graph.layers)
    yield [*titles, "answer", "layer", "probability"]
    for place, answers in zip(places, ranked_answers(chances), strict=True):
        if not answers:
            yield [*place, "", "", ""]
        for node, chance in answers:
            yield [*place, graph.keys[node], layers[graph.layer_of[node]], round(chance, 4)]


def answers_summary(answers: csr_array, graph: LabelGraph) -> str:
    samples, answered = answers.shape[0], np.count_nonzero(np.diff(answers.indptr))
    labels = np.count_nonzero(graph.is_label[answers.indices])
    given = f"{labels:,} labels and {answers.nnz - labels:,} concepts"
    return f"Answered {answered:,} of {samples:,} samples ({answered / max(samples, 1):.0%}), with {given}."
