"""The loss of one training batch, whichever loss the user chose."""

from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.modules.loss import _Loss as TorchLoss

from labelgraph.errors import InputError
from labelgraph.graph import LabelGraph
from labelgraph_models.inference.prediction import real_rows
from labelgraph_models.losses.layered import LayeredLoss
from labelgraph_models.losses.targets import Implied
from labelgraph_models.networks.frames import real_frames
from labelgraph_models.networks.output import Output
from labelgraph_models.training.settings import Settings
from labelgraph_models.training.supervision import READING, Supervision

Loss = Callable[[Any, Any], Tensor]


def default_loss(rows: Supervision, settings: Settings) -> LayeredLoss:
    reading: dict[str, Any] = {name: bool(getattr(settings, name)) for name in READING}
    return LayeredLoss(
        rows.graph,
        pos_weight=settings.pos_weight,
        positives_only=rows.is_unverified[rows.graph.label_nodes],
        at_least_one=settings.use_graph,
        **reading,
    )


def with_reading_of(loss: Loss | None, settings: Settings) -> Settings:
    """The settings that agree with a loss of the user's: the model has a softmax only if that loss has one."""
    if loss is None:
        return settings
    if settings.pos_weight is not None:
        raise InputError("With a loss of your own, give pos_weight to that loss.")
    reading = {name: True for name in READING if isinstance(loss, LayeredLoss) and loss.reading[name]}
    return settings.filled({"single_label": isinstance(loss, nn.CrossEntropyLoss)} | reading)


def batch_loss(loss: Loss, graph: LabelGraph, output: Output, targets: Implied) -> Tensor:
    """One of torch's own losses gets the label logits, and any other function the whole output."""
    if getattr(type(loss), "forward", None) is LayeredLoss.forward:
        return loss(output, targets).mean()
    values = targets.values if targets.guesses is None else targets.values.fmax(targets.guesses)
    y = values[..., graph.label_nodes.tolist()]
    if isinstance(loss, TorchLoss):
        return loss(real_rows(output.logits, output.lengths).float(), real_rows(y, output.lengths)).mean()
    return loss(output, y if output.lengths is None else torch.where(real_frames(y, output.lengths), y, 0)).mean()
