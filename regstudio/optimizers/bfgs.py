"""BFGS: Newton's method with an inverse Hessian that is learned from the gradients."""

import numpy as np

from regstudio.optimizers.differentiable import Differentiable, Matrix, Vector
from regstudio.optimizers.line_search import line_minimum
from regstudio.optimizers.step import Settings, Step, Steps


def bfgs(objective: Differentiable, step: Step, settings: Settings) -> Steps:
    """It starts afresh when a search fails, and when a bound is reached or left."""
    gradient, inverse = objective.gradient(step.point), None
    while True:
        is_fresh = inverse is None
        if inverse is None:
            inverse = np.diag(objective.modest_rate(step.point) * (gradient != 0))
        if (new := line_minimum(objective, step, -inverse @ gradient)) is None:
            if is_fresh:
                return
            inverse = None
            continue
        new_gradient = objective.gradient(new.point)
        same_bounds = np.array_equal(gradient == 0, new_gradient == 0)
        inverse = (
            _updated(inverse, new.point - step.point, new_gradient - gradient)
            if same_bounds
            else None
        )
        gradient = new_gradient
        yield (step := new)


def _updated(inverse: Matrix, move: Vector, change: Vector) -> Matrix | None:
    if not (curvature := move @ change) > 0:
        return None
    away = np.eye(len(move)) - np.outer(move, change) / curvature
    return np.asarray(away @ inverse @ away.T + np.outer(move, move) / curvature)
