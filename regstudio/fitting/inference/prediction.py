"""The fit at any rows, with intervals for the mean and for a new measurement."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regstudio.compute.arrays import Floats, Mask
from regstudio.compute.order import Extent, extent_of
from regstudio.compute.quiet import quietly
from regstudio.data.table import Column, Kind, Table
from regstudio.expressions.tree import names
from regstudio.feedback.digits import short
from regstudio.feedback.errors import InputError
from regstudio.feedback.wording import listed, suggestion
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.estimability import undetermined_rows
from regstudio.fitting.inference.new_rows import like
from regstudio.fitting.model.frame import ModelFrame
from regstudio.fitting.objective.objective import PredictionBasis
from regstudio.models.families.family import Confidence
from regstudio.models.left_sides.registry import left_side_of

INTERVAL_COLUMNS = ("ci_low", "ci_high", "pi_low", "pi_high")


@dataclass(frozen=True, eq=False)
class Prediction:
    """A fit at some rows. A value is NaN where the row is incomplete or the model undefined."""

    source: Fit
    basis: PredictionBasis
    gaps: Floats
    """An offset for each row: NaN if the row has no value, and otherwise 0."""
    weights: Floats
    """The weight of a new measurement at each row, or NaN where the rows do not give it."""
    is_undetermined: Mask
    """Whether the mean at each row is only one of many that the data allow equally."""

    def at(self, position: float) -> Floats:
        """Return the mean at a position along the fit's trace."""
        return self._mean(self.score_at(position))

    def score_at(self, position: float) -> Floats:
        """Return the right side, before the link, at a position along the fit's trace."""
        return self._score(self.source.point_at(position))

    def given(self, theta: Floats) -> Floats:
        """Return the mean at any θ."""
        return self._mean(self._score(self.source.loss.point_of(theta)))

    @cached_property
    def at_minimum(self) -> Floats:
        """The mean at the fit's best point."""
        return self._mean(self.basis.at_minimum + self.gaps)

    @property
    def fit(self) -> Floats:
        """The mean at the fit's last step."""
        return self.at(self.source.trace.last)

    @quietly
    def columns(self) -> dict[str, Floats]:
        """Return the mean, its confidence interval, and the interval for a new measurement.

        A likelihood predicts nothing where its mean is impossible, such as a negative count.
        No fit does so where the data do not determine it.
        """
        source = self.source
        score = np.where(self.is_undetermined, np.nan, self.score_at(source.trace.last))
        mean = self._mean(score)
        ends = np.full((4, len(score)), np.nan)
        if uncertainty := source.uncertainty:
            errors = np.sqrt(((self.basis.jacobian @ uncertainty.inner_root) ** 2).sum(axis=1))
            # The interval is made before the link, so it stays within the link's span.
            low, high = source.link.interval(score, uncertainty.critical * errors)
            confidence = Confidence(low, high, uncertainty.level, uncertainty.df)
            scores = {"mean": mean, **source.noise}
            new = source.family.prediction_interval(scores, self.weights, confidence)
            ends = np.array([low, high, *new])
        if source.model.by_likelihood:
            least, greatest = source.family.mean_range
            is_impossible = (mean < least) | (mean > greatest)
            mean = np.where(is_impossible, np.nan, mean)
            ends[:, is_impossible] = np.nan
        return {"fit": mean, **dict(zip(INTERVAL_COLUMNS, ends, strict=True))}

    @quietly
    def _score(self, point: Floats) -> Floats:
        return self.basis.at_point(point) + self.gaps

    @quietly
    def _mean(self, score: Floats) -> Floats:
        return self.source.link.inverse(score)


@quietly
def predict(fit: Fit, table: Table) -> Prediction:
    """Return the fit at the rows of a table, whose predictors are of the kinds that were fitted."""
    frame = fit.frame
    scope = frame.scope_for(table)
    has_columns = set(frame.weighting_columns) <= set(table.by_name)
    weights = scope.repeat(1 if has_columns else np.nan)
    basis = fit.objective.prediction_basis(scope, fit.best)
    if frame.weighting and has_columns:
        weights = frame.weighting.weights_at(scope, fit.link.inverse(basis.at_minimum))
    if frame.spread and has_columns:
        fitted = fit.link.inverse(basis.at_minimum)
        noise = fit.best_theta[fit.parameters.is_noise]
        weights = weights * frame.spread.over(scope).precisions(fitted, noise)

    lacking = ~np.isfinite(basis.at_minimum) | cannot_be_predicted(frame, table)
    gaps = np.where(lacking, np.nan, 0.0)
    return Prediction(fit, basis, gaps, weights, undetermined_rows(fit, table))


def cannot_be_predicted(frame: ModelFrame, table: Table) -> Mask:
    """Return the rows of a table that lack a predictor, or have a level that the frame lacks."""
    lacking = np.zeros(len(table), bool)
    for name in frame.statement.predictors:
        lacking |= table.by_name[name].missing
    for category, codes in frame.absent_levels.items():
        lacking |= np.isin(category.codes(frame.scope_for(table)), codes)
    return lacking


def check_predicts(fit: Fit) -> None:
    """Refuse a fit that has no mean or class to predict."""
    if not fit.family.is_regression:
        raise InputError("A distribution or a typed likelihood has no response to predict.")


def conformed(fit: Fit, table: Table) -> Table:
    """Return a user's new rows, with the column names and kinds of the fitted rows."""
    check_predicts(fit)
    frame = fit.frame
    offered = {name.casefold() for name in table.by_name}
    groups = [frame.within.groups] if frame.within else []
    needed = [*frame.statement.predictors, *(one.label for one in groups)]
    absent = [name for name in needed if name.casefold() not in offered]
    if absent:
        raise InputError(f"A prediction needs a value for {listed(absent)}.")
    used = dict.fromkeys(needed + frame.weighting_columns)
    wanted = [name for name in used if name.casefold() in offered]
    columns = tuple(_checked_like(frame.table.by_name[name], table.find(name)) for name in wanted)
    result = Table(columns or table.columns)
    for category in [*frame.categories, *groups]:
        unknown = np.flatnonzero(category.codes(frame.scope_for(result)) < 0)
        if unknown.size:
            column = result.by_name.get(category.label)
            level = column.cell(int(unknown[0])) if column else "this"
            hint = suggestion(level, category.levels, "levels")
            raise InputError(f"The fit has no row where {category.label} is {level}. {hint}")
    return result


def _checked_like(fitted: Column, new: Column) -> Column:
    """Return a new column with the name and the kind of the fitted one, or refuse a cell of it."""
    new = like(fitted, new)
    if new.unreadable:
        text = next(iter(new.unreadable.values()))
        raise InputError(f"{fitted.name} needs a {fitted.kind}, not {text}.")
    return new


def typical_value(fit: Fit, name: str) -> float:
    """Return a category's reference level, or the mean of any other column."""
    column = fit.frame.table.by_name[name]
    if category := fit.frame.category_of(name):
        return float(column.values[fit.frame.rows[np.argmin(fit.frame.categories[category])]])
    extent = _extent(fit, name)
    return extent.low if column.kind is Kind.TEXT else extent.total / len(fit.frame)


def _extent(fit: Fit, name: str) -> Extent:
    column = fit.frame.table.by_name[name]
    rows = fit.frame.rows
    if len(rows) == len(column.values) and not fit.frame.is_summarized:
        return column.extent
    return extent_of(lambda block: column.values[rows[block]], len(rows))


def typical_text(fit: Fit, name: str) -> str:
    """Return a column's typical value as text."""
    column = fit.frame.table.by_name[name]
    value = typical_value(fit, name)
    return short(value, 4) if column.kind is Kind.NUMBER else column.show(round(value))


def is_measured_whole(fit: Fit) -> bool:
    """Say whether no one column holds the response, as of k/n or of an interval."""
    return fit.frame.has_trials or left_side_of(fit.frame.response.shown).form is not None


def measured_name(fit: Fit) -> str:
    """Return the name under which a measured response is given: its column's, or its own."""
    frame = fit.frame
    return frame.response.label if is_measured_whole(fit) else frame.statement.columns[0]


def given_names(fit: Fit) -> list[str]:
    """Return the names that a prediction, or a reading of X from Y, can take values of."""
    frame = fit.frame
    if frame.has_trials:
        return [measured_name(fit), *frame.statement.predictors]
    own = [measured_name(fit)] if is_measured_whole(fit) else names(frame.response.shown)
    used = [*own, *frame.statement.predictors, *frame.weighting_columns]
    return list(dict.fromkeys(used))


def typed_as(fit: Fit, name: str) -> Column:
    """Return the column that a given value belongs to. A binary response takes a probability."""
    frame = fit.frame
    is_a_class = frame.event and name in names(frame.statement.response)
    if is_a_class or (is_measured_whole(fit) and name == measured_name(fit)):
        return Column(name, np.empty(0))
    return fit.frame.table.by_name[name]


def varied(fit: Fit, given: Mapping[str, Floats | float]) -> Table:
    """Return rows with the `given` stored values, and the other predictors at typical ones."""
    others = (name for name in fit.frame.statement.predictors if name not in given)
    values = {**given, **{name: typical_value(fit, name) for name in others}}
    arrays = np.broadcast_arrays(*map(np.atleast_1d, values.values()))
    return Table(
        tuple(
            replace(typed_as(fit, name), values=array, unreadable={})
            for name, array in zip(values, arrays, strict=True)
        )
    )


def fitted_range(fit: Fit, name: str) -> tuple[float, float]:
    """Return the lowest and the highest value of a column in the fitted rows."""
    extent = _extent(fit, name)
    return extent.low, extent.high


def extrapolates(fit: Fit, table: Table) -> list[bool]:
    """Say for each row whether some predictor lies outside the range that was fitted."""
    outside = np.zeros(len(table), bool)
    for name in fit.frame.statement.predictors:
        column = table.by_name[name]
        if column.kind is not Kind.TEXT:
            low, high = fitted_range(fit, name)
            outside |= (column.values < low) | (column.values > high)
    return list(map(bool, outside))


def continuous_predictors(fit: Fit) -> list[str]:
    """Return the names of the predictors that a curve can be drawn along."""
    return continuous_columns(fit.frame)


def continuous_columns(frame: ModelFrame) -> list[str]:
    """Return the names of a frame's predictors that are neither text nor a category."""
    categories = {category.label for category in frame.categories}
    return [
        name
        for name in frame.statement.predictors
        if frame.table.by_name[name].kind is not Kind.TEXT and name not in categories
    ]
