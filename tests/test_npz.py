import json

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse import csr_array

import labelgraph as lg

SIZES = st.lists(st.integers(1, 5), min_size=1, max_size=4)


def with_everything(graph, names):
    """The graph with arbitrary, repeating names and every optional field set."""
    layers = {layer: [names[i % len(names)] for i in range(len(old))] for layer, old in graph.layers.items()}
    return graph.replace(
        layers=layers,
        ids=[f"{node:02}" if node % 2 else None for node in range(len(graph.names))],
        label_nodes=graph.label_nodes[::-1],
        membership=graph.membership[::-1],
        exclusive=[graph.label_nodes],
        senses={0: lg.Sense("dog", ("dog.n.01",), ("dog%1:05:00::",), 0.9, "a pet", ("dog.n.03",))},
        ordered=False,
        provenance={"recipe": {"threshold": 0.5}},
    )


@given(SIZES, st.integers(0, 99), st.lists(st.text(), min_size=1))
def test_round_trips_lose_nothing(random_graph, tmp_path_factory, sizes, seed, names):
    graph = with_everything(random_graph(sizes, seed=seed), names)
    path = tmp_path_factory.mktemp("graph") / "g.npz"
    lg.save(graph, path)
    first = path.read_bytes()
    assert lg.load(path) == graph
    assert lg.from_networkx(lg.to_networkx(graph)) == graph
    lg.save(lg.load(path), path)
    assert path.read_bytes() == first


def test_numpy_and_scipy_alone_read_the_masks(pets, tmp_path):
    lg.save(pets, tmp_path / "g.npz")
    with np.load(tmp_path / "g.npz") as file:
        for name, expected in pets.masks(2)._asdict().items():
            parts = tuple(file[f"2/{name}/{part}"] for part in ("data", "indices", "indptr"))
            assert (csr_array(parts, shape=file[f"2/{name}/shape"]) != expected).nnz == 0


def test_damage_is_reported_or_harmless(pets, tmp_path):
    path = tmp_path / "g.npz"
    lg.save(pets, path)
    whole = path.read_bytes()
    for place in range(0, len(whole), 211):
        path.write_bytes(whole[:place] + bytes([whole[place] ^ 0xFF]) + whole[place + 1 :])
        try:
            assert lg.load(path) == pets
        except lg.InputError as error:
            assert "g.npz" in str(error)
    path.write_bytes(whole[:-50])
    with pytest.raises(lg.InputError, match="cut off"):
        lg.load(path)


def test_foreign_newer_and_missing_files_are_told_apart(tmp_path):
    np.savez(tmp_path / "data.npz", features=np.zeros(3))
    np.savez(tmp_path / "new.npz", labelgraph=json.dumps({"format_version": 99}))
    for name, message in [("data", "holds features"), ("new", "version 99.*Upgrade"), ("no", "no such graph")]:
        with pytest.raises(lg.InputError, match=message):
            lg.load(tmp_path / f"{name}.npz")


def test_a_failed_save_leaves_the_old_file(pets, tmp_path, monkeypatch):
    def fill_the_disk(file, **arrays):
        file.write(b"half")
        raise OSError(28, "No space left on device")

    lg.save(pets, tmp_path / "g.npz")
    monkeypatch.setattr(np, "savez_compressed", fill_the_disk)
    with pytest.raises(OSError, match=r"No space left.*g\.npz"):
        lg.save(pets.reorder(pets.labels[::-1]), tmp_path / "g.npz")
    assert lg.load(tmp_path / "g.npz") == pets
    assert len(list(tmp_path.iterdir())) == 1


def test_networkx_edits_come_back(pets):
    digraph = lg.to_networkx(pets)
    digraph.remove_node("bus")
    digraph.add_node("hamster", layer="labels")
    digraph.add_node("wild", layer="groups")
    digraph.add_edges_from([("pet", "hamster"), ("wild", "wolf")])
    graph = lg.from_networkx(digraph)
    assert graph.labels == ("dog", "cat", "wolf", "car", "hamster")
    implied = [[graph.names[node] for node in row] for row in graph.membership.tolil().rows]
    assert implied[2] == ["animal", "wild"]
    assert implied[4] == ["animal", "pet"]


def test_a_plain_networkx_graph_needs_only_layers():
    digraph = nx.DiGraph()
    digraph.add_nodes_from(["dog", "cat"], layer="fine")
    digraph.add_edges_from([("pet", "dog"), ("pet", "cat")])
    with pytest.raises(lg.InputError, match="'pet' has no `layer`"):
        lg.from_networkx(digraph)
    digraph.nodes["pet"]["layer"] = "coarse"
    assert lg.from_networkx(digraph).layers == {"coarse": ("pet",), "fine": ("dog", "cat")}
