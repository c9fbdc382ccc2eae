"""Fitting a `Refiner` on validation rows, and keeping only those of its sources that clearly help."""

from typing import NamedTuple

import numpy as np
import torch
from scipy.sparse import csr_array
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, normalize, silu

from labelgraph.progress import log, track
from labelgraph_models.data.samples import Samples
from labelgraph_models.networks.base import LabelNetwork
from labelgraph_models.networks.logic import NodeTargets
from labelgraph_models.networks.neighbours import Neighbours
from labelgraph_models.networks.pooling import frame_mean, real_frames
from labelgraph_models.networks.refiner import EdgeEvidence, Refiner
from labelgraph_models.networks.sinn import follows_edges
from labelgraph_models.training.prediction import TrueLabels
from labelgraph_models.training.settings import Settings

_MOST_KEPT_ROWS, _MOST_KEPT_NUMBERS = 100_000, 1 << 26
_MOST_HELD_OUT = 5000
_FOLDS, _BATCH, _RATE = 2, 2048, 0.03
_PRIOR = 500
"""The weight decay times the number of positives."""
_ERRORS, _ERRORS_FOR_ROWS = 2.0, 1.0
"""The standard errors that make a gain clear. The training rows help on most data, so they need fewer."""


class _Sources(NamedTuple):
    neighbours: bool
    edges: bool

    def columns(self, offered: "_Sources") -> Tensor:
        """Which of the offered sources' signals are these sources'."""
        sizes = [Refiner.own_signals, Neighbours.signals * offered.neighbours, EdgeEvidence.signals * offered.edges]
        return torch.tensor([True, *self]).repeat_interleave(torch.tensor(sizes))


class _Cells(NamedTuple):
    """A sample of the pairs of row and node. Most pairs are plain negatives, and one of those stands for many."""

    signals: Tensor
    targets: Tensor
    weights: Tensor
    rows: Tensor


def fitted_refiner(
    model: LabelNetwork, samples: Samples, validation: Samples, everything: Samples, settings: Settings
) -> Refiner | None:
    """A refiner for a model like this one, which was trained on `samples`; or None, if none clearly helps.

    What it keeps of the rows, it takes from `everything`.
    """
    has_edges = follows_edges(type(model), model.graph) and settings.use_edges is not False
    offered = _Sources(settings.keep_rows and _can_keep(model, everything, settings), has_edges)
    random = torch.Generator().manual_seed(settings.seed)
    held_out = validation[np.sort(torch.randperm(len(validation), generator=random)[:_MOST_HELD_OUT].numpy())]
    cells = _cells(model, _unfitted(model, samples, offered, settings), held_out, settings, random)
    edge_choices = [has_edges] if settings.use_edges else sorted({False, has_edges})
    candidates = [_Sources(rows, edges) for edges in edge_choices for rows in sorted({False, offered.neighbours})]

    steps = int(np.clip(len(samples) // 12, 500, 1500))  # refining should not outlast a small run
    best, weights, losses = None, {}, _losses(cells, cells.signals[:, 0])
    for sources in track(candidates, "Refining"):
        networks = _Networks(cells, sources.columns(offered), settings.seed).fit(steps)
        own = _losses(cells, networks.held_out_logits())
        gains = np.bincount(cells.rows, losses - own)
        errors = _ERRORS_FOR_ROWS if sources.neighbours and not sources.edges else _ERRORS
        if gains.mean() > errors * gains.std() / len(gains) ** 0.5:
            best, weights, losses = sources, networks.weights(), own
    if best is None:
        log.info("A second stage brings no clear gain, so there is none.")
        return None
    uses = ["the graph's edges"] * best.edges + ["the training rows, which the model file holds"] * best.neighbours
    log.info(f"A second stage refines the scores{' from ' * bool(uses)}{' and '.join(uses)}.")
    refiner = _unfitted(model, everything, best, settings)
    refiner.load_state_dict(weights, strict=False)
    return refiner


def _targets(model: LabelNetwork, samples: Samples, settings: Settings) -> csr_array:
    return csr_array(samples.present_nodes(model.graph, bool(settings.close_labels)) > 0, dtype=np.float64)


def _can_keep(model: LabelNetwork, samples: Samples, settings: Settings) -> bool:
    if len(samples) > _MOST_KEPT_ROWS:
        return False
    most_nodes = np.diff(_targets(model, samples, settings).indptr).max()
    return bool(len(samples) * (samples.width + 2 * most_nodes) <= _MOST_KEPT_NUMBERS)


@torch.no_grad()
def _unfitted(model: LabelNetwork, samples: Samples, sources: _Sources, settings: Settings) -> Refiner:
    graph, targets, device = model.graph, _targets(model, samples, settings), model.normaliser.mean.device
    neighbours = None
    if sources.neighbours:
        batches = (samples.batch(places, labelled=False).to(device) for places in samples.batches())
        rows = torch.cat([normalize(_summary(model, x, lengths), dim=-1).half() for x, _, lengths in batches])
        counts = np.diff(targets.indptr)
        nodes = np.full((len(samples), counts.max()), len(graph.names), np.int32)
        nodes[np.arange(counts.max()) < counts[:, None]] = targets.indices
        neighbours = Neighbours(rows, torch.from_numpy(nodes), len(graph.names))
    edges = EdgeEvidence.counted(graph, targets) if sources.edges else None
    return Refiner(graph, torch.from_numpy(targets.sum(axis=0)).long(), neighbours, edges).to(device)


def _summary(model: LabelNetwork, x: Tensor, lengths: Tensor | None) -> Tensor:
    return model.normaliser(x if lengths is None else frame_mean(x, real_frames(x, lengths)))


@torch.no_grad()
def _cells(
    model: LabelNetwork, refiner: Refiner, samples: Samples, settings: Settings, random: torch.Generator
) -> _Cells:
    closes, device, parts = bool(settings.close_labels), model.normaliser.mean.device, []
    node_targets, true_labels = NodeTargets(model.graph, closes), TrueLabels(model, settings.observe, closes)
    for places in samples.batches(len(model.graph.names)):
        batch = samples.batch(places)
        y, batch = node_targets(batch.targets[..., samples.label_nodes.copy()]), batch.to(device)
        if (known := true_labels(batch)) is not None:
            known[torch.rand(len(places), generator=random) < settings.observation_dropout] = torch.nan
        logits = model(batch.features, batch.lengths, known).nodes
        signals = refiner.signals(logits, _summary(model, batch.features, batch.lengths))
        chance = (100 * logits.cpu().sigmoid()).clamp(1 / 256, 1).maximum(y)  # an unknown target stays NaN
        is_drawn = torch.rand(y.shape, generator=random) < chance
        drawn = (is_drawn if known is None else is_drawn & known.cpu().isnan()).nonzero(as_tuple=True)
        columns = [signal.cpu().expand_as(y)[drawn] for signal in signals]
        parts.append((torch.stack(columns, dim=1), y[drawn], 1 / chance[drawn], torch.from_numpy(places)[drawn[0]]))
    return _Cells(*map(torch.cat, zip(*parts, strict=True)))


def _losses(cells: _Cells, logits: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logits, cells.targets, cells.weights, reduction="none")


class _Networks:
    """Refiners side by side: one without each fold of the rows, and last one with all rows."""

    def __init__(self, cells: _Cells, columns: Tensor, seed: int) -> None:
        signals = cells.signals[:, columns]
        self._cells, self._random = cells, torch.Generator().manual_seed(seed)
        self._mean, self._scale = signals.mean(dim=0), signals.std(dim=0) + 0.1
        self._inputs = torch.cat([(signals - self._mean) / self._scale, torch.ones(len(signals), 1)], dim=1)
        self._sees = cells.rows % _FOLDS != torch.arange(_FOLDS + 1)[:, None]
        shape = (_FOLDS + 1, Refiner.hidden, self._inputs.shape[1])
        self._first = (torch.randn(shape, generator=self._random) / (2 * shape[2] ** 0.5)).requires_grad_()
        self._last = torch.zeros(_FOLDS + 1, 1, Refiner.hidden, requires_grad=True)

    def _logits(self, at: Tensor | slice) -> Tensor:
        return self._cells.signals[at, 0] + (self._last @ silu(self._first @ self._inputs[at].T))[:, 0]

    def fit(self, steps: int) -> "_Networks":
        cells = self._cells
        decay = min(1.0, _PRIOR / (float(cells.targets.sum()) + 1))
        optimiser = torch.optim.AdamW([self._first, self._last], weight_decay=decay, fused=True)
        for step in range(steps):
            at = torch.randint(len(cells.rows), (_BATCH,), generator=self._random)
            logits, weights = self._logits(at), cells.weights[at] * self._sees[:, at]
            optimiser.zero_grad()
            binary_cross_entropy_with_logits(logits, cells.targets[at].expand_as(logits), weights).backward()
            optimiser.param_groups[0]["lr"] = _RATE * (1 - step / steps)
            optimiser.step()
        return self

    @torch.no_grad()
    def held_out_logits(self) -> Tensor:
        """Each cell's, from the network that has not seen its row."""
        return (self._logits(slice(None)) * ~self._sees).sum(dim=0)

    def weights(self) -> dict[str, Tensor]:
        """Those fitted on all rows, for signals that are not standardised."""
        first, bias = self._first[-1, :, :-1].detach() / self._scale, self._first[-1, :, -1].detach()
        return {"first": first, "first_bias": bias - first @ self._mean, "last": self._last[-1, 0].detach()}
