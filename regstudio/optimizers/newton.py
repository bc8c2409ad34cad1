"""Newton's method: θ ← θ − H⁻¹∇, made safe where the loss is not convex."""

import math

import numpy as np

from regstudio.compute.arrays import all_finite, as_divisors
from regstudio.optimizers.differentiable import Differentiable, Matrix, Vector
from regstudio.optimizers.line_search import backtrack
from regstudio.optimizers.step import UNSEEN, Settings, Step, Steps, no_worse

MIN_CURVATURE = 1e-10
"""The floor on the eigenvalues of the Hessian, once it is scaled to a unit diagonal."""


def newton(objective: Differentiable, step: Step, settings: Settings) -> Steps:
    """Yield Newton steps, with backtracking.

    Once the loss has run out of digits, it goes on for as long as the predicted gain shrinks.
    """
    previous = math.inf
    while True:
        gradient = objective.gradient(step.point)
        move = _downhill(objective.hessian(step.point), gradient)
        predicted = -float(move @ gradient) / 2
        is_unseen = predicted <= UNSEEN * abs(step.loss)
        move = objective.allowed(step.point, move)
        new = backtrack(objective, step, move, _hardly_worse if is_unseen else no_worse)
        if new is None or (is_unseen and predicted >= previous):
            return
        previous = predicted
        step = new
        yield step


def _hardly_worse(new: Step, old: Step) -> bool:
    return new.loss <= old.loss + UNSEEN * abs(old.loss)


def _downhill(hessian: Matrix, gradient: Vector) -> Vector:
    """Return the Newton move, with negative curvature taken as positive.

    See Nocedal and Wright, section 3.4.
    """
    if not all_finite(hessian):
        return np.zeros_like(gradient)
    scale = as_divisors(np.sqrt(np.abs(hessian.diagonal())))
    curvatures, axes = np.linalg.eigh(hessian / np.outer(scale, scale))
    along_axes = axes.T @ (gradient / scale) / np.maximum(np.abs(curvatures), MIN_CURVATURE)
    return np.where(hessian.any(axis=0), -(axes @ along_axes) / scale, 0)
