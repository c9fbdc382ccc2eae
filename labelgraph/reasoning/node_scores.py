"""Each concept's probability, from the labels'."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from labelgraph.errors import InputError
from labelgraph.graph import LabelGraph
from labelgraph.graph.structure import mask
from labelgraph.readers.samples.score_files import read_scores
from labelgraph.reasoning.exclusions import exclusive_groups
from labelgraph.reasoning.hierarchy import Hierarchy
from labelgraph.reasoning.observed import Observations
from labelgraph.reasoning.pairs import Numbers
from labelgraph.reasoning.probabilities import Floats, probabilities, sums_to_one

_TINY = np.float32(1e-30)


def node_scores(
    graph: LabelGraph, scores: Any, observed: Mapping[str, Any] | Any = None, *, single_label: bool | None = None
) -> NDArray[np.float32]:
    """Probabilities for samples × `graph.names`. No child is above its parent, and rivals sum to at most 1.

    Args:
        scores: Samples × `graph.labels`, as probabilities or logits: an array, a frame or a file.
        observed: What is known already: `{node or layer: values}`, or samples × `graph.names`. NaN is unknown.
        single_label: Each sample has one label. By default, true if the graph says so or all rows sum to 1.

    >>> import labelgraph as lg
    >>> graph = lg.from_taxonomy({"pet": ["dog", "cat"], "vehicle": ["car"]})
    >>> node_scores(graph, [[0.5, 0.3, 0.2]])
    array([[0.8, 0.2, 0.5, 0.3, 0.2]], dtype=float32)
    >>> node_scores(graph, [[0.5, 0.3, 0.2]], observed={"vehicle": 0})
    array([[1.   , 0.   , 0.625, 0.375, 0.   ]], dtype=float32)
    """
    scores = read_scores(scores, graph)
    if single_label is None:
        single_label = graph.is_single_label or sums_to_one(scores)
    scorer = NodeScorer(Hierarchy(graph), single_label)
    observations = None if observed is None else Observations(scorer.hierarchy, observed, len(scores), single_label)
    result = np.empty((len(scores), len(graph.names)), np.float32)
    for rows, block in scores.blocks():
        known = None if observations is None else observations.known(rows)
        result[rows] = scorer(probabilities(block, scores.are_logits, single_label), known).T
    return result


class NodeScorer:
    """From samples × labels to nodes × samples: in that order, sparse products read whole rows of memory."""

    def __init__(self, hierarchy: Hierarchy, single_label: bool) -> None:
        graph = hierarchy.graph
        if graph.is_single_label and not single_label:
            raise InputError("The graph says that each sample has one label, so single_label can't be false.")
        self.hierarchy, self._single_label = hierarchy, single_label
        self._members = hierarchy.members.astype(np.float32)
        self._labels, self._concepts = graph.label_nodes, np.flatnonzero(~graph.is_label)
        self._has_inner_labels = bool((hierarchy.sizes[graph.label_nodes] > 1).any())
        steps = _steps_upward(hierarchy)
        self._upward = [_Step(lower, upper, np.maximum) for lower, upper in steps]
        self._downward = [_Step(upper, lower, np.minimum) for lower, upper in reversed(steps)]
        if not single_label:
            self._groups = exclusive_groups(graph).astype(np.float32)
            groups, rivals = self._groups.nonzero()
            self._shares = _Step(groups, rivals, np.maximum)
            self._events, self._events_of = _independent_events(hierarchy, self._concepts)

    def __call__(self, labels: Floats, known: Floats | None = None) -> Floats:
        """`known` is nodes × samples, with NaN for unknown, and includes all that it implies."""
        labels = labels.T.copy()
        if known is not None:
            labels = self._given(labels, known)
        nodes = np.minimum(self._members @ labels, 1) if self._single_label else self._any_member(labels)
        if known is not None:
            nodes = np.where(np.isnan(known), nodes, known)
            _sweep(self._upward, nodes)
            nodes = np.where(np.isnan(known), nodes, known)
        has_rivals = not self._single_label and self._groups.nnz > 0
        if has_rivals:
            self._share_among_rivals(nodes)
        if has_rivals or known is not None:
            _sweep(self._downward, nodes)
        return nodes

    def _given(self, labels: Floats, known: Floats) -> Floats:
        """Bayes' rule: what is ruled out gets nothing, and the members of what holds share its certainty."""
        labels = np.where(known[self._labels] == 0, 0, np.maximum(labels, _TINY))
        holds = (known == 1).astype(np.float32)
        if self._single_label:
            labels *= self._members.T @ holds == holds.sum(axis=0)
            return labels / np.maximum(labels.sum(axis=0), _TINY)
        labels[known[self._labels] == 1] = 1
        # A node that holds through a known node below it is explained, and says no more of its other members.
        is_unexplained = (holds > 0) & (self.hierarchy.above.T @ holds == 0) & ~self.hierarchy.graph.is_label[:, None]
        chances = np.where(is_unexplained, np.maximum(self._any_member(labels), _TINY), 1)
        _sweep(self._downward, chances)
        return np.minimum(labels / chances[self._labels], 1)

    def _any_member(self, labels: Floats) -> Floats:
        """The chance of at least one member: `1 − ∏(1 − p)` over independent events."""
        nodes = np.zeros((self._members.shape[0], labels.shape[1]), np.float32)
        nodes[self._labels] = labels
        if self._has_inner_labels:
            _sweep(self._upward, nodes)
        if len(self._concepts):
            with np.errstate(divide="ignore"):
                misses = np.log1p(-np.minimum(self._events @ nodes, 1))
            nodes[self._concepts] = 0 - np.expm1(self._events_of @ misses)
            _sweep(self._upward, nodes)
        return nodes

    def _share_among_rivals(self, nodes: Floats) -> None:
        excess = np.ones_like(nodes)
        self._shares.apply(self._groups @ nodes, excess)
        nodes /= excess


class _Step:
    """Each target takes the maximum, or the minimum, of itself and its sources."""

    def __init__(self, sources: Numbers, targets: Numbers, combine: np.ufunc) -> None:
        # Targets with equally many sources form one rectangle, which numpy reduces far faster than ragged runs.
        order = np.argsort(targets, kind="stable")
        distinct, starts, counts = np.unique(targets[order], return_index=True, return_counts=True)
        widths = 1 << np.ceil(np.log2(counts)).astype(int)
        self._rectangles, self._combine = [], combine
        for width in np.unique(widths):
            chosen = widths == width
            places = starts[chosen] + np.minimum(np.arange(width)[:, None], counts[chosen] - 1)
            self._rectangles.append((sources[order[places]], distinct[chosen]))

    def apply(self, values: Floats, out: Floats) -> None:
        for sources, targets in self._rectangles:
            out[targets] = self._combine(out[targets], self._combine.reduce(values[sources]))


def _sweep(steps: list[_Step], nodes: Floats) -> None:
    for step in steps:
        step.apply(nodes, nodes)


def _steps_upward(hierarchy: Hierarchy) -> list[tuple[Numbers, Numbers]]:
    """Lower and upper nodes: the is-a edges a layer at a time from the finest, and then all other implications."""
    graph, edges = hierarchy.graph, hierarchy.graph.is_a
    by_layer = (edges[graph.layer_of[edges.source] == layer] for layer in reversed(range(len(graph.layers))))
    steps: list[tuple[Numbers, Numbers]] = [(layer.target, layer.source) for layer in by_layer]
    if hierarchy.shortcuts.nnz:
        steps.append((hierarchy.above > graph.ancestors()).nonzero())
    return steps


def _independent_events(hierarchy: Hierarchy, concepts: Numbers) -> tuple[csr_array, csr_array]:
    """Events × nodes, the labels that add up to each event; and concepts × events.

    An event is one label, or a concept's share of an exclusive group. A label below another member is left out,
    since that member's score covers it.
    """
    graph, count = hierarchy.graph, len(hierarchy.graph.names)
    members = hierarchy.members[concepts]
    labels_above = hierarchy.above[graph.label_nodes][:, graph.label_nodes]
    concept, label = (members > members @ labels_above.T).nonzero()
    nodes = graph.label_nodes[label]
    group_of = np.full(count, -1)
    for number, group in enumerate(graph.exclusive):
        group_of[list(group)] = number
    shares = count + concept.astype(np.int64) * len(graph.exclusive) + group_of[nodes]
    distinct, event = np.unique(np.where(group_of[nodes] < 0, nodes, shares), return_inverse=True)
    events = mask(event, nodes, (len(distinct), count))
    return events.astype(np.float32), mask(concept, event, (len(concepts), len(distinct))).astype(np.float32)
