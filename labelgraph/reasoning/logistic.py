"""Logistic regression on a few features."""

from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit

_MOST_STEPS = 50


def fit_logistic(
    features: NDArray[Any], positives: NDArray[Any], counts: Any = 1, *, offsets: Any = 0, prior: float
) -> NDArray[np.float64]:
    """The weights for `offsets + features @ weights`, by Newton's method. `prior` pulls them toward 0.

    Each row stands for `counts` cases, of which `positives` hold.
    """

    def loss(weights: NDArray[np.float64]) -> float:
        logits = offsets + features @ weights
        return float(np.sum(counts * np.logaddexp(0, logits) - positives * logits) + prior * weights @ weights / 2)

    weights = np.zeros(features.shape[1])
    current = loss(weights)
    for _ in range(_MOST_STEPS):
        chances = expit(offsets + features @ weights)
        gradient = features.T @ (counts * chances - positives) + prior * weights
        curvature = (features.T * (counts * chances * (1 - chances))) @ features + prior * np.eye(len(weights))
        step = np.linalg.solve(curvature, gradient)
        if gradient @ step < 1e-3:
            break
        while (following := loss(weights - step)) > current:
            step /= 2
        weights, current = weights - step, following
    return weights
