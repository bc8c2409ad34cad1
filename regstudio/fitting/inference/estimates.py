"""Each estimate and derived quantity, with its error, its test and its interval."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats, Mask, any_of
from regstudio.compute.quiet import quietly
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.bootstrap import draws_counts, percentiles, resampled
from regstudio.fitting.inference.derived import Derived, derived_of
from regstudio.fitting.inference.derived_profile import derived_interval
from regstudio.fitting.inference.lifetimes import after_percentiles
from regstudio.fitting.inference.profile import profile_interval
from regstudio.fitting.linear.least_squares import LeastSquares
from regstudio.fitting.model.model import Model
from regstudio.fitting.uncertainty.covariance import critical_value


class Estimate(NamedTuple):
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
        if fit.model.has_robust_errors:  # every row's score is 0 there, and so is a sandwich
            errors[parameters.places_of(fit.vanished_parts)] = np.nan
        if fit.loss.sigma_name:
            place = parameters.names.index(fit.loss.sigma_name)
            sigma = fit.path[-1, place]
            if parameters.lower[place] < sigma < parameters.upper[place]:
                errors[place] = sigma / math.sqrt(2 * len(fit.frame))
    return errors


def delta_error(fit: Fit, quantity: Derived) -> float:
    """Return the standard error of a derived quantity by the delta method, or NaN."""
    theta = fit.path[-1]
    gradient = quantity.gradient(theta)
    if fit.uncertainty and np.isfinite(quantity.value(theta)) and np.isfinite(gradient).all():
        direction = fit.linearization.direction_of(gradient)
        if direction is not None:
            return float(np.hypot.reduce(direction @ fit.uncertainty.inner_root, initial=0.0))
    return math.nan


def wald_estimates(fit: Fit) -> list[Estimate]:
    """Return every parameter with its Wald test and interval."""
    names = fit.parameters.names
    df = _df_of(fit)
    table = wald_table(fit.model, names, fit.path[-1], std_errors(fit), df, fit.parameters.positive)
    return _listed(fit, names, table)


@quietly
def wald_table(
    model: Model,
    names: list[str],
    values: Floats,
    errors: Floats,
    df: Floats,
    is_positive: Mask | bool = False,
    also_on_log_scale: Collection[str] = (),
) -> Floats:
    """Return the numbers of an `Estimate` for each value, as `[..., name, field]`.

    An interval is the estimate ± so many errors, which the statement may have taken on the log
    scale. A quantity that must be positive is not tested against zero.
    """
    reach = critical_value(df, model.spec.level) * errors
    on_log_scale = {*model.frame.statement.positive, *also_on_log_scale}
    is_log = np.array([name in on_log_scale for name in names], bool) & (values > 0)
    is_log &= np.logical_not(is_positive)
    is_scale, is_part = _sizes_of_the_spread(model, names)
    is_log |= is_scale
    low = values - reach
    high = values + reach
    if any_of(is_log):
        factor = np.exp(np.minimum(reach / values, 700))
        low = np.where(is_log, values / factor, low)
        high = np.where(is_log, values * factor, high)
    if any_of(is_part):  # the first order of the log scale, which stays finite at an estimate of 0
        shift = np.where(is_part, reach * np.minimum(reach / values, 1) / 2, 0.0)
        low += shift
        high += shift
        is_positive = is_positive | is_part
    low = np.where(is_positive, np.maximum(low, 0.0), low)
    statistic = np.where(is_log | is_positive | (errors == 0), np.nan, values / errors)
    p_value = 2 * special.stdtr(df, -np.abs(statistic))
    table = np.empty((*values.shape, 6))
    for field, numbers in enumerate([values, errors, statistic, p_value, low, high]):
        table[..., field] = numbers
    return table


def _sizes_of_the_spread(model: Model, names: list[str]) -> tuple[Mask, Mask]:
    """Say which names are a spread's scales, and which are sizes of its parts, as s0 is."""
    spread = model.frame.spread
    if spread is None:
        return np.zeros(len(names), bool), np.zeros(len(names), bool)
    is_scale = np.isin(names, [model.noise_names[name] for name in spread.scales])
    return is_scale, np.isin(names, [model.noise_names[name] for name in spread.unsigned])


def derived_table(
    model: Model, quantities: list[Derived], parameters: Floats, errors: Floats, df: Floats
) -> Floats:
    """Return the `wald_table` of derived quantities, given their errors and the parameters' table.

    A positive quantity that follows from one parameter takes that parameter's interval.
    """
    theta = parameters[..., 0]
    values = np.empty(errors.shape)
    for index, quantity in enumerate(quantities):
        values[..., index] = quantity.value(theta)
    names = [quantity.name for quantity in quantities]
    on_log_scale = [quantity.name for quantity in quantities if quantity.is_positive]
    table = wald_table(model, names, values, errors, df, also_on_log_scale=on_log_scale)
    table[..., [not quantity.is_tested for quantity in quantities], 2:4] = np.nan
    positive = model.frame.statement.positive
    for index, quantity in enumerate(quantities):
        if quantity.name in positive and len(quantity.places) == 1:
            ends = quantity.interval_from(theta, parameters[..., quantity.places[0], 4:])
            applies = errors[..., index] > 0
            table[..., index, 4:] = np.where(applies[..., None], ends, table[..., index, 4:])
            table[..., index, 2:4] = np.nan
    return table


def estimates_of(fit: Fit, progress: Progress) -> tuple[list[Estimate], list[Estimate]]:
    """Return the parameters, and the quantities derived from them, with the intervals asked for."""
    quantities = after_percentiles(derived_of(fit.model), fit)
    parameters = wald_estimates(fit)
    derived = _by_delta_method(fit, quantities, parameters)

    if fit.spec.intervals == "profile" and can_test(fit):
        for index, one in enumerate(parameters):
            if one.std_error > 0:
                ends = profile_interval(fit, index, one.std_error, progress)
                parameters[index] = _with_ends(one, ends)
        for index, (one, quantity) in enumerate(zip(derived, quantities, strict=True)):
            if one.std_error > 0:
                ends = derived_interval(fit, quantity, one.std_error, progress)
                derived[index] = _with_ends(one, ends)
    if fit.spec.intervals == "bootstrap" and can_test(fit):
        draws = resampled(fit, progress)

        def with_resampled_ends(one: Estimate, values: Floats) -> Estimate:
            # Counts give slopes that are too steep, and those drawn from a fit are steeper again.
            drawn_from = one.estimate if draws_counts(fit) else None
            return _with_ends(one, percentiles(values, fit.spec.level, drawn_from))

        for index in np.flatnonzero(fit.parameters.in_objective).tolist():
            parameters[index] = with_resampled_ends(parameters[index], draws[:, index])
        for index, quantity in enumerate(quantities):
            derived[index] = with_resampled_ends(derived[index], quantity.value(draws))
    return parameters, _ratios(fit, parameters) + derived


def variance_inflation(solved: LeastSquares) -> Floats:
    """Return, for each estimable column, how many times its variance is what it would be alone."""
    factors = (solved.centered_root**2).sum(axis=1) * (solved.triangle**2).sum(axis=0)
    if solved.frame.has_intercept:
        factors[0] = np.nan
    return np.asarray(factors)


def exponentiated(model: Model, parameters: Floats) -> tuple[list[str], Floats]:
    """Return the names and the table of odds ratios and their kin, given the parameters' table.

    Each is the exponential of a slope, and of its interval.
    """
    columns = model.frame.coefficient_columns if model.frame.has_terms and model.ratio_name else ()
    places = [place for place, column in enumerate(columns) if column.term]
    slopes = parameters[..., places, :]
    table = np.exp(slopes)
    table[..., 1] = table[..., 0] * slopes[..., 1]
    table[..., 2:4] = np.nan
    return [f"{model.ratio_name}[{model.parameters.names[place]}]" for place in places], table


def _ratios(fit: Fit, parameters: list[Estimate]) -> list[Estimate]:
    if not (fit.model.ratio_name and fit.converged):
        return []
    names, table = exponentiated(fit.model, np.array([one[1:] for one in parameters]))
    return [ratio for ratio in _listed(fit, names, table) if not math.isnan(ratio.estimate)]


def _df_of(fit: Fit) -> Floats:
    return np.array(fit.uncertainty.df if fit.uncertainty else math.nan)


def _listed(fit: Fit, names: list[str], table: Floats) -> list[Estimate]:
    if not can_test(fit):
        table[:, 2:4] = np.nan
    return [Estimate(name, *numbers) for name, numbers in zip(names, table.tolist(), strict=True)]


def _by_delta_method(
    fit: Fit, quantities: list[Derived], parameters: list[Estimate]
) -> list[Estimate]:
    if not quantities:
        return []
    errors = np.array([delta_error(fit, quantity) for quantity in quantities])
    known = np.array([one[1:] for one in parameters])
    table = derived_table(fit.model, quantities, known, errors, _df_of(fit))
    return _listed(fit, [quantity.name for quantity in quantities], table)


def _with_ends(estimate: Estimate, ends: tuple[float, float]) -> Estimate:
    """Return the estimate with another interval, if it has one at all."""
    if not estimate.std_error > 0:
        return estimate
    return estimate._replace(ci_low=ends[0], ci_high=ends[1])
