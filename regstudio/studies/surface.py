"""The loss over one or two parameters, with all the others re-optimized at each point."""

import math
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from regstudio.data.table import Floats
from regstudio.feedback.wording import listed
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.prediction import continuous_predictors

THINNEST_VALLEY = 2e-3
"""1 − ρ² of two estimates, below which their valley is narrower than a few pixels."""


@dataclass(frozen=True, eq=False)
class Coordinate:
    """A quantity along an axis of the surface."""

    label: str
    best: float
    path: Floats
    row: Floats | None = None
    """How it follows the displacement from the minimum. Only a coefficient that is kept has one."""
    index: int = -1
    """Among the parameters."""


class Surface:
    def __init__(self, fit: Fit, names: Sequence[str]) -> None:
        self.fit, self._solved = fit, fit.solved
        self.coordinates = [self._coordinate(fit.problem.names.index(name)) for name in names]
        if self._is_hairline():
            self.coordinates = [self._centered(found) for found in self.coordinates]

    def loss(self, *values: Floats) -> Floats:
        """At a value of each coordinate."""
        given = list(zip(self.coordinates, np.broadcast_arrays(*values), strict=True))
        rss = np.full(given[0][1].shape, self._solved.rss)
        coefficients = [(found, value) for found, value in given if found.row is not None]
        if coefficients:
            offsets = [
                value - found.best + self._lent(found, given) for found, value in coefficients
            ]
            triangle = self._triangle([found for found, _ in coefficients], None)
            rss += (np.tensordot(np.linalg.inv(triangle.T), offsets, 1) ** 2).sum(axis=0)
        noise = next((value for found, value in given if self.is_noise(found)), None)
        return self.fit.problem.loss_given(rss, noise)

    def std_error(self, coordinate: Coordinate) -> float:
        """A rough one, to frame the picture by, which every fit has."""
        solved, count = self._solved, len(self.fit.sample)
        noise = math.sqrt(solved.total / count) / 10 or 1.0
        noise = noise if solved.is_perfect else math.sqrt(solved.rss / self.fit.residual_df)
        noise = 1.0 if self.fit.sample.known_sigmas else noise
        if self.is_noise(coordinate):
            return noise / math.sqrt(2 * count)
        if coordinate.row is not None:
            return noise * math.hypot(*coordinate.row)
        size = math.hypot(*(solved.triangle @ solved.redundant[coordinate.index]))
        return 3 * noise / (size * float(solved.basis.centering.unit[coordinate.index]) or 1.0)

    def confidence_region(self) -> Floats | None:
        """The outline of the joint region of two coefficients, as a row of x and a row of y."""
        uncertainty = self.fit.uncertainty
        if uncertainty is None or sum(found.row is not None for found in self.coordinates) != 2:
            return None
        angles = np.linspace(0, 2 * np.pi, 121)
        circle = uncertainty.joint_critical(2) * np.array([np.cos(angles), np.sin(angles)])
        center = np.array([[found.best] for found in self.coordinates])
        return np.asarray(center + self._triangle(self.coordinates, uncertainty.spread).T @ circle)

    def is_noise(self, coordinate: Coordinate) -> bool:
        return coordinate.index == len(self.fit.sample.matrix.design.columns)

    def is_redundant(self, coordinate: Coordinate) -> bool:
        return coordinate.index in self._solved.redundant

    def _coordinate(self, index: int) -> Coordinate:
        fit, solved, name = self.fit, self._solved, self.fit.problem.names[index]
        if index in solved.redundant:
            return Coordinate(name, 0.0, np.zeros(len(fit.path)), index=index)
        if name == fit.problem.noise_name:
            best = math.sqrt(solved.rss / len(fit.sample))
            return Coordinate(name, best, fit.path[:, index], index=index)
        place = int(np.searchsorted(solved.kept, index))
        best = float(solved.estimates[place])
        return Coordinate(name, best, fit.path[:, index], solved.root[place], index)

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
        return Coordinate(label, best, best + self.fit.displacements @ row, row, 0)

    def _lent(self, coefficient: Coordinate, given: list[tuple[Coordinate, Floats]]) -> Floats:
        """What the redundant coordinates add to the effect of a kept column."""
        place = int(np.searchsorted(self._solved.kept, coefficient.index))
        shares = [
            self._solved.combination(other.index)[place] * value
            for other, value in given
            if self.is_redundant(other)
        ]
        return np.asarray(sum(shares))

    @staticmethod
    def _triangle(coordinates: list[Coordinate], spread: Floats | None) -> Floats:
        rows = np.array([found.row for found in coordinates])
        return np.asarray(np.linalg.qr((rows if spread is None else rows @ spread).T, mode="r"))
