"""Carrying weights over to a model on another graph, by node and by edge."""

from collections.abc import Mapping

import numpy as np
import torch
from numpy.typing import NDArray
from torch import nn

Axis = NDArray[np.int64]
"""What each index along one axis of a parameter stands for: a tag and two nodes."""
Axes = Mapping[str, tuple[Axis, ...]]
"""For each parameter that depends on the graph, its leading axes."""


def node_axis(nodes: NDArray[np.int64]) -> Axis:
    return np.stack([0 * nodes, nodes, nodes], axis=1)


@torch.no_grad()
def carry_weights(old: nn.Module, new: nn.Module, new_number: NDArray[np.int64]) -> None:
    """Copy what both models have. `new_number` gives each old node's place in the new graph, or -1."""
    old_axes, new_axes = _all_axes(old), _all_axes(new)
    weights = dict(old.named_parameters())
    for name, parameter in new.named_parameters():
        if name not in weights:
            continue
        pairs = [_shared(a, b, new_number) for a, b in zip(old_axes.get(name, ()), new_axes.get(name, ()), strict=True)]
        if weights[name].shape[len(pairs) :] == parameter.shape[len(pairs) :]:
            before, after = (np.ix_(*(pair[side] for pair in pairs)) for side in (0, 1))
            parameter[after] = weights[name][before].to(parameter)


def _all_axes(model: nn.Module) -> Axes:
    return {
        f"{prefix}.{name}".lstrip("."): axes
        for prefix, module in model.named_modules()
        for name, axes in getattr(module, "axes", dict)().items()
    }


def _shared(old: Axis, new: Axis, new_number: NDArray[np.int64]) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    def codes(tags: Axis, first: Axis, second: Axis) -> Axis:
        return np.where((first < 0) | (second < 0), -1, tags << 56 | first << 28 | second)

    moved = codes(old[:, 0], new_number[old[:, 1]], new_number[old[:, 2]])
    return np.intersect1d(moved, codes(*new.T), return_indices=True)[1:]
