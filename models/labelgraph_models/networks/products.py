"""Masked matrix products with one weight an edge, on activations laid out as nodes × samples."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from scipy.sparse import csr_array
from torch import Tensor
from torch.autograd.function import once_differentiable
from torch.nn.functional import channel_shuffle, embedding_bag

from labelgraph_models.networks.constants import GraphModule

Product = Callable[[Tensor], Tensor]
Signals = Callable[[Tensor], list[Tensor]]

_DENSE_FROM_DENSITY = 0.2
_SMALL_CELLS = 1 << 14

warnings.filterwarnings("ignore", "Sparse (CSR tensor support is in beta|invariant checks)", module=__name__)


def is_tracing() -> bool:
    """Whether a compiler or exporter is recording, and needs plain operators with no loop over the batch."""
    return torch.compiler.is_compiling() or torch.jit.is_tracing()


def in_chunks(function: Callable[..., Tensor], size: int, *rows: Tensor) -> Tensor:
    """`function` of so many rows at a time, to bound its memory."""
    if is_tracing():
        return function(*rows)
    return torch.cat(list(map(function, *(part.split(size) for part in rows))))


def transposed(matrix: Tensor) -> Tensor:
    """`matrix.T` in contiguous memory, and its gradient too: a strided one would slow every step before it."""
    if is_tracing() or matrix.device.type != "cpu" or matrix.numel() <= _SMALL_CELLS:
        return matrix.T.contiguous()
    return _Transposed.apply(matrix)


class _Transposed(torch.autograd.Function):
    """Shuffling the channels of one pixel is a transposition, and torch's only one that uses vector instructions."""

    @staticmethod
    def forward(ctx: Any, matrix: Tensor) -> Tensor:
        if matrix.T.is_contiguous():
            return matrix.T.clone()
        pixel = matrix.reshape(1, 1, 1, -1).permute(0, 3, 1, 2)
        return channel_shuffle(pixel, len(matrix)).view(matrix.shape[::-1]).detach()

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        return transposed(gradient)


class MaskedProduct(GraphModule):
    """Multiplication by a matrix that is zero but at some `places`, whose rows and columns are in row-major order.

    The mask's size and density decide between a dense and a sparse product.
    """

    rows: Tensor
    columns: Tensor
    row_starts: Tensor
    by_column: Tensor
    rows_by_column: Tensor
    column_starts: Tensor

    def __init__(self, places: tuple[NDArray[Any], NDArray[Any]], shape: tuple[int, int]) -> None:
        super().__init__()
        rows, columns = places
        self.shape = shape
        cells = shape[0] * shape[1]
        self.is_dense = cells <= _SMALL_CELLS or len(rows) >= _DENSE_FROM_DENSITY * cells
        by_column = np.argsort(columns, kind="stable")
        self.register_indices(
            rows=rows,
            columns=columns,
            row_starts=np.searchsorted(rows, np.arange(shape[0] + 1)),
            by_column=by_column,
            rows_by_column=rows[by_column],
            column_starts=np.searchsorted(columns[by_column], np.arange(shape[1] + 1)),
        )

    def forward(self, weights: Tensor) -> Product:
        """The function `x ↦ W x`, ready for any number of calls."""
        if self.is_dense:
            matrix = weights.new_zeros(self.shape).index_put((self.rows, self.columns), weights)
            return lambda x: matrix @ x
        if is_tracing() or weights.device.type not in ("cpu", "cuda"):
            return lambda x: self._gathered(weights, x)
        by_column = weights.detach().index_select(0, self.by_column) if torch.is_grad_enabled() else None
        return lambda x: _SparseProduct.apply(weights, x.contiguous(), by_column, self)

    def _gathered(self, weights: Tensor, x: Tensor) -> Tensor:
        messages = x[self.columns] * weights[:, None]
        return x.new_zeros(self.shape[0], x.shape[1]).scatter_add(0, self.rows[:, None].expand_as(messages), messages)


class MaskedSum(MaskedProduct):
    """For each row of a boolean matrix, the sum of the values that it marks: (samples, columns) to (samples, rows)."""

    def __init__(self, matrix: csr_array) -> None:
        super().__init__(matrix.sorted_indices().nonzero(), matrix.shape)

    def of(self, values: Tensor) -> Tensor:
        with torch.autocast(values.device.type, enabled=False):
            return self(values.new_ones(len(self.rows)))(transposed(values)).T


class _SparseProduct(torch.autograd.Function):
    """`embedding_bag` is torch's fastest sparse product, but its own backward sorts the edges at every step."""

    @staticmethod
    def forward(ctx: Any, weights: Tensor, x: Tensor, by_column: Tensor | None, mask: MaskedProduct) -> Tensor:
        ctx.save_for_backward(x, by_column)
        ctx.mask = mask
        return _bag(mask.columns, mask.row_starts, weights.detach(), x.detach())

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (x, by_column), mask, gradient = ctx.saved_tensors, ctx.mask, gradient.contiguous()
        of_weights = of_x = None
        if ctx.needs_input_grad[0]:
            pattern = torch.sparse_csr_tensor(
                mask.row_starts, mask.columns, by_column, mask.shape, check_invariants=False
            )
            of_weights = torch.sparse.sampled_addmm(pattern, gradient, x.T, beta=0).values()
        if ctx.needs_input_grad[1]:
            of_x = _bag(mask.rows_by_column, mask.column_starts, by_column, gradient)
        return of_weights, of_x, None, None


def _bag(sources: Tensor, starts: Tensor, weights: Tensor, x: Tensor) -> Tensor:
    return embedding_bag(sources, x, starts, mode="sum", per_sample_weights=weights, include_last_offset=True)
