"""The encoder of "Compositional Structure Learning for Sequential Video Data"."""

from itertools import groupby, pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from labelgraph.graph.structure import ranges
from labelgraph_models.networks.encoders.cut import normalised_cut, segment_count
from labelgraph_models.networks.encoders.encoder import Encoded, Encoder


class _Level(nn.Module):
    """Structure learning and representation learning (Eq. 3-9), on videos that lie end to end without padding."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.f, self.W_graph, self.W_frame = (
            nn.Linear(width, width),
            nn.Linear(width, width, bias=False),
            nn.Linear(width, width),
        )
        self.graph_norm, self.frame_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, X: Tensor, lengths: list[int], cut: bool) -> tuple[Tensor, list[Tensor], list[list[int]]]:
        """The new frames, and each video's affinity and boundaries. Videos of one length must be adjacent."""
        shapes = [(len(list(videos)), length) for length, videos in groupby(lengths)]
        sizes = [count * length for count, length in shapes]
        mixed, affinities, boundaries = [], [], []
        for shape, f, XW in zip(shapes, self.f(X).split(sizes), self.W_graph(X).split(sizes), strict=True):
            A = _Gram.apply(f.unflatten(0, shape)).relu()  # Eq. 3
            affinities += A.detach().unbind()
            count = segment_count(shape[1]) if cut else 1
            if count > 1:
                bounds = [normalised_cut(matrix, count) for matrix in A.detach().float().cpu().numpy()]
                segment = torch.from_numpy(np.stack([np.repeat(np.arange(count), np.diff(b)) for b in bounds])).to(
                    A.device
                )
                A = A * (segment[:, :, None] == segment[:, None, :])
            boundaries += bounds if count > 1 else [[0, shape[1]]] * shape[0]
            degrees = A.sum(dim=-1, keepdim=True)
            mixed.append(
                ((A / torch.where(degrees > 0, degrees, 1)).to(XW.dtype) @ XW.unflatten(0, shape)).flatten(0, 1)
            )
        Z = self.graph_norm(torch.cat(mixed).relu_() + X)  # Eq. 8
        return self.frame_norm(self.W_frame(Z).relu_() + Z), affinities, boundaries  # Eq. 9


class _Gram(torch.autograd.Function):
    """f fᵀ, whose gradient needs one product where autograd would use two."""

    @staticmethod
    def forward(ctx: Any, f: Tensor) -> Tensor:
        ctx.save_for_backward(f)
        with torch.autocast(f.device.type, enabled=False):
            wide = f.float() if f.dtype == torch.float16 else f  # sums of a thousand products overflow float16
            return wide @ wide.mT

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        (f,) = ctx.saved_tensors
        return ((gradient + gradient.mT) @ f.to(gradient.dtype)).to(f.dtype)


class TDNFrames(Encoder):
    """The first level alone: each frame in the light of its scene, from (batch, time, width) to the same shape.

    With `cut=False`, a video stays one segment.
    """

    needs_sequences = True
    pools = ("tdn", "tdn-uncut")
    default_pool = "tdn"

    def __init__(self, width: int, cut: bool = True) -> None:
        super().__init__(width)
        self.frames, self.cut = _Level(width), cut

    def forward(self, x: Tensor, lengths: Any = None) -> Tensor:
        return self.encode(x, lengths).values

    @torch.compiler.disable
    def encode(self, x: Tensor, lengths: Any = None, affinities: bool = False) -> Encoded:
        """Each video's representation, its frames' affinity and its segments."""
        counts = np.full(len(x), x.shape[1]) if lengths is None else torch.as_tensor(lengths).cpu().numpy().astype(int)
        order = np.argsort(counts, kind="stable")
        real = torch.from_numpy(ranges(order * x.shape[1], counts[order])).to(x.device)
        Z, matrices, boundaries = self.frames(x.flatten(0, 1).index_select(0, real), counts[order].tolist(), self.cut)
        back = np.argsort(order).tolist()
        h = self._videos(Z, boundaries, x.shape[1])[back]
        segments = [list(pairwise(boundaries[n])) for n in back]
        return Encoded(h, [matrices[n] for n in back] if affinities else None, segments)

    def _videos(self, Z: Tensor, boundaries: list[list[int]], time: int) -> Tensor:
        places = ranges(np.arange(len(boundaries)) * time, np.array([bounds[-1] for bounds in boundaries]))
        padded = Z.new_zeros(len(boundaries) * time, Z.shape[1])
        return padded.index_add_(0, torch.from_numpy(places).to(Z.device), Z).unflatten(0, (-1, time))


class TDNEncoder(TDNFrames):
    """Two levels, from frames to scenes and from scenes to the video: (batch, time, width) to (batch, width).

    With `by_length`, a scene counts by its frames in the final mean, where the paper counts all alike.
    """

    def __init__(self, width: int, cut: bool = True, by_length: bool = False) -> None:
        super().__init__(width, cut)
        self.scenes, self.by_length = _Level(width), by_length

    def _videos(self, Z: Tensor, boundaries: list[list[int]], time: int) -> Tensor:
        sizes, counts = _sizes(boundaries), np.array([len(bounds) - 1 for bounds in boundaries])
        Z, _, scene_boundaries = self.scenes(_means(Z, sizes), counts.tolist(), self.cut)
        if self.by_length:
            shares = sizes * np.repeat(counts / [bounds[-1] for bounds in boundaries], counts)
            return _means(Z * torch.from_numpy(shares).to(Z)[:, None], counts)
        return _means(_means(Z, _sizes(scene_boundaries)), np.array([len(bounds) - 1 for bounds in scene_boundaries]))


def _sizes(boundaries: list[list[int]]) -> np.ndarray:
    return np.array([end - start for bounds in boundaries for start, end in pairwise(bounds)])


def _means(rows: Tensor, sizes: np.ndarray) -> Tensor:
    """The mean of each run of consecutive rows."""
    counts = torch.from_numpy(sizes).to(rows.device)
    run = torch.from_numpy(np.repeat(np.arange(len(sizes)), sizes)).to(rows.device)
    wide = rows.to(torch.promote_types(rows.dtype, torch.float32))
    return (wide.new_zeros(len(sizes), rows.shape[1]).index_add_(0, run, wide) / counts[:, None]).to(rows.dtype)
