"""All metrics of a model on labelled data, for the labels and for each layer."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from torch import nn

from labelgraph.errors import InputError, some
from labelgraph.graph import LabelGraph
from labelgraph.metrics.hierarchical import lineages, violation_counts
from labelgraph.metrics.segments import SegmentTally
from labelgraph.metrics.tally import Tally
from labelgraph.progress import log
from labelgraph.readers.taxonomies.labels import Labels, read_labels
from labelgraph.reasoning.implied import implied
from labelgraph_models.data.samples import Rows, Samples
from labelgraph_models.inference.answers import AnswerTally
from labelgraph_models.inference.inputs import samples_for
from labelgraph_models.inference.prediction import Scored, scored
from labelgraph_models.networks.catalogue import network_in
from labelgraph_models.networks.network import LabelNetwork
from labelgraph_models.networks.observation import all_nodes_called


def evaluate(
    model: nn.Module,
    data: Any,
    *,
    split: str | None = None,
    observe: str | Sequence[str] = (),
    close_labels: bool | None = None,
    only_labels: Labels | None = None,
    precision: float | None = None,
    allow_seen: bool = False,
    **reading: Any,
) -> dict[str, Any]:
    """The metrics over the labels that the data speaks of, the same under `layers` for each layer, and `per_label` AP.

    Files with different vocabularies are also scored each in its own, under `data_sets`.

    Args:
        data: A path, a frame, `(features, labels[, lengths])` or a torch `Dataset`.
        split: The rows to score. Default: the test rows, where the data marks any.
        observe: Layers or nodes to take from the true labels. They are left out of the metrics.
        close_labels: A label turns on the labels above it too. Default: as in training.
        only_labels: Score only these labels.
        precision: That of the `answers`, which a model from `train` reports. Default: 0.9.
        allow_seen: Accept rows that the graph learned its edges from.
        reading: The options of `samples_for`.
    """
    network = network_in(model)
    graph, settings = network.graph, network.settings
    stated = samples_for(network, data, **reading).for_scoring(split)
    if not allow_seen:
        refuse_seen(graph, stated)
    if close_labels is None:
        close_labels = bool(settings.get("close_labels", stated.is_hierarchical))
    samples = with_implied(stated, graph, close_labels=close_labels, coarse_labels=bool(settings.get("coarse_labels")))
    observe = [observe] if isinstance(observe, str) else list(observe)
    observed = all_nodes_called(graph, observe)
    if observe:
        log.info(f"Observed from the true labels, and left out of the metrics: {some(observe)}.")
    wanted = scored_labels(graph, observed)
    if only_labels is not None:
        wanted = wanted[np.isin(wanted, graph.label_nodes[graph.label_columns(read_labels(only_labels).names)])]

    answers = _answer_tally(network, precision, scores_all_labels=not observe and only_labels is None)

    def result_for(rows: Rows, vocabulary: Rows, answers: AnswerTally | None = None) -> dict[str, Any]:
        part = replace(samples, rows=rows)
        batches = scored(network, part, given_nodes=observed)
        return measured(graph, part, answers.watching(batches) if answers else batches, vocabulary, observed)

    vocabularies = [(part, spoken_of(graph, part, wanted)) for part in stated.by_file()]
    result = result_for(samples.rows, spoken_of(graph, stated, wanted), answers) | {"observed": observe}
    result["answers"] = answers and answers.result(samples)
    if len({vocabulary.tobytes() for _, vocabulary in vocabularies}) > 1:
        result["data_sets"] = {part.own_source: result_for(part.rows, nodes) for part, nodes in vocabularies}
    result["training_rows"] = stated.learned_from(graph, network.record.get("trained_on", [])) is not None
    if result["training_rows"]:
        log.warning(f"The model was trained on these rows of {stated.source}, so it will do worse on new data.")
    return result


def _answer_tally(network: LabelNetwork, precision: float | None, scores_all_labels: bool) -> AnswerTally | None:
    if precision is not None and not scores_all_labels:
        raise InputError("Answers range over all labels, so --precision can't go with --observe or --only-labels.")
    is_wanted = precision is not None or (scores_all_labels and "decider" in network.record)
    return AnswerTally(network, precision) if is_wanted else None


def with_implied(samples: Samples, graph: LabelGraph, **reading: bool) -> Samples:
    samples.annotations(slice(0))  # refuses data without labels
    assert samples.targets is not None
    return replace(samples, targets=implied(graph, samples.targets, **reading))


def refuse_seen(graph: LabelGraph, samples: Samples) -> None:
    if source := samples.learned_from(graph):
        raise InputError(
            f"The graph learned its edges from these rows of {samples.source} ({source}), so scores on them are too "
            "high. Evaluate on other rows, or pass --allow-seen."
        )


def scored_labels(graph: LabelGraph, observed: Rows) -> Rows:
    """The nodes of the labels that are not observed, in the labels' order."""
    nodes = graph.label_nodes[~np.isin(graph.label_nodes, observed)]
    if not len(nodes):
        raise InputError("Every label is observed, so none is left to predict.")
    return nodes


def spoken_of(graph: LabelGraph, stated: Samples, wanted: Rows) -> Rows:
    """The wanted labels that the data speaks of; or, if it speaks of no label, its concepts."""
    annotations = stated.annotations()
    known = annotations.known_counts()
    if not known[graph.label_nodes].any():
        return np.flatnonzero(known)
    if not known[wanted].any():
        raise InputError(f"{stated.source} says nothing of the labels that are to be scored.")
    if (known == annotations.present().sum(axis=0))[wanted].all() and (known[wanted] < len(annotations)).any():
        log.warning(f"{stated.source} marks no label as absent, so any ranking is perfect. Pass --absent blank.")
    return wanted[known[wanted] > 0]


def check_granularity(samples: Samples, part: Scored) -> None:
    if (part.lengths is not None) != samples.is_per_frame:
        scores, labels = ("frame", "sequence") if part.lengths is not None else ("sequence", "frame")
        raise InputError(
            f"The model scores each {scores}, but {samples.source} has labels for each {labels}. See `pool`."
        )


def measured(
    graph: LabelGraph, samples: Samples, parts: Iterable[Scored], nodes: Rows, observed: Rows
) -> dict[str, Any]:
    """The metrics over `nodes`. `samples` have their implied targets."""
    whole = Tally(_hierarchy(graph, nodes))
    is_scored = np.where(graph.is_label, np.isin(np.arange(len(graph.names)), nodes), True)
    is_scored[observed] = False
    layers = {layer: np.flatnonzero(is_scored & (graph.layer_of == n)) for n, layer in enumerate(graph.layers)}
    layers = {layer: own for layer, own in layers.items() if len(own)}
    others = {layer: Tally() for layer, own in layers.items() if not np.array_equal(own, np.sort(nodes))}
    violations = np.zeros(2)
    segments = SegmentTally([n for n, node in enumerate(nodes) if graph.names[node].lower() == "background"])
    has_one_class_a_frame = samples.is_per_frame
    for part in parts:
        check_granularity(samples, part)
        targets = samples.annotations(part.places).toarray()
        videos = None if part.lengths is None else np.repeat(part.places, part.lengths)
        for tally, own in [(whole, nodes), *((tally, layers[layer]) for layer, tally in others.items())]:
            tally.add(targets.take(own, axis=1), part.scores.take(own, axis=1), videos)
        violations += violation_counts(part.scores, graph)
        has_one_class_a_frame = has_one_class_a_frame and bool((targets[:, nodes].sum(axis=1) == 1).all())
        if has_one_class_a_frame and part.lengths is not None:
            classes = np.stack([targets[:, nodes].argmax(axis=1), part.scores[:, nodes].argmax(axis=1)])
            for true, predicted in np.split(classes, np.cumsum(part.lengths)[:-1], axis=1):
                segments.add(true, predicted)
    result = whole.result() | (segments.result() if has_one_class_a_frame else {})
    per_label = zip(nodes, whole.average_precisions().tolist(), whole.positives.tolist(), strict=True)
    return result | {
        "violations": violations[0] / violations[1] if violations[1] else None,
        "layers": {layer: others[layer].result() if layer in others else result for layer in layers},
        "per_label": {
            graph.keys[node]: {"ap": ap if count else None, "positives": count} for node, ap, count in per_label
        },
    }


def _hierarchy(graph: LabelGraph, nodes: Rows) -> tuple[Any, Rows] | None:
    if not graph.is_label[nodes].all():
        return None
    column_of = np.zeros(len(graph.names), int)
    column_of[graph.label_nodes] = np.arange(len(graph.labels))
    return lineages(graph)[column_of[nodes]], graph.layer_of
