"""The hidden layers that all nodes share."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import gelu

from labelgraph_models.networks.constants import Selection
from labelgraph_models.networks.dropout import Dropout


class Trunk(nn.Module):
    """Hidden layers, whose output is joined to their input so that the linear route stays open.

    The `observed_nodes` are inputs too: 1 or -1 where known, and otherwise 0.
    """

    def __init__(self, in_features: int, widths: Sequence[int], dropout: float, observed_nodes: np.ndarray) -> None:
        super().__init__()
        self.observed = Selection(observed_nodes) if len(observed_nodes) else None
        sizes = [in_features + len(observed_nodes), *widths]
        self.hidden = nn.ModuleList(nn.Linear(size, width) for size, width in zip(sizes, widths, strict=False))
        self.norms = nn.ModuleList(map(nn.LayerNorm, widths))
        self.dropout = Dropout(dropout)
        self.out_features = sizes[0] + (widths[-1] if widths else 0)

    def forward(self, x: Tensor, known: Tensor | None = None) -> Tensor:
        hidden = x = self._with_observed(x, known)
        for layer, norm in zip(self.hidden, self.norms, strict=True):
            hidden = self.dropout(gelu(norm(layer(hidden))))
        return torch.cat([x.to(hidden.dtype), hidden], dim=-1) if self.hidden else x

    def _with_observed(self, x: Tensor, known: Tensor | None) -> Tensor:
        if self.observed is None:
            return x
        signs = x.new_zeros(len(self.observed.nodes)) if known is None else (2 * self.observed(known) - 1).nan_to_num()
        if 1 < signs.ndim < x.ndim:  # one row for all frames
            signs = signs[:, None]
        return torch.cat([x, signs.expand(*x.shape[:-1], -1)], dim=-1)
