"""The entry point. Commands load on demand, and a user's mistake ends in one message."""

import atexit
import gc
import logging
import os
from importlib import import_module
from typing import Any

import click

from labelgraph.errors import LabelGraphError
from labelgraph.progress import log

# Each is `command` in the module of that name. Listing them here keeps `--help` from importing any.
COMMANDS = {
    "build": "Make a graph from labels, a taxonomy or a recipe.",
    "senses": "Write the table of WordNet senses, to review and edit.",
    "inspect": "Summarise a graph, or explain one label.",
    "diff": "Show what changed between two graphs.",
    "draw": "Draw a graph as a web page or a figure.",
    "export": "Write a graph as GraphML, GEXF, JSON, CSV or YAML.",
    "decide": "Turn any model's scores into answers of a set precision.",
    "check": "Show how data is read, and what in it contradicts the graph.",
    "extract": "Turn images or videos into features.",
    "train": "Train a model on a graph.",
    "evaluate": "Score a trained model on test data.",
    "predict": "Write a trained model's scores or segments.",
    "compare": "Measure whether the graph helps.",
    "plot": "Draw what a trained model learned and predicts.",
}


class Commands(click.Group):
    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        # Before numpy is loaded. Else its idle threads spin after each product, which burns a core and gains nothing.
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
        return import_module(f"labelgraph_cli.{cmd_name}").command if cmd_name in COMMANDS else None

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except LabelGraphError as error:
            raise click.ClickException(str(error)) from None
        except BrokenPipeError:
            raise  # click ends quietly when a reader such as `head` has seen enough
        except OSError as error:
            message = f"{error.filename}: {error.strerror}." if error.filename else str(error)
            raise click.ClickException(message) from None


class Notes(logging.Handler):
    """Each note once, on standard error."""

    def __init__(self) -> None:
        super().__init__()
        self._said: set[str] = set()

    def emit(self, record: logging.LogRecord) -> None:
        if (note := record.getMessage()) not in self._said:
            self._said.add(note)
            click.echo(note, err=True)


@click.group(cls=Commands, context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110})
@click.version_option(package_name="labelgraph")
@click.option("-q", "--quiet", is_flag=True, help="Print results and warnings only.")
@click.pass_context
def main(context: click.Context, quiet: bool) -> None:
    """Layered graphs of positive and negative label relations, and the networks that use them.

    \b
    Example:
      labelgraph build --labels multithumos.txt --threshold 0.5
    """
    atexit.register(gc.freeze)  # else Python's last act is to search all objects for cycles
    notes, level = Notes(), log.level
    log.addHandler(notes)
    log.setLevel(logging.WARNING if quiet else logging.INFO)
    context.call_on_close(lambda: log.removeHandler(notes))
    context.call_on_close(lambda: log.setLevel(level))
