"""What all the networks share: their options, their input and output, and their tie to one graph."""

from collections.abc import Mapping, Sequence
from copy import deepcopy
from functools import cached_property
from io import BytesIO
from typing import Any, ClassVar, NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from labelgraph.errors import InputError
from labelgraph.graph import LabelGraph
from labelgraph.graph.npz import read_graph, write_graph
from labelgraph.graph.structure import corresponding_nodes
from labelgraph_models.networks.logic import Coherence, Selection, softmax_groups
from labelgraph_models.networks.observation import Observed, Veto, known_nodes, observed_logits
from labelgraph_models.networks.pooling import real_frames
from labelgraph_models.networks.products import is_tracing
from labelgraph_models.networks.refiner import Refiner
from labelgraph_models.networks.transfer import Axes, carry_weights, node_axis
from labelgraph_models.networks.trunk import Dropout, Normaliser, Trunk
from labelgraph_models.networks.two_way import TwoWayPass, with_observed


class Output(NamedTuple):
    logits: Tensor
    """(..., labels), in the order of `graph.labels`."""
    layers: dict[str, Tensor]
    nodes: Tensor
    """(..., all nodes): the layers side by side."""
    lengths: Tensor | None = None
    """For per-frame logits, the real frames of each sequence. The logits of padding are 0."""
    state: Any = None
    """A recurrent model's memory, to pass with the next chunk."""
    affinities: list[Tensor] | None = None
    """From TDN, on request: each video's frames × frames, before the cut."""
    segments: list[list[tuple[int, int]]] | None = None
    """From TDN, on request: each video's (start, end) frames."""


class LabelNetwork(nn.Module):
    """Scores for every node of a graph.

    Args:
        in_features: The width of the features, which for a `backbone` is that of its output.
        paper: The papers' equations exactly, in place of the defaults that work better.
        trunk: The width of a shared hidden layer, or a list of widths.
        dropout: After each hidden layer.
        backbone: A module that turns the input, such as images, into features.
        pool: One row of logits for each sequence, in place of one for each frame.
        frame_scores: With `pool`, score each frame and average the odds, in place of the features.
        coherent: No child scores above an is-a parent.
        observes: Layers whose observed values are also inputs, as in the paper's logistic baseline.
        single_label: Use a softmax over the labels, as for a graph built with `exclusive`.
    """

    messages: ClassVar[Any] = None
    """Makes the `TwoWayPass` from the graph and `paper`; None for a network without one."""
    pools: ClassVar[Sequence[str]] = ()
    needs_sequences = False
    projection: Any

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
    ) -> None:
        super().__init__()
        if pool is not None and pool not in self.pools:
            raise InputError(f"{type(self).__name__} pools by {', '.join(self.pools)}, not {pool!r}.")
        if frame_scores and (paper or pool in (None, "max", "last")):
            raise InputError("frame_scores needs pool='mean' or a TDN, and is no part of paper=True.")
        widths = [width for width in ([trunk] if isinstance(trunk, int) else trunk) if width]
        layers = [graph.layer_number(layer) for layer in ([observes] if isinstance(observes, str) else observes)]
        self.graph, self.in_features, self.paper, self.pool = graph, in_features, paper, pool
        self.options: dict[str, Any] = {
            "paper": paper,
            "trunk": widths,
            "dropout": dropout,
            "pool": pool,
            "frame_scores": frame_scores,
            "coherent": coherent,
        }
        self.options |= {"observes": [list(graph.layers)[n] for n in layers], "single_label": single_label}
        self.settings: dict[str, Any] = {}
        """Those of its last training."""
        self._layers = {layer: len(names) for layer, names in graph.layers.items()}

        self.backbone = backbone
        self.normaliser, self.input_dropout = Normaliser(in_features, unit_length=paper), Dropout(0.0)
        self.inference: TwoWayPass | None = self.messages(graph, paper) if self.messages else None
        extra = np.flatnonzero(np.isin(graph.layer_of, [] if paper and self.inference else layers))
        self.extra_inputs = Selection(extra) if len(extra) else None
        self.trunk = Trunk(in_features + len(extra), widths, dropout)
        self.veto = None if paper or not self.messages else Veto(graph)
        self.coherence = Coherence(graph) if coherent else None
        self.label_nodes = Selection(graph.label_nodes)
        self.refiner: Refiner | None = None
        """The second stage that `train` may add. It acts in eval mode only."""
        self.register_load_state_dict_pre_hook(_make_room_for_refiner)

    @property
    def _refines(self) -> bool:
        return self.refiner is not None and not self.training

    def _projection(self) -> nn.Linear:
        """Eq. 1, for all layers at once."""
        projection = nn.Linear(self.trunk.out_features, len(self.graph.names))
        nn.init.zeros_(projection.bias)
        return projection

    def _checked(self, x: Tensor, lengths: Any) -> tuple[Tensor, Tensor | None, Tensor | None]:
        """The features with zeros for padding, the lengths, and (batch, time, 1) that is true for real frames."""
        is_sequence = self.needs_sequences or lengths is not None
        if self.backbone is not None:
            x = self.backbone(x.flatten(0, 1)).unflatten(0, x.shape[:2]) if is_sequence else self.backbone(x)
        if not x.ndim or x.shape[-1] != self.in_features:
            raise InputError(
                f"The model takes {self.in_features} features, but the input has the shape {tuple(x.shape)}."
            )
        if not x.is_floating_point():
            raise InputError(f"Features must be floats, not {x.dtype}. `predict` and `fit` also take quantised bytes.")
        if is_sequence and (x.ndim != 3 or not x.shape[1]):
            raise InputError(f"Sequences have the shape (batch, time, {self.in_features}), not {tuple(x.shape)}.")
        if lengths is None:
            return x, None, None
        lengths = torch.as_tensor(lengths, device=x.device).long()
        if lengths.shape != x.shape[:1] or not (is_tracing() or ((lengths >= 1) & (lengths <= x.shape[1])).all()):
            raise InputError(f"lengths must be {len(x)} numbers from 1 to {x.shape[1]}, not {lengths.tolist()}.")
        is_real = real_frames(x, lengths)
        return (x if not is_tracing() and is_real.all() else torch.where(is_real, x, 0)), lengths, is_real

    def _known(self, observed: Observed | None, shape: Sequence[int], like: Tensor) -> Tensor | None:
        if observed is not None and not (self.messages or self.extra_inputs):
            raise InputError(
                f"{type(self).__name__} passes no messages. To observe layers, make it with observes=[...]."
            )
        return None if observed is None else known_nodes(observed, self.graph, tuple(shape), like)

    def _hidden(self, x: Tensor, known: Tensor | None) -> Tensor:
        """Normalised features through the trunk. An extra input is 1 or -1 where known, and otherwise 0."""
        if self.extra_inputs is not None:
            extra = (
                x.new_zeros(len(self.extra_inputs.nodes))
                if known is None
                else (2 * self.extra_inputs(known) - 1).nan_to_num()
            )
            extra = extra[:, None] if 1 < extra.ndim < x.ndim else extra
            x = torch.cat([x, extra.expand(*x.shape[:-1], -1)], dim=-1)
        return self.trunk(x)

    def _inferred(self, x: Tensor, known: Tensor | None) -> Tensor:
        if self.inference is None:
            return x
        observed = None if known is None else observed_logits(known).reshape(-1, x.shape[-1])
        return self.inference(x.reshape(-1, x.shape[-1]), observed).reshape(x.shape).to(self.normaliser.mean.dtype)

    def _refined(self, nodes: Tensor, x: Tensor, known: Tensor | None) -> Tensor:
        """`x` has a row of features for each row of logits: for a pooled sequence, its mean."""
        if self.refiner is None or not self._refines:
            return nodes
        return self.refiner(nodes if known is None else self._overruled(nodes, known), self.normaliser(x))

    def _overruled(self, nodes: Tensor, known: Tensor) -> Tensor:
        return with_observed(self.veto(nodes, known) if self.veto else nodes, observed_logits(known).to(nodes.dtype))

    def _output(self, nodes: Tensor, known: Tensor | None, is_real: Tensor | None, **extras: Any) -> Output:
        if known is not None:
            nodes = self._overruled(nodes, known)
            if self.coherence:  # so that no parent pulls an observed child down
                observed = observed_logits(known).to(nodes.dtype).nan_to_num(-torch.inf)
                nodes = nodes.maximum(self.coherence(observed, upward=True))
        nodes = self.coherence(nodes) if self.coherence else nodes
        nodes = nodes if is_real is None else torch.where(is_real, nodes, 0)
        layers = dict(zip(self._layers, nodes.split(list(self._layers.values()), dim=-1), strict=True))
        return Output(self.label_nodes(nodes).contiguous(), layers, nodes, **extras)

    def probabilities(self, output: Output) -> Tensor:
        """(..., all nodes): a softmax within exclusive groups, and a sigmoid elsewhere."""
        logits = output.nodes.float()
        scores = logits.sigmoid()
        for group in softmax_groups(self.graph, self.options["single_label"]):
            scores[..., group.tolist()] = logits[..., group.tolist()].softmax(-1)
        return self.coherence(scores, upward=True) if self.coherence else scores

    def as_head(self) -> "Head":
        """A stand-in for a network's last `nn.Linear`: it returns the label logits as a plain tensor."""
        return Head(self)

    @cached_property
    def _graph_file(self) -> np.ndarray:
        file = BytesIO()
        write_graph(self.graph, file)
        return np.frombuffer(file.getvalue(), np.uint8)

    def get_extra_state(self) -> Tensor:
        """The graph file, as bytes in the `state_dict`, so that weights never meet the wrong labels."""
        return torch.tensor(self._graph_file)

    def set_extra_state(self, state: Tensor) -> None:
        if (
            not np.array_equal(state.cpu().numpy(), self._graph_file)
            and graph_in(state).fingerprint != self.graph.fingerprint
        ):
            raise InputError(
                f"These weights belong to another graph or label order: {graph_in(state)}, not {self.graph}. "
                "To carry them over by node and edge, use model.carry_over(weights) or `train --init`."
            )

    def carry_over(self, source: "LabelNetwork | Mapping[str, Tensor]") -> None:
        """Take the weights of the nodes and edges shared with a like model, or its `state_dict`, on another graph."""
        if not isinstance(source, LabelNetwork):
            state = source
            source = type(self)(
                graph_in(state["_extra_state"]), self.in_features, backbone=deepcopy(self.backbone), **self.options
            )
            source.load_state_dict(state)
        if (source.in_features, source.options["trunk"]) != (self.in_features, self.options["trunk"]):
            raise InputError(f"The weights of {source} don't fit {self}.")
        self.refiner = None
        carry_weights(source, self, corresponding_nodes(source.graph, self.graph))
        self.normaliser.load_state_dict(source.normaliser.state_dict())
        if self.backbone is not None and source.backbone is not None:
            self.backbone.load_state_dict(source.backbone.state_dict())

    def axes(self) -> Axes:
        return dict.fromkeys(("projection.weight", "projection.bias"), (node_axis(np.arange(len(self.graph.names))),))

    def __repr__(self) -> str:
        options = "".join(f", {name}={value!r}" for name, value in self.options.items() if value)
        return f"{type(self).__name__}({self.graph!r}, in_features={self.in_features}{options})"


def _make_room_for_refiner(model: LabelNetwork, state: Mapping[str, Tensor], prefix: str, *_: Any) -> None:
    """A refiner's shape follows from its training rows, so only a `state_dict` can tell it."""
    start, like = f"{prefix}refiner.", model.normaliser.mean
    own = {name.removeprefix(start): values for name, values in state.items() if name.startswith(start)}
    model.refiner = Refiner.shaped_for(model.graph, own).to(like.device) if own else None


class Head(nn.Module):
    def __init__(self, model: LabelNetwork) -> None:
        super().__init__()
        self.model, self.in_features, self.out_features = model, model.in_features, len(model.graph.labels)

    def forward(self, x: Tensor) -> Tensor:
        return self.model(x).logits


def graph_in(state: Tensor) -> LabelGraph:
    return read_graph(BytesIO(state.cpu().numpy().tobytes()), "The graph in these weights")
