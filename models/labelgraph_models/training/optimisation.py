"""The optimiser and its schedule."""

import math
from collections import defaultdict

import torch

from labelgraph_models.networks.network import LabelNetwork
from labelgraph_models.training.settings import Settings

_WARM_UP = 0.05


def make_optimiser(model: LabelNetwork, settings: Settings) -> torch.optim.Optimizer:
    """Biases and norms don't decay. Edges and a backbone have rates of their own."""
    decay = settings.weight_decay or 0.0
    groups = [] if model.messages is None else model.messages.parameter_groups(settings.edge_lr or 0.0, decay)
    in_messages = {id(group["params"][0]) for group in groups}
    in_backbone = set() if model.backbone is None else set(map(id, model.backbone.parameters()))
    for parameter in (parameter for parameter in model.parameters() if id(parameter) not in in_messages):
        lr = settings.backbone_lr if id(parameter) in in_backbone else settings.lr
        groups.append({"params": [parameter], "lr": lr, "weight_decay": decay if parameter.ndim > 1 else 0.0})
    alike: dict[tuple[float, float], list[torch.Tensor]] = defaultdict(list)  # a fused step takes a group
    for group in groups:
        alike[group["lr"], group["weight_decay"]] += [p for p in group["params"] if p.requires_grad]
    listed = [{"params": own, "lr": lr, "full_lr": lr, "weight_decay": decay} for (lr, decay), own in alike.items()]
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
