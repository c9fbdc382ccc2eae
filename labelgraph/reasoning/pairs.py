"""Finding nodes that meet in one sample. An entry is a place in two arrays, `rows` and `nodes`."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from labelgraph.graph.annotations import Annotations
from labelgraph.graph.structure import ranges

Numbers = NDArray[np.integer[Any]]
Flags = NDArray[np.bool_]


def followed(nodes: Numbers, links: csr_array) -> tuple[Numbers, Numbers]:
    """For each link that leaves one of `nodes`: that entry, and where the link ends."""
    chosen = links[nodes]
    return np.repeat(np.arange(len(nodes)), np.diff(chosen.indptr)), chosen.indices


def places_of(rows: Numbers, nodes: Numbers, among_rows: Numbers, among_nodes: Numbers) -> Numbers:
    """Where each entry stands among other entries, or -1."""
    if not len(among_rows):
        return np.full(len(rows), -1)
    wanted, known = _codes(rows, nodes), _codes(among_rows, among_nodes)
    order = np.argsort(known, kind="stable")
    places = order[np.searchsorted(known[order], wanted).clip(max=len(known) - 1)]
    return np.where(known[places] == wanted, places, -1)


def values_at(annotations: Annotations, rows: Numbers, nodes: Numbers) -> NDArray[np.float32]:
    """The annotations at these entries, with NaN for unknown."""
    stated = annotations.values.tocoo()
    places = places_of(rows, nodes, stated.row, stated.col)
    is_spoken_of = annotations.vocabularies[annotations.vocabulary_of[rows], nodes]
    values = np.where(is_spoken_of, np.float32(0), np.float32(np.nan))
    values[places >= 0] = stated.data[places[places >= 0]]
    return values


def pairs_alike(keys: Numbers, most: int | None = None) -> tuple[Numbers, Numbers]:
    """The pairs of places with equal keys. With `most`, a place is paired with only so many later ones.

    >>> pairs_alike(np.array([7, 8, 7, 7]))
    (array([0, 0, 2]), array([2, 3, 3]))
    """
    order = np.argsort(keys, kind="stable")
    next_places = np.arange(len(keys)) + 1
    later = np.minimum(np.searchsorted(keys[order], keys[order], "right") - next_places, most or len(keys))
    return np.repeat(order, later), order[ranges(next_places, later)]


def rival_pairs(rows: Numbers, nodes: Numbers, groups: csr_array, most: int | None = None) -> tuple[Numbers, Numbers]:
    """The pairs of entries that are different nodes of one group in one row. `groups` is groups × nodes."""
    entries, group = followed(nodes, csr_array(groups.T))
    first, second = (entries[side] for side in pairs_alike(_codes(rows[entries], group), most))
    differ = nodes[first] != nodes[second]
    return first[differ], second[differ]


def _codes(rows: Numbers, nodes: Numbers) -> NDArray[np.int64]:
    return rows.astype(np.int64) << 32 | nodes
