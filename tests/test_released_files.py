"""Files saved by each released format version open for good. Never write these again."""

from pathlib import Path

import pytest
import torch

import labelgraph as lg
from labelgraph_models import load_model

RELEASED = Path(__file__).parent / "released"


def test_graph_version_1(pets):
    assert lg.load(RELEASED / "graph-1.npz") == pets


@pytest.mark.parametrize("file", sorted(RELEASED.glob("*.pt")), ids=lambda file: file.stem)
def test_model_version_1(file):
    """Each file also holds an input, and the logits that it gave."""
    x, logits = torch.load(file, weights_only=True)["example"]
    torch.testing.assert_close(load_model(file)(x).logits, logits, atol=1e-4, rtol=1e-4)
