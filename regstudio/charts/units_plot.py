"""The value of each hidden unit of a network: a curve along one predictor, or a map over two."""

import math
from collections.abc import Callable, Mapping

import numpy as np

from regstudio.charts.chart import (
    Axis,
    Chart,
    ChartAnimation,
    Heatmap,
    Label,
    LabelSet,
    Layer,
    Line,
    captioned,
    level_line,
    limits_of,
    segments,
)
from regstudio.charts.curves import held_text
from regstudio.charts.options import COLUMN, OFF, Choices, Option, column_values
from regstudio.charts.plot_data import PlotData
from regstudio.compute.arrays import Floats
from regstudio.compute.quiet import quietly
from regstudio.feedback.errors import InputError
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.prediction import continuous_predictors, fitted_range, varied

CURVE_POINTS = 200
MAP_POINTS = 32
MAX_NAMED = 9
"""The most curves that a legend names, which is as many as there are colors."""
FAINTEST = 0.2
"""A unit whose values stay below this is drawn paler, since it is all but switched off."""
TILE = 0.8
"""The share of its cell's width and height that a unit's map takes."""


def options(plot_data: PlotData) -> list[Option]:
    """Offer the predictors to draw along, and the layer if there are several."""
    fit = plot_data.fit
    assert fit.frame.network
    columns = column_values(continuous_predictors(fit))
    first, *others = columns
    offered = [Option("x", "", first, columns, prominent=len(columns) > 2)]
    if others:
        values = columns | {OFF: "nothing"}
        offered.append(Option("y", "×", others[0], values, prominent=len(columns) > 2))
    count = fit.frame.network.architecture.network.layers
    if count > 1:
        layers = {str(layer): f"Layer {layer}" for layer in range(1, count + 1)}
        offered.append(Option("layer", "", str(count), layers, prominent=True))
    return offered


def animation(plot_data: PlotData, chosen: Choices) -> ChartAnimation:
    """Animate the units of one hidden layer."""
    layer = int(chosen.get("layer", 1))
    if chosen.get("y", OFF) == OFF:
        return _curves(plot_data, chosen["x"], layer)
    if chosen["x"] == chosen["y"]:
        raise InputError("Choose two different predictors.")
    across, up = (chosen[key].removeprefix(COLUMN) for key in "xy")
    return _maps(plot_data.fit, across, up, layer)


def _units_at(
    fit: Fit, given: Mapping[str, Floats], layer: int
) -> tuple[list[str], Callable[[float], Floats]]:
    """Return a layer's names, and its values as `[unit, row]` at any position along the run."""
    assert fit.frame.network
    network = fit.frame.network.over(fit.frame.scope_for(varied(fit, given)))

    @quietly
    def values_at(position: float) -> Floats:
        return network.forward(fit.model.coefficients_in(fit.theta_at(position))).layers[layer]

    return network.architecture.units[layer], values_at


def _curves(plot_data: PlotData, choice: str, layer: int) -> ChartAnimation:
    fit = plot_data.fit
    name = choice.removeprefix(COLUMN)
    _, x_axis = plot_data.along(choice)
    grid = np.linspace(*fitted_range(fit, name), CURVE_POINTS)
    units, values_at = _units_at(fit, {name: grid}, layer)
    ends = values_at(0), values_at(fit.trace.last)
    y_axis = Axis("Value of the unit", limits_of(*ends, np.arange(2.0)))
    zero = level_line(x_axis)
    legend = tuple((unit, n) for n, unit in enumerate(units)) if len(units) <= MAX_NAMED else ()
    caption = held_text(fit, [name])

    def chart_at(position: float) -> Chart:
        lines = [Line(grid, values, n, 1.8) for n, values in enumerate(values_at(position))]
        return Chart(x_axis, y_axis, (zero, *lines), caption, legend)

    return chart_at


def _maps(fit: Fit, across: str, up: str, layer: int) -> ChartAnimation:
    grid_x, grid_y = (np.linspace(*fitted_range(fit, name), MAP_POINTS) for name in (across, up))
    cells = {across: np.tile(grid_x, MAP_POINTS), up: np.repeat(grid_y, MAP_POINTS)}
    units, values_at = _units_at(fit, cells, layer)

    rows = max(round(math.sqrt(len(units) / 2)), 1)
    columns = math.ceil(len(units) / rows)
    row, column = np.divmod(np.arange(len(units)), columns)
    left = column + (1 - TILE) / 2
    bottom = rows - 1.0 - row
    right = left + TILE
    top = bottom + TILE
    sides = segments(
        np.concatenate([left, left, left, right]),
        np.concatenate([bottom, top, bottom, bottom]),
        np.concatenate([right, right, left, right]),
        np.concatenate([bottom, top, top, top]),
    )
    labels = [Label(left[n], top[n], unit, offset=(0.1, 0.1)) for n, unit in enumerate(units)]
    frames: list[Layer] = [Line(*sides, "guide")]
    if rows <= 2:  # more rows leave no room between them
        frames.append(LabelSet(tuple(labels)))
    x_axis = Axis("", (0, columns), hidden=True, is_to_scale=True)
    y_axis = Axis("", (-0.03, rows + 0.05), hidden=True, is_to_scale=True)
    caption = captioned(
        f"{across} across, {up} up", "blue: positive, orange: negative", held_text(fit, cells)
    )

    def chart_at(position: float) -> Chart:
        values = values_at(position)
        # A relu has no greatest value, so each map is scaled to its own.
        greatest = np.fmax.reduce(np.abs(values), axis=1, initial=FAINTEST, keepdims=True)
        heights = (1 + values / greatest).reshape(-1, MAP_POINTS, MAP_POINTS) / 2
        maps = [
            Heatmap(heights[n], ((left[n], right[n]), (bottom[n], top[n])), ("path", "fit"))
            for n in range(len(units))
        ]
        return Chart(x_axis, y_axis, (*maps, *frames), caption)

    return chart_at
