"""The fitted plane or surface over two predictors, with the points and their residuals."""

import math
from dataclasses import replace

import numpy as np

from regstudio.charts import map_plot
from regstudio.charts.chart import (
    Axis,
    Chart,
    ChartAnimation,
    Layer,
    Line,
    captioned,
    limits_of,
    within_reach,
)
from regstudio.charts.curves import held_text
from regstudio.charts.far_rows import far_remark
from regstudio.charts.interactive import InteractiveChart
from regstudio.charts.options import COLUMN, ON, Choices, Option
from regstudio.charts.palette import Color
from regstudio.charts.plot_data import PlotData
from regstudio.charts.space import HINT, VIEW, Camera, Space, grid_lines, surface_mesh, uprights
from regstudio.compute.arrays import Floats
from regstudio.feedback.errors import InputError
from regstudio.fitting.inference.prediction import Prediction, predict, varied

GRID_POINTS = 17
MAX_ROWS = 1000
"""The most rows that are drawn. More would hide the surface."""
MAX_STEMS = 300
"""The most rows for which a line joins each point to the surface."""
ELEVATION = 0.36
OPACITY = 0.6


def options(plot_data: PlotData) -> list[Option]:
    """Return the options that choose the two predictors, and whether the residuals are drawn."""
    has_stems = len(plot_data.places) <= MAX_STEMS and not plot_data.limits
    stems = [Option("residuals", "Residuals", ON)] if has_stems else []
    return [*map_plot.options(plot_data), *stems]


def animation(plot_data: PlotData, chosen: Choices) -> ChartAnimation:
    """Animate the fit over two predictors in three dimensions.

    Any other predictors are held at typical values. Each point is then moved by as much as that
    changes its fit, so that it still lies its residual away from the surface.
    """
    names = [chosen[key].removeprefix(COLUMN) for key in "xy"]
    if names[0] == names[1]:
        raise InputError("Choose two different predictors.")
    fit = plot_data.fit
    if len(plot_data.places) > MAX_ROWS:
        plot_data = PlotData.drawable(fit, MAX_ROWS)
    is_far = plot_data.is_far(plot_data.observed)
    is_far |= plot_data.is_far_along(chosen["x"]) | plot_data.is_far_along(chosen["y"])
    left_out = far_remark(plot_data.rows[is_far])
    if is_far.any():  # a box in three dimensions cannot clip them
        near = plot_data.excluded[~is_far[len(plot_data.places) :]]
        plot_data = replace(plot_data, excluded=near)
    (place_x, x_axis), (place_y, y_axis) = (plot_data.along(chosen[key]) for key in "xy")
    x = place_x(plot_data.rows)
    y = place_y(plot_data.rows)
    grid_x, grid_y = np.meshgrid(*(_spanning(values) for values in (x, y)))

    def over(first: Floats, second: Floats) -> Prediction:
        return predict(fit, varied(fit, {names[0]: first.ravel(), names[1]: second.ravel()}))

    on_the_grid = over(grid_x, grid_y)
    at_the_rows = over(x, y)
    held = held_text(fit, names)
    observed = plot_data.observed
    adjusted = observed + at_the_rows.at_minimum - plot_data.prediction.at_minimum
    data = adjusted if held else observed
    surface = within_reach(on_the_grid.at_minimum, limits_of(data))
    z_axis = Axis(plot_data.response_label, limits_of(data, surface))
    space = Space((x_axis, y_axis, z_axis))
    grouping = plot_data.by_class if fit.frame.classes else plot_data.grouping("")
    count = len(plot_data.places)
    has_stems = chosen.get("residuals") == ON
    stem_color: Color = "guide" if grouping.legend else "path"
    caption = captioned(f"{held}, with the points moved to match" if held else "", left_out)
    first_camera = _facing(on_the_grid.at_minimum.reshape(grid_x.shape))
    view = replace(VIEW[0], name=" and ".join(names)), replace(VIEW[1], name=z_axis.label)
    shades = np.full(grid_x.shape, 0.2)

    def rotated(across: float, up: float) -> ChartAnimation:
        camera = first_camera.dragged(across, up)
        backdrop = (*space.walls(camera), space.labels(camera))

        def frame(position: float) -> Chart:
            grid = space.placed(grid_x, grid_y, on_the_grid.at(position).reshape(grid_x.shape))
            fitted = at_the_rows.at(position)
            heights = observed + fitted - plot_data.prediction.at(position) if held else observed
            points = space.placed(x, y, heights)
            feet = space.placed(x, y, fitted)[2]
            is_in_front = (points[2] >= feet) == _shows_its_top(grid, camera)

            def on_screen(ends: Floats) -> Floats:
                placed = space.placed(x, y, ends + heights - observed)
                return np.where(np.isinf(ends), ends, camera.projected(placed)[1])

            ends = plot_data.limits
            limits = ends and (on_screen(ends[0]), on_screen(ends[1]))

            def side(is_shown: Floats) -> list[Layer]:
                part = np.where(is_shown, points, np.nan)
                stems = Line(*uprights(part[:, :count], feet[:count], camera), stem_color, 1.3)
                across, up = camera.projected(part)
                marks = grouping.points(across, up, limits=limits)
                return [stems, *marks] if has_stems else marks

            wires = camera.projected(grid_lines(grid, 2))
            edges = camera.projected(grid_lines(grid, GRID_POINTS - 1))
            layers = (
                *backdrop,
                *side(~is_in_front),
                surface_mesh(grid, camera, shades, OPACITY),
                Line(wires[0], wires[1], "fit", 0.7, 0.4),
                Line(edges[0], edges[1], "fit", 1.6),
                *side(is_in_front),
            )
            return Chart(*view, layers, caption, grouping.legend, plot_data.caption, HINT)

        return frame

    return InteractiveChart(rotated(0, 0), rotated=rotated)


def _spanning(values: Floats) -> Floats:
    """Return the grid along a predictor. It stays within the data, where the model is defined."""
    return np.linspace(np.nanmin(values), np.nanmax(values), GRID_POINTS)


def _facing(heights: Floats) -> Camera:
    """Return a camera that sees a surface rise away from it and to the side."""
    by_x = np.nansum(np.diff(heights, axis=1))
    by_y = np.nansum(np.diff(heights, axis=0))
    uphill = math.atan2(by_x, by_y)  # the azimuth at which it rises straight away
    # At these azimuths both near edges of the floor are long enough for their ticks.
    azimuths = [turn + quarter * math.pi / 2 for quarter in range(4) for turn in (0.45, -0.45)]
    return Camera(max(azimuths, key=lambda one: math.cos(one - uphill + 1.0)), ELEVATION)


def _shows_its_top(grid: Floats, camera: Camera) -> bool:
    """Say whether more of a surface is seen from above than from below."""
    x, y = camera.projected(grid)
    areas = np.diff(x)[:-1] * np.diff(y, axis=0)[:, :-1]
    areas -= np.diff(y)[:-1] * np.diff(x, axis=0)[:, :-1]
    return bool(np.nansum(areas) >= 0)
