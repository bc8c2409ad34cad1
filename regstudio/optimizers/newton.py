"""Newton's method: θ ← θ − H⁻¹∇, made safe where the loss is not convex."""

import numpy as np

from regstudio.optimizers.line_search import backtrack
from regstudio.optimizers.objective import Matrix, Objective, Vector
from regstudio.optimizers.step import Settings, Step, Steps

LEAST_CURVATURE = 1e-10


def newton(objective: Objective, start: Step, settings: Settings) -> Steps:
    step: Step | None = start
    while step:
        move = _downhill(objective.hessian(step.point), objective.gradient(step.point))
        if step := backtrack(objective, step, move):
            yield step


def _downhill(hessian: Matrix, gradient: Vector) -> Vector:
    """Negative curvature is taken as positive (Nocedal and Wright, section 3.4)."""
    if not np.isfinite(hessian).all():
        return np.zeros_like(gradient)
    scale = np.sqrt(np.abs(np.diag(hessian)))
    scale[scale == 0] = 1
    curvatures, axes = np.linalg.eigh(hessian / np.outer(scale, scale))
    along_axes = axes.T @ (gradient / scale) / np.maximum(np.abs(curvatures), LEAST_CURVATURE)
    return np.where(hessian.any(axis=0), -(axes @ along_axes) / scale, 0)
