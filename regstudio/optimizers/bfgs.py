"""BFGS: Newton's method with an inverse Hessian that is learned from the gradients."""

import numpy as np

from regstudio.optimizers.differentiable import Differentiable, Matrix, Vector
from regstudio.optimizers.line_search import line_minimum
from regstudio.optimizers.step import Settings, Step, Steps


def bfgs(objective: Differentiable, step: Step, settings: Settings) -> Steps:
    """Yield the steps of BFGS, which restarts when a search fails or a bound is reached or left."""
    gradient = objective.gradient(step.point)
    inverse = None
    while True:
        is_fresh = inverse is None
        if inverse is None:
            inverse = np.diag(objective.modest_rate(step.point) * (gradient != 0))
        new = line_minimum(objective, step, -inverse @ gradient)
        if new is None:
            if is_fresh:
                return
            inverse = None
            continue
        new_gradient = objective.gradient(new.point)
        same_bounds = np.array_equal(gradient == 0, new_gradient == 0)
        if same_bounds:
            inverse = _updated(inverse, new.point - step.point, new_gradient - gradient)
        else:
            inverse = None
        gradient = new_gradient
        step = new
        yield step


def _updated(inverse: Matrix, move: Vector, change: Vector) -> Matrix | None:
    """Return the BFGS update of the inverse Hessian, or None if the curvature is not positive."""
    curvature = move @ change
    if not curvature > 0:
        return None
    # (I − ρ s yᵀ) H (I − ρ y sᵀ) + ρ s sᵀ, with each factor applied as a change of rank one.
    scaled = move / curvature
    inverse = inverse - np.outer(scaled, change @ inverse)
    return np.asarray(inverse + np.outer(move - inverse @ change, scaled))
