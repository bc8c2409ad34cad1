"""The RSS and its derivatives at one point, each computed when it is first asked for."""

import math
from functools import cached_property

import numpy as np

from regstudio.data.table import Floats, Mask
from regstudio.fitting.nonlinear.coordinates import Coordinates
from regstudio.fitting.sample import Sample
from regstudio.models.mean import Mean

KINK_WIDTH = 1e-9


class Spot:
    def __init__(self, sample: Sample, mean: Mean, coordinates: Coordinates, point: Floats) -> None:
        self._sample, self._mean, self._coordinates = sample, mean, coordinates
        with np.errstate(all="ignore"):
            self.point, self.theta = point, coordinates.parameters(point)
            self._values = mean.values(self.theta)
            self.rss = float(self.total(sample, self._values))

    @staticmethod
    def total(sample: Sample, values: Floats) -> Floats:
        """The RSS, given the values of the `Mean`."""
        return (values - sample.y) ** 2 @ sample.weights

    @staticmethod
    def pulls(sample: Sample, values: Floats) -> Floats:
        """Half of ∂RSS/∂value, for each row."""
        return (values - sample.y) * sample.weights

    @cached_property
    def jacobian(self) -> Floats:
        return self._jacobian(self.theta)

    @cached_property
    def slopes(self) -> Floats:
        return 2 * self.pulls(self._sample, self._values) @ self.jacobian

    @cached_property
    def held(self) -> Mask:
        point, slopes, ends = self.point, self.slopes, self._coordinates
        held = ((point <= ends.lower) & (slopes >= 0)) | ((point >= ends.upper) & (slopes <= 0))
        return np.asarray(held | self.in_a_kink)

    @cached_property
    def in_a_kink(self) -> Mask:
        found = np.zeros(len(self.point), bool)
        found[self._mean.kinked] = [*map(self._is_in_a_kink, self._mean.kinked)]
        return found

    @cached_property
    def hessian(self) -> Floats:
        weighted = self._weighted
        return self._among_the_free(2 * (weighted.T @ weighted + self._bending))

    @cached_property
    def gram(self) -> Floats:
        """AᵀA, for the coordinates that can move."""
        free = self._weighted[:, ~self.held]
        return free.T @ free

    @cached_property
    def linearized(self) -> tuple[Floats, Floats]:
        errors = (self._values - self._sample.y) * np.sqrt(self._sample.weights)
        joined = np.column_stack([self._weighted * ~self.held, errors])
        triangle = np.asarray(np.linalg.qr(joined, mode="r"))[: len(self.point)]
        triangle = np.nan_to_num(triangle, posinf=0, neginf=0).clip(-1e150, 1e150)
        return triangle[:, :-1], triangle[:, -1]

    @property
    def _weighted(self) -> Floats:
        return np.asarray(self.jacobian * np.sqrt(self._sample.weights[:, None]))

    @property
    def _bending(self) -> Floats:
        """The part of half the Hessian that comes from the curvature of the `Mean`."""
        coordinates, pulls = self._coordinates, self.pulls(self._sample, self._values)
        of_logs = np.where(coordinates.logs, self.slopes / 2 * np.diag(coordinates.unscale), 0)
        bending = self._mean.curvature(self.theta, pulls, coordinates.slopes(self.theta))
        return np.asarray(bending + np.diag(of_logs))

    def _among_the_free(self, matrix: Floats) -> Floats:
        return np.where(np.outer(~self.held, ~self.held), matrix, 0.0)

    def _jacobian(self, theta: Floats) -> Floats:
        return self._mean.jacobian(theta) @ self._coordinates.slopes(theta)

    def _is_in_a_kink(self, index: int) -> bool:
        """The minimum of a broken line often has the break right on a row, where no slope is 0."""
        size = float(self._sample.weights @ self.jacobian[:, index] ** 2)
        width = KINK_WIDTH * (abs(self.point[index]) + math.sqrt(abs(self.rss) / (size or 1)))
        move = width * self._coordinates.slopes(self.theta)[:, index]
        before, after = (
            self.pulls(self._sample, self._mean.values(theta)) @ self._jacobian(theta)[:, index]
            for theta in (self.theta - move, self.theta + move)
        )
        return bool(before < 0 < after and after - before > 1000 * width * size)
