from functools import cache
from itertools import groupby

import pytest
from hypothesis import given
from hypothesis import strategies as st

from labelgraph.metrics.segments import SegmentTally, edit_score

FRAMES = st.lists(st.integers(0, 3), min_size=1, max_size=12)


@cache
def levenshtein(a, b):
    if not a or not b:
        return len(a) + len(b)
    return min(levenshtein(a[1:], b) + 1, levenshtein(a, b[1:]) + 1, levenshtein(a[1:], b[1:]) + (a[0] != b[0]))


@given(FRAMES, FRAMES)
def test_the_edit_score_against_its_definition(true, predicted):
    a, b = (tuple(label for label, _ in groupby(frames) if label) for frames in (true, predicted))
    assert edit_score(true, predicted, background=[0]) == pytest.approx(1 - levenshtein(a, b) / max(len(a), len(b), 1))


def test_a_true_segment_is_found_once():
    tally = SegmentTally()
    tally.add([0] * 10 + [1] * 10, [0] * 3 + [1] + [0] * 4 + [1] * 12)
    assert tally.result() == pytest.approx(
        {"edit_score": 0.5, "segmental_f1_at_10": 2 / 3, "segmental_f1_at_25": 2 / 3, "segmental_f1_at_50": 1 / 3}
    )
