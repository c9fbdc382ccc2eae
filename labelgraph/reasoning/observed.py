"""What is known of some samples before they are scored, and what follows from it."""

from collections.abc import Mapping
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from labelgraph.errors import InputError, some
from labelgraph.graph import LabelGraph
from labelgraph.reasoning.exclusions import exclusive_groups
from labelgraph.reasoning.hierarchy import Hierarchy
from labelgraph.reasoning.pairs import Flags, Numbers
from labelgraph.reasoning.probabilities import Floats


class Observations:
    """`observed` is `{node or layer: values}`, or a matrix over all nodes or all labels: 1, 0, or NaN for unknown."""

    def __init__(self, hierarchy: Hierarchy, observed: Mapping[str, Any] | Any, count: int, single_label: bool) -> None:
        graph = hierarchy.graph
        self._hierarchy, self._single_label, self._count = hierarchy, single_label, count
        given = observed.items() if isinstance(observed, Mapping) else [(None, observed)]
        self._parts = [_checked(graph, key, values, count) for key, values in given]
        self._groups = exclusive_groups(graph).astype(np.float32)
        if single_label:  # there the members decide, and a label may hold together with a label above it
            self._groups = self._groups[:0]

    def known(self, rows: slice) -> Floats:
        """Nodes × these samples: the observations and all that they imply."""
        hierarchy, graph = self._hierarchy, self._hierarchy.graph
        known = np.full((len(graph.names), len(range(self._count)[rows])), np.nan, np.float32)
        for nodes, values in self._parts:
            known[nodes] = np.where(np.isnan(values[rows].T), known[nodes], values[rows].T)
        if self._single_label:  # a label that is absent beside a label below it only says which one was chosen
            known[(known == 0) & graph.is_label[:, None] & _any(hierarchy.above.T, known == 1)] = np.nan
        holds = _any(hierarchy.implies.T, known == 1)
        has_rival = self._groups.T @ (self._groups @ holds) > holds * self._groups.sum(axis=0)[:, None]
        fails = _any(hierarchy.implies, (known == 0) | has_rival)
        self._check(known, holds, fails, rows.start)
        known[holds], known[fails] = 1, 0
        return known

    def _check(self, stated: Floats, holds: Flags, fails: Flags, first_row: int) -> None:
        graph, members = self._hierarchy.graph, self._hierarchy.members
        is_possible = ~fails[graph.label_nodes]
        is_broken = holds & (fails | ~_any(members, is_possible))
        if self._single_label:
            is_possible &= members.T @ holds.astype(np.float32) == holds.sum(axis=0)
            is_broken |= ~np.isnan(stated) & ~is_possible.any(axis=0)
        if is_broken.any():
            row = int(is_broken.any(axis=0).argmax())
            names = some(repr(graph.keys[node]) for node in np.flatnonzero(is_broken[:, row]))
            raise InputError(
                f"Row {first_row + row}: by the graph, what is observed of {names} can't be true together with the "
                "row's other observations. Correct one, or leave it unknown."
            )


def _any(links: csr_array, flags: Flags) -> Flags:
    return links @ flags.astype(np.float32) > 0


def _checked(graph: LabelGraph, key: str | None, given: Any, count: int) -> tuple[Numbers, Floats]:
    """The nodes that a key stands for, and their values as samples × those nodes."""
    nodes: Numbers = np.arange(len(graph.names))
    try:
        values = np.asarray(given, np.float32)
    except (TypeError, ValueError):
        raise InputError(f"The observed {key or 'nodes'} must be numbers: 1, 0, or NaN where unknown.") from None
    if key is not None and key in graph.layers:
        nodes = nodes[graph.span(key)]
    elif key == "labels" or (key is None and values.shape[-1:] == (len(graph.labels),) != nodes.shape):
        nodes = graph.label_nodes
    elif key is not None:
        nodes, values = nodes[[graph.node(key)]], values[..., None]
    wanted = count, len(nodes)
    if values.shape not in (wanted, wanted[1:], (1, len(nodes))):
        raise InputError(f"The observed {key or 'nodes'} must have the shape {wanted}, not {values.shape}.")
    if ((values < 0) | (values > 1)).any():
        raise InputError(f"The observed {key or 'nodes'} must be 1, 0, or NaN where unknown.")
    return nodes, np.broadcast_to(values, wanted)
