"""Searches along a direction."""

import math
from collections.abc import Callable

from regstudio.optimizers.differentiable import Differentiable, Vector
from regstudio.optimizers.step import Step, moved, no_worse, step_to

MAX_HALVINGS = 60
MAX_SECANTS = 8
FLAT_ENOUGH = 0.1


def is_defined(new: Step, old: Step) -> bool:
    return math.isfinite(new.loss)


def backtrack(
    objective: Differentiable,
    start: Step,
    move: Vector,
    acceptable: Callable[[Step, Step], bool] = no_worse,
) -> Step | None:
    """The first of `move`, half of it, a quarter and so on that is acceptable."""
    for _ in range(MAX_HALVINGS):
        trial = step_to(objective, start.point + move)
        if acceptable(trial, start):
            return trial if moved(trial, start) else None
        move = move / 2
    return None


def line_minimum(objective: Differentiable, start: Step, move: Vector) -> Step | None:
    """Near the lowest point along `move`, by secants on the slope, which keeps its digits after
    the loss has lost them."""
    first = float(objective.gradient(start.point) @ move)
    best, length, slope, trying = None, 0.0, first, 1.0
    for _ in range(MAX_SECANTS):
        trial = step_to(objective, start.point + trying * move)
        if not no_worse(trial, best or start):
            trying = length + (trying - length) / 4
            continue
        best, new_slope = trial, float(objective.gradient(trial.point) @ move)
        if abs(new_slope) <= FLAT_ENOUGH * abs(first):
            break
        rise = (new_slope - slope) / (trying - length)
        aim = trying - new_slope / rise if rise > 0 else math.inf
        length, slope, trying = trying, new_slope, min(aim, 10 * trying)
        if trying == length:
            break
    return best if best and moved(best, start) else backtrack(objective, start, move)
