"""Tells a minimum from a slope that only levels off as the parameters grow without limit."""

import math

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.fitting.objective.objective import Objective

PROBES = (1, 10, 100)
"""How far ahead to look, in standard errors. Past a minimum the rise is their square."""
LEVEL = 1e-2
"""With more than this many standard errors left to go, a run that overflows has only stalled."""
HALVINGS = 50
OUTWARD = 1.2
"""The factor by which a poorly determined parameter is enlarged, to see whether that is free."""
INWARD = (3e-2, 1e-3, 3e-5)
"""The factors by which it is shrunk. A run can stop so far out that the first costs nothing."""
MAX_SUSPECTS = 3


def runs_away(objective: Objective, theta: Floats) -> bool:
    """Say whether the way down from θ ends in a direction along which the objective never rises."""
    end = objective.starting_at(objective.starting_at(theta).minimize(1e-9, 200))
    variance = end.terms.data.noise_variance(end.value(end.start))
    if objective.model.frame.known_sigmas:
        variance = 1.0
    if _is_level_ahead(end, variance):
        return True
    here = objective.starting_at(theta)
    return any(_is_one_sided(here, index, variance) for index in _suspects(here, variance))


def _suspects(objective: Objective, variance: float) -> list[int]:
    """Return the free parameters whose standard error dwarfs them, or that have none."""
    linearization = objective.linearization(objective.start)
    theta = linearization.theta
    errors = np.full(len(theta), np.inf)
    errors[linearization.estimable] = np.linalg.norm(linearization.root, axis=1)
    vagueness = errors * math.sqrt(variance) / np.abs(theta)
    is_suspect = linearization.free & ~linearization.at_bound & (theta != 0) & (vagueness > 0.9)
    suspects = sorted(np.flatnonzero(is_suspect).tolist(), key=lambda index: -vagueness[index])
    return suspects[:MAX_SUSPECTS]


def _is_one_sided(objective: Objective, index: int, variance: float) -> bool:
    """Say whether, with the rest refitted, shrinking a parameter costs and enlarging it is free.

    That follows a curved valley, and is true of neither a minimum nor a level ridge.
    """
    parameters = objective.parameters
    values = objective.terms.values
    theta = parameters.start
    which = np.arange(len(theta)) == index

    def rise(factor: float) -> float:
        starts = parameters.clip(np.array([np.where(which, factor, 1) * theta, factor * theta]))
        held = objective.under(parameters.fixing(which, starts[values(starts).argmin()]))
        return float(values(held.minimize(1e-6, 50)) - values(theta)) / variance

    outer_bound = parameters.upper[index] if theta[index] > 0 else parameters.lower[index]
    if np.isfinite(outer_bound) or not rise(OUTWARD) <= 1e-7:
        return False
    return any(1e-2 < rise(factor) < np.inf for factor in INWARD)


def _is_level_ahead(end: Objective, variance: float) -> bool:
    """Say whether the objective never rises along Newton's direction, as far as it is defined."""
    matrix, vector = end.linearized(end.start)
    sizes = np.linalg.norm(matrix, axis=0)
    sizes = np.where(sizes > 0, sizes, np.inf)
    move = -np.linalg.lstsq(matrix / sizes, vector, rcond=1e-10)[0] / sizes
    length = float(np.linalg.norm(matrix @ move))
    if not length > 0:
        return False

    def value_at(point: Floats) -> float:
        """Return the value alone. The objective would take a probe for a step, and sum more."""
        return end.terms.evaluate(end.coordinates.theta_at(point)).value

    here = end.value(end.start)
    error = math.sqrt(variance)
    for probe in PROBES:
        reach = move * (probe * error / length)
        if not np.array_equal(end.start + reach, end.confined(end.start + reach)):
            return False
        ahead = value_at(end.start + reach)
        if not np.isfinite(ahead) and length <= LEVEL * error:
            nearer = (value_at(end.start + reach / 2**count) for count in range(1, HALVINGS))
            ahead = next(filter(np.isfinite, nearer), here)
        if not ahead <= here + 1e-7 * variance:
            return False
    return True
