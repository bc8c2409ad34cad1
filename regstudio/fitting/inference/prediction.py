"""The fit at any rows, with intervals for the mean and for a new measurement."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy import special

from regstudio.compute.arrays import Floats
from regstudio.compute.order import Extent, extent_of
from regstudio.data.cells import converted
from regstudio.data.table import Column, Kind, Table
from regstudio.expressions.evaluate import numbers
from regstudio.expressions.tree import names
from regstudio.feedback.digits import short
from regstudio.feedback.errors import InputError
from regstudio.feedback.wording import listed, suggestion
from regstudio.fitting.fit import Fit
from regstudio.fitting.misfit import Located
from regstudio.fitting.trace import between
from regstudio.models.families import STUDENT_T


@dataclass(frozen=True, eq=False)
class Prediction:
    """NaN where a row is incomplete, or the model is undefined for it."""

    source: Fit
    located: Located
    gaps: Floats
    """NaN for the rows that have no value, and 0 for the rest."""
    weights: Floats
    """Of a new measurement at each row; NaN where the rows do not give it."""

    def at(self, position: float) -> Floats:
        return self._mean(self.score_at(position))

    def score_at(self, position: float) -> Floats:
        """The right side, before the link."""
        return self._score(between(self.source.trace.points, position))

    def given(self, theta: Floats) -> Floats:
        return self._mean(self._score(self.source.problem.point_of(theta)))

    def _score(self, point: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return self.located.at_point(self.source.problem.of_model(point)) + self.gaps

    @cached_property
    def at_minimum(self) -> Floats:
        return self._mean(self.located.at_minimum + self.gaps)

    @property
    def fit(self) -> Floats:
        return self.at(self.source.trace.last)

    def columns(self) -> dict[str, Floats]:
        """The interval of the mean is made before the link, so it stays within the link's span."""
        score, uncertainty = self.score_at(self.source.trace.last), self.source.uncertainty
        with np.errstate(all="ignore"):
            reach = np.full(len(score), np.nan)
            if uncertainty:
                spread = self.located.basis @ uncertainty.spread
                reach = uncertainty.critical * np.sqrt((spread**2).sum(axis=1))
            fit, low, high = map(self._mean, (score, score - reach, score + reach))
            noise = _noise_reach(self.source) / np.sqrt(self.weights)
            return {
                "fit": fit,
                "ci_low": low,
                "ci_high": high,
                "pi_low": fit - np.hypot(fit - low, noise),
                "pi_high": fit + np.hypot(high - fit, noise),
            }

    def _mean(self, score: Floats) -> Floats:
        with np.errstate(all="ignore"):
            return self.source.sample.link.inverse(score)


def _noise_reach(fit: Fit) -> float:
    """How far a measurement of weight 1 strays. A count or a class has no such interval."""
    if fit.uncertainty is None or fit.sample.family.variance:
        return math.nan
    if fit.sample.family is STUDENT_T:
        sigma, df = fit.path[-1, -2:]
        return float(-sigma * special.stdtrit(df, (1 - fit.spec.level) / 2))
    return fit.uncertainty.critical * math.sqrt(fit.uncertainty.variance)


def predict(fit: Fit, table: Table) -> Prediction:
    """`table` holds the predictors, of the kinds that were fitted."""
    sample, scope = fit.sample, fit.sample.scope_for(table)
    weights = scope.repeat(np.nan if sample.weighting else 1)
    with np.errstate(all="ignore"):
        located = fit.problem.misfit.locate(scope, fit.problem.of_model(fit.best))
        if sample.weighting and set(sample.weighting_columns) <= set(table.by_name):
            fitted = sample.link.inverse(located.at_minimum)
            values = numbers(sample.weighting.quantity.node, replace(scope, fitted=fitted))
            weights = sample.weighting.weights(np.where(values > 0, values, np.nan))
    missing = [table.by_name[name].missing for name in sample.model.predictors]
    missing += [np.isin(one.codes(scope), codes) for one, codes in sample.absent_levels.items()]
    lacking = np.logical_or.reduce([~np.isfinite(located.at_minimum), *missing])
    return Prediction(fit, located, np.where(lacking, np.nan, 0.0), weights)


def check_predicts(fit: Fit) -> None:
    if fit.spec.is_density:
        raise InputError("A distribution or a typed likelihood has no response to predict.")


def conformed(fit: Fit, table: Table) -> Table:
    """New rows from a user, named and typed as the fitted ones were."""
    check_predicts(fit)
    sample = fit.sample
    offered = {name.casefold() for name in table.by_name}
    groups = [sample.within.groups] if sample.within else []
    needed = [*sample.model.predictors, *(one.label for one in groups)]
    absent = [name for name in needed if name.casefold() not in offered]
    if absent:
        raise InputError(f"A prediction needs a value for {listed(absent)}.")
    wanted = [name for name in dict.fromkeys(sample.columns + needed) if name.casefold() in offered]
    columns = tuple(_like(sample.table.by_name[name], table.find(name)) for name in wanted)
    result = Table(columns or table.columns)
    for category in [*sample.categories, *groups]:
        if (unknown := np.flatnonzero(category.codes(sample.scope_for(result)) < 0)).size:
            column = result.by_name.get(category.label)
            level = column.cell(int(unknown[0])) if column else "this"
            hint = suggestion(level, category.levels, "levels")
            raise InputError(f"The fit has no row where {category.label} is {level}. {hint}")
    return result


def _like(fitted: Column, new: Column) -> Column:
    if fitted.timescale and new.kind is Kind.NUMBER:
        return Column(fitted.name, fitted.timescale.seconds(new.values), fitted.kind)
    new = new if new.kind is fitted.kind else converted(new, fitted.kind)
    for text in new.unreadable.values():
        raise InputError(f"{fitted.name} needs a {fitted.kind}, not {text}.")
    return replace(new, name=fitted.name)


def typical_value(fit: Fit, name: str) -> float:
    """A category's reference level, and the mean of any other column."""
    column = fit.sample.table.by_name[name]
    if category := fit.sample.category_of(name):
        return float(column.values[fit.sample.rows[np.argmin(fit.sample.categories[category])]])
    extent = _extent(fit, name)
    return extent.low if column.kind is Kind.TEXT else extent.total / len(fit.sample)


def _extent(fit: Fit, name: str) -> Extent:
    column, rows = fit.sample.table.by_name[name], fit.sample.rows
    if len(rows) == len(column.values):
        return column.extent
    return extent_of(lambda block: column.values[rows[block]], len(rows))


def typical_text(fit: Fit, name: str) -> str:
    column, value = fit.sample.table.by_name[name], typical_value(fit, name)
    return short(value, 4) if column.kind is Kind.NUMBER else column.show(round(value))


def typed_as(fit: Fit, name: str) -> Column:
    """The column that a given value belongs to. For a binary response that is a probability."""
    if fit.sample.classes and name in names(fit.sample.model.response):
        return Column(name, np.empty(0))
    return fit.sample.table.by_name[name]


def varied(fit: Fit, given: Mapping[str, Floats | float]) -> Table:
    """Rows with the `given` stored values, and the other predictors at typical ones."""
    others = (name for name in fit.sample.model.predictors if name not in given)
    values = {**given, **{name: typical_value(fit, name) for name in others}}
    arrays = np.broadcast_arrays(*map(np.atleast_1d, values.values()))
    return Table(
        tuple(
            replace(typed_as(fit, name), values=array, unreadable={})
            for name, array in zip(values, arrays, strict=True)
        )
    )


def fitted_range(fit: Fit, name: str) -> tuple[float, float]:
    extent = _extent(fit, name)
    return extent.low, extent.high


def extrapolates(fit: Fit, table: Table) -> list[bool]:
    """For each row, whether some predictor lies outside the range that was fitted."""
    outside = np.zeros(len(table), bool)
    for name in fit.sample.model.predictors:
        if (column := table.by_name[name]).kind is not Kind.TEXT:
            low, high = fitted_range(fit, name)
            outside |= (column.values < low) | (column.values > high)
    return list(map(bool, outside))


def continuous_predictors(fit: Fit) -> list[str]:
    """Those that a curve can be drawn along."""
    sample = fit.sample
    return [
        name
        for name in sample.model.predictors
        if sample.table.by_name[name].kind is not Kind.TEXT and not sample.category_of(name)
    ]
