"""Files of observed labels: a row for each sample, with 1, 0, or nothing where unknown."""

import numpy as np
from numpy.typing import NDArray

from labelgraph.errors import InputError, some
from labelgraph.files import PathLike
from labelgraph.graph import LabelGraph
from labelgraph.readers.reading import BLANK, ReadOptions
from labelgraph.readers.samples.cells.lexicon import Lexicon
from labelgraph.readers.samples.cells.marks import mark_meanings, mark_of
from labelgraph.readers.samples.cells.series import Series
from labelgraph.readers.samples.content.label_cells import LabelCells
from labelgraph.readers.samples.content.pairing import paired_rows
from labelgraph.readers.samples.storage import read_npz
from labelgraph.readers.tables.tabular import read_table
from labelgraph.readers.text.decoding import suffix_of


def read_observations(path: PathLike, graph: LabelGraph, sample_names: list[str]) -> dict[str, NDArray[np.float32]]:
    """An `.npz` with an array for each layer or node, or a table.

    A table's column is a node, with marks, or a layer, with the names of the nodes that hold. A column of sample
    names, if there is one, places the rows.
    """
    if suffix_of(path) == ".npz":
        return {key: array[:].astype(np.float32) for key, array in read_npz(path, read_npz(path, ())[1])[0].items()}
    table = read_table(path, has_header=True)
    columns = [Series.of(column.title, column.cells) for column in table.columns]
    rows = np.arange(len(table.lines))
    if (columns[0].title.is_id or columns[0].title.is_row_index) and columns[0].title not in graph.keys:
        names = columns.pop(0).cells
        rows = paired_rows(sample_names, names, "the data", str(path))
        if len(unused := np.setdiff1d(np.arange(len(names)), rows)):
            raise InputError(f"{path} names samples that the data lacks: {some(names[row] for row in unused)}.")
    observed = {}
    for column in columns:
        names_nodes = column.title in graph.layers and column.share(lambda cell: mark_of(cell) is None) > 0.5
        values = _of_layer(column, graph) if names_nodes else _of_node(column, f"{path}, {column.title!r}")
        observed[str(column.title)] = values[column.codes[rows]]
        observed[str(column.title)][rows < 0] = np.nan
    return observed


def _of_layer(column: Series, graph: LabelGraph) -> NDArray[np.float32]:
    """Distinct cells × the layer's nodes."""
    span, cells = graph.span(column.title), LabelCells(column, Lexicon(graph))
    values = np.zeros((len(column.values), span.stop - span.start), np.float32)
    for row, cell in zip(values, column.values, strict=True):
        row[[graph.node(name, column.title) - span.start for name in cells.labels(cell)]] = 1
        row *= 1 if cell else np.nan
    return values


def _of_node(column: Series, place: str) -> NDArray[np.float32]:
    meanings = mark_meanings(column.values, ReadOptions(unknown=[BLANK]), lambda _: place)
    return np.array([meanings[value] for value in column.values], np.float32)
