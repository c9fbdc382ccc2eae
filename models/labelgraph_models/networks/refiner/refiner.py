"""The wrapper that corrects a trained network's logits. `training.refining` fits it on held-out rows.

On its training rows a network is nearly always right, so there it can't learn how far to trust other evidence.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import silu

from labelgraph.graph import LabelGraph
from labelgraph_models.networks.constants import Selection
from labelgraph_models.networks.frames import Frames
from labelgraph_models.networks.output import Scores
from labelgraph_models.networks.pools import MeanPool, Pooled
from labelgraph_models.networks.products import in_chunks, transposed
from labelgraph_models.networks.refiner.edge_evidence import EdgeEvidence
from labelgraph_models.networks.refiner.neighbours import Neighbours

_CHUNK_CELLS = 1 << 16


class RefinedState(NamedTuple):
    """A recurrent network's state, and the mean of the features so far, by which the nearest rows are found."""

    network: Any
    features: Pooled

    def detach(self) -> "RefinedState":
        return RefinedState(self.network.detach(), self.features.detach())


def correction(signals: Tensor, first: Tensor, first_bias: Tensor, last: Tensor) -> Tensor:
    """The small network that all nodes share: from (signals, cells) to (cells). Weights may have a batch axis."""
    hidden = (first @ signals).add_(first_bias[..., None])
    return (last[..., None, :] @ silu(hidden, inplace=not hidden.requires_grad))[..., 0, :]


class Refiner(nn.Module):
    """It holds buffers only, so further training leaves it alone. `counts` are each node's training rows."""

    own_signal_count = 4
    counts: Tensor
    first: Tensor
    first_bias: Tensor
    last: Tensor

    def __init__(
        self, graph: LabelGraph, counts: Tensor, neighbours: Neighbours | None, edges: EdgeEvidence | None, hidden: int
    ) -> None:
        super().__init__()
        self.labels, self.neighbours, self.edges = Selection(graph.label_nodes), neighbours, edges
        width = self.own_signal_count + sum(part.signal_count for part in (neighbours, edges) if part)
        self.register_buffer("counts", counts.float())
        self.register_buffer("first", torch.zeros(hidden, width))
        self.register_buffer("first_bias", torch.zeros(hidden))
        self.register_buffer("last", torch.zeros(hidden))

    @classmethod
    def shaped_for(cls, graph: LabelGraph, state: Mapping[str, Tensor]) -> "Refiner":
        """One that can load this `state_dict`."""
        blank = {name: torch.zeros_like(values) for name, values in state.items()}
        neighbours = edges = None
        if "neighbours.rows" in blank:
            neighbours = Neighbours(blank["neighbours.rows"], blank["neighbours._extra_state"], len(graph.names))
        if "edges.weights" in blank:
            edges = EdgeEvidence(graph, blank["edges.weights"])
        return cls(graph, blank["counts"], neighbours, edges, len(blank["last"]))

    def forward(self, network: Any, frames: Frames, known: Tensor | None, state: Any, affinities: bool) -> Scores:
        """The network's `scores`, corrected."""
        state, features = state if isinstance(state, RefinedState) else (state, None)
        scores, rows = network.scores(frames, known, state, affinities), frames.x
        if self.neighbours is not None and network.is_pooled(frames):
            features = MeanPool()(frames, features)
            rows = features.row
            scores = scores._replace(state=scores.state and RefinedState(scores.state, features))
        logits = network.constraints.observed(scores.nodes, known)
        with torch.autocast(logits.device.type, enabled=False):
            votes = (
                self.neighbours(network.normaliser(rows).reshape(-1, rows.shape[-1]).float()) if self.neighbours else []
            )
            changes = self._changes(logits.reshape(-1, logits.shape[-1]).float(), votes)
        return scores._replace(nodes=logits + changes.view_as(logits).to(logits.dtype))

    def _changes(self, logits: Tensor, votes: list[Tensor]) -> Tensor:
        signals_of = self.prepared()
        weights = self.first.float(), self.first_bias.float(), self.last.float()

        def of_chunk(*chunk: Tensor) -> Tensor:
            signals = signals_of(*chunk)
            return transposed(correction(signals.flatten(1), *weights).view(signals.shape[1:]))

        return in_chunks(of_chunk, max(16, _CHUNK_CELLS // logits.shape[1]), logits, *votes)

    def prepared(self) -> Callable[..., Tensor]:
        """From logits and the neighbours' votes, a row for each sample, to (signals, nodes, samples)."""
        evidence = self.edges.prepared() if self.edges else lambda _: []
        log_counts = self.counts.float().log1p()[:, None]

        def signals(logits: Tensor, *votes: Tensor) -> Tensor:
            labels, by_node = self.labels(logits), transposed(logits)
            expected_labels = labels.sigmoid().sum(dim=1).clamp(min=1e-30)
            own = [by_node, log_counts, labels.amax(dim=1), expected_labels.log()]
            parts = [*own, *(vote.T for vote in votes), *evidence(by_node)]
            return torch.stack([part.expand_as(by_node) for part in parts])

        return signals
