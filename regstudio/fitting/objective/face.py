"""Constraints that hold a combination of the parameters, where a bound holds only one.

Two tied parameters are such a constraint, and so is a row on the edge of its likelihood. Those
that the gradient presses against leave a face along which the point can still move. The derivatives
that an optimizer sees are those within the face, so it needs to know of no constraint.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from regstudio.compute.arrays import Floats, Mask, as_divisors

INDEPENDENT = 1e-9
"""The least singular value at which unit normals still count as different constraints."""


@dataclass(frozen=True, eq=False)
class Face:
    """The constraints that a point presses against."""

    held: Mask
    """The coordinates that cannot move."""
    normals: Floats
    """The gradient in θ of each other constraint that binds, as `[constraint, parameter]`."""
    across: Floats
    """Orthonormal rows that span the moves of the point that those constraints forbid."""

    @classmethod
    def of(
        cls, normals: Floats, basis: Floats, gradient: Floats, held: Mask, inward: Floats
    ) -> Self:
        """Find which of the constraints that a point touches have a positive Lagrange multiplier.

        `basis` is ∂θ/∂point. `held` is the coordinates that can never move. `inward` is 1 for a
        coordinate on its lower bound, −1 for one on its upper bound, and otherwise 0.
        """
        from scipy.optimize import nnls  # it takes 0.2 s to import

        normals = np.unique(normals, axis=0)
        own = _unit_rows(normals @ basis * ~held)
        every = np.vstack([own, np.diag(inward * ~held)])
        multipliers, _ = nnls(every.T, np.nan_to_num(gradient * ~held), maxiter=30 * len(every))
        binds = multipliers[: len(own)] > 0
        held = held | (multipliers[len(own) :] > 0)
        return cls(held, normals[binds], orthonormal_rows(own[binds] * ~held))

    def along(self, values: Floats) -> Floats:
        """Return a gradient, or each row of a matrix, without its part across the face."""
        return np.asarray(values - values @ self.across.T @ self.across)

    def hessian_along(self, hessian: Floats) -> Floats:
        """Return a Hessian whose Newton steps stay in the face.

        Across the face it has a curvature of the size of the function's own, and no coupling.
        """
        walls = self.across * np.sqrt(self.across**2 @ np.abs(hessian.diagonal()))[:, None]
        return np.asarray(self.along(self.along(hessian).T) + walls.T @ walls)


def shortest_move(normals: Floats, least: Floats) -> Floats | None:
    """Return the shortest δ with normals·δ ≥ least, or None if there is none.

    This is least distance programming (Lawson and Hanson, 1974, chapter 23).
    """
    from scipy.optimize import nnls

    lengths = np.linalg.norm(normals, axis=1)
    matters = (lengths > 0) & np.isfinite(lengths) & np.isfinite(least)
    distances = least[matters] / lengths[matters]
    scale = distances.max(initial=0)
    if not 0 < scale < np.inf:
        return None
    matrix = np.vstack([_unit_rows(normals[matters]).T, np.maximum(distances / scale, -1e8)])
    target = np.eye(len(matrix))[-1]
    residual = matrix @ nnls(matrix, target, maxiter=30 * matrix.shape[1])[0] - target
    return np.asarray(-scale * residual[:-1] / residual[-1]) if residual[-1] < -1e-14 else None


def orthonormal_rows(rows: Floats) -> Floats:
    """Return orthonormal rows that span the same space."""
    if not len(rows):
        return rows
    _, values, right = np.linalg.svd(_unit_rows(rows), full_matrices=False)
    return np.asarray(right[values > INDEPENDENT] * rows.any(axis=0))


def _unit_rows(rows: Floats) -> Floats:
    return np.asarray(rows / as_divisors(np.linalg.norm(rows, axis=1))[:, None])
