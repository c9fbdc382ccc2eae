"""The whole graph as cards, each a concept with the nodes that it holds. No line runs from card to card."""

import math
from dataclasses import dataclass, field
from typing import IO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.patches import FancyBboxPatch

from labelgraph.files import PathLike
from labelgraph.graph import LabelGraph
from labelgraph.graph.edges import Edges
from labelgraph.views.canvas import MUTED, NEGATIVE, canvas, short
from labelgraph.views.figures.columns import draw_layers
from labelgraph.views.figures.marks import LINE_STYLES, Names, curve
from labelgraph.views.hierarchy import grouping_edges

_MOST_CARDS = 48
_MOST_ROWS = 360
"""Shared among the cards."""
_MOST_IN_CARD = 60
_MOST_OPPOSED = 2
_LONGEST_ARC = 2
"""In rows."""
_ROW, _PADDING, _INDENT, _ARC_ROOM, _GAP = 0.15, 0.07, 0.2, 0.14, 0.1  # inches
_NOT_WIDTH, _MORE_WIDTH = 0.22, 0.6  # of "not " and "1,000 more"
_ASPECT = 1.1
_CARD_COLOUR = "#f1f4f8"


@dataclass
class _Card:
    head: int | str
    """A concept, or a title for nodes that none holds."""
    members: list[int]
    opposed: list[int] = field(default_factory=list)
    """Nodes of the concept's layer that have a negative edge to it."""
    left_out: int = 0

    @property
    def height(self) -> float:
        rows = 1 + len(self.members) + bool(self.left_out) + len(self.opposed)
        return rows * _ROW + 2 * _PADDING


def draw_groups(graph: LabelGraph, target: PathLike | IO[str]) -> None:
    """A node stands under each concept that holds it by an edge. A graph with no groups is drawn as layers."""
    grouping = grouping_edges(graph)
    if not len(grouping):
        draw_layers(graph, target)
        return
    names = Names(graph)
    cards, group_count = _cards(graph, grouping)
    for card in cards:  # names that start alike are often linked, and then their arcs are short
        card.members.sort(key=lambda node: names[node].casefold())
    columns = _packed(cards, names)
    widths = [max(_width(card, names) for card in column) for column in columns]
    width, height = sum(widths) + _GAP * len(widths), max(map(_height, columns))
    with canvas(target, width, height) as figure:
        axes = figure.add_axes((0, 0, 1, 1), xlim=(-_GAP / 2, width - _GAP / 2), ylim=(height, -_GAP / 2))
        axes.set_axis_off()
        left = 0.0
        for column, own_width in zip(columns, widths, strict=True):
            top = 0.0
            for card in column:
                _draw_card(axes, card, names, graph.edges, left, top, own_width)
                top += card.height + _GAP
            left += own_width + _GAP
        groups = f"{len(cards)} of {group_count:,} groups" if len(cards) < group_count else "The groups"
        names.add_legend(axes, f"{groups} with their members, and some of the {len(graph.edges):,} edges")


def _cards(graph: LabelGraph, grouping: Edges) -> tuple[list[_Card], int]:
    """The cards to draw, coarse before fine and large before small, and how many there are in all."""
    heads, sizes = np.unique(grouping.source, return_counts=True)
    chosen = heads[np.lexsort((-sizes, graph.layer_of[heads]))][:_MOST_CARDS]
    edges = graph.edges
    negative = edges[(edges.sign < 0) & (graph.layer_of[edges.source] == graph.layer_of[edges.target])]
    cards = []
    for head in chosen.tolist():
        opposed = np.r_[negative.target[negative.source == head], negative.source[negative.target == head]]
        cards.append(_Card(head, grouping.target[grouping.source == head].tolist(), opposed[:_MOST_OPPOSED].tolist()))
    ungrouped = np.setdiff1d(np.arange(len(graph.names)), np.r_[grouping.source, grouping.target])
    for number, layer in enumerate(graph.layers):
        if own := ungrouped[graph.layer_of[ungrouped] == number].tolist():
            cards.append(_Card(f"other {short(layer)}", own))
    most = _rows_allowed([len(card.members) for card in cards])
    for card in cards:
        card.members, card.left_out = card.members[:most], len(card.members[most:])
    return cards, len(cards) + len(heads) - len(chosen)


def _rows_allowed(sizes: list[int]) -> int:
    """The most members to name in one card. Small cards leave their share to large ones."""
    fitting = [most for most in range(1, _MOST_ROWS) if np.minimum(sizes, most).sum() <= _MOST_ROWS]
    return min(max(fitting, default=1), _MOST_IN_CARD)


def _width(card: _Card, names: Names) -> float:
    title = 0.08 * len(card.head) if isinstance(card.head, str) else names.width([card.head], "bold")
    members = max(names.width(card.members), _MORE_WIDTH) + _ARC_ROOM
    opposed = _NOT_WIDTH + names.width(card.opposed)
    return 2 * _PADDING + max(title, _INDENT + max(members, opposed))


def _height(column: list[_Card]) -> float:
    return sum(card.height + _GAP for card in column)


def _packed(cards: list[_Card], names: Names) -> list[list[_Card]]:
    """Columns of about equal height, as many as make the figure wider than it is tall."""
    usual_width = float(np.percentile([_width(card, names) for card in cards], 80))
    count = min(len(cards), math.ceil(math.sqrt(_ASPECT * _height(cards) / usual_width)))
    columns: list[list[_Card]] = [[] for _ in range(count)]
    for card in cards:
        min(columns, key=_height).append(card)
    return columns


def _draw_card(axes: Axes, card: _Card, names: Names, edges: Edges, left: float, top: float, width: float) -> None:
    rounded = "round,pad=0,rounding_size=0.06"
    axes.add_patch(FancyBboxPatch((left, top), width, card.height, rounded, color=_CARD_COLOUR, linewidth=0))
    x, y = left + _PADDING, top + _PADDING + _ROW / 2
    name_x = x + _INDENT
    rows = {node: y + _ROW * row for row, node in enumerate(card.members, 1)}
    for node, row_y in rows.items():
        names.write(axes, node, name_x, row_y)
    last_y = y + _ROW * (len(rows) + bool(card.left_out))
    if card.left_out:
        axes.text(name_x, last_y, f"{card.left_out:,} more", va="center", color=MUTED)
    lines = _arcs(edges, {node: (name_x + names.width([node]) + 0.05, row_y) for node, row_y in rows.items()})
    if isinstance(card.head, str):
        axes.text(x, y, card.head, va="center", weight="bold", color=MUTED)
    else:
        names.write(axes, card.head, x, y, "bold")
        lines[1] += [_branch(x + 0.07, y, name_x, row_y) for row_y in rows.values()]
    for row, node in enumerate(card.opposed, 1):
        row_y = last_y + _ROW * row
        axes.text(name_x, row_y, f"not {names[node]}", va="center", color=NEGATIVE)
        lines[-1].append(_branch(x + 0.02, y if row == 1 else row_y - _ROW * 1.5, name_x, row_y))
    for sign, own in lines.items():
        axes.add_collection(LineCollection(own, linewidths=0.6, **LINE_STYLES[sign]))


def _branch(trunk_x: float, head_y: float, name_x: float, name_y: float) -> np.ndarray:
    return np.array([(trunk_x, head_y + _ROW / 2), (trunk_x, name_y), (name_x - 0.04, name_y)])


def _arcs(edges: Edges, ends: dict[int, tuple[float, float]]) -> dict[int, list[np.ndarray]]:
    """For each sign, edges among one card's members that don't meet: the shortest, and of those the strongest.

    Args:
        ends: Where each member's name ends, from the top row down.
    """
    arcs: dict[int, list[np.ndarray]] = {-1: [], 1: []}
    row_of, points = {node: row for row, node in enumerate(ends)}, list(ends.values())
    taken: set[int] = set()
    within = edges[np.isin(edges.source, list(ends)) & np.isin(edges.target, list(ends))]
    for edge in sorted(within, key=lambda edge: (abs(row_of[edge.source] - row_of[edge.target]), -edge.score)):
        first, last = sorted((row_of[edge.source], row_of[edge.target]))
        rows = range(first, last + 1)
        if last - first > _LONGEST_ARC or taken.intersection(rows):
            continue
        taken.update(rows)
        x = max(points[row][0] for row in rows)
        arc = curve((x, points[first][1]), (x, points[last][1]), bulge=_ARC_ROOM / 2)
        arcs[edge.sign].append(np.vstack([points[first], arc, points[last]]))
    return arcs
