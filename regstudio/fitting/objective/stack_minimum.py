"""Minimizes each member of a stack, and tells which of them have reached a plain minimum."""

from dataclasses import dataclass

import numpy as np

from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.compute.passes import lazy
from regstudio.compute.stacks import inverse_roots, solve_stack
from regstudio.fitting.objective.data_term import LEAST_NOISE
from regstudio.fitting.objective.stack import ModelStack, StackEvaluation
from regstudio.models.distributions.distribution import Observations
from regstudio.models.predictors.row_function import Derivatives
from regstudio.optimizers.batched import minimize_stack

MAX_STEPS = 30
FIRST_DAMPING = 1e-3
SQUARES_TOLERANCE = 1e-4
LIKELIHOOD_TOLERANCE = 1e-7
"""Levenberg-Marquardt hands over at a gain of this share. A likelihood has constants in it."""
NEWTON_STEPS = 5
"""The most steps of Newton's method that may follow Levenberg-Marquardt's, to gain the digits."""
ROUNDING = 1e-8
"""A member that those steps leave this near its minimum, in standard errors, has reached it."""
MAX_CONDITION = 1e9
"""About the greatest condition of a scaled Hessian whose normal equations are trusted."""
PROBE = 0.1
"""How far from a minimum the objective has to be about a parabola, in standard errors."""


@dataclass(frozen=True, eq=False)
class StackMinimum:
    """Where the members of a stack have ended."""

    stack: ModelStack
    theta: Floats
    values: Floats
    hessians: Floats
    """The exact curvature among the free parameters' points, with 0 for one that a bound holds."""
    has_converged: Mask
    """The members that have no slope left, within the tolerance that was asked for."""

    @lazy
    def evaluation(self) -> StackEvaluation:
        """The data terms at the minima."""
        return self.stack.at(self.theta)

    @lazy
    def right_side(self) -> Derivatives:
        """The right side at the minima, before any link."""
        model = self.stack.model
        return model.right_side.take(self.stack.places).derivatives(
            model.coefficients_in(self.theta)
        )

    @lazy
    def means(self) -> Floats:
        """The fitted values, as `[member, row]`."""
        return self.stack.model.link.inverse(self.right_side.values)

    @lazy
    def noise(self) -> dict[str, Floats]:
        """Each noise parameter as `[member, 1]`, under the family's name for it."""
        model = self.stack.model
        places = model.parameters.places_of(model.noise_names.values())
        return dict(zip(model.noise_names, self.theta.T[places, :, None], strict=True))

    def log_likelihoods_at(self, means: Floats) -> Floats:
        """Return each member's log-likelihood at other means, with the noise as it was fitted."""
        stack = self.stack
        is_own = stack.present > 0

        def flat(values: Floats) -> Floats:
            return np.asarray(np.broadcast_to(values, is_own.shape)[is_own])

        data = Observations(flat(stack.y), flat(stack.weights))
        noise = {name: flat(values) for name, values in self.noise.items()}
        values = stack.model.family.row_log_likelihoods(flat(means), data, noise)
        return np.asarray(np.bincount(np.nonzero(is_own)[0], values), np.float64)

    @lazy
    def roots(self) -> Floats:
        """M, such that a move M·v of the point raises the objective by |v|². It may be NaN."""
        return roots_among(self.hessians / 2, self._moves)

    @lazy
    def is_stationary(self) -> Mask:
        """The members that have no slope left, and an upward curvature in all that can move."""
        is_flat = ~self._moves & ~self._is_at_bound[:, self.stack.free]
        is_upward = np.isfinite(self.roots).all(axis=(1, 2))
        return np.asarray(self.has_converged & is_upward & ~is_flat.any(axis=1))

    @lazy
    def is_minimum(self) -> Mask:
        """The members at a minimum, which may be on a bound, that the data determine.

        A slope that only levels off has a tiny curvature, which a step to either side belies.
        """
        move = PROBE * self.roots.sum(axis=2)
        expected = PROBE**2 * self._moves.sum(axis=1)
        shares = np.array([self.rise(move), self.rise(-move)]) / expected
        is_parabolic = ((shares > 0.25) & (shares < 4)).all(axis=0)
        return np.asarray(self.is_stationary & is_parabolic)

    @lazy
    def is_plain(self) -> Mask:
        """The members at a minimum inside the bounds, with noise that is more than rounding."""
        is_plain = self.is_minimum & ~self._is_at_bound.any(axis=1)
        if self.stack.term.is_sum_of_squares:
            is_plain &= self.values > _least_squares_floor(self.stack)
        return np.asarray(is_plain)

    def select(self, members: Indices) -> "StackMinimum":
        """Return the minima of some of the members."""
        return StackMinimum(
            self.stack.select(members),
            self.theta[members],
            self.values[members],
            self.hessians[members],
            self.has_converged[members],
        )

    def rise(self, moves: Floats) -> Floats:
        """Return how much a move of each point, in units of its noise, raises its objective.

        The rise is in units of the noise's variance.
        """
        stack = self.stack
        variances = noise_variances(stack, self.values)
        moves = np.nan_to_num(moves * np.sqrt(variances)[:, None]) @ stack.directions.T
        theta = stack.coordinates.theta_at(stack.coordinates.points_of(self.theta) + moves)
        return np.asarray((stack.at(theta).values - self.values) / variances)

    @lazy
    def _moves(self) -> Mask:
        """The free parameters that have a curvature, and that no bound holds."""
        return np.asarray(self.hessians.any(axis=2))

    @lazy
    def _is_at_bound(self) -> Mask:
        parameters = self.stack.model.parameters
        is_outside = (self.theta <= parameters.lower) | (self.theta >= parameters.upper)
        return np.asarray(is_outside & self.stack.free)


def descend(stack: ModelStack, starts: Floats, max_steps: int = MAX_STEPS) -> tuple[Floats, Floats]:
    """Return the θ that Levenberg-Marquardt reaches from each start, and the objective there."""
    starts = np.broadcast_to(starts, (len(stack), starts.shape[-1]))
    tolerance = SQUARES_TOLERANCE if stack.term.is_sum_of_squares else LIKELIHOOD_TOLERANCE
    points = stack.coordinates.points_of(starts)
    points, values = minimize_stack(stack, points, max_steps, FIRST_DAMPING, tolerance)
    return stack.coordinates.theta_at(points), values


def polish(stack: ModelStack, theta: Floats, tolerance: float) -> StackMinimum:
    """Take Newton's steps from near the minima, until within so many standard errors of them."""
    points = stack.coordinates.points_of(theta)
    values = np.empty(len(stack))
    distances = np.empty(len(stack))
    hessians = np.empty((len(stack), *[stack.directions.shape[1]] * 2))
    active = np.arange(len(stack))
    for step in range(NEWTON_STEPS + 1):
        here = stack.normal_equations(points[active], active, is_exact=True)
        points[active] = here.points
        values[active] = here.values
        hessians[active] = here.curvature
        moves = solve_stack(here.curvature, -here.gradient)
        gains = np.abs(np.einsum("mi,mi->m", moves, here.gradient)) / 2
        distances[active] = np.sqrt(gains / noise_variances(stack, values)[active])

        # From more than a standard error away, Newton's method could go anywhere.
        goes_on = (distances[active] > tolerance) & (distances[active] < 1)
        active = active[goes_on]
        if not active.size or step == NEWTON_STEPS:
            break
        points[active] += moves[goes_on] @ stack.directions.T
    has_converged = (distances <= max(tolerance, ROUNDING)) & np.isfinite(values)
    return StackMinimum(stack, stack.coordinates.theta_at(points), values, hessians, has_converged)


def minimum_of(stack: ModelStack, starts: Floats, tolerance: float) -> StackMinimum:
    """Minimize each member from its start, or all from one, to so many standard errors."""
    theta, _ = descend(stack, starts)
    return polish(stack, theta, tolerance)


def roots_among(matrices: Floats, is_moving: Mask) -> Floats:
    """Return `inverse_roots` among the moving parameters, with rows of 0 for the others."""
    padded = matrices + np.eye(matrices.shape[1]) * ~is_moving[:, None]
    return np.asarray(inverse_roots(padded, MAX_CONDITION) * is_moving[:, :, None])


def noise_variances(stack: ModelStack, values: Floats) -> Floats:
    """Return how much a move of one standard error raises each member's objective."""
    if not stack.term.is_sum_of_squares:
        return np.ones(len(stack))
    return np.asarray(np.maximum(values, _least_squares_floor(stack)) / stack.counts)


def _least_squares_floor(stack: ModelStack) -> Floats:
    scales = stack.total_squares
    if not scales.all():  # as for a member of one row
        raw_squares = (stack.weights * stack.y**2).sum(axis=1)
        scales = np.select([scales > 0, raw_squares > 0], [scales, raw_squares], 1.0)
    return LEAST_NOISE**2 * scales
