"""Layers as columns with a line for each edge: one node's neighbourhood, or learned weights on the whole graph."""

from typing import IO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection

from labelgraph.files import PathLike
from labelgraph.graph import LabelGraph
from labelgraph.graph.edges import Edges
from labelgraph.views.canvas import MUTED, canvas, short
from labelgraph.views.figures.layout import heights
from labelgraph.views.figures.marks import LINE_STYLES, Names, curve

_MOST_NAMED = 130
_MOST_EDGES = 6000
_MOST_NEIGHBOURS = 60
_MOST_AS_VECTORS = 2000
_NEGATIVE_STRENGTH = 0.3
_ROW, _GAP, _PADDING = 0.135, 1.9, 0.05  # inches


def draw_layers(graph: LabelGraph, target: PathLike | IO[str], weights: np.ndarray | None = None) -> None:
    """With `weights`, one for each edge, lines show those and not the signs."""
    edges, strength = _strongest(graph.edges, weights, _MOST_EDGES)
    _Columns(graph, np.arange(len(graph.names))).draw(target, edges, strength, len(graph.edges))


def draw_neighbourhood(graph: LabelGraph, name: str, path: PathLike, weights: np.ndarray | None = None) -> None:
    node = graph.node(name)
    touches = (graph.edges.source == node) | (graph.edges.target == node)
    edges, strength = _strongest(graph.edges[touches], None if weights is None else weights[touches], _MOST_NEIGHBOURS)
    nodes = np.unique(np.r_[node, edges.source, edges.target])
    _Columns(graph, nodes, focus=node).draw(path, edges, strength, int(touches.sum()))


def _strongest(edges: Edges, weights: np.ndarray | None, most: int) -> tuple[Edges, np.ndarray]:
    """The edges to draw, weakest first, and for each a signed strength of at most 1."""
    strength = np.where(edges.sign > 0, abs(edges.score).clip(max=1), -_NEGATIVE_STRENGTH)
    if weights is not None:
        strength = weights / (abs(weights).max(initial=0) or 1)
    kept = np.argsort(-abs(strength), kind="stable")[:most][::-1]
    return edges[kept], strength[kept]


class _Columns:
    """The places of some nodes, in inches from the top left."""

    def __init__(self, graph: LabelGraph, nodes: np.ndarray, focus: int | None = None) -> None:
        self.names, self.focus = Names(graph), focus
        nodes = nodes[np.argsort(heights(graph)[nodes], kind="stable")]
        layers = {title: nodes[graph.layer_of[nodes] == number] for number, title in enumerate(graph.layers)}
        self.columns = {title: own for title, own in layers.items() if len(own)}
        rows = min(max(map(len, self.columns.values())), _MOST_NAMED)
        self.height = max(1.2, _ROW * rows * (1 if focus is None else 1.6))
        self.left, self.right, self.y = np.zeros((3, len(graph.names)))
        x = 0.0
        for own in self.columns.values():
            width = self.names.width(self._named(own), "bold") + 2 * _PADDING
            self.left[own], self.right[own] = x, x + width
            self.y[own] = (np.arange(len(own)) + 0.5) / len(own) * self.height
            x += width + _GAP

    @staticmethod
    def _named(column: np.ndarray) -> list[int]:
        return column.tolist() if len(column) <= _MOST_NAMED else []

    def draw(self, target: PathLike | IO[str], edges: Edges, strength: np.ndarray, total: int) -> None:
        width = self.right.max() + 1
        with canvas(target, width, self.height) as figure:
            axes = figure.add_axes((0, 0, 1, 1), xlim=(0, width), ylim=(self.height, 0))
            axes.set_axis_off()
            self._draw_lines(axes, edges, strength)
            for title, own in self.columns.items():
                x = self.left[own[0]] + _PADDING
                axes.text(x, -0.1, f"{short(title)} ({len(own):,})", weight="bold", color=MUTED)
                for node in self._named(own):
                    self.names.write(axes, node, x, self.y[node], "bold" if node == self.focus else "normal")
            is_part = len(edges) < total
            self.names.add_legend(axes, f"the {len(edges):,} strongest of {total:,} edges" if is_part else None)

    def _draw_lines(self, axes: Axes, edges: Edges, strength: np.ndarray) -> None:
        opacity = min(0.85, 15 / np.sqrt(len(edges) + 1))
        thickest = 0.8 if self.focus is None else 1.6
        for sign, chosen in ((-1, strength < 0), (1, strength >= 0)):
            curves = [self._line(edge.source, edge.target) for edge in edges[chosen]]
            widths = 0.15 + thickest * abs(strength[chosen])
            lines = LineCollection(curves, linewidths=widths, alpha=opacity, **LINE_STYLES[sign])
            axes.add_collection(lines).set_rasterized(len(edges) > _MOST_AS_VECTORS)

    def _line(self, source: int, target: int) -> np.ndarray:
        """An S-curve between layers, or an arc to the right within one."""
        start = self.right[source], self.y[source]
        if self.left[source] != self.left[target]:
            return curve(start, (self.left[target], self.y[target]))
        bulge = 0.1 + 0.7 * np.sqrt(abs(self.y[target] - self.y[source]) / self.height)
        return curve(start, (self.right[target], self.y[target]), bulge)
