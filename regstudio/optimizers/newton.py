"""Newton's method: θ ← θ − H⁻¹∇, made safe where the loss is not convex."""

import math

import numpy as np

from regstudio.optimizers.differentiable import Differentiable, Matrix, Vector
from regstudio.optimizers.line_search import backtrack
from regstudio.optimizers.step import UNSEEN, Settings, Step, Steps, no_worse

LEAST_CURVATURE = 1e-10


def newton(objective: Differentiable, step: Step, settings: Settings) -> Steps:
    """Once the loss has run out of digits, it goes on for as long as the promised gain shrinks."""
    before = math.inf
    while True:
        gradient = objective.gradient(step.point)
        move = _downhill(objective.hessian(step.point), gradient)
        promised = -float(move @ gradient) / 2
        is_unseen = promised <= UNSEEN * abs(step.loss)
        new = backtrack(objective, step, move, _hardly_worse if is_unseen else no_worse)
        if new is None or (is_unseen and promised >= before):
            return
        before = promised
        yield (step := new)


def _hardly_worse(new: Step, old: Step) -> bool:
    return new.loss <= old.loss + UNSEEN * abs(old.loss)


def _downhill(hessian: Matrix, gradient: Vector) -> Vector:
    """Negative curvature is taken as positive (Nocedal and Wright, section 3.4)."""
    if not np.isfinite(hessian).all():
        return np.zeros_like(gradient)
    scale = np.sqrt(np.abs(np.diag(hessian)))
    scale[scale == 0] = 1
    curvatures, axes = np.linalg.eigh(hessian / np.outer(scale, scale))
    along_axes = axes.T @ (gradient / scale) / np.maximum(np.abs(curvatures), LEAST_CURVATURE)
    return np.where(hessian.any(axis=0), -(axes @ along_axes) / scale, 0)
