"""Levenberg-Marquardt as a trust region (Moré, 1978), which beats plain damping from afar."""

import numpy as np

from regstudio.optimizers.differentiable import Differentiable, Matrix, Vector
from regstudio.optimizers.step import UNSEEN, Settings, Step, Steps, moved, step_to

LEAST_SINGULAR_VALUE = 1e-13
MAX_TRIES = 60


def levenberg_marquardt(objective: Differentiable, step: Step, settings: Settings) -> Steps:
    matrix, vector = objective.linearized(step.point)
    scale = np.linalg.norm(matrix, axis=0)
    radius = float(np.linalg.norm(scale * step.point) or np.linalg.norm(vector))
    while True:
        scale = np.maximum(scale, np.linalg.norm(matrix, axis=0))
        model = _Model(matrix, vector, scale)
        for _ in range(MAX_TRIES):
            move, promised = model.best_within(radius)
            new = step_to(objective, step.point + move)
            length, gain = float(np.linalg.norm(move * scale)), step.loss - new.loss
            if not moved(new, step):
                return
            if promised <= UNSEEN * abs(step.loss) and gain >= -UNSEEN * abs(step.loss):
                # The loss has run out of digits, so judge the step by how much is left after it.
                if _Model(*objective.linearized(new.point), scale).remaining < model.remaining:
                    break
                gain = -1.0
            radius = _resized(radius, length, gain / promised)
            if gain > 0:
                break
        else:
            return
        yield (step := new)
        matrix, vector = objective.linearized(step.point)


def _resized(radius: float, length: float, kept_promise: float) -> float:
    if not kept_promise >= 0.25:
        return length / 4
    return max(radius, 2 * length) if kept_promise > 0.75 else radius


class _Model:
    """|Aδ + b|², through the singular values of A with its columns scaled."""

    def __init__(self, matrix: Matrix, vector: Vector, scale: Vector) -> None:
        self._scale = np.where(scale > 0, scale, 1)
        self._frozen = ~matrix.any(axis=0)
        left, values, right = np.linalg.svd(matrix / self._scale, full_matrices=False)
        seen = values > LEAST_SINGULAR_VALUE * values[0]
        self._values, self._axes, self._along = values[seen], right[seen], (vector @ left)[seen]
        self.remaining = float(self._along @ self._along)

    def best_within(self, radius: float) -> tuple[Vector, float]:
        """The move, and the gain that it promises. The damping comes from Hebden's iteration."""
        damping = 0.0
        for _ in range(30):
            stiffness = self._values**2 + damping
            move = -self._values * self._along / stiffness
            length = np.linalg.norm(move)
            if not length > 1.05 * radius:
                break
            damping += (length / radius - 1) / np.sum((move / length) ** 2 / stiffness)
        change = self._values * move
        promised = -float(change @ (2 * self._along + change))
        return np.where(self._frozen, 0, move @ self._axes / self._scale), promised
