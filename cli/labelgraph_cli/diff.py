import click

from labelgraph.graph.npz import load
from labelgraph.views.difference import difference, difference_text
from labelgraph_cli.options import as_json, print_json


@click.command()
@click.argument("old")
@click.argument("new")
@as_json
def command(old: str, new: str, as_json: bool) -> None:
    """Show what changed between two graphs.

    \b
    Example:
      labelgraph diff thumos14 multithumos
    """
    if as_json:
        print_json(difference(load(old), load(new)))
    else:
        click.echo(difference_text(load(old), load(new)))
