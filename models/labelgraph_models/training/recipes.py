"""The defaults: settings that follow from the data's size and shape, and the few recipes that tuning tries.

Nothing here looks at the edges, so a flat baseline gets the same recipes and budget as a SINN.
"""

import math
from collections.abc import Mapping
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from labelgraph.errors import InputError
from labelgraph.graph import LabelGraph
from labelgraph_models.data.samples import Samples
from labelgraph_models.networks.factory import model_class
from labelgraph_models.networks.logic import softmax_groups
from labelgraph_models.networks.recurrent import LSTM
from labelgraph_models.training.settings import Settings

BUDGET = 5e12
"""Tuning adds runs while all their multiplications stay below this: a minute or two on two cores."""

# For noisy labels, for clean ones, and for features that need little more than a linear map.
# `prior` is the weight decay times the number of samples: as a prior should, it fades as data grows.
_ROWS: list[dict[str, Any]] = [
    {"trunk": (512, 512), "input_dropout": 0.35, "dropout": 0.5, "lr": 2e-3, "prior": 20_000},
    {"trunk": (768, 768), "input_dropout": 0.12, "dropout": 0.3, "lr": 2e-3, "prior": 1000},
    {"trunk": (1024,), "input_dropout": 0.35, "dropout": 0.5, "lr": 5e-4, "prior": 2000},
]
_MANY_ROWS = {"trunk": (1024, 1024), "input_dropout": 0.3, "dropout": 0.3, "lr": 1e-3, "weight_decay": 0.3}
_ENCODED = {"trunk": (256,), "input_dropout": 0.25, "dropout": 0.3, "lr": 1e-3, "weight_decay": 1.5}
_FRAMES = [
    {"trunk": (), "input_dropout": share, "dropout": 0.3, "lr": 3e-3, "weight_decay": 0.3} for share in (0.85, 0.2)
]
_PLAIN = {"trunk": (), "input_dropout": 0.0, "dropout": 0.0, "lr": 3e-3, "weight_decay": 0.03}
_MANY, _MANY_LABELS = 30_000, 2000
_USUAL_STEPS = 2000
_LEAST_TO_REFINE = 200
_MOST_DECAY = 20.0


class Plan(NamedTuple):
    recipes: list[Settings]
    """Complete settings, the default first."""
    refits: bool
    """Whether there is time to train the best again, on the validation rows too."""
    tests_edges: bool
    """Whether to train once more with messages, which must then prove themselves on the validation rows."""
    refines: bool


def settled(settings: Settings, samples: Samples) -> Settings:
    """The settings that the data decides, and that tuning leaves alone."""
    settings = settings.filled({"model": "silstm" if samples.is_per_frame else "sinn"})
    is_recurrent = issubclass(model_class(str(settings.model)), LSTM)
    settings = replace(settings, model=str(settings.model).lower())
    targets, closes = samples.label_matrix(), samples.files[0].is_hierarchical
    is_single = bool((np.diff(targets.indptr) == 1).all() and (targets.data == 1).all())
    defaults: dict[str, Any] = {"close_labels": closes, "normalise": "none" if settings.backbone else "z+l2"}
    defaults["single_label"] = is_single and not (settings.paper or closes or settings.close_labels)
    if settings.paper or settings.pool in ("mean", "max", "last") or samples.is_per_frame or not samples.is_sequence:
        defaults["frame_scores"] = False
    if samples.is_per_frame:
        defaults["window"] = 32 if settings.paper or not is_recurrent else 96
    elif samples.is_sequence and "tdn" not in str(settings.model):
        defaults["pool"] = "mean"
    if not settings.paper and samples.width < 16:  # with few features, a row's length is information
        defaults["normalise"] = "z"
    return settings.filled(defaults)


def units(settings: Settings, samples: Samples) -> np.ndarray:
    """How many rows or windows each sample gives in an epoch."""
    if samples.is_per_frame and settings.window:
        return -(-samples.lengths // settings.window)
    return np.ones(len(samples), int)


def plan(settings: Settings, samples: Samples, validation: Samples | None, graph: LabelGraph) -> Plan:
    """The default recipe, and as much tuning as the budget allows."""

    def cost(recipe: Settings) -> float:
        return operations(recipe, samples, graph) * int(recipe.epochs or 1)

    recipes = _recipes(settings.filled({"frame_scores": False}), samples)
    least = 1
    if settings.frame_scores is None:
        by_frame = _recipes(replace(settings, frame_scores=True), samples)[0]
        if cost(by_frame) < max(BUDGET, 3 * cost(recipes[0])):
            # Which of the two is better depends on the labels, and a mean of features is quickly tried.
            least += not _reads_every_frame(recipes[0], samples)
            recipes = [by_frame, *recipes]
    # A stated length is trained once, as it is.
    tunes = settings.tune and not (settings.epochs or settings.steps or settings.backbone or validation is None)
    refines = will_refine(settings, validation, graph, by_default=tunes and not settings.paper)
    if not tunes:
        return Plan(recipes[:1], False, False, refines)
    costs = list(map(cost, recipes))
    refits = 2 * costs[0] < BUDGET
    # With thousands of labels, a step takes far longer than its multiplications tell.
    is_cheap = refits and len(graph.labels) < _MANY_LABELS
    count = max(least, int(np.searchsorted(2 * costs[0] + np.cumsum(costs), BUDGET)) * is_cheap)
    # A refiner tests the edges too, at a small part of the cost.
    tests_edges = settings.use_edges is None and not settings.paper and (is_cheap or not refines)
    if settings.use_edges is None and not (tests_edges or settings.paper):
        recipes = [replace(recipe, use_edges=False) for recipe in recipes]
    return Plan(recipes[:count], refits, tests_edges, refines)


def _recipes(settings: Settings, samples: Samples) -> list[Settings]:
    if settings.paper or settings.backbone:
        choices = [_PLAIN]
    elif samples.is_per_frame:
        choices = _FRAMES
    elif "lstm" in str(settings.model) and samples.is_sequence:
        choices = [(_ENCODED if settings.frame_scores else _ROWS[0]) | {"hidden_size": 64}]
    elif _reads_every_frame(settings, samples):
        choices = [_ENCODED]
    else:
        choices = [_MANY_ROWS] if len(samples) >= _MANY else _ROWS
    return list(dict.fromkeys(_completed(settings.filled(_sized(choice, samples)), samples) for choice in choices))


def will_refine(settings: Settings, validation: Samples | None, graph: LabelGraph, by_default: bool = False) -> bool:
    has_rows = validation is not None and len(validation) >= _LEAST_TO_REFINE and not validation.is_per_frame
    can = has_rows and not (settings.backbone or softmax_groups(graph, bool(settings.single_label)))
    if settings.refine and not can:
        raise InputError(
            f"refine needs {_LEAST_TO_REFINE} validation rows, with no softmax, backbone or labels for each frame."
        )
    return can and (by_default if settings.refine is None else settings.refine)


def _reads_every_frame(settings: Settings, samples: Samples) -> bool:
    return samples.is_sequence and ("lstm" in str(settings.model) or not _pools_first(settings))


def _pools_first(settings: Settings) -> bool:
    return settings.pool == "mean" and not settings.frame_scores


def for_own_model(settings: Settings, samples: Samples, has_backbone: bool) -> Settings:
    """Complete settings for a model whose architecture the user chose."""
    # The fewer the features of a linear model, the farther each weight has to travel.
    is_linear = settings.model in ("logistic", "binn", "sinn")
    lr = round(min(0.1 / samples.width**0.5, 0.03 if is_linear else 0.005), 4)
    usual = _ROWS[2] if settings.trunk else _PLAIN | {"input_dropout": 0.2, "lr": lr}
    choice = _PLAIN if settings.paper or has_backbone else usual
    return _completed(settings.filled(_sized(choice, samples)), samples)


def operations(settings: Settings, samples: Samples, graph: LabelGraph) -> float:
    """Roughly, the multiplications in one epoch."""
    widths = [samples.width, *(settings.trunk or ())]
    width, model, frames = widths[0] + sum(widths[1:][-1:]), str(settings.model), float(samples.lengths.sum())
    rows = frames if samples.is_per_frame or settings.frame_scores else len(samples)
    trunk = float(np.dot(widths[:-1], widths[1:])) * (rows if _pools_first(settings) else frames)
    hidden = settings.hidden_size or 128
    lstms = 4 * hidden * (widths[0] + hidden) * len(graph.layers) * (2 if settings.look_ahead else 1)
    encoder = 3 * width**2 if "tdn" in model else lstms if "lstm" in model else 0
    return 3 * (trunk + encoder * frames + width * len(graph.names) * rows)


def _sized(choice: Mapping[str, Any], samples: Samples) -> dict[str, Any]:
    sized = dict(choice)
    if "prior" in sized:
        sized["weight_decay"] = round(min(sized.pop("prior") / len(samples), _MOST_DECAY), 3)
    spare = min(1, samples.width / 128) ** 0.5 * min(1, samples.width / 32)  # a few features can't spare any
    return sized | {"input_dropout": round(sized["input_dropout"] * spare, 2)}


def _completed(settings: Settings, samples: Samples) -> Settings:
    count = int(units(settings, samples).sum())
    frames = min(settings.window or math.inf, samples.lengths.mean()) if _reads_every_frame(settings, samples) else 1
    usual_batch = min(2 ** round(math.log2(np.clip(1.8 * count**0.5, 16, 1024))), max(16, int(4096 // frames)))
    batch_size = settings.batch_size or (16 if settings.backbone else usual_batch)
    steps_an_epoch = math.ceil(count / batch_size)
    if settings.epochs or settings.steps:
        epochs = settings.epochs or math.ceil((settings.steps or 0) / steps_an_epoch)
    elif settings.backbone:
        epochs = 5
    elif count >= _MANY or count * frames >= 5 * _MANY:
        epochs = 10
    else:
        most = 50 if samples.label_matrix(slice(1)).shape[1] < _MANY_LABELS else 32  # their steps are slow
        epochs = int(np.clip(round(_USUAL_STEPS / steps_an_epoch), 10, most))
    rates = {"edge_lr": settings.lr if settings.paper else 2e-3, "backbone_lr": (settings.lr or 0) / 100}
    return settings.filled({"batch_size": batch_size, "epochs": epochs, "patience": max(5, epochs // 2)} | rates)
