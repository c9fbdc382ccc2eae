"""SINN's default messages. docs/models.md gives the reason for each departure from Eq. 6-8."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from labelgraph.graph import LabelGraph
from labelgraph.graph.edges import Reason
from labelgraph_models.networks.messages.two_way import Pass, Step, TwoWayPass, precise
from labelgraph_models.networks.messages.wiring import DOWN, UP, WITHIN, Wires, Wiring
from labelgraph_models.networks.products import Product
from labelgraph_models.networks.transfer import Axes

_FIRST_STRENGTH = 0.1
# Adam moves a weight by about the learning rate a step. These gains let messages grow within a short run.
_PROBABILITY_GAIN, _STRENGTH_GAIN = 4.0, 10.0
_KINDS = (len(Reason), 3, 2, 2)
"""Reason, direction, sign and channel."""


class ProbabilityMessages(TwoWayPass):
    """A wire carries its source's probability. One from a parent also carries the log, which can say "absent".

    Its weight is a strength shared by all wires of its kind, plus a part of its own that starts at 0.
    """

    decaying = ("weight", "strength")
    kinds: Tensor
    priors: Tensor
    gains: Tensor

    def __init__(self, graph: LabelGraph) -> None:
        super().__init__(graph)
        self.wiring = Wiring(graph, _wires(graph))
        wires, kind_count = self.wiring.wires, int(np.prod(_KINDS))
        self._has_log_channel = bool(wires.channel.any())
        edges = graph.edges[wires.edge]
        directions = wires.directions(graph) + 1
        kinds = np.ravel_multi_index((edges.reason, directions, edges.sign > 0, wires.channel), _KINDS)
        # Measures differ in scale, so a score counts relative to the best of its kind.
        best = np.ones(kind_count)
        np.maximum.at(best, kinds, abs(edges.score))
        relative_scores = abs(edges.score) / best[kinds]
        _, group, sizes = np.unique(wires.target * kind_count + kinds, return_inverse=True, return_counts=True)
        gains = np.where(wires.channel == 0, _PROBABILITY_GAIN, 1)
        priors = _STRENGTH_GAIN * gains * edges.sign * relative_scores / np.sqrt(sizes[group])
        self.register_indices(kinds=kinds)
        self.register_constants(gains=gains, priors=priors)
        self.strength = nn.Parameter(torch.full((kind_count,), _FIRST_STRENGTH / _STRENGTH_GAIN))
        self.weight = nn.Parameter(torch.zeros(len(kinds)))

    def wire_weights(self) -> Tensor:
        return precise(torch.addcmul(self.weight * self.gains, self.strength.index_select(0, self.kinds), self.priors))

    def prepared(self) -> Pass:
        products = self.wiring(self.wire_weights())
        H = products.pop((WITHIN, 0), None)

        def carried(V: Product, direction: int) -> Product:
            if direction == DOWN and self._has_log_channel:
                return lambda a: V(torch.cat([a.sigmoid(), logsigmoid(a)]))
            return lambda a: V(a.sigmoid())

        steps = {key: Step(self.wiring.sources[key], carried(V, key[0])) for key, V in products.items()}

        def run(x: Tensor, observed: Tensor | None) -> Tensor:
            start = (H(x.sigmoid()).add_(x) if H else x).split(self.sizes)
            down, up = (self.sweep(direction, start, steps, observed) for direction in (DOWN, UP))
            # Each layer gets both passes' messages. One that a pass left alone costs nothing.
            return torch.cat(
                [d if u is s else u if d is s else d + u - s for s, d, u in zip(start, down, up, strict=True)]
            )

        return run

    def axes(self) -> Axes:
        return {"weight": (self.wiring.axis(),)}


def _wires(graph: LabelGraph) -> Wires:
    wires = Wires.of(graph)
    edges = graph.edges[wires.edge]
    is_from_parent = (wires.directions(graph) == DOWN) & (edges.sign > 0) & (edges.reason != Reason.CO_OCCURRENCE)
    from_parents = wires.where(is_from_parent)
    return wires.joined(from_parents._replace(channel=from_parents.channel + 1))
