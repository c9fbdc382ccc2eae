from xml.etree import ElementTree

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
