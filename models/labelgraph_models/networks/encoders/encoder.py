"""What every encoder declares."""

import inspect
from typing import Any, ClassVar, NamedTuple

from torch import Tensor, nn

from labelgraph_models.networks.output import Segments


class Encoded(NamedTuple):
    values: Tensor
    affinities: list[Tensor] | None = None
    segments: list[Segments] | None = None


class Encoder(nn.Module):
    """From (..., in_features) to (..., `out_features`). This one changes nothing: subclass it.

    A subclass takes `in_features` first. Its other arguments become options of the network. It gets the network's
    `dropout` if it has an argument of that name.
    """

    needs_sequences: ClassVar[bool] = False
    """Whether it reads (batch, time, features), with each sequence's `lengths` where there is padding."""
    pools: ClassVar[tuple[str, ...]] = ("mean", "max", "last")
    default_pool: ClassVar[str] = "mean"
    """For data with one set of labels a sequence."""
    presets: ClassVar[str] = "encoded"
    """The entry of `search/candidates.yaml` that `train` tries on whole sequences."""
    frame_presets: ClassVar[str] = "frames"
    """The entry that it tries on labels for each frame."""

    def __init__(self, out_features: int) -> None:
        super().__init__()
        self.out_features = out_features

    def forward(self, x: Tensor, lengths: Any = None) -> Tensor:
        return x

    def encode(self, x: Tensor, lengths: Any = None, affinities: bool = False) -> Encoded:
        """`forward`, with any structure that the encoder found."""
        return Encoded(self(x, lengths))

    @classmethod
    def takes(cls, option: str) -> bool:
        return option in list(inspect.signature(cls).parameters)[1:]
