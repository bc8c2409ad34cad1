"""The coordinates that an optimizer walks in."""

from dataclasses import dataclass

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.fitting.linear.least_squares import LeastSquares
from regstudio.fitting.linear.starts import Start


@dataclass(frozen=True, eq=False)
class Scaling:
    """At a point u, θ = offset + unscale·u, and RSS = its minimum + |whiten·(u − minimum)|²."""

    start: Floats
    minimum: Floats
    whiten: Floats
    unscale: Floats
    offset: Floats | float = 0.0


def own_units(solved: LeastSquares, start: Start) -> Scaling:
    whiten = solved.factor[:, solved.kept]
    return Scaling(start.parameters, solved.estimates, whiten, np.eye(len(solved.kept)))


def standardized(solved: LeastSquares, start: Start) -> Scaling:
    """The coefficients of columns that are centered and divided by their standard deviations."""
    centering, kept = solved.basis.centering, solved.kept
    mean_square = (solved.triangle**2).sum(axis=0) / solved.sample.total_weight
    variance = mean_square - ((centering.mean - centering.center) / centering.unit)[kept] ** 2
    constant = variance <= 1e-12 * mean_square
    spread = np.sqrt(np.where(constant, mean_square, variance))
    return Scaling(
        start.coefficients * spread,
        solved.coefficients.high[:, 0] * spread,
        solved.triangle / spread,
        solved.uncentering / spread,
    )


def whitened(solved: LeastSquares, start: Start) -> Scaling:
    """Coordinates in which the bowl is round. Newton's path is the same in any, and these keep
    every digit of an ill-conditioned fit."""
    count = len(solved.kept)
    point = solved.triangle @ (start.coefficients - solved.coefficients.high[:, 0])
    return Scaling(point, np.zeros(count), np.eye(count), solved.root, solved.estimates)
