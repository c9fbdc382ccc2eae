"""Filling in what annotations leave unsaid, from membership and declared exclusions."""

from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

from labelgraph.graph import LabelGraph
from labelgraph.graph.annotations import Annotations
from labelgraph.graph.structure import mask
from labelgraph.reasoning.exclusions import exclusive_groups
from labelgraph.reasoning.verified import filled_sparsely

Flags = NDArray[np.bool_]
Values = NDArray[np.float32]

_LARGEST_SPARSE_GROUP = 16


def implied(graph: LabelGraph, annotations: Annotations, **reading: bool) -> Annotations:
    """The annotations with all that the graph implies. `reading` takes the options of `Implications`."""
    return Implications(graph, **reading).of(annotations)


def labels_below(graph: LabelGraph) -> csr_array:
    """Nodes × nodes: the labels that belong to each node."""
    rows, above = graph.membership.nonzero()
    return mask(above, graph.label_nodes[rows], (len(graph.names),) * 2)


class Implications:
    """The rules of one graph. A concept holds exactly if one of its members does.

    Args:
        close_labels: A label turns on the labels above it, even where they are marked absent.
        coarse_labels: A label with labels below it is read as a concept.
        single_label: The labels exclude each other, whether or not the graph says so.

    >>> import labelgraph as lg
    >>> graph = lg.from_taxonomy({"pet": ["dog", "cat"], "vehicle": ["car"]})
    >>> graph.names
    ('pet', 'vehicle', 'dog', 'cat', 'car')
    >>> Implications(graph).filled(np.array([[1, 0, np.nan, np.nan, np.nan]], np.float32))
    array([[ 1.,  0., nan, nan,  0.]], dtype=float32)
    """

    def __init__(
        self, graph: LabelGraph, *, close_labels: bool = False, coarse_labels: bool = False, single_label: bool = False
    ) -> None:
        is_exclusive = single_label or graph.is_single_label
        self._above = csr_array(labels_below(graph).T)
        if is_exclusive and not coarse_labels:  # then no label implies another
            self._above = csr_array(self._above @ diags_array(~graph.is_label, dtype=bool))
        self._is_coarse = (self._above.sum(axis=0) > 0) & (coarse_labels | ~graph.is_label)
        self._is_closed = self._is_coarse | close_labels
        self.coarse = np.flatnonzero(self._is_coarse)
        """The nodes that stand for their members."""
        fine_below = csr_array(self._above.T @ diags_array(~self._is_coarse, dtype=bool))
        self.members = fine_below[self.coarse]
        """`coarse` × nodes: the labels that each stands for."""
        self._containers = _contained_in(self.members, fine_below)
        self._groups = exclusive_groups(graph, single_label)
        if coarse_labels and is_exclusive:  # a label doesn't exclude its own members
            self._groups = csr_array(self._groups @ diags_array(~(self._is_coarse & graph.is_label), dtype=bool))
        self._confines = _contained_in(self.members, self._groups)

    def of(self, annotations: Annotations) -> Annotations:
        """`filled`, for any number of rows. Memory follows the values that differ from their row's default."""
        if self._is_complete(annotations):
            return self._closed(annotations.values)
        if self._is_sparse(annotations):
            known = filled_sparsely(annotations.values, self._above, self._groups, self._is_coarse, self._is_closed)
            return Annotations.of(known, vocabulary=[])
        # Most rows know about as much as one of the same source in which nothing holds.
        likely = ~np.isnan(self.filled(np.where(annotations.vocabularies, np.float32(0), np.float32(np.nan))))
        blocks = map(self.filled, annotations.dense_blocks())
        return Annotations.stack([Annotations.of_array(block, likely) for block in blocks])

    def filled(self, stated: Values) -> Values:
        """Samples × nodes, with NaN for unknown. A stated absence gives way only to what holds in the same row."""
        targets = self._raised(np.asfortranarray(stated))  # the order in which sparse products read and write
        self._reopen(targets)
        is_unknown = np.isnan(targets)
        if is_unknown.any():
            if self._groups.nnz:
                np.copyto(targets, 0, where=is_unknown & self._excluded(targets))
            np.copyto(targets, 0, where=is_unknown & self._ruled_out(targets))
            self._settle_coarse_nodes(targets)
        return np.ascontiguousarray(targets)

    def unresolved(self, targets: Values) -> Flags:
        """Samples × `coarse`: the most specific nodes that hold while none of their members is known to."""
        is_open = (targets[:, self.coarse] >= 0.5) & (_times(np.fmax(targets, 0), self.members.T) < 0.5)
        return is_open & ~_any(is_open, self._larger)

    @cached_property
    def _larger(self) -> csr_array:
        """`coarse` × `coarse`: those that have all the members of each, and more."""
        contains = self._containers[:, self.coarse]
        return contains > contains.T

    @cached_property
    def _shared_groups(self) -> csr_array:
        """`coarse` × nodes: of the groups that hold a whole concept, how many hold each of its members."""
        concepts, members = self.members.nonzero()
        shared = self._confines[concepts].multiply(csr_array(self._groups.T)[members]).sum(axis=1)
        return csr_array((shared, (concepts, members)), shape=self.members.shape)

    def _raised(self, stated: Values) -> Values:
        """What holds turns on the nodes above it. Soft values add up, to at most 1."""
        sums = _times(np.fmax(stated, 0), self._above).clip(max=1)
        np.copyto(sums, 1, where=_any(stated[:, self.coarse] == 1, self._containers))
        targets = np.maximum(stated, sums * self._is_closed)
        np.copyto(targets, 1, where=np.isnan(stated) & (sums == 1))
        return targets

    def _reopen(self, targets: Values) -> None:
        """A row that names a concept and none of its members is coarse: it doesn't deny them, or their groups."""
        is_unresolved = self.unresolved(targets)
        if not is_unresolved.any():
            return
        is_possible = (targets != 0) & ~self._ruled_out(targets)
        members = _any(is_unresolved & ~_any(is_possible, self.members.T), self.members)
        np.copyto(targets, np.nan, where=(members | _any(members, self._above)) & (targets == 0))

    def _excluded(self, targets: Values) -> Flags:
        """The rivals of what holds; and, where a concept lies within a group, the rest of that group."""
        is_unresolved = self.unresolved(targets)
        demanded = _times(_times(is_unresolved, self._confines), self._groups)
        met = _times(is_unresolved, self._shared_groups)
        return _any(_any(targets == 1, self._groups.T), self._groups) | (met < demanded)

    def _ruled_out(self, targets: Values) -> Flags:
        return _any(targets == 0, self._above.T)

    def _settle_coarse_nodes(self, targets: Values) -> None:
        """The sum over members stays NaN if one of them is unknown."""
        own, sums = targets[:, self.coarse], _times(targets, self.members.T).clip(max=1)
        targets[:, self.coarse] = np.where(np.isnan(own), sums, own)

    def _is_complete(self, annotations: Annotations) -> bool:
        """Whether every label is known and nothing else is stated, which is the usual case and needs no dense rows."""
        values = annotations.values
        states_labels_only = not (self._is_coarse[values.indices].any() or np.isnan(values.data).any())
        return states_labels_only and bool((annotations.vocabularies | self._is_coarse).all())

    def _is_sparse(self, annotations: Annotations) -> bool:
        """Whether the rows know only the labels that they list, and no large group makes the rest absent."""
        has_vocabulary = annotations.vocabularies[np.unique(annotations.vocabulary_of)].any()
        states_coarse_nodes = self._is_coarse[annotations.values.indices].any()
        has_large_group = (np.diff(self._groups.indptr) > _LARGEST_SPARSE_GROUP).any()
        return not (has_vocabulary or states_coarse_nodes or has_large_group)

    def _closed(self, values: csr_array) -> Annotations:
        sums = values @ self._above @ diags_array(self._is_closed, dtype=bool)
        closed = csr_array(values.maximum(sums).minimum(1))
        closed.eliminate_zeros()
        return Annotations.of(closed, np.arange(values.shape[1]))


def _times(values: NDArray[Any], matrix: Any) -> Values:
    return values.astype(np.float32, copy=False) @ matrix.astype(np.float32)


def _any(flags: Flags, links: Any) -> Flags:
    """For each row and each column of `links`: is one of its linked flags set?"""
    return _times(flags, links) > 0


def _contained_in(sets: csr_array, others: csr_array) -> csr_array:
    """Sets × others: true where the other has every element of the set."""
    shared = (sets.astype(np.int32) @ others.T.astype(np.int32)).tocoo()
    is_whole = shared.data == np.diff(sets.indptr)[shared.row]
    return mask(shared.row[is_whole], shared.col[is_whole], shared.shape)
