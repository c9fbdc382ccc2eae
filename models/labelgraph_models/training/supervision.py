"""What the training rows teach: their annotations, with all that the graph adds."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

from labelgraph.graph import LabelGraph
from labelgraph.graph.annotations import Annotations
from labelgraph.reasoning.implied import Implications, labels_below
from labelgraph_models.data.samples import Rows, Samples
from labelgraph_models.training.settings import Settings

READING = ("close_labels", "coarse_labels", "single_label")
"""The settings that say what annotations mean."""

_MOST_REPEATS = 4


@dataclass(frozen=True)
class Supervision:
    """A row or frame is coarse if a node holds in it above a label that is unknown."""

    graph: LabelGraph
    samples: Samples
    """With the implied targets."""
    is_coarse_row: NDArray[np.bool_]
    """For each row of `samples.targets`."""
    is_unverified: NDArray[np.bool_]
    """For each node: are only its positives known?"""
    implied_count: int
    """The targets of labels that the graph filled in."""

    @classmethod
    def of(cls, graph: LabelGraph, samples: Samples, settings: Settings) -> "Supervision":
        assert samples.targets is not None
        stated = samples.targets
        targets = Implications(graph, **{name: bool(getattr(settings, name)) for name in READING}).of(stated)
        is_coarse = np.zeros(len(targets), bool)
        is_unverified = _unverified(graph, targets[samples.target_rows()], settings)
        known = targets.known_counts()
        filled_in = int((known - stated.known_counts())[graph.label_nodes].clip(0).sum())
        if (known < len(targets)).any():
            below = csr_array(labels_below(graph) @ diags_array(~is_unverified, dtype=bool))
            classes = graph.label_nodes if settings.single_label or graph.is_single_label else None
            is_coarse = np.concatenate([_coarse_rows(block, below, classes) for block in targets.dense_blocks()])
            if not settings.use_graph:
                targets = _unlinked(graph, stated, targets)
        return cls(graph, replace(samples, targets=targets), is_coarse, is_unverified, filled_in)

    def __len__(self) -> int:
        return len(self.samples)

    def on(self, samples: Samples) -> "Supervision":
        """For other rows of the same files."""
        return replace(self, samples=replace(self.samples, rows=samples.rows))

    @cached_property
    def coarse_shares(self) -> NDArray[np.float64]:
        """For each sample, the share of its rows of targets that is coarse."""
        counts = self.samples.lengths if self.samples.is_per_frame else np.ones(len(self), int)
        return np.add.reduceat(self.is_coarse_row[self.samples.target_rows()], np.cumsum(counts) - counts) / counts

    @property
    def is_mostly_coarse(self) -> bool:
        return bool(self.coarse_shares.mean() > 0.5)

    @cached_property
    def fine_targets(self) -> Annotations:
        """Those of the rows or frames that aren't coarse."""
        assert self.samples.targets is not None
        rows = self.samples.target_rows()
        return self.samples.targets[rows[~self.is_coarse_row[rows]]]

    @cached_property
    def present(self) -> csr_array:
        """Rows or frames × nodes: those that hold."""
        return self.samples.annotations().present()

    @cached_property
    def counts(self) -> NDArray[np.int64]:
        return self.present.sum(axis=0)

    def repeats(self) -> Rows:
        """How often each sample comes up in an epoch. A few fine samples would drown among many coarse ones."""
        is_fine = self.coarse_shares < 1
        if not is_fine.any():
            return np.ones(len(self), int)
        return np.where(is_fine, np.clip(round((~is_fine).sum() / is_fine.sum() / 2), 1, _MOST_REPEATS), 1)


def _unverified(graph: LabelGraph, targets: Annotations, settings: Settings) -> NDArray[np.bool_]:
    """By default, the labels that hold wherever they are known; and the concepts above those."""
    if settings.positives_only is not None:
        return np.full(len(graph.names), settings.positives_only)
    known, positives = targets.known_counts(), (targets.values == 1).sum(axis=0)
    is_unverified = (positives > 0) & (positives == known) & (known < len(targets))
    return is_unverified[graph.label_nodes] @ graph.turns_on()


def _coarse_rows(targets: NDArray[np.float32], below: csr_array, classes: Rows | None) -> NDArray[np.bool_]:
    if classes is not None:  # then to rule some out is to say that one of the rest holds
        return np.isnan(targets[:, classes]).any(axis=1) & (targets[:, classes] == 0).any(axis=1)
    rows, labels = (csr_array(targets == 1) @ below).nonzero()
    return np.bincount(rows, np.isnan(targets[rows, labels]), minlength=len(targets)) > 0


def _unlinked(graph: LabelGraph, stated_rows: Annotations, implied_rows: Annotations) -> Annotations:
    """Without the graph, a concept says nothing of the labels. A row that names only a concept denies none."""
    parts, likely = [], np.r_[stated_rows.vocabularies, implied_rows.vocabularies]
    for stated, targets in zip(stated_rows.dense_blocks(), implied_rows.dense_blocks(), strict=True):
        names_a_concept = (np.isnan(targets) & (stated == 0)).any(axis=1, keepdims=True)
        is_unknown = np.isnan(stated) | (names_a_concept & (stated == 0))
        targets[is_unknown & graph.is_label] = np.nan
        parts.append(Annotations.of_array(targets, likely))
    return Annotations.stack(parts)
