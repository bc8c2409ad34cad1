"""The loss over one or two parameters."""

import math
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regstudio.data.table import Floats, Mask
from regstudio.feedback.wording import listed
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.prediction import continuous_predictors
from regstudio.fitting.linear.misfit import LinearMisfit
from regstudio.fitting.nonlinear.misfit import CurveMisfit
from regstudio.models.forms import Form

THINNEST_VALLEY = 2e-3
"""1 − ρ² of two estimates, below which their valley is narrower than a few pixels."""
MOST_ROWS = 400

Given = list[tuple["Coordinate", Floats]]


@dataclass(frozen=True, eq=False)
class Coordinate:
    """A quantity along an axis of the surface."""

    label: str
    index: int
    """Among the parameters."""
    best: float
    path: Floats
    row: Floats | None = None
    """How it follows the displacement from the minimum, if the data determine it."""


class Surface(ABC):
    resolution = 221
    """Grid points a side."""
    remark = ""

    def __init__(self, fit: Fit, names: Sequence[str]) -> None:
        self.fit = fit
        self.best = np.nan_to_num(fit.problem.parameters(fit.best[None])[0])
        self.coordinates = [self._coordinate(fit.problem.names.index(name)) for name in names]

    def loss(self, *values: Floats) -> Floats:
        """At a value of each coordinate."""
        given = list(zip(self.coordinates, np.broadcast_arrays(*values), strict=True))
        noise = next((value for found, value in given if self.is_noise(found)), None)
        return self.fit.problem.loss_given(self._rss(given), noise)

    def std_error(self, coordinate: Coordinate) -> float:
        """A rough one, to frame the picture by, which every fit has."""
        fit, count = self.fit, len(self.fit.sample)
        if fit.sample.known_sigmas or not fit.spec.by_squares:
            noise = 1.0
        elif fit.tangent.is_perfect:
            noise = math.sqrt(fit.sample.total / count) / 10 or 1.0
        else:
            noise = math.sqrt(fit.tangent.rss / fit.residual_df)
        if self.is_noise(coordinate):
            return noise / math.sqrt(2 * count)
        return self._reach(coordinate, noise)

    def confidence_region(self) -> Floats | None:
        """The outline of the joint region of two coefficients, as a row of x and a row of y."""
        uncertainty = self.fit.uncertainty
        if uncertainty is None or sum(found.row is not None for found in self.coordinates) != 2:
            return None
        angles = np.linspace(0, 2 * np.pi, 121)
        circle = uncertainty.joint_critical(2) * np.array([np.cos(angles), np.sin(angles)])
        center = np.array([[found.best] for found in self.coordinates])
        rows = np.array([found.row for found in self.coordinates])
        return np.asarray(center + _triangle(rows @ uncertainty.spread).T @ circle)

    @cached_property
    def near_the_start(self) -> Mask:
        """For each step, whether it is at most three times as far off as the start was."""
        losses, least = self.fit.trace.losses, self.fit.problem.loss(self.fit.best)
        return np.asarray(losses - least <= 9 * (losses[0] - least) + 1e-9 * abs(least))

    def is_noise(self, coordinate: Coordinate) -> bool:
        return coordinate.index == len(self.fit.problem.misfit.names)

    def is_positive(self, coordinate: Coordinate) -> bool:
        return self.is_noise(coordinate)

    def _coordinate(self, index: int) -> Coordinate:
        fit, places = self.fit, np.flatnonzero(self.fit.tangent.kept == index)
        row = fit.tangent.root[places[0]] if places.size else None
        path = np.nan_to_num(fit.path[:, index])
        return Coordinate(fit.problem.names[index], index, float(self.best[index]), path, row)

    @abstractmethod
    def _rss(self, given: Given) -> Floats: ...

    @abstractmethod
    def _reach(self, coordinate: Coordinate, noise: float) -> float: ...


class LinearSurface(Surface):
    """The other parameters are re-optimized at each point, which costs nothing."""

    def __init__(self, fit: Fit, names: Sequence[str], misfit: LinearMisfit) -> None:
        super().__init__(fit, names)
        self._misfit, self._solved = misfit, misfit.solved
        self.remark = "the rest re-optimized" * (len(self.best) > len(names))
        if self._is_hairline():
            self.coordinates = [self._centered(found) for found in self.coordinates]

    def _rss(self, given: Given) -> Floats:
        rss = np.full(given[0][1].shape, self._solved.rss)
        if kept := [(found, value) for found, value in given if found.row is not None]:
            offsets = [value - found.best + self._lent(found, given) for found, value in kept]
            triangle = _triangle(np.array([found.row for found, _ in kept]))
            rss += (np.tensordot(np.linalg.inv(triangle.T), offsets, 1) ** 2).sum(axis=0)
        return rss

    def _reach(self, coordinate: Coordinate, noise: float) -> float:
        if coordinate.row is not None:
            return noise * math.hypot(*coordinate.row)
        size = math.hypot(*(self._solved.triangle @ self._solved.redundant[coordinate.index]))
        return 3 * noise / (size * float(self._solved.basis.centering.unit[coordinate.index]) or 1)

    def _is_hairline(self) -> bool:
        rows = [found.row for found in self.coordinates if found.row is not None]
        if len(rows) < 2 or not self.fit.sample.formula.intercept:
            return False
        one, other = (row / math.hypot(*row) for row in rows)
        return bool(1 - (one @ other) ** 2 < THINNEST_VALLEY)

    def _centered(self, coordinate: Coordinate) -> Coordinate:
        """With X far from zero, as years are, the height at the middle replaces the intercept."""
        if coordinate.index != 0:
            return coordinate
        row, best = self._solved.centered_root[0], float(self._solved.coefficients.high[0, 0])
        names = continuous_predictors(self.fit)
        label = f"Fit at mean {listed(names)}" if len(names) == 1 else "Mean fit"
        displacements = self._misfit.displacement(self.fit.problem.of_model(self.fit.trace.points))
        return Coordinate(label, 0, best, best + displacements @ row, row)

    def _lent(self, coefficient: Coordinate, given: Given) -> Floats:
        """What the redundant coordinates add to the effect of a kept column."""
        place = int(np.searchsorted(self._solved.kept, coefficient.index))
        shares = [
            self._solved.combination(other.index)[place] * value
            for other, value in given
            if other.index in self._solved.redundant
        ]
        return np.asarray(sum(shares))


class CurveSurface(Surface):
    """The other parameters of an equation are held at their best values. Those of terms follow
    along the tangent, which nearly re-optimizes them."""

    resolution = 91

    def __init__(self, fit: Fit, names: Sequence[str], misfit: CurveMisfit) -> None:
        super().__init__(fit, names)
        count = len(fit.sample)
        places = np.random.default_rng(0).choice(count, min(count, MOST_ROWS), replace=False)
        self._misfit, self._few = misfit, misfit.take(places)
        self._theta = self.best[: len(misfit.names)]
        self._own = [found for found in self.coordinates if not self.is_noise(found)]
        self._moves = np.eye(len(self._theta))[[found.index for found in self._own]]
        rows = [found.row for found in self._own if found.row is not None]
        follows = fit.converged and fit.spec.form is Form.TERMS and len(rows) == len(self._own)
        if follows:
            self._moves[:, fit.tangent.kept] = (fit.tangent.root @ np.linalg.pinv(rows)).T
        rest = "the rest adjusted to first order" if follows else "the rest held"
        remarks = [rest] * (len(self._theta) > len(self._own))
        self.remark = ", ".join(remarks + [f"from {MOST_ROWS} of the rows"] * (count > MOST_ROWS))

    def is_positive(self, coordinate: Coordinate) -> bool:
        return self.is_noise(coordinate) or bool(self._misfit.coordinates.logs[coordinate.index])

    def _rss(self, given: Given) -> Floats:
        """A subsample's own slope is taken out, so that the minimum stays in place."""
        offsets = [value.ravel() - found.best for found, value in given if found in self._own]
        changes = np.transpose(offsets) @ self._moves
        point, few = self._misfit.point_of(self._theta), self._few
        factor = len(self._misfit.sample) / len(few.sample)
        tilt = factor * few.gradient(point) - self._misfit.gradient(point)
        by_theta = np.linalg.solve(self._misfit.coordinates.slopes(self._theta).T, tilt)
        parts = np.array_split(self._theta + changes, 40)
        rises = np.concatenate([few.rss_of(part) for part in parts]) - few.rss_of(self._theta)
        rss = self.fit.tangent.rss + factor * rises - changes @ by_theta
        return np.asarray(rss.reshape(given[0][1].shape))

    def _reach(self, coordinate: Coordinate, noise: float) -> float:
        size = float(self.fit.tangent.sizes[coordinate.index])
        alone = noise / size if size else abs(coordinate.best) / 5 or 1.0
        return (
            3 * alone
            if coordinate.row is None
            else min(noise * math.hypot(*coordinate.row), 30 * alone)
        )


def surface_of(fit: Fit, names: Sequence[str]) -> Surface:
    misfit = fit.problem.misfit
    if isinstance(misfit, LinearMisfit):
        return LinearSurface(fit, names, misfit)
    assert isinstance(misfit, CurveMisfit)
    return CurveSurface(fit, names, misfit)


def _triangle(rows: Floats) -> Floats:
    return np.asarray(np.linalg.qr(rows.T, mode="r"))
