"""Opening data for a trained model, and refusing what it would misread."""

from typing import Any

import numpy as np
import torch

from labelgraph.errors import InputError
from labelgraph.readers.reading import OPTION_NAMES
from labelgraph_models.data.samples import Samples
from labelgraph_models.data.sources import open_samples
from labelgraph_models.networks.frames import real_frames
from labelgraph_models.networks.network import LabelNetwork

_MOST_CHECKED_CELLS, _MOST_CHECKED_ROWS = 1 << 20, 256
_ENOUGH_ROWS = 20
# In the training data's standard deviations: for the typical feature, and for any one.
_FAR_FOR_MOST, _FAR_FOR_ONE = 4.0, 25.0
_OTHER_SPREAD, _NO_SPREAD = 20.0, 1e-5


def take_reading(keywords: dict[str, Any]) -> dict[str, Any]:
    """Remove the keywords that say how files are read, and return them as those of `open_samples`."""
    options = {name: keywords.pop(name) for name in OPTION_NAMES if name in keywords}
    reading = {name: keywords.pop(name, None) for name in ("annotations", "fps", "options")}
    return reading | ({"options": options} if options and reading["options"] is None else {})


def samples_for(
    model: LabelNetwork, data: Any, *, labelled: bool = True, allow_shift: bool = False, **reading: Any
) -> Samples:
    """All rows of `data`, read as the model's training data was.

    Args:
        allow_shift: Accept features that lie far outside those of the training data.
        reading: `annotations`, `fps`, and the options for reading files.
    """
    arguments = take_reading(reading)
    if reading:
        raise InputError(f"There is no option {next(iter(reading))!r} for reading data.")
    layout, backbone = model.record.get("layout"), backbone_of(model)
    samples = open_samples(data, model.graph, layout=layout, backbone=backbone, labelled=labelled, **arguments)
    check_shape(model, samples)
    if not allow_shift:
        check_scale(model, samples)
    return samples


def backbone_of(model: LabelNetwork) -> str | bool:
    """The name of the model's backbone, or else whether it has one."""
    return model.settings.get("backbone") or model.backbone is not None


def check_shape(model: LabelNetwork, samples: Samples) -> None:
    """Also lets the model fill the features that the format marks as missing."""
    if model.backbone is not None:
        return
    if samples.width != model.in_features:
        is_transposed = model.in_features in (len(samples), int(samples.lengths[0]))
        hint = " They seem transposed: samples and frames go in rows." if is_transposed else ""
        raise InputError(
            f"{samples.source} has {samples.width} features a row, but the model takes {model.in_features}.{hint}"
        )
    if model.encoder.needs_sequences and not samples.is_sequence:
        raise InputError(f"{type(model).__name__} takes sequences, but {samples.source} has one row a sample.")
    model.normaliser.fills_missing |= samples.has_missing


def frame_rows(samples: Samples, places: np.ndarray) -> torch.Tensor:
    """The features of these samples, a row for each real frame."""
    x, _, lengths = samples.batch(places, labelled=False)
    return x if lengths is None else x[real_frames(x, lengths)[..., 0]]


def check_scale(model: LabelNetwork, samples: Samples) -> None:
    """Refuse features that lie far outside the training data's moments."""
    if model.normaliser.is_fitted and model.backbone is None:
        check_shape(model, samples)
        for part in samples.by_file():
            _check_file_scale(model, part)


def _check_file_scale(model: LabelNetwork, samples: Samples) -> None:
    """Another unit, scale or extractor shows in the medians of a few rows, spread over the file."""
    cells = samples.width * int(samples.lengths.max())
    count = min(len(samples), _MOST_CHECKED_ROWS, max(1, _MOST_CHECKED_CELLS // cells))
    x = frame_rows(samples, samples.spread(count))
    z = ((x - model.normaliser.mean.cpu()) / model.normaliser.deviation.cpu()).nan_to_num()
    distances, fault = z.abs().median(dim=0).values, None
    if distances.median() > _FAR_FOR_MOST:
        fault = f"its features lie {distances.median():,.0f} standard deviations from those of the training data"
    elif count >= _ENOUGH_ROWS and distances.max() > _FAR_FOR_ONE:
        distance, feature = distances.max(dim=0)
        fault = f"feature {feature + 1} lies {distance:,.0f} standard deviations from its mean in training"
    elif count >= _ENOUGH_ROWS and (spreads := z.std(dim=0)).max() > _NO_SPREAD:
        # Features that are mostly 0 have the same median on any scale.
        spread = spreads[spreads > _NO_SPREAD].median()
        if not 1 / _OTHER_SPREAD < spread < _OTHER_SPREAD:
            fault = f"its features vary {spread:.2g} times as much as those of the training data"
    if fault:
        raise InputError(
            f"{samples.source} has another scale: {fault}. Prepare both in the same way and store them in the same "
            "type. If the difference is real, pass --allow-shift."
        )
