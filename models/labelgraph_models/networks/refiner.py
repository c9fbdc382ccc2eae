"""A second stage that corrects a trained network's logits. `training.refining` fits it on held-out rows.

On its training rows a network is nearly always right, so there it can't learn how far to trust other evidence.
"""

from collections.abc import Mapping

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn.functional import logsigmoid, silu

from labelgraph.graph import LabelGraph
from labelgraph_models.networks.logic import Selection
from labelgraph_models.networks.neighbours import Neighbours
from labelgraph_models.networks.products import MaskedProduct, in_chunks
from labelgraph_models.networks.wiring import WITHIN, Wires

_CHUNK_CELLS = 1 << 15
_UNSEEN = 2
"""Added to a node's count, so that a share of very few rows says little."""


class EdgeEvidence(nn.Module):
    """What a node's neighbours in the graph say about it. `weights` are those of `counted`."""

    signals = 6
    weights: Tensor

    def __init__(self, graph: LabelGraph, weights: Tensor) -> None:
        super().__init__()
        self.wires = wires = _row_major(graph)
        self.product = MaskedProduct((wires.target, wires.source), (len(graph.names),) * 2)
        self.register_buffer("weights", weights)

    @classmethod
    def counted(cls, graph: LabelGraph, targets: csr_array) -> "EdgeEvidence":
        """With weights from how often the two ends of each edge hold together in these rows."""
        wires, together = _row_major(graph), csr_array(targets.T @ targets)
        is_positive = graph.edges.sign[wires.edge] > 0
        both, counts = together[wires.source, wires.target] * is_positive, together.diagonal() + _UNSEEN
        across = is_positive & (wires.directions(graph) != WITHIN)
        weights = [both / counts[wires.source], both / counts[wires.target], across, ~is_positive]
        return cls(graph, torch.tensor(np.stack(weights), dtype=torch.float32))

    def forward(self, logits: Tensor) -> list[Tensor]:
        suggests, needs, across, excludes = map(self.product, self.weights.float())
        logits = logits.T.contiguous()
        p, log_p, ones = logits.sigmoid(), logsigmoid(logits), torch.ones_like(logits[:, :1])
        needed, relatives = needs(ones), across(ones).clamp(min=1)
        signals = [
            (suggests(p) + 1e-3).log(),
            needs(log_p) / (needed + 1e-6),
            needed.log1p(),
            across(log_p) / relatives,
            (across(p) / relatives + 1e-3).log(),
            excludes(p),
        ]
        return [signal.T for signal in signals]


def _row_major(graph: LabelGraph) -> Wires:
    wires = Wires.of(graph)
    return wires.where(np.lexsort((wires.source, wires.target)))


class Refiner(nn.Module):
    """One small network, shared by all nodes, from a node's signals to a change in its logit.

    It holds buffers only, so further training leaves it alone. `counts` are each node's training rows.
    """

    own_signals, hidden = 4, 16
    counts: Tensor
    first: Tensor
    first_bias: Tensor
    last: Tensor

    def __init__(
        self, graph: LabelGraph, counts: Tensor, neighbours: Neighbours | None, edges: EdgeEvidence | None
    ) -> None:
        super().__init__()
        self.labels, self.neighbours, self.edges = Selection(graph.label_nodes), neighbours, edges
        width = self.own_signals + sum(part.signals for part in (neighbours, edges) if part)
        self.register_buffer("counts", counts)
        self.register_buffer("first", torch.zeros(self.hidden, width))
        self.register_buffer("first_bias", torch.zeros(self.hidden))
        self.register_buffer("last", torch.zeros(self.hidden))

    @classmethod
    def shaped_for(cls, graph: LabelGraph, state: Mapping[str, Tensor]) -> "Refiner":
        """One that can load this `state_dict`."""
        blank = {name: torch.zeros_like(values) for name, values in state.items()}
        neighbours = edges = None
        if "neighbours.rows" in blank:
            neighbours = Neighbours(blank["neighbours.rows"], blank["neighbours.nodes"], len(graph.names))
        if "edges.weights" in blank:
            edges = EdgeEvidence(graph, blank["edges.weights"])
        return cls(graph, blank["counts"], neighbours, edges)

    def signals(self, logits: Tensor, x: Tensor) -> list[Tensor]:
        """Each broadcasts to the logits' (samples, nodes). `x` holds the samples' normalised features."""
        labels = self.labels(logits)
        own = [
            logits,
            self.counts.float().log1p()[None],
            labels.amax(dim=1, keepdim=True),
            logsigmoid(labels).logsumexp(dim=1, keepdim=True),
        ]
        return own + (self.neighbours(x) if self.neighbours else []) + (self.edges(logits) if self.edges else [])

    def forward(self, logits: Tensor, x: Tensor) -> Tensor:
        first, first_bias, last = self.first.float(), self.first_bias.float()[:, None], self.last.float()[None]

        def change(*signals: Tensor) -> Tensor:
            return (last @ silu(first_bias.addmm(first, torch.stack(signals).flatten(1)))).view(-1, nodes)

        nodes = logits.shape[-1]
        with torch.autocast(logits.device.type, enabled=False):
            rows = logits.reshape(-1, nodes).float()
            signals = [signal.expand_as(rows) for signal in self.signals(rows, x.reshape(-1, x.shape[-1]).float())]
            return logits + in_chunks(change, max(1, _CHUNK_CELLS // nodes), *signals).view_as(logits).to(logits.dtype)
