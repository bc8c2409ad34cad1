"""Nelder and Mead's simplex, which uses only the loss. A step is a new best corner."""

import math
from collections.abc import Iterator

import numpy as np

from regstudio.optimizers.differentiable import Differentiable, Vector
from regstudio.optimizers.step import Settings, Step, Steps, moved, step_to

PATIENCE = 40
"""Moves for each dimension that may pass without a new best, before the simplex is made anew."""


def nelder_mead(objective: Differentiable, best: Step, settings: Settings) -> Steps:
    """A simplex can collapse short of the minimum, so it restarts until that gains nothing."""
    while True:
        before = best
        for best in _descend(objective, before):
            yield best
        if best is before:
            return


def _descend(objective: Differentiable, start: Step) -> Iterator[Step]:
    def at(point: Vector) -> Step:
        step = step_to(objective, point)
        return step if step.loss < math.inf else step._replace(loss=math.inf)

    pairs = ((at(start.point + edge), at(start.point - edge)) for edge in _edges(objective, start))
    corners = [start, *(next((c for c in pair if moved(c, start)), start) for pair in pairs)]
    corners, idle, best = [start, *(c for c in corners if c is not start)], 0, start
    while len(corners) > 1 and idle < PATIENCE * len(corners):
        corners.sort(key=lambda corner: corner.loss)
        idle += 1
        if corners[0].loss < best.loss:
            idle = 0
            yield (best := corners[0])
        worst, center = corners[-1], np.mean([corner.point for corner in corners[:-1]], axis=0)
        away = center - worst.point
        trial = at(center + away)
        if trial.loss < best.loss:
            corners[-1] = min(trial, at(center + 2 * away), key=lambda corner: corner.loss)
        elif trial.loss < corners[-2].loss:
            corners[-1] = trial
        elif (inner := at(center + away * (0.5 if trial.loss < worst.loss else -0.5))).loss < min(
            trial.loss, worst.loss
        ):
            corners[-1] = inner
        else:
            corners[1:] = [at((corner.point + best.point) / 2) for corner in corners[1:]]


def _edges(objective: Differentiable, start: Step) -> Vector:
    """As long as a few steps of plain descent would be."""
    rates = objective.modest_rate(start.point) * np.ones_like(start.point)
    gradient = objective.gradient(start.point)
    return np.diag(3 * np.sqrt(rates * (rates @ gradient**2)))
