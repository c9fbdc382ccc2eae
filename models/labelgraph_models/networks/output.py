"""What a network returns."""

from typing import Any, NamedTuple

from torch import Tensor

Segments = list[tuple[int, int]]


class Output(NamedTuple):
    logits: Tensor
    """(..., labels), in the order of `graph.labels`."""
    layers: dict[str, Tensor]
    nodes: Tensor
    """(..., all nodes): the layers side by side."""
    lengths: Tensor | None = None
    """For per-frame logits, the real frames of each sequence. The logits of padding are 0."""
    state: Any = None
    """A recurrent model's memory, to pass with the next chunk."""
    affinities: list[Tensor] | None = None
    """From TDN, on request: each video's frames × frames, before the cut."""
    segments: list[Segments] | None = None
    """From TDN: each video's (start, end) frames."""
    sigmoids_only: bool = False
    """Whether every node has a sigmoid, as in Eq. 5, even where the graph declares exclusive groups."""


class Scores(NamedTuple):
    """A logit for each node, before the constraints."""

    nodes: Tensor
    state: Any = None
    affinities: list[Tensor] | None = None
    segments: list[Segments] | None = None
