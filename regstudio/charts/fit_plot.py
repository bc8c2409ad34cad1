"""The data with the fit: against one predictor, or observed against fitted."""

import numpy as np

from regstudio.charts import coordinates
from regstudio.charts.chart import (
    Axis,
    Chart,
    ChartAnimation,
    Layer,
    Line,
    Points,
    captioned,
    level_line,
    limits_of,
    within_reach,
)
from regstudio.charts.curves import Curves
from regstudio.charts.error_bars import MAX_ERROR_BARS, ErrorBars, is_a_histogram, steps
from regstudio.charts.interactive import InteractiveChart
from regstudio.charts.means import REPLICATES, mean_at_each, mean_layers, replicate_options
from regstudio.charts.nearest import NearestOnCurve
from regstudio.charts.options import COLUMN, LOG_Y, OFF, ON, Choices, Option, column_values
from regstudio.charts.plot_data import FITTED, ROW_ORDER, PlotData
from regstudio.charts.scales import off_log_axes
from regstudio.charts.unknown_marks import SHOW_UNKNOWNS, UnknownMarks, unknown_marks, unknown_rows
from regstudio.compute.arrays import Floats

SUMMARIES = {kind: REPLICATES[kind] for kind in ("SD", "SEM")}


def options(plot_data: PlotData) -> list[Option]:
    """Return the fit plot's options: its X axis, bands, replicates and log scales."""
    predictors = plot_data.fit.frame.statement.predictors
    against = {FITTED: "fitted value", **column_values(predictors)} if predictors else {}
    x_values = against or {ROW_ORDER: "row"}
    offered = [
        Option("x", "against", plot_data.natural_x, x_values, prominent=len(predictors) > 1),
        *plot_data.band_options("confidence"),
    ]
    if plot_data.fit.family.has_prediction_interval:
        offered += plot_data.band_options("prediction")
    frame = plot_data.fit.frame
    if frame.is_summarized:
        offered.append(Option("summary", "Error bars", "SD", SUMMARIES))
    elif is_a_histogram(plot_data):
        offered.append(Option("histogram", "As a histogram", OFF if frame.has_terms else ON))
    else:
        offered += replicate_options(plot_data.fit)
    if unknown_rows(plot_data.fit).size:
        offered.append(SHOW_UNKNOWNS)
    return [*offered, plot_data.log_x, LOG_Y]


def animation(plot_data: PlotData, chosen: Choices) -> ChartAnimation:
    """Animate the fit over its data, against the chosen predictor or the fitted value."""
    if chosen["x"] == FITTED:
        if plot_data.fit.frame.classes and not plot_data.fit.link.is_identity:
            return _along_the_link(plot_data)
        return _observed_against_fitted(plot_data, chosen)
    place, x_axis = plot_data.along(chosen["x"], chosen["log_x"] == ON)
    name = chosen["x"].removeprefix(COLUMN) if chosen["x"] != ROW_ORDER else ""
    grouping = plot_data.grouping(name)
    log_y = chosen["log_y"] == ON
    curves = Curves(plot_data, name, x_axis, grouping)
    place = curves.dodged(place)
    x = place(plot_data.rows)
    wanted_bands = chosen.get("confidence") == ON, chosen.get("prediction") == ON
    bands = curves.bands(*wanted_bands)
    summarized = chosen.get("replicates", OFF) != OFF and bool(name)
    error_bars = ErrorBars(plot_data, chosen)
    marks = _replicates(curves, chosen["replicates"]) if summarized else error_bars.at(x, grouping)
    nearest = NearestOnCurve(plot_data) if plot_data.fit.model.has_x_errors else None
    if nearest and not summarized and len(x) <= MAX_ERROR_BARS:
        marks += nearest.bars(name, grouping)
        x_axis = nearest.widened(x_axis, name)
    if summarized or curves.held:  # the rows' own curves are not the one that is drawn
        nearest = None
    ends = [level_line(x_axis, end) for end in (0, 1)] if plot_data.fit.frame.classes else []
    data = (*ends, *grouping.points(x, plot_data.observed, summarized, plot_data.limits), *marks)
    is_far = plot_data.is_far(plot_data.observed, log_y)
    is_far |= plot_data.is_far_along(chosen["x"], x_axis.log)
    heights = [
        plot_data.observed[np.isfinite(x) & ~is_far],
        *(limit[~is_far] for limit in plot_data.limits or ()),
        *(mark.y for mark in marks if isinstance(mark, Line)),
    ]
    heights += curves.extent()
    # One band that is wild, as where a curve is not determined, must not flatten all the rest.
    needed = limits_of(*heights, log=log_y)
    heights += [within_reach(edge, needed, log_y) for edge in curves.band_edges(*wanted_bands)]
    y_limits = limits_of(*heights, log=log_y, margin=_margin(plot_data))
    y_axis = Axis(plot_data.response_label, y_limits, log_y)
    if chosen.get("histogram") == ON and not x_axis.log:
        fitted = slice(len(plot_data.places))
        floor = y_axis.limits[0] if log_y else 0.0
        data = (*steps(x[fitted], plot_data.observed[fitted], floor), *data)
    unknowns = UnknownMarks()
    if chosen.get("unknowns") == ON:
        unknowns = unknown_marks(plot_data, name, x_axis, y_axis)
    caption = captioned(
        _center_remark(plot_data),
        unknowns.remark,
        curves.held,
        grouping.remark,
        _band_remark(curves) if chosen.get("prediction") == ON else "",
        REPLICATES[chosen["replicates"]] if summarized else error_bars.caption,
        off_log_axes(x, plot_data.observed, x_axis, y_axis),
    )

    def chart_at(position: float) -> Chart:
        finished = plot_data.fit.converged and plot_data.fit.ends_at(position)
        behind = [*bands, *unknowns.layers] if finished else curves.trail(position)
        joins = nearest.joins(name, position) if nearest else []
        layers = (*behind, *data, *joins, *curves.components(position), *curves.at(position))
        return Chart(x_axis, y_axis, layers, caption, grouping.legend, plot_data.caption)

    density_sources = grouping.density_sources(
        coordinates.placed(plot_data.fit, place),
        coordinates.observed(plot_data.fit),
        moves=False,
        faint=summarized,
    )
    movable = plot_data.movable(name, plot_data.response_column)
    return InteractiveChart(
        chart_at, curves.preview_layers, density_sources=density_sources, movable=movable
    )


def _margin(plot_data: PlotData) -> float:
    """Return the room around the points, of which arrows need more."""
    return 0.1 if plot_data.limits else 0.06


def _center_remark(plot_data: PlotData) -> str:
    family = plot_data.fit.family
    return "" if family.center == "mean" else f"The fit is the {family.center}"


def _band_remark(curves: Curves) -> str:
    """Say what the prediction band assumes, or why there is none."""
    fit = curves.plot_data.fit
    if fit.uncertainty or fit.is_running:
        return captioned(curves.assumed_weight, "for an exact X" if fit.model.has_x_errors else "")
    return "no prediction band: the fit has no standard errors"


def _observed_against_fitted(plot_data: PlotData, chosen: Choices) -> ChartAnimation:
    grouping = plot_data.usual_grouping
    observed = plot_data.observed
    is_far = plot_data.is_far(observed, chosen["log_y"] == ON)
    is_far |= plot_data.is_far(plot_data.prediction.at_minimum, chosen["log_x"] == ON)

    def axis(role: str, log: bool) -> Axis:
        heights = (observed, plot_data.prediction.at_minimum, *(plot_data.limits or ()))
        limits = limits_of(*(one[~is_far] for one in heights), log=log, margin=_margin(plot_data))
        return Axis(f"{role} {plot_data.response_label}", limits, log)

    x_axis = axis("Fitted", chosen["log_x"] == ON)
    y_axis = axis("Observed", chosen["log_y"] == ON)
    spacing = np.geomspace if x_axis.log else np.linspace
    equal = np.asarray(spacing(*x_axis.limits, 100))
    error_bars = ErrorBars(plot_data, chosen)
    diagonal = Line(equal, equal, width=2)
    no_band = "for the prediction band, plot against a predictor"
    if chosen.get("prediction") != ON:
        no_band = ""

    def chart_at(position: float) -> Chart:
        fitted = plot_data.prediction.at(position)
        points = grouping.points(fitted, observed, limits=plot_data.limits)
        layers = (diagonal, *error_bars.at(fitted, grouping), *points)
        caption = captioned(
            _center_remark(plot_data),
            no_band,
            error_bars.caption,
            off_log_axes(fitted, observed, x_axis, y_axis),
        )
        return Chart(x_axis, y_axis, layers, caption, grouping.legend, plot_data.caption)

    density_sources = grouping.density_sources(
        coordinates.fitted(plot_data.fit), coordinates.observed(plot_data.fit), True
    )
    return InteractiveChart(
        chart_at,
        lambda theta: _preview_points(plot_data.prediction.given(theta), observed),
        density_sources=density_sources,
        movable=plot_data.movable("", plot_data.response_column),
    )


def _along_the_link(plot_data: PlotData) -> ChartAnimation:
    """Animate a binary response against its score. The inverse link is fixed; the rows move."""
    frame = plot_data.fit.frame
    prediction = plot_data.prediction
    scores = prediction.basis.at_minimum
    limits = limits_of(scores[~plot_data.is_far(scores)], np.zeros(1))
    x_axis = Axis(plot_data.fit.model.linked_outcome, limits)
    y_axis = Axis(frame.outcome, (-0.06, 1.06))
    grid = np.linspace(*x_axis.limits, 300)
    sigmoid = Line(grid, plot_data.fit.link.inverse(grid), width=2.2)
    grouping = plot_data.usual_grouping

    def chart_at(position: float) -> Chart:
        points = grouping.points(prediction.score_at(position), plot_data.observed)
        return Chart(x_axis, y_axis, (sigmoid, *points), "", grouping.legend, plot_data.caption)

    return InteractiveChart(
        chart_at,
        lambda theta: _preview_points(
            plot_data.fit.link.apply(prediction.given(theta)), plot_data.observed
        ),
        density_sources=grouping.density_sources(
            coordinates.scores(plot_data.fit), coordinates.observed(plot_data.fit), True
        ),
    )


def _preview_points(x: Floats, y: Floats) -> list[Layer]:
    return [Points(x, y, "path", size=0.7, opacity=0.45)]


def _replicates(curves: Curves, kind: str) -> list[Layer]:
    """Return the mean at each distinct x, with a bar of one SD or SEM to each side.

    The means are of every fitted row, also where only some rows are drawn.
    """
    frame = curves.plot_data.fit.frame
    grouping = curves.grouping
    x = frame.table.by_name[curves.name].values[frame.rows]
    layers: list[Layer] = []
    codes = grouping.codes(slice(None))
    for group in range(len(grouping.levels)):
        members = codes == group
        distinct, means, errors = mean_at_each(
            x[members], frame.y[members], frame.frequencies[members], kind
        )
        places = curves.places(distinct, group)
        layers += mean_layers(places, means, errors, grouping.color(group, "data"))
    return layers
