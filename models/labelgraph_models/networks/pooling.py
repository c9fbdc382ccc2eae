"""From a sequence's frames to one row. `is_real` is (batch, time, 1), or None if there is no padding."""

import torch
from torch import Tensor


def frame_sum(x: Tensor, is_real: Tensor | None) -> Tensor:
    return (x if is_real is None else torch.where(is_real, x, 0)).sum(dim=1)


def frame_mean(x: Tensor, is_real: Tensor | None) -> Tensor:
    return x.mean(dim=1) if is_real is None else frame_sum(x, is_real) / is_real.sum(dim=1)


def frame_max(x: Tensor, is_real: Tensor | None) -> Tensor:
    return (x if is_real is None else torch.where(is_real, x, -torch.inf)).amax(dim=1)
