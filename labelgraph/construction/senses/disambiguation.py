"""Choosing all senses together: a log-linear model whose evidence is what the other labels probably mean."""

from collections.abc import Mapping

import numpy as np

from labelgraph.construction.senses.evidence import Column, Evidence

FITTED_WEIGHTS = {
    "count": 0.89,
    "first_name": 1.39,
    "fame": 0.24,
    "usage": 0.72,
    "compounds": 0.92,
    "defined_by_itself": -0.98,
    "named_by_compound": -0.51,
    "length": 0.41,
    "generality": 0.19,
    "parts": 0.23,
    "thing": 0.6,
    "person": -1.27,
    "inflected": -2.54,
    "proper": -0.69,
    "kin": 1.22,
    "topic": 1.39,
    "neighbours": 0.26,
}
"""Fitted on the THINGS names by benchmarks/fit_senses.py."""
SET_WEIGHTS = {
    "bodily": 1.5,
    "agent": 1.0,
    "transitive": 3.0,
    "context": 12.0,
    "mentioned": 2.0,
    "class_mentioned": 1.5,
    "shared_field": 2.0,
    "agreement": 2.0,
    "opposed": 1.0,
    "about": 16.0,
}
"""THINGS has no verbs, phrases or stated field, so these are set by judgement."""

_ROUNDS = 3
# The model is too sure of itself on lists unlike the one it was fitted on.
_TEMPERATURE = 1.5


def weigh(evidence: Evidence, weights: Mapping[str, float] = FITTED_WEIGHTS) -> tuple[Column, dict[str, Column]]:
    """The probability of each candidate within its slot, and the features that it rests on."""
    weights = {**SET_WEIGHTS, **weights}

    def scores(features: Mapping[str, Column]) -> Column:
        return np.sum([weight * features[name] for name, weight in weights.items() if name in features], axis=0)

    features = evidence.fixed
    for _ in range(_ROUNDS):
        features = evidence.given(_softmax(scores(features), evidence))
    return _softmax(scores(features) / _TEMPERATURE, evidence), features


def _softmax(scores: Column, evidence: Evidence) -> Column:
    odds = np.exp(scores - np.maximum.reduceat(scores, evidence.starts[:-1])[evidence.slot])
    return odds / np.add.reduceat(odds, evidence.starts[:-1])[evidence.slot]
