"""The objective at one point of an optimizer's coordinates."""

import math

import numpy as np

from regstudio.compute.arrays import Floats, Mask, any_of, as_divisors, column_lengths, identity
from regstudio.compute.factorizations import absolute_determinant, thin_svd
from regstudio.compute.large_matrices import Cholesky
from regstudio.compute.passes import lazy
from regstudio.fitting.linear.basis import EPSILON
from regstudio.fitting.objective.coordinates import Coordinates
from regstudio.fitting.objective.face import Face
from regstudio.fitting.objective.terms import LEAST_CURVATURE, Evaluation, ScaledEigen, within_range
from regstudio.optimizers.l1 import L1Part

LEAST_SINGULAR_VALUE = 1e-10
"""Below this singular value of a Jacobian with unit columns, the data cannot see a direction."""
STRAIGHT = 1e-9
"""A curvature below this share of the greatest is taken for none."""
ADDED_CURVATURE = 1e-3
"""The share of the outer product of the scores that then stands in for it."""
KINK_WIDTH = 1e-9
"""How far to each side of a point, relative to its scale, the gradient is probed for a jump."""


class PointEvaluation:
    """The value and the derivatives at a point, each computed when it is first asked for.

    A coordinate that a bound or a kink holds in place is left out of the derivatives, and so is a
    direction across the `face`.
    """

    def __init__(self, evaluation: Evaluation, coordinates: Coordinates, point: Floats) -> None:
        self.evaluation = evaluation
        self.point = point
        self.coordinates = coordinates
        self._data = evaluation.terms.data
        self._may_have_face = bool(coordinates.parameters.orderings or evaluation.terms.edges)
        has_kinks = bool(self._data.function.kinked) or evaluation.terms.l1_weights is not None
        self._may_be_held = coordinates.has_constraints or self._may_have_face or has_kinks

    @lazy
    def full_gradient(self) -> Floats:
        """The gradient in every coordinate, the held ones too."""
        return self.evaluation.gradient(self._basis)

    @property
    def gradient(self) -> Floats:
        """The gradient, with 0 for the held coordinates."""
        if not self._may_be_held:
            return self.full_gradient
        gradient = np.where(self.held, 0, self.full_gradient)
        return self.face.along(gradient) if self.face else gradient

    @property
    def l1_part(self) -> L1Part | None:
        """The lasso's part of the objective. It does not pull on what a bound holds."""
        if (whole := self._whole_l1_part) is None:
            return None
        return whole._replace(weights=np.where(self.held & (self.point != 0), 0, whole.weights))

    @property
    def steepest(self) -> Floats:
        """The gradient with the slope of any lasso's part. It is 0 at the minimum."""
        l1_part = self.l1_part
        return l1_part.steepest(self.point, self.gradient) if l1_part else self.gradient

    @lazy
    def face(self) -> Face | None:
        """The constraints that the point presses against, if it touches any but its bounds."""
        if not self._may_have_face:
            return None
        theta = self.evaluation.theta
        coordinates = self.coordinates
        normals = coordinates.parameters.normals_of_ties(theta)
        edges = self.evaluation.terms.edges
        if edges and (rows := edges.touching(theta)):
            normals.append(rows.normals)
        if not normals:
            return None
        held = ~coordinates.parameters.free | self.in_a_kink
        inward = 1.0 * (self.point <= coordinates.lower) - (self.point >= coordinates.upper)
        return Face.of(np.vstack(normals), self._basis, self.full_gradient, held, inward)

    @lazy
    def held(self) -> Mask:
        """The coordinates that cannot move downhill."""
        if not self._may_be_held:
            return np.zeros(len(self.point), bool)
        if self.face:
            return self.face.held
        held = ~self.coordinates.parameters.in_objective | self.in_a_kink
        if l1_part := self._whole_l1_part:
            is_resting = (self.point == 0) & (l1_part.weights > 0)
            is_resting |= (self.point <= l1_part.lower) | (self.point >= l1_part.upper)
            is_level = l1_part.steepest(self.point, self.full_gradient) == 0
            return np.asarray(held | (is_resting & is_level))
        if any_of(at_lower := self.point <= self.coordinates.lower):
            held |= at_lower & (self.full_gradient >= 0)
        if any_of(at_upper := self.point >= self.coordinates.upper):
            held |= at_upper & (self.full_gradient <= 0)
        return held

    @lazy
    def in_a_kink(self) -> Mask:
        """The coordinates in which the point lies at the bottom of a V.

        The minimum of a broken line often has the break right on a row, where no slope is 0.
        """
        found = np.zeros(len(self.point), bool)
        for place in self._data.function.kinked:
            index = self._data.places[place]
            found[index] = self._is_in_a_kink(index)
        return found

    @lazy
    def hessian(self) -> Floats:
        """The exact second derivatives, unless the way to an edge has none."""
        return self._among_the_free(self._full_hessian)

    def allowed(self, move: Floats) -> Floats:
        """Return a move along the face. One that would cross an edge gives way to the best within.

        That is cut to the length of the move asked for.
        """
        if self.face:
            move = self.face.along(move)
        edges = self.evaluation.terms.edges
        if not (edges and edges.are_crossed(self.point, move, self.coordinates)):
            return move
        is_free = self.coordinates.parameters.free
        eigen = ScaledEigen.of(self._full_hessian * np.outer(is_free, is_free))
        curvatures = np.maximum(np.abs(eigen.values), STRAIGHT)
        root = (
            eigen.axes / np.sqrt(curvatures) / np.where(eigen.scale, eigen.scale, np.inf)[:, None]
        )
        best = edges.best_move(self.point, self.full_gradient, root, self.coordinates)
        asked, found = np.linalg.norm([move * eigen.scale, best * eigen.scale], axis=1)
        return best if found <= asked else best * (asked / found)

    @lazy
    def linearized(self) -> tuple[Floats, Floats]:
        """A and b, such that a move δ changes the value by about |Aδ + b|² − |b|²."""
        if not self._data.is_sum_of_squares or self.evaluation.terms.l1_weights is not None:
            return self._from_the_hessian()
        matrix, vector = self._gauss_newton
        matrix = _finite(matrix)
        vector = _finite(vector)
        if self._may_be_held:
            matrix = matrix * ~self.held
            if self.face:
                matrix = self.face.along(matrix)
        return matrix, vector

    @property
    def gauss_newton_in_theta(self) -> tuple[Floats, Floats]:
        """A sum of squares' A and b for a move of θ itself, with nothing held."""
        axes = identity(len(self.point))
        if not any_of(self._basis != axes):  # then the last step has factored it already
            return self._gauss_newton
        return self.evaluation.gauss_newton(axes)

    @property
    def excess(self) -> float:
        """How much lower the linearized value is at its minimum, beyond what rounding explains."""
        matrix, vector = self.linearized
        sizes = column_lengths(matrix)
        if self._data.is_sum_of_squares:  # a likelihood's b is within the reach of A as it is
            vector = _within_reach(matrix, sizes, vector)
        return self._beyond_rounding(vector.dot(vector), sizes)

    def least_excess(self) -> float:
        """Return a lower bound on the excess of a sum of squares, which needs no factorization.

        The minimum is at least as low as a move in one coordinate gets, on average over them.
        """
        sizes = np.sqrt(self.evaluation.curvature(self._basis).diagonal() / 2)
        reach = self.steepest / as_divisors(sizes)
        return self._beyond_rounding(reach.dot(reach) / (4 * len(reach)), sizes)

    def _beyond_rounding(self, gain: float, sizes: Floats) -> float:
        rounding = EPSILON / 2 * sizes * self.point
        return max(float(gain - rounding.dot(rounding)), 0.0)

    @property
    def _basis(self) -> Floats:
        return self.coordinates.jacobian(self.evaluation.theta)

    @lazy
    def _whole_l1_part(self) -> L1Part | None:
        weights = self.evaluation.terms.l1_weights
        if weights is None:
            return None
        # Each penalized parameter is a multiple of its own coordinate.
        coordinates = self.coordinates
        own = weights * np.abs(coordinates.unscale.diagonal())
        return L1Part(own, coordinates.lower, coordinates.upper)

    @lazy
    def _gauss_newton(self) -> tuple[Floats, Floats]:
        return self.evaluation.gauss_newton(self._basis)

    def _from_the_hessian(self) -> tuple[Floats, Floats]:
        """Linearize a likelihood, or a lasso for as long as no sign changes.

        Where its Hessian is not positive, the curvatures are taken as positive, and the outer
        product of the scores is added (Berndt, Hall, Hall and Hausman, 1974).
        """
        moving = np.flatnonzero(~self.held)
        if not self.face and (factor := Cholesky.of_large(self.hessian / 2, moving, STRAIGHT)):
            return factor.as_squares(self.steepest / 2)
        eigen = ScaledEigen.of(self.hessian / 2)
        if np.count_nonzero(eigen.values > LEAST_CURVATURE) < np.count_nonzero(~self.held):
            scores = self.evaluation.data.score_triangle(self._basis)
            eigen = ScaledEigen.of(eigen.absolute + self._among_the_free(scores.T @ scores))
        matrix, vector = eigen.as_squares(self.steepest / 2)
        return self.face.along(matrix) if self.face else matrix, vector

    @lazy
    def _full_hessian(self) -> Floats:
        if self._data.is_sum_of_squares:
            matrix, _ = self._gauss_newton
            hessian = 2 * matrix.T @ matrix + self.evaluation.data.second_order(self._basis)
        else:
            hessian = self.evaluation.curvature(self._basis)
            if self.evaluation.terms.edges:
                hessian = self._never_straight(hessian)
        return np.asarray(hessian + self.coordinates.second_order(self.full_gradient))

    def _never_straight(self, hessian: Floats) -> Floats:
        """Add a little curvature to a likelihood that falls in a straight line toward its edge.

        A level whose counts are all 0 has such a line, along which Newton's step would not end.
        """
        curvatures = np.abs(np.linalg.eigvalsh(within_range(hessian, 1e200)))
        if curvatures.min() > STRAIGHT * curvatures.max():
            return hessian
        scores = self.evaluation.data.score_triangle(self._basis)
        return hessian + ADDED_CURVATURE * scores.T @ scores

    def _among_the_free(self, matrix: Floats) -> Floats:
        if any_of(self.held):
            matrix = np.where(np.outer(~self.held, ~self.held), matrix, 0.0)
        return self.face.hessian_along(matrix) if self._may_have_face and self.face else matrix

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


def _within_reach(columns: Floats, lengths: Floats, vector: Floats) -> Floats:
    """Return the part of a vector that some columns span, in orthonormal coordinates."""
    # With columns of unit length, all but the least singular value multiply to less than 2.
    least_volume = 2 * LEAST_SINGULAR_VALUE * math.prod(lengths.tolist())
    if len(columns) == len(lengths) and absolute_determinant(columns) > least_volume > 0:
        return vector
    left, values, _ = thin_svd(columns / as_divisors(lengths))
    return np.asarray((vector @ left)[values > LEAST_SINGULAR_VALUE])


def _finite(values: Floats) -> Floats:
    """Return the values with 0 for what is undefined, and small enough to be squared."""
    if np.vdot(values, values) <= 1e300:
        return values
    return np.asarray(np.nan_to_num(values, posinf=0, neginf=0).clip(-1e150, 1e150))
