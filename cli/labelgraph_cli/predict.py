import sys
from pathlib import Path
from typing import Any

import click

from labelgraph_cli.options import FILE
from labelgraph_cli.outputs import output_path


@click.command()
@click.argument("run", type=FILE)
@click.option("--data", type=FILE, multiple=True, required=True, help="Features. Every row is scored.")
@click.option("--observed", type=FILE, help="Known labels: a table or .npz with a row for each sample.")
@click.option("--top", type=click.IntRange(1), help="Only this many labels a sample. [default: all in a file, else 5]")
@click.option("--segments", is_flag=True, help="Timed detections or, from TDN, scenes.")
@click.option(
    "--fps", type=click.FloatRange(0, min_open=True), default=1.0, help="Frames a second. [default: times in frames]"
)
@click.option(
    "--threshold", type=click.FloatRange(0, 1), default=0.5, show_default=True, help="The least score in a segment."
)
@click.option("-o", "--output", type=FILE, help="An .npz, .csv or .tsv file. [default: standard output]")
def command(
    run: Path,
    data: tuple[Path, ...],
    observed: Path | None,
    top: int | None,
    segments: bool,
    output: Path | None,
    **timing: Any,
) -> None:
    """Write a trained model's scores, top labels or segments.

    \b
    Example:
      labelgraph predict run --data test.npz --top 3 -o top.csv
    """
    from labelgraph.readers.samples.observations import read_observations
    from labelgraph_models import load_model
    from labelgraph_models.inference import results
    from labelgraph_models.inference.inputs import samples_for
    from labelgraph_models.inference.prediction import scored

    suffix = output and output_path(output).suffix.lower()
    if suffix not in (None, ".csv", ".tsv") and (suffix != ".npz" or top or segments):
        raise click.UsageError("Scores go to an .npz, .csv or .tsv file; --top and --segments to a .csv or .tsv file.")
    model = load_model(run, device=None)
    samples = samples_for(model, data, labelled=False)
    known = read_observations(observed, model.graph, samples.names) if observed else None
    inputs = scored(model, samples, observed=known), model.graph, samples
    rows = (
        results.segment_rows(*inputs, **timing)
        if segments
        else results.score_rows(*inputs, top or (None if output else 5))
    )
    if output is None:
        results.write_rows(sys.stdout, rows)
    elif suffix == ".npz":
        results.write_scores(output, *inputs)
    else:
        results.write_table(output, rows)
