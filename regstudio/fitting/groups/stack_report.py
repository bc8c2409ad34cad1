"""Reports on all the members of a stack of least-squares fits at once.

The numbers are those that `report.py` gives for each member by itself.
"""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats, Mask
from regstudio.fitting.diagnosis.poor_fit import may_fit_poorly
from regstudio.fitting.diagnosis.screening import may_have_notes
from regstudio.fitting.diagnosis.structure import HIGH_INFLATION
from regstudio.fitting.group_result import EstimateTable, Summary
from regstudio.fitting.inference.derived import derived_of
from regstudio.fitting.inference.estimates import wald_table
from regstudio.fitting.inference.prediction import continuous_columns
from regstudio.fitting.inference.statistics import chi_squared_test, criteria, of_squares
from regstudio.fitting.inference.tests import TermTest, term_places, wald_statistics
from regstudio.fitting.model.model import Model
from regstudio.fitting.objective.stack_minimum import StackMinimum
from regstudio.fitting.uncertainty.stacked import StackUncertainty


class Report(NamedTuple):
    """One member's numbers, without notes."""

    statistics: dict[str, float]
    summary: Summary
    is_quiet: bool
    """Whether it surely has no notes but those on the request, which every member has."""


def has_plain_report(model: Model) -> bool:
    """Say whether the report is that of ordinary least squares."""
    is_ordinary = model.family.reduces_to_squares and not model.by_likelihood
    return is_ordinary and not model.has_robust_errors and model.spec.intervals == "wald"


def reports_of(minimum: StackMinimum, is_trusted: Mask) -> dict[int, Report]:
    """Return the report of each trusted member that is at a plain minimum."""
    model = minimum.stack.model
    places = np.flatnonzero(is_trusted & minimum.is_plain)
    if not (has_plain_report(model) and places.size):
        return {}
    uncertainty = StackUncertainty(minimum.select(places))
    inflation = _inflation(uncertainty)
    is_quiet = ~may_have_notes(uncertainty, continuous_columns(model.frame))
    is_quiet &= ~_may_be_collinear(model, inflation)
    is_quiet &= ~may_fit_poorly(uncertainty)

    free = model.parameters.named(model.parameters.free)
    stack = uncertainty.minimum.stack
    columns = zip(
        _estimates(
            uncertainty, model.parameters.names, uncertainty.minimum.theta, uncertainty.std_errors
        ),
        _derived(uncertainty),
        _term_tests(uncertainty),
        stack.counts.tolist(),
        uncertainty.of_each(),
        inflation.tolist(),
        strict=True,
    )
    estimated = len(free) + (not model.frame.known_sigmas)
    summaries = [
        Summary(parameters, derived, terms, [], 1, count, estimated, free, own, factors)
        for parameters, derived, terms, count, own, factors in columns
    ]
    reports = map(Report, _statistics(uncertainty, estimated), summaries, is_quiet.tolist())
    return dict(zip(places.tolist(), reports, strict=True))


def _estimates(
    uncertainty: StackUncertainty, names: list[str], values: Floats, errors: Floats
) -> list[EstimateTable]:
    model = uncertainty.minimum.stack.model
    table = wald_table(model, names, values, errors, uncertainty.df[:, None])
    return [EstimateTable(names, numbers) for numbers in table]


def _derived(uncertainty: StackUncertainty) -> list[EstimateTable]:
    """Return each member's derived quantities, with errors by the delta method."""
    theta = uncertainty.minimum.theta
    model = uncertainty.minimum.stack.model
    quantities = derived_of(model)
    values = np.empty((len(theta), len(quantities)))
    errors = np.empty_like(values)
    for index, quantity in enumerate(quantities):
        values[:, index] = quantity.value(theta)
        gradients = quantity.gradient(theta)
        along = np.einsum("mi,mij->mj", gradients[:, model.parameters.free], uncertainty.roots)
        is_defined = np.isfinite(gradients).all(axis=1) & np.isfinite(values[:, index])
        errors[:, index] = np.where(is_defined, np.hypot.reduce(along, axis=1, initial=0.0), np.nan)
    return _estimates(uncertainty, [quantity.name for quantity in quantities], values, errors)


def _term_tests(uncertainty: StackUncertainty) -> list[list[TermTest]]:
    theta = uncertainty.minimum.theta
    frame = uncertainty.minimum.stack.model.frame
    tests: list[list[TermTest]] = [[] for _ in theta]
    if not frame.has_terms:
        return tests
    for label, own, containing in term_places(frame.matrix.design, np.arange(theta.shape[1])):
        walds = wald_statistics(theta, uncertainty.roots, own, containing)
        for member, test in zip(tests, _f_tests(label, len(own), walds, uncertainty), strict=True):
            member.append(test)
    return tests


def _f_tests(
    label: str, count: int, walds: Floats, uncertainty: StackUncertainty
) -> list[TermTest]:
    if not count:
        return [TermTest(label, count)] * len(walds)
    if uncertainty.minimum.stack.model.refers_to_t:
        p_values = special.fdtrc(count, uncertainty.df, walds / count)
    else:
        p_values = special.chdtrc(count, walds)
    pairs = zip((walds / count).tolist(), p_values.tolist(), strict=True)
    return [TermTest(label, count, *pair) for pair in pairs]


def _statistics(uncertainty: StackUncertainty, estimated: int) -> Iterator[dict[str, float]]:
    minimum = uncertainty.minimum
    stack = minimum.stack
    frame = stack.model.frame
    rank = stack.directions.shape[1]
    variances = 1.0 if frame.known_sigmas else minimum.values / stack.counts
    log_weights = np.log(np.where(stack.present, stack.weights, 1)).sum(axis=1)
    constants = stack.counts * np.log(2 * math.pi * variances) - log_weights
    log_likelihoods = -(constants + minimum.values / variances) / 2
    walds = np.maximum(stack.total_squares - minimum.values, 0) / uncertainty.variances
    slopes = rank - frame.statement.centered if frame.has_terms else 0

    columns = (
        minimum.values,
        1 - minimum.values / stack.total_squares,
        log_likelihoods,
        stack.counts,
    )
    overalls = _f_tests("", slopes, walds, uncertainty)
    rows = zip(*(column.tolist() for column in columns), overalls, strict=True)
    for rss, r_squared, log_likelihood, count, overall in rows:
        df = count - rank
        of_criteria = criteria(log_likelihood, estimated, count)
        yield {
            "mse": rss / count,
            "r_squared": r_squared,
            "log_likelihood": log_likelihood,
            "aic": of_criteria["aic"],
            **(chi_squared_test(rss, df, True) if frame.known_sigmas else {}),
            **of_criteria,
            "rss": rss,
            "residual_df": df,
            **of_squares(rss, r_squared, count - frame.statement.centered, df, overall),
        }


def _inflation(uncertainty: StackUncertainty) -> Floats:
    """Return the variance inflation of each member's coefficients. Only terms have any."""
    frame = uncertainty.minimum.stack.model.frame
    if not frame.has_terms:
        return np.empty((len(uncertainty.df), 0))
    columns = uncertainty.jacobians
    if frame.has_intercept:
        level = columns[:, :1] / np.linalg.norm(columns[:, :1], axis=2, keepdims=True)
        columns = columns - (columns * level).sum(axis=2, keepdims=True) * level
    factors = (uncertainty.directions**2).sum(axis=2) * (columns**2).sum(axis=2)
    factors[:, : frame.has_intercept] = np.nan
    return np.asarray(factors)


def _may_be_collinear(model: Model, inflation: Floats) -> Mask:
    """Say which members have an inflated column that is not so by construction, as a power is."""
    if not model.frame.has_terms:
        return np.zeros(len(inflation), bool)
    is_alone = model.frame.matrix.design.enters_once(range(inflation.shape[1]))
    return np.asarray((inflation[:, is_alone] > 0.99 * HIGH_INFLATION).any(axis=1))
