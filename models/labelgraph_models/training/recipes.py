"""The defaults: settings that follow from the data's size and shape, and the few recipes that tuning tries.

Nothing here looks at the edges, so a flat baseline gets the same recipes and budget as a SINN.
"""

import math
from typing import Any

import numpy as np

from labelgraph.graph import LabelGraph
from labelgraph_models.data.samples import Samples
from labelgraph_models.networks.factory import model_class
from labelgraph_models.networks.recurrent import LSTM
from labelgraph_models.training.settings import Settings

TUNING_OPERATIONS = 2.4e12
"""Recipes are tried while the multiplications of their training add up to less than this."""

# The first is the safest. The others suit clean data, noisy data, and data that is soon overfitted.
_ROWS: list[dict[str, Any]] = [
    {"trunk": (1024,), "input_dropout": 0.35, "dropout": 0.5, "lr": 1e-3, "weight_decay": 0.4},
    {"trunk": (768, 768), "input_dropout": 0.1, "dropout": 0.3, "lr": 2e-3, "weight_decay": 0.1},
    {"trunk": (768, 768), "input_dropout": 0.3, "dropout": 0.5, "lr": 1e-3, "weight_decay": 0.5},
    {"trunk": (512,), "input_dropout": 0.5, "dropout": 0.6, "lr": 5e-4, "weight_decay": 1.0},
]
_CLIPS = {"trunk": (1024,), "input_dropout": 0.1, "dropout": 0.5, "lr": 2e-3, "weight_decay": 0.3}
_ENCODED = {"trunk": (256,), "input_dropout": 0.1, "dropout": 0.3, "lr": 1e-3, "weight_decay": 0.3, "hidden_size": 128}
_FRAMES = {"trunk": (), "input_dropout": 0.6, "dropout": 0.3, "lr": 3e-3, "weight_decay": 0.3, "hidden_size": 128}
_PLAIN = {"trunk": (), "input_dropout": 0.0, "dropout": 0.0, "lr": 3e-3, "weight_decay": 0.03}
_SHORT_CLIP = 32
_USUAL_STEPS = 1400


def settled(settings: Settings, samples: Samples) -> Settings:
    """The settings that the data decides, and that tuning leaves alone."""
    settings = settings.filled({"model": "silstm" if samples.is_per_frame else "sinn"})
    is_recurrent = issubclass(model_class(str(settings.model)), LSTM)
    targets, closes = samples.label_matrix(), samples.files[0].is_hierarchical
    is_single = bool((np.diff(targets.indptr) == 1).all() and (targets.data == 1).all())
    defaults: dict[str, Any] = {"close_labels": closes, "normalise": "none" if settings.backbone else "z+l2"}
    defaults["single_label"] = is_single and not (settings.paper or closes or settings.close_labels)
    if samples.is_per_frame:
        defaults["window"] = 32 if settings.paper or not is_recurrent else 96
    elif samples.is_sequence and "tdn" not in str(settings.model):
        is_short = samples.lengths.mean() <= _SHORT_CLIP
        defaults["pool"] = "attention" if is_short and not (is_recurrent or settings.paper) else "mean"
    if not settings.paper and samples.width < 16:  # with few features, a row's length is information
        defaults["normalise"] = "z"
    return settings.filled(defaults)


def units(settings: Settings, samples: Samples) -> np.ndarray:
    """How many rows or windows each sample gives in an epoch."""
    return -(-samples.lengths // settings.window) if samples.is_per_frame and settings.window else np.ones(len(samples), int)


def recipes(settings: Settings, samples: Samples, graph: LabelGraph) -> list[Settings]:
    """Complete settings: the default first, then as many others as the budget allows."""
    if settings.paper or settings.backbone:
        choices = [_PLAIN]
    elif samples.is_per_frame:
        choices = [_FRAMES]
    elif samples.is_sequence:
        is_encoded = model_class(str(settings.model)).pools != model_class("sinn").pools
        choices = [_ENCODED if is_encoded else _CLIPS]
    else:
        choices = _ROWS if settings.tune else _ROWS[:1]
    complete = list(dict.fromkeys(_completed(settings.filled(_for_width(choice, samples.width)), samples) for choice in choices))
    costs = np.cumsum([operations(choice, samples, graph) * int(choice.epochs or 1) for choice in complete])
    return complete[: max(1, int(np.searchsorted(costs, TUNING_OPERATIONS)))]


def is_cheap(settings: Settings, samples: Samples, graph: LabelGraph) -> bool:
    return operations(settings, samples, graph) * int(settings.epochs or 1) < TUNING_OPERATIONS and not settings.backbone


def for_own_model(settings: Settings, samples: Samples, has_backbone: bool) -> Settings:
    """Complete settings for a model whose architecture the user chose."""
    choice = _PLAIN if settings.paper or has_backbone else _ROWS[0] if settings.trunk else _PLAIN | {"input_dropout": 0.2}
    return _completed(settings.filled(_for_width(choice, samples.width)), samples)


def operations(settings: Settings, samples: Samples, graph: LabelGraph) -> float:
    """Roughly, the multiplications in one epoch."""
    widths = [samples.width, *(settings.trunk or ())]
    weights = np.dot(widths[:-1], widths[1:]) + (widths[0] + widths[-1]) * len(graph.names)
    return 3.0 * float(weights) * float(len(samples) if settings.pool == "mean" else samples.lengths.sum())


def _for_width(choice: dict[str, Any], width: int) -> dict[str, Any]:
    """A few features can't spare any."""
    return choice | {"input_dropout": round(choice["input_dropout"] * min(1, (width / 64) ** 2), 2)}


def _completed(settings: Settings, samples: Samples) -> Settings:
    count = int(units(settings, samples).sum())
    usual_batch = 2 ** round(math.log2(np.clip(1.8 * count**0.5, 16, 1024)))
    frames = min(settings.window or math.inf, samples.lengths.mean()) if samples.is_per_frame else samples.lengths.mean()
    batch_size = settings.batch_size or (16 if settings.backbone else int(min(usual_batch, max(16, 4096 // frames))))
    steps_an_epoch = math.ceil(count / batch_size)
    if settings.steps:
        epochs = math.ceil(settings.steps / steps_an_epoch)
    else:
        epochs = 5 if settings.backbone else int(np.clip(round(_USUAL_STEPS / steps_an_epoch), 8, 60))
    settings = settings.filled({"batch_size": batch_size, "epochs": epochs, "edge_lr": settings.lr if settings.paper else 2e-3})
    return settings.filled({"patience": max(5, int(settings.epochs or 0) // 2), "backbone_lr": float(settings.lr or 0) / 100})
