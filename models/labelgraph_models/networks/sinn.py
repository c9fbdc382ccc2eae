"""The structured inference neural network: messages pass only along the graph's edges."""

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from labelgraph.graph import LabelGraph
from labelgraph.graph.edges import Reason
from labelgraph_models.networks.base import LabelNetwork
from labelgraph_models.networks.products import Product, constant, is_tracing
from labelgraph_models.networks.static import StaticNetwork
from labelgraph_models.networks.transfer import Axes
from labelgraph_models.networks.two_way import PaperPass, Pass, Step, TwoWayPass, precise
from labelgraph_models.networks.wiring import DOWN, UP, WITHIN, Wires, Wiring

_FIRST_PAPER_WEIGHT = 0.01
_FIRST_STRENGTH = 0.1
# Adam moves a weight by about the learning rate a step. These gains let messages grow within a short run.
_PROBABILITY_GAIN, _STRENGTH_GAIN = 4.0, 10.0


class SignedMessages(PaperPass):
    """Eq. 6-8 exactly. A node's link to itself is in both H masks, so the network starts near logistic regression."""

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
        first = np.where(wires.edge < 0, 1 - 2 * (wires.plane % 2), _FIRST_PAPER_WEIGHT)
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


class ProbabilityMessages(TwoWayPass):
    """The default messages. docs/models.md gives the reasons for each departure from Eq. 6-8.

    A wire carries its source's probability; one from a parent also carries the log-probability, which can say
    "absent". Its weight is a strength shared by all wires of its kind, plus a part of its own that starts at 0.
    """

    kinds: Tensor
    priors: Tensor
    gains: Tensor

    def __init__(self, graph: LabelGraph) -> None:
        super().__init__(graph)
        edges, wires = graph.edges, Wires.of(graph)
        from_parents = wires.where(
            (wires.directions(graph) == DOWN)
            & (edges.sign[wires.edge] > 0)
            & (edges.reason[wires.edge] != Reason.CO_OCCURRENCE)
        )
        self.wiring = Wiring(graph, wires.joined(from_parents._replace(channel=from_parents.channel + 1)))
        wires = self.wiring.wires
        self._has_log_channel = bool(wires.channel.any())
        sign, table = edges.sign[wires.edge], (len(Reason), 3, 2, 2)
        kinds = np.ravel_multi_index(
            (edges.reason[wires.edge], wires.directions(graph) + 1, sign > 0, wires.channel), table
        )
        _, group, sizes = np.unique(wires.target * np.prod(table) + kinds, return_inverse=True, return_counts=True)
        # Measures differ in scale, so a score counts relative to the best of its kind.
        scores, best = abs(edges.score[wires.edge]), np.ones(np.prod(table))
        np.maximum.at(best, kinds, scores)
        gains = np.where(wires.channel == 0, _PROBABILITY_GAIN, 1)
        constant(self, "kinds", kinds)
        constant(self, "gains", gains, torch.get_default_dtype())
        constant(
            self,
            "priors",
            _STRENGTH_GAIN * gains * sign * scores / best[kinds] / np.sqrt(sizes[group]),
            torch.get_default_dtype(),
        )
        self.strength = nn.Parameter(torch.full((len(best),), _FIRST_STRENGTH / _STRENGTH_GAIN))
        self.weight = nn.Parameter(torch.zeros(len(kinds)))

    @torch.no_grad()
    def silence(self) -> None:
        """Hold every weight at 0. The network is then the flat one, and trains as fast."""
        for parameter in self.parameters():
            parameter.zero_().requires_grad_(False)

    def forward(self, x: Tensor, observed: Tensor | None = None) -> Tensor:
        is_silent = not (self.weight.requires_grad or is_tracing() or self.weight.any() or self.strength.any())
        return x if is_silent else super().forward(x, observed)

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


def graph_messages(graph: LabelGraph, paper: bool) -> TwoWayPass | None:
    return SignedMessages(graph) if paper else ProbabilityMessages(graph) if len(graph.edges) else None


def follows_edges(kind: type[LabelNetwork], graph: LabelGraph) -> bool:
    """Whether this is a SINN or one of its kin, on a graph with edges."""
    return kind.messages is graph_messages and len(graph.edges) > 0


class SINN(StaticNetwork):
    """Structured inference over the graph's edges; with `paper=True`, Eq. 1 and 6-8.

    Options: see `LabelNetwork`.

    >>> import labelgraph as lg
    >>> model = SINN(lg.from_taxonomy({"pet": ["dog", "cat"], "vehicle": ["car"]}), in_features=16)
    >>> model(torch.randn(5, 16)).logits.shape
    torch.Size([5, 3])
    """

    messages = staticmethod(graph_messages)
