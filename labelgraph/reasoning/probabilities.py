"""From a model's scores to its labels' probabilities: as they stand, or rescaled to fit held-out rows."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from labelgraph.errors import InputError
from labelgraph.readers.samples.content.scores import Scores
from labelgraph.reasoning.logistic import fit_logistic
from labelgraph.reasoning.pairs import Numbers

Floats = NDArray[np.float32]

_LARGEST_LOGIT = 1e4
_BINS = 1024
_SUM_TOLERANCE = 0.01
"""Scores that were saved as half floats, or with few decimals, miss 1 by this much."""


def probabilities(scores: Floats, are_logits: bool, single_label: bool) -> Floats:
    """The scores at face value."""
    if are_logits:
        return _squashed(scores.clip(-_LARGEST_LOGIT, _LARGEST_LOGIT), single_label)
    return _normalised(np.maximum(scores, np.finfo(np.float32).tiny)) if single_label else scores.clip(0, 1)


def sums_to_one(scores: Scores) -> bool:
    """Whether the scores came from a softmax, as probabilities or as their logarithms."""
    for _, block in scores.blocks():
        sums = (np.exp(block.clip(max=1)) if scores.are_logits else block).sum(axis=1)
        if (abs(sums - 1) > _SUM_TOLERANCE).any():
            return False
    return True


@dataclass(frozen=True)
class Scaling:
    """Temperature scaling for a softmax (Guo et al., 2017), or Platt scaling for sigmoids."""

    single_label: bool
    are_logits: bool
    share_in_unit_range: float
    """Of the calibration scores. It tells whether later scores that all lie from 0 to 1 can be logits too."""
    least: float
    most: float
    """Logits are clipped to these, so that a score of exactly 0 or 1 is no proof."""
    scale: float
    bias: float

    @classmethod
    def fit(cls, scores: Floats, targets: Floats, are_logits: bool, single_label: bool) -> "Scaling":
        """Both arrays are samples × labels. Targets are 1, 0, or NaN where unknown."""
        share = float(np.mean((scores >= 0) & (scores <= 1)))
        logits = _logits(scores, are_logits, single_label)
        is_finite = abs(logits) < _LARGEST_LOGIT
        least, most = float(logits.min(where=is_finite, initial=0)), float(logits.max(where=is_finite, initial=0))
        room = (most - least) / 2 or 1.0
        logits = logits.clip(least - room, most + room)
        if single_label:
            rows, labels = np.nonzero(targets == 1)
            scale, bias = _inverse_temperature(logits[rows], labels), 0.0
        else:
            scale, bias = _platt(logits, targets)
        return cls(single_label, are_logits, share, least - room, most + room, scale, bias)

    def __call__(self, scores: Floats) -> Floats:
        logits = _logits(scores, self.are_logits, self.single_label).clip(self.least, self.most)
        logits *= self.scale
        logits += self.bias
        return _squashed(logits, self.single_label)

    def check_kind(self, scores: Scores) -> None:
        """A calibration on logits says nothing of probabilities, nor the other way round."""
        could_be_chance = self.share_in_unit_range ** (len(scores) * scores.width) > 1e-9
        if scores.are_logits != self.are_logits and (scores.are_logits or not could_be_chance):
            given, fitted = ("logits", "probabilities") if scores.are_logits else ("probabilities", "logits")
            raise InputError(f"{scores.source}: these are {given}, but the calibration saw {fitted}. Give both alike.")


def _logits(scores: Floats, are_logits: bool, single_label: bool) -> Floats:
    if are_logits and single_label:  # a softmax ignores what is added to a whole row
        scores = scores.clip(-_LARGEST_LOGIT * 2, _LARGEST_LOGIT * 2)
        scores -= scores.max(axis=1, keepdims=True)
    if are_logits:
        return scores
    scores = scores.clip(0, 1)  # rounding may leave them just outside
    with np.errstate(divide="ignore"):
        return np.log(scores if single_label else scores / (1 - scores))


def _squashed(logits: Floats, single_label: bool) -> Floats:
    """A softmax or sigmoids, in place. The clipping avoids denormal numbers, which are slow."""
    if single_label:
        logits -= logits.max(axis=1, keepdims=True)
        return _normalised(np.exp(np.maximum(logits, -60, out=logits), out=logits))
    odds = np.exp(logits.clip(-60, 60, out=logits), out=logits)
    odds /= odds + 1
    return odds


def _normalised(weights: Floats) -> Floats:
    weights /= weights.sum(axis=1, keepdims=True)
    return weights


def _inverse_temperature(logits: Floats, labels: Numbers) -> float:
    """The scale under which the true labels' logits are, on average, what the softmax expects."""
    from scipy.optimize import brentq

    spread = float(logits.std(axis=1).mean()) if len(labels) else 0.0
    if not spread:
        return 1.0
    true_sum = logits[np.arange(len(labels)), labels].sum(dtype=np.float64)

    def slope(log_scale: float) -> float:
        scale = float(np.exp(log_scale))
        expected = np.einsum("ij,ij->i", _squashed(logits * scale, True), logits).sum(dtype=np.float64)
        return expected - true_sum + spread * np.log(scale * spread) / 10  # a weak prior keeps it finite

    low, high = np.log(1e-3 / spread), np.log(1e3 / spread)
    if slope(low) >= 0:  # the scores are no better than chance
        return float(np.exp(low))
    return float(np.exp(brentq(slope, low, high, xtol=0.01)))


def _platt(logits: Floats, targets: Floats) -> tuple[float, float]:
    """The scale and bias of a logistic regression, fitted to a histogram of the logits."""
    least, width = float(logits.min()), float(np.ptp(logits)) / _BINS or 1.0
    bins = ((logits - least) / width).astype(np.intp)
    counts, positives = (np.bincount(bins[where], minlength=_BINS + 1) for where in (targets >= 0, targets == 1))
    centres = least + width * (np.arange(_BINS + 1) + 0.5)
    mean, spread = float(logits.mean()), float(logits.std()) or 1.0
    features = np.stack([(centres - mean) / spread, np.ones(_BINS + 1)], axis=1)
    scale, bias = fit_logistic(features, positives, counts, prior=0.01)
    scale = max(scale, 1e-3) / spread
    return float(scale), float(bias - scale * mean)
