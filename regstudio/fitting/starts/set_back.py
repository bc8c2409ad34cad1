"""Moves a start away from the minimum, so that a descent has something to show."""

import math

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.fitting.objective.linearization import Linearization
from regstudio.fitting.objective.objective import Objective
from regstudio.fitting.starts.thinning import FINAL_ROWS, thinned


def set_back(best: Objective) -> Floats:
    """Return a θ that is visibly uphill of the minimum at which this objective starts."""
    objective = thinned(best, FINAL_ROWS, np.random.default_rng(0))
    theta = objective.minimize(1e-5, 100) if best.count > FINAL_ROWS else best.parameters.start
    point = objective.coordinates.point_of(theta)
    linearization = objective.linearization(point)
    reach = visible_reach(objective, linearization, theta) * ~linearization.at_bound
    move = _uphill(objective.curvature_root(point), theta, reach)

    least = linearization.value
    ceiling = least + 1e-6 * abs(least) + 1e-12 * objective.terms.data.visible_rise
    for share in 0.6 ** np.arange(12):
        start = objective.parameters.clip(theta + share * move)
        heights = objective.terms.values(np.linspace(theta, start, 12))
        if not ((np.diff(heights) > 0).all() and np.isfinite(best.terms.values(start))):
            continue
        if objective.terms.values(objective.starting_at(start).minimize(1e-4, 100)) <= ceiling:
            return start
    return best.parameters.start


def visible_reach(objective: Objective, linearization: Linearization, theta: Floats) -> Floats:
    """Return for each parameter a change that moves the fit by a fair part of the data's spread.

    It is no more than half of a value that matters, since many curves break at zero.
    """
    sizes = linearization.sizes
    count = int(objective.parameters.in_objective.sum())
    spread = math.sqrt(objective.terms.data.visible_rise / count)
    reach = spread / np.where(sizes > 0, sizes, np.inf)
    matters = sizes * np.abs(theta) > 0.1 * spread
    return np.where(matters, np.minimum(reach, np.abs(theta) / 2), reach)


def _uphill(curvature_root: Floats, theta: Floats, reach: Floats) -> Floats:
    """Move each parameter to the side where it adds to what the earlier ones did.

    Otherwise two could make up for each other, and the start would lie along a valley's floor.
    """
    move = np.where(theta > 0, -reach, reach)
    total = np.zeros(len(curvature_root))
    for index, effect in enumerate(curvature_root.T * move[:, None]):
        undoes_the_rest = total @ effect < -0.5 * np.linalg.norm(total) * np.linalg.norm(effect)
        sign = -1 if undoes_the_rest else 1
        move[index] *= sign
        total += sign * effect
    return move
