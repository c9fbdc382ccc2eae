"""The encoder of "Compositional Structure Learning for Sequential Video Data"."""

from itertools import groupby, pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from labelgraph.graph.structure import ranges
from labelgraph_models.networks.encoders.encoder import Encoded, Encoder
from labelgraph_models.networks.encoders.mixing import affinity, mixed

_CELLS_AT_ONCE = 1 << 20
"""On a CPU. Larger arrays leave the cache, and are handed back to the system and fetched again at each step."""


class _Level(nn.Module):
    """Structure learning and representation learning (Eq. 3-9), on videos that lie end to end without padding."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.f = nn.Linear(width, width)
        self.W_graph = nn.Linear(width, width, bias=False)
        self.W_frame = nn.Linear(width, width)
        self.graph_norm, self.frame_norm = nn.LayerNorm(width), nn.LayerNorm(width)

    def forward(self, X: Tensor, lengths: list[int], cut: bool) -> tuple[Tensor, list[list[int]]]:
        """The new frames, and each video's boundaries."""
        means, boundaries = self._graph_convolution(X, lengths, cut)
        Z = self.graph_norm(means.relu_() + X)  # Eq. 8
        return self.frame_norm(self.W_frame(Z).relu_() + Z), boundaries  # Eq. 9

    def _graph_convolution(self, X: Tensor, lengths: list[int], cut: bool) -> tuple[Tensor, list[list[int]]]:
        """Adjacent videos of one length go through together."""
        shapes = [(len(list(videos)), length) for length, videos in groupby(lengths)]
        sizes = [count * length for count, length in shapes]
        parts, boundaries = [], []
        for shape, f, XW in zip(shapes, self.f(X).split(sizes), self.W_graph(X).split(sizes), strict=True):
            group = mixed(f.unflatten(0, shape), XW.unflatten(0, shape), cut)
            parts += group.parts
            boundaries += group.boundaries
        return torch.cat(parts), boundaries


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

    def encode(self, x: Tensor, lengths: Any = None, affinities: bool = False) -> Encoded:
        """Each video's representation and its segments; on request, its frames' affinity."""
        # As a decorator, `disable` would import the compiler with this module, which takes seconds.
        encoded = torch.compiler.disable(self._encoded) if torch.compiler.is_compiling() else self._encoded
        return encoded(x, lengths, affinities)

    def _encoded(self, x: Tensor, lengths: Any, affinities: bool) -> Encoded:
        videos, time, _ = x.shape
        counts = np.full(videos, time) if lengths is None else torch.as_tensor(lengths).cpu().numpy().astype(int)
        order = np.argsort(counts, kind="stable")
        X = x.flatten(0, 1)
        if counts.min() < time:
            X = X.index_select(0, torch.from_numpy(ranges(order * time, counts[order])).to(x.device))
        runs = _runs(counts[order], _CELLS_AT_ONCE // X.shape[1] if X.is_cpu else len(X))
        parts, boundaries = [], []
        for own_lengths, own_X in zip(runs, X.split(list(map(sum, runs))), strict=True):
            Z, own_boundaries = self.frames(own_X, own_lengths, self.cut)
            parts.append(self._reduced(Z, own_boundaries))
            boundaries += own_boundaries
        back = np.argsort(order).tolist()
        segments = [list(pairwise(boundaries[n])) for n in back]
        matrices = list(map(self._affinity, x, counts)) if affinities else None
        return Encoded(self._videos(torch.cat(parts), boundaries, time)[back], matrices, segments)

    @torch.no_grad()
    def _affinity(self, video: Tensor, length: int) -> Tensor:
        f = self.frames.f(video[:length])
        return affinity(f, f)

    def _reduced(self, Z: Tensor, boundaries: list[list[int]]) -> Tensor:
        """What is kept of some videos' new frames."""
        return Z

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

    def _reduced(self, Z: Tensor, boundaries: list[list[int]]) -> Tensor:
        return _means(Z, _sizes(boundaries))

    def _videos(self, Z: Tensor, boundaries: list[list[int]], time: int) -> Tensor:
        sizes, counts = _sizes(boundaries), np.array([len(bounds) - 1 for bounds in boundaries])
        Z, scene_boundaries = self.scenes(Z, counts.tolist(), self.cut)
        if self.by_length:
            shares = sizes * np.repeat(counts / [bounds[-1] for bounds in boundaries], counts)
            return _means(Z * torch.from_numpy(shares).to(Z)[:, None], counts)
        return _means(_means(Z, _sizes(scene_boundaries)), np.array([len(bounds) - 1 for bounds in scene_boundaries]))


def _runs(lengths: np.ndarray, frames: int) -> list[list[int]]:
    """Videos' lengths, in runs of about so many frames."""
    run_of = (np.cumsum(lengths) - lengths) // max(frames, 1)
    return [run.tolist() for run in np.split(lengths, np.flatnonzero(np.diff(run_of)) + 1)]


def _sizes(boundaries: list[list[int]]) -> np.ndarray:
    return np.array([end - start for bounds in boundaries for start, end in pairwise(bounds)])


def _means(rows: Tensor, sizes: np.ndarray) -> Tensor:
    """The mean of each run of consecutive rows."""
    counts = torch.from_numpy(sizes).to(rows.device)
    run = torch.from_numpy(np.repeat(np.arange(len(sizes)), sizes)).to(rows.device)
    wide = rows.to(torch.promote_types(rows.dtype, torch.float32))
    return (wide.new_zeros(len(sizes), rows.shape[1]).index_add_(0, run, wide) / counts[:, None]).to(rows.dtype)
