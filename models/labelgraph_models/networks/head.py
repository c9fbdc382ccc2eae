"""A network in the place of another model's last layer."""

from typing import Any

from torch import Tensor, nn


class Head(nn.Module):
    def __init__(self, model: Any) -> None:
        super().__init__()
        self.model = model
        self.in_features, self.out_features = model.in_features, len(model.graph.labels)

    def forward(self, x: Tensor) -> Tensor:
        return self.model(x).logits
