"""The paper's Z- and L2-normalisation of features."""

import torch
from torch import Tensor, nn

KINDS = ("none", "z", "l2", "z+l2")


class Normaliser(nn.Module):
    """It does nothing until `fit` gives it the training rows' mean and deviation."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, width: int, unit_length: bool) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("deviation", torch.ones(width))
        self.kind = "none"
        self.is_fitted = False
        self.fills_missing = False
        # Rows of length √width have entries near 1, which suits the usual initialisations and learning rates.
        self._length = 1.0 if unit_length else width**0.5

    def forward(self, x: Tensor) -> Tensor:
        if self.fills_missing:
            x = torch.where(x.isnan(), self.mean, x)
        if self.kind in ("z", "z+l2"):
            x = (x - self.mean).div_(self.deviation)
        if self.kind in ("l2", "z+l2"):
            x = x * (self._length / x.norm(dim=-1, keepdim=True).clamp(min=1e-4))
        return x

    def get_extra_state(self) -> Tensor:
        return torch.tensor([KINDS.index(self.kind), self.is_fitted, self.fills_missing])

    def set_extra_state(self, state: Tensor) -> None:
        kind, is_fitted, fills_missing = state.tolist()
        self.kind, self.is_fitted, self.fills_missing = KINDS[kind], bool(is_fitted), bool(fills_missing)
