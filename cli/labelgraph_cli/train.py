from pathlib import Path
from typing import Any

import click

from labelgraph.progress import log
from labelgraph.views.text import printable
from labelgraph_cli.options import FILE, allow_shift, training_options, training_settings


@click.command()
@training_options
@click.option("--init", type=FILE, help="Start from this run's weights, even if its graph was smaller.")
@click.option("--backbone", help="Train on images, and fine-tune this pretrained network at a lower rate.")
@allow_shift
@click.option("--overwrite", is_flag=True, help="Replace the run in the output folder, once the new one is finished.")
@click.option("-o", "--output", type=FILE, required=True, help="The run's folder. An unfinished run is resumed.")
def command(graph: str, data: tuple[Path, ...], assignments: tuple[str, ...], output: Path, **options: Any) -> None:
    """Train a model on a graph.

    \b
    Example:
      labelgraph train --graph graph.npz --data train.npz -o run
    """
    from labelgraph_models import train

    model = train(graph, data, output=output, **training_settings(assignments, options))
    click.echo(printable(model))
    log.info(f"Wrote {output}. Score it with: labelgraph evaluate {output} --data TEST")
