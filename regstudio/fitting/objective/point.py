"""The objective at one point of an optimizer's coordinates."""

import math

import numpy as np

from regstudio.compute.arrays import Floats, Mask
from regstudio.compute.passes import lazy
from regstudio.fitting.objective.coordinates import Coordinates
from regstudio.fitting.objective.terms import LEAST_CURVATURE, Evaluation, ScaledEigen

KINK_WIDTH = 1e-9
"""How far to each side of a point, relative to its scale, the gradient is probed for a jump."""


class PointEvaluation:
    """The value and the derivatives at a point, each computed when it is first asked for.

    A coordinate that a bound or a kink holds in place is left out of the derivatives.
    """

    def __init__(self, evaluation: Evaluation, coordinates: Coordinates, point: Floats) -> None:
        self.evaluation = evaluation
        self.point = point
        self.coordinates = coordinates
        self._is_sum_of_squares = evaluation.terms.data.is_sum_of_squares

    @lazy
    def full_gradient(self) -> Floats:
        """The gradient in every coordinate, the held ones too."""
        return self.evaluation.gradient(self._basis)

    @lazy
    def gradient(self) -> Floats:
        """The gradient, with 0 for the held coordinates."""
        return np.where(self.held, 0, self.full_gradient)

    @lazy
    def held(self) -> Mask:
        """The coordinates that cannot move downhill."""
        at_lower = (self.point <= self.coordinates.lower) & (self.full_gradient >= 0)
        at_upper = (self.point >= self.coordinates.upper) & (self.full_gradient <= 0)
        is_unused = ~self.coordinates.parameters.in_objective
        return np.asarray(at_lower | at_upper | is_unused | self.in_a_kink)

    @lazy
    def in_a_kink(self) -> Mask:
        """The coordinates in which the point lies at the bottom of a V.

        The minimum of a broken line often has the break right on a row, where no slope is 0.
        """
        data = self.evaluation.terms.data
        found = np.zeros(len(self.point), bool)
        for place in data.function.kinked:
            index = data.places[place]
            found[index] = self._is_in_a_kink(index)
        return found

    @lazy
    def hessian(self) -> Floats:
        """The exact second derivatives."""
        if self._is_sum_of_squares:
            matrix, _ = self._gauss_newton
            hessian = 2 * matrix.T @ matrix + self.evaluation.data.second_order(self._basis)
        else:
            hessian = self.evaluation.curvature(self._basis)
        return self._among_the_free(hessian + self.coordinates.second_order(self.full_gradient))

    @lazy
    def linearized(self) -> tuple[Floats, Floats]:
        """A and b, such that a move δ changes the value by about |Aδ + b|² − |b|²."""
        if not self._is_sum_of_squares:
            return self._from_the_hessian()
        matrix, vector = map(_finite, self._gauss_newton)
        return matrix * ~self.held, vector

    @lazy
    def _basis(self) -> Floats:
        return self.coordinates.jacobian(self.evaluation.theta)

    @lazy
    def _gauss_newton(self) -> tuple[Floats, Floats]:
        return self.evaluation.gauss_newton(self._basis)

    def _from_the_hessian(self) -> tuple[Floats, Floats]:
        """Linearize a likelihood.

        Where its Hessian is not positive, the curvatures are taken as positive, and the outer
        product of the scores is added (Berndt, Hall, Hall and Hausman, 1974).
        """
        eigen = ScaledEigen.of(self.hessian / 2)
        if np.sum(eigen.values > LEAST_CURVATURE) < np.sum(~self.held):
            scores = self.evaluation.data.score_triangle(self._basis)
            eigen = ScaledEigen.of(eigen.absolute + self._among_the_free(scores.T @ scores))
        return eigen.as_squares(self.gradient / 2)

    def _among_the_free(self, matrix: Floats) -> Floats:
        return np.where(np.outer(~self.held, ~self.held), matrix, 0.0)

    def _is_in_a_kink(self, index: int) -> bool:
        evaluation = self.evaluation
        direction = self._basis[:, index]
        squares = evaluation.data.squares_along(direction)
        scale = abs(self.point[index]) + math.sqrt(abs(evaluation.value) / (squares or 1))
        width = KINK_WIDTH * scale

        def slope_at(theta: Floats) -> float:
            basis = self.coordinates.jacobian(theta)
            return float(evaluation.terms.evaluate(theta).gradient(basis)[index])

        before = slope_at(evaluation.theta - width * direction)
        after = slope_at(evaluation.theta + width * direction)
        smooth_change = 4 * width * squares
        return before < 0 < after and after - before > 500 * smooth_change


def _finite(values: Floats) -> Floats:
    """Return the values with 0 for what is undefined, and small enough to be squared."""
    if np.abs(values).max(initial=0) <= 1e150:
        return values
    return np.asarray(np.nan_to_num(values, posinf=0, neginf=0).clip(-1e150, 1e150))
