"""scikit-learn's `y` in its three forms: a class a row, a set of labels a row, or a matrix."""

from collections.abc import Set
from itertools import chain
from typing import Any, Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse
from sklearn.utils import assert_all_finite, column_or_1d
from sklearn.utils.multiclass import check_classification_targets

from labelgraph.errors import InputError
from labelgraph.graph import LabelGraph
from labelgraph.graph.annotations import Annotations
from labelgraph.graph.structure import mask
from labelgraph.readers.samples.alignment import matching
from labelgraph.readers.samples.cells.lexicon import Lexicon
from labelgraph.readers.samples.content.targets import Targets
from labelgraph.readers.tables.frames import is_frame

Form = Literal["classes", "sets", "matrix"]
Nodes = NDArray[np.int64]


class Given(NamedTuple):
    """`y` in its own terms."""

    form: Form
    classes: NDArray[Any]
    """The sorted names or numbers that occur; or a matrix's column numbers."""
    marks: csr_array
    """Samples × `classes`."""
    titles: list[str] | None = None
    """Of a frame's columns."""


class Matched(NamedTuple):
    """`y` in a graph's terms. `classes` are the columns of a prediction, and `nodes` their places in the graph."""

    annotations: Annotations
    classes: NDArray[Any]
    nodes: Nodes


def given(y: Any) -> Given:
    if y is None:
        raise InputError("LabelGraphClassifier requires y to be passed, but the target y is None.")
    if issparse(y):
        return _of_matrix(y)
    try:
        values = np.asarray(y)
    except ValueError:  # lists of several lengths
        return _of_sets(y)
    if values.ndim == 1 and len(values) and isinstance(values[0], Set | list | tuple | np.ndarray):
        return _of_sets(values)
    if values.ndim != 2 or (values.shape[1] == 1 and hasattr(y, "shape")):
        return _of_classes(values)
    is_indicator = hasattr(y, "shape") or not (values.dtype.kind in "iu" and (values > 1).any())
    if any(isinstance(cell, str) for cell in values[:1].flat) or not is_indicator:
        return _of_sets(values)
    has_titles = is_frame(y) and all(isinstance(title, str) for title in y.columns)
    return _of_matrix(values.astype(np.float32))._replace(titles=list(y.columns) if has_titles else None)


def _of_classes(values: NDArray[Any]) -> Given:
    values = column_or_1d(values, warn=True)
    assert_all_finite(values, input_name="y")
    check_classification_targets(values)
    classes, columns = np.unique(values, return_inverse=True)
    return Given("classes", classes, mask(np.arange(len(values)), columns, (len(values), len(classes))))


def _of_sets(rows: Any) -> Given:
    """A table of paths is padded with empty cells."""
    sets = [[row] if isinstance(row, str) else [name for name in row if not _is_blank(name)] for row in rows]
    classes, columns = np.unique(list(chain.from_iterable(sets)), return_inverse=True)
    row_numbers = np.repeat(np.arange(len(sets)), list(map(len, sets)))
    return Given("sets", classes, mask(row_numbers, columns, (len(sets), len(classes))))


def _is_blank(name: Any) -> bool:
    return not name if isinstance(name, str) else not isinstance(name, int | np.integer)


def _of_matrix(matrix: Any) -> Given:
    return Given("matrix", np.arange(matrix.shape[1]), Targets.of_array(matrix, "y").matrix)


def flat_graph(y: Given) -> LabelGraph:
    """One label for each class, and no edges."""
    return LabelGraph({"labels": y.titles or list(map(str, y.classes))})


def matched(y: Given, graph: LabelGraph) -> Matched:
    if y.form == "matrix":
        lexicon = Lexicon(graph)
        nodes = graph.label_nodes if y.titles is None else matching.title_nodes(y.titles, lexicon)
        return Matched(matching.matched(Targets(y.marks, y.titles), lexicon, "y"), y.classes, nodes)
    nodes = _nodes_of(y.classes, graph)
    values = y.marks @ mask(np.arange(len(nodes)), nodes, (len(nodes), len(graph.names)))
    is_label = graph.is_label[nodes]
    classes, nodes = y.classes[is_label], nodes[is_label]
    # A concept is no class. Where it stands for its members, they are.
    if len(unnamed := np.setdiff1d(_possible_members(values, graph), nodes)):
        names = np.array([*map(str, classes), *(graph.keys[node] for node in unnamed)])
        order = np.argsort(names)
        classes, nodes = names[order], np.r_[nodes, unnamed][order]
    return Matched(Annotations.of(values, graph.label_nodes), classes, nodes)


def _possible_members(named: csr_array, graph: LabelGraph) -> Nodes:
    """The labels of each concept that some row names without any of them."""
    members = graph.turns_on()
    is_open = named > named[:, graph.label_nodes] @ members
    return graph.label_nodes[members @ (is_open.sum(axis=0) > 0)]


def _nodes_of(classes: NDArray[Any], graph: LabelGraph) -> Nodes:
    """By name; whole numbers that are no labels' names count `graph.labels`, or are their ids."""
    lexicon, names = Lexicon(graph), list(map(str, classes))
    if classes.dtype.kind in "iuf" and not all(map(lexicon.labels, names)):
        numbers = Targets.of_numbers(classes, np.arange(len(classes) + 1), "The classes of y")
        numbering = matching.choose_numbering([numbers], graph, "y")
        return matching.matched(numbers, lexicon, "The classes of y", numbering).values.indices.astype(np.int64)
    found = map(lexicon.nodes, names)
    # `graph.node` explains why a name fits no node, or several.
    return np.array(
        [own[0] if len(own) == 1 else graph.node(name) for name, own in zip(names, found, strict=True)], int
    )
