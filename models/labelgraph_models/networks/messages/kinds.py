"""The kinds of messages, by the name of the option."""

from typing import Literal, get_args

from labelgraph.errors import InputError, some
from labelgraph.graph import LabelGraph
from labelgraph_models.networks.messages.dense import DenseMessages
from labelgraph_models.networks.messages.probability import ProbabilityMessages
from labelgraph_models.networks.messages.signed import SignedMessages
from labelgraph_models.networks.messages.two_way import TwoWayPass

MessageKind = Literal["none", "dense", "edges"]
EdgeMessages = SignedMessages | ProbabilityMessages


def make_messages(kind: MessageKind, graph: LabelGraph, paper: bool) -> TwoWayPass | None:
    if kind not in get_args(MessageKind):
        raise InputError(f"messages is one of {some(get_args(MessageKind))}, not {kind!r}.")
    if kind == "dense":
        return DenseMessages(graph, paper)
    if kind == "edges" and paper:
        return SignedMessages(graph)
    return ProbabilityMessages(graph) if kind == "edges" and len(graph.edges) else None
