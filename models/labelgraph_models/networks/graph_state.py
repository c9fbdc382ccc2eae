"""A network's graph as bytes in its `state_dict`, so that weights never meet the wrong labels."""

from io import BytesIO

import numpy as np
import torch
from torch import Tensor

from labelgraph.errors import InputError
from labelgraph.graph import LabelGraph
from labelgraph.graph.npz import read_graph, write_graph


def graph_state(graph: LabelGraph) -> Tensor:
    file = BytesIO()
    write_graph(graph, file)
    return torch.tensor(np.frombuffer(file.getvalue(), np.uint8))


def graph_in(state: Tensor) -> LabelGraph:
    return read_graph(BytesIO(state.cpu().numpy().tobytes()), "The graph in these weights")


def check_same_graph(state: Tensor, graph: LabelGraph) -> None:
    if (other := graph_in(state)).fingerprint != graph.fingerprint:
        raise InputError(
            f"These weights belong to another graph or label order: {other}, not {graph}. "
            "To carry them over by node and edge, use model.carry_over(weights) or `train --init`."
        )
