"""The optimiser and its schedule."""

import math

import torch

from labelgraph_models.networks.base import LabelNetwork
from labelgraph_models.training.settings import Settings

_WARM_UP = 0.05


def make_optimiser(model: LabelNetwork, settings: Settings) -> torch.optim.Optimizer:
    """Biases and norms don't decay. Edges and a backbone have rates of their own."""
    groups: dict[tuple[float | None, float | None], list[torch.nn.Parameter]] = {}
    for name, parameter in model.named_parameters():
        lr, decay = settings.lr, settings.weight_decay if parameter.ndim > 1 else 0.0
        if name.startswith("backbone."):
            lr = settings.backbone_lr
        elif name.startswith("inference."):
            # A row of BINN sums thousands of logits far from 0, and one full step of Adam would throw it off.
            lr = (settings.edge_lr or 0) / (parameter.shape[1] if parameter.ndim > 1 and not model.paper else 1)
            decay = settings.weight_decay if name in ("inference.weight", "inference.strength") else decay
        if parameter.requires_grad:
            groups.setdefault((lr, decay), []).append(parameter)
    listed = [{"params": own, "lr": lr, "full_lr": lr, "weight_decay": decay} for (lr, decay), own in groups.items()]
    if settings.optimiser == "sgd":
        return torch.optim.SGD(listed, momentum=settings.momentum)
    return (torch.optim.AdamW if settings.optimiser == "adamw" else torch.optim.Adam)(listed, fused=True)


def set_rates(optimiser: torch.optim.Optimizer, settings: Settings, step: int, steps: int) -> None:
    """The rates depend on the step alone, so a resumed run needs no scheduler's state."""
    done, warm = step / steps, (step + 1) / (_WARM_UP * steps)
    factor = {
        "linear": min(warm, 1 - done),
        "cosine": min(warm, (1 + math.cos(math.pi * done)) / 2),
        "step": settings.decay ** (step // (settings.decay_every or math.ceil(steps / 3))),
        "constant": 1.0,
    }[settings.schedule]
    for group in optimiser.param_groups:
        group["lr"] = group["full_lr"] * factor
