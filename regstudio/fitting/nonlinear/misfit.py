"""The RSS of any model, evaluated over the rows, within bounds."""

import math
from collections.abc import Callable
from dataclasses import replace
from functools import cached_property
from itertools import islice

import numpy as np

from regstudio.data.table import Floats, Indices, Mask
from regstudio.expressions.evaluate import Scope
from regstudio.feedback.notes import Note
from regstudio.fitting.constraints import Constraints
from regstudio.fitting.misfit import Located, rate_for
from regstudio.fitting.nonlinear.tangent import LEAST_SINGULAR_VALUE, CurveTangent
from regstudio.fitting.problem import Problem
from regstudio.fitting.sample import Sample
from regstudio.models.mean import Mean
from regstudio.optimizers.levenberg_marquardt import levenberg_marquardt
from regstudio.optimizers.step import Settings, step_to

KINK_WIDTH = 1e-9


class CurveMisfit:
    """θ = unscale·u. The row of `unscale` for a bounded parameter has only its diagonal."""

    def __init__(
        self,
        sample: Sample,
        mean: Mean,
        constraints: Constraints,
        unscale: Floats | None = None,
        notes: tuple[Note, ...] = (),
    ) -> None:
        self.sample, self.mean, self.constraints, self.notes = sample, mean, constraints, notes
        self.unscale = np.eye(len(mean.names)) if unscale is None else unscale
        self.lower, self.upper = np.array([constraints.lower, constraints.upper]) / np.diag(
            self.unscale
        )
        self.start = self.point_of(constraints.start)
        self.root_weights = np.sqrt(sample.weights)
        self._latest = _Spot(self, self.start)
        self._tangent: tuple[bytes, CurveTangent] | None = None

    def point_of(self, theta: Floats) -> Floats:
        is_diagonal = np.count_nonzero(self.unscale, axis=1) == 1
        return np.where(
            is_diagonal, theta / np.diag(self.unscale), np.linalg.solve(self.unscale, theta)
        )

    def parameters(self, points: Floats) -> Floats:
        """A value that the user gave comes back with every digit."""
        limits, theta = self.constraints, points @ self.unscale.T
        theta = np.where((points == self.start).all(axis=-1, keepdims=True), limits.start, theta)
        theta = np.where(points <= self.lower, limits.lower, theta)
        return np.asarray(np.where(points >= self.upper, limits.upper, theta))

    def confined(self, point: Floats) -> Floats:
        return np.asarray(np.minimum(np.maximum(point, self.lower), self.upper))

    def held(self, point: Floats) -> Mask:
        return self._at(point).held

    def rss(self, point: Floats) -> float:
        return self._at(point).rss

    def gradient(self, point: Floats) -> Floats:
        spot = self._at(point)
        return np.where(spot.held, 0, spot.slopes)

    def batch_gradient(self, point: Floats, places: Indices) -> Floats:
        theta, mean = self.parameters(point), self.mean.take(places)
        errors = (mean.values(theta) - self.sample.y[places]) * self.sample.weights[places]
        total = errors @ mean.jacobian(theta) @ self.unscale
        return np.where(self.lower == self.upper, 0, 2 * len(self.sample) / len(places) * total)

    def hessian(self, point: Floats) -> Floats:
        spot = self._at(point)
        bending = self.mean.curvature(spot.theta, spot.errors * self.root_weights)
        hessian = spot.jacobian.T @ spot.jacobian + self.unscale.T @ bending @ self.unscale
        return np.asarray(2 * hessian * np.outer(~spot.held, ~spot.held))

    def linearized(self, point: Floats) -> tuple[Floats, Floats]:
        return self._at(point).linearized

    def modest_rate(self, point: Floats) -> float:
        spot = self._at(point)
        free = spot.jacobian[:, ~spot.held]
        return rate_for(free.T @ free, len(self.sample))

    def excess(self, point: Floats) -> float:
        matrix, vector = self.linearized(point)
        sizes = np.linalg.norm(matrix, axis=0)
        left, values, _ = np.linalg.svd(matrix / np.where(sizes > 0, sizes, 1), full_matrices=False)
        return float(np.sum((vector @ left)[values > LEAST_SINGULAR_VALUE] ** 2))

    def solution(self) -> None:
        return None

    def tangent(self, point: Floats) -> CurveTangent:
        known = self._tangent
        if known is None or known[0] != point.tobytes():
            tangent = CurveTangent(self.sample, self.mean, self.parameters(point), self.constraints)
            known = self._tangent = point.tobytes(), tangent
        return known[1]

    def residuals(self, point: Floats) -> Floats:
        return self.sample.y - self.mean.values(self.parameters(point))

    def locate(self, scope: Scope, point: Floats) -> Located:
        mean, tangent = self.mean.over(scope), self.tangent(point)
        basis = mean.jacobian(tangent.theta) @ tangent.directions
        return Located(
            lambda at: mean.values(self.parameters(at)), mean.values(tangent.theta), basis
        )

    def profile(self, point: Floats, index: int) -> Callable[[float], float]:
        """Each value is refitted from the nearest one that has been, moved along the tangent."""
        tangent, which = self.tangent(point), np.arange(len(point)) == index
        along = tangent.directions @ tangent.directions[index]
        found = [tangent.theta]

        def least_rss(value: float) -> float:
            near = min(found, key=lambda theta: abs(theta[index] - value))
            shifted = self.constraints.clip(near + along / along[index] * (value - near[index]))
            starts = [np.where(which, value, theta) for theta in (near, shifted)]
            theta = min(starts, key=lambda start: np.nan_to_num(self.rss_of(start), nan=np.inf))
            theta = settled(self.sample, self.mean, self.constraints.fixing(which, theta), 1e-6)
            if math.isfinite(rss := self.rss_of(theta)):
                found.append(theta)
            return rss

        return least_rss

    def refitted(self, point: Floats, noise: Floats) -> Floats:
        theta = self.parameters(point)
        sample = replace(self.sample, y=self.mean.values(theta) + noise)
        return settled(sample, self.mean, replace(self.constraints, start=theta), 1e-2, 50)

    def rss_of(self, theta: Floats) -> float:
        return float(self.sample.weights @ (self.sample.y - self.mean.values(theta)) ** 2)

    def _at(self, point: Floats) -> "_Spot":
        """An optimizer asks several things of one point in turn."""
        spot = self._latest
        if spot.point is not point and not np.array_equal(spot.point, point):
            spot = self._latest = _Spot(self, point)
        return spot


class _Spot:
    def __init__(self, misfit: CurveMisfit, point: Floats) -> None:
        self._mean, self._unscale, self._root_weights = (
            misfit.mean,
            misfit.unscale,
            misfit.root_weights,
        )
        self._y, self._lower, self._upper = misfit.sample.y, misfit.lower, misfit.upper
        self.point, self.theta = point, misfit.parameters(point)
        with np.errstate(all="ignore"):
            self.errors = self._errors(self.theta)
            self.rss = float(self.errors @ self.errors)

    @cached_property
    def jacobian(self) -> Floats:
        return self._jacobian(self.theta)

    @cached_property
    def slopes(self) -> Floats:
        return 2 * self.errors @ self.jacobian

    @cached_property
    def held(self) -> Mask:
        point, slopes = self.point, self.slopes
        held = ((point <= self._lower) & (slopes >= 0)) | ((point >= self._upper) & (slopes <= 0))
        for index in self._mean.kinked:
            held[index] |= self._is_in_a_kink(index)
        return np.asarray(held)

    @cached_property
    def linearized(self) -> tuple[Floats, Floats]:
        joined = np.column_stack([self.jacobian * ~self.held, self.errors])
        triangle = np.asarray(np.linalg.qr(joined, mode="r"))[: len(self.point)]
        triangle = np.nan_to_num(triangle, posinf=0, neginf=0).clip(-1e150, 1e150)
        return triangle[:, :-1], triangle[:, -1]

    def _errors(self, theta: Floats) -> Floats:
        return (self._mean.values(theta) - self._y) * self._root_weights

    def _jacobian(self, theta: Floats) -> Floats:
        return self._mean.jacobian(theta) @ self._unscale * self._root_weights[:, None]

    def _is_in_a_kink(self, index: int) -> bool:
        """The minimum of a broken line often has the break right on a row, where no slope is 0."""
        column = self.jacobian[:, index]
        width = KINK_WIDTH * (abs(self.point[index]) + math.sqrt(self.rss / (column @ column or 1)))
        before, after = (
            self._errors(theta) @ self._jacobian(theta)[:, index]
            for theta in (self.theta + side * width * self._unscale[:, index] for side in (-1, 1))
        )
        return bool(before < 0 < after and after - before > 1000 * width * (column @ column))


def settled(
    sample: Sample, mean: Mean, constraints: Constraints, tolerance: float, max_steps: int = 300
) -> Floats:
    """The parameters that Levenberg-Marquardt reaches from the start, with no trace kept."""
    with np.errstate(all="ignore"):
        problem = Problem(CurveMisfit(sample, mean, constraints))
        step = start = step_to(problem, problem.start)
        steps = levenberg_marquardt(problem, start, Settings()) if math.isfinite(start.loss) else ()
        for step in islice(steps, max_steps):
            if problem.distance(step.point) <= tolerance:
                break
        return problem.parameters(step.point)
