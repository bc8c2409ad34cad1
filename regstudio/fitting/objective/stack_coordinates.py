"""The coordinates that the members of a stack walk in."""

import numpy as np

from regstudio.compute.arrays import Floats, Mask
from regstudio.fitting.model.parameters import ParameterSet
from regstudio.optimizers.batched import NormalEquations


class StackCoordinates:
    """A point is θ with the logarithm in place of each positive parameter.

    The batched minimizer scales each step by its own curvature, so it needs no other units.
    """

    def __init__(self, parameters: ParameterSet, free: Mask) -> None:
        self._parameters = parameters
        self._free = np.flatnonzero(free)
        self._held = ~free
        self._has_bounds = bool(parameters.bounded.any())  # every positive parameter has one
        self.directions = np.eye(len(parameters))[:, self._free]
        """The free parameters, as columns of the identity."""

    def points_of(self, theta: Floats) -> Floats:
        """Return the point of each θ."""
        return np.log(theta, out=theta.copy(), where=self._parameters.positive)

    def theta_at(self, points: Floats) -> Floats:
        """Return θ at each point, within the bounds and in order. A bound keeps every digit."""
        parameters = self._parameters
        if not parameters.orderings:
            return self._within_bounds(points)
        mirrored = parameters.mirrored(points, self._held)  # no logarithm has an order
        return parameters.tied(self._within_bounds(mirrored), self._held)

    def _within_bounds(self, points: Floats) -> Floats:
        parameters = self._parameters
        if not self._has_bounds:
            return points
        theta = np.exp(points, out=points.copy(), where=parameters.positive)
        theta = np.where(points <= self.points_of(parameters.lower), parameters.lower, theta)
        return np.where(points >= self.points_of(parameters.upper), parameters.upper, theta)

    def normal_equations(
        self, theta: Floats, values: Floats, curvature: Floats, gradient: Floats
    ) -> NormalEquations:
        """Turn derivatives in θ into these coordinates, with 0 for what a bound holds in place."""
        parameters = self._parameters
        if self._has_bounds:
            is_held = (theta <= parameters.lower) & (gradient >= 0)
            is_held |= (theta >= parameters.upper) & (gradient <= 0)
            jacobian = np.where(parameters.positive, theta, 1.0) * ~is_held
            gradient = gradient * jacobian
            curvature = curvature * jacobian[:, :, None] * jacobian[:, None, :]
            np.einsum("mii->mi", curvature)[:] += gradient * parameters.positive
        if len(self._free) < len(parameters):
            curvature = curvature[:, self._free[:, None], self._free]
            gradient = gradient[:, self._free]
        return NormalEquations(self.points_of(theta), values, curvature, gradient)
