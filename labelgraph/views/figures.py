"""Figures of a graph: its layers, its masks, and one node's neighbourhood."""

from io import StringIO
from typing import IO

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import LineCollection
from matplotlib.colors import LinearSegmentedColormap
from matplotlib.lines import Line2D
from matplotlib.patches import Patch

from labelgraph.files import PathLike
from labelgraph.graph import LabelGraph
from labelgraph.graph.edges import Edges
from labelgraph.views.canvas import DOUBTFUL, MUTED, NEGATIVE, POSITIVE, canvas, short
from labelgraph.views.layout import heights

_MOST_NAMED = 130
_MOST_EDGES = 6000
_MOST_NEIGHBOURS = 60
_ROW_INCHES = 0.135
_HEAT_CELLS = 500


def layered(graph: LabelGraph, target: PathLike | IO[str], weights: np.ndarray | None = None) -> None:
    """Layers as columns. With `weights`, one for each edge, lines show those and not the signs."""
    edges, strength = _strongest(graph.edges, weights, _MOST_EDGES)
    _columns(graph, np.arange(len(graph.names)), edges, strength, target, len(graph.edges))


def neighbourhood(graph: LabelGraph, name: str, path: PathLike, weights: np.ndarray | None = None) -> None:
    node = graph.node(name)
    touches = (graph.edges.source == node) | (graph.edges.target == node)
    edges, strength = _strongest(graph.edges[touches], None if weights is None else weights[touches], _MOST_NEIGHBOURS)
    _columns(graph, np.unique(np.r_[node, edges.source, edges.target]), edges, strength, path, int(touches.sum()), node)


def notebook_svg(graph: LabelGraph) -> str:
    text = StringIO()
    layered(graph, text)
    return text.getvalue()[text.getvalue().index("<svg") :]


def heat_maps(graph: LabelGraph, path: PathLike, layer: str | None = None) -> None:
    """The four masks of one layer. A large mask is pooled, and darker where it has more edges."""
    number = (
        int(np.bincount(graph.layer_of[graph.label_nodes]).argmax()) if layer is None else graph.layer_number(layer)
    )
    places, layers = heights(graph), list(graph.layers.items())
    own, above = (np.argsort(places[graph.span(n)]) if n >= 0 else np.zeros(0, int) for n in (number, number - 1))
    with canvas(path, 11, 12) as figure:
        ratio = np.clip(len(above) / len(own), 0.15, 1)
        grid = figure.subplots(2, 2, width_ratios=[ratio, 1], sharey=True, gridspec_kw={"wspace": 0.04, "hspace": 0.3})
        for (title, mask), axes in zip(graph.masks(number)._asdict().items(), grid.T.flat, strict=True):
            order, (other, names) = (above, layers[number - 1]) if title[0] == "V" else (own, layers[number])
            row, column = mask[own][:, order].nonzero()
            extent = (0, len(own)), (0, len(order) or 1)
            cells = np.histogram2d(row, column, [min(end, _HEAT_CELLS) for _, end in extent], extent)[0]
            shades = LinearSegmentedColormap.from_list("", ["white", POSITIVE if title[-1] == "p" else NEGATIVE])
            axes.imshow(
                cells**0.3, shades, vmin=0, aspect="auto", interpolation="none", extent=(*extent[1], len(own), 0)
            )
            axes.set_title(f"{title}: {short(layers[number][0])} × {short(other) if len(order) else 'nothing'}")
            axes.spines[:].set(visible=True, color=MUTED)
            for axis, listed, chosen, angle in (
                (axes.xaxis, names, order, 90),
                (axes.yaxis, layers[number][1], own, 0),
            ):
                if len(chosen) <= 70:
                    axis.set_ticks(
                        np.arange(len(chosen)) + 0.5, [short(listed[n]) for n in chosen], size=5, rotation=angle
                    )
            axes.tick_params(length=0)


def _strongest(edges: Edges, weights: np.ndarray | None, most: int) -> tuple[Edges, np.ndarray]:
    """The edges to draw, and for each a signed strength of at most 1."""
    strength = edges.sign * np.where(edges.sign > 0, abs(edges.score), 0.3) if weights is None else weights
    kept = np.argsort(-abs(strength), kind="stable")[:most][::-1]
    return edges[kept], strength[kept] / max(abs(strength).max(initial=0), 1 if weights is None else 1e-9)


def _columns(
    graph: LabelGraph,
    nodes: np.ndarray,
    edges: Edges,
    strength: np.ndarray,
    target: PathLike | IO[str],
    total: int,
    focus: int = -1,
) -> None:
    layers, column, sizes = np.unique(graph.layer_of[nodes], return_inverse=True, return_counts=True)
    x, y, width = np.zeros((3, len(graph.names)))
    ranks = np.arange(len(nodes)) - (np.cumsum(sizes) - sizes)[column]
    height = max(1.2, _ROW_INCHES * min(sizes.max(), _MOST_NAMED) * (1.6 if focus >= 0 else 1))
    y[nodes[np.lexsort((heights(graph)[nodes], column))]] = (ranks + 0.5) / sizes[column] * height
    named = nodes[sizes[column] <= _MOST_NAMED]
    longest = np.zeros(len(layers))
    np.maximum.at(longest, np.searchsorted(layers, graph.layer_of[named]), [len(short(graph.keys[n])) for n in named])
    width[nodes], x[nodes] = ((0.068 * longest + 0.08)[column], np.cumsum(np.r_[0, 0.068 * longest[:-1] + 1.9])[column])
    right = (x + width).max() + 1.0
    with canvas(target, right, height) as figure:
        axes = figure.add_axes((0, 0, 1, 1), xlim=(-0.1, right - 0.1), ylim=(height, 0))
        axes.set_axis_off()
        _lines(axes, edges, strength, x, y, width, is_faint=focus < 0)
        senses, isolated, marks = graph.senses, set(graph.isolated_labels().tolist()), dict[str, Patch]()
        for node in named.tolist():
            is_doubtful = node in senses and senses[node].is_doubtful
            box = {"facecolor": DOUBTFUL if is_doubtful else "none", "edgecolor": "none", "pad": 0.6}
            look = (
                {"color": MUTED, "style": "italic"}
                if node in isolated
                else {"weight": "bold" if node == focus else "normal"}
            )
            axes.text(x[node] + 0.04, y[node], short(graph.keys[node]), va="center", bbox=box, **look)  # type: ignore[arg-type]
            marks |= {"doubtful sense": Patch(color=DOUBTFUL)} if is_doubtful else {}
        for layer, size, node in zip(layers, sizes, nodes[np.cumsum(sizes) - 1], strict=True):
            axes.text(
                x[node] + 0.04, -0.1, f"{short(list(graph.layers)[layer])} ({size:,})", weight="bold", color=MUTED
            )
        keys = {"positive": Line2D([], [], color=POSITIVE), "negative": Line2D([], [], color=NEGATIVE, ls="--")} | marks
        title = f"the {len(edges):,} strongest of {total:,} edges" if len(edges) < total else None
        axes.legend(keys.values(), keys, loc="upper center", bbox_to_anchor=(0.5, 0), ncols=3, title=title)


def _lines(
    axes: Axes, edges: Edges, strength: np.ndarray, x: np.ndarray, y: np.ndarray, width: np.ndarray, is_faint: bool
) -> None:
    """S-curves between layers; arcs to the right within one."""
    t = np.linspace(0, 1, 17)
    start, end, top, bottom = (
        v[:, None] for v in ((x + width)[edges.source], x[edges.target], y[edges.source], y[edges.target])
    )
    is_within = (x[edges.source] == x[edges.target])[:, None]
    bulge = (0.1 + 0.7 * np.sqrt(abs(bottom - top) / max(y.max(), 1))) * np.sin(np.pi * t)
    curves = np.stack(
        [
            np.where(is_within, start + bulge, start + (end - start) * t),
            top + (bottom - top) * (1 - np.cos(np.pi * t)) / 2,
        ],
        -1,
    )
    opacity = min(1.0, 20 / np.sqrt(len(edges) + 1))
    for chosen, colour, style, alpha in (
        (strength < 0, NEGATIVE, (0, (4, 3)), 0.45 if is_faint else 1),
        (strength >= 0, POSITIVE, "-", 0.8),
    ):
        widths = 0.15 + (0.8 if is_faint else 1.6) * abs(strength[chosen])
        lines = LineCollection(
            list(curves[chosen]), colors=colour, linewidths=widths, linestyles=[style], alpha=alpha * opacity
        )
        axes.add_collection(lines).set_rasterized(len(edges) > 2000)
