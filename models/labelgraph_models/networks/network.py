"""The network: an encoder, a pool, messages and constraints, on one graph."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
import torch
from torch import Tensor, nn

from labelgraph.errors import InputError, some
from labelgraph.graph import LabelGraph
from labelgraph.graph.structure import corresponding_nodes
from labelgraph_models.networks.constants import Selection
from labelgraph_models.networks.constraints import Constraints, softmax_groups
from labelgraph_models.networks.dropout import Dropout
from labelgraph_models.networks.encoders.encoder import Encoder
from labelgraph_models.networks.encoders.tdn import TDNEncoder, TDNFrames
from labelgraph_models.networks.frames import Frames, checked_frames
from labelgraph_models.networks.graph_state import check_same_graph, graph_in, graph_state
from labelgraph_models.networks.head import Head
from labelgraph_models.networks.messages.kinds import MessageKind, make_messages
from labelgraph_models.networks.migration import upgrade_weights
from labelgraph_models.networks.normaliser import Normaliser
from labelgraph_models.networks.observation import Observed, all_nodes_called, known_nodes, observed_logits
from labelgraph_models.networks.output import Output, Scores
from labelgraph_models.networks.pools import POOLS, OddsPool, Pool
from labelgraph_models.networks.refiner.refiner import Refiner
from labelgraph_models.networks.relatives import Relatives
from labelgraph_models.networks.transfer import Axes, carry_weights, node_axis
from labelgraph_models.networks.trunk import Trunk


class LabelNetwork(nn.Module):
    """Scores for every node of a graph. A subclass names its `encoder_type` and its `message_kind`.

    Args:
        in_features: The width of the features, which for a `backbone` is that of its output.
        paper: The papers' equations exactly, in place of the defaults that work better.
        trunk: The width of a shared hidden layer, or a list of widths.
        dropout: After each hidden layer.
        backbone: A module that turns the input, such as images, into features.
        pool: One row of logits for each sequence, in place of one for each frame.
        frame_scores: With `pool`, score each frame and average the odds, in place of the features.
        coherent: No child scores above an is-a parent.
        observes: Layers or nodes whose observed values are also inputs, as in the paper's flat baseline.
        single_label: Use a softmax over the labels, as for a graph built with `exclusive`.
        messages: "edges", "dense" or "none", in place of the class's own kind.
        vetoes: A concept observed to be absent rules out its members. Default: where there are messages.
        encoder_options: Such as `hidden_size` and `look_ahead`.
    """

    encoder_type: ClassVar[type[Encoder]] = Encoder
    message_kind: ClassVar[MessageKind] = "none"
    arguments: tuple[tuple[Any, ...], dict[str, Any]]
    """What the class was called with, so that a model file can make the same network again."""
    projection: Any

    def __new__(cls, *args: Any, **kwargs: Any) -> Self:
        network = super().__new__(cls)
        network.arguments = args, kwargs
        return network

    def __init__(
        self,
        graph: LabelGraph,
        in_features: int,
        *,
        paper: bool = False,
        trunk: int | Sequence[int] = (),
        dropout: float = 0.0,
        backbone: nn.Module | None = None,
        pool: str | None = None,
        frame_scores: bool = False,
        coherent: bool = False,
        observes: str | Sequence[str] = (),
        single_label: bool = False,
        messages: MessageKind | None = None,
        vetoes: bool | None = None,
        **encoder_options: Any,
    ) -> None:
        super().__init__()
        widths = [width for width in ([trunk] if isinstance(trunk, int) else trunk) if width]
        observes = [observes] if isinstance(observes, str) else list(observes)
        self.graph, self.in_features, self.paper = graph, in_features, paper
        self.options: dict[str, Any] = {
            "paper": paper,
            "trunk": widths,
            "dropout": dropout,
            "pool": pool,
            "frame_scores": frame_scores,
            "coherent": coherent,
            "observes": observes,
            "single_label": single_label,
            "messages": messages or self.message_kind,
            "vetoes": vetoes,
        } | encoder_options
        self.settings: dict[str, Any] = {}
        """Those of its last training."""
        self.record: dict[str, Any] = {}
        """What else its last training leaves: how the data was read, and what was chosen. Plain data."""
        self._check_options(encoder_options)

        self.backbone = backbone
        self.normaliser = Normaliser(in_features, unit_length=paper)
        self.input_dropout = Dropout(0.0)
        self.messages = make_messages(messages or self.message_kind, graph, paper)
        observed_inputs = all_nodes_called(graph, [] if paper and self.messages else observes)
        self.trunk = Trunk(in_features, widths, dropout, observed_inputs)
        self.encoder = self.make_encoder(**encoder_options)
        self.pool: Pool | None = OddsPool() if frame_scores else POOLS[pool]() if pool in POOLS else None
        self.projection = self.make_projection()
        has_messages = self.options["messages"] != "none"
        self.constraints = Constraints(graph, has_messages and not paper if vetoes is None else vetoes, coherent)
        self._takes_observations = bool(has_messages or vetoes or observes)
        self.refiner: Refiner | None = None
        """The second stage that `train` may wrap around the network. It acts in eval mode only."""
        self.label_nodes = Selection(graph.label_nodes)
        self._layer_sizes = {layer: len(names) for layer, names in graph.layers.items()}
        self.register_load_state_dict_pre_hook(_before_loading)

    @classmethod
    def encoder_type_for(cls, pool: str | None) -> type[Encoder]:
        """A network without an encoder of its own takes TDN's as a pool."""
        return TDNEncoder if cls.encoder_type is Encoder and pool in TDNEncoder.pools else cls.encoder_type

    def make_encoder(self, **options: Any) -> Encoder:
        kind, width = self.encoder_type_for(self.options["pool"]), self.trunk.out_features
        if kind is TDNEncoder:
            cut = self.options["pool"] == "tdn"
            by_length = not self.paper
            return TDNFrames(width, cut) if self.options["frame_scores"] else TDNEncoder(width, cut, by_length)
        return kind(width, **options, **{"dropout": self.options["dropout"]} if kind.takes("dropout") else {})

    def make_projection(self, width: int | None = None) -> nn.Linear | None:
        """Eq. 1, for all layers at once."""
        projection = nn.Linear(width or self.encoder.out_features, len(self.graph.names))
        nn.init.zeros_(projection.bias)
        return projection

    def _check_options(self, encoder_options: Mapping[str, Any]) -> None:
        name, pool = type(self).__name__, self.options["pool"]
        encoder = self.encoder_type_for(pool)
        if pool is not None and pool not in encoder.pools:
            raise InputError(f"{name} pools by {some(encoder.pools)}, not {pool!r}.")
        if self.options["frame_scores"] and (self.paper or pool in (None, "max", "last")):
            raise InputError("frame_scores needs pool='mean' or a TDN, and is no part of paper=True.")
        if unknown := [option for option in encoder_options if not encoder.takes(option)]:
            raise InputError(f"{name} has no option {some(unknown)}.")

    def forward(
        self,
        x: Tensor,
        lengths: Any = None,
        observed: Observed | None = None,
        state: Any = None,
        return_structure: bool = False,
    ) -> Output:
        """`x` is (..., features), or (batch, time, features) with `lengths`."""
        are_sequences = self.encoder.needs_sequences or lengths is not None
        if self.backbone is not None:
            x = self.backbone(x.flatten(0, 1)).unflatten(0, x.shape[:2]) if are_sequences else self.backbone(x)
        frames = checked_frames(x, lengths, self.in_features, are_sequences)
        known = self._known(observed, frames)
        if self.refiner is None or self.training:
            scores = self.scores(frames, known, state, return_structure)
        else:
            scores = self.refiner(self, frames, known, state, return_structure)
        if return_structure and scores.affinities is None:
            raise InputError("Only the TDN models have affinities and segments.")
        nodes = self.constraints(scores.nodes, known)
        lengths = None if self.is_pooled(frames) else frames.lengths
        nodes = nodes if lengths is None else frames._replace(x=nodes).filled(0)
        layers = dict(zip(self._layer_sizes, nodes.split(list(self._layer_sizes.values()), dim=-1), strict=True))
        logits = self.label_nodes(nodes).contiguous()
        structure = scores.affinities, scores.segments
        return Output(logits, layers, nodes, lengths, scores.state, *structure, self.has_sigmoids_only)

    def scores(self, frames: Frames, known: Tensor | None, state: Any = None, affinities: bool = False) -> Scores:
        """Trunk, encoder, pool, projection and messages."""
        if state is not None:
            raise InputError(f"{type(self).__name__} keeps no state. Pass each sequence whole.")
        pool = self.pool if self.is_pooled(frames) else None
        if pool and self.pools_features_first:
            frames, pool = Frames(pool(frames).row), None
        hidden = self.trunk(self.normalised(frames.x), known)
        encoded = self.encoder.encode(hidden, frames.lengths, affinities)
        if isinstance(pool, OddsPool):
            own = pool(frames._replace(x=self.projection(encoded.values))).row.to(hidden.dtype)
        else:
            own = self.projection(pool(frames._replace(x=encoded.values)).row if pool else encoded.values)
        return Scores(self.with_messages(own, known), None, encoded.affinities, encoded.segments)

    def normalised(self, x: Tensor) -> Tensor:
        return self.input_dropout(self.normaliser(x))

    def with_messages(self, own: Tensor, known: Tensor | None) -> Tensor:
        if self.messages is None or not self.messages.is_on:
            return own
        observed = None if known is None else observed_logits(known).reshape(-1, own.shape[-1])
        return self.messages(own.reshape(-1, own.shape[-1]), observed).reshape(own.shape).to(self.normaliser.mean.dtype)

    def _known(self, observed: Observed | None, frames: Frames) -> Tensor | None:
        if observed is None:
            return None
        if not self._takes_observations:
            raise InputError(f"{self} passes no messages. To observe layers, make it with observes=[...].")
        shape = frames.x.shape[:1] if self.is_pooled(frames) else frames.x.shape[:-1]
        return known_nodes(observed, self.graph, tuple(shape), frames.x)

    def is_pooled(self, frames: Frames) -> bool:
        return self.options["pool"] is not None and frames.x.ndim == 3

    @property
    def pools_features_first(self) -> bool:
        """The paper averages the features. Every other pool comes after the trunk and the encoder."""
        return self.options["pool"] == "mean" and not self.options["frame_scores"] and type(self.encoder) is Encoder

    @property
    def device(self) -> torch.device:
        return self.normaliser.mean.device

    @property
    def has_sigmoids_only(self) -> bool:
        return self.paper and not self.options["single_label"]

    @property
    def softmax_groups(self) -> list[np.ndarray]:
        return [] if self.has_sigmoids_only else softmax_groups(self.graph, self.options["single_label"])

    def probabilities(self, output: Output) -> Tensor:
        """(..., all nodes): a softmax within exclusive groups, and a sigmoid elsewhere."""
        logits, coherence = output.nodes.float(), self.constraints.coherence
        scores = logits.sigmoid()
        for group in self.softmax_groups:
            scores[..., group.tolist()] = logits[..., group.tolist()].softmax(-1)
        return coherence(scores, upward=True) if coherence else scores

    def as_head(self, concept_weight: float = 1.0) -> Head:
        """A stand-in for a network's last `nn.Linear`: it returns the label logits as a plain tensor."""
        return Head(self, concept_weight)

    def on_graph(self, graph: LabelGraph) -> Self:
        """An untrained network like this one, for another graph."""
        args, kwargs = deepcopy(self.arguments, memo={id(self.graph): graph})
        return type(self)(*args, **kwargs)

    def carry_over(self, source: "LabelNetwork | Mapping[str, Tensor]") -> None:
        """Take the weights of the nodes and edges shared with a like model, or its `state_dict`, on another graph.

        A new label gets a classifier from its relatives.
        """
        if not isinstance(source, LabelNetwork):
            state, source = source, self.on_graph(graph_in(source["_extra_state"]))
            source.load_state_dict(state)
        if (source.in_features, source.options["trunk"]) != (self.in_features, self.options["trunk"]):
            raise InputError(f"The weights of {source} don't fit {self}.")
        self.refiner = None
        self.options["single_label"] |= source.options["single_label"]
        new_number = corresponding_nodes(source.graph, self.graph)
        carry_weights(source, self, new_number)
        self.normaliser.load_state_dict(source.normaliser.state_dict())
        if self.backbone is not None and source.backbone is not None:
            self.backbone.load_state_dict(source.backbone.state_dict())
        counts = np.zeros(len(self.graph.names))
        counts[new_number[new_number >= 0]] = source.sample_counts[new_number >= 0]
        self.record = {"counts": counts.tolist()}
        is_carried = np.isin(np.arange(len(counts)), new_number)
        Relatives(self.graph, np.where(is_carried, np.inf, 0)).lend_to(self)

    @property
    def sample_counts(self) -> np.ndarray:
        """For each node, the positives that it was trained on; infinite where that is not on record."""
        return np.array(self.record.get("counts", np.full(len(self.graph.names), np.inf)))

    def axes(self) -> Axes:
        """The parameters that have a row for each node."""
        nodes = node_axis(np.arange(len(self.graph.names)))
        return dict.fromkeys(("projection.weight", "projection.bias"), (nodes,))

    @cached_property
    def _graph_state(self) -> Tensor:
        return graph_state(self.graph)

    def get_extra_state(self) -> Tensor:
        return self._graph_state.clone()

    def set_extra_state(self, state: Tensor) -> None:
        if not torch.equal(state.cpu(), self._graph_state):
            check_same_graph(state, self.graph)

    def __repr__(self) -> str:
        shown = {name: value for name, value in self.options.items() if value and value != self.message_kind}
        if self.messages is not None and not self.messages.is_on:
            shown["use_edges"] = False
        if len(shown.get("observes", ())) > 3:
            shown["observes"] = some(shown["observes"], 3)
        options = "".join(f", {name}={value!r}" for name, value in shown.items())
        return f"{type(self).__name__}({self.graph!r}, in_features={self.in_features}{options})"


def _before_loading(network: LabelNetwork, state: dict[str, Tensor], prefix: str, *_: Any) -> None:
    """Only a `state_dict` can tell whether there is a refiner, and of what shape."""
    upgrade_weights(state, prefix, network.state_dict())
    start = f"{prefix}refiner."
    own = {name.removeprefix(start): values for name, values in state.items() if name.startswith(start)}
    network.refiner = Refiner.shaped_for(network.graph, own).to(network.device) if own else None
