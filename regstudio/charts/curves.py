"""The fitted curves along one predictor: one for each group, the rest held at typical values."""

from collections.abc import Container
from dataclasses import replace
from functools import cached_property

import numpy as np

from regstudio.charts.chart import Axis, Band, Layer, Line, segments
from regstudio.charts.grouping import Grouping
from regstudio.charts.palette import Color
from regstudio.charts.placing import Placer
from regstudio.charts.plot_data import PlotData
from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.passes import blocks, mapped
from regstudio.data.table import Column, Table
from regstudio.feedback.digits import short
from regstudio.feedback.wording import listed
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.prediction import (
    Prediction,
    predict,
    typical_text,
    typical_value,
    varied,
)
from regstudio.models.predictors.compiled import CompiledExpression
from regstudio.models.predictors.equation import EquationPredictor

GRID_POINTS = 400
TRAIL_STEPS = 14
"""The greatest number of early curves left faintly behind the moving one."""
CATEGORY_WIDTH = 0.72
"""The width that the groups share at one level of a category. Levels are 1 apart."""


class Curves:
    """The fitted curves along the predictor `name`, one for each group.

    Along a category, a curve is a level bar at each level. With no `name`, it is a flat line.
    """

    def __init__(self, plot_data: PlotData, name: str, axis: Axis, grouping: Grouping) -> None:
        self.plot_data = plot_data
        self.name = name
        self.axis = axis
        self.grouping = grouping
        self._fit = plot_data.fit
        self._grids = [self._stored_grid(group) for group in range(len(grouping.levels))]
        self.tables = [*map(self._table, self._grids, grouping.levels)]
        self._faint: dict[int, list[Layer]] = {}

    @cached_property
    def _predictions(self) -> list[Prediction]:
        return [predict(self._fit, table) for table in self.tables]

    @property
    def held(self) -> str:
        """The caption that gives the values at which the other predictors are held."""
        return held_text(self._fit, (self.name, self.grouping.column and self.grouping.column.name))

    def places(self, stored: Floats, group: int) -> Floats:
        """Return the places on the axis of stored values of the predictor."""
        if not self.axis.categories:
            return stored
        return np.asarray(np.searchsorted(self._all_levels, stored) + self._offset(group))

    def dodged(self, place: Placer) -> Placer:
        """Adjust `place` so that, along a category, the groups stand side by side."""
        column = self.grouping.column
        levels = self.grouping.levels
        if not self.axis.categories or column is None:
            return place

        def moved(rows: Indices) -> Floats:
            x = place(rows)
            groups = np.minimum(np.searchsorted(levels, column.values[rows]), len(levels) - 1)
            return np.asarray(np.round(x) + (x - np.round(x)) / len(levels) + self._offset(groups))

        return moved

    def at(self, position: float, width: float = 2.2, opacity: float = 1.0) -> list[Layer]:
        """Return each group's curve at a position along the trace."""
        layers: list[Layer] = []
        for group, prediction in enumerate(self._predictions):
            x, y = self._drawn(prediction.at(position), group)
            color = self.grouping.color(group, "fit")
            layers.append(Line(x, y, color, width, opacity, is_model=opacity == 1))
        return layers

    def at_minimum(self, color: Color) -> list[Layer]:
        """Return each group's curve at the minimum, dashed."""
        return [
            Line(*self._drawn(prediction.at_minimum, group), color, 1.4, dashed=True)
            for group, prediction in enumerate(self._predictions)
        ]

    def preview_layers(self, theta: Floats) -> list[Layer]:
        """Return each group's curve at other parameters, to draw over the chart."""
        return [
            Line(*self._drawn(prediction.given(theta), group), "path", 2, 0.7)
            for group, prediction in enumerate(self._predictions)
        ]

    def components(self, position: float) -> list[Layer]:
        """Return a dashed line for each library curve in a model that is a sum of them."""
        theta = self._fit.theta_at(position)[: len(self._fit.frame.coefficient_names)]
        return [
            Line(self._grids[0], part.values(theta), number, 1.3, dashed=True, name=name)
            for number, (name, part) in enumerate(self._parts, 1)
        ]

    def trail(self, position: float) -> list[Layer]:
        """Return faint copies of the curves at the first steps, where they move the most."""
        count = trail_length(self._fit, position, TRAIL_STEPS // len(self._predictions))
        for index in range(count):
            if index not in self._faint:
                self._faint[index] = self.at(index, 1, 0.28)
        return [layer for index in range(count) for layer in self._faint[index]]

    def bands(self, of_mean: bool, of_measurements: bool) -> list[Layer]:
        """Return the confidence bands of the mean and the prediction limits, where asked for."""
        layers: list[Layer] = []
        for group, columns in enumerate(self._intervals(of_measurements)):
            color = self.grouping.color(group, "fit")
            ends = {key: self._drawn(y, group) for key, y in columns.items()}
            if of_mean:
                layers.append(Band(*ends["ci_low"], ends["ci_high"][1], color))
            if of_measurements:
                layers += [Line(*ends[key], color, dashed=True) for key in ("pi_low", "pi_high")]
        return layers

    def band_edges(self, of_mean: bool, of_measurements: bool) -> list[Floats]:
        """Return the heights of the bands that are asked for."""
        keys = []
        if of_mean:
            keys += ["ci_low", "ci_high"]
        if of_measurements:
            keys += ["pi_low", "pi_high"]
        return [columns[key] for columns in self._intervals(of_measurements) for key in keys]

    def extent(self) -> list[Floats]:
        """Return the heights of the fitted curves and their components, for the Y axis to hold."""
        ends = [
            layer.y
            for layer in self.components(self._fit.trace.last)
            if isinstance(layer, Line) and self._fit.converged
        ]
        return [*ends, *(prediction.at_minimum for prediction in self._predictions)]

    @property
    def assumed_weight(self) -> str:
        """The caption that says what weight the prediction band takes where the curve has none."""
        weighting = self._fit.frame.weighting
        if self._fit.frame.spread and not self._knows_weights:
            held = [f"{name} = {typical_text(self._fit, name)}" for name in self._off_the_curve]
            return f"prediction band for {listed(held)}"
        if weighting is None or self._knows_weights:
            return ""
        if self._response_sets_weights:
            return f"prediction band for {self.plot_data.response_column} on the curve"
        if weighting.known:
            return f"prediction band for the median σ, {short(self._median_weight**-0.5, 3)}"
        return f"prediction band for the median weight, {short(self._median_weight, 3)}"

    def _intervals(self, of_measurements: bool) -> list[dict[str, Floats]]:
        """Return each curve's intervals. Only a new measurement's needs a weight."""
        if not of_measurements or self._knows_weights:
            return self._columns
        pairs = zip(self._predictions, self.tables, strict=True)
        return [self._weighted(prediction, table).columns() for prediction, table in pairs]

    def _weighted(self, prediction: Prediction, table: Table) -> Prediction:
        """Give a curve weights: those of a response that lies on it, or else the rows' median."""
        if self._fit.frame.spread:  # it may follow the curve too, so only its columns are held
            given = {column.name: column.values for column in table.columns}
            held = {name: typical_value(self._fit, name) for name in self._off_the_curve}
            return predict(self._fit, varied(self._fit, {**given, **held}))
        if not self._response_sets_weights:
            return replace(prediction, weights=np.full(len(table), self._median_weight))
        response = Column(self.plot_data.response_column, prediction.at_minimum)
        return predict(self._fit, Table((*table.columns, response)))

    @cached_property
    def _columns(self) -> list[dict[str, Floats]]:
        return [prediction.columns() for prediction in self._predictions]

    @cached_property
    def _knows_weights(self) -> bool:
        """Whether the weights, if there are any, follow from the predictors along a curve."""
        return not self._off_the_curve

    @cached_property
    def _off_the_curve(self) -> list[str]:
        """The columns that the weights or the spread need, and that a curve has no values of."""
        frame = self._fit.frame
        needed = dict.fromkeys(frame.weighting_columns)
        return [name for name in needed if name not in frame.statement.predictors]

    @cached_property
    def _response_sets_weights(self) -> bool:
        """Whether the weights need nothing but the predictors and the response, as 1/y² does."""
        frame = self._fit.frame
        at_hand = {*frame.statement.predictors, self.plot_data.response_column}
        return set(frame.weighting_columns) <= at_hand

    @cached_property
    def _median_weight(self) -> float:
        return float(np.median(self._fit.frame.weights[self.plot_data.places]))

    @cached_property
    def _parts(self) -> list[tuple[str, EquationPredictor]]:
        """The library curves of a sum, each with its name, such as "Gaussian peak 2"."""
        frame = self._fit.frame
        is_plain = self._fit.link.is_identity and not (self.axis.categories or self.grouping.column)
        if not (frame.statement.summands and is_plain):
            return []
        scope = frame.scope_for(varied(self._fit, {self.name: self._grids[0]}))
        parts = []
        for tree in frame.statement.summands:
            component = next(one for one in frame.statement.components if one.tree == tree)
            name = f"{component.curve.title} {component.suffix}".strip()
            compiled = CompiledExpression(tree, frame.coefficient_names, scope)
            parts.append((name, EquationPredictor.of(compiled, scope)))
        return parts

    @cached_property
    def _ranges(self) -> Floats:
        """The least and the greatest value of the predictor in each group."""
        frame = self._fit.frame
        count = len(self.grouping.levels)
        stored = frame.table.by_name[self.name].values

        def of(block: slice) -> Floats:
            values = stored[frame.rows[block]]
            lows, highs = self._with_true_x(values, block)
            # The second row is negated, so that one minimum over the blocks finds both ends.
            least = np.full((2, count + 1), np.inf)  # the last is for the groups not drawn
            codes = self.grouping.codes(block)
            np.minimum.at(least[0], codes, lows)
            np.minimum.at(least[1], codes, -highs)
            return least[:, :count]

        return np.asarray(np.min(mapped(of, blocks(len(frame))), axis=0).T * [1, -1])

    def _with_true_x(self, values: Floats, block: slice) -> tuple[Floats, Floats]:
        """Return the lesser and the greater of each row's measured X and its nearest point's."""
        fit = self._fit
        errors = fit.frame.x_errors
        if errors is None or self.name not in errors.curve.columns:
            return values, values
        nearest = fit.model.take(np.arange(len(fit.frame))[block]).nearest_points(fit.best_theta)
        true_x = nearest.true_x[errors.curve.columns.index(self.name)]
        return np.fmin(values, true_x), np.fmax(values, true_x)

    @cached_property
    def _all_levels(self) -> Floats:
        return self.plot_data.levels(self.name, fitted_only=False)

    def _offset(self, group: int | Indices) -> Floats:
        return np.asarray(CATEGORY_WIDTH * ((group + 0.5) / len(self.grouping.levels) - 0.5))

    def _stored_grid(self, group: int) -> Floats:
        """Return the predictor's values along a group's curve, which spans that group's data."""
        if not self.name:
            return np.array(self.axis.limits)
        if self.axis.categories:
            return self.plot_data.levels(self.name)
        if self.plot_data.curve_grid is None:
            return self._grid_over_data(group)
        return np.union1d(self._grid_over_data(group), self.plot_data.curve_grid)

    def _grid_over_data(self, group: int) -> Floats:
        low, high = self._ranges[group]
        if low >= high:
            low = self._ranges[:, 0].min()
            high = self._ranges[:, 1].max()
        tested = self.plot_data.held_out_values(self.name)
        low = tested.min(initial=low)
        high = tested.max(initial=high)
        if self.axis.log and high > 0:
            return np.geomspace(
                max(low, self.axis.zero_at or self.axis.limits[0]), high, GRID_POINTS
            )
        even = np.linspace(low, high, GRID_POINTS)
        # log(x) and 1/x turn sharply near a small positive end
        return np.union1d(even, np.geomspace(low, high, 40)) if 0 < 20 * low < high else even

    def _table(self, grid: Floats, level: float) -> Table:
        given: dict[str, Floats | float] = {self.name or self._fit.frame.statement.columns[0]: grid}
        if self.grouping.column:
            given[self.grouping.column.name] = level
        return varied(self._fit, given)

    def _drawn(self, heights: Floats, group: int) -> tuple[Floats, Floats]:
        x = self.places(self._grids[group], group)
        if not self.axis.categories:
            return x, heights
        reach = 0.45 * CATEGORY_WIDTH / len(self.grouping.levels)
        return segments(x - reach, heights, x + reach, heights)


def trail_length(fit: Fit, position: float, most: int = TRAIL_STEPS) -> int:
    """Return the number of first steps whose curves are left behind at a position."""
    return min(int(position) + 1, fit.latest_trace.last, most)


def held_text(fit: Fit, shown: Container[object]) -> str:
    """Say at which values the predictors that a plot does not show are held."""
    names = [name for name in fit.frame.statement.predictors if name not in shown]
    values = [f"{name} = {typical_text(fit, name)}" for name in names[:3]]
    return f"At {listed(values, total=len(names))}" if names else ""
