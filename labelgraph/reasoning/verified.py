"""What follows from rows that know only the few labels that were verified, as in Open Images, without dense rows.

Here each known value is kept as itself plus 1, so that sparse sums can tell absent from unknown.
"""

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array, diags_array

_ABSENT, _PRESENT = 1, 2


def filled_sparsely(
    values: csr_array, above: csr_array, groups: csr_array, is_coarse: NDArray[np.bool_], is_closed: NDArray[np.bool_]
) -> csr_array:
    """The steps of `Implications.filled`, for rows that state no coarse node. What is not stored is unknown.

    Args:
        above: Nodes × nodes: what each label turns on.
        groups: Groups × nodes: the sets of which at most one node holds.
        is_coarse: For each node: does it stand for its members?
        is_closed: For each node: do its members turn it on even where it is marked absent?
    """
    above, groups = above.astype(np.float32), groups.astype(np.float32)
    stated = _with(values, np.nan_to_num(values.data.astype(float) + 1))
    sums = _sums(stated, above)
    raised_to = _with(sums, (sums.data + 1) * is_closed[sums.indices]).multiply(stated.sign())
    known = _over(stated.maximum(raised_to), _PRESENT * _where(sums, 1))

    rivals = _where(known, _PRESENT) @ groups.T @ groups
    known = _over(known, _ABSENT * rivals.sign())
    ruled_out = _where(known, _ABSENT) @ above.T
    known = _over(known, _ABSENT * ruled_out.sign())

    members = csr_array(diags_array(~is_coarse, dtype=np.float32) @ above @ diags_array(is_coarse, dtype=np.float32))
    counts = csr_array(known.sign() @ members)
    is_settled = _with(counts, counts.data == members.sum(axis=0)[counts.indices])
    known = _over(known, is_settled + _sums(known, members).multiply(is_settled))
    known.sort_indices()
    known.data -= 1
    return known


def _sums(known: csr_array, links: csr_array) -> csr_array:
    """For each column of `links`, the plain sum of its linked values, to at most 1."""
    return csr_array((_with(known, known.data - 1).astype(np.float32) @ links).minimum(1), dtype=float)


def _where(matrix: csr_array, value: int) -> csr_array:
    return _with(matrix, matrix.data == value)


def _with(matrix: csr_array, data: np.ndarray) -> csr_array:
    """The matrix with other values, and without those that are 0."""
    result = csr_array((data, matrix.indices, matrix.indptr), shape=matrix.shape, dtype=float, copy=True)
    result.eliminate_zeros()
    return result


def _over(upper: csr_array, lower: csr_array) -> csr_array:
    """The values of `upper`, and those of `lower` where it has none."""
    return csr_array(upper + (lower - lower.multiply(upper.sign())))
