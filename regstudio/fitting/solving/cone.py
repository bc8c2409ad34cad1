"""Finds a direction d that gains, gradient·d > 0, within the cone normals·d ≥ 0.

The gradient's projection on the cone is such a direction, and is 0 if there is none. It follows
from non-negative least squares (Lawson and Hanson, 1974, chapter 23), which for hundreds of dense
columns takes a small part of the time of a linear program. But it allows no tolerance in the
constraints, so the linear program decides where rounding could.
"""

import numpy as np

from regstudio.compute.arrays import Floats

TOLERANCE = 1e-10
"""The most by which a direction may violate a constraint."""
NO_DIRECTION = 1e-7
"""A projection with no entry above this is taken for 0."""
MAX_MULTIPLIERS = 1e8
"""Multipliers that add up to more than this may be balancing the gradient on rounding errors."""


def gaining_direction(gradient: Floats, normals: Floats, bounds: Floats) -> Floats:
    """Return a direction in the cone that gains, if there is one, and otherwise one that does not.

    `normals` is `[constraint, coordinate]`. `bounds` is `[coordinate, 2]`, with −1 or 0 and 0 or 1.
    """
    direction = _by_projection(gradient, normals, bounds)
    return _by_linear_program(gradient, normals, bounds) if direction is None else direction


def _by_projection(gradient: Floats, normals: Floats, bounds: Floats) -> Floats | None:
    """Return the gradient's projection, scaled to reach the bounds, or None if it is in doubt."""
    from scipy.optimize import nnls  # it takes 0.2 s to import

    axes = np.eye(len(gradient))
    normals = np.vstack([normals, axes[bounds[:, 0] == 0], -axes[bounds[:, 1] == 0]])
    try:
        multipliers, _ = nnls(normals.T, -gradient)
    except RuntimeError:  # it ran out of iterations
        return None
    if multipliers.sum() > MAX_MULTIPLIERS:
        return None
    projection = gradient + multipliers @ normals
    size = np.abs(projection).max()
    if size < NO_DIRECTION:
        return np.zeros(len(gradient))
    direction: Floats = projection / size
    return direction if (normals @ direction >= -TOLERANCE).all() else None


def _by_linear_program(gradient: Floats, normals: Floats, bounds: Floats) -> Floats:
    from scipy.optimize import linprog

    answer = linprog(
        -gradient,
        -normals,
        np.zeros(len(normals)),
        bounds=bounds.tolist(),
        options={"primal_feasibility_tolerance": TOLERANCE},
    )
    return np.zeros(len(gradient)) if answer.x is None else answer.x
