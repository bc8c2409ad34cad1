"""The rows that a plot shows as points."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from regstudio.charts.chart import Axis, Color, Layer, Points, limits_of
from regstudio.charts.options import COLUMN, OFF, ON, Option
from regstudio.data.table import Column, Floats, Indices, Kind, Mask, Table
from regstudio.expressions.evaluate import numbers
from regstudio.expressions.tree import Name
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.prediction import Prediction, continuous_predictors, predict
from regstudio.models.equation import Equation

MOST_POINTS = 4000
MOST_SERIES = 8
MOST_GROUPS_DRAWN = 24
OUTLYING = 8
"""Times the median residual: over 5 SD. Adding milder extremes would draw a false second band."""
FITTED, ROW_ORDER = "fitted", "row"


@dataclass(frozen=True, eq=False)
class Dots:
    """Fitted rows first, then excluded ones, which are drawn hollow."""

    fit: Fit
    places: Indices
    """Of the fitted rows, within the sample."""
    excluded: Indices

    @classmethod
    def every(cls, fit: Fit) -> "Dots":
        return cls(fit, np.arange(len(fit.sample)), fit.sample.excluded_rows)

    @classmethod
    def drawable(cls, fit: Fit, most: int = MOST_POINTS) -> "Dots":
        """Of a large sample, a random part, together with the outliers that it would miss."""
        count, excluded = len(fit.sample), fit.sample.excluded_rows
        excluded = excluded[:: len(excluded) // most + 1]
        if count <= most:
            return cls(fit, np.arange(count), excluded)
        parts = [np.random.default_rng(0).choice(count, most - 220, replace=False)]
        sizes = np.abs(fit.tangent.residuals)
        largest = np.argpartition(sizes, -200)[-200:]
        parts.append(largest[sizes[largest] > OUTLYING * np.median(sizes[parts[0]])])
        for name in fit.sample.model.columns[:10]:
            values = fit.sample.table.by_name[name].values[fit.sample.rows]
            parts.append(np.array([values.argmin(), values.argmax()]))
        return cls(fit, np.unique(np.concatenate(parts)), excluded)

    @cached_property
    def rows(self) -> Indices:
        return np.concatenate([self.fit.sample.rows[self.places], self.excluded])

    @cached_property
    def _table(self) -> Table:
        sample = self.fit.sample
        return Table(tuple(sample.table.by_name[name].take(self.rows) for name in sample.columns))

    @cached_property
    def observed(self) -> Floats:
        return numbers(self.fit.sample.response.node, self.fit.sample.scope_for(self._table))

    @cached_property
    def prediction(self) -> Prediction:
        return predict(self.fit, self._table)

    @property
    def caption(self) -> str:
        shown, count = len(self.places), len(self.fit.sample)
        return f"{shown:,} of {count:,} rows drawn; all are fitted" if shown < count else ""

    @property
    def response_label(self) -> str:
        sample = self.fit.sample
        if sample.classes:
            return sample.outcome
        if isinstance(sample.response.shown, Name):
            column = sample.table.by_name[sample.response.shown.name]
            return f"{column.name} ({column.timescale})" if column.timescale else label_of(column)
        return sample.response.label

    def by_class(self, x: Floats, y: Floats) -> tuple[list[Layer], tuple[tuple[str, Color], ...]]:
        """The points of a binary response, colored by their class, and the legend."""
        assert self.fit.sample.classes
        members = [np.flatnonzero(self.observed == value) for value in (0, 1)]
        colors: tuple[Color, ...] = ("data", "path")
        layers = Grouping(self, None, np.arange(2.0), members, colors).points(x, y)
        return layers, tuple(zip(self.fit.sample.classes, colors, strict=True))

    def jitter(self) -> Floats:
        """From −0.5 to 0.5, and always the same for a row."""
        return np.asarray(self.rows * 0.6180339887 % 1 - 0.5)

    def of_fitted(self, values: Floats) -> Floats:
        """For the points, values that only the fitted rows have."""
        return np.append(values[self.places], np.full(len(self.excluded), np.nan))

    def is_categorical(self, name: str) -> bool:
        is_text = self.fit.sample.table.by_name[name].kind is Kind.TEXT
        in_model = name in self.fit.sample.model.predictors
        return is_text or (in_model and name not in continuous_predictors(self.fit))

    def levels(self, name: str, fitted_only: bool = True) -> Floats:
        """The distinct stored values of a column."""
        sample = self.fit.sample
        rows = sample.rows if fitted_only else np.concatenate([sample.rows, self.excluded])
        if sample.within and not fitted_only:  # all groups stand along the same axis
            rows = np.arange(len(sample.table))
        values = np.unique(sample.table.by_name[name].values[rows])
        return np.asarray(values[~np.isnan(values)])

    def along(self, choice: str, log: bool = False) -> tuple[Floats, Axis]:
        """Where the points lie along a column or the row order. Categories are jittered."""
        if choice == ROW_ORDER:
            numbered = (self.rows + 1).astype(np.float64)
            return numbered, Axis("Row", limits_of(numbered, log=log), log)
        column = self.fit.sample.table.by_name[choice.removeprefix(COLUMN)]
        values = column.values[self.rows]
        if not self.is_categorical(column.name):
            log = log and column.kind is Kind.NUMBER
            has_control = (
                log and (values == 0).any() and (values > 0).any() and not (values < 0).any()
            )
            zero_at = float(values[values > 0].min()) / 10 if has_control else 0.0
            limits = limits_of(values, np.array([zero_at] * bool(zero_at)), log=log)
            return values, Axis(label_of(column), limits, log, column.kind, zero_at=zero_at)
        levels = self.levels(column.name, fitted_only=False)
        jitter = 0.3 * self.jitter()
        places = np.where(np.isnan(values), np.nan, np.searchsorted(levels, values) + jitter)
        labels = tuple(map(column.show, levels))
        return places, Axis(column.name, (-0.6, len(levels) - 0.4), categories=labels)

    @cached_property
    def natural_x(self) -> str:
        """The one predictor that shows the whole model, with a curve for each group, if any."""
        predictors = self.fit.sample.model.predictors
        if not predictors:
            return ROW_ORDER
        first = (continuous_predictors(self.fit) or predictors)[0]
        shown = 1 + (self.grouping(first).column is not None)
        return COLUMN + first if len(predictors) == shown else FITTED

    @property
    def log_x(self) -> Option:
        """On at first for the library curves that are usually drawn so."""
        model = self.fit.sample.model
        usual = isinstance(model, Equation) and any(p.curve.log_x for p in model.components)
        return Option("log_x", "Log X axis", ON if usual else OFF)

    @cached_property
    def usual_grouping(self) -> "Grouping":
        """That of the fit plot as it first appears, so that a color means one thing throughout."""
        return self.grouping(self.natural_x.partition(COLUMN)[2])

    def grouping(self, other_than: str, most_groups: int = MOST_GROUPS_DRAWN) -> "Grouping":
        """By the model's first category that has few enough levels to tell apart by color."""
        sharing = self.fit.sample.sharing
        first = [(sharing.groups.label, most_groups)] if sharing else []
        for name, most in first + [
            (name, MOST_SERIES) for name in self.fit.sample.model.predictors
        ]:
            is_candidate = name != other_than and self.is_categorical(name)
            if is_candidate and len(levels := self.levels(name)) <= most:
                column = self.fit.sample.table.by_name[name]
                members = [np.flatnonzero(column.values[self.rows] == level) for level in levels]
                return Grouping(self, column, levels, members)
        return Grouping(self, None, np.zeros(1), [np.arange(len(self.rows))])


@dataclass(frozen=True, eq=False)
class Grouping:
    dots: Dots
    column: Column | None
    levels: Floats
    members: list[Indices]
    colors: tuple[Color, ...] = ()

    def color(self, group: int, alone: Color) -> Color:
        return self.colors[group] if self.colors else group if self.column else alone

    @property
    def legend(self) -> tuple[tuple[str, Color], ...]:
        column = self.column
        return tuple((column.show(v), n) for n, v in enumerate(self.levels)) if column else ()

    def fitted_members(self, group: int) -> Mask:
        """Over the whole sample, also the rows that are not drawn."""
        rows = self.dots.fit.sample.rows
        if self.column is None:
            return np.ones(len(rows), bool)
        return np.asarray(self.column.values[rows] == self.levels[group])

    def points(self, x: Floats, y: Floats, faint: bool = False) -> list[Layer]:
        rows, count = self.dots.rows, len(self.dots.places)
        crowding = float(np.interp(np.log10(count), [1.3, 3.5], [0, 1]))
        size = 1.15 - 0.65 * crowding
        opacity = 0.25 if faint else 0.85 - 0.4 * crowding
        layers: list[Layer] = []
        for group, members in enumerate(self.members):
            part = members[members < count]
            color = self.color(group, "data")
            layers.append(Points(x[part], y[part], color, rows[part], size=size, opacity=opacity))
        return [*layers, Points(x[count:], y[count:], "guide", rows[count:], True, size)]


def label_of(column: Column) -> str:
    return f"{column.name} ({column.unit})" if column.unit else column.name


def captioned(*parts: str) -> str:
    return " · ".join(filter(None, parts))


def off_log_axes(x: Floats, y: Floats, x_axis: Axis, y_axis: Axis) -> str:
    hidden = np.count_nonzero(
        (x_axis.log & (x <= 0) & (not x_axis.zero_at)) | (y_axis.log & (y <= 0))
    )
    return f"{hidden:,} at or below 0 not drawn" if hidden else ""
