from pathlib import Path

import click

from labelgraph.graph.npz import load
from labelgraph.views.drawing import draw
from labelgraph_cli.options import FILE
from labelgraph_cli.outputs import output_path


@click.command()
@click.argument("graph")
@click.option("--label", help="Draw this label's neighbourhood. A page opens on it.")
@click.option("--masks", is_flag=True, help="Draw the four masks as heat maps.")
@click.option("--layer", help="The layer whose masks to draw. [default: the one with the most labels]")
@click.option("-o", "--output", type=FILE, required=True, help="An .html page, or an .svg, .png or .pdf figure.")
def command(graph: str, label: str | None, masks: bool, layer: str | None, output: Path) -> None:
    """Draw a graph as an interactive page that works offline, or as a figure.

    \b
    Example:
      labelgraph draw multithumos -o multithumos.html
    """
    draw(load(graph), output_path(output), label=label, masks=masks or layer is not None, layer=layer)
