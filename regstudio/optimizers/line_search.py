"""Searches along a direction."""

import math
from collections.abc import Callable

from regstudio.optimizers.differentiable import Differentiable, Vector
from regstudio.optimizers.step import Step, moved, no_worse, step_to

MAX_HALVINGS = 60
MAX_SECANTS = 8
FLAT_ENOUGH = 0.1
"""A search ends when the slope along the line has fallen to this share of its first value."""


def is_defined(new: Step, old: Step) -> bool:
    """Say whether the new loss is finite. It takes `old` so that it can stand in for `no_worse`."""
    return math.isfinite(new.loss)


def backtrack(
    objective: Differentiable,
    start: Step,
    move: Vector,
    acceptable: Callable[[Step, Step], bool] = no_worse,
) -> Step | None:
    """Return the first acceptable step of `move`, half of it, a quarter and so on, or None."""
    for _ in range(MAX_HALVINGS):
        trial = step_to(objective, start.point + move)
        if acceptable(trial, start):
            return trial if moved(trial, start) else None
        move = move / 2
    return None


def line_minimum(objective: Differentiable, start: Step, move: Vector) -> Step | None:
    """Return a step near the lowest point along `move`, or None if there is no way down.

    It uses secants on the slope, which keeps its digits after the loss has lost them.
    """
    first_slope = float(objective.gradient(start.point) @ move)
    best = None
    length = 0.0
    slope = first_slope
    trial_length = 1.0
    for _ in range(MAX_SECANTS):
        trial = step_to(objective, start.point + trial_length * move)
        if not no_worse(trial, best or start):
            trial_length = length + (trial_length - length) / 4
            continue
        best = trial
        new_slope = float(objective.gradient(trial.point) @ move)
        if abs(new_slope) <= FLAT_ENOUGH * abs(first_slope):
            break
        curvature = (new_slope - slope) / (trial_length - length)
        secant_root = trial_length - new_slope / curvature if curvature > 0 else math.inf
        length = trial_length
        slope = new_slope
        trial_length = min(secant_root, 10 * trial_length)
        if trial_length == length:
            break
    return best if best and moved(best, start) else backtrack(objective, start, move)
