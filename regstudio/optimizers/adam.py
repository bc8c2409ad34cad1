"""Adam (Kingma and Ba, 2015): momentum, divided by the running size of the gradient."""

import numpy as np

from regstudio.optimizers.differentiable import Differentiable
from regstudio.optimizers.line_search import MAX_HALVINGS, backtrack, is_defined
from regstudio.optimizers.step import Settings, Step, Steps, moved, no_worse, step_to

BETA_1 = 0.9
"""The decay rate of the running mean of the gradient."""
BETA_2 = 0.999
"""The decay rate of the running mean of the squared gradient."""


def adam(objective: Differentiable, step: Step, settings: Settings) -> Steps:
    """Yield the steps of Adam.

    The default rate makes a step as long as one of plain descent. When the loss would rise, the
    momentum is dropped, and if that is not enough the rate is halved.
    """
    gradient = objective.gradient(step.point)
    rate = settings.learning_rate or _first_rate(objective, step)
    mean = np.zeros_like(gradient)
    square = np.zeros_like(gradient)
    count = 0
    while True:
        count += 1
        # These updates include the bias correction.
        mean += (gradient - mean) * (1 - BETA_1) / (1 - BETA_1**count)
        square += (gradient**2 - square) * (1 - BETA_2) / (1 - BETA_2**count)
        size = np.where(square > 0, np.sqrt(square), np.inf)
        if settings.learning_rate:
            new = backtrack(objective, step, -rate * mean / size, is_defined)
        else:
            for _ in range(MAX_HALVINGS):
                new = step_to(objective, step.point - rate * mean / size)
                if no_worse(new, step):
                    break
                if np.array_equal(mean, gradient):  # the momentum is already dropped
                    rate = rate / 2
                mean = gradient.copy()
            rate *= 1.01
        if not new or not moved(new, step) or not is_defined(new, step):
            return
        step = new
        yield step
        gradient = objective.gradient(step.point)


def _first_rate(objective: Differentiable, start: Step) -> float:
    move = objective.modest_rate(start.point) * objective.gradient(start.point)
    return float(np.abs(move).max()) / 2
