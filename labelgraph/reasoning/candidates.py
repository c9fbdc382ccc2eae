"""The few nodes of each sample that could be answers, and the chance that each holds."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np
from numpy.typing import NDArray
from scipy.special import expit, logit

from labelgraph.reasoning.logistic import fit_logistic
from labelgraph.reasoning.pairs import Flags, Numbers
from labelgraph.reasoning.probabilities import Floats

Doubles = NDArray[np.float64]

_WEIGHT_PRIOR = 10.0
_OFFSET_PRIOR = 20.0
_SUREST = 1e-7


@dataclass(frozen=True)
class Candidates:
    """Columns of equal length, in order of row."""

    rows: Numbers
    nodes: Numbers
    probabilities: Floats
    row_best: Floats
    row_total: Floats
    """The highest and the sum of the probabilities of the row's labels."""

    @classmethod
    def of_block(
        cls, rows: Numbers, nodes: Numbers, probabilities: Floats, best: Floats, total: Floats, first_row: int
    ) -> "Candidates":
        """`best` and `total` have one value for each row of the block."""
        candidates = cls(rows + first_row, nodes, probabilities, best[rows], total[rows])
        return candidates[np.lexsort((nodes, rows))]

    @classmethod
    def join(cls, parts: Sequence["Candidates"]) -> "Candidates":
        columns = ([getattr(part, field.name) for part in parts] for field in fields(cls))
        return cls(*(np.concatenate(column or [np.zeros(0, int)]) for column in columns))

    def __getitem__(self, chosen: Any) -> "Candidates":
        return Candidates(*(getattr(self, field.name)[chosen] for field in fields(self)))


@dataclass(frozen=True)
class Correction:
    """Mends what one scale for all labels can't: concepts are overrated, and some rows and nodes are underrated."""

    weights: Doubles
    offsets: Doubles
    """One for each node."""

    @classmethod
    def fit(
        cls, candidates: Candidates, holds: Floats, information: Doubles, has_offsets: bool = True
    ) -> tuple["Correction", Doubles]:
        """The correction, and each candidate's chance as it would be had its own outcome not been seen.

        `holds` is 1, 0, or NaN where unknown.
        """
        is_known: Flags = ~np.isnan(holds)
        logits, features = _features(candidates, information)
        weights = fit_logistic(features[is_known], holds[is_known], offsets=logits[is_known], prior=_WEIGHT_PRIOR)
        logits = logits + features @ weights
        if not has_offsets:
            return cls(weights, np.zeros(len(information))), expit(logits)

        # One Newton step for each node's offset, from which a candidate's own share is easily taken out again.
        chances = expit(logits)
        errors, variances = np.where(is_known, holds - chances, 0), is_known * chances * (1 - chances)
        node_errors = np.bincount(candidates.nodes, errors, len(information))
        node_variances = np.bincount(candidates.nodes, variances, len(information)) + _OFFSET_PRIOR
        others = (node_errors[candidates.nodes] - errors) / (node_variances[candidates.nodes] - variances)
        return cls(weights, node_errors / node_variances), expit(logits + others)

    def __call__(self, candidates: Candidates, information: Doubles) -> Doubles:
        logits, features = _features(candidates, information)
        return expit(logits + features @ self.weights + self.offsets[candidates.nodes])


def _features(candidates: Candidates, information: Doubles) -> tuple[Doubles, Doubles]:
    own, best = (
        logit(p.astype(float).clip(_SUREST, 1 - _SUREST)) for p in (candidates.probabilities, candidates.row_best)
    )
    total = np.log(candidates.row_total.astype(float) + _SUREST)
    vagueness = 1 - information[candidates.nodes]
    columns = np.ones(len(own)), own, best, total, vagueness, vagueness * own, vagueness * total
    return own, np.stack(columns, axis=1)
