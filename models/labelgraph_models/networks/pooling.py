"""From a sequence's frames to one row. `is_real` is that of `real_frames`, or None if there is no padding."""

import torch
from torch import Tensor


def real_frames(x: Tensor, lengths: Tensor) -> Tensor:
    """(batch, time, 1), and false for padding."""
    return (torch.arange(x.shape[1], device=x.device) < lengths[:, None])[..., None]


def frame_sum(x: Tensor, is_real: Tensor | None) -> Tensor:
    return _filled(x, is_real, 0).sum(dim=1)


def frame_mean(x: Tensor, is_real: Tensor | None) -> Tensor:
    return x.mean(dim=1) if is_real is None else frame_sum(x, is_real) / is_real.sum(dim=1)


def frame_max(x: Tensor, is_real: Tensor | None) -> Tensor:
    return _filled(x, is_real, -torch.inf).amax(dim=1)


def summed_odds(logits: Tensor, is_real: Tensor | None) -> Tensor:
    """As a logit."""
    return _filled(logits.to(torch.promote_types(logits.dtype, torch.float32)), is_real, -torch.inf).logsumexp(dim=1)


def mean_odds(logits: Tensor, is_real: Tensor | None) -> Tensor:
    """As a logit. It follows the frames that show a label, where a mean of features would drown them."""
    return summed_odds(logits, is_real) - frame_sum(torch.ones_like(logits[..., :1]).float(), is_real).log()


def _filled(x: Tensor, is_real: Tensor | None, padding: float) -> Tensor:
    return x if is_real is None else torch.where(is_real, x, padding)
