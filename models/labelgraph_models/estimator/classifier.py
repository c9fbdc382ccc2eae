"""`LabelGraphClassifier`."""

from numbers import Integral
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, issparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_consistent_length, check_random_state
from sklearn.utils.validation import check_is_fitted, validate_data

from labelgraph.errors import InputError
from labelgraph.files import PathLike
from labelgraph.graph import LabelGraph
from labelgraph.graph.annotations import Annotations
from labelgraph.graph.npz import load
from labelgraph.graph.structure import mask
from labelgraph.readers.samples.content.dataset import Dataset
from labelgraph.readers.samples.storage import SparseRows
from labelgraph.reasoning.implied import implied
from labelgraph_models.data.samples import Samples
from labelgraph_models.estimator import targets
from labelgraph_models.estimator.effort import with_effort
from labelgraph_models.inference.answers import is_single_label
from labelgraph_models.inference.prediction import scored
from labelgraph_models.search.train import train
from labelgraph_models.training.settings import Config, Settings, read_settings
from labelgraph_models.training.supervision import READING

_FEATURES = {"accept_sparse": "csr", "dtype": np.float32, "ensure_all_finite": "allow-nan"}
_BLOCK_CELLS = 1 << 20


class LabelGraphClassifier(ClassifierMixin, BaseEstimator):
    """A network on a label graph, as a scikit-learn classifier.

    Args:
        graph: A `LabelGraph`, its file or a bundled graph's name. None makes a flat one from `y`.
        effort: Trades time for accuracy. A number multiplies the length of one short training. "search" tries
            several networks on validation rows, as `train` does.
        settings: Any of `Settings`: a mapping, a YAML file or a preset's name.
        random_state: An integer, a `RandomState`, or None for numpy's global one.

    Attributes:
        classes_: The columns of `predict_proba`: the sorted labels that `y` names, also through a concept. For a
            matrix, its column numbers.
        model_: The trained network, on the CPU and in double precision.

    >>> import labelgraph as lg
    >>> graph = lg.from_taxonomy({"pet": ["dog", "cat"], "vehicle": ["car", "bus"]})
    >>> classifier = LabelGraphClassifier(graph).fit([[0, 1], [1, 0], [1, 1]], ["dog", "car", "pet"])
    >>> classifier.classes_.tolist(), classifier.predict([[1, 0]]).tolist()
    (['car', 'cat', 'dog'], ['car'])
    """

    def __init__(
        self,
        graph: LabelGraph | PathLike | None = None,
        *,
        effort: float | Literal["search"] = 1,
        settings: Config = None,
        random_state: Any = 0,
    ) -> None:
        self.graph = graph
        self.effort = effort
        self.settings = settings
        self.random_state = random_state

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = tags.input_tags.allow_nan = tags.classifier_tags.multi_label = True
        return tags

    def fit(self, X: Any, y: Any) -> Self:
        """`y` has a name or class number for each row, a set of them, or a matrix over `graph.labels`.

        A concept's name says that one of its members holds. NaN is a missing feature, or an unknown target.
        """
        X, given = validate_data(self, X, **_FEATURES), targets.given(y)
        check_consistent_length(X, given.marks)
        graph = targets.flat_graph(given) if self.graph is None else self.graph
        graph = graph if isinstance(graph, LabelGraph) else load(graph)
        annotations, classes, nodes = targets.matched(given, graph)
        settings = with_effort(self._own_settings(given.form), self.effort, *X.shape)
        # In single precision, a row's last digits would depend on its place in the batch.
        self.model_ = train(graph, _samples(X, annotations), config=settings).cpu().double()
        self.model_.normaliser.fills_missing = True
        self.classes_, self._nodes, self._form = classes, nodes, given.form
        return self

    def _own_settings(self, form: targets.Form) -> Settings:
        settings, state = read_settings(self.settings), self.random_state
        if settings.seed:
            raise InputError("Pass the seed as random_state, not among the settings.")
        seed = state if isinstance(state, Integral) else check_random_state(state).randint(1 << 31)
        return settings.updated({"seed": int(seed)}).filled({"single_label": form == "classes" or None})

    def predict_proba(self, X: Any) -> NDArray[np.float64]:
        """Samples × `classes_`. Where `y` had one class a row, each row sums to 1."""
        check_is_fitted(self)
        samples = _samples(validate_data(self, X, reset=False, **_FEATURES))
        parts = (part.scores.take(self._nodes, axis=1) for part in scored(self.model_, samples, show_progress=False))
        probabilities = np.concatenate(list(parts), dtype=np.float64)
        if self._form == "classes":  # labels that `y` lacked give up their share
            probabilities += np.finfo(np.float32).tiny
            probabilities /= probabilities.sum(axis=1, keepdims=True)
        return probabilities

    def predict(self, X: Any) -> NDArray[Any]:
        """In the form of the `y` that `fit` got: a class for each row, a set of them, or a matrix of 0 and 1."""
        chosen = self._chosen(X)
        if self._form == "classes":
            return self.classes_[chosen.argmax(axis=1)]
        if self._form == "sets":
            return np.fromiter((set(self.classes_[row].tolist()) for row in chosen), object, len(chosen))
        return chosen.astype(int)

    def _chosen(self, X: Any) -> NDArray[np.bool_]:
        """Samples × `classes_`: the likeliest of labels that exclude each other, and otherwise all that are likely."""
        probabilities = self.predict_proba(X)
        chosen = probabilities >= 0.5
        if self._form == "classes" or is_single_label(self.model_):
            is_label = self.model_.graph.is_label[self._nodes]
            best = np.where(is_label, probabilities, -1).argmax(axis=1, keepdims=True)
            chosen = np.where(is_label, np.arange(len(is_label)) == best, chosen)
        return chosen

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of rows that are right in all that `y` knows. A concept is met by any of its members."""
        chosen, given = self._chosen(X), targets.given(y)
        check_consistent_length(chosen, given.marks, sample_weight)
        graph, nodes = self.model_.graph, self._nodes
        if self.graph is None and given.form != "matrix":  # a class that `fit` never saw is a miss
            graph = targets.flat_graph(given._replace(classes=np.union1d(self.classes_, given.classes)))
            nodes = np.array(graph.label_columns(self.classes_))
        said = csr_array(chosen) @ mask(np.arange(len(nodes)), nodes, (len(nodes), len(graph.names)))
        answers = Annotations.of(said, nodes if self._form == "matrix" else graph.label_nodes)
        reading = {name: bool(self.model_.settings.get(name)) for name in READING} | {"single_label": False}
        truth = targets.matched(given, graph).annotations
        is_right = _agree(implied(graph, truth, **reading), implied(graph, answers, **reading))
        return float(np.average(is_right, weights=sample_weight))


def _samples(X: Any, annotations: Annotations | None = None) -> Samples:
    features, values = (SparseRows(csr_array(X)), X.data) if issparse(X) else (X, X)
    has_missing = bool(np.isnan(values.sum()))
    data = Dataset("X", features, width=X.shape[1], has_missing=has_missing, annotations=annotations)
    return Samples([data], annotations, np.arange(X.shape[0]))


def _agree(first: Annotations, second: Annotations) -> NDArray[np.bool_]:
    """For each row: are they alike wherever both are known?"""
    size = max(1, _BLOCK_CELLS // first.values.shape[1])
    blocks = (slice(start, start + size) for start in range(0, len(first), size))
    differences = (abs(first[rows].toarray() - second[rows].toarray()) for rows in blocks)
    return np.concatenate([~(difference > 0.5).any(axis=1) for difference in differences])
