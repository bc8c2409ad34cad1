"""The probability of the event over two predictors, with the decision boundary."""

from dataclasses import replace

import numpy as np

from regstudio.charts.chart import Chart, ChartAnimation, Heatmap, Layer, captioned
from regstudio.charts.contours import contour_lines
from regstudio.charts.coordinates import placed
from regstudio.charts.curves import held_text
from regstudio.charts.interactive import InteractiveChart
from regstudio.charts.options import COLUMN, Choices, Option, column_values
from regstudio.charts.plot_data import PlotData
from regstudio.compute.arrays import Floats
from regstudio.feedback.errors import InputError
from regstudio.fitting.inference.prediction import continuous_predictors, predict, varied

GRID_POINTS = 70


def options(plot_data: PlotData) -> list[Option]:
    """Return the options that choose the map's two continuous predictors."""
    values = column_values(continuous_predictors(plot_data.fit))
    first, second, *others = values
    return [
        Option("x", "", first, values, prominent=bool(others)),
        Option("y", "×", second, values, prominent=bool(others)),
    ]


def animation(plot_data: PlotData, chosen: Choices) -> ChartAnimation:
    """Animate the fitted probability as shading, with its contour at 0.5 and the data."""
    across, up = (chosen[key].removeprefix(COLUMN) for key in "xy")
    if across == up:
        raise InputError("Choose two different predictors.")
    place_x, x_axis = plot_data.along(chosen["x"])
    place_y, y_axis = plot_data.along(chosen["y"])
    grid_x, grid_y = (np.linspace(*axis.limits, GRID_POINTS) for axis in (x_axis, y_axis))
    cells = {across: np.tile(grid_x, GRID_POINTS), up: np.repeat(grid_y, GRID_POINTS)}
    prediction = predict(plot_data.fit, varied(plot_data.fit, cells))
    classes = plot_data.by_class
    points = classes.points(place_x(plot_data.rows), place_y(plot_data.rows))
    tints = classes.color(0, "data"), classes.color(1, "data")
    key = f"Shade: {plot_data.fit.frame.outcome} · line: 0.5"
    caption = captioned(key, held_text(plot_data.fit, (across, up)))

    def chart_at(position: float) -> Chart:
        chances = prediction.at(position).reshape(GRID_POINTS, GRID_POINTS)
        boundary = contour_lines(grid_x, grid_y, chances, [0.5], width=1.8)
        shade = Heatmap(np.clip(chances, 0, 1), (x_axis.limits, y_axis.limits), tints)
        return Chart(
            x_axis, y_axis, (shade, *points, boundary), caption, classes.legend, plot_data.caption
        )

    def preview_layers(theta: Floats) -> list[Layer]:
        chances = prediction.given(theta).reshape(GRID_POINTS, GRID_POINTS)
        return [replace(contour_lines(grid_x, grid_y, chances, [0.5], 2, 0.7), color="path")]

    x = placed(plot_data.fit, place_x)
    y = placed(plot_data.fit, place_y)
    return InteractiveChart(
        chart_at,
        preview_layers,
        density_sources=classes.density_sources(x, y, False),
        movable=plot_data.movable(across, up),
    )
