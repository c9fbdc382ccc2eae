"""What comes before the label layers: normalisation, dropout, and hidden layers shared by all of them."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from labelgraph_models.networks.products import is_tracing

NORMALISATIONS = ("none", "z", "l2", "z+l2")


class Normaliser(nn.Module):
    """The paper's Z- and L2-normalisation. It does nothing until `fit` gives it the training rows' statistics."""

    mean: Tensor
    deviation: Tensor

    def __init__(self, width: int, unit_length: bool) -> None:
        super().__init__()
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("deviation", torch.ones(width))
        self.kind, self.is_fitted, self.saw_bytes, self.fills_missing = "none", False, False, False
        # Rows of length √width have entries near 1, which suits the usual initialisations and learning rates.
        self._length = 1.0 if unit_length else width**0.5

    def forward(self, x: Tensor) -> Tensor:
        if self.fills_missing:
            x = torch.where(x.isnan(), self.mean, x)
        if "z" in self.kind:
            x = (x - self.mean).div_(self.deviation)
        if "l2" in self.kind:
            x = x * (self._length / x.norm(dim=-1, keepdim=True).clamp(min=1e-4))
        return x

    def get_extra_state(self) -> Tensor:
        return torch.tensor([NORMALISATIONS.index(self.kind), self.is_fitted, self.saw_bytes, self.fills_missing])

    def set_extra_state(self, state: Tensor) -> None:
        self.kind = NORMALISATIONS[int(state[0])]
        self.is_fitted, self.saw_bytes, self.fills_missing = map(bool, state[1:])


class Dropout(nn.Dropout):
    """On a CPU: several times faster than torch's, and a sample's mask is the same in whichever process it falls."""

    first_row = 0
    """The place of this process's first sample in the whole batch."""

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not 0 < self.p < 1 or x.device.type != "cpu" or is_tracing() or not x.numel():
            return super().forward(x)
        cells = x[0].numel()
        words = -(-cells // 8)
        bits = np.random.PCG64(int(torch.randint(1 << 62, ()))).advance(self.first_row * words)
        draws = bits.random_raw((len(x), words)).view(np.uint8)[:, :cells]
        dropped = min(round(self.p * 256), 255)
        kept = torch.from_numpy((draws >= dropped).view(np.uint8)).view(x.shape)
        return x * kept.to(x.dtype).mul_(256 / (256 - dropped))


class Trunk(nn.Module):
    """Hidden layers, whose output is joined to their input so that the linear route stays open."""

    def __init__(self, in_features: int, widths: Sequence[int], dropout: float) -> None:
        super().__init__()
        sizes = [in_features, *widths]
        self.hidden = nn.ModuleList(nn.Linear(size, width) for size, width in zip(sizes, widths, strict=False))
        self.norms = nn.ModuleList(map(nn.LayerNorm, widths))
        self.dropout = Dropout(dropout)
        self.out_features = in_features + (widths[-1] if widths else 0)

    def forward(self, x: Tensor) -> Tensor:
        hidden = x
        for layer, norm in zip(self.hidden, self.norms, strict=True):
            hidden = self.dropout(functional.gelu(norm(layer(hidden))))
        return torch.cat([x.to(hidden.dtype), hidden], dim=-1) if self.hidden else x
