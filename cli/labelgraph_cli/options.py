"""Options and checks that several commands share."""

import json
from collections.abc import Callable, Iterable
from functools import wraps
from pathlib import Path
from typing import Any, TypeVar

import click

from labelgraph.readers.reading import NUMBERINGS, OPTION_NAMES, ReadOptions

Command = TypeVar("Command", bound=Callable[..., Any])
FILE = click.Path(path_type=Path)


def together(*options: Callable[[Command], Command]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


as_json = click.option("--json", "as_json", is_flag=True, help="Print one JSON object.")

sense_options = together(
    click.option("--column", help="The label file's column of names, by title or by number from 1."),
    click.option("--senses", type=FILE, help="An edited table from `labelgraph senses`. It may be partial."),
    click.option("--pos", type=click.Choice(["noun", "verb", "adjective"]), help="Default: as the list suggests."),
    click.option("--about", metavar="WORDS", help='A few words on the labels\' field, such as "chest radiology".'),
    click.option("--wordnet", type=FILE, help="A WordNet folder or zip, if not the usual one."),
)

_reading_options = together(
    click.option("--format", metavar="NAME", help="The files' format, if it is not the one stated."),
    click.option("--role", "roles", multiple=True, metavar="COLUMN=ROLE", help="What a column holds: age=feature."),
    click.option("--unknown", multiple=True, metavar="VALUE", help="A value that means unknown, such as -1 or blank."),
    click.option("--absent", multiple=True, metavar="VALUE", help="A value that means absent, such as -1 or blank."),
    click.option("--header/--no-header", default=None, help="Whether a table's first row holds titles."),
    click.option("--numbering", type=click.Choice(NUMBERINGS), help="Class numbers count from 0 or 1, or are ids."),
)


def read_options(command: Callable[..., Any]) -> Callable[..., Any]:
    """The options that override how files are read. The command gets them as one argument, `options`."""

    @wraps(command)
    def gathered(*arguments: Any, **named: Any) -> Any:
        options = ReadOptions.of({name: named.pop(name) for name in OPTION_NAMES})
        return command(*arguments, options=options, **named)

    return _reading_options(gathered)


data_options = together(
    click.option("--annotations", type=FILE, multiple=True, help="Labels or timed intervals, if the data holds none."),
    click.option("--fps", type=float, help="Feature frames a second, for timed intervals."),
    click.option("--split", help="Use this split of the annotations or table."),
    read_options,
)

device_option = click.option("--device", help="cpu, cuda or mps. [default: the fastest]")
allow_shift = click.option(
    "--allow-shift", is_flag=True, help="Accept features far outside those of the training data."
)

PRECISION = click.FloatRange(0, 1, min_open=True, max_open=True)
precision_option = click.option(
    "--precision",
    type=PRECISION,
    help="The share of answers that must hold, as in 0.95. [default: the label set with the best F1]",
)

label_options = together(
    click.option("--observe", multiple=True, metavar="LAYER", help="Give the model a layer's or node's true values."),
    click.option("--close-labels/--no-close-labels", default=None, help="A label turns on the labels above it too."),
)


def print_json(data: object) -> None:
    click.echo(json.dumps(data, indent=2))


def stem(path: Path) -> str:
    return Path(path.name.removesuffix(".gz")).stem


training_options = together(
    click.option("--graph", required=True, help="A graph file, or a shipped graph's name."),
    click.option("--data", type=FILE, multiple=True, required=True, help="Training data. Repeat it for more."),
    click.option("--val", type=FILE, help="Validation data. [default: a part of the training data]"),
    click.option("--model", help="flat, binn, sinn, lstm, bilstm, silstm, tcn, tcn-sinn, tdn or tdn-sinn."),
    click.option("--paper", is_flag=True, default=None, help="The papers' equations exactly."),
    click.option("--config", help="A YAML file of settings, or a preset such as paper-youtube8m."),
    click.option("--set", "assignments", multiple=True, metavar="NAME=VALUE", help="Any setting, as in trunk=512,512."),
    click.option("--epochs", type=int, help="[default: chosen on the validation data]"),
    click.option("--seed", type=int, help="[default: 0]"),
    device_option,
    data_options,
    label_options,
)


def training_settings(assignments: Iterable[str], options: dict[str, Any]) -> dict[str, Any]:
    """The options that were given, and those of --set."""
    settings = {name: value for name, value in options.items() if value not in (None, ())}
    for name, equals, value in (assignment.partition("=") for assignment in assignments):
        if not equals:
            raise click.BadParameter(f"write {name}=VALUE", param_hint="--set")
        settings[name] = value.split(",") if "," in value else value
    return settings
