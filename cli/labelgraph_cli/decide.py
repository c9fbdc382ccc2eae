from pathlib import Path

import click

from labelgraph.readers.reading import ReadOptions
from labelgraph_cli.options import FILE, precision_option, read_options
from labelgraph_cli.outputs import output_path


@click.command()
@click.option("--graph", help="A graph file, or a shipped graph's name.")
@click.option("--scores", type=FILE, help="The scores to answer: probabilities or logits, as .npz, .npy or a table.")
@click.option("--calibrate", type=FILE, help="The same model's scores on held-out samples.")
@click.option("--annotations", type=FILE, help="The true labels of those samples.")
@precision_option
@click.option(
    "--decider", "saved", type=FILE, help="A saved decider, in place of --graph, --calibrate and --annotations."
)
@click.option("--save", type=FILE, help="Write the calibrated decider to this .npz file.")
@click.option("--plot", type=FILE, help="Draw what each precision costs, with and without the graph.")
@click.option("-o", "--output", type=FILE, help="A .csv or .tsv file. [default: standard output]")
@read_options
def command(
    graph: str | None,
    scores: Path | None,
    calibrate: Path | None,
    annotations: Path | None,
    precision: float | None,
    saved: Path | None,
    save: Path | None,
    plot: Path | None,
    output: Path | None,
    options: ReadOptions,
) -> None:
    """Turn any model's scores into answers: a label where it is sure, a concept where not, or nothing.

    \b
    Example:
      labelgraph decide --graph cifar100 --scores new.npy --calibrate val.npy --annotations val.csv --precision 0.95
    """
    import labelgraph as lg
    from labelgraph.progress import log
    from labelgraph.readers.samples.score_files import read_scored, read_scores
    from labelgraph.views.answers import answer_rows, answers_summary
    from labelgraph.views.tables import SUFFIXES, write_table

    if saved and (graph or calibrate or annotations or plot):
        raise click.UsageError(
            "A saved decider is calibrated. Leave out --graph, --calibrate, --annotations and --plot."
        )
    if not saved and not (graph and calibrate and annotations):
        raise click.UsageError("Pass --graph, --calibrate and --annotations, or else a saved --decider.")
    if not scores and (output or not (save or plot)):
        raise click.UsageError("Pass the scores to answer with --scores.")
    _check_outputs({"-o": (output, SUFFIXES), "--save": (save, (".npz",)), "--plot": (plot, (".svg", ".png", ".pdf"))})

    decider = lg.Decider.load(saved) if saved else lg.Decider(lg.load(str(graph)), precision)
    held_out = None if saved else read_scored(calibrate, annotations, decider.graph, options)
    new = read_scores(scores, decider.graph, options) if scores else None
    options.check_obeyed()
    decider = decider.fit(*held_out) if held_out else decider.with_precision(precision or decider.precision)
    if new is not None:
        chances = decider.predict_chances(new)
        write_table(output, answer_rows(chances, decider.graph, zip(new.sample_names or range(len(new)))))
        log.info(answers_summary(chances, decider.graph))
    if save:
        decider.save(save)
    if plot and held_out:
        from labelgraph.views.trade_off import draw_trade_off

        draw_trade_off(lg.metrics.trade_off(held_out[1], held_out[0], decider.graph), plot)


def _check_outputs(outputs: dict[str, tuple[Path | None, tuple[str, ...]]]) -> None:
    for option, (path, suffixes) in outputs.items():
        if path and path.suffix.lower() not in suffixes and not path.is_char_device():
            raise click.BadParameter(f"{path} must end in {' or '.join(suffixes)}.", param_hint=option)
        if path:
            output_path(path)
