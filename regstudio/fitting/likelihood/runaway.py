"""Tells a minimum from a slope that only levels off as the parameters grow without limit."""

import numpy as np

from regstudio.data.table import Floats
from regstudio.fitting.nonlinear.misfit import CurveMisfit

PROBES = (1, 10, 100)
"""In standard errors. At a minimum, the RSS rises by their squares, in units of the variance."""


def runs_away(misfit: CurveMisfit, theta: Floats) -> bool:
    """Whether the way down from `theta` ends in a direction along which the loss never rises."""
    end = misfit.starting_at(misfit.starting_at(theta).settled(1e-9, 200))
    problem, (matrix, vector) = end.problem(), end.linearized(end.start)
    sizes = np.linalg.norm(matrix, axis=0)
    sizes = np.where(sizes > 0, sizes, np.inf)
    move = -np.linalg.lstsq(matrix / sizes, vector, rcond=1e-10)[0] / sizes
    rss, length = end.rss(end.start), float(np.linalg.norm(matrix @ move))
    if not length > 0:
        return False
    variance = problem.noise(end.start) or rss / len(end.sample)
    for probe in PROBES:
        point = end.start + move * (probe * np.sqrt(variance) / length)
        is_free = np.array_equal(point, end.confined(point))
        if not (is_free and end.rss(point) <= rss + 1e-7 * variance):
            return False
    return True
