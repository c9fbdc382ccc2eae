"""What a model takes from its training rows before the first step, and the check of later data against that."""

import numpy as np
import torch

from labelgraph.errors import InputError
from labelgraph.progress import track
from labelgraph_models.data.samples import Samples
from labelgraph_models.networks.base import LabelNetwork
from labelgraph_models.networks.pooling import real_frames
from labelgraph_models.networks.sinn import ProbabilityMessages
from labelgraph_models.training.settings import Settings

Moments = tuple[torch.Tensor, torch.Tensor]

_LARGEST_QUANTISED = 2.1


def feature_moments(samples: Samples) -> Moments:
    """The mean and deviation of each feature over real frames, without the missing values."""
    count, total, squares = torch.zeros(3, samples.width, dtype=torch.float64)
    shift = None
    for places in track(list(samples.batches()), "Measuring features"):
        x = _frames(samples, places)
        shift = x.nanmean(dim=0).nan_to_num() if shift is None else shift  # keeps the squares small
        x = x - shift
        count += (~x.isnan()).sum(dim=0)
        total += x.nansum(dim=0)
        squares += x.square_().nansum(dim=0)
    mean = total / count.clamp(min=1)
    return (mean + shift).float(), (squares / count.clamp(min=1) - mean**2).clamp(min=0).sqrt().float()


@torch.no_grad()
def prepare(model: LabelNetwork, samples: Samples, settings: Settings, moments: Moments | None = None) -> None:
    """Fit the normalisation, and start each node at its frequency. A model that has trained before keeps both."""
    normaliser, model.refiner = model.normaliser, None  # a refiner was fitted to the old weights
    model.options["single_label"] |= bool(settings.single_label)
    check_features(model, samples)
    model.settings = settings.stated()
    if settings.use_edges is False and isinstance(model.inference, ProbabilityMessages):
        model.inference.silence()
    if normaliser.is_fitted:
        return
    normaliser.is_fitted, normaliser.saw_bytes = True, samples.are_bytes
    if model.backbone is None:
        mean, deviation = moments or feature_moments(samples)
        normaliser.mean.copy_(mean)
        normaliser.deviation.copy_(torch.where(deviation > 1e-6 * mean.abs(), deviation, 1))
        normaliser.kind = str(settings.normalise)
    # A bias that has left zero means that the user trained the model in a loop of their own.
    if not model.paper and not model.projection.bias.any():
        targets = samples.present_nodes(model.graph, bool(settings.close_labels))
        counts = targets.sum(axis=0)
        model.projection.bias.copy_(torch.from_numpy((counts + 0.5) / (targets.shape[0] + 1)).logit())
        model.projection.weight.zero_()


def backbone_of(model: LabelNetwork) -> str | bool:
    """The name of the model's backbone, or else whether it has one."""
    return model.settings.get("backbone") or model.backbone is not None


def check_features(model: LabelNetwork, samples: Samples) -> None:
    """Refuse features that the model would misread, and let it fill those that the format marks as missing."""
    normaliser = model.normaliser
    if model.backbone is not None:
        return
    if samples.width != model.in_features:
        is_transposed = model.in_features in (len(samples), int(samples.lengths[0]))
        hint = " They seem transposed: samples and frames go in rows." if is_transposed else ""
        raise InputError(
            f"{samples.source} has {samples.width} features a row, but the model takes {model.in_features}.{hint}"
        )
    if model.needs_sequences and not samples.is_sequence:
        raise InputError(f"{type(model).__name__} takes sequences, but {samples.source} has one row a sample.")
    normaliser.fills_missing |= samples.files[0].has_missing
    if normaliser.is_fitted and normaliser.saw_bytes != samples.are_bytes:
        mean = _frames(samples, next(samples.batches())).nanmean(dim=0)
        # Counts and pixels are bytes too, and as floats lie far outside the range of quantised features.
        if max(mean.abs().max(), normaliser.mean.abs().max()) > _LARGEST_QUANTISED:
            raise InputError(
                f"The model was trained on {'bytes' if normaliser.saw_bytes else 'floats'}, and {samples.source} has "
                "another scale. A byte q stands for q * 4/255 + 4/512 - 2: store both sets in the same type."
            )


def _frames(samples: Samples, places: np.ndarray) -> torch.Tensor:
    x, _, lengths = samples.batch(places, labelled=False)
    return x if lengths is None else x[real_frames(x, lengths)[..., 0]]
