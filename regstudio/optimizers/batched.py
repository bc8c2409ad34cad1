"""Levenberg-Marquardt for a whole stack of starts at once, with no trace kept.

A trust region takes a singular value decomposition for each member, so this form damps the
normal equations instead. A member leaves the stack as soon as it has stopped gaining.
"""

from typing import Protocol

import numpy as np
from numpy.typing import NDArray

from regstudio.compute.stacks import solve_stack
from regstudio.optimizers.differentiable import Matrix, Vector

AFTER_A_GAIN = 0.15
AFTER_A_LOSS = 8.0
"""These two multiply a member's damping after each trial."""
TOLERANCE = 1e-7
"""A member is done when a hardly damped step changes its value by less than this share."""


class StackedFunction(Protocol):
    """A function of θ that can be evaluated for a stack, `[member, parameter]`."""

    @property
    def directions(self) -> Matrix:
        """The directions in θ that may be moved along, as columns."""

    @property
    def damped(self) -> NDArray[np.bool_]:
        """The directions that need damping. One in which the model is linear needs none."""

    def evaluate(self, theta: Matrix) -> tuple[Matrix, Vector]:
        """Return the nearest θ that are allowed, and their values, infinite where undefined."""

    def normal_equations(self, theta: Matrix) -> tuple[Matrix, Matrix]:
        """Return each member's curvature and gradient along the directions."""


def minimize_stack(
    function: StackedFunction, starts: Matrix, max_steps: int, first_damping: float
) -> tuple[Matrix, Vector]:
    """Return where each start has got to, and its value there."""
    theta, values = function.evaluate(starts)
    damping = np.full(len(theta), first_damping)
    active = np.flatnonzero(np.isfinite(values))
    for _ in range(max_steps):
        if not active.size:
            break
        with np.errstate(all="ignore"):
            curvature, gradient = function.normal_equations(theta[active])
            moves = solve_stack(curvature, -gradient, damping[active, None] * function.damped)
            trials = theta[active] + moves @ function.directions.T
            trials, trial_values = function.evaluate(trials)
            gain = (values[active] - trial_values) / np.maximum(np.abs(values[active]), 1e-300)

        is_better = gain > 0
        theta[active[is_better]] = trials[is_better]
        values[active[is_better]] = trial_values[is_better]
        damping[active] *= np.where(is_better, AFTER_A_GAIN, AFTER_A_LOSS)

        # A small gain says nothing of the minimum while the damping still holds the step back.
        change = np.abs(gain)
        is_held_back = (damping[active] > 1e-3) & (change > 1e-15 / damping[active])
        active = active[(change > TOLERANCE) | is_held_back]
    return theta, values
