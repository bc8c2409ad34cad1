"""Mini-batch SGD. The batch grows until it holds every row, so the noise dies away without the
rate having to (Smith et al., 2018)."""

import numpy as np

from regstudio.optimizers.differentiable import Differentiable
from regstudio.optimizers.gradient_descent import descent, gradient_descent
from regstudio.optimizers.line_search import backtrack, is_defined
from regstudio.optimizers.step import Settings, Step, Steps, proximal

MAX_FIRST_BATCH = 32
GROWTH = 1.03
"""The factor by which the batch grows at each step."""


def stochastic_gradient(objective: Differentiable, step: Step, settings: Settings) -> Steps:
    """Yield steps on growing random batches, and then on all the rows."""
    random = np.random.default_rng(settings.seed)
    size = float(np.clip(objective.count / 8, 1, MAX_FIRST_BATCH))
    ceiling = step.loss

    def acceptable(new: Step, old: Step) -> bool:
        return is_defined(new, old) if settings.learning_rate else new.loss <= ceiling

    while size < objective.count:
        rows = random.choice(objective.count, int(size), replace=False)
        rate = settings.learning_rate or objective.modest_rate(step.point)
        move = proximal(
            objective, step.point, -rate * objective.batch_gradient(step.point, rows), rate
        )
        step = backtrack(objective, step, move, acceptable) or step
        yield step
        size *= GROWTH
    while settings.learning_rate:
        move = descent(objective, step.point, settings.learning_rate)
        new = backtrack(objective, step, move, is_defined)
        if not new:
            return
        step = new
        yield step
    yield from gradient_descent(objective, step, settings)
