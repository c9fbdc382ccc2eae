"""A model's scores for any data."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from typing import Any, NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from labelgraph.errors import InputError
from labelgraph.progress import track
from labelgraph_models.data.samples import Batch, Rows, Samples
from labelgraph_models.inference.inputs import samples_for
from labelgraph_models.networks.catalogue import network_in
from labelgraph_models.networks.frames import real_frames
from labelgraph_models.networks.network import LabelNetwork
from labelgraph_models.networks.output import Output, Segments


class Scored(NamedTuple):
    """One batch, with a row for each sample or real frame."""

    places: Rows
    scores: NDArray[np.float32]
    """Probabilities for all nodes."""
    lengths: Rows | None
    """The rows of each sample, if they are frames."""
    segments: list[Segments] | None


def predict(
    model: nn.Module, data: Any, *, observed: Mapping[str, Any] | None = None, **reading: Any
) -> NDArray[np.float32]:
    """Probabilities over `graph.labels`: a row for each sample or, for a per-frame model, for each real frame.

    Args:
        data: A path, a frame, features, `(features, labels, lengths)` or a torch `Dataset`.
        observed: `{layer or node: a row for each sample}`: 1, 0, or NaN where unknown.
        reading: `split`, or `test=True` for the test rows; and the options of `samples_for`.
    """
    network = network_in(model)
    split, is_test = reading.pop("split", None), reading.pop("test", None)
    samples = samples_for(network, data, labelled=False, **reading)
    if split is not None or is_test is not None:
        samples = samples.for_training()[0] if split is None and not is_test else samples.for_scoring(split)
    parts = scored(network, samples, observed=observed)
    return np.concatenate([part.scores[:, network.graph.label_nodes] for part in parts])


def scored(
    model: LabelNetwork,
    samples: Samples,
    *,
    observed: Mapping[str, Any] | None = None,
    given_nodes: Rows | None = None,
    show_progress: bool = True,
) -> Iterator[Scored]:
    """`given_nodes` are observed from the samples' own targets."""
    columns = {name: np.asarray(values, np.float32) for name, values in (observed or {}).items()}
    for name, values in columns.items():
        if values.shape[:1] != (len(samples),):
            raise InputError(f"The observed {name} has the shape {values.shape}, but there are {len(samples)} samples.")
    is_given = given_nodes is not None and len(given_nodes) > 0
    batches = list(samples.batches(len(model.graph.names)))
    for places in track(batches, "Scoring") if show_progress else batches:
        batch = samples.batch(places, labelled=is_given).to(model.device)
        known = true_values(batch, given_nodes) if is_given else {n: v[places] for n, v in columns.items()} or None
        output = output_for(model, batch, known)
        scores = real_rows(model.probabilities(output), output.lengths).cpu().numpy()
        yield Scored(places, scores, None if output.lengths is None else output.lengths.cpu().numpy(), output.segments)


def output_for(model: LabelNetwork, batch: Batch, observed: Any = None) -> Output:
    """In eval mode, without gradients."""
    with torch.no_grad(), evaluating(model):
        return model(batch.features.to(model.normaliser.mean.dtype), batch.lengths, observed)


def true_values(batch: Batch, nodes: Rows | None) -> Tensor | None:
    """The batch's targets for these nodes, as observations."""
    if batch.targets is None or nodes is None or not len(nodes):
        return None
    known = torch.full_like(batch.targets, torch.nan)
    known[..., nodes.tolist()] = batch.targets[..., nodes.tolist()]
    return known


def real_rows(values: Tensor, lengths: Tensor | None) -> Tensor:
    """A row for each sample or, from (batch, time, ...) with `lengths`, for each real frame."""
    return values if lengths is None or values.ndim < 3 else values[real_frames(values, lengths)[..., 0]]


@contextmanager
def evaluating(model: nn.Module) -> Iterator[None]:
    was_training = model.training
    try:
        model.eval()
        yield
    finally:
        model.train(was_training)
