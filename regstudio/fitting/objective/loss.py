"""The objective on the scale that the user watches: the MSE, or −log-likelihood / N.

A learning rate means something only on that scale, so this is what the optimizer of a run sees.
"""

import math
from copy import copy

import numpy as np

from regstudio.compute.arrays import Floats, Indices, any_of
from regstudio.compute.passes import lazy, summed
from regstudio.compute.products import are_ones
from regstudio.compute.quiet import quietly
from regstudio.fitting.model.parameters import Role
from regstudio.fitting.objective.objective import Objective
from regstudio.optimizers.l1 import L1Part


class Loss:
    """scale · objective + offset. Its methods for an optimizer are those of `Differentiable`."""

    sigma_name: str | None = None
    """The name of σ, if the loss estimates it."""

    def __init__(self, objective: Objective, summed: bool = False) -> None:
        model = objective.model
        self.objective = objective
        self.count = objective.count
        self.divisor = 1 if summed else model.frame.observations
        if model.by_likelihood:
            self.name = "−log-likelihood" if summed else "−log-likelihood / N"
            self._scale = 0.5 / self.divisor
        else:
            self.name = "RSS" if summed else "MSE"
            self._scale = 1 / self.divisor
        if model.is_penalized:
            self.name = f"Penalized {self.name}"
        # With known sigmas, −2l is the RSS and the Gaussian's constants.
        has_constants = model.by_likelihood and model.by_squares
        self._offset = self._constants / self.divisor if has_constants else 0.0

    @property
    def start(self) -> Floats:
        """The point at which a run begins."""
        return self.objective.start

    def theta_at(self, points: Floats) -> Floats:
        """Return θ at a point or a stack of them, with NaN for a redundant parameter."""
        theta = self.objective.coordinates.theta_at(points)
        if self.objective.checks.factorization:
            theta[..., self.objective.redundant] = np.nan
        return theta

    def point_of(self, theta: Floats) -> Floats:
        """Return the point at which the parameters are θ."""
        return self.objective.coordinates.point_of(np.nan_to_num(theta))

    def given(self, values: Floats, theta: Floats | None = None) -> Floats:
        """Return the loss for these values of the objective. σ is that of θ, or else its best."""
        return values * self._scale + self._offset

    def sigma(self, point: Floats) -> float | None:
        """Return the root of the noise's variance, unless the residuals have to estimate it."""
        model = self.objective.model
        return 1.0 if model.frame.known_sigmas or not model.by_squares else None

    def with_best_sigma(self, theta: Floats, values: Floats) -> Floats:
        """Return θ with σ at its best, given the objective's values there."""
        return theta

    def log_likelihood(self, point: Floats) -> float:
        """Return the log-likelihood, with its constants and without any penalty."""
        value = self.objective.data_value(point)
        if not self.objective.model.by_squares:
            return -value / 2
        sigma = self.sigma(point)
        if sigma is None:
            sigma = math.sqrt(value / self.count)
        return -self.count * float(self._gaussian(np.float64(value), np.float64(sigma)))

    def is_unbounded(self, point: Floats) -> bool:
        """Say whether the loss falls without limit near this point."""
        return False

    def distance(self, point: Floats) -> float:
        """Return how far the minimum is, in standard errors."""
        return self.objective.distance(point)

    def steepest(self, point: Floats) -> Floats:
        """Return the gradient with the slope of any lasso's part. It is 0 at the minimum."""
        l1_part = self.l1_part(point)
        return l1_part.steepest(point, self.gradient(point)) if l1_part else self.gradient(point)

    def stable_rate(self, point: Floats) -> float:
        """Return 2/λ, where λ is the largest curvature at the point."""
        hessian = self.hessian(point)
        steepest = np.linalg.eigvalsh(hessian)[-1] if np.isfinite(hessian).all() else math.nan
        return 2 / float(steepest) if steepest > 0 else math.nan

    def value(self, point: Floats) -> float:
        return self.objective.value(point) * self._scale + self._offset

    def confined(self, point: Floats) -> Floats:
        return self.objective.confined(point)

    def allowed(self, point: Floats, move: Floats) -> Floats:
        return self.objective.allowed(point, move)

    def gradient(self, point: Floats) -> Floats:
        return self.objective.gradient(point) * self._slope(point)

    def batch_gradient(self, point: Floats, rows: Indices) -> Floats:
        return self.objective.batch_gradient(point, rows) * self._slope(point)

    def l1_part(self, point: Floats) -> L1Part | None:
        part = self.objective.l1_part(point)
        return part._replace(weights=part.weights * self._slope(point)) if part else None

    def hessian(self, point: Floats) -> Floats:
        return self.objective.hessian(point) * self._slope(point)

    def linearized(self, point: Floats) -> tuple[Floats, Floats]:
        matrix, vector = self.objective.linearized(point)
        root = math.sqrt(self._slope(point))
        return matrix * root, vector * root

    def modest_rate(self, point: Floats) -> Floats | float:
        return self.objective.modest_rate(point) / self._slope(point)

    def solution(self) -> Floats:
        return self.completed(self.objective.solution())

    def completed(self, point: Floats) -> Floats:
        """Return the point with σ at its best, given the rest."""
        return point

    def _slope(self, point: Floats) -> float:
        """Return ∂loss/∂objective."""
        return self._scale

    @lazy
    def _constants(self) -> float:
        """The part of a Gaussian's −l that no parameter changes: Σ log(2π/w) / 2."""
        weights = self.objective.model.frame.weights
        total = self.count * math.log(2 * math.pi)
        if not are_ones(weights):
            total -= float(summed(lambda rows: np.log(weights[rows]).sum(), self.count))
        return total / 2

    @quietly
    def _gaussian(self, rss: Floats | np.float64, sigma: Floats | np.float64) -> Floats:
        """Return −l/N, for rows with the variance σ²/w."""
        ratio = np.where(rss == 0, 0, rss / self.count / sigma**2)
        return np.asarray(np.log(sigma) + ratio / 2 + self._constants / self.count)


class GaussianLoss(Loss):
    """−l/N = log σ + MSE/(2σ²) + a constant. It adds σ, walking in its logarithm, to the RSS."""

    sigma_name: str

    def __init__(self, objective: Objective) -> None:
        super().__init__(objective)
        parameters = objective.model.parameters
        self._index = int(np.argmax(parameters.roles == Role.RESIDUAL_SD))
        self.sigma_name = parameters.names[self._index]
        self._bounds = parameters.lower[self._index], parameters.upper[self._index]
        if not parameters.has_start[self._index]:
            self._start_at_best_sigma()

    def given(self, values: Floats, theta: Floats | None = None) -> Floats:
        sigma = self._best_sigma(values) if theta is None else theta[..., self._index]
        return self._gaussian(values, sigma)

    def sigma(self, point: Floats) -> float:
        return float(self.objective.coordinates.theta_at(point)[self._index])

    def with_best_sigma(self, theta: Floats, values: Floats) -> Floats:
        theta = theta.copy()
        theta[..., self._index] = self._best_sigma(values)
        return theta

    def is_unbounded(self, point: Floats) -> bool:
        return bool(self._bounds[0] == 0 and self.objective.linearization(point).is_perfect)

    def distance(self, point: Floats) -> float:
        off = abs(point[self._index] - self._best_log_sigma(point))
        return math.hypot(super().distance(point), off * math.sqrt(2 * self.count))

    def value(self, point: Floats) -> float:
        return float(point[self._index]) + self._ratio(point) / 2 + self._constants / self.count

    def gradient(self, point: Floats) -> Floats:
        return self._with_sigma(super().gradient(point), self._sigma_slope(point))

    def batch_gradient(self, point: Floats, rows: Indices) -> Floats:
        return self._with_sigma(super().batch_gradient(point, rows), self._sigma_slope(point))

    def hessian(self, point: Floats) -> Floats:
        hessian = super().hessian(point)
        if not self._is_sigma_held(point):
            row = self._with_sigma(-2 * super().gradient(point), 2 * self._ratio(point))
            hessian[self._index] = hessian[:, self._index] = row
        return hessian

    def linearized(self, point: Floats) -> tuple[Floats, Floats]:
        """Linearize by Fisher's scoring, in which the coefficients and σ are independent."""
        matrix, vector = super().linearized(point)
        root = math.sqrt(max(1, self._ratio(point)))
        row = self._with_sigma(np.zeros(len(point)), 0 if self._is_sigma_held(point) else root)
        return np.vstack([matrix, row]), np.append(vector, self._sigma_slope(point) / (2 * root))

    def modest_rate(self, point: Floats) -> Floats:
        """Give σ a rate of its own, since the other curvatures grow as 1/σ² while it shrinks."""
        rates = np.full(len(point), super().modest_rate(point))
        return self._with_sigma(rates, 0.25 / max(1, self._ratio(point)))

    def completed(self, point: Floats) -> Floats:
        return self._with_sigma(point, self._best_log_sigma(point))

    def _slope(self, point: Floats) -> float:
        return max(float(np.exp(-2 * point[self._index])), 1e-300) / (2 * self.count)

    def _start_at_best_sigma(self) -> None:
        objective = self.objective = copy(self.objective)
        spread = math.sqrt(objective.value(objective.start) / self.count) or 1.0
        sigma = float(np.clip(spread, *self._bounds))
        theta = self._with_sigma(objective.parameters.start, sigma)
        point = self._with_sigma(objective.start, float(np.log(sigma)))
        objective.coordinates = objective.coordinates.under(
            objective.parameters.starting_at(theta), point
        )

    def _with_sigma(self, vector: Floats, entry: float) -> Floats:
        vector = vector.copy()
        vector[self._index] = entry
        return vector

    def _ratio(self, point: Floats) -> float:
        """Return MSE/σ²."""
        return 2 * self.objective.value(point) * self._slope(point)

    def _is_sigma_held(self, point: Floats) -> bool:
        coordinates = self.objective.coordinates
        log_sigma = point[self._index]
        is_at_a_bound = log_sigma in (
            coordinates.lower[self._index],
            coordinates.upper[self._index],
        )
        return bool(is_at_a_bound and log_sigma == self._best_log_sigma(point))

    def _sigma_slope(self, point: Floats) -> float:
        return 0.0 if self._is_sigma_held(point) else 1 - self._ratio(point)

    @quietly
    def _best_sigma(self, values: Floats | float) -> Floats:
        return np.asarray(np.clip(np.sqrt(values / self.count), *self._bounds))

    def _best_log_sigma(self, point: Floats) -> float:
        sigma = self._best_sigma(self.objective.value(point))
        return float(np.log(sigma)) if sigma else -math.inf


def loss_of(objective: Objective) -> Loss:
    """Return the loss that the request asks for."""
    if any_of(~objective.parameters.in_objective):
        return GaussianLoss(objective)
    return Loss(objective, objective.model.spec.summed)
