"""The residuals against the fit, any column, or the row order."""

import math
from dataclasses import replace

import numpy as np

from regstudio.charts import coordinates
from regstudio.charts.chart import (
    Axis,
    Chart,
    Film,
    Layer,
    Line,
    level_line,
    limits_of,
    segments,
)
from regstudio.charts.dots import FITTED, ROW_ORDER, Dots, off_log_axes
from regstudio.charts.live import Live
from regstudio.charts.options import ON, Choices, Option, column_values
from regstudio.compute.arrays import Floats

MOST_STEMS = 300


def options(dots: Dots) -> list[Option]:
    columns = column_values(dots.fit.sample.table.by_name)
    against = {FITTED: "fitted value", ROW_ORDER: "row order", **columns}
    return [Option("x", "against", dots.natural_x, against, prominent=True), dots.log_x]


def film(dots: Dots, chosen: Choices) -> Film:
    sample, prediction, log = dots.fit.sample, dots.prediction, chosen["log_x"] == ON
    if chosen["x"] == FITTED:
        limits = limits_of(prediction.at_minimum, log=log)
        fixed_x, x_axis = None, Axis(f"Fitted {dots.response_label}", limits, log)
        along = coordinates.fitted(dots.fit)
    else:
        place, x_axis = dots.along(chosen["x"], log)
        fixed_x, along = place(dots.rows), coordinates.placed(dots.fit, place)
    weighted = "Residual / σ" if sample.known_sigmas else "Weighted residual"
    label, scale = weighted if sample.weighting else "Residual", np.sqrt(prediction.weights)
    if sample.family.variance:
        label = "Pearson residual"
        scale = scale / np.sqrt(sample.family.variance(prediction.at_minimum))
    at_start = _largest((dots.observed - prediction.at(0)) * scale)
    at_minimum = _largest((dots.observed - prediction.at_minimum) * scale)
    grouping, zero, count = dots.usual_grouping, level_line(x_axis), len(dots.places)

    def frame(position: float) -> Chart:
        fitted = prediction.at(position)
        x, y = fitted if fixed_x is None else fixed_x, (dots.observed - fitted) * scale
        reach = 1.12 * _reach(_largest(y), at_start, at_minimum, position >= dots.fit.trace.last)
        y_axis = Axis(label, (-reach, reach))
        layers: list[Layer] = [zero]
        if count <= MOST_STEMS:
            layers.append(Line(*segments(x[:count], 0, x[:count], y[:count]), "data", 1, 0.25))
        caption = off_log_axes(x, y, x_axis, y_axis)
        return Chart(x_axis, y_axis, (*layers, *grouping.points(x, y)), caption, (), dots.caption)

    crowds = grouping.crowds(along, coordinates.residuals(dots.fit), True)
    return Live(frame, crowds=[replace(one, is_x_fixed=fixed_x is not None) for one in crowds])


def _largest(residuals: Floats) -> float:
    return float(np.abs(residuals[np.isfinite(residuals)]).max(initial=0))


def _reach(now: float, at_start: float, at_minimum: float, finished: bool) -> float:
    """The axis holds still while the residuals shrink, or nobody would see them do so. It closes
    in once they have settled, and gives way in jumps if they run away."""
    if finished or now <= 1.05 * at_minimum:
        return (now if finished else 1.05 * at_minimum) or 1.0
    held = max(at_start, at_minimum) or now
    return float(held * 4 ** max(0, math.ceil(math.log(now / held, 4) - 1e-9)))
