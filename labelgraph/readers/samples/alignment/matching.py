"""Matching a file's labels to a graph's nodes: by name or id, and class numbers by one numbering for all files."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from labelgraph.errors import InputError, did_you_mean, some
from labelgraph.graph import LabelGraph
from labelgraph.graph.annotations import Annotations
from labelgraph.progress import log
from labelgraph.readers.samples.cells.lexicon import Lexicon
from labelgraph.readers.samples.content.targets import Targets

Nodes = NDArray[np.int64]
"""-1 where the graph has none."""

NUMBERING_NOTES = {
    "0": "Class numbers count the graph's labels from 0.",
    "1": "Class numbers count the graph's labels from 1.",
    "ids": "Class numbers are the labels' ids.",
    "names": "Class numbers are the labels' names.",
}


def class_numbers(targets: Targets) -> list[str] | None:
    """The numbers that a file uses for its labels. None if it uses names, or a column for every label."""
    if targets.names is None:
        return None if targets.has_all_columns else list(map(str, _distinct(targets.matrix.indices).tolist())) or None
    return list(targets.names) if targets.names and all(name.isdecimal() for name in targets.names) else None


def choose_numbering(parts: Sequence[Targets], graph: LabelGraph, source: str) -> str | None:
    """What the class numbers of all these files mean: the first numbering under which each is a label."""
    numbered = [(part, numbers) for part in parts if (numbers := class_numbers(part))]
    if not numbered:
        return None
    numbers = sorted({number for _, some_numbers in numbered for number in some_numbers})
    found = {numbering: _numbered(numbers, numbering, graph) >= 0 for numbering in NUMBERING_NOTES}
    are_arrays = all(part.names is None for part, _ in numbered)
    has_zero = 0 in map(int, numbers)
    has_own_numbers = found["names"].any() or found["ids"].any()
    order = ["0", "names", "ids", "1"] if are_arrays else ["names", "ids", "0", "1"]
    if has_own_numbers and not (has_zero or are_arrays):  # most likely ids, one of which is wrong
        order = order[:2]
    fitting = [numbering for numbering in order if found[numbering].all()]
    if fitting[:2] == ["0", "1"] and not are_arrays:
        log.warning(f"{source}: its class numbers are taken to count from 0. If they count from 1, pass --numbering 1.")
    return fitting[0] if fitting else max(order, key=lambda numbering: found[numbering].sum())


def fits(targets: Targets, graph: LabelGraph, numbering: str) -> bool:
    return bool((_numbered(class_numbers(targets) or [], numbering, graph) >= 0).all())


def matched(
    targets: Targets, lexicon: Lexicon, source: str, numbering: str | None = None, by_position: bool = False
) -> Annotations:
    """The targets over `graph.names`. `by_position` takes named columns as the graph's labels, in its order."""
    graph, matrix = lexicon.graph, targets.matrix
    assert graph is not None
    if by_position or (targets.names is None and targets.has_all_columns):
        entry_nodes, vocabulary = _by_position(targets, graph, source)[matrix.indices], graph.label_nodes
    else:
        words, column_of = _words(targets)
        nodes = _nodes(words, targets, lexicon, source, numbering)
        entry_nodes = nodes[column_of]
        if len(bad := np.flatnonzero(entry_nodes < 0)):
            # One stray word among class numbers leaves them all unmatched.
            entry = next((entry for entry in bad.tolist() if not words[column_of[entry]].isdecimal()), int(bad[0]))
            place = f"{source}, {targets.place(entry)}"
            raise _unmatched(words[column_of[entry]], place, targets, lexicon, numbering)
        vocabulary = nodes[nodes >= 0] if targets.has_all_columns else graph.label_nodes
    values = _merged(matrix, entry_nodes, len(graph.names))
    if targets.is_incomplete is None or not targets.is_incomplete.any():
        return Annotations.of(values, vocabulary)
    is_spoken_of = np.zeros((2, len(graph.names)), bool)
    is_spoken_of[0, vocabulary] = True
    return Annotations(values, is_spoken_of, targets.is_incomplete.astype(np.int64))


def title_nodes(titles: Sequence[str], lexicon: Lexicon) -> Nodes:
    """The node of each column. Columns with the title of several nodes take them in turn."""
    assert lexicon.graph is not None
    if tuple(titles) == lexicon.graph.labels:
        return np.array(lexicon.graph.label_nodes, np.int64)
    choices = [tuple(lexicon.nodes(title)) for title in titles]
    wanted, turns = Counter(choices), Counter[tuple[int, ...]]()
    nodes = []
    for choice in choices:
        is_clear = len(choice) == 1 or 0 < len(choice) == wanted[choice]
        nodes.append(choice[turns[choice] % len(choice)] if is_clear else -1)
        turns[choice] += 1
    return np.array(nodes, np.int64)


def _words(targets: Targets) -> tuple[Sequence[str], NDArray[np.integer]]:
    """The file's names or numbers for labels, and the place among them of each stored value."""
    if targets.names is not None:
        return targets.names, targets.matrix.indices
    indices = targets.matrix.indices
    numbers = _distinct(indices)
    if _are_small(indices):  # a table of all numbers up to the largest is far quicker than a search for each
        places = np.searchsorted(numbers, np.arange(numbers[-1] + 1))[indices]
    else:
        places = np.searchsorted(numbers, indices)
    return list(map(str, numbers.tolist())), places


def _distinct(numbers: NDArray[np.integer]) -> NDArray[np.integer]:
    return np.flatnonzero(np.bincount(numbers)) if _are_small(numbers) else np.unique(numbers)


def _are_small(numbers: NDArray[np.integer]) -> bool:
    return len(numbers) > 0 and 0 <= numbers.min() <= numbers.max() < len(numbers)


def _nodes(words: Sequence[str], targets: Targets, lexicon: Lexicon, source: str, numbering: str | None) -> Nodes:
    assert lexicon.graph is not None
    if numbering is not None and class_numbers(targets):
        if numbering in ("0", "1"):
            _check_order(lexicon.graph, source)
        return _numbered(words, numbering, lexicon.graph)
    if not targets.has_all_columns:  # a lone name can't choose between namesakes
        return np.array([found[0] if len(found := lexicon.nodes(word)) == 1 else -1 for word in words], np.int64)
    nodes = title_nodes(words, lexicon)
    return nodes if targets.ids is None else np.where(nodes < 0, title_nodes(targets.ids, lexicon), nodes)


def _numbered(numbers: Sequence[str], numbering: str, graph: LabelGraph) -> Nodes:
    if numbering in ("0", "1"):
        places = np.array([min(int(number), len(graph.labels) + 1) for number in numbers], np.int64) - int(numbering)
        is_label = (places >= 0) & (places < len(graph.labels))
        return np.where(is_label, graph.label_nodes[np.where(is_label, places, 0)], -1)
    words = graph.names if numbering == "names" else graph.ids
    concepts_first = np.argsort(graph.is_label, kind="stable").tolist()
    node_of = {words[node]: node for node in concepts_first}
    return np.array([node_of.get(number, node_of.get(number.lstrip("0") or "0", -1)) for number in numbers], np.int64)


def _by_position(targets: Targets, graph: LabelGraph, source: str) -> Nodes:
    width, count = targets.matrix.shape[1], len(graph.labels)
    _check_order(graph, source)
    if width != count:
        raise InputError(f"{source} has {width:,} label columns, but the graph has {count:,} labels.")
    return np.array(graph.label_nodes, np.int64)


def _merged(matrix: csr_array, entry_nodes: Nodes, width: int) -> csr_array:
    """The entries under their nodes. Where a row gives one node twice, the higher value stands."""
    values = csr_array(
        (matrix.data.astype(np.float32), entry_nodes, matrix.indptr.copy()), shape=(matrix.shape[0], width)
    )
    values.sort_indices()
    if values.has_canonical_format:
        return values
    entries = values.tocoo()
    cells = entries.row.astype(np.int64) * width + entries.col
    firsts = np.flatnonzero(np.diff(cells, prepend=-1))
    return csr_array((np.fmax.reduceat(entries.data, firsts), np.divmod(cells[firsts], width)), shape=values.shape)


def _unmatched(word: str, place: str, targets: Targets, lexicon: Lexicon, numbering: str | None) -> InputError:
    graph = lexicon.graph
    assert graph is not None
    if numbering is not None and class_numbers(targets):
        return InputError(
            f"{place}: the label {word} is none of the graph's {len(graph.labels):,}. {NUMBERING_NOTES[numbering]} "
            "If they should not, pass --numbering with 0, 1, ids or names."
        )
    if len(nodes := lexicon.nodes(word)) > 1:
        keys = some((repr(graph.keys[node]) for node in nodes), 10)
        return InputError(f"{place}: {len(nodes)} nodes are called {word!r}. Use one of: {keys}.")
    if not targets.has_all_columns:
        remedy = "If it is not meant as one, pass it with --absent or --unknown."
    elif len(targets.names or ()) == len(graph.labels):
        remedy = "If the file has the graph's labels in order, under other names, pass --numbering 0."
    else:
        remedy = "Add it to the graph, or remove it from the file."
    return InputError(f"{place}: the graph has no label {word!r}.{did_you_mean(word, graph.labels)} {remedy}")


def _check_order(graph: LabelGraph, source: str) -> None:
    if not graph.ordered:
        raise InputError(
            f"{source} gives labels only by number, but the graph's taxonomy put them in no order. "
            "Build the graph again with --labels."
        )
