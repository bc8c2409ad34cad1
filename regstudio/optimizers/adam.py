"""Adam (Kingma and Ba, 2015): momentum, divided by the running size of each slope."""

import numpy as np

from regstudio.optimizers.differentiable import Differentiable
from regstudio.optimizers.line_search import MAX_HALVINGS, backtrack, is_defined
from regstudio.optimizers.step import Settings, Step, Steps, moved, no_worse, step_to

BETA_1, BETA_2 = 0.9, 0.999


def adam(objective: Differentiable, step: Step, settings: Settings) -> Steps:
    """The default rate is as long as a step of plain descent. When the loss would rise, the
    momentum is dropped, and if that is not enough the rate is halved."""
    gradient = objective.gradient(step.point)
    rate = settings.learning_rate or _first_rate(objective, step)
    mean, square, count = np.zeros_like(gradient), np.zeros_like(gradient), 0
    while True:
        count += 1
        mean += (gradient - mean) * (1 - BETA_1) / (1 - BETA_1**count)
        square += (gradient**2 - square) * (1 - BETA_2) / (1 - BETA_2**count)
        size = np.where(square > 0, np.sqrt(square), np.inf)
        if settings.learning_rate:
            new = backtrack(objective, step, -rate * mean / size, is_defined)
        else:
            for _ in range(MAX_HALVINGS):
                if no_worse(new := step_to(objective, step.point - rate * mean / size), step):
                    break
                rate, mean = rate / 2 if np.array_equal(mean, gradient) else rate, gradient.copy()
            rate *= 1.01
        if not new or not moved(new, step) or not is_defined(new, step):
            return
        yield (step := new)
        gradient = objective.gradient(step.point)


def _first_rate(objective: Differentiable, start: Step) -> float:
    move = objective.modest_rate(start.point) * objective.gradient(start.point)
    return float(np.abs(move).max()) / 2
