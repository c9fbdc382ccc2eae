"""One LSTM for each layer of the graph (Eq. 13-18)."""

from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from labelgraph_models.networks.encoders.encoder import Encoder

Memories = list[tuple[Tensor, Tensor]]
"""Each LSTM's (h, c)."""


class LSTMEncoder(Encoder):
    """The outputs of `count` LSTMs, side by side. With `look_ahead`, each also runs backward in time."""

    needs_sequences = True
    presets = "recurrent"

    def __init__(self, in_features: int, count: int = 1, hidden_size: int = 128, look_ahead: bool = False) -> None:
        super().__init__(count * hidden_size * (2 if look_ahead else 1))
        self.look_ahead = look_ahead
        self.lstms = nn.ModuleList(
            nn.LSTM(in_features, hidden_size, batch_first=True, bidirectional=look_ahead) for _ in range(count)
        )

    def forward(self, x: Tensor, lengths: Any = None) -> Tensor:
        return self.resume(x, lengths)[0]

    def resume(self, x: Tensor, lengths: Tensor | None, before: Memories | None = None) -> tuple[Tensor, Memories]:
        """The outputs and the last memories. `lengths` stops the LSTMs at the padding."""
        inputs: Any = x.to(next(self.parameters()).dtype)
        if lengths is not None:
            inputs = pack_padded_sequence(inputs, lengths.cpu(), batch_first=True, enforce_sorted=False)
        outputs, memories = [], []
        for number, lstm in enumerate(self.lstms):
            with torch.autocast("cpu", enabled=False):  # on a CPU without bfloat16, torch's LSTM fails under autocast
                h, memory = lstm(inputs, before[number] if before else None)
            outputs.append(h if lengths is None else pad_packed_sequence(h, True, total_length=x.shape[1])[0])
            memories.append(memory)
        return torch.cat(outputs, dim=-1), memories
