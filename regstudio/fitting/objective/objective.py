"""The objective of any model, evaluated over the rows, within bounds."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import numpy as np

from regstudio.compute.arrays import Floats, Indices, are_equal
from regstudio.compute.passes import filled, lazy
from regstudio.compute.quiet import quietly
from regstudio.expressions.evaluate import Scope
from regstudio.feedback.notes import Note
from regstudio.feedback.progress import Progress
from regstudio.fitting.linear.basis import EPSILON
from regstudio.fitting.linear.least_squares import LeastSquares
from regstudio.fitting.model.model import Model
from regstudio.fitting.model.parameters import ParameterSet
from regstudio.fitting.objective.coordinates import Coordinates
from regstudio.fitting.objective.linearization import (
    InformationLinearization,
    JacobianLinearization,
    Linearization,
)
from regstudio.fitting.objective.point import LEAST_SINGULAR_VALUE, PointEvaluation
from regstudio.fitting.objective.rates import rate_for
from regstudio.fitting.objective.terms import Evaluation, Terms, as_squares
from regstudio.optimizers.l1 import L1Part
from regstudio.optimizers.levenberg_marquardt import levenberg_marquardt
from regstudio.optimizers.loop import StoppingRule, follow
from regstudio.optimizers.newton import newton
from regstudio.optimizers.step import Settings, step_to
from regstudio.optimizers.trace import Recorder


@dataclass(frozen=True, eq=False)
class PrefitChecks:
    """What was found out about a model before its run."""

    factorization: LeastSquares | None = None
    """The factors of X, for terms with no bounds. A redundant column's parameter is fixed at 0."""
    separation: Note | None = None
    """Why there is no optimum, if some terms predict some rows without error."""
    notes: tuple[Note, ...] = ()
    """What the search for a start has to say."""


class PredictionBasis(NamedTuple):
    """A model's right side at some rows, before any link."""

    at_point: Callable[[Floats], Floats]
    at_minimum: Floats
    jacobian: Floats
    """Its derivatives along the linearization's v, as `[row, direction]`."""


NO_CHECKS = PrefitChecks()
FAR = 1e-5
"""A distance in standard errors that is well beyond the tolerance of any optimizer."""
MANY_PARAMETERS = 300
"""From this many on, a likelihood's Hessian is used as seldom as can be."""


class Objective:
    """The sum of a model's terms, as a function of a point in some coordinates."""

    def __init__(
        self,
        model: Model,
        coordinates: Coordinates | None = None,
        checks: PrefitChecks = NO_CHECKS,
    ) -> None:
        self.model = model
        self.coordinates = coordinates or Coordinates(model.parameters)
        self.checks = checks
        self.count = len(model.frame)
        self._latest: PointEvaluation | None = None
        self._minimum: tuple[PointEvaluation, Linearization] | None = None

    @lazy
    def terms(self) -> Terms:
        """The objective as a function of θ."""
        return Terms(self.model)

    @property
    def parameters(self) -> ParameterSet:
        """The model's parameters, under this objective's own bounds and start."""
        return self.coordinates.parameters

    @property
    def bounded_model(self) -> Model:
        """The model under this objective's own bounds, which fix any redundant parameter."""
        return replace(self.model, parameters=self.parameters)

    @property
    def redundant(self) -> Indices:
        """The places in θ of the coefficients whose columns repeat earlier ones."""
        factorization = self.checks.factorization
        if not (factorization and factorization.redundant):
            return np.empty(0, np.intp)
        return self.model.frame.column_places[:, list(factorization.redundant)].ravel()

    @property
    def start(self) -> Floats:
        """The point at which a run begins."""
        return self.coordinates.start

    # Variants

    def under(self, parameters: ParameterSet) -> "Objective":
        """Return the same sum with other bounds and another start."""
        return self.in_coordinates(self.coordinates.under(parameters))

    def in_coordinates(self, coordinates: Coordinates) -> "Objective":
        """Return the same sum in other coordinates. What it has just evaluated stays at hand."""
        other = self._variant(self.model, coordinates)
        other.terms = self.terms
        other._latest = self._latest
        return other

    def starting_at(self, theta: Floats) -> "Objective":
        """Return the same sum with another start."""
        return self.under(self.parameters.starting_at(theta))

    def of_model(self, model: Model) -> "Objective":
        """Return the objective of a model with the same parameters, in the same coordinates."""
        return self._variant(model, self.coordinates)

    def take(self, places: Indices) -> "Objective":
        """Return the objective of some of the rows."""
        return self.of_model(self.model.take(places))

    def _variant(self, model: Model, coordinates: Coordinates) -> "Objective":
        return Objective(model, coordinates)

    # What an optimizer asks. `Differentiable` says what each of these returns.

    def value(self, point: Floats) -> float:
        return self._at(point).evaluation.value

    def confined(self, point: Floats) -> Floats:
        point = self.coordinates.confined(point)
        edges = self.terms.edges
        return edges.confined(point, self.coordinates) if edges else point

    def allowed(self, point: Floats, move: Floats) -> Floats:
        if not (self.coordinates.parameters.orderings or self.terms.edges):
            return move
        return self._at(point).allowed(move)

    def gradient(self, point: Floats) -> Floats:
        return self._at(point).gradient

    def batch_gradient(self, point: Floats, rows: Indices) -> Floats:
        gradient = self.take(rows)._at(point).full_gradient
        return np.where(self.parameters.fixed, 0, self.count / len(rows) * gradient)

    def l1_part(self, point: Floats) -> L1Part | None:
        return self._at(point).l1_part if self.model.l1_ratio else None

    def hessian(self, point: Floats) -> Floats:
        return self._at(point).hessian

    def linearized(self, point: Floats) -> tuple[Floats, Floats]:
        return self._at(point).linearized

    def modest_rate(self, point: Floats) -> float:
        return self._rate_at_the_start if self.has_costly_hessian else self._rate_at(point)

    @property
    def has_costly_hessian(self) -> bool:
        """Whether this is a likelihood whose Hessian costs as much as dozens of gradients."""
        return len(self.start) >= MANY_PARAMETERS and not self.model.by_squares

    @lazy
    def _rate_at_the_start(self) -> float:
        return self._rate_at(self.start)

    def _rate_at(self, point: Floats) -> float:
        at = self._at(point)
        if self.terms.data.is_sum_of_squares and not at.held.any():  # this spares a factorization
            curvature = at.evaluation.curvature(self.coordinates.jacobian(at.evaluation.theta))
            if np.isfinite(curvature).all():
                return rate_for(curvature)
        matrix = at.linearized[0][:, ~at.held]
        return rate_for(2 * matrix.T @ matrix)

    def solution(self) -> Floats:
        raise NotImplementedError("Only a quadratic objective has a closed form.")

    # The minimum

    def excess(self, point: Floats) -> float:
        """Return how much lower the value is at the minimum, as far as can be told from here.

        What the rounding of the parameters alone accounts for is not counted.
        """
        return self._at(point).excess

    def distance(self, point: Floats) -> float:
        """Return how far the minimum is, in standard errors."""
        excess = self.excess(point)
        return math.sqrt(excess / self.terms.data.noise_variance(self.value(point) - excess))

    def is_surely_far(self, point: Floats) -> bool:
        """Say whether the gradient alone shows the minimum to be more than `FAR` away."""
        data = self.terms.data
        if not (data.is_sum_of_squares or self.has_costly_hessian):
            return False
        at = self._at(point)
        if self.has_costly_hessian:  # the minimum is at least as low as one step of descent gets
            ahead = self.confined(point - self._rate_at_the_start / 2 * at.steepest)
            lower = float(self.terms.values(self.coordinates.theta_at(ahead)))
            return at.evaluation.value - lower > FAR**2
        return FAR**2 * data.noise_variance(at.evaluation.value) < at.least_excess() < math.inf

    @quietly
    def minimize(self, tolerance: float, max_steps: int = 300) -> Floats:
        """Return the θ that Levenberg-Marquardt reaches from the start, with no trace kept.

        Where the likelihood has an edge, Newton's method runs instead: it follows one far better.
        So it does for a lasso, and for a large likelihood, where its steps cost much less.
        """
        start = step_to(self, self.start)
        recorder = Recorder(start)
        if math.isfinite(start.loss) and not self.distance(start.point) <= tolerance:
            needs_newton = self.terms.edges or self.model.l1_ratio or self.has_costly_hessian
            optimizer = newton if needs_newton else levenberg_marquardt
            steps = optimizer(self, start, Settings())
            rule = StoppingRule(self.distance, tolerance, max_steps)
            follow(steps, rule, recorder, Progress())
        return self.coordinates.theta_at(recorder.latest.point)

    @quietly
    def linearization(self, point: Floats) -> Linearization:
        """Return the objective as that of a linear model, taking this point for the minimum."""
        known = self._minimum
        if known is None or not are_equal(known[0].point, point):
            at = self._at(point)
            is_squares = self.terms.data.is_sum_of_squares
            linearize = JacobianLinearization if is_squares else InformationLinearization
            # Terms of known rank may be far closer to redundant, as the powers of a year are.
            resolution = 100 * EPSILON if self.checks.factorization else LEAST_SINGULAR_VALUE
            parameters = self.parameters
            if self.terms.l1_weights is not None:  # a small change of the data leaves a zero at 0
                theta = at.evaluation.theta
                parameters = parameters.fixing((self.terms.l1_weights > 0) & (theta == 0), theta)
            known = self._minimum = at, linearize(at, parameters, resolution)
        return known[1]

    def curvature_root(self, point: Floats) -> Floats:
        """Return A, such that near this minimum a change δ of θ raises the value by |Aδ|²."""
        jacobian = self.coordinates.jacobian(self.coordinates.theta_at(point))
        if not np.diag(jacobian).all():
            return np.zeros_like(jacobian)
        if self.model.l1_ratio:  # which holds the zeros, though they too have a curvature
            curvature = self.evaluation(point).curvature(np.eye(len(point)))
            return as_squares(curvature, np.zeros(len(point)))[0]
        matrix, _ = self.linearized(point)
        return np.asarray(np.nan_to_num(np.linalg.solve(jacobian.T, matrix.T).T))

    # The model at a point

    def evaluation(self, point: Floats) -> Evaluation:
        """Return the terms at a point, ready to give their derivatives along any basis."""
        return self._at(point).evaluation

    def data_value(self, point: Floats) -> float:
        """Return the data term alone, without any penalty."""
        return float(self._at(point).evaluation.data.value)

    def fitted(self, point: Floats) -> Floats:
        """Return the mean of each row."""
        theta = self.coordinates.theta_at(point)
        return filled(partial(self.model.fitted, theta), self.count, self.terms.data.function.width)

    def residuals(self, point: Floats) -> Floats:
        """Return y less the mean, for each row."""
        theta = self.coordinates.theta_at(point)

        def of_block(rows: slice) -> Floats:
            return self.model.frame.y[rows] - self.model.fitted(theta, rows)

        return filled(of_block, self.count, self.terms.data.function.width)

    def prediction_basis(self, scope: Scope, minimum: Floats) -> PredictionBasis:
        """Return the right side at other rows."""
        right_side = self.model.right_side.over(scope)
        linearization = self.linearization(minimum)
        directions = linearization.directions[self.parameters.is_coefficient]

        def at_point(point: Floats) -> Floats:
            return right_side.values(self.model.coefficients_in(self.coordinates.theta_at(point)))

        best = right_side.derivatives(self.model.coefficients_in(linearization.theta))
        return PredictionBasis(at_point, best.values, best.jacobian_along(directions).T)

    def _at(self, point: Floats) -> PointEvaluation:
        """Return the evaluation at a point. An optimizer asks several things of each in turn."""
        latest = self._latest
        if latest and latest.point is point and latest.coordinates is self.coordinates:
            return latest
        # The minimum stays at hand, wherever else the window has looked since.
        at_hand = [latest] if latest else []
        if self._minimum:
            at_hand.append(self._minimum[0])
        for known in at_hand:
            if known.coordinates is self.coordinates and are_equal(known.point, point):
                return known

        theta = self.coordinates.theta_at(point)
        for known in at_hand:
            has_other_coordinates = known.coordinates is not self.coordinates
            if has_other_coordinates and are_equal(known.evaluation.theta, theta):
                evaluation = known.evaluation
                break
        else:
            evaluation = self.terms.evaluate(theta)
            if latest:  # a point that follows a step is nearly always the next step
                evaluation.data.expects_a_step = latest.evaluation.data.has_derivatives_asked
        latest = self._latest = PointEvaluation(evaluation, self.coordinates, point)
        return latest
