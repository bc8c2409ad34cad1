"""The rows that a plot shows as points."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regstudio.charts.chart import Axis, Layer, limits_of
from regstudio.charts.density_source import MAX_POINTS, Coordinate, DensitySource, Values, marks
from regstudio.charts.options import COLUMN, OFF, ON, Option
from regstudio.charts.palette import Color
from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.order import distinct
from regstudio.compute.passes import blocks, mapped
from regstudio.data.table import Column, Kind, Table
from regstudio.expressions.evaluate import numbers
from regstudio.expressions.tree import Name
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.prediction import Prediction, continuous_predictors, predict
from regstudio.models.equation import Equation

MAX_OUTLIERS, MAX_CATEGORIES = 110, 10_000
FAINT = 0.25
MAX_SERIES = 8
MAX_GROUPS_DRAWN = 24
OUTLYING = 8
"""Times the median residual: over 5 SD. Adding milder extremes would draw a false second band."""
FITTED, ROW_ORDER = "fitted", "row"

Placer = Callable[[Indices], Floats]


@dataclass(frozen=True, eq=False)
class PlotData:
    """Fitted rows first, then excluded ones, which are drawn hollow."""

    fit: Fit
    places: Indices
    """Of the fitted rows, within the sample."""
    excluded: Indices

    @classmethod
    def drawable(cls, fit: Fit, most: int = MAX_POINTS) -> "PlotData":
        """Of a large sample, a random part, together with the outliers that it would miss."""
        count, excluded = len(fit.sample), fit.sample.excluded_rows
        excluded = excluded[:: len(excluded) // most + 1]
        if count <= most:
            return cls(fit, np.arange(count), excluded)
        chosen = np.random.default_rng(0).choice(count, most - 2 * MAX_OUTLIERS, replace=False)
        return cls(fit, np.union1d(chosen, _extremes(fit)), excluded)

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

    @cached_property
    def by_class(self) -> "Grouping":
        """For a binary response."""
        sample = self.fit.sample
        members = [np.flatnonzero(self.observed == value) for value in (0, 1)]
        colors: tuple[Color, ...] = ("data", "path")
        legend = tuple(zip(sample.classes or (), colors, strict=True))
        return Grouping(self, None, np.arange(2.0), members, legend)

    def of_fitted(self, values: Values) -> Floats:
        """For the points, values that only the fitted rows have."""

        def of(block: slice) -> Floats:
            first, end, _ = block.indices(len(self.fit.sample))
            return values(block)[
                self.places[slice(*self.places.searchsorted([first, end]))] - first
            ]

        parts = mapped(of, blocks(len(self.fit.sample), self.fit.tangent.width))
        return np.concatenate([*parts, np.full(len(self.excluded), np.nan)])

    def is_categorical(self, name: str) -> bool:
        is_text = self.fit.sample.table.by_name[name].kind is Kind.TEXT
        in_model = name in self.fit.sample.model.predictors
        return is_text or (in_model and name not in continuous_predictors(self.fit))

    def levels(self, name: str, fitted_only: bool = True) -> Floats:
        """The distinct stored values of a column."""
        sample = self.fit.sample
        stored = sample.table.by_name[name].values
        if sample.within and not fitted_only:  # all groups stand along the same axis
            return sample.table.by_name[name].distinct
        values = distinct(lambda block: stored[sample.rows[block]], len(sample))
        others = stored[self.excluded[: 0 if fitted_only else None]]
        return np.union1d(values, others[~np.isnan(others)])

    def along(self, choice: str, log: bool = False) -> tuple[Placer, Axis]:
        """Where rows of the table lie along a column or the row order. Categories are jittered."""
        if choice == ROW_ORDER:
            ends = _numbered(np.append(self.rows, self.fit.sample.rows[[0, -1]]))
            return _numbered, Axis("Row", limits_of(ends, log=log), log)
        column = self.fit.sample.table.by_name[choice.removeprefix(COLUMN)]
        if self.is_categorical(column.name):
            levels = self.levels(column.name, fitted_only=False)

            def place(rows: Indices) -> Floats:
                values = column.values[rows]
                return np.asarray(np.searchsorted(levels, values) + 0.3 * jitter(rows) + 0 * values)

            labels = tuple(map(column.show, levels[:MAX_CATEGORIES]))
            return place, Axis(column.name, (-0.6, len(levels) - 0.4), categories=labels)
        rows = self.fit.sample.rows
        extremes = mapped(lambda block: _ends(column.values[rows[block]]), blocks(len(rows)))
        values, log = (
            np.concatenate([column.values[self.rows], *extremes]),
            log and column.kind is Kind.NUMBER,
        )
        has_control = log and (values == 0).any() and (values > 0).any() and not (values < 0).any()
        zero_at = float(values[values > 0].min()) / 10 if has_control else 0.0
        limits = limits_of(values, np.array([zero_at] * bool(zero_at)), log=log)
        return column.values.__getitem__, Axis(
            label_of(column), limits, log, column.kind, zero_at=zero_at
        )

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

    def grouping(self, other_than: str, most_groups: int = MAX_GROUPS_DRAWN) -> "Grouping":
        """By the model's first category that has few enough levels to tell apart by color."""
        sharing = self.fit.sample.sharing
        first = [(sharing.groups.label, most_groups)] if sharing else []
        for name, most in first + [(name, MAX_SERIES) for name in self.fit.sample.model.predictors]:
            is_candidate = name != other_than and self.is_categorical(name)
            if is_candidate and len(levels := self.levels(name)) <= most:
                column = self.fit.sample.table.by_name[name]
                members = [np.flatnonzero(column.values[self.rows] == level) for level in levels]
                legend = tuple((column.show(level), n) for n, level in enumerate(levels))
                return Grouping(self, column, levels, members, legend)
        return Grouping(self, None, np.zeros(1), [np.arange(len(self.rows))])


@dataclass(frozen=True, eq=False)
class Grouping:
    plot_data: PlotData
    column: Column | None
    levels: Floats
    members: list[Indices]
    legend: tuple[tuple[str, Color], ...] = ()

    def color(self, group: int, alone: Color) -> Color:
        return self.legend[group][1] if self.legend else alone

    def codes(self, block: slice) -> Indices:
        """The group of each row in a block of the sample."""
        sample = self.plot_data.fit.sample
        if self.column is None:
            return (sample.y[block] if self.legend else np.zeros(len(sample.rows[block]))).astype(
                np.intp
            )
        return np.searchsorted(self.levels, self.column.values[sample.rows[block]])

    def points(self, x: Floats, y: Floats, faint: bool = False) -> list[Layer]:
        rows, count = self.plot_data.rows, len(self.plot_data.places)
        layers: list[Layer] = []
        for group, members in enumerate(self.members):
            part = members[members < count]
            one = marks(x[part], y[part], self.color(group, "data"), rows[part], count)
            layers.append(
                replace(
                    one,
                    opacity=FAINT if faint else one.opacity,
                    is_subsample=bool(self.plot_data.caption),
                )
            )
        return [
            *layers,
            replace(
                marks(x[count:], y[count:], "guide", rows[count:], count), hollow=True, opacity=1
            ),
        ]

    def density_sources(
        self, x: Coordinate, y: Coordinate, moves: bool, faint: bool = False
    ) -> list[DensitySource]:
        """All the rows, if `points` draws only some."""
        colors = tuple(self.color(group, "data") for group in range(len(self.levels)))
        density_source = DensitySource(
            self.plot_data.fit.sample.rows, x, y, moves, colors, self.codes if self.legend else None
        )
        return [replace(density_source, opacity=FAINT) if faint else density_source] * bool(
            self.plot_data.caption
        )


def jitter(rows: Indices) -> Floats:
    """From −0.5 to 0.5, and always the same for a row."""
    return np.asarray(rows * 0.6180339887 % 1 - 0.5)


def _numbered(rows: Indices) -> Floats:
    return (rows + 1).astype(np.float64)


def _ends(values: Floats) -> Floats:
    """The least, the least above 0, and the greatest."""
    return np.array(
        [
            np.fmin.reduce(values),
            values.min(initial=np.inf, where=values > 0),
            np.fmax.reduce(values),
        ]
    )


def _extremes(fit: Fit) -> Indices:
    """The places of the largest residuals, and of the ends of the first columns."""
    sample, residuals = fit.sample, fit.tangent.residuals
    columns = [sample.table.by_name[name].values for name in sample.model.columns[:10]]
    ordinary = OUTLYING * np.median(np.abs(residuals[:: len(sample) // MAX_POINTS + 1]))

    def of(block: slice) -> Indices:
        sizes, rows = np.abs(residuals[block]), sample.rows[block]
        large = np.flatnonzero(sizes > ordinary)
        ends = [
            pick(values)
            for values in (sizes, *(c[rows] for c in columns))
            for pick in (np.argmin, np.argmax)
        ]
        return np.append(large[np.argsort(sizes[large])[-MAX_OUTLIERS:]], ends) + (block.start or 0)

    places = np.concatenate(mapped(of, blocks(len(sample))))
    sizes = np.abs(residuals[places])
    worst = np.argsort(sizes)[-MAX_OUTLIERS:]
    ends = [pick(c[sample.rows[places]]) for c in columns for pick in (np.argmin, np.argmax)]
    return np.asarray(
        places[
            np.concatenate([worst[sizes[worst] > ordinary], worst[-1:], np.array(ends, np.intp)])
        ]
    )


def label_of(column: Column) -> str:
    return f"{column.name} ({column.unit})" if column.unit else column.name


def off_log_axes(x: Floats, y: Floats, x_axis: Axis, y_axis: Axis) -> str:
    hidden = np.count_nonzero(
        (x_axis.log & (x <= 0) & (not x_axis.zero_at)) | (y_axis.log & (y <= 0))
    )
    return f"{hidden:,} at or below 0 not drawn" if hidden else ""
