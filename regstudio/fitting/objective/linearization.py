"""The objective near its minimum, as that of a linear model. All inference is written against it.

    θ = θ̂ + M·v,    objective = its minimum + |v|²

So M·Mᵀ, times the noise's variance, is the covariance of θ. The columns of M are `directions`.
There are as many as the data can see, which may be fewer than there are parameters.
"""

from abc import ABC, abstractmethod

import numpy as np

from regstudio.compute.arrays import Floats, Indices, Mask, any_of, column_lengths, identity
from regstudio.compute.factorizations import thin_svd
from regstudio.compute.large_matrices import Cholesky
from regstudio.compute.passes import lazy, summed
from regstudio.compute.products import combined, cross, root_weighted
from regstudio.fitting.linear.basis import EPSILON, whitening
from regstudio.fitting.model.parameters import ParameterSet
from regstudio.fitting.objective.coordinates import units_for
from regstudio.fitting.objective.face import Face, orthonormal_rows
from regstudio.fitting.objective.point import PointEvaluation
from regstudio.fitting.objective.sums import RowBlock
from regstudio.fitting.objective.terms import FLAT
from regstudio.fitting.objective.thresholds import best_placed_steps

INVOLVED = 1e-6
"""A parameter is aliased if it has more than this share in the directions that are not seen."""
POLISHED_BELOW = 1e-3
"""Below this singular value, J·M is too far from orthonormal to give the leverages."""
NO_CURVATURE = 1e-6
"""An eigenvalue of the scaled information below this is taken for none."""
WHITENINGS = 3
"""The rounds in which the information is inverted, each in the coordinates of the one before.

One round is not enough, because the information has the square of the Jacobian's condition.
"""


class Linearization(ABC):
    """Sorts the parameters into those that the data determine and those that they do not."""

    is_saddle: bool
    """Whether the objective bends downward in some direction, seen by the data or not."""
    is_perfect: bool
    """Whether the residuals are no more than rounding."""
    information: Floats
    """Half the exact Hessian in v. It is the identity for a linear model."""
    is_sparse = False
    """Whether M is too large to hold whole. It and all that is made from it are then sparse."""
    max_leverage = 1.0
    """A bound on the leverages that takes no pass over the rows."""
    width: int
    """About how many numbers a pass over `orthonormal_at` keeps for each row."""

    def __init__(
        self,
        parameters: ParameterSet,
        theta: Floats,
        value: float,
        sizes: Floats,
        at_corner: Mask | bool = False,
        flat_below: float = 1e-300,
        face: Face | None = None,
    ) -> None:
        self.theta = theta
        self.value = value
        self.sizes = sizes
        """For each parameter, the root of half the curvature along it alone."""
        self.free = parameters.free
        self.at_bound = self.free & ((theta <= parameters.lower) | (theta >= parameters.upper))
        self.at_corner = self.free & ~self.at_bound & at_corner
        """The parameters at a corner of the objective, where no curvature gives an error."""
        is_inside = self.free & ~self.at_bound & ~self.at_corner
        self.flat: Mask = is_inside & (sizes < flat_below)
        """The parameters that have no effect on the fit here."""
        self._moving = is_inside & ~self.flat
        self._scale = np.where(self._moving, sizes, np.inf)
        self.across = np.empty((0, len(theta)))
        """Orthonormal rows, among the scaled parameters, for the moves that a face forbids."""
        if face:
            self._keep_to(face)

    def _keep_to(self, face: Face) -> None:
        """Forbid the moves across a face. A parameter that it holds by itself is at a bound."""
        across = orthonormal_rows(face.normals / self._scale)
        is_pinned = (across**2).sum(axis=0) > 1 - 1e-12
        self.at_bound |= is_pinned
        self._moving &= ~is_pinned
        self._scale[is_pinned] = np.inf
        _, values, right = np.linalg.svd(across * self._moving, full_matrices=False)
        self.across = right[values > 0.5]

    def _set_directions(self, seen: Floats, directions: Floats) -> None:
        """Finish with M, and with orthonormal rows that span it among the scaled parameters."""
        self._seen = np.concatenate([seen, self.across])
        self.directions = directions
        self.rank = len(seen)
        unseen = identity(len(self.theta)) - self._seen.T @ self._seen
        self.aliased: Mask = self._moving & (column_lengths(unseen) > INVOLVED)
        """The parameters for which other values give the same fit."""
        self.estimable: Indices = (self._moving & ~self.aliased).nonzero()[0]
        """The places in θ of the parameters that the data determine."""
        self.estimates = self.theta[self.estimable]
        self.root = directions[self.estimable]
        """The rows of M for the estimable parameters."""

    @property
    def unseen(self) -> Floats:
        """The projection of the scaled parameters on the directions that change no fitted value."""
        is_open = self._moving | self.flat
        return np.asarray((identity(len(self.theta)) - self._seen.T @ self._seen) * is_open)

    def direction_of(self, gradient: Floats) -> Floats | None:
        """Return how a quantity with this gradient in θ follows v, if the data determine it."""
        scaled = gradient / self._scale
        unseen = scaled - self._seen.T @ (self._seen @ scaled)
        is_hidden = np.linalg.norm(unseen) > INVOLVED * np.linalg.norm(scaled)
        if is_hidden or gradient[self.free & ~self._moving].any():
            return None
        return gradient @ self.directions

    @abstractmethod
    def orthonormal_at(self, rows: slice) -> Floats:
        """Return √w·∂f/∂v as `[direction, row]`. Each row's squared length is its leverage."""

    @abstractmethod
    def scores_at(self, rows: slice) -> Floats:
        """Return each row's part in the gradient along v, as `[direction, row]`, up to its sign."""


class JacobianLinearization(Linearization):
    """The linearization of a sum of squares, from the singular values of its Jacobian."""

    def __init__(self, at: PointEvaluation, parameters: ParameterSet, resolution: float) -> None:
        self._evaluation = evaluation = at.evaluation
        self._term = evaluation.terms.data
        self.width = self._term.function.width
        matrix, _ = at.gauss_newton_in_theta
        sizes = np.asarray(np.hypot.reduce(matrix, axis=0, initial=0.0))
        at_a_step = best_placed_steps(evaluation.terms, parameters, evaluation.theta)
        super().__init__(
            parameters, evaluation.theta, evaluation.value, sizes, at_a_step, face=at.face
        )

        scaled = matrix / self._scale
        if self.across.size:
            scaled -= scaled @ self.across.T @ self.across
        _, values, right = thin_svd(scaled)
        rank = np.count_nonzero(values > resolution)
        seen = right[:rank]
        self._needs_polish = any_of(values[:rank] < POLISHED_BELOW)
        self._set_directions(seen, seen.T / values[:rank] / self._scale[:, None])

    @lazy
    def is_perfect(self) -> bool:
        frame = self._term.frame
        # The curve's own arithmetic rounds a few times more than y was.
        rounding = (16 * EPSILON) ** 2 * frame.raw_squares
        has_no_freedom = len(frame) == self.rank and not self._evaluation.terms.penalties
        return has_no_freedom or float(self._evaluation.data.value) <= rounding

    @lazy
    def information(self) -> Floats:
        return identity(self.rank) + self._departure

    @lazy
    def _departure(self) -> Floats:
        """What the residuals times the second derivatives add to the information."""
        return self.directions.T @ self._second_order @ self.directions

    @lazy
    def is_saddle(self) -> bool:
        # No eigenvalue of the information is farther from 1 than the departure's length.
        if not any_of(self.aliased) and np.vdot(self._departure, self._departure) < 1:
            return False
        root = np.linalg.pinv(self.directions * np.where(self._moving, self.sizes, 0)[:, None])
        hessian = root.T @ root + self._second_order / self._scale / self._scale[:, None]
        along = identity(len(self.theta)) - self.across.T @ self.across
        hessian = along @ hessian @ along
        return bool(np.isfinite(hessian).all() and np.linalg.eigvalsh(hessian)[0] < -1e-6)

    @lazy
    def max_leverage(self) -> float:
        largest = None if self._needs_polish else self._evaluation.data.largest_derivatives()
        if largest is None:
            return 1.0
        coordinates = largest @ np.abs(self.directions[self._term.places])
        return min(1.0, float(coordinates @ coordinates))

    def orthonormal_at(self, rows: slice) -> Floats:
        return self._polished(self._rough(self._evaluation.data.block(rows)))

    def scores_at(self, rows: slice) -> Floats:
        block = self._evaluation.data.block(rows)
        residuals = root_weighted(block.y - block.function.values, block.weights)
        return self._polished(self._rough(block)) * residuals

    def _rough(self, block: RowBlock) -> Floats:
        jacobian = block.function.jacobian_along(self.directions[self._term.places])
        return root_weighted(jacobian, block.weights)

    def _polished(self, rough: Floats) -> Floats:
        return combined(self._polish.T, rough) if self._needs_polish else rough

    @lazy
    def _polish(self) -> Floats:
        def products(rows: slice) -> Floats:
            rough = self._rough(self._evaluation.data.block(rows))
            return cross(rough, rough)

        gram = summed(products, len(self._term.frame), self.width)
        return whitening(gram + self._evaluation.penalty_hessian(self.directions) / 2)

    @lazy
    def _second_order(self) -> Floats:
        return self._evaluation.data.second_order(identity(len(self.theta))) / 2


class InformationLinearization(Linearization):
    """The linearization of a likelihood, from its observed information."""

    is_perfect = False

    def __init__(self, at: PointEvaluation, parameters: ParameterSet, resolution: float) -> None:
        self._evaluation = evaluation = at.evaluation
        self._term = evaluation.terms.data
        self.width = self._term.function.width
        self._units = units_for(evaluation.theta, self._term.frame.equation)
        axes = np.diag(self._units)
        information = self._information_along(axes)

        # Where there is no curvature, as under abs(), the rows' scores still give a scale.
        by_curvature = np.sqrt(np.abs(np.diag(information)))
        sizes = by_curvature
        if not by_curvature.all():
            by_scores = np.linalg.norm(evaluation.data.score_triangle(axes), axis=0)
            sizes = np.where(by_curvature > 0, by_curvature, by_scores)
        sizes = np.where(sizes > 2 * FLAT, sizes, 0) / self._units
        is_kinked = np.isin(np.arange(len(sizes)), self._term.places[self._term.function.kinked])
        is_straight = is_kinked & (by_curvature == 0) & (sizes > 0)
        at_a_step = best_placed_steps(evaluation.terms, parameters, evaluation.theta)
        at_corner = at.in_a_kink | is_straight | at_a_step
        super().__init__(
            parameters, evaluation.theta, evaluation.value, sizes, at_corner, face=at.face
        )

        moving = np.flatnonzero(self._moving)
        if not at.face and (factor := Cholesky.of_large(information, moving, NO_CURVATURE)):
            # So well conditioned a matrix keeps 10 digits in one round.
            self.is_saddle = False
            seen = identity(len(sizes))[moving]
            directions = factor.inverse_root() * self._units[:, None]
        else:
            seen = self._seen_directions(information, resolution)
            directions = seen.T / self._scale[:, None]
            for _ in range(WHITENINGS):
                values, axes = np.linalg.eigh(self._information_along(directions))
                directions = directions @ axes / np.sqrt(np.maximum(np.abs(values), 1e-14))
            self.is_saddle = bool((values < 0.5).any())
        self._set_directions(seen, directions)
        self.information = identity(self.rank)

    def orthonormal_at(self, rows: slice) -> Floats:
        block = self._evaluation.data.block(rows)
        if not self._term.family.has_mean:  # with no fitted values, no row has a leverage
            return np.zeros((self.rank, len(block.y)))
        return block.function.working_jacobian(self.directions[self._term.places])

    def scores_at(self, rows: slice) -> Floats:
        function = self._evaluation.data.block(rows).function
        return function.jacobian_along(self.directions[self._term.places])

    def _information_along(self, basis: Floats) -> Floats:
        return np.asarray(np.nan_to_num(self._evaluation.curvature(basis) / 2).clip(-1e200, 1e200))

    def _seen_directions(self, information: Floats, resolution: float) -> Floats:
        """Return all but the directions in which no row has a score and the sum no curvature."""
        moving = identity(len(self.theta))[self._moving]
        if self.across.size:
            _, _, right = np.linalg.svd(self.across[:, self._moving])
            moving = right[len(self.across) :] @ moving
        basis = moving.T / self._scale[:, None]
        in_units = basis / self._units[:, None]
        scaled = np.nan_to_num(in_units.T @ information @ in_units)
        if (np.linalg.eigvalsh(scaled) > NO_CURVATURE).all():
            return moving

        scores = np.nan_to_num(self._evaluation.data.score_triangle(basis))
        padded = np.vstack([scores, np.zeros((len(moving), len(moving)))])
        _, values, right = np.linalg.svd(padded, full_matrices=False)
        candidates = right @ moving
        has_scores = values > resolution
        level = candidates[~has_scores]
        curvatures, axes = np.linalg.eigh(self._information_along(level.T / self._scale[:, None]))
        curved = (axes.T @ level)[np.abs(curvatures) > NO_CURVATURE]
        return np.vstack([candidates[has_scores], curved])
