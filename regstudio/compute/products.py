"""Matrix products for a block of a pass, whose arrays are [column, row].

OpenBLAS starts threads of its own for a product of over 2¹⁸ multiplications, and lets in one
caller at a time. So a block is multiplied as a stack of smaller products, which also stay in the
nearest cache. `@` keeps the GIL when its result is small, however long it takes; `dot` does not.
"""

from collections.abc import Callable

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.compute.factorizations import qr_triangle
from regstudio.compute.passes import blocks, folded, is_repeated
from regstudio.compute.quiet import quietly

MOST_MULTIPLICATIONS = 2**18
CHUNK_ROWS = (1024, 512, 256, 128)


def cross(left: Floats, right: Floats) -> Floats:
    """Return left · rightᵀ, which sums over the rows. The left may be a sparse matrix."""
    if not isinstance(left, np.ndarray):
        return np.asarray(left @ right.T)
    size, end = _chunking(len(left) * len(right), left.shape[1])
    if not end:
        return np.asarray(left.dot(right.T))
    rest = np.dot(left[:, end:], right[:, end:].T)
    chunks = _chunked(left, size, end) @ _chunked(right, size, end).swapaxes(1, 2)
    return np.asarray(chunks.sum(axis=0) + rest)


def gram_of(columns: Floats, weights: Floats) -> Floats:
    """Return Σ w·c·cᵀ over the rows. The columns, the weights or both may be a stack."""
    if columns.ndim > 2 or weights.ndim > 1:
        scaled = columns if are_ones(weights) else columns * weights[..., None, :]
        return scaled @ np.swapaxes(columns, -1, -2)
    # A matrix times itself takes half of the work, but that needs weights of one sign.
    if not are_ones(weights) and weights.min() < 0:
        if weights.max() <= 0:
            return -gram_of(columns, -weights)
        return cross(columns * weights, columns)
    scaled = root_weighted(columns, weights)
    return cross(scaled, scaled)


def combined(matrix: Floats, columns: Floats) -> Floats:
    """Return matrix · columns: new columns, or one from a vector. Either may be a stack."""
    if matrix.ndim > 2 or columns.ndim > 2:
        return matrix @ columns
    if matrix.size * columns.shape[1] <= MOST_MULTIPLICATIONS:
        return np.asarray(matrix.dot(columns))
    if matrix.ndim == 1:
        return np.asarray(combined(matrix[None], columns)[0])
    size, end = _chunking(matrix.size, columns.shape[1])
    if not end:
        return np.asarray(matrix.dot(columns))
    result = np.empty((len(matrix), columns.shape[1]))
    np.matmul(matrix, _chunked(columns, size, end), out=_chunked(result, size, end))
    result[:, end:] = matrix @ columns[:, end:]
    return result


def weighted(values: Floats, weights: Floats) -> Floats:
    """Return values · weights, with no copy where the weights are ones."""
    if are_ones(weights):
        return values
    if is_repeated(values) and is_repeated(weights):
        return np.broadcast_to(values[0] * weights[0], values.shape)
    return values * weights


def root_weighted(values: Floats, weights: Floats) -> Floats:
    """Return values · √weights, with no copy where the weights are ones."""
    return values if are_ones(weights) else values * np.sqrt(weights)


def totals(columns: Floats, weights: Floats) -> Floats:
    """Return Σ w·column over the rows, for each column. The weights may be a stack."""
    if weights.ndim > 1:
        return (columns @ np.ascontiguousarray(weights)[..., None])[..., 0]
    if is_repeated(weights):
        sums: Floats = np.add.reduce(columns, -1)
        return sums if weights.item(0) == 1 else sums * weights[0]
    if columns.size == len(weights):  # OpenBLAS would start its threads much sooner for just one
        return np.asarray((columns * weights).sum(axis=-1))
    if columns.ndim == 2 and columns.size > MOST_MULTIPLICATIONS:
        return cross(columns, weights[None])[:, 0]
    return np.asarray(columns.dot(weights))


def sum_of_squares(values: Floats, weights: Floats) -> Floats:
    """Return Σ w·value² over the rows, for one column or for each of a stack."""
    if values.ndim == 1 and len(values) <= CHUNK_ROWS[0]:
        total: Floats = values.dot(weighted(values, weights))
        return total
    return totals(values**2, weights)


def total_of(column: Floats, weights: Floats) -> float:
    """Return Σ w·column, where one number may stand for the whole column."""
    if column.ndim == 0:
        total_weight = weights[0] * len(weights) if is_repeated(weights) else weights.sum()
        return float(column * total_weight)
    if is_repeated(weights):
        return float(column.sum() * weights[0])
    return float(np.einsum("i,i", column, weights))


def are_ones(weights: Floats) -> bool:
    """Say whether the weights are known to be all 1, without looking at each."""
    return is_repeated(weights) and weights.item(0) == 1


def triangle_of(columns: Callable[[slice], Floats], length: int, width: int) -> Floats:
    """Return the R of a QR of all the rows. numpy's QR keeps the GIL, so the blocks are small."""

    def of_block(rows: slice) -> Floats:
        return qr_triangle(columns(rows).T)

    def joined(one: Floats, other: Floats) -> Floats:
        return qr_triangle(np.vstack([one, other]))

    return folded(of_block, blocks(length, 4 * width), joined)


@quietly
def condition_of(matrix: Floats) -> float:
    """Return the condition number of a symmetric matrix, once it is scaled to a unit diagonal.

    It is infinite if the sums that made the matrix left the range of a float.
    """
    sizes = np.sqrt(np.abs(np.diag(matrix)))
    if not (np.isfinite(matrix).all() and (sizes > 1e-125).all()):
        return np.inf
    values = np.abs(np.linalg.eigvalsh(np.clip(matrix / sizes / sizes[:, None], -1e99, 1e99)))
    return float(values.max() / values.min())


def _chunking(each_row: int, length: int) -> tuple[int, int]:
    """Return the rows of a chunk, and of all the whole chunks.

    Both are 0 for a product that is small enough as it is, or so wide that it is left to OpenBLAS.
    """
    if each_row * length > MOST_MULTIPLICATIONS:
        for size in CHUNK_ROWS:
            if each_row * size <= MOST_MULTIPLICATIONS:
                return size, length - length % size
    return 0, 0


def _chunked(columns: Floats, size: int, end: int) -> Floats:
    return columns[:, :end].reshape(len(columns), -1, size).swapaxes(0, 1)
