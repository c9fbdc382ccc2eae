"""Fitting a `Refiner` on validation rows, and keeping only those of its sources that clearly help."""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, normalize

from labelgraph.errors import InputError
from labelgraph.graph import LabelGraph
from labelgraph.progress import track
from labelgraph_models.data.samples import Batch
from labelgraph_models.inference.prediction import output_for, true_values
from labelgraph_models.networks.constraints import softmax_groups
from labelgraph_models.networks.frames import checked_frames
from labelgraph_models.networks.network import LabelNetwork
from labelgraph_models.networks.pools import MeanPool
from labelgraph_models.networks.refiner.edge_evidence import EdgeEvidence
from labelgraph_models.networks.refiner.neighbours import Neighbours
from labelgraph_models.networks.refiner.refiner import Refiner, correction
from labelgraph_models.training.held_out_edges import without_validation_edges
from labelgraph_models.training.settings import Settings
from labelgraph_models.training.supervision import Supervision
from labelgraph_models.training.validation import Validation

_LEAST_HELD_OUT, _MOST_HELD_OUT = 200, 5000
_MOST_KEPT_ROWS, _MOST_KEPT_NUMBERS = 100_000, 1 << 26
_HIDDEN, _FOLDS, _BATCH, _RATE = 8, 2, 2048, 0.03
_LEAST_STEPS, _MOST_STEPS = 400, 1500
_PRIOR = 500
"""The weight decay times the number of positives."""
_ERRORS, _ERRORS_FOR_ROWS = 2.5, 1.0
"""The standard errors that make a gain clear. The training rows help on most data, so they need fewer."""
_LEAST_GAIN = 0.001
"""As a share of the loss."""


class _Sources(NamedTuple):
    neighbours: bool
    edges: bool

    def columns(self, offered: "_Sources") -> Tensor:
        """Which of the offered sources' signals are these sources'."""
        sizes = [Refiner.own_signal_count]
        sizes += [Neighbours.signal_count * offered.neighbours, EdgeEvidence.signal_count * offered.edges]
        return torch.tensor([True, *self]).repeat_interleave(torch.tensor(sizes))


class _Cells(NamedTuple):
    """A sample of the pairs of row and node. Most pairs are plain negatives, and one of those stands for many."""

    signals: Tensor
    targets: Tensor
    weights: Tensor
    rows: Tensor


def will_refine(settings: Settings, validation: Validation | None, graph: LabelGraph, by_default: bool) -> bool:
    has_rows = validation is not None and len(validation) >= _LEAST_HELD_OUT
    has_labels = validation is not None and validation.judges_labels and not validation.samples.is_per_frame
    has_softmax = bool(softmax_groups(graph, bool(settings.single_label)))
    can = has_rows and has_labels and not (has_softmax or settings.backbone)
    if settings.refine and not can:
        raise InputError(
            f"refine needs {_LEAST_HELD_OUT} validation rows with labels, and no softmax, backbone or labels for each "
            "frame."
        )
    return can and (by_default or settings.keep_rows if settings.refine is None else settings.refine)


def fitted_refiner(
    model: LabelNetwork,
    judged: LabelNetwork,
    rows: Supervision,
    validation: Validation,
    everything: Supervision,
    settings: Settings,
    may_use_edges: bool,
) -> Refiner | None:
    """A refiner for `model`, which was trained on `everything`; or None, if none clearly helps.

    It is fitted to `judged`, a like model that was trained on `rows` and has not seen the validation rows.
    """
    has_edges = may_use_edges and settings.use_graph and settings.use_edges is not False and len(model.graph.edges) > 0
    offered = _Sources(settings.keep_rows and _can_keep(everything), has_edges)
    graph = without_validation_edges(rows, validation) if has_edges else model.graph
    cells = _cells(judged, _unfitted(judged, graph, rows, offered), validation, settings)
    edge_choices = [has_edges] if settings.use_edges else sorted({False, has_edges})
    candidates = [_Sources(kept, edges) for edges in edge_choices for kept in sorted({False, offered.neighbours})]

    steps = int(np.clip(len(rows) // 12, _LEAST_STEPS, _MOST_STEPS))  # refining should not outlast a small run
    best, weights, losses = None, {}, _losses(cells, cells.signals[:, 0])
    for sources in track(candidates, "Refining"):
        networks = _Folds(cells, sources.columns(offered), settings.seed).fit(steps)
        own = _losses(cells, networks.held_out_logits())
        gains = np.bincount(cells.rows, losses - own)
        errors = _ERRORS_FOR_ROWS if sources.neighbours and not sources.edges else _ERRORS
        is_clear = gains.mean() > errors * gains.std() / len(gains) ** 0.5
        if is_clear and gains.sum() > _LEAST_GAIN * losses.sum():
            best, weights, losses = sources, networks.weights(), own
    if best is None:
        return None
    refiner = _unfitted(model, model.graph, everything, best)
    refiner.load_state_dict(weights, strict=False)
    return refiner


def _can_keep(rows: Supervision) -> bool:
    most_nodes = np.diff(rows.present.indptr).max()
    return len(rows) <= _MOST_KEPT_ROWS and len(rows) * (rows.samples.width + 2 * most_nodes) <= _MOST_KEPT_NUMBERS


@torch.no_grad()
def _unfitted(model: LabelNetwork, graph: LabelGraph, rows: Supervision, sources: _Sources) -> Refiner:
    samples, neighbours = rows.samples, None
    if sources.neighbours:
        batches = (samples.batch(places, labelled=False).to(model.device) for places in samples.batches())
        features = torch.cat([normalize(_summary(model, batch), dim=-1).half() for batch in batches])
        counts = np.diff(rows.present.indptr)
        nodes = np.full((len(samples), counts.max()), len(graph.names), np.int32)
        nodes[np.arange(counts.max()) < counts[:, None]] = rows.present.indices
        neighbours = Neighbours(features, torch.from_numpy(nodes), len(graph.names))
    edges = EdgeEvidence.counted(graph, rows.present) if sources.edges else None
    return Refiner(graph, torch.from_numpy(rows.counts), neighbours, edges, _HIDDEN).to(model.device)


def _summary(model: LabelNetwork, batch: Batch) -> Tensor:
    """A row of normalised features for each sample."""
    frames = checked_frames(batch.features, batch.lengths, model.in_features, batch.lengths is not None)
    return model.normaliser(frames.x if frames.lengths is None else MeanPool()(frames).row)


@torch.no_grad()
def _cells(model: LabelNetwork, refiner: Refiner, validation: Validation, settings: Settings) -> _Cells:
    random, signals_of, parts = torch.Generator().manual_seed(settings.seed), refiner.prepared(), []
    chosen = torch.randperm(len(validation), generator=random)[:_MOST_HELD_OUT]
    samples = validation.samples[np.sort(chosen.numpy())]
    for places in samples.batches(4 * len(model.graph.names)):
        batch = samples.batch(places)
        assert batch.targets is not None
        y = batch.targets.masked_fill(batch.targets.isnan() & torch.from_numpy(validation.rows.is_unverified), 0)
        batch = batch.to(model.device)
        if (known := true_values(batch, validation.observed)) is not None:
            known[torch.rand(len(places), generator=random) < settings.observation_dropout] = torch.nan
            y = y.masked_fill(~known.isnan().cpu(), torch.nan)
        logits = output_for(model, batch, known).nodes.float()
        signals = signals_of(logits, *refiner.neighbours(_summary(model, batch)) if refiner.neighbours else ())
        chance = (100 * logits.cpu().sigmoid()).clamp(1 / 256, 1).maximum(y)  # an unknown target stays NaN
        row, node = (torch.rand(y.shape, generator=random) < chance).nonzero(as_tuple=True)
        parts.append(
            (signals.cpu()[:, node, row].T, y[row, node], 1 / chance[row, node], torch.from_numpy(places)[row])
        )
    return _Cells(*map(torch.cat, zip(*parts, strict=True)))


def _losses(cells: _Cells, logits: Tensor) -> Tensor:
    return binary_cross_entropy_with_logits(logits, cells.targets, cells.weights, reduction="none")


class _Folds:
    """A refiner's weights several times over: one set without each fold of the rows, and last one with all rows."""

    def __init__(self, cells: _Cells, columns: Tensor, seed: int) -> None:
        signals = cells.signals[:, columns]
        self._cells, self._random = cells, torch.Generator().manual_seed(seed)
        self._mean, self._scale = signals.mean(dim=0), signals.std(dim=0) + 0.1
        self._inputs = (signals - self._mean) / self._scale
        self._sees = cells.rows % _FOLDS != torch.arange(_FOLDS + 1)[:, None]
        width = signals.shape[1]
        first = torch.randn(_FOLDS + 1, _HIDDEN, width + 1, generator=self._random) / (2 * width**0.5)
        weights = first[..., :-1].clone(), first[..., -1].clone(), torch.zeros(_FOLDS + 1, _HIDDEN)
        self._weights = [part.requires_grad_() for part in weights]

    def _logits(self, at: Tensor | slice) -> Tensor:
        return self._cells.signals[at, 0] + correction(self._inputs[at].T, *self._weights)

    @torch.enable_grad()
    def fit(self, steps: int) -> "_Folds":
        cells = self._cells
        decay = min(1.0, _PRIOR / (float(cells.targets.sum()) + 1))
        optimiser = torch.optim.AdamW(self._weights, weight_decay=decay, fused=True)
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
        """Each cell's, from the weights that have not seen its row."""
        return (self._logits(slice(None)) * ~self._sees).sum(dim=0)

    def weights(self) -> dict[str, Tensor]:
        """Those fitted on all rows, for signals that are not standardised."""
        first, first_bias, last = (part[-1].detach() for part in self._weights)
        first = first / self._scale
        return {"first": first, "first_bias": first_bias - first @ self._mean, "last": last}
