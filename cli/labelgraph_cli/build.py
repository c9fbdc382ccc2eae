from pathlib import Path
from typing import Any

import click

from labelgraph.construction.recipe import files_of, from_recipe, read_recipe
from labelgraph.errors import InputError
from labelgraph.graph.npz import is_graph_file, save
from labelgraph.progress import log
from labelgraph.views.summary import summary_text, sweep_text
from labelgraph_cli.options import FILE, sense_options, stem
from labelgraph_cli.outputs import output_path

_SWEEP_FACTORS = (0.6, 0.8, 0.9, 1.0, 1.1, 1.2, 1.4, 1.6)


@click.command()
@click.option("--labels", type=FILE, help="A label list. With --taxonomy: the annotated vocabulary, in order.")
@click.option("--taxonomy", type=FILE, help="A tree, edge list, table or ontology.")
@click.option("--layers", metavar="COLUMNS", help="A taxonomy table's columns, coarse to fine, with commas.")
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
@click.option("-o", "--output", type=FILE, help="[default: the source's stem, with .npz]")
def command(recipe: Path | None, sweep: bool, output: Path | None, **settings: Any) -> None:
    """Make a graph from labels, a taxonomy or a recipe.

    \b
    Examples:
      labelgraph build --labels multithumos.txt --threshold 0.5
      labelgraph build --taxonomy ontology.json --labels classes.csv --annotations train.npz
    """
    source = recipe or settings["labels"] or settings["taxonomy"]
    if source is None:
        raise click.UsageError("Pass --labels, --taxonomy or --recipe.")
    settings["annotations"] = list(settings["annotations"]) or None
    if sweep:
        usual = from_recipe(recipe, **settings).provenance["recipe"].get("threshold")
        if usual is None:
            raise InputError("--sweep is for WordNet layers. With a taxonomy, add --levels 1.")
        thresholds = [usual * factor for factor in _SWEEP_FACTORS]
        click.echo(sweep_text({t: from_recipe(recipe, **settings | {"threshold": t}) for t in thresholds}))
        return
    path = output_path(output, f"{stem(source)}.npz", is_graph_file, files_of(read_recipe(recipe)))
    graph = from_recipe(recipe, **settings)
    save(graph, path)
    click.echo(summary_text(graph))
    log.info(f"Wrote {path}")
