"""Masked matrix products with one weight an edge, on activations laid out as nodes × samples."""

import warnings
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn
from torch.autograd.function import once_differentiable
from torch.nn.functional import embedding_bag

Product = Callable[[Tensor], Tensor]

_DENSE_FROM_DENSITY = 0.2
_DENSE_UP_TO_CELLS = 1 << 14

warnings.filterwarnings("ignore", "Sparse (CSR tensor support is in beta|invariant checks)", module=__name__)


def is_tracing() -> bool:
    """Whether a compiler or exporter is recording, and needs plain operators with no loop over the batch."""
    return torch.compiler.is_compiling() or torch.jit.is_tracing()


def in_chunks(function: Callable[..., Tensor], size: int, *rows: Tensor) -> Tensor:
    """`function` of so many rows at a time, to bound its memory."""
    if is_tracing():
        return function(*rows)
    return torch.cat(list(map(function, *(part.split(size) for part in rows))))


def constant(module: nn.Module, name: str, values: Any, dtype: torch.dtype = torch.int64) -> None:
    """A buffer that follows from the graph, and so stays out of the `state_dict`."""
    module.register_buffer(name, torch.tensor(np.ascontiguousarray(values), dtype=dtype), persistent=False)


class MaskedProduct(nn.Module):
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
        self.is_dense = cells <= _DENSE_UP_TO_CELLS or len(rows) >= _DENSE_FROM_DENSITY * cells
        by_column = np.argsort(columns, kind="stable")
        constant(self, "rows", rows)
        constant(self, "columns", columns)
        constant(self, "row_starts", np.searchsorted(rows, np.arange(shape[0] + 1)))
        constant(self, "by_column", by_column)
        constant(self, "rows_by_column", rows[by_column])
        constant(self, "column_starts", np.searchsorted(columns[by_column], np.arange(shape[1] + 1)))

    def forward(self, weights: Tensor) -> Product:
        """The function `x ↦ W x`, ready for any number of calls."""
        if self.is_dense:
            matrix = weights.new_zeros(self.shape).index_put((self.rows, self.columns), weights)
            return lambda x: matrix @ x
        if is_tracing() or weights.device.type not in ("cpu", "cuda"):
            return lambda x: self._gathered(weights, x)
        transposed = weights.detach().index_select(0, self.by_column) if torch.is_grad_enabled() else None
        return lambda x: _SparseProduct.apply(weights, x.contiguous(), transposed, self)

    def _gathered(self, weights: Tensor, x: Tensor) -> Tensor:
        messages = x[self.columns] * weights[:, None]
        return x.new_zeros(self.shape[0], x.shape[1]).scatter_add(0, self.rows[:, None].expand_as(messages), messages)


class _SparseProduct(torch.autograd.Function):
    """`embedding_bag` is torch's fastest sparse product, but its own backward sorts the edges at every step."""

    @staticmethod
    def forward(ctx: Any, weights: Tensor, x: Tensor, transposed: Tensor | None, mask: MaskedProduct) -> Tensor:
        ctx.save_for_backward(x, transposed)
        ctx.mask = mask
        return _bag(mask.columns, mask.row_starts, weights.detach(), x.detach())

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        (x, transposed), mask, gradient = ctx.saved_tensors, ctx.mask, gradient.contiguous()
        of_weights = of_x = None
        if ctx.needs_input_grad[0]:
            pattern = torch.sparse_csr_tensor(
                mask.row_starts, mask.columns, transposed, mask.shape, check_invariants=False
            )
            of_weights = torch.sparse.sampled_addmm(pattern, gradient, x.T, beta=0).values()
        if ctx.needs_input_grad[1]:
            of_x = _bag(mask.rows_by_column, mask.column_starts, transposed, gradient)
        return of_weights, of_x, None, None


def _bag(sources: Tensor, starts: Tensor, weights: Tensor, x: Tensor) -> Tensor:
    return embedding_bag(sources, x, starts, mode="sum", per_sample_weights=weights, include_last_offset=True)
