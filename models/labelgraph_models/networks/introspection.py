"""What a trained SINN has learned about its edges."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor

from labelgraph.errors import InputError
from labelgraph.graph.convert import to_networkx
from labelgraph_models.networks.messages.kinds import EdgeMessages
from labelgraph_models.networks.messages.signed import SignedMessages
from labelgraph_models.networks.network import LabelNetwork

if TYPE_CHECKING:
    import networkx as nx


class Message(NamedTuple):
    source: str
    effect: float
    """What it added to the logit."""


def edge_weights(model: LabelNetwork) -> csr_array:
    """Nodes × nodes: at `[source, target]`, the weight of that message. A negative one lowers the target.

    Where an edge has several weights in one direction (two passes, or two channels), this is their mean.
    """
    messages = _edge_messages(model)
    wires, weights = messages.wiring.wires, messages.wire_weights().detach().cpu().numpy()
    if isinstance(messages, SignedMessages):
        weights = weights * (1 - 2 * (wires.plane % 2))
    on_edge, count = wires.edge >= 0, len(model.graph.names)
    pairs, which = np.unique((wires.source * count + wires.target)[on_edge], return_inverse=True)
    return csr_array(
        (np.bincount(which, weights[on_edge]) / np.bincount(which), np.divmod(pairs, count)), shape=(count, count)
    )


def weighted_networkx(model: LabelNetwork) -> "nx.DiGraph":
    """`to_networkx` of the model's graph. Each edge has its learned `weight`, and `weight_back` for the way back."""
    digraph, weights = to_networkx(model.graph), edge_weights(model).todok()
    number = {key: node for node, key in enumerate(model.graph.keys)}
    for source, target, data in digraph.edges(data=True):
        ends = number[source], number[target]
        data.update(weight=float(weights[ends]), weight_back=float(weights[ends[::-1]]))
    return digraph


def messages_into(model: LabelNetwork, x: Tensor, label: str, **inputs: Any) -> list[Message]:
    """The messages that raised or lowered one node's logit for one input (its mean, over frames), largest first.

    Where only the model's refiner follows the edges, they are its messages, to first order.
    """
    node, evidence = model.graph.node(label), model.refiner.edges if model.refiner else None
    weights: list[Tensor] = []

    def watched(_: Any, arguments: tuple[Tensor]) -> Tensor:
        weights.append(arguments[0].detach().requires_grad_())
        return weights[-1]

    if evidence and not _has_weights(model):
        wires, hook = evidence.wires, evidence.in_use.register_forward_pre_hook(watched)
    else:
        wiring = _edge_messages(model).wiring
        wires, hook = wiring.wires, wiring.register_forward_pre_hook(watched)
    was_training = model.training
    try:
        with torch.enable_grad(), torch.backends.cudnn.flags(enabled=False):
            logit = model.eval()(x[None].to(model.device), **inputs).nodes[..., node].mean()
    finally:
        hook.remove()
        model.train(was_training)
    # A message is linear in its weight, so weight times gradient is its share of the logit.
    gradients = torch.stack(torch.autograd.grad(logit, weights))
    shares = (torch.stack(weights) * gradients).sum(dim=0).detach().cpu().numpy()
    into = (wires.target == node) & (wires.edge >= 0)
    effects = np.bincount(wires.source[into], shares[into])
    found = (Message(model.graph.keys[source], float(effects[source])) for source in np.unique(wires.source[into]))
    return sorted(found, key=lambda message: -abs(message.effect))


def _has_weights(model: LabelNetwork) -> bool:
    return isinstance(model.messages, EdgeMessages) and model.messages.is_on


def _edge_messages(model: LabelNetwork) -> EdgeMessages:
    if not isinstance(model.messages, EdgeMessages) or not model.messages.is_on:
        raise InputError(f"{model} has no weight for each edge. Train one that has, such as with --model sinn.")
    return model.messages
