"""Labels for a merged graph. A file uses the names and numbers of one of its sources, and speaks only of that one."""

import os
from collections.abc import Sequence
from dataclasses import replace

from scipy.sparse import csr_array

from labelgraph.errors import InputError, some
from labelgraph.graph import LabelGraph
from labelgraph.graph.label_sources import LabelSource, label_sources
from labelgraph.readers.samples.alignment.matching import class_numbers, title_nodes
from labelgraph.readers.samples.cells.lexicon import Lexicon
from labelgraph.readers.samples.content.targets import Targets

Fit = tuple[LabelSource, list[int]]
"""A source, and the merged node of each of the file's labels."""


def in_merged_terms(targets: Targets, lexicon: Lexicon, file: str, numbering: str | None) -> Targets:
    """The targets with a column for each label that they speak of, titled by its key in the graph.

    They are left as they are if the graph is not merged, or if they use its own labels.
    """
    graph = lexicon.graph
    sources = label_sources(graph) if graph else []
    if graph is None or not sources or numbering in ("0", "1") or tuple(targets.names or ()) == graph.labels:
        return targets
    numbers = class_numbers(targets)
    if targets.names is None and not targets.has_all_columns:  # a column only for each number that occurs
        used = replace(targets, matrix=targets.matrix[:, list(map(int, numbers or ()))], names=numbers)
    else:
        used = targets
    fits = _by_name(used, sources, lexicon) if targets.names else []
    if not fits and (numbers or (used.has_all_columns and used.names is None)):
        fits = _by_number(used, sources, graph, file)
    if not fits or any(nodes != fits[0][1] for _, nodes in fits):
        return targets

    nodes = fits[0][1]
    common = set.intersection(*({*graph.label_nodes[source.columns].tolist()} for source, _ in fits))
    unused = [] if targets.has_all_columns else sorted(common - set(nodes))
    matrix = used.matrix
    wider = csr_array((matrix.data, matrix.indices, matrix.indptr), shape=(matrix.shape[0], len(nodes + unused)))
    note = f"Its labels are those of {' or '.join(source.name for source, _ in fits)}."
    names = [graph.keys[node] for node in nodes + unused]
    return replace(targets, matrix=wider, names=names, ids=None, has_all_columns=True, notes=[*targets.notes, note])


def _by_name(targets: Targets, sources: Sequence[LabelSource], lexicon: Lexicon) -> list[Fit]:
    """The sources that know each of the file's labels, or only those of them that have no other."""
    graph, words = lexicon.graph, targets.names or ()
    assert graph is not None
    concepts = {word: found[0] for word in words if not lexicon.labels(word) and len(found := lexicon.nodes(word)) == 1}
    fits = []
    for source in sources:
        # Whether a number is an id or a place is for `_by_number` to say.
        ids = [None if (label_id or "").isdecimal() else label_id for label_id in source.ids]
        places = title_nodes(words, Lexicon(LabelGraph({"labels": source.labels}, ids=ids))).tolist()
        own = graph.label_nodes[source.columns].tolist()
        nodes = [
            own[place] if place >= 0 else concepts.get(word, -1) for word, place in zip(words, places, strict=True)
        ]
        if min(nodes) >= 0 and max(places) >= 0:
            fits.append((source, nodes))
    complete = [(s, nodes) for s, nodes in fits if {*graph.label_nodes[s.columns].tolist()} <= set(nodes)]
    return complete or fits


def _by_number(targets: Targets, sources: Sequence[LabelSource], graph: LabelGraph, file: str) -> list[Fit]:
    """The source with as many labels as the file has columns or classes. In Python, numbers mean `graph.labels`."""
    numbers = list(targets.names or map(str, range(targets.matrix.shape[1])))
    count, is_file = max(map(int, numbers)) + 1, os.path.exists(file)  # noqa: PTH110 (it may be any text)
    if not is_file and (count == len(graph.labels) or not targets.has_all_columns):
        return []
    fits = []
    for source in sources:
        by_place = {str(place): column for place, column in enumerate(source.columns)}
        by_id = dict(zip(source.ids, source.columns, strict=True)) if targets.names else {}
        for column_of in (by_place, by_id):
            last = max((int(key) for key in column_of if key and key.isdecimal()), default=-1)
            if last + 1 == count and all(number in column_of for number in numbers):
                fits.append((source, graph.label_nodes[[column_of[number] for number in numbers]].tolist()))
    meanings = {tuple(nodes) for _, nodes in fits}
    if count == len(graph.labels):
        meanings.add(tuple(graph.label_nodes[list(map(int, numbers))].tolist()))
    may_be_partial = not targets.has_all_columns and count <= max(len(source.labels) for source in sources)
    if len(meanings) > 1 or (may_be_partial and not meanings):
        raise InputError(
            f"{file} gives labels only by number, and the graph merges {some(source.name for source in sources)}. "
            "Add the labels' names to the file or, if the numbers count the merged labels, pass --numbering 0."
        )
    return fits
