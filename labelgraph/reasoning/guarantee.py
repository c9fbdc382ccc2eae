"""The precision that each tolerance can be trusted to give on new samples."""

from dataclasses import dataclass

import numpy as np

from labelgraph.reasoning.candidates import Doubles
from labelgraph.reasoning.offers import Offers
from labelgraph.reasoning.probabilities import Floats

_STEPS_OF_ERROR = 500
"""The table tells apart error rates that differ by one part in this many."""
_HIGHEST_TOLERANCE = 1e30
_LUCK = 0.9


@dataclass(frozen=True)
class Guarantee:
    """A table of rising tolerances and falling precisions."""

    tolerances: Doubles
    precisions: Doubles

    @classmethod
    def fit(cls, offers: Offers, holds: Floats) -> "Guarantee":
        """Count the answers and errors on held-out rows at every tolerance. NaN in `holds` leaves an offer out."""
        known = np.flatnonzero(~np.isnan(holds))
        starts, ends, is_wrong = offers.starts[known], offers.ends[known], holds[known] == 0
        # Nothing changes between two events, so each stretch is judged at its upper end.
        tolerances = np.unique(np.r_[starts, ends].clip(max=_HIGHEST_TOLERANCE))
        answers = _passed(starts, tolerances) - _passed(ends, tolerances)
        errors = _passed(starts, tolerances, is_wrong) - _passed(ends, tolerances, is_wrong)
        first_answers = np.full(offers.rows.max(initial=0) + 1, np.inf)
        np.minimum.at(first_answers, offers.rows[known], starts)
        a_sample = np.maximum(answers / np.maximum(_passed(first_answers, tolerances), 1), 1)

        # One more sample might have been wrong, as in conformal risk control (Angelopoulos et al., 2022). Half a
        # standard error covers the choice of the luckiest tolerance. A sample's answers tend to fail together.
        margins = np.sqrt(a_sample**2 + a_sample * errors / 4)
        # Nor is a lucky run believed, in which far fewer answers fail than their own chances foretell.
        risks = 1 - offers.chances[known]
        foretold = _passed(starts, tolerances, risks) - _passed(ends, tolerances, risks)
        error_rates = np.maximum(errors + margins, _LUCK * foretold) / (answers + a_sample)

        best_from_here = np.minimum.accumulate(error_rates[::-1])[::-1]
        steps = np.ceil(np.log(best_from_here) * _STEPS_OF_ERROR)
        kept = (np.diff(steps, append=np.inf) > 0) & (error_rates < 1)
        return cls(tolerances[kept], 1 - error_rates[kept])

    def tolerance(self, precision: float) -> float:
        """The highest that reaches the precision, or 0, at which nothing is answered."""
        return float(self.tolerances[self.precisions >= precision - 1e-12].max(initial=0))

    @property
    def best_precision(self) -> float:
        return float(self.precisions.max(initial=0))


def _passed(events: Doubles, tolerances: Doubles, weights: np.ndarray | None = None) -> Doubles:
    """For each tolerance, the count or the total weight of the events below it."""
    return np.bincount(np.searchsorted(tolerances, events, "right"), weights, len(tolerances) + 1).cumsum()[:-1]
