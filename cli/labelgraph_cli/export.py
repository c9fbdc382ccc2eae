from pathlib import Path

import click

from labelgraph.graph.npz import load
from labelgraph.views.exporting import export
from labelgraph_cli.options import FILE
from labelgraph_cli.outputs import output_path


@click.command()
@click.argument("graph")
@click.option("-o", "--output", type=FILE, required=True, help="A .graphml, .gexf, .json, .csv or .yaml file.")
def command(graph: str, output: Path) -> None:
    """Write a graph for other tools, or as YAML to edit and pass to `build --taxonomy`.

    \b
    Example:
      labelgraph export multithumos -o multithumos.graphml
    """
    export(load(graph), output_path(output))
