"""A graph's edges as directed wires, grouped into the masked products of a two-way pass."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from torch import Tensor, nn

from labelgraph.graph import LabelGraph
from labelgraph_models.networks.products import MaskedProduct, Product
from labelgraph_models.networks.transfer import Axis

Numbers = NDArray[np.int64]
DOWN, WITHIN, UP = 1, 0, -1


class Wires(NamedTuple):
    """One weight each. A wire reads one `channel` of its source node and adds to one `plane` of its target."""

    source: Numbers
    target: Numbers
    edge: Numbers
    """The place in `graph.edges`, or -1 for a node's link to itself."""
    channel: Numbers
    plane: Numbers

    @classmethod
    def of(cls, graph: LabelGraph) -> "Wires":
        """Each edge in both directions."""
        edges, zeros = graph.edges, np.zeros(2 * len(graph.edges), int)
        both_ways = np.r_[edges.source, edges.target], np.r_[edges.target, edges.source]
        return cls(*both_ways, np.tile(np.arange(len(edges)), 2), zeros, zeros)

    def where(self, chosen: np.ndarray) -> "Wires":
        return Wires(*(column[chosen] for column in self))

    def joined(self, *others: "Wires") -> "Wires":
        return Wires(*map(np.concatenate, zip(self, *others, strict=True)))

    def directions(self, graph: LabelGraph) -> Numbers:
        return np.sign(graph.layer_of[self.target] - graph.layer_of[self.source])


class Wiring(nn.Module):
    """One product for all wires within layers, and one for those into each layer from above and from below.

    `wires` lists them in the order in which `forward` takes their weights. Channels are stacked in a product's
    input, and planes in its output.
    """

    def __init__(self, graph: LabelGraph, wires: Wires) -> None:
        super().__init__()
        self.sources: dict[tuple[int, int], list[int]] = {}
        """For each direction and layer, the layers that feed it."""
        self.products = nn.ModuleList()
        self._sizes: list[int] = []
        directions = wires.directions(graph)
        ordered = [wires.where(wires.edge[:0])]
        for chosen in _grouped(directions * (graph.layer_of[wires.target] + 1)):
            own, direction = wires.where(chosen), int(directions[chosen[0]])
            if direction == WITHIN:
                layer = 0
                targets = sources = list(range(len(graph.layers)))
            else:
                layer = int(graph.layer_of[own.target[0]])
                targets, sources = [layer], np.unique(graph.layer_of[own.source]).tolist()
            rows, height = _places(graph, own.target, targets, own.plane)
            columns, width = _places(graph, own.source, sources, own.channel)
            planes = int(wires.plane[directions == direction].max()) + 1
            channels = int(wires.channel[directions == direction].max()) + 1
            row_major = np.lexsort((columns, rows))
            places = rows[row_major], columns[row_major]
            self.products.append(MaskedProduct(places, (height * planes, width * channels)))
            self.sources[direction, layer] = sources
            self._sizes.append(len(chosen))
            ordered.append(own.where(row_major))
        self.wires = Wires.joined(*ordered)
        self._is_negative = np.r_[graph.edges.sign < 0, False][self.wires.edge]

    def forward(self, weights: Tensor) -> dict[tuple[int, int], Product]:
        parts = weights.split(self._sizes) if self._sizes else ()
        return {key: product(part) for key, product, part in zip(self.sources, self.products, parts, strict=True)}

    def axis(self) -> Axis:
        """What each weight stands for, on any graph."""
        wires = self.wires
        return np.stack([wires.channel * 4 + wires.plane + 8 * self._is_negative, wires.source, wires.target], axis=1)


def _grouped(keys: Numbers) -> list[Numbers]:
    """The places of each key, in the keys' order."""
    order = np.argsort(keys, kind="stable")
    return [group for group in np.split(order, np.flatnonzero(np.diff(keys[order])) + 1) if len(group)]


def _places(graph: LabelGraph, nodes: Numbers, layers: Sequence[int], copy: Numbers) -> tuple[Numbers, int]:
    """Each node's row when these layers are stacked and the stack is repeated; and the stack's height."""
    stacked = np.flatnonzero(np.isin(graph.layer_of, layers))
    return np.searchsorted(stacked, nodes) + copy * len(stacked), len(stacked)
