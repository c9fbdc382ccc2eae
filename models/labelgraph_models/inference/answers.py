"""A trained model's node scores and answers, by way of the graph and the decider that `train` calibrated."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from scipy.sparse import csr_array, vstack
from torch import nn

from labelgraph.errors import InputError
from labelgraph.metrics.answers import judged_answers, judged_label_sets
from labelgraph.readers.samples.storage import Array, spooled
from labelgraph.reasoning.decider import Decider
from labelgraph.reasoning.node_scores import node_scores
from labelgraph.reasoning.truth import Truth
from labelgraph_models.data.samples import Samples
from labelgraph_models.inference.prediction import Scored, scored
from labelgraph_models.networks.catalogue import network_in
from labelgraph_models.networks.network import LabelNetwork

USUAL_PRECISION = 0.9
"""What `evaluate` asks for by default."""


def decider_of(model: nn.Module, precision: float | None = None) -> Decider:
    """The model's own decider. It takes the scores of `predict`."""
    network = network_in(model)
    if "decider" not in network.record:
        raise InputError(
            "This model has no decider: only `train` calibrates one, and only with validation rows. "
            "Train it again, or give its scores on held-out rows to `labelgraph decide`."
        )
    return Decider.from_state(network.graph, network.record["decider"]).with_precision(precision)


def is_single_label(model: LabelNetwork) -> bool:
    return bool(model.options["single_label"]) or model.graph.is_single_label


def label_scores(model: LabelNetwork, samples: Samples) -> Array:
    """Probabilities over `graph.labels`, in a file if they are many."""
    parts = scored(model, samples, show_progress=False)
    return spooled((part.scores.take(model.graph.label_nodes, axis=1) for part in parts), len(model.graph.labels))


def coherent(model: LabelNetwork, parts: Iterable[Scored], observed: Mapping[str, Any] | None) -> Iterator[Scored]:
    """The batches with `node_scores` in place of the network's own outputs for the nodes."""
    graph = model.graph
    for part in parts:
        known = observed and {
            name: _for_rows(values, part, is_layer=name in graph.layers or name == "labels")
            for name, values in observed.items()
        }
        labels = part.scores.take(graph.label_nodes, axis=1)
        yield part._replace(scores=node_scores(graph, labels, known or None, single_label=is_single_label(model)))


def _for_rows(values: np.ndarray, part: Scored, is_layer: bool) -> np.ndarray:
    """Observations of each sample, or of its padded frames, for each of the batch's rows."""
    own = values[part.places]
    if part.lengths is None:
        return own
    if own.ndim == 1 + is_layer:
        return own.repeat(part.lengths, axis=0)
    return own[np.arange(own.shape[1]) < part.lengths[:, None]]


class AnswerTally:
    """The answers and label sets for batches that pass by on their way to other metrics."""

    def __init__(self, model: LabelNetwork, precision: float | None) -> None:
        self._for_label_sets, self._for_answers = decider_of(model), decider_of(model)
        self._for_answers.precision = USUAL_PRECISION if precision is None else precision
        self._label_sets: list[csr_array] = []
        self._answers: list[csr_array] = []

    def watching(self, parts: Iterable[Scored]) -> Iterator[Scored]:
        for part in parts:
            labels = part.scores.take(self._for_answers.graph.label_nodes, axis=1)
            self._label_sets.append(self._for_label_sets.predict(labels))
            self._answers.append(self._for_answers.predict(labels))
            yield part

    def result(self, samples: Samples) -> dict[str, Any]:
        """Fractions, or None where undefined; and `shortfall`, which says why nothing is answered."""
        decider = self._for_answers
        truth = Truth(decider.hierarchy, samples.annotations())
        f1 = judged_label_sets(truth, vstack(self._label_sets))
        figures = judged_answers(truth, vstack(self._answers))._asdict()
        figures |= {"f1": f1.micro, "f1_by_sample": f1.by_sample}
        defined = {name: None if np.isnan(value) else value for name, value in figures.items()}
        return {"precision_asked": decider.precision, **defined, "shortfall": decider.shortfall}
