"""A linear model and a loss, as an objective for any optimizer.

The RSS of a linear model is exactly quadratic, so once X is factored, the loss and its
derivatives cost the same whatever the number of rows.
"""

import math
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from regstudio.data.table import Floats
from regstudio.feedback.errors import InputError
from regstudio.fitting.least_squares import LeastSquares
from regstudio.fitting.sample import Sample
from regstudio.fitting.scaling import own_units, standardized, whitened
from regstudio.fitting.spec import FitSpec
from regstudio.fitting.starts import check_start_names, start_of

LEAST_NOISE = 1e-5
"""Distances to the minimum of a near-perfect fit are measured in this share of y's spread."""


class Problem:
    """The loss is the MSE, Σ w r² / N."""

    loss_name = "MSE"
    noise_name: str | None = None

    def __init__(self, solved: LeastSquares, spec: FitSpec) -> None:
        self.solved, self.sample = solved, solved.sample
        check_start_names(spec.start, self.names)
        start = start_of(solved, spec.start)
        scaling = standardized if spec.standardize else own_units
        self.scaling = (scaling if spec.optimizer.first_order else whitened)(solved, start)
        self.start: Floats = self.scaling.start
        self.start_parameters = start.parameters
        self.rank, self.count = len(solved.kept), len(self.sample)
        self._gram = self.scaling.whiten.T @ self.scaling.whiten

    @cached_property
    def names(self) -> list[str]:
        """Every parameter, the redundant ones too."""
        return self.sample.matrix.design.names + ([self.noise_name] if self.noise_name else [])

    @property
    def has_optimum(self) -> bool:
        return True

    def parameters(self, points: Floats) -> Floats:
        """In the user's units, a row for each point, with NaN for the redundant ones."""
        values = np.full((len(points), len(self.names)), np.nan)
        walked = points[:, : self.rank] @ self.scaling.unscale.T
        values[:, self.solved.kept] = self.scaling.offset + walked
        values[np.ix_((points == self.start).all(axis=1), self.solved.kept)] = self.start_parameters
        return values

    def displacement(self, point: Floats) -> Floats:
        """v, with θ = θ̂ + M v and RSS = its minimum + |v|². It takes rows of points too."""
        return (point[..., : self.rank] - self.scaling.minimum) @ self.scaling.whiten.T

    def rss(self, point: Floats) -> float:
        displacement = self.displacement(point)
        return self.solved.rss + float(displacement @ displacement)

    def noise(self, point: Floats) -> float | None:
        """σ, where it is a parameter."""
        return None

    def loss_given(self, rss: Floats, noise: Floats | None = None) -> Floats:
        """With no `noise`, σ takes its best value."""
        return rss / self.count

    def log_likelihood(self, point: Floats) -> float:
        rss = np.array(self.rss(point))
        noise = 1.0 if self.sample.known_sigmas else self.noise(point)
        return -self.count * float(self._gaussian(rss, None if noise is None else np.array(noise)))

    def distance(self, point: Floats) -> float:
        """How far the minimum is, in standard errors."""
        variance = max(self.solved.rss, LEAST_NOISE**2 * self.solved.total) / self.count
        variance = variance or (LEAST_NOISE * float(self.sample.y[0])) ** 2 or 1.0
        return float(np.linalg.norm(self.displacement(point))) / math.sqrt(variance)

    @cached_property
    def stable_rate(self) -> float:
        """2/λ, where λ is the largest curvature at the minimum."""
        return 2 / float(np.linalg.eigvalsh(self.hessian(self.solution()))[-1])

    def loss(self, point: Floats) -> float:
        return self.rss(point) / self.count

    def gradient(self, point: Floats) -> Floats:
        return (self.displacement(point) @ self.scaling.whiten) * (2 / self.count)

    def hessian(self, point: Floats) -> Floats:
        return self._gram * (2 / self.count)

    def modest_rate(self, point: Floats) -> Floats | float:
        return self._modest_mse_rate

    def solution(self) -> Floats:
        return self.scaling.minimum

    @cached_property
    def _modest_mse_rate(self) -> float:
        """The steepest direction closes a fifth of its distance a step, slowly enough to watch.
        In a narrow valley the rate is higher, up to 80% of the limit, so as to reach its end."""
        flattest, steepest = np.linalg.eigvalsh(self._gram * (2 / self.count))[[0, -1]]
        return 1 / float(np.clip(flattest / 0.008, steepest / 1.6, steepest / 0.2))

    @cached_property
    def _gaussian_constant(self) -> float:
        return (math.log(2 * math.pi) - float(np.mean(np.log(self.sample.weights)))) / 2

    def _gaussian(self, rss: Floats, noise: Floats | None) -> Floats:
        """−l/N, for rows with variance σ²/w."""
        with np.errstate(all="ignore"):
            mse = rss / self.count
            varying = np.log(mse) + 1 if noise is None else 2 * np.log(noise) + mse / noise**2
            return np.asarray(varying / 2 + self._gaussian_constant)


class KnownNoiseLikelihood(Problem):
    """The loss is −l/N with σ = 1, which is half the MSE plus a constant."""

    loss_name = "−log-likelihood / N"

    def loss_given(self, rss: Floats, noise: Floats | None = None) -> Floats:
        return self._gaussian(rss, np.array(1.0))

    def loss(self, point: Floats) -> float:
        return super().loss(point) / 2 + self._gaussian_constant

    def gradient(self, point: Floats) -> Floats:
        return super().gradient(point) / 2

    def hessian(self, point: Floats) -> Floats:
        return super().hessian(point) / 2

    def modest_rate(self, point: Floats) -> float:
        return 2 * self._modest_mse_rate


class GaussianLikelihood(Problem):
    """The loss is −l/N = log σ + MSE/(2σ²) + a constant. The last coordinate is log σ."""

    loss_name = KnownNoiseLikelihood.loss_name

    def __init__(self, solved: LeastSquares, spec: FitSpec) -> None:
        self.noise_name = _noise_name(solved.sample)
        super().__init__(solved, spec)
        self.start = np.append(self.start, math.log(self._start_noise(spec.start)))

    def _start_noise(self, given: Mapping[str, float]) -> float:
        noise = given.get(self.names[-1], math.sqrt(super().loss(self.start)) or 1.0)
        if noise <= 0:
            raise InputError(f"The start of {self.noise_name} must be positive, not {noise:g}.")
        return noise

    @property
    def has_optimum(self) -> bool:
        return not self.solved.is_perfect

    def parameters(self, points: Floats) -> Floats:
        values = super().parameters(points)
        values[:, -1] = np.exp(points[:, -1])
        return values

    def noise(self, point: Floats) -> float:
        return float(np.exp(point[-1]))

    def loss_given(self, rss: Floats, noise: Floats | None = None) -> Floats:
        return self._gaussian(rss, noise)

    def distance(self, point: Floats) -> float:
        in_noise = abs(point[-1] - self.solution()[-1]) * math.sqrt(2 * self.count)
        return math.hypot(super().distance(point), in_noise)

    def loss(self, point: Floats) -> float:
        return float(point[-1]) + self._misfit(point) / 2 + self._gaussian_constant

    def gradient(self, point: Floats) -> Floats:
        by_terms = super().gradient(point) * np.exp(-2 * point[-1]) / 2
        return np.append(by_terms, 1 - self._misfit(point))

    def hessian(self, point: Floats) -> Floats:
        hessian = np.empty((self.rank + 1, self.rank + 1))
        hessian[:-1, :-1] = super().hessian(point) * np.exp(-2 * point[-1]) / 2
        hessian[-1, :-1] = hessian[:-1, -1] = -2 * self.gradient(point)[:-1]
        hessian[-1, -1] = 2 * self._misfit(point)
        return hessian

    def modest_rate(self, point: Floats) -> Floats:
        """The curvature along θ grows as 1/σ² while σ shrinks, so no one rate suits a whole run."""
        by_terms = np.full(self.rank, 2 * self._modest_mse_rate * np.exp(2 * point[-1]))
        return np.append(by_terms, 0.25 / max(1, self._misfit(point)))

    def solution(self) -> Floats:
        mse = self.solved.rss / self.count
        return np.append(super().solution(), math.log(mse) / 2 if self.has_optimum else -np.inf)

    def _misfit(self, point: Floats) -> float:
        """MSE/σ²."""
        return super().loss(point) * float(np.exp(-2 * point[-1]))


def problem_of(solved: LeastSquares, spec: FitSpec) -> Problem:
    if not spec.by_likelihood:
        return Problem(solved, spec)
    kind = KnownNoiseLikelihood if solved.sample.known_sigmas else GaussianLikelihood
    return kind(solved, spec)


def _noise_name(sample: Sample) -> str:
    name = "sigma"
    while name in sample.matrix.design.names:
        name = f"noise_{name}"
    return name
