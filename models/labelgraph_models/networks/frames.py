"""A network's input, checked."""

from typing import Any, NamedTuple

import torch
from torch import Tensor

from labelgraph.errors import InputError
from labelgraph_models.networks.products import is_tracing


class Frames(NamedTuple):
    x: Tensor
    """(..., features) for rows, or (batch, time, features) for sequences. Padding is 0."""
    lengths: Tensor | None = None
    is_real: Tensor | None = None
    """(batch, time, 1), and false for padding. None if no lengths were given."""

    @property
    def counts(self) -> Tensor:
        """The real frames of each sequence."""
        whole = torch.full(self.x.shape[:1], self.x.shape[1], device=self.x.device)
        return whole if self.lengths is None else self.lengths

    def filled(self, padding: float) -> Tensor:
        return self.x if self.is_real is None else torch.where(self.is_real, self.x, padding)


def real_frames(x: Tensor, lengths: Tensor) -> Tensor:
    """(batch, time, 1), and false for padding."""
    return (torch.arange(x.shape[1], device=x.device) < lengths[:, None])[..., None]


def checked_frames(x: Tensor, lengths: Any, width: int, are_sequences: bool) -> Frames:
    if not x.ndim or x.shape[-1] != width:
        raise InputError(f"The model takes {width} features, but the input has the shape {tuple(x.shape)}.")
    if not x.is_floating_point():
        raise InputError(f"Features must be floats, not {x.dtype}. `predict` and `fit` also take quantised bytes.")
    if are_sequences and (x.ndim != 3 or not x.shape[1]):
        raise InputError(f"Sequences have the shape (batch, time, {width}), not {tuple(x.shape)}.")
    if lengths is None:
        return Frames(x)
    lengths = torch.as_tensor(lengths, device=x.device).long()
    are_in_range = is_tracing() or ((lengths >= 1) & (lengths <= x.shape[1])).all()
    if lengths.shape != x.shape[:1] or not are_in_range:
        raise InputError(f"lengths must be {len(x)} numbers from 1 to {x.shape[1]}, not {lengths.tolist()}.")
    frames = Frames(x, lengths, real_frames(x, lengths))
    return frames if not is_tracing() and _is_padded_with_zeros(frames) else frames._replace(x=frames.filled(0))


def _is_padded_with_zeros(frames: Frames) -> bool:
    """It usually is, and looking costs less than a copy. With a gradient, only the copy keeps the padding out of it."""
    lengths, time = frames.counts.tolist(), frames.x.shape[1]
    if min(lengths, default=time) == time:
        return True
    if frames.x.requires_grad or not frames.x.is_cpu:
        return False
    return not any(video[length:].count_nonzero() for video, length in zip(frames.x, lengths, strict=True))
