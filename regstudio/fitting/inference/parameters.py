"""Each estimate with its standard error, test and interval. NaN is undefined."""

import math
from dataclasses import dataclass

import numpy as np

from regstudio.data.table import Floats
from regstudio.fitting.fit import Fit


@dataclass(frozen=True)
class Parameter:
    name: str
    estimate: float
    std_error: float = math.nan
    statistic: float = math.nan
    p_value: float = math.nan
    ci_low: float = math.nan
    ci_high: float = math.nan


def can_test(fit: Fit) -> bool:
    """With residuals that are only rounding, a test would divide by noise of our own making."""
    from_residuals = not fit.sample.known_sigmas or fit.spec.covariance in ("hc1", "hc3")
    return fit.uncertainty is not None and not (from_residuals and fit.solved.is_perfect)


def parameters_of(fit: Fit) -> list[Parameter]:
    estimates = zip(fit.problem.names, map(float, fit.path[-1]), strict=True)
    uncertainty = fit.uncertainty
    if uncertainty is None:
        return [Parameter(name, estimate) for name, estimate in estimates]
    errors = np.full(len(fit.problem.names), np.nan)
    errors[fit.solved.kept] = uncertainty.std_errors
    if fit.problem.noise_name:
        errors[-1] = fit.path[-1, -1] / math.sqrt(2 * len(fit.sample))

    def inferred(name: str, estimate: float, error: float) -> Parameter:
        low, high = estimate - uncertainty.critical * error, estimate + uncertainty.critical * error
        if name == fit.problem.noise_name:  # σ = 0 is impossible, so it is not tested
            return Parameter(name, estimate, error, ci_low=max(low, 0.0), ci_high=high)
        statistic = estimate / error if error and can_test(fit) else math.nan
        p_value = uncertainty.p_value(statistic * statistic)
        return Parameter(name, estimate, error, statistic, p_value, low, high)

    return [inferred(*pair, float(error)) for pair, error in zip(estimates, errors, strict=True)]


def variance_inflation(fit: Fit) -> Floats:
    """For each kept column, how many times its variance exceeds what it would be alone."""
    solved = fit.solved
    factors = (solved.centered_root**2).sum(axis=1) * (solved.triangle**2).sum(axis=0)
    if fit.sample.formula.intercept:
        factors[0] = np.nan
    return np.asarray(factors)
