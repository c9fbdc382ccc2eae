"""What the training rows nearest to a sample say about its labels."""

from functools import partial

import torch
from torch import Tensor
from torch.nn.functional import normalize

from labelgraph_models.networks.constants import GraphModule
from labelgraph_models.networks.products import in_chunks

_NEAREST, _NEAR = 128, 20
_SHARPNESS, _NOISE = 2.0, 0.5
_SOLVER_STEPS = 20
_SEARCHED_AT_ONCE, _SOLVED_AT_ONCE = 256, 32


class Neighbours(GraphModule):
    """Kernel ridge regression on each sample's nearest rows. Unlike a plain vote, it counts near-copies once.

    Args:
        rows: Features of length 1.
        nodes: For each row, the nodes that hold, padded with `count`.
        count: How many nodes the graph has.
    """

    signal_count = 3
    rows: Tensor
    nodes: Tensor

    def __init__(self, rows: Tensor, nodes: Tensor, count: int) -> None:
        super().__init__()
        self.register_buffer("rows", rows.half())
        self.register_indices(nodes=nodes.cpu())
        self._count = count

    def get_extra_state(self) -> Tensor:
        return self.nodes.int()

    def set_extra_state(self, nodes: Tensor) -> None:
        self.nodes = nodes.to(self.nodes)

    def forward(self, x: Tensor) -> list[Tensor]:
        """Each node's vote; and, to judge it by, the cosines of the nearest row and of one a little farther."""
        found = in_chunks(partial(self._found, self.rows.float()), _SEARCHED_AT_ONCE, normalize(x, dim=-1))
        return list(found.split([self._count, 1, 1], dim=1))

    def _found(self, rows: Tensor, x: Tensor) -> Tensor:
        cosines, nearest = (x @ rows.T).topk(min(_NEAREST, len(rows)))
        votes = in_chunks(partial(self._votes, rows), _SOLVED_AT_ONCE, cosines, nearest)
        return torch.cat([votes, cosines[:, :1], cosines[:, :_NEAR][:, -1:]], dim=1)

    def _votes(self, rows: Tensor, cosines: Tensor, nearest: Tensor) -> Tensor:
        near = rows.index_select(0, nearest.flatten()).view(*nearest.shape, -1)
        weights = _ridge_solution(_kernel(near @ near.mT), _kernel(cosines)[:, None]).mT
        nodes, votes = self.nodes[nearest], cosines.new_zeros(cosines.shape[0], self._count + 1)
        return votes.scatter_add(1, nodes.flatten(1), weights.expand_as(nodes).flatten(1))[:, :-1]


def _kernel(cosines: Tensor) -> Tensor:
    return ((cosines - 1) * _SHARPNESS).exp()


def _ridge_solution(K: Tensor, b: Tensor) -> Tensor:
    """`b (K + noise I)⁻¹` for rows `b`, by conjugate gradients, which every device and ONNX can run."""

    def dot(u: Tensor, v: Tensor) -> Tensor:
        return (u * v).sum(dim=-1, keepdim=True) + 1e-20

    solution, residual, direction = torch.zeros_like(b), b, b
    for _ in range(_SOLVER_STEPS):
        image, size = direction.baddbmm(direction, K, beta=_NOISE), dot(residual, residual)
        step = size / dot(direction, image)
        solution, residual = solution + step * direction, residual - step * image
        direction = residual + dot(residual, residual) / size * direction
    return solution
