"""The coordinates that an optimizer walks in. A place in them is called a point."""

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.fitting.model.parameters import ParameterSet


class Coordinates:
    """θ = offset + unscale·point, or for a positive parameter the exponential of that.

    The row of `unscale` for a bounded parameter keeps only its diagonal, so that each bound on θ
    is a bound on one coordinate.
    """

    def __init__(
        self,
        parameters: ParameterSet,
        unscale: Floats | None = None,
        offset: Floats | float = 0.0,
        start: Floats | None = None,
    ) -> None:
        """Take `start` for the point of the parameters' start, if the caller knows it exactly."""
        self.parameters = parameters
        self.offset = offset
        if unscale is None:
            unscale = np.eye(len(parameters))
        self.unscale = np.where(parameters.bounded[:, None], np.diag(np.diag(unscale)), unscale)
        self._diagonal = np.diag(self.unscale)
        self._has_logs = bool(parameters.positive.any())
        self._has_bounds = bool(parameters.bounded.any())

        ends = self._linear(np.array([parameters.lower, parameters.upper]))
        self.lower, self.upper = np.where(np.isfinite(ends), ends / self._diagonal, ends)
        self.start = self.point_of(parameters.start) if start is None else start

    def under(self, parameters: ParameterSet, start: Floats | None = None) -> "Coordinates":
        """Return the same axes with other bounds and another start."""
        return Coordinates(parameters, self.unscale, self.offset, start)

    def point_of(self, theta: Floats) -> Floats:
        """Return the point at which the parameters are θ."""
        linear = self._linear(theta)
        is_diagonal = np.count_nonzero(self.unscale, axis=1) == 1
        if is_diagonal.all():
            return np.asarray(linear / self._diagonal)
        # A logarithm may be infinite, and no other coordinate depends on it.
        solved = np.linalg.solve(self.unscale, np.where(self.parameters.positive, 0, linear))
        return np.where(is_diagonal, linear / self._diagonal, solved)

    def theta_at(self, points: Floats) -> Floats:
        """Return θ at a point or a stack of them. A start or a bound keeps every digit."""
        parameters = self.parameters
        if self._has_logs:
            theta = self.offset + np.where(parameters.positive, 0, points) @ self.unscale.T
            np.exp(points * self._diagonal, out=theta, where=parameters.positive)
        else:
            theta = self.offset + points @ self.unscale.T
        is_start = (points == self.start).all(axis=-1, keepdims=True)
        theta = np.where(is_start, parameters.start, theta)
        if self._has_bounds:
            theta = np.where(points <= self.lower, parameters.lower, theta)
            theta = np.where(points >= self.upper, parameters.upper, theta)
        return theta

    def confined(self, point: Floats) -> Floats:
        """Return the nearest point within the bounds."""
        if not self._has_bounds:
            return point
        return np.asarray(np.minimum(np.maximum(point, self.lower), self.upper))

    def jacobian(self, theta: Floats) -> Floats:
        """Return ∂θ/∂point, as `[parameter, coordinate]`."""
        if not self._has_logs:
            return self.unscale
        return self.unscale * np.where(self.parameters.positive, theta, 1)[:, None]

    def second_order(self, gradient: Floats) -> Floats:
        """Return what the logarithms add to a Hessian, given the gradient in these coordinates."""
        return np.diag(np.where(self.parameters.positive, gradient * self._diagonal, 0))

    def _linear(self, theta: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return np.where(self.parameters.positive, np.log(theta), theta) - self.offset
