from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array
from sklearn import metrics as sk

from labelgraph import InputError, metrics
from labelgraph.metrics import tally


def case(seed, levels=None, shape=(40, 7)):
    rng = np.random.default_rng(seed)
    targets, scores = rng.random(shape) < 0.3, rng.random(shape)
    targets[0], targets[1, 0] = False, True
    return targets, scores if levels is None else (scores * levels).round() / levels


@given(st.integers(0, 999), st.sampled_from([None, 1, 4]))
def test_average_precision_matches_sklearn_with_and_without_ties(seed, levels):
    y, s = case(seed, levels)
    rows, columns = y.any(axis=1), y.any(axis=0)
    assert metrics.mean_average_precision(csr_array(y), s) == pytest.approx(
        sk.average_precision_score(y[:, columns], s[:, columns])
    )
    assert metrics.mean_average_precision(y, s, "sample") == pytest.approx(
        sk.average_precision_score(y[rows], s[rows], average="samples")
    )
    assert metrics.micro_average_precision(y, s) == pytest.approx(sk.average_precision_score(y, s, average="micro"))
    assert metrics.iou(y, s) == pytest.approx(sk.jaccard_score(y, s >= 0.5, average="samples", zero_division=1))
    assert metrics.bucketed_mean_average_precision(y, s) == pytest.approx(
        metrics.mean_average_precision(y, s), abs=5e-3
    )


def test_top_k_and_accuracy_match_sklearn():
    y, s = case(0)
    chosen, classes = s >= np.sort(s)[:, [-3]], np.arange(40) % 5
    assert metrics.precision_at_k(y, s, 3) == pytest.approx(sk.precision_score(y, chosen, average="samples"))
    assert metrics.precision_at_k(y, s, 3, "label") == pytest.approx(sk.precision_score(y, chosen, average="macro"))
    assert metrics.recall_at_k(y, s, 3, "label") == pytest.approx(sk.recall_score(y, chosen, average="macro"))
    assert metrics.accuracy(classes, s) == pytest.approx(sk.accuracy_score(classes, s.argmax(axis=1)))
    assert metrics.accuracy([0, 0, 1], [[1, 0], [1, 0], [1, 0]], "label") == 0.5
    assert metrics.accuracy([0, 0, 1], [[1, 0], [1, 0], [1, 0]], videos=["a", "b", "b"]) == 0.75


@pytest.mark.parametrize(
    "metric", [metrics.perr, lambda y, s: metrics.hit_at_k(y, s, 2), lambda y, s: metrics.recall_at_k(y, s, 2)]
)
def test_a_tie_scores_the_mean_over_its_orders(metric):
    y, s = case(3, levels=2, shape=(12, 4))
    assert metric(y, s) == pytest.approx(
        np.mean([metric(y, s + 0.01 * np.array(order)) for order in permutations(range(4))])
    )


def test_googles_values(real_data):
    expected = np.load(real_data / "features/yt8m-metrics/expected.npz")
    y, s = expected["labels"], expected["predictions_noties"]
    for k in (5, 20, 50):
        assert metrics.global_average_precision(y, s, k) == pytest.approx(expected[f"gap_top{k}_noties"])
    assert metrics.hit_at_k(y, s) == pytest.approx(expected["hit_at_one_noties"])
    assert metrics.perr(y, s) * y.any(axis=1).mean() == pytest.approx(expected["perr_noties"])  # they count empty rows
    np.testing.assert_allclose(
        metrics.average_precisions(y, s)[expected["ap_class_index"]], expected["aps_top50_noties"]
    )


def test_unknown_targets_and_labels_without_positives_are_left_out():
    assert metrics.mean_average_precision([[np.nan, 0], [1, 0], [0, 0]], [[0.9, 0.5], [0.5, 0.5], [0.1, 0.5]]) == 1
    assert np.isnan(metrics.mean_average_precision([[0]], [[0.5]]))


def test_hierarchical_metrics(pets):
    dog_as = np.eye(5)[[0, 1, 2, 3]]  # dog, cat, wolf, car
    assert metrics.mistake_severity([0] * 4, dog_as, pets) == (1 + 2 + 3) / 3
    assert metrics.hierarchical_scores([0] * 4, dog_as, pets)[:2] == (6 / 11, 6 / 12)
    assert metrics.violation_rate([[0.5, 0.5, 0.4, 0.4, 0.9, 0, 0, 0, 0]], pets) == 1 / 7


@pytest.mark.parametrize("exact_cells", [100, 10_000])
def test_a_tally_of_batches_equals_the_whole(monkeypatch, exact_cells):
    monkeypatch.setattr(tally, "EXACT_CELLS", exact_cells)
    (y, s), counted = case(5, levels=8), metrics.Tally()
    for rows in np.array_split(np.arange(40), 4):
        counted.add(y[rows], s[rows])
    result = counted.result()
    assert result["bucketed"] == (exact_cells == 100)
    expected = {"map": metrics.mean_average_precision, "gap": metrics.global_average_precision, "perr": metrics.perr}
    expected |= {
        "micro_ap": metrics.micro_average_precision,
        "iou": metrics.iou,
        "precision_at_3": metrics.precision_at_k,
    }
    assert {name: result[name] for name in expected} == pytest.approx(
        {name: metric(y, s) for name, metric in expected.items()}
    )


@pytest.mark.parametrize(("scores", "message"), [([[0.1, np.nan]], "NaN"), ([[0.1]], r"\(1, 2\).*\(1, 1\)")])
def test_bad_scores_are_refused(scores, message):
    with pytest.raises(InputError, match=message):
        metrics.mean_average_precision([[1, 0]], scores)
