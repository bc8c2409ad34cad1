"""Least squares for a whole stack of small problems at once, by their normal equations."""

import numpy as np

from regstudio.compute.arrays import Floats, as_divisors

RIDGE = 1e-13
"""What is added to a unit diagonal, so that columns that repeat each other still have an answer."""


def solve_stack(grams: Floats, rights: Floats, damping: Floats | float = 0.0) -> Floats:
    """Solve (G + damping·diag G)·x = right for each G of `[..., column, column]`.

    A column that is zero or undefined gets 0.
    """
    scaled, sizes = _equilibrated(grams)
    np.einsum("...ii->...i", scaled)[:] = 1 + RIDGE + damping
    solutions = np.linalg.solve(scaled, (rights / sizes)[..., None])
    return np.asarray(solutions[..., 0] / sizes)


def solve_for_each(grams: Floats, rights: Floats) -> Floats:
    """Solve G·x = right for several rights to each G. They and x are `[..., right, column]`."""
    scaled, sizes = _equilibrated(grams)
    np.einsum("...ii->...i", scaled)[:] = 1 + RIDGE
    sizes = sizes[..., None, :]
    return np.asarray(np.linalg.solve(scaled, (rights / sizes).mT).mT / sizes)


def inverse_roots(grams: Floats, max_condition: float) -> Floats:
    """Return an upper triangle M with M·Mᵀ = G⁻¹, for each G of `[member, column, column]`.

    M is NaN where G is not positive definite, or is too ill-conditioned once it is scaled.
    numpy's Cholesky factorization would refuse the whole stack for one such member.
    """
    scaled, sizes = _equilibrated(grams)
    count = grams.shape[-1]
    roots = np.zeros_like(scaled)
    for column in range(count):
        done = roots[:, :column, :column]
        along = np.einsum("mij,mi->mj", done, scaled[:, :column, column])
        pivots = scaled[:, column, column] - np.einsum("mj,mj->m", along, along)
        factors = np.where(pivots * max_condition > 1, pivots, np.nan) ** -0.5
        roots[:, :column, column] = -np.einsum("mij,mj->mi", done, along) * factors[:, None]
        roots[:, column, column] = factors
    is_trusted = np.einsum("mij,mij->m", roots, roots) < max_condition
    return np.where(is_trusted[:, None, None], roots / sizes[:, :, None], np.nan)


def best_coefficients(columns: Floats, y: Floats) -> Floats:
    """Return the least-squares coefficients of `[..., column, row]` for y.

    This is the step of variable projection: a curve's linear parameters, solved for exactly at
    each trial of the others.
    """
    grams = columns @ np.swapaxes(columns, -1, -2)
    return solve_stack(grams, (columns @ y[..., None])[..., 0])


def orthonormal_columns(vectors: Floats) -> Floats:
    """Return orthonormal columns that span some vectors of any sizes, which are given as rows."""
    scaled = vectors / as_divisors(np.abs(vectors).max(axis=1))[:, None]
    left, values, _ = np.linalg.svd(np.nan_to_num(scaled.T), full_matrices=False)
    return np.asarray(left[:, values > 1e-8])


def _equilibrated(grams: Floats) -> tuple[Floats, Floats]:
    """Return the matrices scaled to a unit diagonal, and the roots of their diagonals.

    A column that is zero or undefined becomes 0, and its root infinite.
    """
    sizes = np.sqrt(np.abs(np.einsum("...ii->...i", grams)))
    sizes = np.where((sizes > 1e-150) & np.isfinite(sizes), sizes, np.inf)
    scaled = grams / sizes[..., :, None] / sizes[..., None, :]
    is_finite = np.isfinite(scaled)
    return scaled if is_finite.all() else np.where(is_finite, scaled, 0.0), sizes
