"""One call for every picture of a graph."""

from pathlib import Path

import numpy as np

from labelgraph.errors import InputError
from labelgraph.files import PathLike
from labelgraph.graph import LabelGraph


def draw(
    graph: LabelGraph,
    path: PathLike,
    *,
    label: str | None = None,
    masks: bool = False,
    layer: str | None = None,
    weights: np.ndarray | None = None,
) -> None:
    """Write an interactive `.html` page, or an `.svg`, `.png` or `.pdf` figure.

    Args:
        label: Draw this node's neighbourhood. A page opens on it.
        masks: Draw the four masks of `layer`, by default the one with the most labels.
        weights: A learned weight for each of `graph.edges`, to show with it.
    """
    if Path(path).suffix.lower() in (".html", ".htm"):
        from labelgraph.views.page.writing import write_page

        if masks:
            raise InputError("Masks are a figure: write them to .svg, .png or .pdf.")
        write_page(graph, path, label, weights)
        return
    from labelgraph.views import figures

    if masks:
        figures.heat_maps(graph, path, layer)
    elif label is not None:
        figures.neighbourhood(graph, label, path, weights)
    else:
        figures.layered(graph, path, weights)
