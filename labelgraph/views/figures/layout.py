"""The order of nodes within each layer, chosen so that linked nodes lie near each other."""

import numpy as np
from numpy.typing import NDArray

from labelgraph.graph import LabelGraph
from labelgraph.graph.structure import mask

_SWEEPS = 12


def heights(graph: LabelGraph) -> NDArray[np.float64]:
    """For each node, its place in its layer from 0 to 1, by repeatedly moving it to its neighbours' mean."""
    edges = graph.edges[graph.edges.sign > 0]
    links = mask(edges.source, edges.target, (len(graph.names),) * 2).astype(float)
    links = links + links.T
    degrees, sizes = links.sum(axis=1), np.diff(graph.offsets)[graph.layer_of]
    ranks = np.arange(len(graph.names)) - graph.offsets[graph.layer_of]
    places = (ranks + 0.5) / sizes
    for _ in range(_SWEEPS):
        # Isolated nodes gather at the end.
        wanted = np.where(degrees > 0, (links @ places + places) / (degrees + 1), 2)
        places[np.lexsort((wanted, graph.layer_of))] = (ranks + 0.5) / sizes
    return places
