"""Each estimate and derived quantity with its error, test and interval. NaN is undefined."""

import math
from dataclasses import dataclass, replace
from itertools import compress

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.feedback.progress import Progress
from regstudio.fitting.constraints import constraints_on
from regstudio.fitting.fit import Fit, positive_among
from regstudio.fitting.inference.derived import Derived, derived_of
from regstudio.fitting.inference.intervals import percentiles, profile_interval, resampled
from regstudio.fitting.linear.least_squares import LeastSquares
from regstudio.models.equation import Equation
from regstudio.models.terms import Formula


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
    from_residuals = not fit.sample.known_sigmas or fit.spec.is_robust
    return fit.uncertainty is not None and not (from_residuals and fit.tangent.is_perfect)


def std_errors(fit: Fit) -> Floats:
    errors = np.full(len(fit.problem.names), np.nan)
    if fit.uncertainty:
        errors[fit.tangent.kept] = fit.uncertainty.std_errors
        limits, noise = constraints_on(fit.problem.names[-1:], fit.spec), fit.path[-1, -1]
        if fit.problem.noise_name and limits.lower[0] < noise < limits.upper[0]:
            errors[-1] = noise / math.sqrt(2 * len(fit.sample))
    return errors


def wald_estimates(fit: Fit) -> list[Parameter]:
    triples = zip(fit.problem.names, fit.path[-1].tolist(), std_errors(fit).tolist(), strict=True)
    return [_wald(fit, *triple) for triple in triples]


def estimates_of(fit: Fit, progress: Progress) -> tuple[list[Parameter], list[Parameter]]:
    """The parameters, and the quantities derived from them."""
    names = fit.problem.misfit.names
    quantities, theta = derived_of(fit.sample, names, fit.spec), fit.path[-1, : len(names)]
    parameters = wald_estimates(fit)
    derived = [_wald(fit, q.name, float(q.value(theta)), _error(fit, q, theta)) for q in quantities]
    if fit.spec.intervals == "profile" and can_test(fit):
        parameters = [
            _with_ends(one, profile_interval(fit, index, one.std_error, progress))
            if one.std_error > 0
            else one
            for index, one in enumerate(parameters)
        ]
    if fit.spec.intervals == "bootstrap" and can_test(fit):
        draws, level = resampled(fit, progress), fit.spec.level
        for index, column in enumerate(draws.T):
            parameters[index] = _with_ends(parameters[index], percentiles(column, level))
        ends = [percentiles(quantity.value(draws), level) for quantity in quantities]
        derived = [*map(_with_ends, derived, ends)]
    return parameters, _ratios(fit, parameters) + derived


def _ratios(fit: Fit, parameters: list[Parameter]) -> list[Parameter]:
    """Odds ratios and their kin: the exponential of each slope, and of its interval."""
    sample = fit.sample
    if not (sample.link.ratio and fit.converged and isinstance(sample.model, Formula)):
        return []
    ratios = []
    for slope in compress(parameters, (column.term for column in sample.matrix.design.columns)):
        ratio, low, high = np.exp([slope.estimate, slope.ci_low, slope.ci_high]).tolist()
        name = f"{sample.link.ratio}[{slope.name}]"
        ratios.append(Parameter(name, ratio, ratio * slope.std_error, ci_low=low, ci_high=high))
    return [ratio for ratio in ratios if not math.isnan(ratio.estimate)]


def _wald(fit: Fit, name: str, estimate: float, error: float) -> Parameter:
    """A quantity that must be positive is not tested against zero."""
    if fit.uncertainty is None or math.isnan(error):
        return Parameter(name, estimate)
    reach, model = fit.uncertainty.critical * error, fit.sample.model
    if name in compress(fit.problem.names, positive_among(fit.problem)):
        return Parameter(
            name, estimate, error, ci_low=max(estimate - reach, 0.0), ci_high=estimate + reach
        )
    if isinstance(model, Equation) and name in model.positive and estimate > 0:
        factor = math.exp(min(reach / estimate, 700))
        return Parameter(name, estimate, error, ci_low=estimate / factor, ci_high=estimate * factor)
    statistic = estimate / error if error and can_test(fit) else math.nan
    p_value = fit.uncertainty.p_value(statistic * statistic)
    return Parameter(name, estimate, error, statistic, p_value, estimate - reach, estimate + reach)


def _error(fit: Fit, quantity: Derived, theta: Floats) -> float:
    """By the delta method."""
    slopes = quantity.slopes(theta)
    if fit.uncertainty is None or not np.isfinite([*slopes, quantity.value(theta)]).all():
        return math.nan
    direction = fit.tangent.direction_of(slopes)
    return math.nan if direction is None else math.hypot(*(direction @ fit.uncertainty.spread))


def _with_ends(parameter: Parameter, ends: tuple[float, float]) -> Parameter:
    return (
        replace(parameter, ci_low=ends[0], ci_high=ends[1])
        if parameter.std_error > 0
        else parameter
    )


def variance_inflation(solved: LeastSquares) -> Floats:
    """For each kept column, how many times its variance exceeds what it would be alone."""
    factors = (solved.centered_root**2).sum(axis=1) * (solved.triangle**2).sum(axis=0)
    if solved.sample.formula.intercept:
        factors[0] = np.nan
    return np.asarray(factors)
