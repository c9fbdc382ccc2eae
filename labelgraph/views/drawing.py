"""One call for every picture of a graph."""

from io import StringIO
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
    if masks and label is not None:
        raise InputError("Masks show a whole layer. Ask for either the masks or a label's neighbourhood.")
    if layer is not None and not masks:
        raise InputError("`layer` chooses the masks to draw: pass masks=True too.")
    if Path(path).suffix.lower() in (".html", ".htm"):
        from labelgraph.views.page.writing import write_page

        if masks:
            raise InputError("Masks are a figure: write them to .svg, .png or .pdf.")
        write_page(graph, path, label, weights)
        return
    from labelgraph.views.figures import columns, groups, heat_maps

    if masks:
        heat_maps.draw_masks(graph, path, layer)
    elif label is not None:
        columns.draw_neighbourhood(graph, label, path, weights)
    elif weights is not None:
        columns.draw_layers(graph, path, weights)
    else:
        groups.draw_groups(graph, path)


def notebook_svg(graph: LabelGraph) -> str:
    from labelgraph.views.figures.groups import draw_groups

    text = StringIO()
    draw_groups(graph, text)
    return text.getvalue()[text.getvalue().index("<svg") :]
