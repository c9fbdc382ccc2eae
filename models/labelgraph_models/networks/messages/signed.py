"""SINN's messages as the paper has them: they pass only along the graph's edges."""

import numpy as np
import torch
from torch import Tensor, nn

from labelgraph.graph import LabelGraph
from labelgraph_models.networks.messages.two_way import PaperPass, Pass, Step, precise
from labelgraph_models.networks.messages.wiring import WITHIN, Wires, Wiring
from labelgraph_models.networks.products import Product
from labelgraph_models.networks.transfer import Axes

_FIRST_WEIGHT = 0.01


class SignedMessages(PaperPass):
    """Eq. 6-8 exactly. A node's link to itself is in both H masks, so the network starts near logistic regression."""

    decaying = ("weight",)

    def __init__(self, graph: LabelGraph) -> None:
        super().__init__(graph)
        # Planes: positive, then negative; within a layer, the top-down pair and then the bottom-up pair.
        wires, nodes = Wires.of(graph), np.arange(len(graph.names))
        wires = wires._replace(plane=(graph.edges.sign[wires.edge] < 0).astype(int))
        selves = (Wires(nodes, nodes, 0 * nodes - 1, 0 * nodes, 0 * nodes + plane) for plane in (0, 1))
        wires = wires.joined(*selves)
        within = wires.where(wires.directions(graph) == WITHIN)
        self.wiring = Wiring(graph, wires.joined(within._replace(plane=within.plane + 2)))
        wires = self.wiring.wires
        first = np.where(wires.edge < 0, 1 - 2 * (wires.plane % 2), _FIRST_WEIGHT)
        self.weight = nn.Parameter(torch.tensor(first, dtype=torch.get_default_dtype()))

    def wire_weights(self) -> Tensor:
        return precise(self.weight)

    def prepared(self) -> Pass:
        products = self.wiring(self.wire_weights())
        H = products.pop((WITHIN, 0))

        def signed(V: Product, size: int) -> Product:
            def message(a: Tensor) -> Tensor:
                V_p, *V_n = V(a).relu_().split(size)
                return V_p - V_n[0] if V_n else V_p

            return message

        steps = {key: Step(self.wiring.sources[key], signed(V, self.sizes[key[1]])) for key, V in products.items()}

        def run(x: Tensor, observed: Tensor | None) -> Tensor:
            H_p_down, H_n_down, H_p_up, H_n_up = H(x).relu_().chunk(4)
            return self.aggregated(H_p_down - H_n_down, H_p_up - H_n_up, steps, observed)

        return run

    def axes(self) -> Axes:
        return {**super().axes(), "weight": (self.wiring.axis(),)}
