"""Answers from any model's scores: as specific as a precision allows, or the label set with the best F1."""

import copy
import json
import math
from collections.abc import Mapping
from io import BytesIO
from numbers import Real
from typing import Any

import numpy as np
from scipy.sparse import csr_array

from labelgraph.errors import InputError
from labelgraph.files import PathLike, written_whole
from labelgraph.graph import LabelGraph
from labelgraph.graph.npz import read_graph, write_graph
from labelgraph.progress import log
from labelgraph.readers.samples.score_files import read_scored, read_scores
from labelgraph.readers.samples.storage import read_npz
from labelgraph.reasoning.calibration import Calibration
from labelgraph.reasoning.hierarchy import Hierarchy

FORMAT_VERSION = 1


class Decider:
    """Turns scores into answers, once calibrated on rows that the model was not trained on.

    Args:
        precision: The share of given answers that must hold, on average. An answer is then a label where that is
            safe, a concept above it where not, or else nothing. None gives the label set with the best F1.
        single_label: Each sample has one label. By default, true if the graph or the calibration rows say so.

    >>> import labelgraph as lg
    >>> graph = lg.from_taxonomy({"dog": ["beagle", "pug"], "vehicle": ["car", "bus"]})
    >>> scores = np.tile([[0.97, 0.01, 0.01, 0.01], [0.49, 0.49, 0.01, 0.01], [0.49, 0.49, 0.01, 0.01]], (30, 1))
    >>> decider = Decider(graph, precision=0.95).fit(scores, ["beagle", "beagle", "pug"] * 30)
    >>> decider.predict_names(scores[:2])
    [['beagle'], ['dog']]
    """

    def __init__(self, graph: LabelGraph, precision: float | None = None, *, single_label: bool | None = None) -> None:
        if not isinstance(graph, LabelGraph):
            raise InputError(f"A Decider takes a graph, not {type(graph).__name__}. Open one with labelgraph.load.")
        self.graph, self.precision, self.single_label = graph, precision, single_label
        self.hierarchy = Hierarchy(graph)
        self._calibration: Calibration | None = None

    @property
    def precision(self) -> float | None:
        return self._precision

    @precision.setter
    def precision(self, value: float | None) -> None:
        if value is not None and not (isinstance(value, Real) and 0 < value < 1):
            raise InputError(f"The precision lies between 0 and 1, as in 0.95, and so can't be {value!r}.")
        self._precision = None if value is None else float(value)

    @property
    def calibration(self) -> Calibration:
        if self._calibration is None:
            raise InputError("This Decider is not calibrated. Call fit(scores, targets) with held-out rows first.")
        return self._calibration

    def fit(self, scores: Any, targets: Any) -> "Decider":
        """Calibrate on held-out rows.

        Args:
            scores: Samples × `graph.labels`, as probabilities or logits: an array, a frame or a file.
            targets: A matrix, class numbers, names, a frame or a file. They may be coarse or partial.
        """
        self._calibration = Calibration.fit(
            self.hierarchy, *read_scored(scores, targets, self.graph), self.single_label
        )
        return self._warned()

    def with_precision(self, precision: float | None) -> "Decider":
        """A decider for another precision, with no need to calibrate again."""
        other = copy.copy(self)
        other.precision = precision
        return other._warned()

    def predict(self, scores: Any) -> csr_array:
        """Boolean, samples × `graph.names`. An empty row declines."""
        return self.predict_chances(scores).astype(bool)

    def predict_chances(self, scores: Any) -> csr_array:
        """Like `predict`, with each answer's calibrated chance of holding in place of True."""
        calibration, scores = self.calibration, read_scores(scores, self.graph)
        if self.precision is None:
            return calibration.best_labels(self.hierarchy, scores)
        tolerance = calibration.guarantee.tolerance(self.precision)
        return calibration.offers(self.hierarchy, scores).at(tolerance, (len(scores), len(self.graph.names)))

    def predict_names(self, scores: Any) -> list[list[str]]:
        """Each sample's answers by name, the likeliest first."""
        answers = self.predict_chances(scores)
        return [[self.graph.keys[node] for node, _ in row] for row in ranked_answers(answers)]

    @property
    def shortfall(self) -> str | None:
        """Why every sample is declined, if the calibration rows can't vouch for the precision."""
        if self.precision is None or self.calibration.guarantee.tolerance(self.precision) > 0:
            return None
        rows, needed = self.calibration.rows, math.ceil(self.precision / (1 - self.precision) - 1e-9)
        cause = f"{rows:,} calibration rows are too few for a precision of {self.precision:g}"
        cause += f", which takes at least {needed:,}" if rows < needed else " with these scores"
        best = math.floor(self.calibration.guarantee.best_precision * 1000) / 1000
        remedy = f", or ask for {best:g} or less" if best else ""
        return f"{cause}, so every sample is declined. Calibrate on more rows{remedy}."

    def _warned(self) -> "Decider":
        if self._calibration and self.shortfall:
            log.warning(self.shortfall)
        return self

    def state(self) -> dict[str, Any]:
        """All but the graph, as JSON data. It holds no sample's scores or labels."""
        settings = {"format_version": FORMAT_VERSION, "precision": self.precision, "single_label": self.single_label}
        return settings | {"graph": self.graph.fingerprint, "calibration": self.calibration.state()}

    @classmethod
    def from_state(cls, graph: LabelGraph, state: Mapping[str, Any]) -> "Decider":
        if state["format_version"] > FORMAT_VERSION:
            raise InputError("The decider was saved by a newer release. Upgrade labelgraph.")
        if state["graph"] != graph.fingerprint:
            raise InputError("The decider was calibrated for another graph. Calibrate it again.")
        decider = cls(graph, state["precision"], single_label=state["single_label"])
        decider._calibration = Calibration.from_state(state["calibration"])
        return decider

    def save(self, path: PathLike) -> None:
        """Write one `.npz` file, with the graph in it and no pickle."""
        graph, state = BytesIO(), json.dumps(self.state()).encode()
        write_graph(self.graph, graph)
        with written_whole(path) as draft, draft.open("wb") as file:
            np.savez_compressed(
                file, decider=np.frombuffer(state, np.uint8), graph=np.frombuffer(graph.getvalue(), np.uint8)
            )

    @classmethod
    def load(cls, path: PathLike) -> "Decider":
        arrays, _ = read_npz(path, ("decider", "graph"))
        if len(arrays) < 2:
            raise InputError(f"{path} is no decider. Write one with Decider.save, or `labelgraph decide --save`.")
        graph = read_graph(BytesIO(arrays["graph"][:].tobytes()), str(path))
        try:
            return cls.from_state(graph, json.loads(arrays["decider"][:].tobytes()))
        except InputError as error:
            raise InputError(f"{path}: {error}") from None
        except (LookupError, TypeError, ValueError) as error:
            raise InputError(f"{path} is damaged ({error!r}). Copy or calibrate it again.") from None

    def __repr__(self) -> str:
        rows = f"calibrated on {self._calibration.rows:,} rows" if self._calibration else "not calibrated"
        return f"Decider(precision={self.precision}, {rows})"


def ranked_answers(chances: csr_array) -> list[list[tuple[int, float]]]:
    """Each row's nodes with their chances, the likeliest first."""
    entries = list(zip(chances.indices.tolist(), chances.data.tolist(), strict=True))
    spans = map(slice, chances.indptr[:-1].tolist(), chances.indptr[1:].tolist())
    return [sorted(entries[span], key=lambda entry: -entry[1]) for span in spans]
