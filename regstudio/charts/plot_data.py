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
from regstudio.feedback.wording import counted
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.prediction import Prediction, continuous_predictors, predict

MAX_OUTLIERS = 110
"""The greatest number of large residuals that are added to a random subsample."""
MAX_CATEGORIES = 10_000
FAINT = 0.25
"""The opacity of points that lie behind the means of their replicates."""
MAX_SERIES = 8
"""The greatest number of levels for which a categorical predictor colors the points."""
MAX_GROUPS_DRAWN = 24
MAX_MOVABLE_ROWS = 2000
"""The most rows in a table whose points can be dragged. In a denser plot every drag selects."""
OUTLYING = 8
"""The multiple of the median absolute residual that makes an outlier: over 5 SD.

Adding milder extremes to a subsample would draw a false second band.
"""
FITTED = "fitted"
ROW_ORDER = "row"

Placer = Callable[[Indices], Floats]
"""A function from row numbers of the table to places along an axis."""


@dataclass(frozen=True, eq=False)
class PlotData:
    """The rows that a fit's plots draw: fitted rows first, then excluded ones, drawn hollow."""

    fit: Fit
    places: Indices
    """The indices within the sample of the fitted rows that are drawn."""
    excluded: Indices
    """The row numbers in the table of the excluded rows that are drawn."""

    @classmethod
    def drawable(cls, fit: Fit, most: int = MAX_POINTS) -> "PlotData":
        """Choose the rows to draw: all, or a random part with the outliers that it would miss."""
        count = len(fit.frame)
        excluded = fit.frame.excluded_rows
        excluded = excluded[:: len(excluded) // most + 1]
        if count <= most:
            return cls(fit, np.arange(count), excluded)
        chosen = np.random.default_rng(0).choice(count, most - 2 * MAX_OUTLIERS, replace=False)
        return cls(fit, np.union1d(chosen, _extremes(fit)), excluded)

    @cached_property
    def rows(self) -> Indices:
        """The row numbers in the table of all the drawn rows."""
        return np.concatenate([self.fit.frame.rows[self.places], self.excluded])

    @cached_property
    def table(self) -> Table:
        """The drawn rows, with the columns that the fit uses."""
        frame = self.fit.frame
        return Table(tuple(frame.table.by_name[name].take(self.rows) for name in frame.columns))

    @cached_property
    def observed(self) -> Floats:
        """The response at each drawn row."""
        return numbers(self.fit.frame.response.node, self.fit.frame.scope_for(self.table))

    @cached_property
    def prediction(self) -> Prediction:
        """The model's prediction at the drawn rows."""
        return predict(self.fit, self.table)

    @property
    def caption(self) -> str:
        """The remark on how many rows are drawn, which is empty when all of them are."""
        shown = len(self.places)
        count = len(self.fit.frame)
        return f"{shown:,} of {count:,} rows drawn; all are fitted" if shown < count else ""

    @property
    def response_label(self) -> str:
        """The axis label of the response, with its unit if it has one."""
        frame = self.fit.frame
        if frame.classes:
            return frame.outcome
        if isinstance(frame.response.shown, Name):
            column = frame.table.by_name[frame.response.shown.name]
            return f"{column.name} ({column.timescale})" if column.timescale else label_of(column)
        return frame.response.label

    @property
    def response_column(self) -> str:
        """The column that holds the response as it is drawn, or "" if it is a class or computed."""
        frame = self.fit.frame
        shown = frame.response.shown
        return shown.name if isinstance(shown, Name) and not frame.classes else ""

    def movable(self, across: str, up: str) -> tuple[str, str] | None:
        """Return the names of those of a plot's two columns that dragging a point can change.

        The name of one that cannot be changed is left empty. With neither, this returns None.
        """
        table = self.fit.frame.table

        def if_editable(name: str) -> str:
            column = table.by_name.get(name)
            is_plain = column and column.kind is Kind.NUMBER and not column.formula
            return name if is_plain and not self.is_categorical(name) else ""

        names = (if_editable(across), if_editable(up))
        return names if any(names) and len(table) <= MAX_MOVABLE_ROWS else None

    @cached_property
    def by_class(self) -> "Grouping":
        """The drawn rows, grouped by the class of a binary response."""
        frame = self.fit.frame
        members = [np.flatnonzero(self.observed == value) for value in (0, 1)]
        colors: tuple[Color, ...] = ("data", "path")
        legend = tuple(zip(frame.classes or (), colors, strict=True))
        return Grouping(self, None, np.arange(2.0), members, legend)

    def of_fitted(self, values: Values) -> Floats:
        """Evaluate, at the drawn rows, values that only fitted rows have. Excluded rows get NaN."""

        def of(block: slice) -> Floats:
            first, end, _ = block.indices(len(self.fit.frame))
            start, stop = self.places.searchsorted([first, end])
            return values(block)[self.places[start:stop] - first]

        parts = mapped(of, blocks(len(self.fit.frame), self.fit.linearization.width))
        return np.concatenate([*parts, np.full(len(self.excluded), np.nan)])

    def is_categorical(self, name: str) -> bool:
        """Tell whether a column is text, or a predictor that the model treats as a category."""
        is_text = self.fit.frame.table.by_name[name].kind is Kind.TEXT
        return is_text or name in self._categorical_predictors

    @cached_property
    def _categorical_predictors(self) -> set[str]:
        return {*self.fit.frame.statement.predictors} - {*continuous_predictors(self.fit)}

    def levels(self, name: str, fitted_only: bool = True) -> Floats:
        """Return the distinct stored values of a column, by default in the fitted rows only."""
        frame = self.fit.frame
        stored = frame.table.by_name[name].values
        if frame.within and not fitted_only:  # all groups stand along the same axis
            return frame.table.by_name[name].distinct
        values = distinct(lambda block: stored[frame.rows[block]], len(frame))
        others = stored[self.excluded[: 0 if fitted_only else None]]
        return np.union1d(values, others[~np.isnan(others)])

    def along(self, choice: str, log: bool = False) -> tuple[Placer, Axis]:
        """Return a function that places rows along a column or the row order, and its axis.

        Categories are jittered.
        """
        if choice == ROW_ORDER:
            ends = _numbered(np.append(self.rows, self.fit.frame.rows[[0, -1]]))
            return _numbered, Axis("Row", limits_of(ends, log=log), log)
        column = self.fit.frame.table.by_name[choice.removeprefix(COLUMN)]
        if self.is_categorical(column.name):
            levels = self.levels(column.name, fitted_only=False)

            def place(rows: Indices) -> Floats:
                values = column.values[rows]
                # Adding 0 * values keeps a missing value NaN.
                return np.asarray(np.searchsorted(levels, values) + 0.3 * jitter(rows) + 0 * values)

            labels = tuple(map(column.show, levels[:MAX_CATEGORIES]))
            return place, Axis(column.name, (-0.6, len(levels) - 0.4), categories=labels)
        rows = self.fit.frame.rows
        extremes = mapped(lambda block: _ends(column.values[rows[block]]), blocks(len(rows)))
        values = np.concatenate([column.values[self.rows], *extremes])
        log = log and column.kind is Kind.NUMBER
        has_control = log and (values == 0).any() and (values > 0).any() and not (values < 0).any()
        zero_at = float(values[values > 0].min()) / 10 if has_control else 0.0
        control = np.array([zero_at] if zero_at else [])
        limits = limits_of(values, control, log=log)
        axis = Axis(label_of(column), limits, log, column.kind, zero_at=zero_at)
        return column.values.__getitem__, axis

    @cached_property
    def natural_x(self) -> str:
        """The default choice of X axis.

        It is the one predictor that shows the whole model, with a curve for each group, if there is
        one. Otherwise it is the fitted value, or the row order for a model with no predictors.
        """
        predictors = self.fit.frame.statement.predictors
        if not predictors:
            return ROW_ORDER
        first = (continuous_predictors(self.fit) or predictors)[0]
        shown = 1 if self.grouping(first).column is None else 2
        return COLUMN + first if len(predictors) == shown else FITTED

    @property
    def log_x(self) -> Option:
        """The option of a log X axis, on by default for library curves usually drawn so."""
        model = self.fit.frame.statement
        usual = any(part.curve.log_x for part in model.components)
        return Option("log_x", "Log X axis", ON if usual and self.natural_x != FITTED else OFF)

    @cached_property
    def usual_grouping(self) -> "Grouping":
        """The grouping of the default fit plot, shared so that a color means one thing in all."""
        return self.grouping(self.natural_x.partition(COLUMN)[2])

    def grouping(self, other_than: str, most_groups: int = MAX_GROUPS_DRAWN) -> "Grouping":
        """Group the rows by the model's first category with few enough levels to tell by color.

        Groups that share parameters come first. If they are too many, the later ones are gray.
        """
        sharing = self.fit.frame.sharing
        shared_by = [sharing.groups.label] if sharing else []
        for name in [*shared_by, *self.fit.frame.statement.predictors]:
            if name == other_than or not self.is_categorical(name):
                continue
            every = self.levels(name)
            if name in shared_by or len(every) <= MAX_SERIES:
                levels = every[:most_groups]
                column = self.fit.frame.table.by_name[name]
                members = [np.flatnonzero(column.values[self.rows] == level) for level in levels]
                legend = tuple((column.show(level), n) for n, level in enumerate(levels))
                return Grouping(self, column, levels, members, legend, len(every) - len(levels))
        return Grouping(self, None, np.zeros(1), [np.arange(len(self.rows))])


@dataclass(frozen=True, eq=False)
class Grouping:
    """A division of the drawn rows into groups, each with its own color."""

    plot_data: PlotData
    column: Column | None
    levels: Floats
    members: list[Indices]
    """The indices among the drawn rows of each group's members."""
    legend: tuple[tuple[str, Color], ...] = ()
    undrawn: int = 0
    """The number of further groups, which have no color or curve of their own."""

    @property
    def remark(self) -> str:
        """What a caption has to say about the further groups."""
        return f"gray: {counted(self.undrawn, 'more group')}, with no curve" if self.undrawn else ""

    def color(self, group: int, alone: Color) -> Color:
        """Return a group's color, or `alone` if the rows are not divided."""
        return self.legend[group][1] if self.legend else alone

    def codes(self, block: slice) -> Indices:
        """Return the group of each row in a block of the sample. Further groups share one more."""
        frame = self.plot_data.fit.frame
        if self.column is not None:
            return np.searchsorted(self.levels, self.column.values[frame.rows[block]])
        if self.legend:  # grouped by the class of a binary response
            return frame.y[block].astype(np.intp)
        return np.zeros(len(frame.rows[block]), np.intp)

    def points(self, x: Floats, y: Floats, faint: bool = False) -> list[Layer]:
        """Return a layer of points for each group, and a hollow one for the excluded rows."""
        rows = self.plot_data.rows
        count = len(self.plot_data.places)
        is_subsample = bool(self.plot_data.caption)
        layers: list[Layer] = []
        groups = [(one, self.color(group, "data")) for group, one in enumerate(self.members)]
        if self.undrawn:
            groups.insert(0, (np.setdiff1d(np.arange(count), np.hstack(self.members)), "guide"))
        for members, color in groups:
            part = members[members < count]
            points = marks(x[part], y[part], color, rows[part], count)
            opacity = FAINT if faint else points.opacity
            layers.append(replace(points, opacity=opacity, is_subsample=is_subsample))
        excluded = marks(x[count:], y[count:], "guide", rows[count:], count)
        return [*layers, replace(excluded, hollow=True, opacity=1)]

    def density_sources(
        self, x: Coordinate, y: Coordinate, moves: bool, faint: bool = False
    ) -> list[DensitySource]:
        """Return a source of all the rows if `points` draws only some, and otherwise none."""
        if not self.plot_data.caption:
            return []
        colors = tuple(self.color(group, "data") for group in range(len(self.levels)))
        if self.undrawn:
            colors += ("guide",)
        codes = self.codes if self.legend else None
        source = DensitySource(self.plot_data.fit.frame.rows, x, y, moves, colors, codes)
        return [replace(source, opacity=FAINT) if faint else source]


def jitter(rows: Indices) -> Floats:
    """Return an offset from −0.5 to 0.5 for each row, always the same for that row."""
    # Multiples of the golden ratio spread evenly modulo 1.
    return np.asarray(rows * 0.6180339887 % 1 - 0.5)


def _numbered(rows: Indices) -> Floats:
    return (rows + 1).astype(np.float64)


def _ends(values: Floats) -> Floats:
    """Return the least value, the least above 0, and the greatest."""
    return np.array(
        [
            np.fmin.reduce(values),
            values.min(initial=np.inf, where=values > 0),
            np.fmax.reduce(values),
        ]
    )


def _extremes(fit: Fit) -> Indices:
    """Return the places in the sample of the largest residuals and the first columns' extremes."""
    frame = fit.frame
    residuals = fit.best_residuals
    columns = [frame.table.by_name[name].values for name in frame.statement.columns[:10]]
    ordinary = OUTLYING * np.median(np.abs(residuals[:: len(frame) // MAX_POINTS + 1]))

    def of(block: slice) -> Indices:
        sizes = np.abs(residuals[block])
        rows = frame.rows[block]
        large = np.flatnonzero(sizes > ordinary)
        largest = large[np.argsort(sizes[large])[-MAX_OUTLIERS:]]
        ends = [np.argmin(sizes), np.argmax(sizes)]
        for column in columns:
            values = column[rows]
            ends += [np.argmin(values), np.argmax(values)]
        return np.append(largest, ends) + (block.start or 0)

    places = np.concatenate(mapped(of, blocks(len(frame))))
    sizes = np.abs(residuals[places])
    worst = np.argsort(sizes)[-MAX_OUTLIERS:]
    outliers = worst[sizes[worst] > ordinary]
    ends = []
    for column in columns:
        values = column[frame.rows[places]]
        ends += [np.argmin(values), np.argmax(values)]
    chosen = np.concatenate([outliers, worst[-1:], np.array(ends, np.intp)])
    return np.asarray(places[chosen])


def label_of(column: Column) -> str:
    """Return a column's axis label: its name, with its unit if it has one."""
    return f"{column.name} ({column.unit})" if column.unit else column.name


def off_log_axes(x: Floats, y: Floats, x_axis: Axis, y_axis: Axis) -> str:
    """Say how many points a log axis cannot show, or nothing if it shows all."""
    off_x = x_axis.log & (x <= 0) & (not x_axis.zero_at)
    off_y = y_axis.log & (y <= 0)
    hidden = np.count_nonzero(off_x | off_y)
    return f"{hidden:,} at or below 0 not drawn" if hidden else ""
