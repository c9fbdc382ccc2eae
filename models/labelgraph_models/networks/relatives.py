"""Classifiers for new and rare labels, from those of their relatives."""

from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

from labelgraph.graph import LabelGraph
from labelgraph.reasoning.relatives import relatives

_LEAST_SHARE = 0.03
_HALF_TRUSTED = 3
"""A label of this many samples tells its relatives half as much as a common one."""
_LENGTH = 0.9
"""Of a borrowed classifier, beside its relatives'. At 1 it would take many of their own samples."""
_MOST_STRETCH = 4.0


@torch.no_grad()
def borrow_from_relatives(
    network: Any, graph: LabelGraph, counts: NDArray[np.floating], worth: float = 0.0
) -> NDArray[np.int64]:
    """Add its relatives' weights to each label's, as if they were `worth` samples. Returns the nodes that changed.

    `counts` are each node's training samples. A label with none takes its relatives' weights whole.
    """
    counts = counts[graph.label_nodes]
    shares = np.where(counts == 0, 1, worth / (counts.clip(1e-9) + worth))
    labels = np.flatnonzero(shares >= _LEAST_SHARE)
    trust = 1 - _HALF_TRUSTED / (counts + _HALF_TRUSTED)
    weights = relatives(graph, labels, trust)
    has_relatives = abs(weights).sum(axis=1) > 0
    labels, weights = labels[has_relatives], weights[has_relatives]
    if not len(labels):
        return labels

    classifiers = _Classifiers(network, graph)
    own = classifiers.read()
    centre = own[counts > 0].mean(axis=0)
    borrowed = weights @ (own - centre)
    # A mean of several classifiers is shorter than each, and would lose to all of them.
    lengths = _LENGTH * abs(weights) @ np.linalg.norm(own - centre, axis=1)
    stretch = (lengths / np.linalg.norm(borrowed, axis=1).clip(1e-9)).clip(max=_MOST_STRETCH)
    share = shares[labels, None]
    own[labels] = centre + (1 - share**2) * (own[labels] - centre) + share * stretch[:, None] * borrowed
    classifiers.write(own, labels)
    return graph.label_nodes[labels]


class _Classifiers:
    """Each label's rows of all the parameters that have one for it, side by side."""

    def __init__(self, network: Any, graph: LabelGraph) -> None:
        parameters = dict(network.named_parameters())
        self._parts = []
        for name, (axis, *_) in network.axes().items():
            nodes = axis[:, 1]
            if name in parameters and np.isin(graph.label_nodes, nodes).all():
                rows = np.searchsorted(nodes, graph.label_nodes)
                self._parts.append((parameters[name].view(len(nodes), -1), rows))

    def read(self) -> NDArray[np.float32]:
        return torch.cat([values[rows].float().cpu() for values, rows in self._parts], dim=1).numpy()

    def write(self, classifiers: NDArray[np.float32], labels: NDArray[np.int64]) -> None:
        widths = [values.shape[1] for values, _ in self._parts]
        for (values, rows), new in zip(self._parts, torch.tensor(classifiers[labels]).split(widths, 1), strict=True):
            values[rows[labels]] = new.to(values)
