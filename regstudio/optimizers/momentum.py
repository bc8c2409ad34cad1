"""Polyak's heavy ball: v ← βv − α∇, θ ← θ + v."""

import numpy as np

from regstudio.optimizers.differentiable import Differentiable
from regstudio.optimizers.line_search import backtrack, is_defined
from regstudio.optimizers.step import Settings, Step, Steps, no_worse, step_to

BETA = 0.9


def momentum(objective: Differentiable, step: Step, settings: Settings) -> Steps:
    """With the default rate, the ball stops dead whenever the loss would rise."""
    acceptable = is_defined if settings.learning_rate else no_worse
    velocity = np.zeros_like(step.point)
    while True:
        rate = settings.learning_rate or objective.modest_rate(step.point) / 2
        push = -rate * objective.gradient(step.point)
        rolled = step_to(objective, step.point + BETA * velocity + push)
        is_rolling = velocity.any() and acceptable(rolled, step)
        if not (new := rolled if is_rolling else backtrack(objective, step, push, acceptable)):
            return
        velocity = new.point - step.point
        yield (step := new)
