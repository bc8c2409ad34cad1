"""Newton's method: θ ← θ − H⁻¹∇, made safe where the loss is not convex."""

import math
from contextlib import suppress

import numpy as np

from regstudio.compute.arrays import all_finite, as_divisors
from regstudio.compute.large_matrices import Cholesky
from regstudio.optimizers.differentiable import Differentiable, Matrix, Vector
from regstudio.optimizers.l1 import DAMPING
from regstudio.optimizers.line_search import backtrack
from regstudio.optimizers.step import UNSEEN, Settings, Step, Steps, no_worse

MIN_CURVATURE = 1e-10
"""The floor on the eigenvalues of the Hessian, once it is scaled to a unit diagonal."""


def newton(objective: Differentiable, step: Step, settings: Settings) -> Steps:
    """Yield Newton steps, with backtracking.

    Once the loss has run out of digits, it goes on for as long as the predicted gain shrinks.
    Under a lasso, a step goes to the minimum of the quadratic and the lasso's part together.
    """
    previous = math.inf
    while True:
        gradient = objective.gradient(step.point)
        hessian = objective.hessian(step.point)
        if (l1_part := objective.l1_part(step.point)) and all_finite(hessian):
            move = l1_part.minimum(step.point, gradient, convex(hessian)) - step.point
            predicted = -(float(move @ gradient) + l1_part.change(step.point, move)) / 2
        else:
            move = _downhill(hessian, gradient)
            predicted = -float(move @ gradient) / 2
        is_unseen = predicted <= UNSEEN * abs(step.loss)
        move = objective.allowed(step.point, move)
        new = backtrack(objective, step, move, _hardly_worse if is_unseen else no_worse)
        if new is None or (is_unseen and predicted >= previous):
            return
        previous = predicted
        step = new
        yield step


def convex(hessian: Matrix) -> Matrix:
    """Return a Hessian with any negative curvature taken as positive."""
    scale = as_divisors(np.sqrt(np.abs(hessian.diagonal())))
    scaled = hessian / np.outer(scale, scale)
    with suppress(np.linalg.LinAlgError):
        np.linalg.cholesky(scaled + DAMPING * np.eye(len(scale)))
        return hessian
    curvatures, axes = np.linalg.eigh(scaled)
    root = axes * np.sqrt(np.abs(curvatures)) * scale[:, None] * hessian.any(axis=1, keepdims=True)
    return np.asarray(root @ root.T)


def _hardly_worse(new: Step, old: Step) -> bool:
    return new.loss <= old.loss + UNSEEN * abs(old.loss)


def _downhill(hessian: Matrix, gradient: Vector) -> Vector:
    """Return the Newton move, with negative curvature taken as positive.

    See Nocedal and Wright, section 3.4.
    """
    if not all_finite(hessian):
        return np.zeros_like(gradient)
    if factor := Cholesky.of_large(hessian, np.flatnonzero(hessian.any(axis=0)), MIN_CURVATURE):
        return -factor.solve(gradient)
    scale = as_divisors(np.sqrt(np.abs(hessian.diagonal())))
    curvatures, axes = np.linalg.eigh(hessian / np.outer(scale, scale))
    along_axes = axes.T @ (gradient / scale) / np.maximum(np.abs(curvatures), MIN_CURVATURE)
    return np.where(hessian.any(axis=0), -(axes @ along_axes) / scale, 0)
