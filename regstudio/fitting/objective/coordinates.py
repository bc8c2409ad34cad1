"""The coordinates that an optimizer walks in. A place in them is called a point."""

import numpy as np

from regstudio.compute.arrays import Floats, any_of, are_equal
from regstudio.compute.passes import lazy
from regstudio.compute.quiet import quietly
from regstudio.fitting.model.parameters import ParameterSet
from regstudio.models.predictors.equation import EquationPredictor


def units_for(theta: Floats, equation: EquationPredictor | None) -> Floats:
    """Return 1 for each parameter, or a power of two of its size for a factor beyond 10^±60.

    The curvature along such a factor, as the a of `a*exp(b*year)`, would not fit in a float.
    Any other parameter of that size has run off, and is left to look flat.
    """
    units = np.ones(len(theta))
    if equation:
        _, exponents = np.frexp(theta[: len(equation.names)])
        for index in np.flatnonzero(np.abs(exponents) > 200).tolist():
            if equation.compiled.linear_among([index]):
                units[index] = 2.0 ** (int(exponents[index]) - 1)
    return units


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
        self._diagonal = np.ones(len(parameters)) if unscale is None else unscale.diagonal()
        self._has_logs = any_of(parameters.positive)
        self._has_bounds = any_of(parameters.bounded)
        self._has_offset = any_of(np.not_equal(offset, 0))
        self.has_constraints = self._has_bounds or any_of(~parameters.in_objective)
        """Whether a bound or its role can keep a coordinate from moving downhill."""

        self.lower = parameters.lower
        self.upper = parameters.upper
        if unscale is not None:
            if self._has_bounds:
                unscale = np.where(parameters.bounded[:, None], np.diag(self._diagonal), unscale)
            self.unscale = unscale
        if self._has_bounds or self._has_logs:
            ends = self._linear(np.array([parameters.lower, parameters.upper]))
            self.lower, self.upper = np.where(np.isfinite(ends), ends / self._diagonal, ends)
        self.start = self.point_of(parameters.start) if start is None else start

    @lazy
    def unscale(self) -> Floats:
        """∂θ/∂point. The identity is made only if it is used, since it may be too large to hold."""
        return np.eye(len(self.parameters))

    def under(self, parameters: ParameterSet, start: Floats | None = None) -> "Coordinates":
        """Return the same axes with other bounds and another start."""
        return Coordinates(parameters, self.unscale, self.offset, start)

    def point_of(self, theta: Floats) -> Floats:
        """Return the point at which the parameters are θ."""
        linear = self._linear(theta)
        if np.count_nonzero(self.unscale) == np.count_nonzero(self._diagonal) == len(self.unscale):
            return np.asarray(linear / self._diagonal)
        is_diagonal = np.count_nonzero(self.unscale, axis=1) == 1
        # A logarithm may be infinite, and no other coordinate depends on it.
        solved = np.linalg.solve(self.unscale, np.where(self.parameters.positive, 0, linear))
        return np.where(is_diagonal, linear / self._diagonal, solved)

    @quietly
    def theta_at(self, points: Floats) -> Floats:
        """Return θ at a point or a stack of them. A start or a bound keeps every digit."""
        parameters = self.parameters
        linear = np.where(parameters.positive, 0, points) if self._has_logs else points
        theta: Floats = linear.dot(self.unscale.T)
        if self._has_offset:
            theta += self.offset
        if self._has_logs:
            np.exp(points * self._diagonal, out=theta, where=parameters.positive)
        if points.ndim > 1:
            theta[(points == self.start).all(axis=-1)] = parameters.start
        elif are_equal(points, self.start):
            theta[:] = parameters.start
        if self._has_bounds:
            np.copyto(theta, parameters.lower, where=points <= self.lower)
            np.copyto(theta, parameters.upper, where=points >= self.upper)
        return theta

    def confined(self, point: Floats) -> Floats:
        """Return the nearest point that is within the bounds and in order."""
        parameters = self.parameters
        if parameters.orderings:  # an equation's coordinates are its parameters times powers of 2
            point = parameters.mirrored(point * self._diagonal) / self._diagonal
        if self._has_bounds:
            point = np.minimum(np.maximum(point, self.lower), self.upper)
        if parameters.orderings:
            point = parameters.tied(point * self._diagonal) / self._diagonal
        return point

    def jacobian(self, theta: Floats) -> Floats:
        """Return ∂θ/∂point, as `[parameter, coordinate]`."""
        if not self._has_logs:
            return self.unscale
        return self.unscale * np.where(self.parameters.positive, theta, 1)[:, None]

    def second_order(self, gradient: Floats) -> Floats:
        """Return what the logarithms add to a Hessian, given the gradient in these coordinates."""
        return np.diag(np.where(self.parameters.positive, gradient * self._diagonal, 0))

    @quietly
    def _linear(self, theta: Floats) -> Floats:
        if self._has_logs:
            theta = np.where(self.parameters.positive, np.log(theta), theta)
        return theta - self.offset
