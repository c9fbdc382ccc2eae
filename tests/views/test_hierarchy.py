from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

import labelgraph as lg
from labelgraph.views.explanation import explanation
from labelgraph.views.hierarchy import NO_PARENT, parents


def test_the_path_runs_from_the_root(pets):
    assert [explanation(pets, name)["path"] for name in ("dog", "wolf", "animal")] == [
        ["animal", "pet"],
        ["animal"],
        [],
    ]


def test_only_groups_are_on_a_path():
    edges = lg.Edges(0, [2, 3], reason=[lg.Reason.USER, lg.Reason.ATTRIBUTE])
    layers = {"animals": ["zebra", "horse"], "sounds": ["neigh"], "attributes": ["stripes"]}
    membership = csr_array(([True], ([0], [3])), shape=(3, 4))
    graph = lg.LabelGraph(layers, edges, label_nodes=[0, 1, 2], membership=membership)
    assert set(parents(graph)) == {NO_PARENT}


@given(seed=st.integers(0, 1000))
def test_a_label_has_a_parent_just_if_it_is_a_member_of_one(random_graph, seed):
    graph = random_graph(seed=seed)
    for row, parent in enumerate(parents(graph)[graph.label_nodes]):
        assert graph.membership[[row]].nnz == 0 if parent == NO_PARENT else graph.membership[row, parent]
