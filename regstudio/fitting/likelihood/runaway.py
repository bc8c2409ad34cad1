"""Tells a minimum from a slope that only levels off as the parameters grow without limit."""

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.fitting.nonlinear.misfit import CurveMisfit
from regstudio.fitting.problem import LEAST_NOISE

PROBES = (1, 10, 100)
"""In standard errors. At a minimum, the RSS rises by their squares, in units of the variance."""
LEVEL = 1e-2
"""Likewise. With more than this left to go, a run that ends in overflow has only stalled."""
HALVINGS = 50
OUTWARD = 1.2
INWARD = (3e-2, 1e-3, 3e-5)
"""A run can stop so far out that the first of these still costs nothing."""
MOST_SUSPECTS = 3


def runs_away(misfit: CurveMisfit, theta: Floats) -> bool:
    """Whether the way down from `theta` ends in a direction along which the loss never rises."""
    end = misfit.starting_at(misfit.starting_at(theta).settled(1e-9, 200))
    squares = max(end.rss(end.start), LEAST_NOISE**2 * end.sample.total)
    variance = end.problem().noise(end.start) or squares / len(end.sample)
    if _is_level_ahead(end, variance):
        return True
    here = misfit.starting_at(theta)
    return any(_is_one_sided(here, index, variance) for index in _suspects(here, variance))


def _suspects(misfit: CurveMisfit, variance: float) -> list[int]:
    """The free parameters whose standard error dwarfs them, or that have none."""
    tangent = misfit.tangent(misfit.start)
    errors = np.full(len(tangent.theta), np.inf)
    errors[tangent.kept] = np.linalg.norm(tangent.root, axis=1) * np.sqrt(variance)
    vagueness = errors / np.abs(tangent.theta)
    free = ~tangent.fixed & ~tangent.at_bound & (tangent.theta != 0) & (vagueness > 0.9)
    return sorted(np.flatnonzero(free).tolist(), key=lambda n: -vagueness[n])[:MOST_SUSPECTS]


def _is_one_sided(misfit: CurveMisfit, index: int, variance: float) -> bool:
    """With the rest refitted, shrinking this parameter costs and enlarging it is free. That follows
    a curved valley, and is true of neither a minimum nor a level ridge."""
    limits, theta = misfit.constraints, misfit.constraints.start
    which = np.arange(len(theta)) == index

    def rise(factor: float) -> float:
        starts = limits.clip(np.array([np.where(which, factor, 1) * theta, factor * theta]))
        held = misfit.under(limits.fixing(which, starts[misfit.rss_of(starts).argmin()]))
        return float(misfit.rss_of(held.settled(1e-6, 50)) - misfit.rss_of(theta)) / variance

    is_unbounded = np.isinf((limits.upper if theta[index] > 0 else limits.lower)[index])
    is_free = is_unbounded and rise(OUTWARD) <= 1e-7
    return bool(is_free and any(1e-2 < rise(factor) < np.inf for factor in INWARD))


def _is_level_ahead(end: CurveMisfit, variance: float) -> bool:
    """Along Newton's direction, as far as the formula can be computed."""
    matrix, vector = end.linearized(end.start)
    sizes = np.linalg.norm(matrix, axis=0)
    sizes = np.where(sizes > 0, sizes, np.inf)
    move = -np.linalg.lstsq(matrix / sizes, vector, rcond=1e-10)[0] / sizes
    rss, length = end.rss(end.start), float(np.linalg.norm(matrix @ move))
    if not length > 0:
        return False
    error = float(np.sqrt(variance))
    for probe in PROBES:
        reach = move * (probe * error / length)
        if not np.array_equal(end.start + reach, end.confined(end.start + reach)):
            return False
        ahead = end.rss(end.start + reach)
        if not np.isfinite(ahead) and length <= LEVEL * error:
            nearer = (end.rss(end.start + reach / 2**count) for count in range(1, HALVINGS))
            ahead = next(filter(np.isfinite, nearer), rss)
        if not ahead <= rss + 1e-7 * variance:
            return False
    return True
