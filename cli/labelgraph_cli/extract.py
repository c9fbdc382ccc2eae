from pathlib import Path
from typing import Any

import click

from labelgraph_cli.options import FILE, device_option
from labelgraph_cli.outputs import output_path


@click.command()
@click.argument("sources", type=FILE, nargs=-1, required=True)
@click.option("--backbone", default="facebook/dinov2-small", show_default=True, help="A Hugging Face name or a folder.")
@click.option("--fps", type=float, default=1.0, show_default=True, help="Frames to take from each second of video.")
@device_option
@click.option("--mixed-precision/--full-precision", default=None, help="[default: bfloat16 where the hardware has it]")
@click.option("-o", "--output", type=FILE, required=True, help="The data .npz to write.")
def command(sources: tuple[Path, ...], output: Path, **options: Any) -> None:
    """Turn images or videos into features. Sources are files, folders, or an .npz with `images`.

    \b
    Example:
      labelgraph extract photos/ -o data.npz
    """
    from labelgraph_models.vision.extraction import extract

    rows, width = extract(sources, output_path(output), **options)
    click.echo(f"{output}: {rows:,} rows of {width:,} features")
