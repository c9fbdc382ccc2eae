"""The recurrent networks (Eq. 9-21): one LSTM for each layer, beside a static network's messages."""

from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from labelgraph.errors import InputError
from labelgraph.graph import LabelGraph
from labelgraph_models.networks.dropout import Dropout
from labelgraph_models.networks.encoders.lstm import LSTMEncoder, Memories
from labelgraph_models.networks.frames import Frames
from labelgraph_models.networks.network import LabelNetwork
from labelgraph_models.networks.output import Scores
from labelgraph_models.networks.pools import OddsPool, Pooled
from labelgraph_models.networks.transfer import Axes, node_axis


class State(NamedTuple):
    memories: Memories
    pooled: Pooled | None

    def detach(self) -> "State":
        """For training on chunks without passing gradients between them."""
        return State([(h.detach(), c.detach()) for h, c in self.memories], self.pooled and self.pooled.detach())


class LSTM(LabelNetwork):
    """The recurrent baseline, with no messages. It also takes `hidden_size` and `look_ahead`.

    Pass `out.state` back with the next chunk of the same sequences. A padded batch in training mode returns no
    state unless it was given one, which keeps it fast.

    With `paper=True`, messages and memory are added at the end (Eq. 19). By default the memory comes first, so
    that what one layer remembers reaches the others.
    """

    encoder_type = LSTMEncoder
    encoder: LSTMEncoder

    def __init__(self, graph: LabelGraph, in_features: int, **options: Any) -> None:
        super().__init__(graph, in_features, **options)
        memory_width = self.encoder.out_features // len(graph.layers)
        self.M_h = nn.ModuleList(nn.Linear(memory_width, len(names)) for names in graph.layers.values())
        self.M_a = nn.Parameter(torch.ones(len(graph.names))) if self.paper and self.messages else None
        self.memory_dropout = Dropout(self.options["dropout"])

    def make_encoder(self, **options: Any) -> LSTMEncoder:
        return LSTMEncoder(self.in_features, len(self.graph.layers), **options)

    def make_projection(self, width: int | None = None) -> nn.Linear | None:
        """The paper's baseline reads its memory alone."""
        reads_memory_only = self.paper and not (self.messages or self.trunk.observed or self.trunk.hidden)
        return None if reads_memory_only else super().make_projection(self.trunk.out_features)

    def scores(self, frames: Frames, known: Tensor | None, state: Any = None, affinities: bool = False) -> Scores:
        if self.encoder.look_ahead and state is not None:
            raise InputError("A model with look_ahead takes whole videos, and no state.")
        is_padded = frames.is_real is not None and not frames.is_real.all()
        keeps_state = not (is_padded and self.training and state is None)
        stops_at_padding = is_padded and (keeps_state or self.encoder.look_ahead)
        memories, pooled = state or (None, None)

        x = self.normalised(frames.x)
        h, memories = self.encoder.resume(x, frames.lengths if stops_at_padding else None, memories)
        if self.pool is None:
            nodes = self._joined(x, h, known)
        elif isinstance(self.pool, OddsPool):
            pooled = self.pool(frames._replace(x=self._joined(x, h, known)), pooled)
            nodes = pooled.row.to(frames.x.dtype)
        else:
            pooled = self.pool(frames._replace(x=torch.cat([frames.x, h], dim=-1)), pooled)
            x, h = pooled.row.split([x.shape[-1], h.shape[-1]], dim=-1)
            nodes = self._joined(self.normalised(x), h, known)
        nodes = nodes if self.paper else self.with_messages(nodes, known)
        return Scores(nodes, State(memories, pooled) if keeps_state else None)

    def _joined(self, x: Tensor, h: Tensor, known: Tensor | None) -> Tensor:
        """From the memory and the features. Only the paper's form has passed its messages by then."""
        layers = zip(self.M_h, self.memory_dropout(h).chunk(len(self.M_h), dim=-1), strict=True)
        remembered = torch.cat([M_h(h_layer) for M_h, h_layer in layers], dim=-1)
        if self.projection is None:
            return remembered
        own = self.projection(self.trunk(x, known))
        if self.M_a is None:
            return remembered + own
        return remembered + self.M_a * self.with_messages(own, known)  # Eq. 19

    def axes(self) -> Axes:
        nodes = np.arange(len(self.graph.names))
        axes = {**super().axes(), "M_a": (node_axis(nodes),)}
        for layer in range(len(self.M_h)):
            own = (node_axis(nodes[self.graph.span(layer)]),)
            axes |= {f"M_h.{layer}.weight": own, f"M_h.{layer}.bias": own}
        return axes


class BiLSTM(LSTM):
    """BINN beside the LSTMs (Eq. 9-19). "Bi" is the two-way pass over layers: time runs forward only."""

    message_kind = "dense"


class SiLSTM(LSTM):
    """SINN beside the LSTMs (Eq. 20-21)."""

    message_kind = "edges"
