from pathlib import Path

import numpy as np
import pytest
import torch
from click.testing import CliRunner
from hypothesis import settings

from labelgraph import Edges, LabelGraph, Reason
from labelgraph_cli.main import main

torch.set_num_threads(1)  # the models here are tiny, and on a busy machine threads only wait for each other
settings.register_profile("seeded", derandomize=True, max_examples=30, deadline=None, database=None)
settings.load_profile("seeded")

REAL_DATA = Path(__file__).parents[2] / "shared" / "data"


@pytest.fixture(scope="session")
def real_data():
    if not REAL_DATA.is_dir():
        pytest.skip("the public data sets are not in ../shared/data")
    return REAL_DATA


@pytest.fixture
def cli(tmp_path, monkeypatch):
    """Run `labelgraph ...` in an empty folder, and check its exit status."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, status=0):
        result = CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False)
        assert result.exit_code == status, result.output
        return result

    return run


@pytest.fixture(scope="session")
def pets():
    """Three layers with every kind of edge, one of which skips a layer."""
    layers = {
        "kingdoms": ["animal", "artifact"],
        "groups": ["pet", "vehicle"],
        "labels": ["dog", "cat", "wolf", "car", "bus"],
    }
    is_a = Edges([0, 1, 2, 2, 0, 3, 3], [2, 3, 4, 5, 6, 7, 8], reason=Reason.TAXONOMY)
    related = Edges([4, 7], [6, 8], score=[0.8, 0.6], reason=Reason.RELATEDNESS)
    opposed = Edges([0, 2, 4], [1, 6, 7], sign=-1, reason=Reason.SIBLING)
    return LabelGraph(layers, Edges.join(is_a, related, opposed))


@pytest.fixture(scope="session")
def random_graph():
    """Make a graph with layers of the given sizes, and random signed edges between any two nodes."""

    def make(sizes=(2, 4, 7), density=0.3, seed=0):
        rng = np.random.default_rng(seed)
        starts = np.cumsum([0, *sizes])
        # Every concept gets a child in the next layer, so it has members.
        parents = np.arange(starts[-2])
        below = np.repeat(np.arange(1, len(sizes)), sizes[:-1])
        children = starts[below] + rng.integers(np.array(sizes)[below])
        source, target = np.nonzero(np.triu(rng.random((starts[-1],) * 2) < density, 1))
        signs, scores = rng.choice([1, -1], len(source)), rng.random(len(source))
        edges = Edges.join(
            Edges(parents, children, reason=Reason.TAXONOMY), Edges(source, target, signs, scores, Reason.RELATEDNESS)
        )
        layers = {f"level{n + 1}": [f"node {n}.{i}" for i in range(size)] for n, size in enumerate(sizes)}
        return LabelGraph(layers, edges)

    return make
