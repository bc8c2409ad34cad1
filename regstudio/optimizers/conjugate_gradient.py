"""Nonlinear conjugate gradient, in Polak and Ribière's form."""

import numpy as np

from regstudio.optimizers.differentiable import Differentiable
from regstudio.optimizers.line_search import line_minimum
from regstudio.optimizers.step import Settings, Step, Steps


def conjugate_gradient(objective: Differentiable, step: Step, settings: Settings) -> Steps:
    """Yield conjugate gradient steps, and restart when the direction is not downhill."""
    gradient = objective.gradient(step.point)
    scaled = objective.modest_rate(step.point) * gradient
    direction = -scaled
    while True:
        new = line_minimum(objective, step, direction) or line_minimum(objective, step, -scaled)
        if new is None:
            return
        step = new
        yield step
        old_gradient = gradient
        old_size = gradient @ scaled
        gradient = objective.gradient(step.point)
        scaled = objective.modest_rate(step.point) * gradient
        beta = max(0.0, float(scaled @ (gradient - old_gradient) / old_size))
        direction = np.where(gradient == 0, 0, beta * direction - scaled)
        if not direction @ gradient < 0:
            direction = -scaled
