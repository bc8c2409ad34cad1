"""A model's misfit and a loss, as an objective for any optimizer."""

import math
from functools import cached_property

import numpy as np

from regstudio.compute import passes
from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.products import are_ones
from regstudio.feedback.errors import InputError
from regstudio.fitting.constraints import constraints_on, noise_names
from regstudio.fitting.misfit import Misfit
from regstudio.fitting.spec import FitSpec

LEAST_NOISE = 1e-5
"""Distances to the minimum of a near-perfect fit are measured in this share of y's spread."""


class Problem:
    """The loss is the MSE, Σ w r² / N, or if it is `summed`, N times that."""

    _loss_names = ("MSE", "RSS")
    noise_name: str | None = None

    def __init__(self, misfit: Misfit, summed: bool = False) -> None:
        self.misfit, self.sample = misfit, misfit.sample
        self.start: Floats = misfit.start
        self.count, self.loss_name = len(self.sample), self._loss_names[summed]
        self.divisor = 1 if summed else self.sample.observations

    @cached_property
    def names(self) -> list[str]:
        """Every parameter, the fixed and redundant ones too."""
        return self.misfit.names + ([self.noise_name] if self.noise_name else [])

    def of_model(self, point: Floats) -> Floats:
        """The coordinates of the model's own parameters. It takes rows of points too."""
        return point[..., : len(self.misfit.start)]

    def parameters(self, points: Floats) -> Floats:
        return self.misfit.parameters(points)

    def point_of(self, theta: Floats) -> Floats:
        return self.misfit.point_of(np.nan_to_num(theta[: len(self.misfit.names)]))

    def rss(self, point: Floats) -> float:
        return self.misfit.rss(self.of_model(point))

    def noise(self, point: Floats) -> float | None:
        """σ, where it is known or is a parameter."""
        return 1.0 if self.sample.known_sigmas else None

    def is_unbounded(self, point: Floats) -> bool:
        """Whether the loss falls without limit near this point."""
        return False

    def loss_given(self, rss: Floats, noise: Floats | None = None) -> Floats:
        """With no `noise`, σ takes its best value."""
        return rss / self.divisor

    def log_likelihood(self, point: Floats) -> float:
        noise = self.noise(point)
        per_row = self._gaussian(
            np.array(self.rss(point)), None if noise is None else np.array(noise)
        )
        return -self.count * float(per_row)

    def distance(self, point: Floats) -> float:
        """How far the minimum is, in standard errors."""
        excess = self.misfit.excess(self.of_model(point))
        floor = LEAST_NOISE**2 * (self.sample.total or self.sample.size or 1.0)
        return math.sqrt(excess * self.count / max(self.rss(point) - excess, floor))

    def stable_rate(self, point: Floats) -> float:
        """2/λ, where λ is the largest curvature at the point."""
        hessian = self.hessian(point)
        steepest = np.linalg.eigvalsh(hessian)[-1] if np.isfinite(hessian).all() else math.nan
        return 2 / float(steepest) if steepest > 0 else math.nan

    def confined(self, point: Floats) -> Floats:
        return self.misfit.confined(point)

    def loss(self, point: Floats) -> float:
        return self.rss(point) / self.divisor

    def gradient(self, point: Floats) -> Floats:
        return self.misfit.gradient(point) * self._share(point)

    def batch_gradient(self, point: Floats, rows: Indices) -> Floats:
        return self.misfit.batch_gradient(point, rows) * self._share(point)

    def hessian(self, point: Floats) -> Floats:
        return self.misfit.hessian(point) * self._share(point)

    def linearized(self, point: Floats) -> tuple[Floats, Floats]:
        matrix, vector = self.misfit.linearized(self.of_model(point))
        root = math.sqrt(self._share(point))
        return matrix * root, vector * root

    def modest_rate(self, point: Floats) -> Floats | float:
        return self.misfit.modest_rate(self.of_model(point)) / (self._share(point) * self.count)

    def solution(self) -> Floats:
        solution = self.misfit.solution()
        assert solution is not None
        return self.with_best_noise(solution)

    def with_best_noise(self, point: Floats) -> Floats:
        """A whole point, from the coordinates of the model's own parameters."""
        return point

    def _share(self, point: Floats) -> float:
        """∂loss/∂RSS."""
        return 1 / self.divisor

    @cached_property
    def _gaussian_constant(self) -> float:
        weights = self.sample.weights
        logs = (
            0.0
            if are_ones(weights)
            else passes.summed(lambda rows: np.log(weights[rows]).sum(), self.count)
        )
        return (math.log(2 * math.pi) - float(logs) / self.count) / 2

    def _gaussian(self, rss: Floats, noise: Floats | None) -> Floats:
        """−l/N, for rows with variance σ²/w."""
        with np.errstate(all="ignore"):
            mse = rss / self.count
            varying = np.log(mse) + 1 if noise is None else 2 * np.log(noise) + mse / noise**2
            return np.asarray(varying / 2 + self._gaussian_constant)


class KnownNoiseLikelihood(Problem):
    """The loss is −l/N with σ = 1, which is half the MSE plus a constant."""

    _loss_names = ("−log-likelihood / N", "−log-likelihood")

    def loss_given(self, rss: Floats, noise: Floats | None = None) -> Floats:
        return self._gaussian(rss, np.array(1.0)) * (self.count / self.divisor)

    def loss(self, point: Floats) -> float:
        return super().loss(point) / 2 + self._gaussian_constant * (self.count / self.divisor)

    def _share(self, point: Floats) -> float:
        return 0.5 / self.divisor


class RowLikelihood(KnownNoiseLikelihood):
    """The loss is −l/N, of a misfit whose RSS is −2l."""

    _gaussian_constant = 0.0

    def noise(self, point: Floats) -> float:
        return 1.0

    def distance(self, point: Floats) -> float:
        return math.sqrt(self.misfit.excess(point))


class GaussianLikelihood(Problem):
    """The loss is −l/N = log σ + MSE/(2σ²) + a constant. The last coordinate is log σ."""

    _loss_names = KnownNoiseLikelihood._loss_names

    def __init__(self, misfit: Misfit, spec: FitSpec) -> None:
        super().__init__(misfit)
        self.noise_name = noise_names(misfit.names, spec)["sigma"]
        limits = constraints_on(self.names[-1:], spec)
        self._least, self._most = max(float(limits.lower[0]), 0.0), float(limits.upper[0])
        given = float(limits.start[0])
        noise = (
            self._clipped(math.sqrt(super().loss(self.start)) or 1.0)
            if math.isnan(given)
            else given
        )
        if noise <= 0:
            raise InputError(f"{self.noise_name} must be positive, not {noise:g}.")
        self.start = np.append(self.start, np.log(noise))

    def parameters(self, points: Floats) -> Floats:
        noise = [self.noise(point) for point in points]
        return np.column_stack([super().parameters(self.of_model(points)), noise])

    def point_of(self, theta: Floats) -> Floats:
        return np.append(super().point_of(theta), np.log(theta[-1]))

    def noise(self, point: Floats) -> float:
        ends = zip(self._log_limits, (self._least, self._most), strict=True)
        return next((end for log, end in ends if point[-1] == log), float(np.exp(point[-1])))

    def is_unbounded(self, point: Floats) -> bool:
        return self._least == 0 and self.misfit.tangent(self.of_model(point)).is_perfect

    def loss_given(self, rss: Floats, noise: Floats | None = None) -> Floats:
        with np.errstate(all="ignore"):
            best = np.clip(np.sqrt(rss / self.count), self._least, self._most)
        return self._gaussian(rss, best if noise is None else noise)

    def distance(self, point: Floats) -> float:
        off = abs(point[-1] - self._best_log_noise(point))
        return math.hypot(super().distance(point), off * math.sqrt(2 * self.count))

    def confined(self, point: Floats) -> Floats:
        low, high = self._log_limits
        return np.append(super().confined(point[:-1]), min(max(point[-1], low), high))

    def loss(self, point: Floats) -> float:
        return float(point[-1]) + self._ratio(point) / 2 + self._gaussian_constant

    def gradient(self, point: Floats) -> Floats:
        by_model = self.misfit.gradient(point[:-1]) * self._share(point)
        return np.append(by_model, self._noise_slope(point))

    def batch_gradient(self, point: Floats, rows: Indices) -> Floats:
        by_model = self.misfit.batch_gradient(point[:-1], rows) * self._share(point)
        return np.append(by_model, self._noise_slope(point))

    def hessian(self, point: Floats) -> Floats:
        hessian = np.zeros((len(point), len(point)))
        hessian[:-1, :-1] = self.misfit.hessian(point[:-1]) * self._share(point)
        if not self._noise_is_held(point):
            hessian[-1, :-1] = hessian[:-1, -1] = -2 * self.gradient(point)[:-1]
            hessian[-1, -1] = 2 * self._ratio(point)
        return hessian

    def linearized(self, point: Floats) -> tuple[Floats, Floats]:
        """Fisher's scoring, in which θ and σ are independent."""
        by_model, vector = super().linearized(point)
        root = math.sqrt(max(1, self._ratio(point)))
        matrix = np.zeros(np.add(by_model.shape, 1))
        matrix[:-1, :-1], matrix[-1, -1] = by_model, root * (not self._noise_is_held(point))
        return matrix, np.append(vector, self._noise_slope(point) / (2 * root))

    def modest_rate(self, point: Floats) -> Floats:
        """The curvature along θ grows as 1/σ² while σ shrinks, so no one rate suits a whole run."""
        by_model = np.full(len(point) - 1, super().modest_rate(point))
        return np.append(by_model, 0.25 / max(1, self._ratio(point)))

    def with_best_noise(self, point: Floats) -> Floats:
        return np.append(point, self._best_log_noise(point))

    def _share(self, point: Floats) -> float:
        return max(float(np.exp(-2 * point[-1])), 1e-300) / (2 * self.count)

    def _ratio(self, point: Floats) -> float:
        """MSE/σ²."""
        return 2 * self.rss(point) * self._share(point)

    def _noise_is_held(self, point: Floats) -> bool:
        return bool(point[-1] in self._log_limits and point[-1] == self._best_log_noise(point))

    def _noise_slope(self, point: Floats) -> float:
        return 0.0 if self._noise_is_held(point) else 1 - self._ratio(point)

    def _clipped(self, noise: float) -> float:
        return min(max(noise, self._least), self._most)

    def _best_log_noise(self, point: Floats) -> float:
        noise = self._clipped(math.sqrt(self.rss(point) / self.count))
        return float(np.log(noise)) if noise else -math.inf

    @cached_property
    def _log_limits(self) -> tuple[float, float]:
        return float(np.log(self._least)) if self._least else -math.inf, float(np.log(self._most))
