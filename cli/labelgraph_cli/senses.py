from pathlib import Path

import click

from labelgraph.construction.sense_table import is_unedited_table, sense_table
from labelgraph.construction.senses import choose_senses
from labelgraph.files import written_whole
from labelgraph.progress import log
from labelgraph.readers.reading import ReadOptions
from labelgraph.readers.taxonomies.labels import read_labels
from labelgraph.wordnet.database import open_wordnet
from labelgraph_cli.options import FILE, read_options, sense_options
from labelgraph_cli.outputs import output_path


@click.command()
@click.option("--labels", type=FILE, required=True, help="A label list.")
@sense_options
@read_options
@click.option("-o", "--output", type=FILE, help="A .tsv or .csv file. [default: senses.tsv]")
def command(
    labels: Path,
    column: str | None,
    senses: Path | None,
    pos: str | None,
    wordnet: Path | None,
    output: Path | None,
    options: ReadOptions,
) -> None:
    """Write the table of WordNet senses. Edit its `synsets` column, and pass it to `build --senses`.

    \b
    Example:
      labelgraph senses --labels multithumos.txt -o senses.tsv
    """
    path = output_path(output, "senses.tsv", is_unedited_table)
    chosen = choose_senses(read_labels(labels, column, options.given()), senses=senses, pos=pos, wordnet=wordnet)
    table = sense_table(chosen, open_wordnet(wordnet), "," if path.suffix.lower() == ".csv" else "\t")
    with written_whole(path) as draft:
        draft.write_text(table, "utf-8")
    doubtful, lacking = sum(sense.is_doubtful for sense in chosen), sum(not sense.synsets for sense in chosen)
    click.echo(f"{len(chosen):,} labels: {doubtful:,} doubtful, {lacking:,} with no sense")
    log.info(f"Wrote {path}")
