"""Files of observed labels: a row for each sample, with 1, 0, or nothing where unknown."""

import numpy as np
from numpy.typing import NDArray

from labelgraph.errors import InputError, some
from labelgraph.files import PathLike
from labelgraph.graph import LabelGraph
from labelgraph.readers.samples.sample_tables import SAMPLE_TITLES, cell_numbers, is_mostly_numbers, label_set
from labelgraph.readers.samples.storage import read_npz
from labelgraph.readers.tables.tabular import read_table
from labelgraph.readers.text.decoding import folded, suffix_of


def read_observations(path: PathLike, graph: LabelGraph, sample_names: list[str]) -> dict[str, NDArray[np.float32]]:
    """An `.npz` with an array for each layer or node, or a table.

    A table's column is a node, with numbers, or a layer, with the names of the nodes that hold. A column of sample
    names, if there is one, places the rows.
    """
    if suffix_of(path) == ".npz":
        return {key: array[:].astype(np.float32) for key, array in read_npz(path, read_npz(path, ())[1])[0].items()}
    table = read_table(path, has_header=True)
    columns, rows, count = list(table.columns), np.arange(len(table.lines)), len(table.lines)
    if columns[0].key in SAMPLE_TITLES and columns[0].title not in graph.keys:
        row_of, names = {name: row for row, name in enumerate(sample_names)}, columns.pop(0).cells
        if unknown := [name for name in names if name not in row_of]:
            raise InputError(f"{path} names samples that the data lacks: {some(unknown)}.")
        rows, count = np.array([row_of[name] for name in names]), len(sample_names)
    observed = {}
    for column in columns:
        if column.title in graph.layers and not is_mostly_numbers(column):
            span, known = graph.span(column.title), set(map(folded, graph.layers[column.title]))
            values = np.full((len(rows), span.stop - span.start), np.nan, np.float32)
            for row, cell in enumerate(column.cells):
                if cell:
                    nodes = [graph.node(name, column.title) for name in label_set(cell, known)]
                    values[row] = np.isin(np.arange(span.start, span.stop), nodes)
        else:
            values = cell_numbers(np.array(column.cells, object)[:, None], [column], table.lines, str(path), "nan")[
                :, 0
            ]
        observed[column.title] = np.full((count, *values.shape[1:]), np.nan, np.float32)
        observed[column.title][rows] = values
    return observed
