"""The RSS of any model, evaluated over the rows, within bounds."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Self

import numpy as np

from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.passes import filled, summed
from regstudio.expressions.evaluate import Scope
from regstudio.feedback.notes import Note
from regstudio.fitting.constraints import Constraints
from regstudio.fitting.linear.basis import EPSILON
from regstudio.fitting.linear.least_squares import LeastSquares
from regstudio.fitting.misfit import Located, rate_for
from regstudio.fitting.nonlinear.coordinates import Coordinates
from regstudio.fitting.nonlinear.spot import Spot
from regstudio.fitting.nonlinear.sums import Sums
from regstudio.fitting.nonlinear.tangent import LEAST_SINGULAR_VALUE, CurveTangent, RowTangent
from regstudio.fitting.problem import Problem
from regstudio.fitting.sample import Sample
from regstudio.models.composed import Composed
from regstudio.models.expansion import width_of
from regstudio.models.mean import Predictor
from regstudio.optimizers.levenberg_marquardt import levenberg_marquardt
from regstudio.optimizers.step import Settings, step_to


@dataclass(frozen=True, eq=False)
class Foresight:
    """What was found out before the run."""

    notes: tuple[Note, ...] = ()
    columns: LeastSquares | None = None
    """Which columns of X are redundant. Their parameters are held at 0."""
    separation: Note | None = None


NOTHING_KNOWN = Foresight()


class CurveMisfit:
    spot_kind, sums_kind = Spot, Sums

    def __init__(
        self,
        sample: Sample,
        mean: Predictor | Composed,
        coordinates: Coordinates,
        foresight: Foresight = NOTHING_KNOWN,
    ) -> None:
        self.sample, self.mean, self.coordinates = sample, mean, coordinates
        self.constraints, self.start = coordinates.constraints, coordinates.start
        self.foresight, self.notes, self.names = foresight, foresight.notes, mean.names
        self.predictor = mean.predictor if isinstance(mean, Composed) else mean
        self.resolution = 100 * EPSILON if foresight.columns else LEAST_SINGULAR_VALUE
        """Terms of known rank may be far closer to redundant, as the powers of a year are."""
        self.width = width_of(mean)
        self._latest: Spot | None = None
        self._sums: Sums | None = None
        self._tangent: tuple[bytes, RowTangent] | None = None

    def under(self, constraints: Constraints) -> Self:
        """The same model and rows, with other bounds and another start."""
        coordinates = Coordinates(constraints, self.coordinates.unscale, self.coordinates.logs)
        other = type(self)(self.sample, self.mean, coordinates)
        other._sums = self._sums
        return other

    def starting_at(self, theta: Floats) -> Self:
        return self.under(replace(self.constraints, start=theta))

    def take(self, places: Indices) -> Self:
        return type(self)(self.sample.take(places), self.mean.take(places), self.coordinates)

    def problem(self) -> Problem:
        return Problem(self)

    def point_of(self, theta: Floats) -> Floats:
        return self.coordinates.point_of(theta)

    def parameters(self, points: Floats) -> Floats:
        theta = self.coordinates.parameters(points)
        if self.foresight.columns:
            theta[..., list(self.foresight.columns.redundant)] = np.nan
        return theta

    def confined(self, point: Floats) -> Floats:
        inside = np.minimum(np.maximum(point, self.coordinates.lower), self.coordinates.upper)
        return np.asarray(inside)

    def rss(self, point: Floats) -> float:
        return self._at(point).rss

    def gradient(self, point: Floats) -> Floats:
        spot = self._at(point)
        return np.where(spot.held, 0, spot.slopes)

    def batch_gradient(self, point: Floats, places: Indices) -> Floats:
        slopes = self.take(places)._at(point).slopes
        return np.where(self.constraints.fixed, 0, len(self.sample) / len(places) * slopes)

    def hessian(self, point: Floats) -> Floats:
        return self._at(point).hessian

    def linearized(self, point: Floats) -> tuple[Floats, Floats]:
        return self._at(point).linearized

    def modest_rate(self, point: Floats) -> float:
        return rate_for(self._at(point).gram, len(self.sample))

    def excess(self, point: Floats) -> float:
        """Less what the rounding of the parameters alone accounts for."""
        spot = self._at(point)
        matrix, vector = spot.linearized
        sizes = np.linalg.norm(matrix, axis=0)
        left, values, _ = np.linalg.svd(matrix / np.where(sizes > 0, sizes, 1), full_matrices=False)
        excess = float(np.sum((vector @ left)[values > LEAST_SINGULAR_VALUE] ** 2))
        return max(excess - float(np.sum((EPSILON / 2 * sizes * point) ** 2)), 0.0)

    def solution(self) -> None:
        return None

    def tangent(self, point: Floats) -> RowTangent:
        known = self._tangent
        if known is None or known[0] != point.tobytes():
            with np.errstate(all="ignore"):
                known = self._tangent = point.tobytes(), self._tangent_at(self._at(point))
            known[1].sums.rest()
        return known[1]

    def residuals(self, point: Floats) -> Floats:
        theta, y = self.coordinates.parameters(point), self.sample.y
        return filled(lambda rows: y[rows] - self.fitted_at(theta, rows), len(y), self.width)

    def fitted(self, point: Floats) -> Floats:
        theta = self.coordinates.parameters(point)
        return filled(lambda rows: self.fitted_at(theta, rows), len(self.sample), self.width)

    def fitted_at(self, theta: Floats, rows: slice) -> Floats:
        with np.errstate(all="ignore"):
            scores = self.predictor.take(rows).values(theta[: len(self.predictor.names)])
            return self.sample.link.inverse(scores)

    def locate(self, scope: Scope, point: Floats) -> Located:
        predictor, tangent = self.predictor.over(scope), self.tangent(point)
        own = slice(len(predictor.names))
        return Located(
            lambda at: predictor.values(self.coordinates.parameters(at)[own]),
            predictor.values(tangent.theta[own]),
            predictor.jacobian(tangent.theta[own]) @ tangent.directions[own],
        )

    def profile(self, point: Floats, index: int) -> Callable[[float], float]:
        """Each value is refitted from the nearest one that has been, moved along the tangent."""
        tangent, which = self.tangent(point), np.arange(len(point)) == index
        along = tangent.directions @ tangent.directions[index]
        found = [tangent.theta]

        def least_rss(value: float) -> float:
            near = min(found, key=lambda theta: abs(theta[index] - value))
            shifted = self.constraints.clip(near + along / along[index] * (value - near[index]))
            starts = np.where(which, value, [near, shifted])
            if not np.isfinite(rss := self.rss_of(starts)).any():
                return math.inf
            theta = self.under(self.constraints.fixing(which, starts[rss.argmin()])).settled(1e-6)
            found.append(theta)
            return float(self.rss_of(theta))

        return least_rss

    def refitted(self, point: Floats, noise: Floats) -> Floats:
        sample = replace(self.sample, y=self.fitted(point) + noise)
        moved = type(self)(sample, self.mean, self.coordinates)
        return moved.starting_at(self.coordinates.parameters(point)).settled(1e-2, 50)

    def rss_of(self, theta: Floats) -> Floats:
        """At one set of parameters, or at each of a stack. It is infinite where undefined."""

        def total(rows: slice) -> Floats:
            values = self.mean.take(rows).values(theta)
            return self.sums_kind.total(values, self.sample.y[rows], self.sample.weights[rows])

        with np.errstate(all="ignore"):
            rss = summed(total, len(self.sample), self.width + 4 * theta[..., 0].size)
        return np.where(np.isfinite(rss), rss, np.inf)

    def slopes_of(self, theta: Floats) -> Floats:
        """∂RSS/∂θ, likewise."""

        def slopes(rows: slice) -> Floats:
            part, y, weights = self.mean.take(rows), self.sample.y[rows], self.sample.weights[rows]
            pulls = self.sums_kind.pulls(part.values(theta), y, weights)
            return np.asarray(2 * (pulls[..., None, :].copy() @ part.jacobian(theta))[..., 0, :])

        return summed(slopes, len(self.sample), max(self.width, theta.size))

    def settled(self, tolerance: float, max_steps: int = 300) -> Floats:
        """The parameters that Levenberg-Marquardt reaches from the start, with no trace kept."""
        with np.errstate(all="ignore"):
            problem = self.problem()
            step = start = step_to(problem, problem.start)
            steps = levenberg_marquardt(problem, start, Settings())
            for step in islice(chain([start], steps), (max_steps + 1) * math.isfinite(start.loss)):
                if problem.distance(step.point) <= tolerance:
                    break
            return self.coordinates.parameters(step.point)

    def _tangent_at(self, spot: Spot) -> RowTangent:
        return CurveTangent(spot.sums, self.constraints, self.resolution)

    def _at(self, point: Floats) -> Spot:
        """An optimizer asks several things of one point in turn."""
        spot = self._latest
        if spot is None or (spot.point is not point and not np.array_equal(spot.point, point)):
            with np.errstate(all="ignore"):
                sums = self._sums_at(self.coordinates.parameters(point))
            spot = self._latest = self.spot_kind(sums, self.coordinates, point)
        return spot

    def _sums_at(self, theta: Floats) -> Sums:
        """Those of the minimum stay at hand, wherever else the window has looked since."""
        for sums in (self._sums, self._tangent and self._tangent[1].sums):
            if sums and np.array_equal(sums.theta, theta):
                return sums
        sums = self._sums = self.sums_kind(self.sample, self.mean, theta, self._sums)
        return sums
