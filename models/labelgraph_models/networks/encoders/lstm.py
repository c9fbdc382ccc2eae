"""One LSTM for each layer of the graph (Eq. 13-18)."""

from collections.abc import Callable
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn.functional import pad
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from labelgraph_models.networks.encoders.encoder import Encoder
from labelgraph_models.networks.products import is_tracing

Memory = tuple[Tensor, Tensor]
"""An LSTM's (h, c)."""
Memories = list[Memory]
Runner = Callable[[nn.Module, Memory | None], tuple[Tensor, Memory]]

_FRAMES_WORTH_A_CALL = 8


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
        x = x.to(next(self.parameters()).dtype)
        run = _runner(x, lengths)
        with torch.autocast("cpu", enabled=False):  # on a CPU without bfloat16, torch's LSTM fails under autocast
            results = [run(lstm, before[number] if before else None) for number, lstm in enumerate(self.lstms)]
        return torch.cat([h for h, _ in results], dim=-1), [memory for _, memory in results]


def _runner(x: Tensor, lengths: Tensor | None) -> Runner:
    """On a CPU, packed sequences miss the fast kernel, and their gradient takes time by the square of their length."""
    if lengths is None:
        return lambda lstm, memory: lstm(x, memory)
    if x.is_cpu and not is_tracing() and x.shape[1] > _FRAMES_WORTH_A_CALL * len(lengths.unique()):
        return partial(_length_by_length, x, lengths)
    packed = pack_padded_sequence(x, lengths.cpu(), batch_first=True, enforce_sorted=False)

    def run(lstm: nn.Module, memory: Memory | None) -> tuple[Tensor, Memory]:
        output, after = lstm(packed, memory)
        return pad_packed_sequence(output, batch_first=True, total_length=x.shape[1])[0], after

    return run


def _length_by_length(x: Tensor, lengths: Tensor, lstm: nn.Module, memory: Memory | None) -> tuple[Tensor, Memory]:
    """Sequences of one length go through together, without their padding."""
    order = lengths.argsort(stable=True)
    distinct, counts = (part.tolist() for part in lengths.unique(return_counts=True))
    outputs, memories = [], []
    for length, rows, own in zip(distinct, order.split(counts), x[order].split(counts), strict=True):
        output, after = lstm(own[:, :length], memory and (memory[0][:, rows], memory[1][:, rows]))
        outputs.append(pad(output, (0, 0, 0, x.shape[1] - length)))
        memories.append(after)
    back = order.argsort()
    h, c = (torch.cat(parts, dim=1)[:, back] for parts in zip(*memories, strict=True))
    return torch.cat(outputs)[back], (h, c)
