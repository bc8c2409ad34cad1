"""Finds the point of a curve that is nearest to each row, with both axes measured in SDs.

Let u be how far the true X lie from the measured ones, and ε how far the curve there lies from y,
each in its own SD. The nearest point has the least ε² + |u|². Each row is a problem of its own, so
all are solved side by side by Newton's method, and the time grows only with their number.
"""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.compute.quiet import quietly
from regstudio.models.x_errors import CurveInX

MAX_STEPS = 80

TOLERANCE = 1e-7
"""The step, in SDs, after which a row is done. Newton's method then has about its square left."""

ROUNDING = 8 * np.finfo(float).eps

LEAST_CURVATURE = 1e-3
"""The least share of Gauss-Newton's curvature at which Newton's own is trusted."""

SHORTEST_STEP = 1e-12
"""The share of a step below which a row is given up as lying at a corner or an end of the curve."""

PROBES = np.array([0.6, 1.3, 2.2, 3.5, 6.0])
"""The distances, in SDs to each side, at which a curve is looked at for a nearer branch."""


class TrialPoints(NamedTuple):
    """The curve at a trial point of each row, in SDs. The rows come first in every array."""

    shifts: Floats
    """u, the true X less the measured ones in their SDs, as `[row, predictor]`."""

    gaps: Floats
    """ε, the height of the curve above each row, in SDs of y."""

    slopes: Floats
    """∂ε/∂u, as `[row, predictor]`."""

    curvatures: Floats
    """∂²ε/∂u∂uᵀ, as `[row, predictor, predictor]`."""

    @property
    def squares(self) -> Floats:
        """The squared distance, which is infinite where the curve is undefined."""
        squares = self.gaps**2 + np.vecdot(self.shifts, self.shifts)
        return np.where(np.isnan(squares), np.inf, squares)

    @property
    def stretch(self) -> Floats:
        """1 + |∂ε/∂u|², which is the factor by which X's errors add to the variance of y."""
        return np.asarray(1 + np.vecdot(self.slopes, self.slopes))

    @property
    def hessian(self) -> Floats:
        """Half the second derivatives of the squared distance in u."""
        return np.asarray(self._gauss_newton + self.gaps[:, None, None] * self.curvatures)

    def take(self, rows: Indices | Mask) -> "TrialPoints":
        """Return some of the rows."""
        return TrialPoints(*(values[rows] for values in self))

    def put(self, rows: Indices, other: "TrialPoints") -> None:
        """Overwrite some of the rows."""
        for values, new in zip(self, other, strict=True):
            values[rows] = new

    def step(self) -> Floats:
        """Return Newton's step, or Gauss-Newton's where the distance does not bend upward."""
        gradient = self.gaps[:, None] * self.slopes + self.shifts
        is_upward = _is_positive(self.hessian - LEAST_CURVATURE * self._gauss_newton)
        matrix = np.where(is_upward[:, None, None], self.hessian, self._gauss_newton)
        return -solve_by_row(matrix, gradient[..., None])[..., 0]

    @property
    def _gauss_newton(self) -> Floats:
        return np.eye(self.slopes.shape[1]) + self.slopes[:, :, None] * self.slopes[:, None, :]


class NearestPoints(NamedTuple):
    """Where the search has ended for each row."""

    local: TrialPoints
    is_smooth: Mask
    """Whether the distance is level there. It is not at a corner or an end of the curve."""

    @property
    def distances(self) -> Floats:
        """The distances, positive where the curve lies above the row."""
        local = self.local
        # The distance to the tangent keeps its digits where ε alone is lost in rounding.
        to_tangent = (local.gaps - np.vecdot(local.slopes, local.shifts)) / np.sqrt(local.stretch)
        if self.is_smooth.all():
            return np.asarray(to_tangent)
        return np.where(self.is_smooth, to_tangent, np.copysign(np.sqrt(local.squares), local.gaps))

    @property
    def shares(self) -> Floats:
        """How much each distance grows, for each SD of y by which the curve is raised."""
        shares = self.local.stretch**-0.5
        if self.is_smooth.all():
            return shares
        return np.where(self.is_smooth, shares, self.local.gaps / self.distances)


@dataclass(frozen=True, eq=False)
class NearestSearch:
    """Some rows, and the curve that each is measured against."""

    curve: CurveInX
    arguments: list[Any]
    """The curve's inputs and coefficients. Each is one number, or one for each row."""

    measured: Floats
    sds: Floats
    """The X and their SDs, as `[row, predictor]`."""

    y: Floats
    roots: Floats
    """1/SD of each y."""

    @quietly
    def nearest(self) -> NearestPoints:
        """Descend from the measured X, and again from any nearer branch of the curve."""
        start = self._at(np.zeros(self.sds.shape))
        if self.curve.is_straight:
            gaps = start.gaps / start.stretch
            local = start._replace(shifts=-gaps[:, None] * start.slopes, gaps=gaps)
            return NearestPoints(local, np.ones(len(gaps), bool))
        first_gaps = start.gaps.copy()
        found = self._descended(start)
        squares = found.local.squares
        rows, shifts = self._nearer_branches(first_gaps, squares)
        if rows.size:
            some = self._take(rows)
            other = some._descended(some._at(shifts))
            is_nearer = other.local.squares < (1 - 1e-9) * squares[rows]
            found.local.put(rows[is_nearer], other.local.take(is_nearer))
            found.is_smooth[rows[is_nearer]] = other.is_smooth[is_nearer]
        return found

    def true_x(self, shifts: Floats) -> list[Floats]:
        """Return the values of each predictor, so many SDs from the measured ones."""
        return list((self.measured + shifts * self.sds).T)

    def _descended(self, local: TrialPoints) -> NearestPoints:
        """Move each row downhill until it is level. A step that rises is tried again, shorter."""
        is_smooth = np.zeros(len(self.y), bool)
        lengths = np.ones(len(self.y))
        rows = np.flatnonzero(np.isfinite(local.squares))
        for _ in range(MAX_STEPS):
            if not rows.size:
                break
            some = self._take(rows)
            here = local.take(rows)
            step = here.step()
            ahead = some._at(here.shifts + lengths[rows, None] * step)
            rounding = some._rounding(here)
            slack = rounding * (2 * np.abs(here.gaps) + rounding) + ROUNDING * here.squares
            is_lower = ahead.squares <= here.squares + slack
            local.put(rows[is_lower], ahead.take(is_lower))
            size = np.sqrt(np.vecdot(step, step) + np.vecdot(step, here.slopes) ** 2)
            is_smooth[rows] = size <= TOLERANCE + rounding
            lengths[rows] = np.where(is_lower, np.minimum(2 * lengths[rows], 1), lengths[rows] / 4)
            rows = rows[~is_smooth[rows] & (lengths[rows] > SHORTEST_STEP)]
        return NearestPoints(local, is_smooth)

    def _nearer_branches(self, first_gaps: Floats, squares: Floats) -> tuple[Indices, Floats]:
        """Return the rows for which a look along each X finds a nearer point, and those points.

        Where the curve passes a row's y between two looks, the crossing is interpolated.
        """
        least = squares.copy()
        shifts = np.zeros(self.sds.shape)
        axes = np.eye(self.sds.shape[1])
        for direction in (*axes, *-axes):
            before = first_gaps.copy()
            for last, distance in zip([0, *PROBES], PROBES, strict=False):
                rows = np.flatnonzero(least > last**2)
                if not rows.size:
                    break
                gaps = self._take(rows)._gaps(distance * direction)
                crosses = gaps * before[rows] < 0
                crossing = last + (distance - last) * before[rows] / (before[rows] - gaps)
                promise = np.where(crosses, crossing**2, distance**2 + gaps**2)
                is_nearer = promise < least[rows]
                least[rows[is_nearer]] = promise[is_nearer]
                reach = np.where(crosses, crossing, distance)
                shifts[rows[is_nearer]] = reach[is_nearer, None] * direction
                before[rows] = gaps
        rows = np.flatnonzero(least < squares)
        return rows, shifts[rows]

    def _gaps(self, shifts: Floats) -> Floats:
        (mean,) = self.curve.compiled.value({}, known=[*self.arguments, *self.true_x(shifts)])
        return np.asarray((mean - self.y) * self.roots)

    def _at(self, shifts: Floats) -> TrialPoints:
        count, width = shifts.shape
        mean, *derivatives = self.curve.along_x({}, known=[*self.arguments, *self.true_x(shifts)])
        stacked = np.empty((count, len(derivatives)))
        for place, values in enumerate(derivatives):
            stacked[:, place] = values * self.roots
        stacked[~np.isfinite(stacked)] = 0  # as that of √x at 0, which the probes then leave
        slopes = stacked[:, :width] * self.sds
        curvatures = stacked[:, width:].reshape(count, width, width)
        curvatures = curvatures * self.sds[:, :, None] * self.sds[:, None, :]
        return TrialPoints(shifts, (mean - self.y) * self.roots, slopes, curvatures)

    def _rounding(self, local: TrialPoints) -> Floats:
        """Return about how much of ε is rounding, from that of y and of X."""
        in_sds = np.abs(self.measured) / np.where(self.sds > 0, self.sds, np.inf)
        by_x = np.vecdot(np.abs(local.slopes), in_sds)
        return np.asarray(ROUNDING * (np.abs(self.y) * self.roots + by_x))

    def _take(self, rows: Indices) -> Self:
        if len(rows) == len(self.y):
            return self
        return replace(
            self,
            arguments=[values[rows] if np.ndim(values) else values for values in self.arguments],
            measured=self.measured[rows],
            sds=self.sds[rows],
            y=self.y[rows],
            roots=self.roots[rows],
        )


def solve_by_row(matrices: Floats, right: Floats) -> Floats:
    """Solve a small system for each row. One that is singular or undefined gives 0."""
    if matrices.shape[-1] == 1:
        solution = right / matrices
        return np.where(np.isfinite(solution), solution, 0.0)
    determinants = np.linalg.det(matrices)
    is_regular = (np.isfinite(determinants) & (determinants != 0))[:, None, None]
    regular = np.where(is_regular, matrices, np.eye(matrices.shape[-1]))
    return np.where(is_regular, np.linalg.solve(regular, right), 0.0)


def _is_positive(matrices: Floats) -> Mask:
    """Say which symmetric matrices are positive definite, by their leading minors."""
    is_positive = matrices[:, 0, 0] > 0
    for size in range(2, matrices.shape[-1] + 1):
        is_positive &= np.linalg.det(matrices[:, :size, :size]) > 0
    return is_positive
