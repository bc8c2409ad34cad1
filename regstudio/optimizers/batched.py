"""Levenberg-Marquardt for a whole stack of starts at once, with no trace kept.

A trust region takes a singular value decomposition for each member, so this form damps the
normal equations instead. A member leaves the stack as soon as it has stopped gaining.
"""

from typing import NamedTuple, Protocol

import numpy as np
from numpy.typing import NDArray

from regstudio.compute.quiet import quietly
from regstudio.compute.stacks import solve_stack
from regstudio.optimizers.differentiable import Matrix, Vector

AFTER_A_GAIN = 0.15
AFTER_A_LOSS = 8.0
"""What a member's damping is multiplied by after a trial that gains, and after one that loses."""


class NormalEquations(NamedTuple):
    """A function's values at a stack of points, with its derivatives along its directions."""

    points: Matrix
    """The nearest points to those asked for that are allowed."""
    values: Vector
    """The values, which are infinite where the function is undefined."""
    curvature: Matrix
    gradient: Matrix


class StackedFunction(Protocol):
    """A function for each member of a stack, whose points are `[member, coordinate]`."""

    @property
    def directions(self) -> Matrix:
        """The directions that may be moved along, as columns."""

    @property
    def damped(self) -> NDArray[np.bool_]:
        """The directions that need damping. One in which the model is linear needs none."""

    def normal_equations(self, points: Matrix, members: NDArray[np.intp]) -> NormalEquations:
        """Evaluate some of the members, which are given in rising order, each at its point."""


@quietly
def minimize_stack(
    function: StackedFunction,
    starts: Matrix,
    max_steps: int,
    first_damping: float,
    tolerance: float = 1e-7,
) -> tuple[Matrix, Vector]:
    """Return where each start has got to, and its value there.

    A member is done when a hardly damped step changes its value by less than the share `tolerance`.
    """
    best = function.normal_equations(starts, np.arange(len(starts)))
    damping = np.full(len(starts), first_damping)
    active = np.flatnonzero(np.isfinite(best.values))
    for _ in range(max_steps):
        if not active.size:
            break
        dampings = damping[active, None] * function.damped
        moves = solve_stack(best.curvature[active], -best.gradient[active], dampings)
        points = best.points[active] + moves @ function.directions.T
        trial = function.normal_equations(points, active)
        values = best.values[active]
        gain = (values - trial.values) / np.maximum(np.abs(values), 1e-300)

        is_better = gain > 0
        improved = active[is_better]
        for kept, tried in zip(best, trial, strict=True):
            kept[improved] = tried[is_better]
        damping[active] *= np.where(is_better, AFTER_A_GAIN, AFTER_A_LOSS)

        # A small gain says nothing of the minimum while the damping still holds the step back.
        change = np.abs(gain)
        is_held_back = (damping[active] > 1e-3) & (change > 1e-15 / damping[active])
        active = active[(change > tolerance) | is_held_back]
    return best.points, best.values
