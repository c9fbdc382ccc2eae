"""What a model takes from its training rows before the first step."""

import numpy as np
import torch

from labelgraph.progress import track
from labelgraph_models.data.samples import Samples
from labelgraph_models.inference.inputs import check_shape, frame_rows
from labelgraph_models.networks.network import LabelNetwork
from labelgraph_models.training.settings import Settings
from labelgraph_models.training.supervision import Supervision

Moments = tuple[torch.Tensor, torch.Tensor]


def feature_moments(samples: Samples) -> Moments:
    """The mean and deviation of each feature over real frames, without the missing values."""
    count, total, squares = torch.zeros(3, samples.width, dtype=torch.float64)
    shift = None
    for places in track(list(samples.batches()), "Measuring features"):
        x = frame_rows(samples, places)
        shift = x.nanmean(dim=0).nan_to_num() if shift is None else shift  # keeps the squares small
        x = x - shift
        count += (~x.isnan()).sum(dim=0)
        total += x.nansum(dim=0)
        squares += x.square_().nansum(dim=0)
    mean = total / count.clamp(min=1)
    return (mean + shift).float(), (squares / count.clamp(min=1) - mean**2).clamp(min=0).sqrt().float()


@torch.no_grad()
def prepare(model: LabelNetwork, rows: Supervision, settings: Settings, moments: Moments | None = None) -> None:
    """Fit the normalisation, and start each node at its frequency. A model that has trained before keeps both."""
    samples, normaliser = rows.samples, model.normaliser
    check_shape(model, samples)
    # A bias that has left zero means that the user trained the model in a loop of their own.
    is_new = not normaliser.is_fitted and (model.projection is None or not model.projection.bias.any())
    counts = rows.counts + (0.0 if is_new else model.sample_counts)
    model.record = {"layout": samples.layout, "counts": counts.tolist(), "trained_on": samples.checksums(model.graph)}
    model.settings = settings.stated()
    model.refiner = None  # it was fitted to the old weights
    model.options["single_label"] |= bool(settings.single_label)
    if model.messages is not None:
        model.messages.switch(
            model.options["messages"] == "dense" or (settings.use_edges is not False and settings.use_graph)
        )
    if not normaliser.is_fitted and model.backbone is None:
        mean, deviation = moments or feature_moments(samples)
        normaliser.mean.copy_(mean)
        normaliser.deviation.copy_(torch.where(deviation > 1e-6 * mean.abs(), deviation, 1))
        normaliser.kind = str(settings.normalise)
    normaliser.is_fitted = True
    if is_new and not model.paper:
        model.projection.bias.copy_(torch.from_numpy(_frequencies(rows)).logit())
        model.projection.weight.zero_()


def _frequencies(rows: Supervision) -> np.ndarray:
    """Coarse rows know only where a label is absent, so they would make it seem rare."""
    targets = rows.fine_targets
    known = np.where(rows.is_unverified, len(targets), targets.known_counts())
    return (targets.present().sum(axis=0) + 0.5) / (np.where(known > 0, known, len(rows)) + 1)
