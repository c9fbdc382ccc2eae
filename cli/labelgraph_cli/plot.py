from pathlib import Path
from typing import Any

import click

from labelgraph_cli.options import FILE, allow_shift, data_options, together
from labelgraph_cli.outputs import output_path

run_and_output = together(
    click.argument("run", type=FILE),
    click.option("-o", "--output", type=FILE, required=True, help="An .svg, .png or .pdf file."),
)
test_data = together(
    click.option("--data", type=FILE, required=True, help="A data file or folder."), allow_shift, data_options
)
one_sample = together(test_data, click.option("--sample", default="0", help="Its name or row. [default: the first]"))


@click.group()
def command() -> None:
    """Draw what a trained model learned and predicts.

    \b
    Example:
      labelgraph plot weights run -o weights.svg
    """


@command.command()
@run_and_output
@click.option("--label", help="Only this label's neighbourhood.")
def weights(run: Path, label: str | None, output: Path) -> None:
    """The learned edge weights on the graph; also as an .html page.

    \b
    Example:
      labelgraph plot weights run -o weights.html
    """
    from labelgraph_models import load_model
    from labelgraph_models.inference import plots

    plots.weights(load_model(run), output_path(output), label)


@command.command()
@run_and_output
@one_sample
@click.option("--label", help="[default: the top one]")
def messages(run: Path, output: Path, **options: Any) -> None:
    """The messages that raised or lowered one prediction.

    \b
    Example:
      labelgraph plot messages run --data test.npz --sample 7 --label dog -o why.png
    """
    from labelgraph_models import load_model
    from labelgraph_models.inference import plots

    plots.messages(load_model(run), path=output_path(output), **options)


@command.command()
@run_and_output
@test_data
@click.option("--baseline", type=FILE, required=True, help="The run to compare with.")
def gain(run: Path, baseline: Path, output: Path, **options: Any) -> None:
    """Each label's AP against a baseline's.

    \b
    Example:
      labelgraph plot gain run --baseline flat --data test.npz -o gain.svg
    """
    from labelgraph_models import load_model
    from labelgraph_models.inference import plots

    plots.gain(load_model(run), load_model(baseline), path=output_path(output), **options)


@command.command()
@run_and_output
@test_data
def answers(run: Path, output: Path, **options: Any) -> None:
    """What each precision costs in answers, with and without the graph.

    \b
    Example:
      labelgraph plot answers run --data test.npz -o cost.svg
    """
    from labelgraph_models import load_model
    from labelgraph_models.inference import plots

    plots.answers(load_model(run), path=output_path(output), **options)


@command.command()
@run_and_output
@one_sample
def timeline(run: Path, output: Path, **options: Any) -> None:
    """One video's detections above its true labels.

    \b
    Example:
      labelgraph plot timeline run --data split1.npz --sample 01-1 -o timeline.svg
    """
    from labelgraph_models import load_model
    from labelgraph_models.inference import plots

    plots.timeline(load_model(run), path=output_path(output), **options)


@command.command()
@run_and_output
@one_sample
def scenes(run: Path, output: Path, **options: Any) -> None:
    """TDN's affinities and segments for one video.

    \b
    Example:
      labelgraph plot scenes run --data frames.npz -o scenes.png
    """
    from labelgraph_models import load_model
    from labelgraph_models.inference import plots

    plots.scenes(load_model(run), path=output_path(output), **options)
