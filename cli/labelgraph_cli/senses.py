from pathlib import Path
from typing import Any

import click

from labelgraph.construction.senses import choose_senses
from labelgraph.construction.senses.table import is_unedited_table, sense_table
from labelgraph.files import written_whole
from labelgraph.graph.sense import Sense
from labelgraph.progress import log
from labelgraph.readers.reading import ReadOptions
from labelgraph.readers.taxonomies.labels import read_labels
from labelgraph.wordnet.database import open_wordnet
from labelgraph.wordnet.search import search_senses
from labelgraph_cli.options import FILE, read_options, sense_options
from labelgraph_cli.outputs import output_path

_MOST_SHOWN = 10


@click.command()
@click.option("--labels", type=FILE, help="A label list.")
@click.option("--search", metavar="WORDS", help="Look these words up in WordNet instead.")
@sense_options
@read_options
@click.option("-o", "--output", type=FILE, help="A .tsv or .csv file. [default: senses.tsv]")
def command(
    labels: Path | None,
    search: str | None,
    column: str | None,
    senses: Path | None,
    output: Path | None,
    options: ReadOptions,
    **how: Any,
) -> None:
    """Write the table of WordNet senses. Edit its `synsets` column, and pass it to `build --senses`.

    \b
    Examples:
      labelgraph senses --labels multithumos.txt -o senses.tsv
      labelgraph senses --search penalty --about soccer
    """
    if search is not None and (labels or column or senses or output or options.given()):
        raise click.UsageError("--search prints what it finds. It takes only --pos, --about and --wordnet.")
    if search is not None:
        _print_search(search, how)
    elif labels is not None:
        path = output_path(output, "senses.tsv", is_unedited_table)
        chosen = choose_senses(read_labels(labels, column, options.given()), senses=senses, **how)
        _write_table(chosen, path, how["wordnet"])
    else:
        raise click.UsageError("Pass --labels or --search.")


def _write_table(chosen: list[Sense], path: Path, wordnet: Path | None) -> None:
    table = sense_table(chosen, open_wordnet(wordnet), "," if path.suffix.lower() == ".csv" else "\t")
    with written_whole(path) as draft:
        draft.write_text(table, "utf-8")
    doubtful = sorted((sense for sense in chosen if sense.is_doubtful), key=lambda sense: -sense.risk)
    lacking = sum(not sense.synsets for sense in chosen)
    click.echo(f"{len(chosen):,} labels: {len(doubtful):,} doubtful, {lacking:,} with no sense")
    for sense in doubtful[:_MOST_SHOWN]:
        click.echo(f"  {sense.label}: {sense.synsets[0]}, {sense.gloss}")
    log.info(f"Wrote {path}")


def _print_search(words: str, how: dict[str, Any]) -> None:
    results = search_senses(words, **how)
    width = max((len(found.synset) for found in results), default=0)
    for title, is_sense in ((f"Senses of {words!r}:", True), ("Related synsets:", False)):
        part = [found for found in results if found.is_sense == is_sense]
        click.echo(title if part else f"{title} none")
        for found in part:
            click.echo(f"  {found.synset:<{width}}  {', '.join(found.words)}: {found.definition}")
