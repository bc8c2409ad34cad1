"""A leap to near the minimum of many rows, from a fit to a few of them."""

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.fitting.nonlinear.misfit import CurveMisfit
from regstudio.fitting.problem import RowLikelihood
from regstudio.models.mean import TermRows

FEWEST_ROWS = 4096
THINNING, LEAST_THINNING = 32, 8
TOLERANCE, MOST_STEPS = 0.05, 50
PROBE = 6.0
"""In the pilot's standard errors."""
PLAIN_BOWL = (0.7, 1.4)
"""The rise at a probe, as a share of that of a parabola."""


def piloted(misfit: CurveMisfit, seed: int) -> Floats | None:
    """None where there are too few rows to gain by it, where the start is as near already, or where
    the few rows leave the minimum in doubt, as they would a faint peak or a rare level."""
    count = max(len(misfit.sample) // THINNING, FEWEST_ROWS)
    if count * LEAST_THINNING > len(misfit.sample):
        return None
    pilot = misfit.take(_spread_over(len(misfit.sample), count, seed))
    before = pilot.rss(pilot.start)
    end = pilot.starting_at(pilot.settled(TOLERANCE, MOST_STEPS))
    problem, rss = end.problem(), end.rss(end.start)
    variance = 1.0 if isinstance(problem, RowLikelihood) else rss / count
    is_gain = before - rss > (2 * len(end.start) + 10) * variance
    is_found = is_gain and problem.distance(end.start) <= 2 * TOLERANCE
    return end.constraints.start if is_found and _is_plain_bowl(end, variance) else None


def _spread_over(length: int, count: int, seed: int) -> Indices:
    """A random row from each stretch, since evenly spaced ones would alias a wave."""
    edges = np.linspace(0, length, count + 1).astype(np.intp)
    return np.random.default_rng(seed).integers(edges[:-1], edges[1:])


def _is_plain_bowl(end: CurveMisfit, variance: float) -> bool:
    """Whether the loss is still about a parabola far out along each parameter's profile."""
    tangent = end.tangent(end.start)
    if tangent.flat.any() or tangent.entangled.any() or not variance > 0:
        return False
    moves = tangent.root @ tangent.directions.T / np.linalg.norm(tangent.root, axis=1)[:, None]
    if not isinstance(end.predictor, TermRows):  # an equation may have other minima close by
        moves = np.vstack([moves, -moves])
    rises = end.rss_of(tangent.theta + PROBE * np.sqrt(variance) * moves) - tangent.rss
    shares = rises / (PROBE**2 * variance)
    return bool(((shares > PLAIN_BOWL[0]) & (shares < PLAIN_BOWL[1])).all())
