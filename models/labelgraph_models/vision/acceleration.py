"""Faster inference in bfloat16 on a CPU. The network can't be trained afterwards."""

from typing import Any

import torch
from torch import Tensor, nn
from transformers import AttentionInterface

_ATTENTION = "labelgraph_products"


def speed_up_for_cpu(network: Any) -> None:
    for layer in network.modules():
        if type(layer) is nn.Linear:
            _pack_weights(layer)
    if network.config.model_type == "dinov2":
        AttentionInterface.register(_ATTENTION, _attention)
        network.set_attn_implementation(_ATTENTION)
        # Only the class token is read, and after the last attention no other token can affect it.
        network.encoder.layer[-1].mlp.register_forward_pre_hook(lambda _, inputs: inputs[0][:, :1])


def _pack_weights(layer: nn.Linear) -> None:
    """Lay the weights out for oneDNN once, where a plain layer does so on every call."""
    weight = torch.ops.mkldnn._reorder_linear_weight(layer.weight.detach().bfloat16())
    bias = None if layer.bias is None else layer.bias.detach().bfloat16()

    def forward(input: Tensor) -> Tensor:
        return torch.ops.mkldnn._linear_pointwise(input.bfloat16(), weight, bias, "none", [], "")

    layer.forward = forward  # type: ignore[method-assign]


def _attention(
    module: nn.Module, query: Tensor, key: Tensor, value: Tensor, *_: Any, scaling: float, **__: Any
) -> tuple[Tensor, None]:
    """Unmasked attention as two products: torch's fused kernel is no faster in bfloat16 than in float32."""
    weights = ((query * scaling) @ key.contiguous().mT).softmax(-1)
    return (weights @ value).transpose(1, 2), None
