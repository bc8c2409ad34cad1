"""The RSS and its derivatives at one point, each computed when it is first asked for."""

import math

import numpy as np

from regstudio.compute.arrays import Floats, Mask
from regstudio.compute.passes import lazy
from regstudio.fitting.nonlinear.coordinates import Coordinates
from regstudio.fitting.nonlinear.sums import Sums

KINK_WIDTH = 1e-9


class Spot:
    """In an optimizer's coordinates, with those that a bound or a kink holds left out."""

    def __init__(self, sums: Sums, coordinates: Coordinates, point: Floats) -> None:
        self.sums, self._coordinates, self.point, self.theta = sums, coordinates, point, sums.theta

    @property
    def rss(self) -> float:
        return self.sums.rss

    @lazy
    def slopes(self) -> Floats:
        return 2 * self.sums.slopes(self._basis)

    @lazy
    def held(self) -> Mask:
        point, slopes, ends = self.point, self.slopes, self._coordinates
        held = ((point <= ends.lower) & (slopes >= 0)) | ((point >= ends.upper) & (slopes <= 0))
        return np.asarray(held | self.in_a_kink)

    @lazy
    def in_a_kink(self) -> Mask:
        found, kinked = np.zeros(len(self.point), bool), self.sums.mean.kinked
        found[kinked] = [*map(self._is_in_a_kink, kinked)]
        return found

    @lazy
    def hessian(self) -> Floats:
        matrix = self._joined[:, :-1]
        return self._among_the_free(2 * (matrix.T @ matrix + self._bending))

    @lazy
    def gram(self) -> Floats:
        """AᵀA, for the coordinates that can move."""
        free = self.linearized[0][:, ~self.held]
        return free.T @ free

    @lazy
    def linearized(self) -> tuple[Floats, Floats]:
        joined = np.nan_to_num(self._joined, posinf=0, neginf=0).clip(-1e150, 1e150)
        return joined[:, :-1] * ~self.held, joined[:, -1]

    @lazy
    def _basis(self) -> Floats:
        return self._coordinates.slopes(self.theta)

    @lazy
    def _joined(self) -> Floats:
        return self.sums.linearized(self._basis)

    @property
    def _bending(self) -> Floats:
        """The part of half the Hessian that comes from the curvature of the `Mean`."""
        coordinates = self._coordinates
        of_logs = np.where(coordinates.logs, self.slopes / 2 * np.diag(coordinates.unscale), 0)
        return np.asarray(self.sums.bending(self._basis) + np.diag(of_logs))

    def _among_the_free(self, matrix: Floats) -> Floats:
        return np.where(np.outer(~self.held, ~self.held), matrix, 0.0)

    def _is_in_a_kink(self, index: int) -> bool:
        """The minimum of a broken line often has the break right on a row, where no slope is 0."""
        size = self.sums.squares_along(self._basis[:, index])
        width = KINK_WIDTH * (abs(self.point[index]) + math.sqrt(abs(self.rss) / (size or 1)))
        move, sums = width * self._basis[:, index], self.sums
        before, after = (
            type(sums)(sums.sample, sums.mean, theta).slopes(self._coordinates.slopes(theta))[index]
            for theta in (self.theta - move, self.theta + move)
        )
        return bool(before < 0 < after and after - before > 1000 * width * size)
