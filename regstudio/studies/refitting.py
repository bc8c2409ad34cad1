"""The objective at every place of a surface's grid, with the other parameters re-optimized."""

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.passes import in_turn
from regstudio.feedback.progress import Progress
from regstudio.fitting.objective.objective import Objective
from regstudio.optimizers.batched import NormalEquations, minimize_stack

MAX_STEPS = 40
FIRST_DAMPING = 1e-4
"""Little is needed, since each place starts from where the linearization puts its minimum."""
CHUNK_VALUES = 200_000
"""How many numbers are computed at once, so that they stay in the cache."""


class GridObjective:
    """How far the objective lies above its value at `best`. It is a `StackedFunction`.

    Of many rows only some are taken. Their own slope at `best` is taken out, so that the minimum
    stays in place.
    """

    def __init__(
        self, objective: Objective, best: Floats, directions: Floats, max_rows: int
    ) -> None:
        self.directions = directions
        self.damped = np.ones(directions.shape[1], bool)
        self._best = best
        self._few = objective
        self._factor = 1.0
        self._tilt = np.zeros(len(best))
        if objective.count > max_rows:
            places = np.random.default_rng(0).choice(objective.count, max_rows, replace=False)
            self._few = objective.take(places)
            self._factor = objective.count / max_rows
            own = self._factor * _gradient(self._few, best)
            self._tilt = np.nan_to_num(own - _gradient(objective, best))
        self._floor = self._few.terms.values(best)

    def rise(self, theta: Floats) -> Floats:
        """Return the rise at each θ of a stack. It is infinite where the model is undefined."""
        parts = in_turn(self._chunks(theta, 1))
        values = np.concatenate([self._few.terms.values(part) for part in parts])
        return self._factor * (values - self._floor) - (theta - self._best) @ self._tilt

    def lowest(self, theta: Floats, progress: Progress) -> Floats:
        """Return each θ of a stack, moved along the directions to where it is lowest."""
        ends = []
        for part in self._chunks(theta, theta.shape[1]):
            progress.report("Re-optimizing the rest")
            ends.append(minimize_stack(self, part, MAX_STEPS, FIRST_DAMPING)[0])
        return np.concatenate(ends)

    def normal_equations(self, points: Floats, members: Indices) -> NormalEquations:
        """Return each θ within the bounds, and the rise there with its derivatives."""
        theta = self._few.model.parameters.clip(points)
        evaluation = self._few.terms.evaluate(theta)
        curvature = self._factor * evaluation.curvature(self.directions)
        gradient = self._factor * evaluation.gradient(self.directions)
        gradient = np.nan_to_num(gradient - self._tilt @ self.directions)
        return NormalEquations(theta, self.rise(theta), curvature, gradient)

    def _chunks(self, theta: Floats, width: int) -> list[Floats]:
        count = 1 + len(theta) * self._few.count * width // CHUNK_VALUES
        return np.array_split(theta, min(count, len(theta)))


def _gradient(objective: Objective, theta: Floats) -> Floats:
    return objective.terms.evaluate(theta).gradient(np.eye(len(theta)))
