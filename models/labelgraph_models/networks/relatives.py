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


class Relatives:
    """The relatives of the labels that would lean on them, if they counted as up to `most_worth` samples.

    `counts` are each node's training samples.
    """

    def __init__(self, graph: LabelGraph, counts: NDArray[np.floating], most_worth: float = 0.0) -> None:
        self._graph, self._counts = graph, counts[graph.label_nodes]
        labels = np.flatnonzero(self._shares(most_worth) >= _LEAST_SHARE)
        weights = relatives(graph, labels, trust=1 - _HALF_TRUSTED / (self._counts + _HALF_TRUSTED))
        has_relatives = abs(weights).sum(axis=1) > 0
        self._labels, self._weights = labels[has_relatives], weights[has_relatives]
        self.nodes = graph.label_nodes[self._labels]

    def _shares(self, worth: float) -> NDArray[np.floating]:
        """A label with no samples takes its relatives' weights whole."""
        return np.where(self._counts == 0, 1, worth / (self._counts.clip(1e-9) + worth))

    @torch.no_grad()
    def lend_to(self, network: Any, worth: float = 0.0) -> NDArray[np.int64]:
        """Add its relatives' weights to each label's, as if they were `worth` samples. Returns the changed nodes."""
        shares = self._shares(worth)[self._labels]
        leans = shares >= _LEAST_SHARE
        labels, weights, share = self._labels[leans], self._weights[leans], shares[leans, None].astype(np.float32)
        if not len(labels):
            return labels

        classifiers = _Classifiers(network, self._graph)
        own = classifiers.read()
        centre = own[self._counts > 0].mean(axis=0)
        own -= centre
        borrowed = weights @ own
        # A mean of several classifiers is shorter than each, and would lose to all of them.
        lengths = _LENGTH * abs(weights) @ np.linalg.norm(own, axis=1)
        stretch = (lengths / np.linalg.norm(borrowed, axis=1).clip(1e-9)).clip(max=_MOST_STRETCH)
        classifiers.write(centre + (1 - share**2) * own[labels] + share * stretch[:, None] * borrowed, labels)
        return self._graph.label_nodes[labels]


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
        for (values, rows), new in zip(self._parts, torch.from_numpy(classifiers).split(widths, 1), strict=True):
            values[rows[labels]] = new.to(values)
