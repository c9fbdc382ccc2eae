"""What a node's neighbours in the graph say about it."""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from labelgraph.graph import LabelGraph
from labelgraph_models.networks.messages.wiring import WITHIN, Wires
from labelgraph_models.networks.products import MaskedProduct, Signals

_UNSEEN = 2
"""Added to a node's count, so that a share of very few rows says little."""


class EdgeEvidence(nn.Module):
    """`weights` are those of `counted`."""

    signal_count = 6
    weights: Tensor

    def __init__(self, graph: LabelGraph, weights: Tensor) -> None:
        super().__init__()
        self.wires = _row_major(graph)
        self.product = MaskedProduct((self.wires.target, self.wires.source), (len(graph.names),) * 2)
        self.register_buffer("weights", weights)

    @classmethod
    def counted(cls, graph: LabelGraph, present: csr_array) -> "EdgeEvidence":
        """With weights from how often the two ends of each edge hold together in these rows."""
        wires, present = _row_major(graph), present.astype(np.float64)
        together = csr_array(present.T @ present)
        is_positive = graph.edges.sign[wires.edge] > 0
        both, counts = together[wires.source, wires.target] * is_positive, together.diagonal() + _UNSEEN
        across = is_positive & (wires.directions(graph) != WITHIN)
        weights = [both / counts[wires.source], both / counts[wires.target], across, ~is_positive]
        return cls(graph, torch.tensor(np.stack(weights), dtype=torch.float32))

    def prepared(self) -> Signals:
        """From logits to signals, both nodes × samples."""
        suggests, needs, across, excludes = map(self.product, self.weights.float())
        ones = self.weights.new_ones(self.product.shape[1], 1).float()
        needed, relatives = needs(ones), across(ones).clamp(min=1)

        def signals(logits: Tensor) -> list[Tensor]:
            p, log_p = logits.sigmoid(), logsigmoid(logits)
            return [
                (suggests(p) + 1e-3).log(),
                needs(log_p) / (needed + 1e-6),
                needed.log1p(),
                across(log_p) / relatives,
                (across(p) / relatives + 1e-3).log(),
                excludes(p),
            ]

        return signals


def _row_major(graph: LabelGraph) -> Wires:
    wires = Wires.of(graph)
    return wires.where(np.lexsort((wires.source, wires.target)))
