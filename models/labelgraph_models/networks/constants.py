"""Tensors that follow from the graph, and so stay out of the `state_dict`."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import torch
from torch import Tensor, nn


class GraphModule(nn.Module):
    """A module with constants. They move with it between devices.

    Indices are no buffers, since weight averaging would average those, and round them to other indices.
    """

    def __init__(self) -> None:
        super().__init__()
        self._index_names: list[str] = []

    def register_indices(self, **indices: Any) -> None:
        for name, values in indices.items():
            self._index_names.append(name)
            setattr(self, name, torch.tensor(np.ascontiguousarray(values), dtype=torch.int64))

    def register_constants(self, **constants: Any) -> None:
        for name, values in constants.items():
            tensor = torch.tensor(np.ascontiguousarray(values), dtype=torch.get_default_dtype())
            self.register_buffer(name, tensor, persistent=False)

    def _apply(self, fn: Callable[[Tensor], Tensor], recurse: bool = True) -> Self:
        for name in self._index_names:
            setattr(self, name, fn(getattr(self, name)))
        return super()._apply(fn, recurse)


class Selection(GraphModule):
    """Some nodes along the last axis: a view where they are consecutive."""

    nodes: Tensor

    def __init__(self, nodes: np.ndarray) -> None:
        super().__init__()
        self.register_indices(nodes=nodes)
        are_consecutive = len(nodes) and (np.diff(nodes) == 1).all()
        self._span = slice(int(nodes[0]), int(nodes[-1]) + 1) if are_consecutive else None

    def forward(self, values: Tensor) -> Tensor:
        if self._span:
            return values[..., self._span]
        # Along the last axis, `index_select` is slower: six times so in bfloat16.
        return values.gather(-1, self.nodes.to(values.device).expand(*values.shape[:-1], -1))
