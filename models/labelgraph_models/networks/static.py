"""Networks that score each sample, frame or pooled sequence by itself."""

from typing import Any

from torch import Tensor

from labelgraph.errors import InputError
from labelgraph.graph import LabelGraph
from labelgraph_models.networks.base import LabelNetwork, Output
from labelgraph_models.networks.observation import Observed
from labelgraph_models.networks.pooling import frame_max, frame_mean, mean_odds
from labelgraph_models.networks.tdn import TDNEncoder, TDNFrames


class StaticNetwork(LabelNetwork):
    """`pool="mean"` averages the features, as the paper does; the other pools come after the trunk."""

    pools = ("mean", "max", "tdn", "tdn-uncut")

    def __init__(self, graph: LabelGraph, in_features: int, **options: Any) -> None:
        super().__init__(graph, in_features, **options)
        width = self.trunk.out_features
        self.needs_sequences = self.pool not in (None, "mean", "max")
        self.encoder: TDNFrames | None = None
        if self.needs_sequences:
            cut, is_by_frame = self.pool == "tdn", self.options["frame_scores"]
            self.encoder = TDNFrames(width, cut) if is_by_frame else TDNEncoder(width, cut, by_length=not self.paper)
        self.projection = self._projection()

    def forward(
        self, x: Tensor, lengths: Any = None, observed: Observed | None = None, return_structure: bool = False
    ) -> Output:
        """`x` is (..., features), or (batch, time, features) with `lengths`."""
        if return_structure and self.encoder is None:
            raise InputError("Only the TDN models have affinities and segments.")
        x, lengths, is_real = self._checked(x, lengths)
        is_pooled = self.pool is not None and x.ndim == 3
        known = self._known(observed, x.shape[:1] if is_pooled else x.shape[:-1], x)
        pools_first = self.pool == "mean" and not self.options["frame_scores"]
        rows = frame_mean(x, is_real) if is_pooled and (pools_first or self._refines) else x
        hidden = self._hidden(self.input_dropout(self.normaliser(rows if pools_first else x)), known)
        extras: dict[str, Any] = {} if is_pooled else {"lengths": lengths}
        if self.encoder is not None:
            hidden, affinities, segments = self.encoder.encode(hidden, lengths)
            extras = {"affinities": affinities, "segments": segments} if return_structure else {}
        elif is_pooled and self.pool == "max":
            hidden = frame_max(hidden, is_real)
        own = self.projection(hidden)
        own = mean_odds(own, is_real).to(own.dtype) if is_pooled and self.options["frame_scores"] else own
        nodes = self._refined(self._inferred(own, known), rows, known)
        return self._output(nodes, known, None if is_pooled else is_real, **extras)


class Logistic(StaticNetwork):
    """One independent score a node: the flat baseline. Options: see `LabelNetwork`."""


class TDN(Logistic):
    """The temporal dependency network: `TDNEncoder` and a classifier. One row of logits a video.

    `encoder` is a module of its own, and any static network takes it with `pool="tdn"`.
    """

    pools = ("tdn", "tdn-uncut")  # type: ignore[assignment]

    def __init__(self, graph: LabelGraph, in_features: int, *, pool: str | None = None, **options: Any) -> None:
        super().__init__(graph, in_features, pool=pool or "tdn", **options)
