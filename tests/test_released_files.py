"""Files saved by each released format version open for good. Never write these again."""

from pathlib import Path

import pytest
import torch

import labelgraph as lg
from labelgraph_models import load_model

RELEASED = Path(__file__).parent / "released"


def test_graph_version_1(pets):
    assert lg.load(RELEASED / "graph-1.npz") == pets


def test_graph_version_2():
    graph = lg.load(RELEASED / "graph-2.npz")
    assert graph.labels == ("Black_Hair", "Blond_Hair", "No_Beard", "Goatee", "Xqzt A", "Xqzt B", "crane", "n02084071")
    assert {"word", "rival-value", "negation"} <= {str(edge.reason) for edge in graph.edges}
    assert graph.vectors.shape[0] == len(graph.names)
    assert graph.names[graph.doubts()[0]] == "crane"


def test_a_sense_of_version_1_keeps_its_flag():
    sure, unsure = (lg.Sense.from_json({"label": "", "synsets": ["dog.n.01"], "confidence": c}) for c in (0.8, 0.79))
    assert unsure.is_doubtful and not sure.is_doubtful


@pytest.mark.parametrize("file", sorted(RELEASED.glob("*.pt")), ids=lambda file: file.stem)
def test_a_model_gives_the_same_logits(file):
    """Each file also holds an input, and the logits that it gave."""
    x, logits = torch.load(file, weights_only=True)["example"]
    torch.testing.assert_close(load_model(file)(x).logits, logits, atol=1e-4, rtol=1e-4)
