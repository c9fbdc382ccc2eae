"""What a node's neighbours in the graph say about it."""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from labelgraph.graph import LabelGraph
from labelgraph_models.networks.messages.wiring import WITHIN, Wires
from labelgraph_models.networks.products import MaskedProduct, Product, Signals

_UNSEEN = 2
"""Added to a node's count, so that a share of very few rows says little."""


class EdgeEvidence(nn.Module):
    """`weights` are those of `counted`."""

    signal_count = 6
    weights: Tensor

    def __init__(self, graph: LabelGraph, weights: Tensor) -> None:
        super().__init__()
        self.wires = _row_major(graph)
        is_positive, is_across = _kinds(graph, self.wires)
        self.positive, self.across, self.negative = (
            _SomeWires(self.wires, chosen, len(graph.names)) for chosen in (is_positive, is_across, ~is_positive)
        )
        self.register_buffer("weights", weights)
        self.in_use = nn.Identity()
        """Each row of `weights` passes through it, where a hook can watch."""

    @classmethod
    def counted(cls, graph: LabelGraph, present: csr_array) -> "EdgeEvidence":
        """With weights from how often the two ends of each edge hold together in these rows."""
        wires, present = _row_major(graph), present.astype(np.float64)
        together = csr_array(present.T @ present)
        is_positive, is_across = _kinds(graph, wires)
        both, counts = together[wires.source, wires.target] * is_positive, together.diagonal() + _UNSEEN
        weights = [both / counts[wires.source], both / counts[wires.target], is_across, ~is_positive]
        return cls(graph, torch.tensor(np.stack(weights), dtype=torch.float32))

    def prepared(self) -> Signals:
        """From logits to signals, both nodes × samples."""
        suggests, needs, across, excludes = map(self.in_use, self.weights.float())
        needed, relatives = self.positive.totals(needs), self.across.totals(across).clamp(min=1)
        suggested, excluded = self.positive.sums(suggests), self.negative.sums(excludes)
        mean_of_needed, mean_across = self.positive.sums(needs, needed + 1e-6), self.across.sums(across, relatives)
        log_needed = needed.log1p()

        def signals(logits: Tensor) -> list[Tensor]:
            p, log_p = logits.sigmoid(), logsigmoid(logits)
            return [
                suggested(p).add_(1e-3).log_(),
                mean_of_needed(log_p),
                log_needed,
                mean_across(log_p),
                mean_across(p).add_(1e-3).log_(),
                excluded(p),
            ]

        return signals


class _SomeWires(MaskedProduct):
    """Products along the chosen wires alone. Its methods take a weight for every wire."""

    places: Tensor

    def __init__(self, wires: Wires, chosen: np.ndarray, nodes: int) -> None:
        super().__init__((wires.target[chosen], wires.source[chosen]), (nodes, nodes))
        self.register_indices(places=np.flatnonzero(chosen))

    def sums(self, weights: Tensor, divisors: Tensor | None = None) -> Product:
        """`divisors` are (nodes, 1)."""
        own = weights[self.places]
        return self(own if divisors is None else own / divisors[self.rows, 0])

    def totals(self, weights: Tensor) -> Tensor:
        """(nodes, 1): the weight that arrives at each node."""
        return self.sums(weights)(weights.new_ones(self.shape[1], 1))


def _kinds(graph: LabelGraph, wires: Wires) -> tuple[np.ndarray, np.ndarray]:
    """Which wires are positive; and which of those join two layers."""
    is_positive = graph.edges.sign[wires.edge] > 0
    return is_positive, is_positive & (wires.directions(graph) != WITHIN)


def _row_major(graph: LabelGraph) -> Wires:
    wires = Wires.of(graph)
    return wires.where(np.lexsort((wires.source, wires.target)))
