from pathlib import Path
from typing import Any

import click

from labelgraph_cli.options import FILE, allow_shift, device_option, precision_option, read_options
from labelgraph_cli.outputs import output_path

_TOP_ON_SCREEN = 5
_NEEDS = {"precision": "answers", "fps": "segments"}
_EXCLUDES = {"answers": ("nodes", "top", "threshold", "segments"), "segments": ("nodes", "top")}


@click.command()
@click.argument("run", type=FILE)
@click.option("--data", type=FILE, multiple=True, required=True, help="Features. Every row is scored.")
@click.option("--split", help="Score only this split's rows.")
@click.option("--observed", type=FILE, help="Known labels: a table or .npz with a row for each sample.")
@click.option("--top", type=click.IntRange(1), help="Only this many labels a sample. [default: all in a file, else 5]")
@click.option("--threshold", type=click.FloatRange(0, 1), help="Only scores of at least this. [for segments: 0.5]")
@click.option("--nodes", is_flag=True, help="Score the concepts too. No child is above its parent.")
@click.option("--answers", is_flag=True, help="Each sample's answers in place of its scores.")
@precision_option
@click.option("--segments", is_flag=True, help="Timed detections or, from TDN, scenes.")
@click.option("--fps", type=click.FloatRange(0, min_open=True), help="Frames a second. [default: times in frames]")
@click.option("-o", "--output", type=FILE, help="An .npz, .csv or .tsv file. [default: standard output]")
@device_option
@allow_shift
@read_options
def command(
    run: Path,
    data: tuple[Path, ...],
    split: str | None,
    observed: Path | None,
    output: Path | None,
    device: str | None,
    allow_shift: bool,
    options: Any,
    **wanted: Any,
) -> None:
    """Write a trained model's scores, top labels, answers or segments.

    \b
    Example:
      labelgraph predict run --data new.npz --answers --precision 0.95 -o answers.csv
    """
    from labelgraph.readers.samples.observations import read_observations
    from labelgraph.views.tables import write_table
    from labelgraph_models import decider_of, load_model
    from labelgraph_models.inference import results
    from labelgraph_models.inference.answers import coherent
    from labelgraph_models.inference.inputs import samples_for
    from labelgraph_models.inference.prediction import scored

    _check_options({name for name, value in wanted.items() if value is not None and value is not False}, output)
    output = output and output_path(output)
    model = load_model(run, device=device)
    decider = decider_of(model, wanted["precision"]) if wanted["answers"] else None
    samples = samples_for(model, data, labelled=False, allow_shift=allow_shift, options=options)
    samples = samples.for_scoring(split) if split else samples
    known = read_observations(observed, model.graph, samples.names) if observed else None
    parts = scored(model, samples, observed=known)
    if wanted["nodes"] or (decider and known):
        parts = coherent(model, parts, known)

    inputs, nodes, top, threshold = (parts, model.graph, samples), wanted["nodes"], wanted["top"], wanted["threshold"]
    if decider:
        write_table(output, results.answer_rows(parts, decider, samples))
    elif wanted["segments"]:
        write_table(output, results.segment_rows(*inputs, wanted["fps"] or 1.0, threshold))
    elif top or threshold is not None:
        write_table(output, results.best_rows(*inputs, nodes, top, threshold))
    elif output is None:
        write_table(output, results.best_rows(*inputs, nodes, _TOP_ON_SCREEN, None))
    elif output.suffix.lower() == ".npz":
        results.write_scores(output, *inputs, nodes)
    else:
        write_table(output, results.score_rows(*inputs, nodes))


def _check_options(given: set[str], output: Path | None) -> None:
    for name, needed in _NEEDS.items():
        if name in given and needed not in given:
            raise click.UsageError(f"--{name} is for --{needed}. Pass both, or neither.")
    for name, others in _EXCLUDES.items():
        if name in given and (clashing := sorted(given.intersection(others))):
            raise click.UsageError(f"--{clashing[0]} has no use with --{name}. Leave one out.")
    suffixes = (".csv", ".tsv") if given - {"nodes"} else (".csv", ".tsv", ".npz")
    if output and output.suffix.lower() not in suffixes:
        raise click.UsageError("All scores go to an .npz, .csv or .tsv file, and anything else to a .csv or .tsv file.")
