"""Levenberg-Marquardt as a trust region (Moré, 1978), which beats plain damping from afar."""

import numpy as np

from regstudio.compute.arrays import as_divisors, column_lengths, length_of
from regstudio.compute.factorizations import regular_solution, thin_svd
from regstudio.compute.passes import lazy
from regstudio.optimizers.differentiable import Differentiable, Matrix, Vector
from regstudio.optimizers.step import UNSEEN, Settings, Step, Steps, moved, step_to

LEAST_SINGULAR_VALUE = 1e-13
SLACK = 1.05
"""A move may be this many times as long as the trust radius."""
MAX_TRIES = 60
"""The number of trust radii that are tried for one step."""


def levenberg_marquardt(objective: Differentiable, step: Step, settings: Settings) -> Steps:
    """Yield steps that each minimize the linearized loss within a trust region.

    Near the minimum the loss runs out of digits. A step is then judged by the gain that the
    linearization still predicts after it, and an extrapolation of the last two is tried first.
    """
    matrix, vector = objective.linearized(step.point)
    model = _QuadraticModel(step.point, matrix, vector)
    radius = length_of(model.scale * step.point) or length_of(vector)
    earlier = None  # the model before the latest step, if the loss could not judge that
    while True:
        if earlier and (ahead := _extrapolated_step(objective, step, model, earlier, radius)):
            earlier = model
            step, model = ahead
            yield step
            continue
        rounding = UNSEEN * abs(step.loss)
        for _ in range(MAX_TRIES):
            move, predicted = model.best_within(radius)
            new = step_to(objective, step.point + objective.allowed(step.point, move))
            new_model = None
            gain = step.loss - new.loss
            if not moved(new, step):
                return
            if predicted <= rounding and gain >= -rounding:
                new_model = model.at(new.point, objective)
                if new_model.remaining < model.remaining:
                    radius = max(radius, 2 * length_of(move * model.scale))
                    break
                gain = -1.0
            radius = _resized(radius, length_of(move * model.scale), gain / predicted)
            if gain > 0:
                break
        else:
            return
        step = new
        yield step
        earlier = model if new_model else None
        model = new_model or model.at(step.point, objective)


def _extrapolated_step(
    objective: Differentiable,
    step: Step,
    model: "_QuadraticModel",
    earlier: "_QuadraticModel",
    radius: float,
) -> tuple[Step, "_QuadraticModel"] | None:
    """Return a step to where the last two moves are heading, and its model, if that is a gain."""
    move = model.extrapolated(earlier)
    if move is None or not length_of(move * model.scale) <= radius:
        return None
    new = step_to(objective, step.point + objective.allowed(step.point, move))
    if not new.loss <= step.loss + UNSEEN * abs(step.loss):
        return None
    new_model = model.at(new.point, objective)
    return (new, new_model) if new_model.remaining < model.remaining else None


def _resized(radius: float, length: float, gain_ratio: float) -> float:
    """Return the next trust radius, given the ratio of the actual gain to the predicted one."""
    if not gain_ratio >= 0.25:
        return length / 4
    return max(radius, 2 * length) if gain_ratio > 0.75 else radius


class _QuadraticModel:
    """The model |Aδ + b|² of a move δ from a point, with the columns of A scaled."""

    def __init__(
        self, point: Vector, matrix: Matrix, vector: Vector, earlier_scale: Vector | float = 0.0
    ) -> None:
        self._point = point
        self.scale = np.maximum(earlier_scale, column_lengths(matrix))
        """The greatest length that each column has had in the run."""
        self._divisors = as_divisors(self.scale)
        self._columns = matrix / self._divisors
        self._vector = vector
        self._undamped = regular_solution(self._columns, -vector, LEAST_SINGULAR_VALUE)
        """The Gauss-Newton move, where it can be had without the SVD."""

    def at(self, point: Vector, objective: Differentiable) -> "_QuadraticModel":
        """Return the model at another point. No column's scale is less than it is in this one."""
        return _QuadraticModel(point, *objective.linearized(point), self.scale)

    @property
    def remaining(self) -> float:
        """The gain that the model predicts at its minimum."""
        along = self._diagonalized.along if self._undamped is None else self._vector
        return float(along.dot(along))

    def best_within(self, radius: float) -> tuple[Vector, float]:
        """Return the best move whose scaled length is within a radius, and its predicted gain."""
        if self._undamped is not None and length_of(self._undamped) <= SLACK * radius:
            return self._undamped / self._divisors, self.remaining
        move, gain = self._diagonalized.best_within(radius)
        return move / self._divisors, gain

    def extrapolated(self, earlier: "_QuadraticModel") -> Vector | None:
        """Return a move to where the Gauss-Newton moves are heading, if both models have one.

        Near the minimum each move is a constant multiple of the last, and with large residuals the
        multiple is near 1. This is the secant method on the last two (Anderson acceleration).
        """
        if self._undamped is None or earlier._undamped is None:
            return None
        move = self._undamped / self._divisors
        change = move - earlier._undamped / earlier._divisors
        seen_change = self._columns.dot(change * self._divisors)
        share = -self._vector.dot(seen_change) / seen_change.dot(seen_change)
        return np.asarray(move - share * (self._point - earlier._point + change))

    @lazy
    def _diagonalized(self) -> "_DiagonalModel":
        return _DiagonalModel(self._columns, self._vector)


class _DiagonalModel:
    """The model |Aδ + b|² along the singular vectors of A, where any damping is quick to try."""

    def __init__(self, matrix: Matrix, vector: Vector) -> None:
        left, values, right = thin_svd(matrix)
        self._values = values
        self._axes = right
        self.along = vector.dot(left)
        """The part of b along each singular vector."""
        least = LEAST_SINGULAR_VALUE * values[0]
        if not values[-1] > least or len(values) < matrix.shape[1]:
            is_seen = values > least
            self._values = values[is_seen]
            self.along = self.along[is_seen]
            # Rounding must not move a coordinate that has no effect.
            self._axes = np.where(matrix.any(axis=0), right[is_seen], 0.0)

    def best_within(self, radius: float) -> tuple[Vector, float]:
        """Return the best move within a radius, and its predicted gain.

        The damping comes from Hebden's iteration.
        """
        move = -self.along / self._values
        if not length_of(move) > SLACK * radius:
            return move.dot(self._axes), float(self.along.dot(self.along))
        damping = 0.0
        damped = squares = self._values**2
        downhill = -self._values * self.along
        for _ in range(30):
            move = downhill / damped
            length = np.float64(length_of(move))
            if not length > SLACK * radius:
                break
            damping += (length / radius - 1) / ((move / length) ** 2 / damped).sum()
            damped = squares + damping
        change = self._values * move
        return move.dot(self._axes), -float(change.dot(2 * self.along + change))
