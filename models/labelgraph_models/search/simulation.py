"""Made-up handicaps for a comparison: a shuffled graph, and annotations that are coarser than the real ones."""

from dataclasses import replace

import numpy as np
from scipy.sparse import csr_array

from labelgraph.errors import InputError
from labelgraph.graph import LabelGraph
from labelgraph.graph.annotations import Annotations
from labelgraph.graph.structure import mask
from labelgraph_models.data.samples import Samples


def shuffled(graph: LabelGraph, seed: int, keep_membership: bool = False) -> LabelGraph:
    """The same pattern of edges, members and vectors, between nodes dealt at random within each layer."""
    count = len(graph.names)
    kinds = 2 * graph.layer_of + graph.is_label
    new_number = np.empty(count, int)
    new_number[np.argsort(kinds, kind="stable")] = np.lexsort((np.random.default_rng(seed).random(count), kinds))
    column_of = np.zeros(count, int)
    column_of[graph.label_nodes] = np.arange(len(graph.labels))
    rows, nodes = graph.membership.nonzero()
    membership = mask(column_of[new_number[graph.label_nodes[rows]]], new_number[nodes], graph.membership.shape)
    return graph.replace(
        edges=graph.edges.renumbered(new_number),
        membership=graph.membership if keep_membership else membership,
        vectors=None if graph.vectors is None else graph.vectors[np.argsort(new_number)],
    )


def fine_samples(samples: Samples, graph: LabelGraph, fine: float, seed: int) -> np.ndarray:
    """Which samples keep their labels: the share `fine` of them or, from 1 on, that many of each label."""
    order = np.random.default_rng(seed).permutation(len(samples))
    if fine <= 0 or (fine >= 1 and (fine % 1 or samples.is_per_frame)):
        raise InputError(f"fine is a share below 1 or, unless frames have labels, a number for each label; not {fine}.")
    if fine < 1:
        chosen = order[: max(1, round(fine * len(samples)))]
    else:
        by_label = samples.annotations(order).present()[:, graph.label_nodes].tocsc().sorted_indices()
        ranks = np.arange(by_label.nnz) - np.repeat(by_label.indptr[:-1], np.diff(by_label.indptr))
        chosen = order[by_label.indices[ranks < fine]]
    return np.isin(np.arange(len(samples)), chosen)


def coarsened(samples: Samples, graph: LabelGraph, layer: str | int, is_fine: np.ndarray) -> Samples:
    """The samples that aren't fine say only which nodes of the layer hold, by themselves or through a member."""
    assert samples.targets is not None
    nodes = np.arange(len(graph.names))[graph.span(layer)]
    if not graph.membership[:, nodes].nnz:
        raise InputError(f"The layer {layer!r} has no labels below it, so it is no coarser than they are.")
    stated = samples.targets
    holds = csr_array(stated.present()[:, graph.label_nodes] @ graph.turns_on(close_labels=True))
    coarse = Annotations.of(csr_array(holds.multiply(np.isin(np.arange(len(graph.names)), nodes))), nodes)
    coarse.values.eliminate_zeros()
    rows = np.arange(len(stated))
    rows[samples.target_rows(~is_fine)] += len(stated)
    return replace(samples, targets=Annotations.stack([stated, coarse])[rows])
