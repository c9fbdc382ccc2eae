"""All metrics of a model on labelled data, for the labels and for each layer."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from labelgraph.errors import InputError, some
from labelgraph.graph import LabelGraph
from labelgraph.metrics.hierarchical import lineages, violation_counts
from labelgraph.metrics.tally import Tally
from labelgraph.progress import log
from labelgraph.readers.taxonomies.labels import Labels, read_labels
from labelgraph_models.data.samples import Samples
from labelgraph_models.data.sources import open_samples
from labelgraph_models.networks.base import LabelNetwork
from labelgraph_models.training.prediction import Scored, TrueLabels, scored
from labelgraph_models.training.preparation import backbone_of


def evaluate(
    model: LabelNetwork,
    data: Any,
    *,
    observe: str | Sequence[str] = (),
    close_labels: bool | None = None,
    only_labels: Labels | None = None,
    allow_seen: bool = False,
    **reading: Any,
) -> dict[str, Any]:
    """The metrics over `graph.labels`, the same under `layers` for each layer, and `per_label` AP.

    Args:
        data: A path, `(features, labels[, lengths])` or a torch `Dataset`. Where it marks test rows, only those.
        observe: Layers to take from the true labels. They are left out of the metrics.
        close_labels: A label turns on the labels above it too. Default: as in training.
        only_labels: Score only these labels.
        allow_seen: Accept rows that the graph learned its edges from.
        reading: `annotations`, `fps` or `split`, as in `open_samples`.
    """
    graph = model.graph
    split, layout = reading.pop("split", None), model.settings.get("layout")
    samples = open_samples(data, graph, backbone=backbone_of(model), layout=layout, **reading).for_scoring(split)
    layers = [list(graph.layers)[graph.layer_number(n)] for n in ([observe] if isinstance(observe, str) else observe)]
    if close_labels is None:
        close_labels = bool(model.settings.get("close_labels", samples.files[0].is_hierarchical))
    if not allow_seen:
        refuse_seen(graph, samples)
    if layers:
        log.info(f"Observed from the true labels, and left out of the metrics: {some(layers)}.")
    batches = scored(model, samples, true_labels=TrueLabels(model, layers, close_labels) if layers else None)
    return measured(graph, samples, batches, close_labels, layers, only_labels)


def refuse_seen(graph: LabelGraph, samples: Samples) -> None:
    if source := samples.learned_from(graph):
        raise InputError(
            f"The graph learned its edges from these rows of {samples.source} ({source}), so scores on them are too "
            "high. Evaluate on other rows, or pass --allow-seen."
        )


def node_targets(samples: Samples, part: Scored, turns_on: csr_array) -> csr_array:
    """Sparse targets for all nodes. A node is unknown where a member is, unless another turns it on."""
    if (part.lengths is not None) != samples.is_per_frame:
        scores, labels = ("frame", "sequence") if part.lengths is not None else ("sequence", "frame")
        raise InputError(
            f"The model scores each {scores}, but {samples.source} has labels for each {labels}. See `pool`."
        )
    y = samples.label_matrix(part.places)
    present = csr_array((y >= 0.5) @ turns_on)
    unknown = csr_array((np.isnan(y.data), y.indices, y.indptr), shape=y.shape) @ turns_on > present
    return csr_array(
        present.astype(np.float32)
        + csr_array((np.full(unknown.nnz, np.nan, np.float32), unknown.indices, unknown.indptr), shape=unknown.shape)
    )


def scored_columns(graph: LabelGraph, observed: Sequence[str]) -> np.ndarray:
    """The labels that are not observed."""
    columns = np.flatnonzero(~np.isin(graph.layer_of[graph.label_nodes], list(map(graph.layer_number, observed))))
    if not len(columns):
        raise InputError(f"With {some(observed)} observed, no label is left to predict.")
    return columns


def measured(
    graph: LabelGraph,
    samples: Samples,
    batches: Iterable[Scored],
    close_labels: bool,
    observed: Sequence[str] = (),
    only_labels: Labels | None = None,
    by_layer: bool = True,
) -> dict[str, Any]:
    columns = scored_columns(graph, observed)
    if only_labels is not None:
        columns = np.intersect1d(columns, graph.label_columns(read_labels(only_labels).names))
    nodes = graph.label_nodes[columns]
    whole = Tally((lineages(graph)[columns], graph.layer_of))
    layers = {
        layer: np.arange(len(graph.names))[graph.span(layer)]
        for layer in graph.layers
        if by_layer and layer not in observed
    }
    layers = {layer: own[~graph.is_label[own] | np.isin(own, nodes)] for layer, own in layers.items()}
    tallies = {
        layer: whole if np.array_equal(own, np.sort(nodes)) else Tally() for layer, own in layers.items() if len(own)
    }
    violations, turns_on = np.zeros(2), graph.turns_on(close_labels)
    for part in batches:
        targets = node_targets(samples, part, turns_on)
        videos = None if part.lengths is None else np.repeat(part.places, part.lengths)
        for tally, own in [(whole, nodes), *((t, layers[layer]) for layer, t in tallies.items() if t is not whole)]:
            tally.add(targets[:, own], part.scores.take(own, axis=1), videos)
        violations += violation_counts(part.scores, graph)
    result = whole.result()
    per_label = zip(nodes, whole.average_precisions().tolist(), whole.positives.tolist(), strict=True)
    return result | {
        "violations": violations[0] / violations[1] if violations[1] else None,
        "observed": list(observed),
        "layers": {layer: result if tally is whole else tally.result() for layer, tally in tallies.items()},
        "per_label": {
            graph.keys[node]: {"ap": ap if count else None, "positives": count} for node, ap, count in per_label
        },
    }
