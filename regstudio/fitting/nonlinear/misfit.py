"""The RSS of any model, evaluated over the rows, within bounds."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from itertools import islice
from typing import Self

import numpy as np

from regstudio.data.table import Floats, Indices
from regstudio.expressions.evaluate import Scope
from regstudio.feedback.notes import Note
from regstudio.fitting.constraints import Constraints
from regstudio.fitting.linear.least_squares import EPSILON, LeastSquares
from regstudio.fitting.misfit import Located, rate_for
from regstudio.fitting.nonlinear.coordinates import Coordinates
from regstudio.fitting.nonlinear.spot import Spot
from regstudio.fitting.nonlinear.tangent import LEAST_SINGULAR_VALUE, CurveTangent, RowTangent
from regstudio.fitting.problem import Problem
from regstudio.fitting.sample import Sample
from regstudio.models.composed import Composed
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
    spot_kind = Spot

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
        self._latest: Spot | None = None
        self._tangent: tuple[bytes, RowTangent] | None = None

    def under(self, constraints: Constraints) -> Self:
        """The same model and rows, with other bounds and another start."""
        coordinates = Coordinates(constraints, self.coordinates.unscale, self.coordinates.logs)
        return type(self)(self.sample, self.mean, coordinates)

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
        return known[1]

    def residuals(self, point: Floats) -> Floats:
        return self.sample.y - self.fitted(point)

    def fitted(self, point: Floats) -> Floats:
        with np.errstate(all="ignore"):
            theta = self.coordinates.parameters(point)[: len(self.predictor.names)]
            return self.sample.link.inverse(self.predictor.values(theta))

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
        with np.errstate(all="ignore"):
            rss = self.spot_kind.total(self.sample, self.mean.values(theta))
        return np.where(np.isfinite(rss), rss, np.inf)

    def slopes_of(self, theta: Floats) -> Floats:
        """∂RSS/∂θ, likewise."""
        pulls = self.spot_kind.pulls(self.sample, self.mean.values(theta))
        return np.asarray(2 * (pulls[..., None, :] @ self.mean.jacobian(theta))[..., 0, :])

    def settled(self, tolerance: float, max_steps: int = 300) -> Floats:
        """The parameters that Levenberg-Marquardt reaches from the start, with no trace kept."""
        with np.errstate(all="ignore"):
            problem = self.problem()
            step = start = step_to(problem, problem.start)
            steps = levenberg_marquardt(problem, start, Settings())
            for step in islice(steps, max_steps * math.isfinite(start.loss)):
                if problem.distance(step.point) <= tolerance:
                    break
            return self.coordinates.parameters(step.point)

    def _tangent_at(self, spot: Spot) -> RowTangent:
        return CurveTangent(self.sample, self.mean, spot.theta, self.constraints, self.resolution)

    def _at(self, point: Floats) -> Spot:
        """An optimizer asks several things of one point in turn."""
        spot = self._latest
        if spot is None or (spot.point is not point and not np.array_equal(spot.point, point)):
            spot = self._latest = self.spot_kind(self.sample, self.mean, self.coordinates, point)
        return spot
