"""A dilated temporal convolution."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import gelu, pad

from labelgraph_models.networks.dropout import Dropout
from labelgraph_models.networks.encoders.encoder import Encoder
from labelgraph_models.networks.frames import real_frames


class TCNEncoder(Encoder):
    """Residual convolutions over three frames that lie 1, 2, 4, ... apart.

    Each frame sees the 2 (2^depth − 1) frames before it or, with `look_ahead`, half as many on either side.
    """

    needs_sequences = True
    frame_presets = "convolved-frames"

    def __init__(
        self, in_features: int, hidden_size: int = 64, depth: int = 6, look_ahead: bool = False, dropout: float = 0.0
    ) -> None:
        super().__init__(hidden_size)
        self.look_ahead = look_ahead
        self.narrow = nn.Linear(in_features, hidden_size)
        self.norms = nn.ModuleList(nn.LayerNorm(hidden_size) for _ in range(depth))
        self.convolutions = nn.ModuleList(nn.Linear(3 * hidden_size, hidden_size) for _ in range(depth))
        self.dropout = Dropout(dropout)

    def forward(self, x: Tensor, lengths: Any = None) -> Tensor:
        is_real = 1 if lengths is None else real_frames(x, torch.as_tensor(lengths, device=x.device))
        h = self.narrow(x)
        for level, (norm, convolution) in enumerate(zip(self.norms, self.convolutions, strict=True)):
            taps = self._taps(norm(h) * is_real, dilation=2**level)
            h = h + self.dropout(gelu(convolution(taps)))
        return h

    def _taps(self, h: Tensor, dilation: int) -> Tensor:
        """Each frame's three inputs side by side, so that the convolution is one matrix product."""
        future = dilation if self.look_ahead else 0
        padded = pad(h, (0, 0, 2 * dilation - future, future))
        return torch.cat([padded.narrow(1, tap * dilation, h.shape[1]) for tap in range(3)], dim=-1)
