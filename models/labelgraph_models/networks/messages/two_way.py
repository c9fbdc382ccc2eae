"""The top-down and bottom-up pass that BINN and SINN share. They differ only in their messages."""

from collections.abc import Callable, Mapping, Sequence
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from labelgraph.graph import LabelGraph
from labelgraph_models.networks.constants import GraphModule
from labelgraph_models.networks.messages.wiring import DOWN, UP
from labelgraph_models.networks.observation import with_observed
from labelgraph_models.networks.products import Product, is_tracing, transposed
from labelgraph_models.networks.transfer import Axes, node_axis

Pass = Callable[[Tensor, Tensor | None], Tensor]

_CHUNK_CELLS = 1 << 19
_LEAST_CHUNK = 32


class Step(NamedTuple):
    """The message into one layer, as a function of some other layers' stacked activations."""

    sources: Sequence[int]
    message: Product


Steps = Mapping[tuple[int, int], Step]
"""By direction and layer."""


class TwoWayPass(GraphModule):
    """From each node's own score to its final activation, both (samples, nodes)."""

    decaying: ClassVar[tuple[str, ...]] = ()

    def __init__(self, graph: LabelGraph) -> None:
        super().__init__()
        self.sizes = [len(names) for names in graph.layers.values()]
        self.is_on = True

    def switch(self, is_on: bool) -> None:
        """Switched off, the pass is skipped and doesn't train. It keeps its weights."""
        self.is_on = is_on
        self.requires_grad_(is_on)

    def get_extra_state(self) -> Tensor:
        return torch.tensor(self.is_on)

    def set_extra_state(self, state: Tensor) -> None:
        if bool(state) != self.is_on:
            self.switch(bool(state))

    def parameter_groups(self, lr: float, weight_decay: float) -> list[dict[str, Any]]:
        """How the optimiser treats each parameter. Biases and the weights of Eq. 4 don't decay."""
        return [
            {"params": [parameter], "lr": lr, "weight_decay": weight_decay if name in self.decaying else 0.0}
            for name, parameter in self.named_parameters()
        ]

    def prepared(self) -> Pass:
        """The pass on (nodes, samples), with everything done that doesn't depend on the samples."""
        raise NotImplementedError

    def chunk_size(self, nodes: int) -> int:
        """How many samples go through at a time, so that all their activations stay in the processor's cache."""
        return max(1, _CHUNK_CELLS // nodes // _LEAST_CHUNK) * _LEAST_CHUNK

    def forward(self, x: Tensor, observed: Tensor | None = None) -> Tensor:
        dtype = torch.promote_types(x.dtype, torch.float32)
        with torch.autocast(x.device.type, enabled=False):
            run = self.prepared()

            def infer(x: Tensor, observed: Tensor | None) -> Tensor:
                known = None if observed is None else transposed(observed.to(dtype))
                return transposed(run(with_observed(transposed(x.to(dtype)), known), known))

            if is_tracing() or x.device.type != "cpu" or x.numel() <= _CHUNK_CELLS:
                return infer(x, observed)
            size = self.chunk_size(x.shape[1])
            chunks = x.split(size)
            known = [None] * len(chunks) if observed is None else observed.split(size)
            return torch.cat(list(map(infer, chunks, known)))

    def sweep(self, direction: int, start: Sequence[Tensor], steps: Steps, observed: Tensor | None) -> list[Tensor]:
        """Layer by layer, add the message from those already visited."""
        known = [None] * len(start) if observed is None else observed.split(self.sizes)
        layers = list(map(with_observed, start, known))
        for layer in range(len(layers))[::direction]:
            if step := steps.get((direction, layer)):
                sources = [layers[source] for source in step.sources]
                message = step.message(sources[0] if len(sources) == 1 else torch.cat(sources))
                layers[layer] = with_observed(layers[layer] + message, known[layer])
        return layers


class PaperPass(TwoWayPass):
    """The biases of both directions, and their aggregation (Eq. 4, which is also Eq. 8)."""

    def __init__(self, graph: LabelGraph) -> None:
        super().__init__(graph)
        nodes = len(graph.names)
        self.b_down, self.b_up, self.b_a = (nn.Parameter(torch.zeros(nodes)) for _ in range(3))
        self.U_down, self.U_up = (nn.Parameter(torch.full((nodes,), 0.5)) for _ in range(2))

    def aggregated(self, H_down: Tensor, H_up: Tensor, steps: Steps, observed: Tensor | None) -> Tensor:
        """`H_down` and `H_up` are the messages within the layers."""
        a_down = torch.cat(self.sweep(DOWN, H_down.add_(self.b_down[:, None]).split(self.sizes), steps, observed))
        a_up = torch.cat(self.sweep(UP, H_up.add_(self.b_up[:, None]).split(self.sizes), steps, observed))
        return self.b_a[:, None].addcmul(self.U_down[:, None], a_down).addcmul_(self.U_up[:, None], a_up)

    def axes(self) -> Axes:
        nodes = node_axis(np.arange(sum(self.sizes)))
        return dict.fromkeys(("b_down", "b_up", "b_a", "U_down", "U_up"), (nodes,))


def precise(weights: Tensor) -> Tensor:
    """Messages are summed in float32 at least, also in a half-precision model."""
    return weights.to(torch.promote_types(weights.dtype, torch.float32))
