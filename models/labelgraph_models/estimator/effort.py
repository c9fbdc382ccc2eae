"""The settings behind `effort`."""

import math
from numbers import Real
from typing import Any

import numpy as np

from labelgraph.errors import InputError
from labelgraph_models.training.settings import Settings

# Chosen on validation rows of ImCLEF07A, ImCLEF07D, Enron, cellcycle_FUN and CIFAR-100's DINOv2 features.
_STEPS, _LEAST_EPOCHS, _MOST_EPOCHS = 600, 5, 50
_HIDDEN, _LEAST_HIDDEN, _MOST_WEIGHTS = 1024, 32, 1 << 21
_PRIOR, _MOST_SHRINKAGE = 50, 0.03
"""The share of each weight that decays in a step, times the number of samples; and that share's limit."""


def with_effort(settings: Settings, effort: Any, rows: int, width: int) -> Settings:
    """A number asks for one short training, so many times its usual length. "search" leaves all to `train`."""
    if isinstance(effort, str) and effort == "search":
        return settings
    if not (isinstance(effort, Real) and 0 < float(effort) < math.inf):
        raise InputError(f"effort is a number above 0, or 'search', not {effort!r}.")
    settings = settings.filled(_one_wide_layer(rows, width))
    if settings.model is None and settings.messages is None:
        settings = settings.filled({"use_edges": False})
    if settings.epochs or settings.steps:
        if effort != 1:
            raise InputError("effort sets the length of training. Leave it out, or `epochs` and `steps`.")
        return settings
    steps_an_epoch = math.ceil(rows / (settings.batch_size or 1))
    steps = np.clip(_STEPS, _LEAST_EPOCHS * steps_an_epoch, _MOST_EPOCHS * steps_an_epoch)
    return settings.updated({"steps": math.ceil(float(effort) * steps)})


def _one_wide_layer(rows: int, width: int) -> dict[str, Any]:
    """At a high rate and with no rows held out, it learns the most in a short time."""
    lr = min(0.02, 0.15 / width**0.5)
    can_spare = min(1, width / 128) ** 0.5 * min(1, width / 32)  # a few features can't spare any
    return {
        "trunk": int(np.clip(_MOST_WEIGHTS // width, _LEAST_HIDDEN, _HIDDEN)),
        "dropout": 0.0,
        "input_dropout": 0.3 * can_spare,
        "validation": 0.0,
        "batch_size": 2 ** round(math.log2(np.clip(2 * rows**0.5, 16, 1024))),
        "lr": lr,
        "weight_decay": min(_PRIOR / rows, _MOST_SHRINKAGE) / lr,
    }
