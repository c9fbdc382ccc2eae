"""How figures of a graph write a node's name, draw an edge, and explain both."""

from collections.abc import Iterable
from functools import cache
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.font_manager import FontProperties
from matplotlib.lines import Line2D
from matplotlib.textpath import text_to_path
from numpy.typing import NDArray

from labelgraph.graph import LabelGraph
from labelgraph.views.canvas import DOUBTFUL, MUTED, NEGATIVE, POSITIVE, short
from labelgraph.views.hierarchy import shown_names

LINE_STYLES: dict[int, dict[str, Any]] = {
    1: {"color": POSITIVE, "linestyle": "-"},
    -1: {"color": NEGATIVE, "linestyle": (0, (3, 2))},
}
_DOT: dict[str, Any] = {"marker": "o", "markersize": 2.5, "color": DOUBTFUL, "linestyle": "none"}
_DOT_ROOM = 0.08
_ALONG = np.linspace(0, 1, 17)
_POINTS_AN_INCH = 72


class Names:
    """Writes the names of a graph's nodes, with doubtful senses and isolated labels marked."""

    def __init__(self, graph: LabelGraph) -> None:
        self._names = shown_names(graph)
        self._doubtful = set(graph.doubts())
        self._isolated = set(graph.isolated_labels().tolist())
        self._has_marked_doubt = False

    def __getitem__(self, node: int) -> str:
        return short(self._names[node])

    def width(self, nodes: Iterable[int], weight: str = "normal") -> float:
        """Of the widest name, in inches."""
        return max((self._own_width(node, weight) for node in nodes), default=0.0)

    def _own_width(self, node: int, weight: str) -> float:
        letters = sum(_letter_width(letter, weight) for letter in self[node])
        return letters + (_DOT_ROOM if node in self._doubtful else 0)

    def write(self, axes: Axes, node: int, x: float, y: float, weight: str = "normal") -> None:
        look: dict[str, Any] = {"color": MUTED, "style": "italic"} if node in self._isolated else {}
        if node in self._doubtful:
            axes.plot(x + self.width([node], weight) - _DOT_ROOM / 3, y, **_DOT)
            self._has_marked_doubt = True
        axes.text(x, y, self[node], va="center", weight=weight, **look)

    def add_legend(self, axes: Axes, title: str | None) -> None:
        keys: dict[str, Any] = {"positive: goes with": Line2D([], [], **LINE_STYLES[1])}
        keys["negative: speaks against"] = Line2D([], [], **LINE_STYLES[-1])
        if self._has_marked_doubt:
            keys["doubtful sense"] = Line2D([], [], **_DOT)
        axes.legend(keys.values(), keys, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, title=title)


def curve(start: tuple[float, float], end: tuple[float, float], bulge: float = 0.0) -> NDArray[np.float64]:
    """The points of an S-curve, which `bulge` bends to the right."""
    x = start[0] + (end[0] - start[0]) * _ALONG + bulge * np.sin(np.pi * _ALONG)
    y = start[1] + (end[1] - start[1]) * (1 - np.cos(np.pi * _ALONG)) / 2
    return np.column_stack([x, y])


@cache
def _letter_width(letter: str, weight: str) -> float:
    font = FontProperties(size=8, weight=weight)
    measured = letter if letter.isascii() else "M"  # the font may lack it
    return text_to_path.get_text_width_height_descent(measured, font, ismath=False)[0] / _POINTS_AN_INCH
