import numpy as np
import pytest

import labelgraph as lg

NAMES = ["oak", "maple", "shark", "trout", "violin", "Xqzt"]


@pytest.fixture(scope="module")
def graph():
    return lg.build(NAMES)


def test_dot_products_are_the_squared_relatedness(graph):
    known = [node for node, sense in graph.senses.items() if sense.synsets]
    synsets = [graph.senses[node].synsets[0] for node in known]
    products = graph.vectors[known] @ graph.vectors[known].T
    np.testing.assert_allclose(products.clip(0), lg.relatedness(synsets, synsets) ** 2, atol=2e-3)
    assert not graph.vectors[graph.node("Xqzt")].any()


def test_vectors_follow_their_nodes(graph, tmp_path):
    lg.save(graph.reorder(NAMES[::-1]), tmp_path / "g.npz")
    back = lg.from_networkx(lg.to_networkx(lg.load(tmp_path / "g.npz")))
    np.testing.assert_array_equal(back.vectors[back.label_nodes[::-1]], graph.vectors[graph.label_nodes])
    assert graph.replace(vectors=None).fingerprint == graph.fingerprint


def test_a_description_places_a_name_that_wordnet_lacks():
    taxonomy = lg.from_taxonomy({"things": NAMES})
    assert taxonomy.vectors is None
    graph = lg.with_vectors(taxonomy, {"Xqzt": "A bowed instrument with four strings, played in orchestras."})
    *others, described = graph.vectors[graph.label_nodes]
    assert NAMES[np.argmax(others @ described)] == "violin"


def test_vectors_of_the_wrong_shape_are_refused(graph):
    with pytest.raises(lg.InputError, match="a row for each"):
        graph.replace(vectors=np.zeros((2, 3)))


def test_a_taxonomy_gets_vectors_on_request(cli, tmp_path):
    (tmp_path / "tree.yaml").write_text("tree: [oak, maple]\nfish: [shark, trout]\n")
    cli("build", "--taxonomy", "tree.yaml", "--node-vectors")
    assert lg.load("tree.npz").vectors.any(axis=1).all()
