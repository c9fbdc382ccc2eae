import logging
from pathlib import Path

import click

from labelgraph.graph.npz import load
from labelgraph.progress import log
from labelgraph.readers.reading import ReadOptions
from labelgraph.readers.samples.annotated import read_data, read_several
from labelgraph.reasoning.contradictions import contradictions
from labelgraph.reasoning.refuted import refuted_edges
from labelgraph.views.contradictions import contradiction_rows, contradictions_text
from labelgraph.views.data_report import data_report, data_report_text, sample_names, stated_targets
from labelgraph.views.tables import write_table
from labelgraph_cli.options import FILE, as_json, print_json, read_options
from labelgraph_cli.outputs import output_path


@click.command()
@click.option("--graph", "graph_file", required=True, help="A graph file, or a shipped graph's name.")
@click.option("--data", type=FILE, multiple=True, help="Features, with or without labels. Repeat it for more.")
@click.option("--annotations", type=FILE, multiple=True, help="Labels or timed intervals. Repeat it for more.")
@click.option("--fps", type=float, help="Frames a second, for timed intervals.")
@click.option("-o", "--output", type=FILE, help="Write the contradictions to this .csv or .tsv file.")
@read_options
@as_json
def command(
    graph_file: str,
    data: tuple[Path, ...],
    annotations: tuple[Path, ...],
    fps: float | None,
    output: Path | None,
    as_json: bool,
    options: ReadOptions,
) -> None:
    """Show how data is read, count its labels, and find annotations that contradict the graph.

    \b
    Example:
      labelgraph check --graph voc --data train.csv -o suspects.csv
    """
    if not (data or annotations):
        raise click.UsageError("Pass --data, --annotations or both.")
    if output and output_path(output).suffix.lower() not in (".csv", ".tsv"):
        raise click.UsageError("The suspects go to a .csv or .tsv file.")
    graph = load(graph_file)
    log.setLevel(logging.WARNING)  # the readings are the result here, not a note
    if data:
        read = read_data(data, graph, annotations=annotations, fps=fps, options=options)
        files, readings = read.files, read.readings
    else:
        files = read_several(annotations, graph, options, fps)
        readings = [file.reading for file in files if file.reading]
        options.check_obeyed()
    report, stated = data_report(graph, files, readings), stated_targets(graph, files)
    found, refuted = contradictions(graph, stated), refuted_edges(graph, stated)
    names = sample_names(files) if found else []
    if output:
        write_table(output, contradiction_rows(found, names))
    if as_json:
        records = [record.as_json() | {"name": names[record.sample]} for record in found]
        print_json(report | {"contradictions": records, "refuted_edges": [edge.as_json() for edge in refuted]})
    else:
        click.echo(f"{data_report_text(graph, report, readings)}\n\n{contradictions_text(found, refuted, names)}")
