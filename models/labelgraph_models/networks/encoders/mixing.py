"""TDN's graph of frames: their affinity (Eq. 3), its cut, and each frame's mean over its own segment (in Eq. 8)."""

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.utils.checkpoint import checkpoint

from labelgraph_models.networks.encoders.cut import normalised_cut, normalised_cut_by_blocks, segment_count

LONG = 1024
"""Of more frames than this, the affinity is computed a part at a time, and again for the gradient."""
_ROWS_AT_ONCE = 256
_LEAST_BLOCK = 48
"""Fewer frames are not worth products of their own."""


class Mixed(NamedTuple):
    parts: list[Tensor]
    """Stacked, they have a row for each frame."""
    boundaries: list[list[int]]


def affinity(rows: Tensor, columns: Tensor) -> Tensor:
    """Eq. 3, from the embeddings of some frames and of some others."""
    with torch.autocast(rows.device.type, enabled=False):
        dtype = torch.float32 if rows.dtype == torch.float16 else rows.dtype  # a thousand products overflow float16
        return (rows.to(dtype) @ columns.to(dtype).mT).relu_()


def mixed(f: Tensor, XW: Tensor, cut: bool) -> Mixed:
    """`D⁻¹ A XW`, with `A` cut into segments. Both `f` and `XW` are (videos, frames, width)."""
    videos, frames, _ = f.shape
    count = segment_count(frames) if cut else 1
    if frames > LONG:
        each = [_mixed_long(*video, count) for video in zip(f, XW, strict=True)]
        return Mixed([part for one in each for part in one.parts], [one.boundaries[0] for one in each])
    A = affinity(f.detach(), f.detach())
    if count == 1:
        return Mixed([_means(_Known.apply(A, f), XW).flatten(0, 1)], [[0, frames]] * videos)
    boundaries = [normalised_cut(matrix, count) for matrix in A.float().cpu().numpy()]
    segment = torch.from_numpy(np.stack(list(map(_segment_numbers, boundaries)))).to(A.device)
    A = A * (segment[:, :, None] == segment[:, None, :])
    # Nothing crosses a cut, so a lone video needs only the blocks on the diagonal.
    ends = _block_ends(boundaries[0]) if videos == 1 and A.is_cpu else [0, frames]
    sizes, spans = np.diff(ends).tolist(), (slice(*span) for span in pairwise(ends))
    blocks = zip(spans, f.split(sizes, dim=1), XW.split(sizes, dim=1), strict=True)
    parts = [_means(_Known.apply(A[:, own, own], f), XW).flatten(0, 1) for own, f, XW in blocks]
    return Mixed(parts, boundaries)


def _mixed_long(f: Tensor, XW: Tensor, count: int) -> Mixed:
    """For one video, in memory that grows with its frames and not with their square."""

    def block(rows: slice, columns: slice) -> np.ndarray:
        return affinity(f.detach()[rows], f.detach()[columns]).float().cpu().numpy()

    def some_means(rows: Tensor, f: Tensor, XW: Tensor) -> Tensor:
        return _means(affinity(rows, f), XW)

    bounds = normalised_cut_by_blocks(block, 0, len(f), count, LONG)
    sizes = np.diff(bounds).tolist()
    parts = [
        checkpoint(some_means, rows, own_f, own_XW, use_reentrant=False, preserve_rng_state=False)
        for own_f, own_XW in zip(f.split(sizes), XW.split(sizes), strict=True)
        for rows in own_f.split(_ROWS_AT_ONCE)
    ]
    return Mixed(parts, [bounds])


def _means(A: Tensor, XW: Tensor) -> Tensor:
    degrees = A.sum(dim=-1, keepdim=True)
    return (A / torch.where(degrees > 0, degrees, 1)).to(XW.dtype) @ XW


def _segment_numbers(bounds: list[int]) -> np.ndarray:
    return np.repeat(np.arange(len(bounds) - 1), np.diff(bounds))


def _block_ends(bounds: list[int]) -> list[int]:
    """The boundaries, without those that would leave a small block."""
    ends = [0]
    for bound in bounds:
        if ends[-1] + _LEAST_BLOCK <= bound <= bounds[-1] - _LEAST_BLOCK:
            ends.append(bound)
    return [*ends, bounds[-1]]


class _Known(torch.autograd.Function):
    """The affinity `A` of `f`, as the cut left it. Being symmetric, its gradient needs one product and not two."""

    @staticmethod
    def forward(ctx: Any, A: Tensor, f: Tensor) -> Tensor:
        ctx.save_for_backward(A, f)
        return A.view_as(A)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[None, Tensor]:
        A, f = ctx.saved_tensors
        gradient = gradient * A.sign()
        return None, ((gradient + gradient.mT) @ f.to(gradient.dtype)).to(f.dtype)
