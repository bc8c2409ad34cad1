"""Each estimate and derived quantity, with its error, its test and its interval."""

import math
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.bootstrap import percentiles, resampled
from regstudio.fitting.inference.derived import Derived, derived_of
from regstudio.fitting.inference.profile import profile_interval
from regstudio.fitting.linear.least_squares import LeastSquares


@dataclass(frozen=True)
class Estimate:
    """A parameter or a derived quantity, as it is reported. What is undefined is NaN."""

    name: str
    estimate: float
    std_error: float = math.nan
    statistic: float = math.nan
    p_value: float = math.nan
    ci_low: float = math.nan
    ci_high: float = math.nan


def can_test(fit: Fit) -> bool:
    """Say whether there is noise to test against. Residuals that are only rounding are none."""
    if fit.uncertainty is None:
        return False
    needs_residuals = not fit.frame.known_sigmas or fit.model.has_robust_errors
    return not (needs_residuals and fit.linearization.is_perfect)


def std_errors(fit: Fit) -> Floats:
    """Return the standard error of every parameter, with NaN for one that has none."""
    parameters = fit.parameters
    errors = np.full(len(parameters), np.nan)
    if fit.uncertainty:
        errors[fit.linearization.estimable] = fit.uncertainty.std_errors
        theta = fit.path[-1]
        is_free_sigma = (
            ~parameters.in_objective & (parameters.lower < theta) & (theta < parameters.upper)
        )
        errors[is_free_sigma] = theta[is_free_sigma] / math.sqrt(2 * len(fit.frame))
    return errors


def wald_estimates(fit: Fit) -> list[Estimate]:
    """Return every parameter with its Wald test and interval."""
    columns = (fit.parameters.names, fit.path[-1].tolist(), std_errors(fit).tolist())
    return [
        _wald(fit, name, value, error, is_positive)
        for name, value, error, is_positive in zip(*columns, fit.parameters.positive, strict=True)
    ]


def estimates_of(fit: Fit, progress: Progress) -> tuple[list[Estimate], list[Estimate]]:
    """Return the parameters, and the quantities derived from them, with the intervals asked for."""
    quantities = derived_of(fit.model)
    parameters = wald_estimates(fit)
    derived = [_by_delta_method(fit, quantity) for quantity in quantities]

    if fit.spec.intervals == "profile" and can_test(fit):
        for index, one in enumerate(parameters):
            if one.std_error > 0:
                ends = profile_interval(fit, index, one.std_error, progress)
                parameters[index] = _with_ends(one, ends)
    if fit.spec.intervals == "bootstrap" and can_test(fit):
        draws = resampled(fit, progress)
        for index in np.flatnonzero(fit.parameters.in_objective).tolist():
            ends = percentiles(draws[:, index], fit.spec.level)
            parameters[index] = _with_ends(parameters[index], ends)
        for index, quantity in enumerate(quantities):
            ends = percentiles(quantity.value(draws), fit.spec.level)
            derived[index] = _with_ends(derived[index], ends)
    return parameters, _ratios(fit, parameters) + derived


def variance_inflation(solved: LeastSquares) -> Floats:
    """Return, for each estimable column, how many times its variance is what it would be alone."""
    factors = (solved.centered_root**2).sum(axis=1) * (solved.triangle**2).sum(axis=0)
    if solved.frame.has_intercept:
        factors[0] = np.nan
    return np.asarray(factors)


def _ratios(fit: Fit, parameters: list[Estimate]) -> list[Estimate]:
    """Return odds ratios and their kin: the exponential of each slope, and of its interval."""
    if not (fit.link.ratio and fit.converged and fit.frame.has_terms):
        return []
    ratios = []
    for slope in compress(parameters, (column.term for column in fit.frame.matrix.design.columns)):
        ratio, low, high = np.exp([slope.estimate, slope.ci_low, slope.ci_high]).tolist()
        name = f"{fit.link.ratio}[{slope.name}]"
        ratios.append(Estimate(name, ratio, ratio * slope.std_error, ci_low=low, ci_high=high))
    return [ratio for ratio in ratios if not math.isnan(ratio.estimate)]


def _wald(fit: Fit, name: str, value: float, error: float, is_positive: bool = False) -> Estimate:
    """Return an estimate ± so many errors. One that must be positive is not tested against zero."""
    if fit.uncertainty is None or math.isnan(error):
        return Estimate(name, value)
    reach = fit.uncertainty.critical * error
    if is_positive:
        return Estimate(name, value, error, ci_low=max(value - reach, 0.0), ci_high=value + reach)
    if value > 0 and name in fit.frame.statement.positive:
        factor = math.exp(min(reach / value, 700))
        return Estimate(name, value, error, ci_low=value / factor, ci_high=value * factor)
    statistic = value / error if error and can_test(fit) else math.nan
    p_value = fit.uncertainty.p_value(statistic * statistic)
    return Estimate(name, value, error, statistic, p_value, value - reach, value + reach)


def _by_delta_method(fit: Fit, quantity: Derived) -> Estimate:
    theta = fit.path[-1]
    value = float(quantity.value(theta))
    gradient = quantity.gradient(theta)
    error = math.nan
    if fit.uncertainty and np.isfinite([value, *gradient]).all():
        direction = fit.linearization.direction_of(gradient)
        if direction is not None:
            error = math.hypot(*(direction @ fit.uncertainty.spread))
    return _wald(fit, quantity.name, value, error)


def _with_ends(estimate: Estimate, ends: tuple[float, float]) -> Estimate:
    """Return the estimate with another interval, if it has one at all."""
    if not estimate.std_error > 0:
        return estimate
    return replace(estimate, ci_low=ends[0], ci_high=ends[1])
