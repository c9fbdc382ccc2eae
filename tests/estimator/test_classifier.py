import pickle
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array, csr_matrix
from sklearn.metrics import accuracy_score, log_loss
from sklearn.model_selection import GridSearchCV, KFold, cross_val_predict, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import MultiLabelBinarizer, StandardScaler
from sklearn.utils.estimator_checks import check_dataframe_column_names_consistency, parametrize_with_checks

import labelgraph as lg
import labelgraph_models
from labelgraph_models import LabelGraphClassifier
from labelgraph_models.estimator import targets

SMALL = {"trunk": 8, "steps": 25, "batch_size": 64, "lr": 0.1, "weight_decay": 0.01}
LABELS = np.array(["dog", "cat", "wolf", "car", "bus"])
NUMBERS = np.arange(100) % 5
NAMES = LABELS[NUMBERS]
X = 8 * np.eye(5)[NUMBERS] + np.random.default_rng(0).normal(size=(100, 5))
PAIRS = np.eye(5, dtype=int)[NUMBERS] | np.eye(5, dtype=int)[(NUMBERS + 1) % 5]


@pytest.fixture
def classifier(pets):
    return LabelGraphClassifier(pets, settings=SMALL)


@parametrize_with_checks([LabelGraphClassifier(settings=SMALL | {"steps": 10})])
def test_scikit_learns_own_checks(estimator, check):
    check(estimator)


def test_column_names_are_checked():
    check_dataframe_column_names_consistency("LabelGraphClassifier", LabelGraphClassifier(settings=SMALL))


@pytest.mark.parametrize("features", [np.array, csr_array, csr_matrix, pd.DataFrame, pl.DataFrame, np.ndarray.tolist])
def test_features_in_any_form_give_the_same_model(classifier, features):
    expected = classifier.fit(X, NAMES).predict_proba(X)
    np.testing.assert_allclose(classifier.fit(features(X), NAMES).predict_proba(features(X)), expected, atol=1e-4)


def test_bytes_are_plain_numbers_and_nan_is_missing(classifier):
    whole = (X + 5).astype(np.uint8)
    assert classifier.fit(whole, NAMES).score(whole.astype(float), NAMES) == 1
    lacking = np.where(np.eye(5)[(NUMBERS + 1) % 5], np.nan, X + 5)
    assert classifier.score(lacking, NAMES) > 0.9
    assert classifier.fit(lacking, NAMES).score(lacking, NAMES) == 1


@pytest.mark.parametrize("y", [NAMES, list(NAMES), pd.Series(NAMES, dtype="category"), pl.Series(NAMES), NUMBERS])
def test_columns_are_the_sorted_classes_that_occur(classifier, pets, y):
    kept = np.flatnonzero(NAMES != "cat")
    classifier.fit(X[kept], y[kept] if hasattr(y, "shape") else [y[row] for row in kept])
    y = np.asarray(y)[kept]
    assert classifier.classes_.tolist() == sorted(set(y.tolist()))
    assert (classifier.predict(X[kept]) == y).all()
    assert log_loss(y, classifier.predict_proba(X[kept])) < 0.1
    assert classifier.score(X, NAMES) == 0.8
    assert classifier.model_.sample_counts[pets.node("cat")] == 0


def test_numbers_that_are_the_labels_names_mean_those():
    graph = lg.LabelGraph({"labels": ["2", "0", "1"]})
    assert targets.matched(targets.given([0, 1, 2]), graph).nodes.tolist() == [1, 2, 0]


@pytest.mark.parametrize("form", [np.array, csr_array, np.ndarray.tolist])
def test_a_matrix_gives_a_matrix(classifier, form):
    assert (classifier.fit(X, form(PAIRS)).predict(X) == PAIRS).all()
    assert classifier.classes_.tolist() == [0, 1, 2, 3, 4]
    weights, other = np.arange(100), np.where(NUMBERS[:, None] == 2, 0, PAIRS)
    assert classifier.score(X, form(other), weights) == accuracy_score(other, PAIRS, sample_weight=weights)


def test_a_frames_columns_go_by_title_and_nan_is_unknown(classifier, pets):
    y = pd.DataFrame(PAIRS, columns=LABELS, dtype=float)[["bus", "dog", "car"]].assign(pet=PAIRS[:, :2].max(axis=1))
    classifier.fit(X, y.mask(np.arange(400).reshape(100, 4) % 7 == 0))
    assert (classifier.predict(X) == y).all(axis=None)
    assert classifier.model_.sample_counts[pets.node("wolf")] == 0
    assert classifier.score(X, y.assign(dog=np.nan)) == 1


def test_sets_give_sets(classifier):
    y = [set(LABELS[row == 1].tolist()) for row in PAIRS]
    assert classifier.fit(X, y).predict(X).tolist() == y
    assert classifier.classes_.tolist() == sorted(LABELS)
    assert cross_val_score(classifier, X, y, cv=KFold(2)).tolist() == [1, 1]


@given(st.lists(st.lists(st.sampled_from(LABELS.tolist())), min_size=1).filter(any))
def test_sets_are_read_as_scikit_learn_reads_them(sets):
    binarizer, read = MultiLabelBinarizer(), targets.given(sets)
    assert (binarizer.fit_transform(sets) == read.marks.toarray()).all()
    assert binarizer.classes_.tolist() == read.classes.tolist()


def test_a_table_of_paths_names_its_last_labels(classifier):
    paths = {"dog": ["animal", "pet", "dog"], "wolf": ["animal", "wolf", ""], "car": ["artifact", "vehicle", "car"]}
    rows = np.flatnonzero(np.isin(NAMES, list(paths)))
    y = np.array([paths[name] for name in NAMES[rows]])
    assert classifier.fit(X[rows], y).score(X[rows], y) == 1
    assert classifier.classes_.tolist() == ["car", "dog", "wolf"]


def test_a_concept_teaches_its_members_and_is_met_by_any(classifier):
    coarse = np.where(np.isin(NAMES, ["car", "bus"]), "vehicle", NAMES)
    assert classifier.fit(X, coarse).classes_.tolist() == sorted(LABELS)
    assert set(classifier.predict(X[coarse == "vehicle"])) <= {"car", "bus"}
    assert classifier.score(X, coarse) == 1
    assert classifier.score(X, ["pet"] * 100) == 0.4


def test_without_a_graph_an_unseen_class_is_a_miss():
    assert LabelGraphClassifier(settings=SMALL).fit(X[NUMBERS > 0], NAMES[NUMBERS > 0]).score(X, NAMES) == 0.8


def test_pipelines_searches_and_pickles(classifier):
    grid = {"labelgraphclassifier__settings": [SMALL | {"lr": 0}, SMALL]}
    search = GridSearchCV(make_pipeline(StandardScaler(), classifier), grid, cv=2, scoring="roc_auc_ovr").fit(X, NAMES)
    assert search.cv_results_["mean_test_score"].tolist() == [0.5, 1]
    assert (pickle.loads(pickle.dumps(search)).predict(X) == NAMES).all()
    assert (
        np.sort(LABELS)[cross_val_predict(classifier, X, NAMES, cv=2, method="predict_proba").argmax(1)] == NAMES
    ).all()


def test_effort_sets_the_length_or_searches(pets):
    little, more = (LabelGraphClassifier(pets, effort=effort).fit(X, NAMES).model_ for effort in (0.02, 0.08))
    assert more.settings["steps"] == 4 * little.settings["steps"]
    searched = LabelGraphClassifier(pets, effort="search", settings={"trunk": 0, "batch_size": 100}).fit(X, NAMES)
    assert "decider" in searched.model_.record


@pytest.mark.parametrize(
    ("parameters", "y", "message"),
    [
        ({}, ["dgo"] * 100, "Did you mean 'dog'"),
        ({}, NUMBERS + 2, "none of the graph's 5"),
        ({}, PAIRS[:, :4], "4 label columns"),
        ({}, NAMES[:99], "inconsistent numbers"),
        ({"effort": "high"}, NAMES, "above 0, or 'search'"),
        ({"effort": 2}, NAMES, "length of training"),
        ({"settings": {"seed": 1}}, NAMES, "random_state"),
        ({"settings": {"epoch": 1}}, NAMES, "Did you mean 'epochs'"),
    ],
)
def test_a_mistake_is_named(classifier, parameters, y, message):
    with pytest.raises(ValueError, match=message):
        classifier.set_params(**parameters).fit(X, y)


def test_without_scikit_learn_the_extra_is_named(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn.base", None)
    monkeypatch.delitem(sys.modules, LabelGraphClassifier.__module__)
    with pytest.raises(ImportError, match=r"\[sklearn\]"):
        labelgraph_models.LabelGraphClassifier()
