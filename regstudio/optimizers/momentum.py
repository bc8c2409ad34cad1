"""Polyak's heavy ball: v ← βv − α∇, θ ← θ + v."""

import numpy as np

from regstudio.optimizers.differentiable import Differentiable
from regstudio.optimizers.line_search import backtrack, is_defined
from regstudio.optimizers.step import Settings, Step, Steps, no_worse, proximal, step_to

BETA = 0.9
"""The share of the velocity that carries over to the next step."""


def momentum(objective: Differentiable, step: Step, settings: Settings) -> Steps:
    """Yield momentum steps. At the default rate, the velocity is reset if the loss would rise."""
    acceptable = is_defined if settings.learning_rate else no_worse
    velocity = np.zeros_like(step.point)
    while True:
        rate = settings.learning_rate or objective.modest_rate(step.point) / 2
        downhill = -rate * objective.gradient(step.point)
        plain = proximal(objective, step.point, downhill, rate)
        move = proximal(objective, step.point, BETA * velocity + downhill, rate)
        trial = step_to(objective, step.point + move)
        keeps_velocity = velocity.any() and acceptable(trial, step)
        new = trial if keeps_velocity else backtrack(objective, step, plain, acceptable)
        if not new:
            return
        velocity = new.point - step.point
        step = new
        yield step
