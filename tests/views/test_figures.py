from xml.etree import ElementTree

import numpy as np
import pytest

import labelgraph as lg


def texts(svg):
    return {element.text for element in ElementTree.fromstring(svg).findall(".//{*}text")}


@pytest.mark.parametrize(
    ("options", "shown", "hidden"),
    [
        ({}, {"animal", "bus"}, set()),
        ({"label": "wolf"}, {"animal", "dog"}, {"bus"}),
        ({"masks": True}, {"pet", "bus"}, {"animal"}),
    ],
)
def test_figures_name_their_nodes(pets, tmp_path, options, shown, hidden):
    lg.draw(pets, tmp_path / "figure.svg", **options)
    found = texts((tmp_path / "figure.svg").read_text())
    assert shown <= found and not hidden & found


def test_odd_names_stay_text_also_in_a_notebook(tmp_path):
    graph = lg.LabelGraph({"labels": ["$\\bad$", "<b>&", "猫", "a\0b"]})
    assert {"$\\bad$", "<b>&", "猫"} <= texts(graph._repr_svg_())
    lg.draw(graph, tmp_path / "masks.png", masks=True)
    assert (tmp_path / "masks.png").read_bytes().startswith(b"\x89PNG")


def test_labels_stand_under_their_concept(pets):
    drawn = [element.text for element in ElementTree.fromstring(pets._repr_svg_()).findall(".//{*}text")]
    for card in ("cat dog pet", "bus car vehicle"):  # a card's title is written after its members
        assert card in " ".join(drawn)


def test_weights_are_drawn_on_the_layers(pets, tmp_path):
    lg.draw(pets, tmp_path / "weights.svg", weights=np.linspace(-1, 1, len(pets.edges)))
    assert {"kingdoms (2)", "labels (5)", "wolf"} <= texts((tmp_path / "weights.svg").read_text())


def test_options_that_would_be_ignored_are_refused(pets, tmp_path):
    for options in ({"masks": True, "label": "dog"}, {"layer": "groups"}):
        with pytest.raises(lg.InputError, match="masks"):
            lg.draw(pets, tmp_path / "figure.svg", **options)
