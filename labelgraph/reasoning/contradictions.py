"""The samples whose annotations break the graph."""

from collections.abc import Iterator
from typing import Any, Literal, NamedTuple

import numpy as np
from scipy.sparse import csr_array

from labelgraph.graph import LabelGraph
from labelgraph.graph.annotations import Annotations
from labelgraph.graph.edges import DECLARED, Edges, Reason
from labelgraph.graph.structure import mask
from labelgraph.progress import log
from labelgraph.reasoning.exclusions import exclusive_groups
from labelgraph.reasoning.hierarchy import Hierarchy
from labelgraph.reasoning.pairs import Numbers, followed, pairs_alike, places_of, rival_pairs, values_at
from labelgraph.reasoning.truth import annotations_of

Kind = Literal["exclusion", "missing parent"]

MOST_RIVALS = 10
"""A node is paired with this many rivals in one sample, so that the records grow no faster than the annotations."""


class Contradiction(NamedTuple):
    sample: int
    """The row, counted from 0."""
    nodes: tuple[str, str]
    """Two nodes that exclude each other; or a child and its parent."""
    reason: Reason
    """That of the broken edge."""
    kind: Kind
    declared: bool
    """Whether the user stated the relation. If labelgraph guessed it, the edge may be what is wrong."""

    def text(self) -> str:
        first, second = self.nodes
        fault = "together with" if self.kind == "exclusion" else "without its parent"
        return f"{first!r} {fault} {second!r}"

    def as_json(self) -> dict[str, Any]:
        return self._asdict() | {"nodes": list(self.nodes), "reason": str(self.reason)}


class Broken(NamedTuple):
    """Contradictions of one kind, as columns."""

    rows: Numbers
    first: Numbers
    second: Numbers
    reasons: Numbers


def contradictions(graph: LabelGraph, targets: Any, *, close_labels: bool = False) -> list[Contradiction]:
    """Two nodes that exclude each other, or a child whose parent is marked absent. Unknown is not absent.

    Args:
        targets: A matrix, class numbers, names, a frame or a file.
        close_labels: A label turns on the labels above it, so that none of those is missing.

    >>> import labelgraph as lg
    >>> graph = lg.from_taxonomy({"pet": ["dog", "cat"], "vehicle": ["car"]}, exclusive=True)
    >>> [(found.sample, found.text()) for found in contradictions(graph, [["dog"], ["dog", "cat"]])]
    [(1, "'dog' together with 'cat'")]
    """
    found = [
        Contradiction(row, (graph.keys[first], graph.keys[second]), Reason(reason), kind, reason in DECLARED)
        for kind, broken in _broken(graph, annotations_of(targets, graph), close_labels)
        for row, first, second, reason in zip(*(column.tolist() for column in broken), strict=True)
    ]
    return sorted(found, key=lambda record: (record.sample, not record.declared))


def warn_of_contradictions(graph: LabelGraph, annotations: Annotations, close_labels: bool = False) -> None:
    """Say how many rows break a declared relation, if any do."""
    rows, example = [np.zeros(0, int)], ""
    for kind, broken in _broken(graph, annotations, close_labels):
        declared = np.flatnonzero(np.isin(broken.reasons, DECLARED))
        rows.append(broken.rows[declared])
        if len(declared) and not example:
            row, first, second, reason = (column[declared[0]] for column in broken)
            example = Contradiction(row, (graph.keys[first], graph.keys[second]), reason, kind, True).text()
    if count := len(np.unique(np.concatenate(rows))):
        log.warning(
            f"{count:,} of {len(annotations):,} rows contradict the graph, as with {example}. "
            "`labelgraph check` lists them."
        )


def _broken(graph: LabelGraph, annotations: Annotations, close_labels: bool) -> Iterator[tuple[Kind, Broken]]:
    hierarchy, present = Hierarchy(graph), annotations.present()
    yield "exclusion", _exclusions(hierarchy, present)
    yield "missing parent", missing_parents(hierarchy, annotations, close_labels)


def guessed_exclusions(graph: LabelGraph) -> Edges:
    """The negative edges that came from the labels' names. A learned edge says "seldom", not "never"."""
    edges = graph.edges
    return edges[(edges.sign < 0) & ~np.isin(edges.reason, (*DECLARED, Reason.CO_OCCURRENCE))]


def _exclusions(hierarchy: Hierarchy, present: csr_array) -> Broken:
    graph = hierarchy.graph
    if graph.is_single_label:
        return _several_classes(hierarchy, present)
    rows, nodes = csr_array(present @ hierarchy.implies).nonzero()
    declared, guessed = rival_pairs(rows, nodes, exclusive_groups(graph), MOST_RIVALS), guessed_exclusions(graph)
    entries, rivals = followed(nodes, mask(guessed.source, guessed.target, hierarchy.above.shape))
    others = places_of(rows[entries], rivals, rows, nodes)
    first, second = np.r_[declared[0], entries[others >= 0]], np.r_[declared[1], others[others >= 0]]
    return _exclusion_records(graph, rows[first], nodes[first], nodes[second], np.arange(len(first)) < len(declared[0]))


def _several_classes(hierarchy: Hierarchy, present: csr_array) -> Broken:
    """Where a sample has one label, it can't have two, nor two nodes that share none."""
    graph, (rows, nodes) = hierarchy.graph, present.nonzero()
    first, second = pairs_alike(rows, MOST_RIVALS)
    rows, first, second = rows[first], nodes[first], nodes[second]
    is_clash = graph.is_label[first] & graph.is_label[second]
    others = np.flatnonzero(~is_clash)
    pairs, inverse = np.unique(np.stack([first[others], second[others]]), axis=1, return_inverse=True)
    shared = hierarchy.members[pairs[0]].multiply(hierarchy.members[pairs[1]]).sum(axis=1)
    is_clash[others] = shared[inverse] == 0
    return _exclusion_records(graph, rows[is_clash], first[is_clash], second[is_clash], True)


def _exclusion_records(graph: LabelGraph, rows: Numbers, first: Numbers, second: Numbers, is_declared: Any) -> Broken:
    """Each pair once. Between members of a declared group, a guessed edge is beside the point."""
    pairs = np.stack([rows, np.minimum(first, second), np.maximum(first, second)])
    pairs, firsts = np.unique(pairs, axis=1, return_index=True)
    negative = graph.edges[graph.edges.sign < 0]
    reasons = _reasons(negative, pairs[1], pairs[2])
    reasons[np.broadcast_to(is_declared, len(rows))[firsts] & ~np.isin(reasons, DECLARED)] = Reason.USER
    return Broken(pairs[0], pairs[1], pairs[2], reasons)


def missing_parents(hierarchy: Hierarchy, annotations: Annotations, close_labels: bool = False) -> Broken:
    """From each node that holds, climb through the unknown nodes to the nearest that are annotated."""
    graph = hierarchy.graph
    parents = csr_array(mask(graph.is_a.target, graph.is_a.source, hierarchy.above.shape) + hierarchy.shortcuts)
    is_passed = graph.is_label & (close_labels or graph.is_single_label)
    rows, children = annotations.present().nonzero()
    paths = np.stack([rows, children, children, np.full(len(rows), Reason.TAXONOMY)])
    found = [paths[:, :0]]
    for _ in graph.layers:
        entries, upper = followed(paths[2], parents)
        rows, children, lower, reasons = paths[:, entries]
        # A path is only as sure as its least sure step.
        reasons = np.where(np.isin(reasons, DECLARED), _reasons(graph.edges, lower, upper), reasons)
        paths = np.stack([rows, children, upper, reasons])
        values = np.where(is_passed[upper], np.nan, values_at(annotations, rows, upper))
        found.append(paths[:, values == 0])
        paths = paths[:, np.isnan(values)]
    paths = np.hstack(found)
    paths = paths[:, np.argsort(~np.isin(paths[3], DECLARED), kind="stable")]
    return Broken(*paths[:, np.unique(paths[:3], axis=1, return_index=True)[1]])


def _reasons(edges: Edges, first: Numbers, second: Numbers) -> Numbers:
    """The reason of the edge between each two nodes. A relation with no edge is the user's own."""
    places = places_of(np.minimum(first, second), np.maximum(first, second), edges.source, edges.target)
    return np.r_[edges.reason, Reason.USER][places]
