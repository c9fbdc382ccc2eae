from pathlib import Path
from typing import Any

import click

from labelgraph.collector import collector_paused
from labelgraph.construction.recipe import from_recipe
from labelgraph.construction.recipe_file import files_of, read_recipe
from labelgraph.errors import InputError
from labelgraph.graph.npz import is_graph_file, save
from labelgraph.progress import log
from labelgraph.readers.reading import ReadOptions
from labelgraph.views.summary import summary_text, sweep_text
from labelgraph_cli.options import FILE, read_options, sense_options, stem
from labelgraph_cli.outputs import output_path

_SWEEP_FACTORS = (0.6, 0.8, 0.9, 1.0, 1.1, 1.2, 1.4, 1.6)


@click.command()
@click.option("--labels", type=FILE, help="A label list. With --taxonomy: the annotated vocabulary, in order.")
@click.option("--taxonomy", type=FILE, help="A tree, edge list, table or ontology.")
@click.option("--layers", metavar="COLUMNS", help="A taxonomy table's columns, coarse to fine, with commas.")
@click.option("--merge", type=FILE, multiple=True, help="A graph or label list to join with others. Repeat it.")
@click.option("--same", multiple=True, metavar="LABEL=LABEL", help="With --merge: two names of one label.")
@click.option("--apart", multiple=True, metavar="LABEL", help="With --merge: a label to link to no other source's.")
@click.option("--recipe", type=FILE, help="A YAML recipe, or a shipped one's name. Options override it.")
@click.option("--threshold", type=float, help="The least relatedness of a positive edge. [default: 0.5 for gloss]")
@click.option("--sweep", is_flag=True, help="Show the graph's size at several thresholds, and write nothing.")
@click.option("--measure", help="gloss, vector, path, wup, lch, res, jcn, lin, embedding, or a labels × labels .npy.")
@click.option("--vectors", type=FILE, help="word2vec, GloVe or fastText vectors, for the embedding measure.")
@click.option("--ic", metavar="FILE", help="For res, jcn and lin: an NLTK .dat file, or add1.")
@click.option("--levels", type=int, help="WordNet concept layers to add. [default: 1, or 0 with --taxonomy]")
@click.option("--max-concepts", type=int, help="The most concepts in a layer. The default grows with the list.")
@click.option("--literal", is_flag=True, default=None, help="The paper's rule: every synset over the threshold.")
@click.option("--exclusive", is_flag=True, default=None, help="Each sample has exactly one label.")
@click.option("--extend", type=FILE, help="Add the labels to this graph, which keeps its order and concepts.")
@click.option("--node-vectors", is_flag=True, default=None, help="Store what a taxonomy's names mean, for new labels.")
@sense_options
@click.option("--attributes", type=FILE, help="A labels × attributes matrix.")
@click.option("--attribute-names", type=FILE, help="The names of its columns.")
@click.option("--annotations", type=FILE, multiple=True, help="Learn edges from these labels or intervals.")
@click.option("--split", help="Learn from this split. [default: the training one]")
@click.option("--close-labels", is_flag=True, default=None, help="A label turns on the labels above it too.")
@read_options
@click.option("-o", "--output", type=FILE, help="[default: the source's stem, with .npz]")
def command(recipe: Path | None, sweep: bool, output: Path | None, options: ReadOptions, **given: Any) -> None:
    """Make a graph from labels, a taxonomy, annotations or a recipe.

    \b
    Examples:
      labelgraph build --labels multithumos.txt --threshold 0.5
      labelgraph build --taxonomy ontology.json --labels classes.csv --annotations train.npz
      labelgraph build --merge voc --merge coco --same tvmonitor=tv -o both.npz
    """
    source = recipe or given["labels"] or given["taxonomy"] or next(iter(given["annotations"]), None)
    if source is None and not given["merge"]:
        raise click.UsageError("Pass --labels, --taxonomy, --annotations, --merge or --recipe.")
    given = {key: list(value) or None if isinstance(value, tuple) else value for key, value in given.items()}
    settings = read_recipe(recipe, given | options.given())
    if sweep:
        if output:
            raise click.UsageError("--sweep writes nothing. Leave out -o.")
        click.echo(_sweep_text(settings))
        return
    path = output_path(output, f"{stem(source) if source else 'merged'}.npz", is_graph_file, files_of(settings))
    with collector_paused():
        graph = from_recipe(settings)
        save(graph, path)
        click.echo(summary_text(graph))
    log.info(f"Wrote {path}")


def _sweep_text(settings: dict[str, Any]) -> str:
    usual = from_recipe(settings).provenance["recipe"].get("threshold")
    if usual is None:
        raise InputError("--sweep is for WordNet layers. With a taxonomy, add --levels 1.")
    thresholds = [usual * factor for factor in _SWEEP_FACTORS]
    return sweep_text({threshold: from_recipe(settings, threshold=threshold) for threshold in thresholds})
