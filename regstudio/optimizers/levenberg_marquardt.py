"""Levenberg-Marquardt as a trust region (Moré, 1978), which beats plain damping from afar."""

import numpy as np

from regstudio.compute.arrays import column_lengths, length_of
from regstudio.optimizers.differentiable import Differentiable, Matrix, Vector
from regstudio.optimizers.step import UNSEEN, Settings, Step, Steps, moved, step_to

LEAST_SINGULAR_VALUE = 1e-13
MAX_TRIES = 60
"""The number of trust radii that are tried for one step."""


def levenberg_marquardt(objective: Differentiable, step: Step, settings: Settings) -> Steps:
    """Yield steps that each minimize the linearized loss within a trust region."""
    matrix, vector = objective.linearized(step.point)
    scale = column_lengths(matrix)
    radius = length_of(scale * step.point) or length_of(vector)
    while True:
        scale = np.maximum(scale, column_lengths(matrix))
        model = _QuadraticModel(matrix, vector, scale)
        for _ in range(MAX_TRIES):
            move, predicted = model.best_within(radius)
            new = step_to(objective, step.point + move)
            length = length_of(move * scale)
            gain = step.loss - new.loss
            if not moved(new, step):
                return
            if predicted <= UNSEEN * abs(step.loss) and gain >= -UNSEEN * abs(step.loss):
                # The loss has run out of digits, so judge the step by how much is left after it.
                new_model = _QuadraticModel(*objective.linearized(new.point), scale)
                if new_model.remaining < model.remaining:
                    break
                gain = -1.0
            radius = _resized(radius, length, gain / predicted)
            if gain > 0:
                break
        else:
            return
        step = new
        yield step
        matrix, vector = objective.linearized(step.point)


def _resized(radius: float, length: float, gain_ratio: float) -> float:
    """Return the next trust radius, given the ratio of the actual gain to the predicted one."""
    if not gain_ratio >= 0.25:
        return length / 4
    return max(radius, 2 * length) if gain_ratio > 0.75 else radius


class _QuadraticModel:
    """The local model |Aδ + b|², held as the SVD of A with its columns scaled."""

    def __init__(self, matrix: Matrix, vector: Vector, scale: Vector) -> None:
        self._scale = np.where(scale > 0, scale, 1)
        self._frozen = ~matrix.any(axis=0)
        left, values, right = np.linalg.svd(matrix / self._scale, full_matrices=False)
        resolved = values > LEAST_SINGULAR_VALUE * values[0]
        self._values = values[resolved]
        self._axes = right[resolved]
        self._along = (vector @ left)[resolved]
        self.remaining = float(self._along @ self._along)

    def best_within(self, radius: float) -> tuple[Vector, float]:
        """Return the best move within a radius, and its predicted gain.

        The damping comes from Hebden's iteration.
        """
        damping = 0.0
        for _ in range(30):
            damped = self._values**2 + damping
            move = -self._values * self._along / damped
            length = np.float64(length_of(move))
            if not length > 1.05 * radius:
                break
            damping += (length / radius - 1) / np.sum((move / length) ** 2 / damped)
        change = self._values * move
        predicted = -float(change @ (2 * self._along + change))
        return np.where(self._frozen, 0, move @ self._axes / self._scale), predicted
