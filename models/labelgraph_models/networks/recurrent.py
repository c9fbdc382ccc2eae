"""The recurrent networks (Eq. 9-21): one forward LSTM for each layer, beside a static network's messages."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from labelgraph.errors import InputError
from labelgraph.graph import LabelGraph
from labelgraph_models.networks.base import LabelNetwork, Output
from labelgraph_models.networks.binn import DenseMessages
from labelgraph_models.networks.observation import Observed
from labelgraph_models.networks.pooling import frame_max, frame_sum, summed_odds
from labelgraph_models.networks.sinn import graph_messages
from labelgraph_models.networks.transfer import Axes, node_axis
from labelgraph_models.networks.trunk import Dropout


class State(NamedTuple):
    memories: list[tuple[Tensor, Tensor]]
    """Each layer's (h, c)."""
    pooled: Tensor | None
    """The sum, maximum or last of the features and LSTM outputs so far; with `frame_scores`, the summed odds."""
    feature_sum: Tensor | None
    frames: Tensor

    def detach(self) -> "State":
        """For training on chunks without passing gradients between them."""
        pooled, feature_sum = (None if part is None else part.detach() for part in (self.pooled, self.feature_sum))
        return State([(h.detach(), c.detach()) for h, c in self.memories], pooled, feature_sum, self.frames)


class LSTM(LabelNetwork):
    """The recurrent baseline, with no messages. `hidden_size` is that of each LSTM; other options: `LabelNetwork`.

    With `paper=True`, messages and memory are added at the end (Eq. 19). By default the memory comes first, so
    that what one layer remembers reaches the others. `pool` pools the features and the LSTMs' outputs.
    With `look_ahead`, the LSTMs also run backward in time, so they need a whole video at once.
    """

    pools = ("mean", "max", "last")
    needs_sequences = True

    def __init__(
        self, graph: LabelGraph, in_features: int, *, hidden_size: int = 128, look_ahead: bool = False, **options: Any
    ) -> None:
        super().__init__(graph, in_features, **options)
        self.options |= {"hidden_size": hidden_size, "look_ahead": look_ahead}
        self.lstms = nn.ModuleList(
            nn.LSTM(in_features, hidden_size, batch_first=True, bidirectional=look_ahead) for _ in graph.layers
        )
        self.M_h = nn.ModuleList(
            nn.Linear(hidden_size * (1 + look_ahead), len(names)) for names in graph.layers.values()
        )
        self.memory_dropout = Dropout(self.options["dropout"])
        is_bare = self.paper and not (self.inference or self.extra_inputs or self.trunk.hidden)
        self.projection = None if is_bare else self._projection()
        self.M_a = nn.Parameter(torch.ones(len(graph.names))) if self.paper and self.inference else None

    def forward(
        self, x: Tensor, lengths: Any = None, observed: Observed | None = None, state: State | None = None
    ) -> Output:
        """`x` is (batch, time, features). Pass `out.state` back with the next chunk of the same sequences.

        A padded batch in training mode returns no state unless it was given one, which keeps it fast.
        """
        looks_ahead = self.options["look_ahead"]
        if looks_ahead and state is not None:
            raise InputError("A model with look_ahead takes whole videos, and no state.")
        x, lengths, is_real = self._checked(x, lengths)
        is_padded = is_real is not None and not is_real.all()
        has_state = not (is_padded and self.training and state is None)
        normalised = self.input_dropout(self.normaliser(x))
        h, memories = self._remembered(normalised, lengths if is_padded and (has_state or looks_ahead) else None, state)
        counts = torch.full((len(x),), x.shape[1], device=x.device) if lengths is None else lengths
        frames, pooled, feature_sum, rows = counts + (state.frames if state else 0), None, None, x
        if self.pool:
            feature_sum = frame_sum(x, is_real) + (
                0 if state is None or state.feature_sum is None else state.feature_sum
            )
            rows = feature_sum / frames[:, None]
        known, before = self._known(observed, rows.shape[:-1], x), state.pooled if state else None

        if self.options["frame_scores"]:
            pooled = summed_odds(self._scores(normalised, h, known), is_real)
            pooled = pooled if before is None else pooled.logaddexp(before)
            nodes = self._inferred((pooled - frames.log()[:, None]).to(x.dtype), known)
        else:
            if self.pool:
                pooled = self._pooled(torch.cat([x, *h], dim=-1), counts, is_real, before)
                x, *h = (pooled / frames[:, None] if self.pool == "mean" else pooled).split(
                    [part.shape[-1] for part in (x, *h)], dim=-1
                )
                normalised = self.input_dropout(self.normaliser(x))
            nodes = self._scores(normalised, h, known)
            nodes = nodes if self.paper else self._inferred(nodes, known)
        lengths, is_real = (None, None) if self.pool else (lengths, is_real)
        state = State(memories, pooled, feature_sum, frames) if has_state else None
        return self._output(self._refined(nodes, rows, known), known, is_real, lengths=lengths, state=state)

    def _scores(self, x: Tensor, h: list[Tensor], known: Tensor | None) -> Tensor:
        """From the memory and the features. Only the paper's form has passed its messages by then."""
        remembered = torch.cat([M_h(self.memory_dropout(part)) for M_h, part in zip(self.M_h, h, strict=True)], dim=-1)
        if self.projection is None:
            return remembered
        own = self.projection(self._hidden(x, known))
        return remembered + (own if self.M_a is None else self.M_a * self._inferred(own, known))  # Eq. 19

    def _remembered(self, x: Tensor, lengths: Tensor | None, state: State | None) -> tuple[list[Tensor], list[Any]]:
        """Each layer's h (Eq. 13-18) and last state. `lengths` stops the LSTMs at the padding."""
        x = x.to(self.normaliser.mean.dtype)
        inputs = (
            x if lengths is None else pack_padded_sequence(x, lengths.cpu(), batch_first=True, enforce_sorted=False)
        )
        with torch.autocast("cpu", enabled=False):  # on a CPU without bfloat16, torch's LSTM fails under autocast
            results = [lstm(inputs, state.memories[n] if state else None) for n, lstm in enumerate(self.lstms)]
        outputs = [
            h if lengths is None else pad_packed_sequence(h, True, total_length=x.shape[1])[0] for h, _ in results
        ]
        return outputs, [memory for _, memory in results]

    def _pooled(self, rows: Tensor, counts: Tensor, is_real: Tensor | None, before: Tensor | None) -> Tensor:
        if self.pool == "last":
            return rows[torch.arange(len(rows)), counts - 1]
        pool, combine = (frame_sum, torch.add) if self.pool == "mean" else (frame_max, torch.maximum)
        return pool(rows, is_real) if before is None else combine(before, pool(rows, is_real))

    def axes(self) -> Axes:
        nodes = np.arange(len(self.graph.names))
        axes = {
            f"M_h.{n}.{part}": (node_axis(nodes[self.graph.span(n)]),)
            for n in range(len(self.M_h))
            for part in ("weight", "bias")
        }
        return {**super().axes(), **axes, "M_a": (node_axis(nodes),)}


class BiLSTM(LSTM):
    """BINN beside the LSTMs (Eq. 9-19). "Bi" is the two-way pass over layers: time runs forward only."""

    messages = DenseMessages


class SiLSTM(LSTM):
    """SINN beside the LSTMs (Eq. 20-21)."""

    messages = staticmethod(graph_messages)
