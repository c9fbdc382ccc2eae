import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

import labelgraph as lg
from labelgraph.readers.text.documents import MAX_NESTING, check_json_nesting


def nested(value, depth):
    for level in range(depth):
        value = [value, []] if level % 2 else {"a": value}
    return value


@given(text=st.text('[]{}"\\é\n', max_size=12))
def test_only_brackets_outside_strings_count_as_nesting(text):
    check_json_nesting(json.dumps({text: nested(text, MAX_NESTING - 1)}, ensure_ascii=False), "a.json")
    with pytest.raises(lg.InputError, match="limit of 200"):
        check_json_nesting(json.dumps({text: nested(text, MAX_NESTING)}, ensure_ascii=False), "a.json")


@pytest.mark.parametrize("depth", [300, 5000])
def test_deep_annotations_are_refused_on_every_python(pets, tmp_path, depth):
    (tmp_path / "a.json").write_text('[{"id": "a", "labels": ' + "[" * depth + '"dog"' + "]" * depth + "}]")
    with pytest.raises(lg.InputError, match="limit of 200"):
        lg.contradictions(pets, tmp_path / "a.json")
