"""A model's scores for any data."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from labelgraph.errors import InputError
from labelgraph.progress import track
from labelgraph_models.data.samples import Batch, Rows, Samples
from labelgraph_models.data.sources import open_samples
from labelgraph_models.networks.base import LabelNetwork
from labelgraph_models.networks.logic import NodeTargets
from labelgraph_models.networks.pooling import real_frames
from labelgraph_models.training.preparation import backbone_of, check_features


class Scored(NamedTuple):
    """One batch, with a row for each sample or real frame."""

    places: Rows
    scores: NDArray[np.float32]
    """Probabilities for all nodes."""
    lengths: Rows | None
    """The rows of each sample, if they are frames."""
    segments: list[list[tuple[int, int]]] | None


class TrueLabels:
    """Observations taken from a batch's own targets."""

    def __init__(self, model: LabelNetwork, layers: Sequence[str], close_labels: bool) -> None:
        graph, device = model.graph, model.normaliser.mean.device
        self._node_targets = NodeTargets(graph, close_labels).to(device)
        self._label_nodes = model.graph.label_nodes.copy()
        self._is_observed = torch.tensor(np.isin(graph.layer_of, list(map(graph.layer_number, layers))), device=device)

    def __call__(self, batch: Batch) -> Tensor | None:
        if batch.targets is None or not self._is_observed.any():
            return None
        y = batch.targets.flatten(0, -2)[:, self._label_nodes]
        targets = self._node_targets(y, bool(y.sum().isnan())).unflatten(0, batch.targets.shape[:-1])
        return torch.where(self._is_observed, targets, torch.nan)


def predict(
    model: LabelNetwork, data: Any, *, observed: Mapping[str, Any] | None = None, **reading: Any
) -> NDArray[np.float32]:
    """Probabilities over `graph.labels`: a row for each sample or, for a per-frame model, for each real frame.

    Args:
        data: A path, features, `(features, labels, lengths)` or a torch `Dataset`.
        observed: `{layer or node: a row for each sample}`: 1, 0, or NaN where unknown.
        reading: `annotations`, `fps`, `split` or `test`, as in `open_samples`.
    """
    split, test = reading.pop("split", None), reading.pop("test", None)
    reading["layout"] = model.settings.get("layout")
    samples = open_samples(data, model.graph, backbone=backbone_of(model), labelled=False, **reading)
    samples = samples.for_scoring(split) if split or test else samples
    return np.concatenate(
        [part.scores[:, model.graph.label_nodes] for part in scored(model, samples, observed=observed)]
    )


def scored(
    model: LabelNetwork,
    samples: Samples,
    *,
    observed: Mapping[str, Any] | None = None,
    true_labels: TrueLabels | None = None,
    show_progress: bool = True,
) -> Iterator[Scored]:
    check_features(model, samples)
    like, was_training = model.normaliser.mean, model.training
    columns = {key: np.asarray(values, np.float32) for key, values in (observed or {}).items()}
    for key, values in columns.items():
        if values.shape[:1] != (len(samples),):
            raise InputError(f"The observed {key} has the shape {values.shape}, but there are {len(samples)} samples.")
    wants = {"return_structure": True} if getattr(model, "encoder", None) else {}
    batches = list(samples.batches(len(model.graph.names)))
    try:
        model.eval()
        for places in track(batches, "Scoring") if show_progress else batches:
            batch = samples.batch(places, labelled=true_labels is not None).to(like.device)
            known = (
                true_labels(batch) if true_labels else {key: values[places] for key, values in columns.items()} or None
            )
            with torch.no_grad():
                output = model(batch.features.to(like.dtype), batch.lengths, known, **wants)
                scores = model.probabilities(output).cpu()
            lengths = None if output.lengths is None else output.lengths.cpu()
            rows = scores if lengths is None else scores[real_frames(scores, lengths)[..., 0]]
            yield Scored(places, rows.numpy(), None if lengths is None else lengths.numpy(), output.segments)
    finally:
        model.train(was_training)
