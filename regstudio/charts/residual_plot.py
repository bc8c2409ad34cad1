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
from regstudio.charts.nearest import NearestOnCurve
from regstudio.charts.options import ON, Choices, Option, column_values
from regstudio.charts.plot_data import FITTED, ROW_ORDER, PlotData
from regstudio.charts.scales import off_log_axes
from regstudio.charts.survival_plots import normal_scores
from regstudio.compute.arrays import Floats

MAX_STEMS = 300
"""The greatest number of rows for which a line joins each residual to zero."""


def options(plot_data: PlotData) -> list[Option]:
    """Return the options that choose what the residuals are plotted against, and on what scale."""
    columns = column_values(plot_data.fit.frame.table.by_name)
    against = {FITTED: "fitted value", ROW_ORDER: "row order", **columns}
    return [Option("x", "against", plot_data.natural_x, against, prominent=True), plot_data.log_x]


def animation(plot_data: PlotData, chosen: Choices) -> ChartAnimation:
    """Animate the residuals: weighted for a weighted fit, and Pearson's where the mean sets σ."""
    frame = plot_data.fit.frame
    prediction = plot_data.prediction
    log = chosen["log_x"] == ON
    if chosen["x"] == FITTED:
        is_near = ~plot_data.is_far(prediction.at_minimum, log)
        limits = limits_of(prediction.at_minimum[is_near], log=log)
        fixed_x = None
        x_axis = Axis(f"Fitted {plot_data.response_label}", limits, log)
        along = coordinates.fitted(plot_data.fit)
    else:
        place, x_axis = plot_data.along(chosen["x"], log)
        fixed_x = place(plot_data.rows)
        along = coordinates.placed(plot_data.fit, place)
    label = _label(plot_data)
    scale = np.sqrt(prediction.weights)
    if plot_data.fit.family.mean_sets_spread:
        scale = scale / np.sqrt(plot_data.fit.variance_at(prediction.at_minimum))
    nearest = NearestOnCurve(plot_data) if frame.x_errors else None
    has_residuals = plot_data.fit.family.has_residuals

    def residuals(y: Floats, fitted: Floats) -> Floats:
        if has_residuals:
            return np.asarray((y - fitted) * scale)
        return normal_scores(plot_data.fit, y, fitted, prediction.weights)

    def residuals_at(point: Floats, fitted: Floats) -> Floats:
        return nearest.distances(point) if nearest else residuals(plot_data.observed, fitted)

    final = residuals_at(plot_data.fit.best, prediction.at_minimum)
    is_far = plot_data.is_far(final)
    at_start = _largest(residuals_at(plot_data.fit.point_at(0), prediction.at(0))[~is_far])
    at_minimum = _largest(final[~is_far])
    grouping = plot_data.usual_grouping
    zero = level_line(x_axis)
    count = len(plot_data.places)

    def chart_at(position: float) -> Chart:
        fitted = prediction.at(position)
        x = fitted if fixed_x is None else fixed_x
        y = residuals_at(plot_data.fit.point_at(position), fitted)
        ends = plot_data.limits
        ends = ends and (residuals(ends[0], fitted), residuals(ends[1], fitted))
        finished = plot_data.fit.ends_at(position)
        reach = 1.12 * _reach(_largest(y[~is_far]), at_start, at_minimum, finished)
        if ends:  # with room for the arrows
            reach = max(1.1 * reach, 1.05 * _largest(np.hstack(ends)))
        y_axis = Axis(label, (-reach, reach))
        layers: list[Layer] = [zero]
        if count <= MAX_STEMS and not ends:
            layers.append(Line(*segments(x[:count], 0, x[:count], y[:count]), "data", 1, 0.25))
        caption = off_log_axes(x, y, x_axis, y_axis)
        layers += grouping.points(x, y, limits=ends)
        return Chart(x_axis, y_axis, tuple(layers), caption, (), plot_data.caption)

    if not has_residuals:
        return chart_at
    density_sources = grouping.density_sources(along, coordinates.residuals(plot_data.fit), True)
    return InteractiveChart(
        chart_at,
        density_sources=[replace(one, is_x_fixed=fixed_x is not None) for one in density_sources],
    )


def _label(plot_data: PlotData) -> str:
    fit = plot_data.fit
    if not fit.family.has_residuals:
        return "Quantile residual"
    if fit.family.mean_sets_spread:
        return "Pearson residual"
    if fit.frame.x_errors:
        return "Distance to curve (SDs)"
    if fit.frame.spread:
        return "Residual / spread"
    if fit.frame.known_sigmas:
        return "Residual / σ"
    return "Weighted residual" if fit.frame.weighting else "Residual"


def _largest(residuals: Floats) -> float:
    return float(np.abs(residuals[np.isfinite(residuals)]).max(initial=0))


def _reach(now: float, at_start: float, at_minimum: float, finished: bool) -> float:
    """Return how far the residual axis extends to each side of zero.

    The axis stays fixed while the residuals shrink, or nobody would see them do so. It narrows once
    they have converged, and widens by factors of 4 if they diverge.
    """
    if finished:
        return now or 1.0
    if now <= 1.05 * at_minimum:
        return 1.05 * at_minimum or 1.0
    held = max(at_start, at_minimum) or now
    return float(held * 4 ** max(0, math.ceil(math.log(now / held, 4) - 1e-9)))
