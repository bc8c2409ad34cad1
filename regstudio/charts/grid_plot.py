"""A small chart for each group, and the plot that puts them in a grid.

The charts come from the groups' estimates alone, with no `Fit`, so each takes under a millisecond.
"""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from regstudio.charts.chart import (
    Axis,
    Chart,
    ChartAnimation,
    Label,
    LabelSet,
    Layer,
    Line,
    Points,
    bars,
    limits_of,
    still,
)
from regstudio.charts.far_rows import far_excluded
from regstudio.charts.grouping import FAINT
from regstudio.charts.means import mean_at_each, mean_layers, replicate_options
from regstudio.charts.options import COLUMN, OFF, ON, Choices, Option, resolve_choices
from regstudio.charts.plot_data import PlotData
from regstudio.charts.scales import to_view
from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.quiet import quietly
from regstudio.data.table import Column, Kind, Table
from regstudio.expressions.evaluate import numbers
from regstudio.feedback.digits import short
from regstudio.feedback.errors import InputError
from regstudio.fitting.groups.separate import places_by_group
from regstudio.fitting.result import FitResult
from regstudio.fitting.screening import Screening, Verdict
from regstudio.models.grouped import members_of

MAX_POINTS = 2000
"""The most points in one group's chart. Of more, every so many are drawn."""
CURVE_POINTS = 150
PAGE_SIZE = 20
"""The most groups in one picture of the grid."""
UNFINISHED = "The groups are compared once all of them have been fitted."


class GroupCharts:
    """The data and the fit of each of a result's groups, on axes that they have in common."""

    def __init__(self, result: FitResult, wanted: Choices | None = None) -> None:
        assert result.by and result.screening
        self.screening = result.screening
        self._result = result
        self._fit = result.fit
        self._frame = frame = result.whole or result.fit.frame.ungrouped
        self._members = places_by_group(frame, result.by)
        left_out = np.union1d(frame.excluded_rows, frame.outliers)
        codes = result.by.codes(frame.scope_for(frame.table))[left_out]
        self._left_out = [left_out[own] for own in members_of(codes, len(self._members))]
        lead = PlotData(self._fit, np.arange(0), np.arange(0))
        self._y_label = lead.response_label
        self.column: Column | None = None
        """The one predictor that the model is a curve of, if there is one."""
        predictors = frame.statement.predictors
        if self._fit.family.has_mean and len(predictors) == 1:
            name = predictors[0]
            self.column = None if lead.is_categorical(name) else frame.table.by_name[name]
        self._wants_log = self.column is not None and (
            lead.log_x.default == ON or _is_a_dilution_series(self.column.values[frame.rows])
        )
        self.options = replicate_options(self._fit) if self.column else []
        self._chosen = resolve_choices(self.options, wanted or {})

    def __len__(self) -> int:
        return len(self._members)

    @property
    def choices(self) -> Choices:
        """The options under which the plot of the fit has the same X axis."""
        return {"x": COLUMN + self.column.name, **self._chosen} if self.column else {}

    @quietly
    def chart(self, group: int, grid: Floats | None = None) -> Chart:
        """Return the chart of the group at this place. Its caption names it and its key value."""
        places = self._members[group]
        places = places[:: len(places) // MAX_POINTS + 1]
        if self.column:
            chart = self._along_x(group, places, grid)
        elif self._fit.family.has_mean:
            chart = self._against_fitted(group, places)
        else:
            chart = self._distribution(group, places)
        return replace(chart, caption=self.caption(group))

    def caption(self, group: int) -> str:
        """Return a group's name with its key value, and its verdict unless that is plainly ok."""
        screening = self.screening
        parts = [key_text(screening, group, screening.key)]
        if (verdict := screening.verdict_text(group)) != Verdict.OK:
            parts.append(verdict)
        return f"{screening.levels[group]}: {', '.join(filter(None, parts))}"

    @quietly
    def curve(self, group: int, grid: Floats | None = None) -> Line:
        """Return a group's curve, by default over its own x. An inactive group's is its mean."""
        assert self.column
        frame = self._frame
        places = self._members[group]
        verdict = self.screening.verdicts[group]
        x = self.column.values[frame.rows[places]]
        x = x[x > 0] if self._x_axis.log else x
        if not x.size:
            return Line(x, x)
        spacing = np.geomspace if self._x_axis.log else np.linspace
        if grid is None:
            grid = np.asarray(spacing(x.min(), x.max(), CURVE_POINTS))
        if self.screening.has_no_curve[group]:
            level = np.average(frame.y[places], weights=frame.weights[places])
            return Line(grid, np.full(len(grid), level), "guide", 1.6, dashed=True)
        scope = frame.scope_for(Table((replace(self.column, values=grid, unreadable={}),)))
        y = self._fit.link.inverse(frame.predictors[0].over(scope).values(self._theta(group)))
        if verdict is Verdict.FAILED:
            return Line(grid, y, "guide", 1.6, dashed=True)
        return Line(grid, y, "fit" if verdict is Verdict.OK else "path", 1.8, is_model=True)

    def _theta(self, group: int) -> Floats:
        """Return a group's coefficients. A redundant one is 0, and a group with no fit has NaN."""
        theta = self.screening.numbers[group, : len(self._frame.coefficient_names), 0]
        return theta if np.isnan(theta).all() else np.nan_to_num(theta)

    def _along_x(self, group: int, places: Indices, grid: Floats | None) -> Chart:
        assert self.column
        frame = self._frame
        rows = frame.rows[places]
        y = frame.y[places]
        points = Points(self.column.values[rows], y, rows=rows)
        layers: list[Layer] = [self.curve(group, grid), points]
        if (kind := self._chosen.get("replicates", OFF)) != OFF:
            every = self._members[group]
            x = self.column.values[frame.rows[every]]
            x, means, errors = mean_at_each(x, frame.y[every], frame.frequencies[every], kind)
            layers[1:] = [replace(points, opacity=FAINT), *mean_layers(x, means, errors, "data")]
            y = np.concatenate([y, means - errors, means + errors])
        if (others := self._left_out[group][:MAX_POINTS]).size:
            table = Table(tuple(frame.table.by_name[name].take(others) for name in frame.columns))
            heights = numbers(frame.response.node, frame.scope_for(table))
            layers.append(Points(self.column.values[others], heights, "guide", others, True))
            usual = np.append(self._usual_heights, y)
            is_far = far_excluded(np.append(usual, heights), len(usual))[len(usual) :]
            y = np.append(y, heights[~is_far])
        return Chart(self._x_axis, self._y_axis(y), tuple(layers))

    def _against_fitted(self, group: int, places: Indices) -> Chart:
        frame = self._frame
        score = frame.predictors[0].take(places).values(self._theta(group))
        axis = self._y_axis(frame.y[places])
        ends = np.array(axis.limits)
        points = Points(self._fit.link.inverse(score), frame.y[places], rows=frame.rows[places])
        return Chart(replace(axis, label=f"Fitted {axis.label}"), axis, (Line(ends, ends), points))

    def _distribution(self, group: int, places: Indices) -> Chart:
        """Return a histogram of a group's responses, with its density if the model is one."""
        frame = self._frame
        places = places[np.argsort(frame.y[places])]
        y = frame.y[places]
        x_axis = self._y_axis(y)
        if not y.size:
            return Chart(x_axis, Axis("Density", (0, 1)), ())
        is_whole = bool((y == np.round(y)).all()) and np.ptp(y) < 40
        bins = np.arange(y[0] - 0.5, y[-1] + 1) if is_whole else math.isqrt(len(y)) + 1
        heights, edges = np.histogram(y, bins, weights=frame.weights[places], density=True)
        layers = bars(edges, heights, "data", 0.25, 0.7)
        family = self._fit.family
        if family.distribution and not (family.is_censored or frame.weighting):
            model = self._fit.model
            theta = self._fit.path[-1]
            if self._result.whole:
                model = replace(model, frame=frame)
                theta = self.screening.numbers[group, : len(theta), 0]
            layers.append(Line(y, np.exp(model.take(places).fitted(theta)), width=1.8))
        return Chart(x_axis, Axis("Density", (0, 1.2 * heights.max())), tuple(layers))

    @cached_property
    def _x_axis(self) -> Axis:
        assert self.column
        x = self.column.values[self._frame.rows]
        is_log = (
            self._wants_log and self.column.kind is Kind.NUMBER and x.min() >= 0 and x.max() > 0
        )
        zero_at = float(x[x > 0].min()) / 10 if is_log and x.min() == 0 else 0.0
        limits = limits_of(np.where(x == 0, zero_at, x), log=bool(is_log))
        return Axis(self.column.label, limits, bool(is_log), self.column.kind, zero_at=zero_at)

    @cached_property
    def _usual_heights(self) -> Floats:
        """The range of nearly all responses. One wild value must not flatten every other group."""
        y = self._frame.y
        return np.quantile(y[:: len(y) // 100_000 + 1], [0.002, 0.998], method="nearest")

    def _y_axis(self, own: Floats) -> Axis:
        return Axis(self._y_label, limits_of(self._usual_heights, own))


def _is_a_dilution_series(x: Floats) -> bool:
    """Say whether values lie more evenly on a log axis, over at least two decades."""
    x = np.unique(x[:10_000])
    x = x[x > 0]
    return len(x) > 3 and x[-1] >= 100 * x[0] and np.median(x) < x[-1] / 8


def key_text(screening: Screening, group: int, quantity: int) -> str:
    """Write a group's value of a quantity, as in "ec50 = 0.25 µM", or nothing if it has none."""
    about = screening.quantities[quantity]
    estimate = screening.estimate(group, quantity)
    value = estimate.estimate
    if limit := screening.limit_text(group, quantity):
        return f"{about.name} {limit}"
    if math.isnan(value):
        return ""
    error = estimate.std_error
    digits = math.log10(abs(value) / error) + 1 if error > 0 and value else 0
    return f"{about.name} = {short(value, int(np.clip(digits, 3, 7)))} {about.unit}".rstrip()


def options(plot_data: PlotData) -> list[Option]:
    """Offer the pages of a grid that has more groups than one picture holds."""
    groups = plot_data.result.groups if plot_data.result else ()
    pages = {
        str(number): f"{groups[first].level} to {groups[first : first + PAGE_SIZE][-1].level}"
        for number, first in enumerate(range(0, len(groups), PAGE_SIZE), start=1)
    }
    return [Option("page", "Groups", "1", pages, prominent=True)] if len(pages) > 1 else []


def animation(plot_data: PlotData, chosen: Choices) -> ChartAnimation:
    """Draw one page of groups as a single chart, in which each has a cell of one by one."""
    if plot_data.result is None:
        raise InputError(UNFINISHED)
    charts = GroupCharts(plot_data.result)
    first = (int(chosen.get("page", 1)) - 1) * PAGE_SIZE
    shown = range(len(charts))[first : first + PAGE_SIZE]
    size = min(len(charts), PAGE_SIZE)
    across = math.ceil(math.sqrt(size))
    layers: list[Layer] = []
    names = []
    values = []
    screening = charts.screening
    key = screening.names[screening.key]
    for place, group in enumerate(shown):
        down, left = divmod(place, across)
        layers += _in_cell(charts.chart(group), left, -down - 1)
        value = key_text(screening, group, screening.key).removeprefix(key).lstrip(" =")
        value = value or screening.verdict_text(group)
        names.append(Label(left + 0.5, -down - 0.11, screening.levels[group], True, offset=(0, 0)))
        values.append(Label(left + 0.5, -down - 0.87, value, offset=(0, 0)))
    layers.append(LabelSet((*names, *values)))
    chart = charts.chart(first)
    caption = f"{chart.y.label} against {chart.x.label}, with {key}"
    if len(shown) < len(charts):
        caption += f" · groups {first + 1:,} to {shown[-1] + 1:,} of {len(charts):,}"
    x_axis = Axis("", (0, across), hidden=True)
    y_axis = Axis("", (-math.ceil(size / across), 0), hidden=True)
    return still(Chart(x_axis, y_axis, tuple(layers), caption))


def _in_cell(chart: Chart, left: float, bottom: float) -> list[Layer]:
    """Return a chart's points and lines, moved into a cell, with room above and below them."""

    def moved(across: Floats, up: Floats) -> tuple[Floats, Floats]:
        inside = np.where((across >= 0) & (across <= 1) & (up >= 0) & (up <= 1), 0, np.nan)
        return left + 0.04 + 0.92 * across + inside, bottom + 0.25 + 0.53 * up + inside

    frame = moved(np.array([0.0, 1, 1, 0, 0]), np.array([0.0, 0, 1, 1, 0]))
    layers: list[Layer] = [Line(*frame, "guide", 0.6)]
    for layer in chart.layers:
        if isinstance(layer, Points | Line):
            x, y = moved(to_view(chart.x, layer.x), to_view(chart.y, layer.y))
            placed = replace(layer, x=x, y=y)
            layers.append(replace(placed, size=0.4) if isinstance(placed, Points) else placed)
    return layers
