"""Figures of a trained model. Each gathers arrays, and `labelgraph.views` draws them."""

from typing import Any

import numpy as np
import torch

from labelgraph.errors import InputError, some
from labelgraph.files import PathLike
from labelgraph.metrics import trade_off
from labelgraph.views import run_figures
from labelgraph.views.drawing import draw
from labelgraph.views.trade_off import draw_trade_off
from labelgraph_models.data.samples import Samples
from labelgraph_models.inference.answers import is_single_label, label_scores
from labelgraph_models.inference.evaluation import evaluate
from labelgraph_models.inference.inputs import samples_for
from labelgraph_models.inference.prediction import scored
from labelgraph_models.networks.introspection import edge_weights, messages_into
from labelgraph_models.networks.network import LabelNetwork


def weights(model: LabelNetwork, path: PathLike, label: str | None = None) -> None:
    """Each edge with the stronger of its two learned weights."""
    learned, edges = edge_weights(model), model.graph.edges
    there, back = learned[edges.source, edges.target], learned[edges.target, edges.source]
    draw(model.graph, path, label=label, weights=np.where(abs(there) >= abs(back), there, back))


def messages(
    model: LabelNetwork, data: Any, path: PathLike, sample: str | int = 0, label: str | None = None, **reading: Any
) -> None:
    one, graph = _one(model, data, sample, reading), model.graph
    scores = next(scored(model, one)).scores.mean(axis=0)
    node = graph.label_nodes[scores[graph.label_nodes].argmax()] if label is None else graph.node(label)
    effects = messages_into(model, _features(model, one)[0], graph.keys[node])
    run_figures.message_bars(dict(effects), f"{graph.keys[node]}: {scores[node]:.2f}, for sample {one.names[0]}", path)


def gain(model: LabelNetwork, baseline: LabelNetwork, data: Any, path: PathLike, **reading: Any) -> None:
    tables = (evaluate(network, data, **reading)["per_label"] for network in (model, baseline))
    ours, theirs = ({label: row["ap"] for label, row in table.items() if row["positives"]} for table in tables)
    run_figures.per_label_gain(ours, theirs, path)


def answers(model: LabelNetwork, data: Any, path: PathLike, split: str | None = None, **reading: Any) -> None:
    """What each precision costs in answers, with and without the graph."""
    samples = samples_for(model, data, **reading).for_scoring(split)
    targets, single_label = samples.annotations(), is_single_label(model) or None
    draw_trade_off(trade_off(targets, label_scores(model, samples), model.graph, single_label=single_label), path)


def timeline(model: LabelNetwork, data: Any, path: PathLike, sample: str | int = 0, **reading: Any) -> None:
    one = _one(model, data, sample, reading)
    part = next(scored(model, one))
    if part.lengths is None:
        raise InputError("A timeline needs a model that scores each frame, and a video.")
    truth = one.annotations().toarray()[:, model.graph.label_nodes] if one.is_per_frame else None
    scores = part.scores[:, model.graph.label_nodes]
    run_figures.timeline(scores, truth, model.graph.labels, one.names[0], reading.get("fps"), path)


def scenes(model: LabelNetwork, data: Any, path: PathLike, sample: str | int = 0, **reading: Any) -> None:
    one = _one(model, data, sample, reading)
    with torch.no_grad():
        output = model(_features(model, one), return_structure=True)
    run_figures.affinities(output.affinities[0].cpu().numpy(), output.segments[0], one.names[0], path)


def _one(model: LabelNetwork, data: Any, sample: str | int, reading: dict[str, Any]) -> Samples:
    split = reading.pop("split", None)
    samples = samples_for(model, data, **reading)
    samples = samples.for_scoring(split) if split else samples
    if str(sample) in samples.names:
        return samples[[samples.names.index(str(sample))]]
    if str(sample).isdecimal() and int(sample) < len(samples):
        return samples[[int(sample)]]
    raise InputError(f"{samples.source} has no sample {sample!r}. It has: {some(samples.names)}.")


def _features(model: LabelNetwork, one: Samples) -> torch.Tensor:
    return one.batch(np.zeros(1, int), labelled=False).features.to(model.normaliser.mean)
