"""A layer of attributes below the labels, from a class-attribute matrix."""

import os
from typing import Any

import numpy as np

from labelgraph.construction.growth import with_concepts
from labelgraph.construction.provenance import recorded
from labelgraph.errors import InputError, some
from labelgraph.graph import LabelGraph
from labelgraph.graph.edges import Edges, Reason
from labelgraph.progress import log
from labelgraph.readers.taxonomies.attribute_matrix import read_attribute_matrix
from labelgraph.readers.taxonomies.labels import Labels, Vocabulary, read_labels


def add_attributes(graph: LabelGraph, matrix: Any, names: Labels | None = None) -> LabelGraph:
    """Present is a positive edge, absent a negative one, and NaN none.

    Args:
        matrix: Labels × attributes, as a file or an array. Strengths count as present above their overall mean.
        names: The attributes' names, unless the matrix has a header.
    """
    source = str(matrix) if isinstance(matrix, str | os.PathLike) else "The attribute matrix"
    values, row_names, header = read_attribute_matrix(matrix)
    attributes = read_labels(names).names if names is not None else header
    if attributes is None:
        raise InputError(f"{source} has no header. Pass the attributes' names with --attribute-names.")
    rows = np.array(graph.label_columns(row_names)) if row_names else np.arange(len(graph.labels))
    if values.shape != (len(rows), len(attributes)):
        raise InputError(
            f"{source} is {values.shape}, but there are {len(rows)} labels and {len(attributes)} attributes."
        )
    if not (row_names or graph.ordered):
        raise InputError(f"{source} has no row names, and the taxonomy gives its labels no order. Pass --labels.")
    known = ~np.isnan(values)
    present = values > (0 if np.isin(values[known], (-1, 0, 1)).all() else values[known].mean())
    used = np.asarray(present.any(axis=0))
    if not used.any():
        raise InputError(f"{source} gives no label any attribute.")
    if not used.all():
        log.warning(f"{source}: left out attributes that no label has: {some(np.array(attributes)[~used])}.")
    row, column = np.nonzero(known[:, used])
    signs = np.where(present[:, used][row, column], 1, -1)
    links = Edges(graph.label_nodes[rows[row]], len(graph.names) + column, signs, reason=Reason.ATTRIBUTE)
    kept = tuple(name for name, is_used in zip(attributes, used, strict=True) if is_used)
    graph = with_concepts(graph, "attributes", Vocabulary(kept, (None,) * len(kept)), links)
    return recorded(graph, {"attributes": matrix, "attribute_names": names})
