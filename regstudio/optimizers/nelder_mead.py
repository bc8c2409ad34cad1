"""Nelder and Mead's simplex, which uses only the loss. A step is a new best corner."""

import math
from collections.abc import Iterator

import numpy as np

from regstudio.optimizers.differentiable import Differentiable, Vector
from regstudio.optimizers.step import Settings, Step, Steps, moved, step_to

PATIENCE = 40
"""The number of moves for each corner that may pass with no new best, before a restart."""


def nelder_mead(objective: Differentiable, best: Step, settings: Settings) -> Steps:
    """Yield each new best corner of the simplex.

    A simplex can collapse short of the minimum, so it restarts until that gains nothing.
    """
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

    corners = [start]
    for edge in _edges(objective, start):
        # At a bound only one of the two ways may be open, or neither.
        both_ways = (at(start.point + edge), at(start.point - edge))
        corners += [corner for corner in both_ways if moved(corner, start)][:1]
    best = start
    idle = 0
    while len(corners) > 1 and idle < PATIENCE * len(corners):
        corners.sort(key=lambda corner: corner.loss)
        idle += 1
        if corners[0].loss < best.loss:
            idle = 0
            best = corners[0]
            yield best
        worst = corners[-1]
        center = np.mean([corner.point for corner in corners[:-1]], axis=0)
        away = center - worst.point
        reflected = at(center + away)
        if reflected.loss < best.loss:
            expanded = at(center + 2 * away)
            corners[-1] = min(reflected, expanded, key=lambda corner: corner.loss)
        elif reflected.loss < corners[-2].loss:
            corners[-1] = reflected
        else:
            side = 0.5 if reflected.loss < worst.loss else -0.5
            contracted = at(center + away * side)
            if contracted.loss < min(reflected.loss, worst.loss):
                corners[-1] = contracted
            else:
                corners[1:] = [at((corner.point + best.point) / 2) for corner in corners[1:]]


def _edges(objective: Differentiable, start: Step) -> Vector:
    """Return the first simplex's edges as rows, each as long as a few steps of plain descent."""
    rates = objective.modest_rate(start.point) * np.ones_like(start.point)
    gradient = objective.gradient(start.point)
    return np.diag(3 * np.sqrt(rates * (rates @ gradient**2)))
