"""Backtracking along a direction."""

import numpy as np

from regstudio.optimizers.objective import Objective, Vector
from regstudio.optimizers.step import Step, no_worse, step_to

MAX_HALVINGS = 60


def backtrack(objective: Objective, start: Step, move: Vector) -> Step | None:
    """The first of `move`, half of it, a quarter and so on that does not raise the loss."""
    for _ in range(MAX_HALVINGS):
        trial = step_to(objective, start.point + move)
        if no_worse(trial, start):
            return None if np.array_equal(trial.point, start.point) else trial
        move = move / 2
    return None
