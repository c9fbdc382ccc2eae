"""Dropout that is quick on a CPU."""

import numpy as np
import torch
from torch import Tensor, nn

from labelgraph_models.networks.products import is_tracing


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
