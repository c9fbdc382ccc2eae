import numpy as np
import pytest

import labelgraph as lg


@pytest.fixture
def files(cli, pets, tmp_path):
    """In the current folder: a graph, learnable rows, and learnable videos; the last quarter marked as test."""
    rng = np.random.default_rng(0)
    prototypes, y = rng.normal(size=(5, 12)), rng.random((400, 5)) < 0.3
    lg.save(pets, "graph.npz")
    np.savez(
        "rows.npz", features=y @ prototypes + 0.5 * rng.normal(size=(400, 12)), labels=y, is_test=np.arange(400) >= 300
    )
    frames = rng.integers(5, size=24 * 4).repeat(10)
    x = prototypes[frames] + 0.5 * rng.normal(size=(len(frames), 12))
    np.savez("videos.npz", features=x, labels=frames, offsets=np.arange(25) * 40, is_test=np.arange(24) >= 18)
    np.savez("clips.npz", features=x.reshape(24, 40, 12), labels=frames[::40])
    return tmp_path
