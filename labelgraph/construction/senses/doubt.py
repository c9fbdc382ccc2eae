"""Each slot's best sense, how likely that is to be right, and how much an error would change the graph."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import NDArray

from labelgraph.construction.senses.evidence import Column, Evidence
from labelgraph.wordnet import lexfiles
from labelgraph.wordnet.measure import paired_dots, unit

_MOST_LACKING = 0.7
_JARGON = 0.2
_CONTEXT_NOISE, _CONTEXT_SUPPORT = 0.05, 0.15
_FITTING_SHARE = 0.6
_LIST_SHARE = 0.05
_FULL_CHANGE = 0.5


class Verdicts:
    """The outcome for each slot.

    Attributes:
        ranking: The candidates' rows, slot by slot, the best first.
        best: The row of the best.
        lacking: The chance that WordNet lacks the intended sense.
        confidence: The chance that the best is right. A noun and the verb that it derives from count as one.
        doubt: The chance of an error, each weighed by the share of the label's relations that it would change.
    """

    def __init__(self, evidence: Evidence, beliefs: Column, features: Mapping[str, Column]) -> None:
        self._evidence = evidence
        of_family = np.bincount(evidence.families, beliefs)[evidence.families]
        self.ranking = np.lexsort((-beliefs, -of_family, evidence.slot))
        self.best = self.ranking[evidence.starts[:-1]]
        self.lacking = self._lacking(features)
        self.confidence = of_family[self.best] * (1 - self.lacking)
        at_stake = np.bincount(evidence.slot, beliefs * self._changes())
        # In "BasketballPass", the sport keeps the label in place whatever a pass is.
        self.doubt = (self.lacking + (1 - self.lacking) * at_stake) * np.where(self._has_scene(), 0.7, 1)

    def _has_scene(self) -> NDArray[np.bool_]:
        """Whether another word of the slot's label names the activity that it is part of."""
        label = self._evidence.label[self.best]
        is_scene = self._evidence.is_scene[self.best]
        return np.bincount(label, is_scene)[label] > is_scene

    def _lacking(self, features: Mapping[str, Column]) -> Column:
        """A sense is suspect if it fits neither the rest of its label nor a list whose other senses fit together."""
        topic, is_head = features["topic"][self.best], self._evidence.is_head[self.best]
        typical = max(float(np.median(topic[is_head])), 1e-6)
        support = ((features["context"][self.best] - _CONTEXT_NOISE) / _CONTEXT_SUPPORT).clip(0, 1)
        misfit = (1 - topic / (_FITTING_SHARE * typical)).clip(0, 1) * min(typical, 1)
        # A word with one sense, or with one in daily use, seldom has another that WordNet missed.
        is_plain = (np.diff(self._evidence.starts) == 1) | (features["count"][self.best] > 4)
        suspicion = _MOST_LACKING * misfit * np.where(is_plain, 0.25, 1)
        return np.maximum(suspicion, _JARGON * self._has_scene()) * (1 - support)

    def _changes(self) -> Column:
        """From 0 to 1: how differently each candidate and its slot's best relate to the list's labels."""
        evidence = self._evidence
        labels = evidence.vectors[self.best]
        # Senses that differ in ways that no label cares about count as nearly the same.
        spread = labels.T @ labels / len(labels) + _LIST_SHARE * np.eye(labels.shape[1], dtype=np.float32)
        seen = unit(evidence.vectors @ np.linalg.cholesky(spread))
        rivals = self.best[evidence.slot]
        changes = ((1 - paired_dots(seen, None, seen, rivals)) / _FULL_CHANGE).clip(0, 1)
        # An animal and a machine go under different concepts, however alike their glosses are.
        changes[np.isin(evidence.files, lexfiles.TANGIBLE) & (evidence.files != evidence.files[rivals])] = 1
        return changes * (evidence.families != evidence.families[rivals])
