"""The four masks of one layer, as heat maps."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.axis import Axis
from matplotlib.colors import LinearSegmentedColormap
from scipy.sparse import csr_array

from labelgraph.files import PathLike
from labelgraph.graph import LabelGraph
from labelgraph.views.canvas import MUTED, NEGATIVE, POSITIVE, canvas, short
from labelgraph.views.figures.layout import heights

_MOST_CELLS = 500
_MOST_NAMED = 70


def draw_masks(graph: LabelGraph, path: PathLike, layer: str | None = None) -> None:
    """By default of the layer with the most labels. A large mask is pooled, and darker where it has more edges."""
    most_labelled = int(np.bincount(graph.layer_of[graph.label_nodes]).argmax())
    number = most_labelled if layer is None else graph.layer_number(layer)
    places, titles = heights(graph), list(graph.layers)
    spans = {"H": graph.span(number), "V": graph.span(number - 1) if number else slice(0, 0)}
    orders = {side: np.argsort(places[span]) for side, span in spans.items()}
    names = {side: [graph.readable_names[span.start + n] for n in orders[side]] for side, span in spans.items()}
    layer_names = {"H": short(titles[number]), "V": short(titles[number - 1]) if number else "nothing"}
    with canvas(path, 11, 12) as figure:
        ratio = np.clip(len(orders["V"]) / len(orders["H"]), 0.15, 1)
        grid = figure.subplots(2, 2, width_ratios=[ratio, 1], sharey=True, gridspec_kw={"wspace": 0.04, "hspace": 0.3})
        for (title, mask), axes in zip(graph.masks(number)._asdict().items(), grid.T.flat, strict=True):
            side, sign = title.split("_")
            _shade(axes, mask[orders["H"]][:, orders[side]], POSITIVE if sign == "p" else NEGATIVE)
            axes.set_title(f"{title}: {layer_names['H']} × {layer_names[side]}")
            _name_cells(axes.xaxis, names[side], angle=90)
            _name_cells(axes.yaxis, names["H"], angle=0)


def _shade(axes: Axes, mask: csr_array, colour: str) -> None:
    rows, columns = mask.shape[0], max(mask.shape[1], 1)
    bins = min(rows, _MOST_CELLS), min(columns, _MOST_CELLS)
    row, column = mask.nonzero()
    counts = np.histogram2d(row, column, bins, [(0, rows), (0, columns)])[0]
    shades = LinearSegmentedColormap.from_list("", ["white", colour])
    axes.imshow(counts**0.3, shades, vmin=0, aspect="auto", interpolation="none", extent=(0, columns, rows, 0))
    axes.spines[:].set(visible=True, color=MUTED)
    axes.tick_params(length=0)


def _name_cells(axis: Axis, names: Sequence[str], angle: int) -> None:
    if len(names) <= _MOST_NAMED:
        axis.set_ticks(np.arange(len(names)) + 0.5, [short(name) for name in names], size=5, rotation=angle)
