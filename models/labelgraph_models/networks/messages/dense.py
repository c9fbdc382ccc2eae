"""BINN's messages: every node is linked to every other in its own and adjacent layers."""

from itertools import pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from labelgraph.graph import LabelGraph
from labelgraph_models.networks.messages.two_way import PaperPass, Pass, Step, precise
from labelgraph_models.networks.messages.wiring import DOWN, UP
from labelgraph_models.networks.products import Product
from labelgraph_models.networks.transfer import Axes, node_axis


class DenseMessages(PaperPass):
    """Eq. 2-4. H is stored as its difference from the identity, so the network starts as logistic regression."""

    def __init__(self, graph: LabelGraph, paper: bool = False) -> None:
        super().__init__(graph)
        self._paper = paper
        self.H_down, self.H_up = (nn.ParameterList(torch.zeros(n, n) for n in self.sizes) for _ in range(2))
        self.V_down = nn.ParameterList(torch.zeros(lower, upper) for upper, lower in pairwise(self.sizes))
        self.V_up = nn.ParameterList(torch.zeros(upper, lower) for upper, lower in pairwise(self.sizes))

    def prepared(self) -> Pass:
        def times(matrix: Tensor) -> Product:
            return lambda x: precise(matrix) @ x

        steps = {(DOWN, upper + 1): Step([upper], times(V)) for upper, V in enumerate(self.V_down)}
        steps |= {(UP, upper): Step([upper + 1], times(V)) for upper, V in enumerate(self.V_up)}

        def run(x: Tensor, observed: Tensor | None) -> Tensor:
            H_down, H_up = (
                x + torch.cat([times(H)(layer) for H, layer in zip(matrices, x.split(self.sizes), strict=True)])
                for matrices in (self.H_down, self.H_up)
            )
            return self.aggregated(H_down, H_up, steps, observed)

        return run

    def parameter_groups(self, lr: float, weight_decay: float) -> list[dict[str, Any]]:
        groups = super().parameter_groups(lr, weight_decay)
        for group in groups:
            [parameter] = group["params"]
            if parameter.ndim > 1:
                # A row sums thousands of logits far from 0, and one full step of Adam would throw it off.
                group.update(lr=lr if self._paper else lr / parameter.shape[1], weight_decay=weight_decay)
        return groups

    def chunk_size(self, nodes: int) -> int:
        return 1 << 30  # dense products are fastest whole

    def axes(self) -> Axes:
        layers = [node_axis(np.arange(*span)) for span in pairwise(np.cumsum([0, *self.sizes]))]
        axes = {f"{name}.{n}": (layer, layer) for n, layer in enumerate(layers) for name in ("H_down", "H_up")}
        for n, (upper, lower) in enumerate(pairwise(layers)):
            axes |= {f"V_down.{n}": (lower, upper), f"V_up.{n}": (upper, lower)}
        return {**super().axes(), **axes}
