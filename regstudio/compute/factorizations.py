"""The factorizations that each step of a fit takes.

For a small matrix, numpy spends several times as long on its checks as LAPACK does on the work, so
LAPACK is called directly. A large one is left to numpy, whose threads the products already use.
"""

import math
from functools import cache, lru_cache
from types import ModuleType

import numpy as np

from regstudio.compute.arrays import Floats, Mask

SMALL = 4096
"""The most entries of a matrix that counts as small."""


def qr_triangle(matrix: Floats) -> Floats:
    """Return the R of a QR factorization."""
    is_small = 0 < matrix.size <= SMALL
    packed = _lapack().dgeqrf(matrix)[0] if is_small else np.linalg.qr(matrix, mode="raw")[0].T
    top: Floats = packed[: matrix.shape[1]].copy()
    top[_below_diagonal(*top.shape)] = 0.0
    return top


def thin_svd(matrix: Floats) -> tuple[Floats, Floats, Floats]:
    """Return U, the singular values in falling order, and Vᵀ."""
    if 0 < matrix.size <= SMALL:
        left, values, right, has_failed = _lapack().dgesdd(matrix, full_matrices=False)
        if not has_failed:
            return left, values, right
    return np.linalg.svd(matrix, full_matrices=False)


def absolute_determinant(matrix: Floats) -> float:
    """Return the absolute value of a square matrix's determinant."""
    if 0 < matrix.size <= SMALL:
        return abs(float(math.prod(_lapack().dgetrf(matrix)[0].diagonal().tolist())))
    return abs(float(np.linalg.det(matrix)))


def regular_solution(columns: Floats, right: Floats, least: float) -> Floats | None:
    """Solve a small square system whose columns are no longer than 1.

    Return None for any other shape, or unless every singular value is plainly above `least`.
    """
    if len(columns) != columns.shape[1] or not 0 < columns.size <= SMALL:
        return None
    factors, _, solution, _ = _lapack().dgesv(columns, right)
    # All but the least singular value of such a matrix multiply to less than 2.
    return solution if abs(math.prod(factors.diagonal().tolist())) > 2 * least else None


@cache
def _lapack() -> ModuleType:
    from scipy.linalg import lapack  # it takes 40 ms, which a fit in closed form need not spend

    return lapack


@lru_cache(maxsize=8)
def _below_diagonal(rows: int, columns: int) -> Mask:
    return np.tri(rows, columns, -1, bool)
