from pathlib import Path
from typing import Any

import click

from labelgraph.views.reports import evaluation_text
from labelgraph.views.tables import write_table
from labelgraph_cli.options import (
    FILE,
    PRECISION,
    allow_shift,
    as_json,
    data_options,
    device_option,
    label_options,
    print_json,
)
from labelgraph_cli.outputs import output_path


@click.command()
@click.argument("run", type=FILE)
@click.option("--data", type=FILE, multiple=True, required=True, help="Test data. If it marks test rows, only those.")
@click.option("--only-labels", type=FILE, help="Score only the labels in this list.")
@click.option("--per-label", type=FILE, help="Write each label's AP to this .csv or .tsv file.")
@click.option("--precision", type=PRECISION, help="Judge the answers that are given at this precision. [default: 0.9]")
@click.option("--allow-seen", is_flag=True, help="Accept rows that the graph learned its edges from.")
@device_option
@allow_shift
@data_options
@label_options
@as_json
def command(
    run: Path, data: tuple[Path, ...], per_label: Path | None, device: str | None, as_json: bool, **options: Any
) -> None:
    """Score a trained model on test data.

    \b
    Example:
      labelgraph evaluate run --data test.npz --json
    """
    from labelgraph_models import evaluate, load_model

    table = per_label and output_path(per_label)
    result = evaluate(load_model(run, device=device), data, **options)
    if table:
        write_table(
            table, [["label", "ap", "positives"], *([key, *row.values()] for key, row in result["per_label"].items())]
        )
    if as_json:
        print_json(result)
    else:
        click.echo(evaluation_text(result))
