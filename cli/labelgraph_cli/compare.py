from pathlib import Path
from typing import Any

import click

from labelgraph.views.reports import comparison_text
from labelgraph_cli.options import FILE, as_json, print_json, training_options, training_settings
from labelgraph_cli.outputs import output_path


@click.command()
@training_options
@click.option("--test", type=FILE, help="Test data. [default: the rows that the data marks as test]")
@click.option("--seeds", type=int, default=3, show_default=True, help="Runs of each model.")
@click.option("--only", metavar="NAMES", help="Such as flat,shuffled,graph. [default: all that suit the data]")
@click.option("--coarse", metavar="LAYER", help="Pretend that most training rows name only this layer's concepts.")
@click.option(
    "--fine", type=float, help="The share of rows that keep their labels, or a number a label. [default: 0.1]"
)
@click.option("--plot", type=FILE, help="Draw each label's gain over flat, to this .svg or .png file.")
@as_json
def command(
    graph: str,
    data: tuple[Path, ...],
    assignments: tuple[str, ...],
    only: str | None,
    plot: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Measure what the graph gains: the same training with no graph, a shuffled graph and yours.

    \b
    Example:
      labelgraph compare --graph graph.npz --data train.npz --test test.npz
    """
    from labelgraph_models import compare

    chosen: dict[str, Any] = {"contenders": [*only.split(","), *(["flat", "graph"] if plot else [])]} if only else {}
    plot = plot and output_path(plot)
    comparison = compare(graph, data, **chosen, **training_settings(assignments, options))
    if as_json:
        print_json(comparison)
    else:
        click.echo(comparison_text(comparison))
    if plot:
        from labelgraph.views.run_figures import per_label_gain

        results = comparison["results"]
        per_label_gain(results["graph"]["per_label"], results["flat"]["per_label"], plot)
