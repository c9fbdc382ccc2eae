import click

from labelgraph.graph.npz import load
from labelgraph.views.explanation import explanation, explanation_text
from labelgraph.views.summary import summary, summary_text
from labelgraph_cli.options import as_json, print_json


@click.command()
@click.argument("graph_file", metavar="GRAPH")
@click.option("--label", help="Explain this label or concept, given by name or id.")
@as_json
def command(graph_file: str, label: str | None, as_json: bool) -> None:
    """Summarise a graph, or explain one label.

    \b
    Example:
      labelgraph inspect multithumos --label BasketballDunk
    """
    graph = load(graph_file)
    if as_json:
        print_json(summary(graph) if label is None else explanation(graph, label))
    else:
        click.echo(summary_text(graph) if label is None else explanation_text(graph, label))
