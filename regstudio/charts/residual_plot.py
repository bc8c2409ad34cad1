"""The residuals against the fit, any column, or the row order."""

import math
from dataclasses import replace

import numpy as np

from regstudio.charts import coordinates
from regstudio.charts.chart import (
    Axis,
    Chart,
    ChartAnimation,
    Layer,
    Line,
    level_line,
    limits_of,
    segments,
)
from regstudio.charts.interactive import InteractiveChart
from regstudio.charts.options import ON, Choices, Option, column_values
from regstudio.charts.plot_data import FITTED, ROW_ORDER, PlotData, off_log_axes
from regstudio.compute.arrays import Floats

MAX_STEMS = 300


def options(plot_data: PlotData) -> list[Option]:
    columns = column_values(plot_data.fit.sample.table.by_name)
    against = {FITTED: "fitted value", ROW_ORDER: "row order", **columns}
    return [Option("x", "against", plot_data.natural_x, against, prominent=True), plot_data.log_x]


def animation(plot_data: PlotData, chosen: Choices) -> ChartAnimation:
    sample, prediction, log = plot_data.fit.sample, plot_data.prediction, chosen["log_x"] == ON
    if chosen["x"] == FITTED:
        limits = limits_of(prediction.at_minimum, log=log)
        fixed_x, x_axis = None, Axis(f"Fitted {plot_data.response_label}", limits, log)
        along = coordinates.fitted(plot_data.fit)
    else:
        place, x_axis = plot_data.along(chosen["x"], log)
        fixed_x, along = place(plot_data.rows), coordinates.placed(plot_data.fit, place)
    weighted = "Residual / σ" if sample.known_sigmas else "Weighted residual"
    label, scale = weighted if sample.weighting else "Residual", np.sqrt(prediction.weights)
    if sample.family.variance:
        label = "Pearson residual"
        scale = scale / np.sqrt(sample.family.variance(prediction.at_minimum))
    at_start = _largest((plot_data.observed - prediction.at(0)) * scale)
    at_minimum = _largest((plot_data.observed - prediction.at_minimum) * scale)
    grouping, zero, count = plot_data.usual_grouping, level_line(x_axis), len(plot_data.places)

    def frame(position: float) -> Chart:
        fitted = prediction.at(position)
        x, y = fitted if fixed_x is None else fixed_x, (plot_data.observed - fitted) * scale
        reach = 1.12 * _reach(
            _largest(y), at_start, at_minimum, position >= plot_data.fit.trace.last
        )
        y_axis = Axis(label, (-reach, reach))
        layers: list[Layer] = [zero]
        if count <= MAX_STEMS:
            layers.append(Line(*segments(x[:count], 0, x[:count], y[:count]), "data", 1, 0.25))
        caption = off_log_axes(x, y, x_axis, y_axis)
        return Chart(
            x_axis, y_axis, (*layers, *grouping.points(x, y)), caption, (), plot_data.caption
        )

    density_sources = grouping.density_sources(along, coordinates.residuals(plot_data.fit), True)
    return InteractiveChart(
        frame,
        density_sources=[replace(one, is_x_fixed=fixed_x is not None) for one in density_sources],
    )


def _largest(residuals: Floats) -> float:
    return float(np.abs(residuals[np.isfinite(residuals)]).max(initial=0))


def _reach(now: float, at_start: float, at_minimum: float, finished: bool) -> float:
    """The axis holds still while the residuals shrink, or nobody would see them do so. It closes
    in once they have settled, and gives way in jumps if they run away."""
    if finished or now <= 1.05 * at_minimum:
        return (now if finished else 1.05 * at_minimum) or 1.0
    held = max(at_start, at_minimum) or now
    return float(held * 4 ** max(0, math.ceil(math.log(now / held, 4) - 1e-9)))
