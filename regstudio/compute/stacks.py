"""Least squares for a whole stack of small problems at once, by their normal equations."""

import numpy as np

from regstudio.compute.arrays import Floats

RIDGE = 1e-13
"""What is added to a unit diagonal, so that columns that repeat each other still have an answer."""


def solve_stack(grams: Floats, rights: Floats, damping: Floats | float = 0.0) -> Floats:
    """Solve (G + damping·diag G)·x = right for each G of `[..., column, column]`.

    A column that is zero or undefined gets 0.
    """
    sizes = np.sqrt(np.abs(np.einsum("...ii->...i", grams)))
    sizes = np.where((sizes > 1e-150) & np.isfinite(sizes), sizes, np.inf)
    scaled = np.nan_to_num(grams / sizes[..., :, None] / sizes[..., None, :], posinf=0, neginf=0)
    np.einsum("...ii->...i", scaled)[:] = 1 + RIDGE + damping
    solutions = np.linalg.solve(scaled, (rights / sizes)[..., None])
    return np.asarray(solutions[..., 0] / sizes)


def best_coefficients(columns: Floats, y: Floats) -> Floats:
    """Return the least-squares coefficients of `[..., column, row]` for y.

    This is the step of variable projection: a curve's linear parameters, solved for exactly at
    each trial of the others.
    """
    grams = columns @ np.swapaxes(columns, -1, -2)
    return solve_stack(grams, (columns @ y[..., None])[..., 0])
