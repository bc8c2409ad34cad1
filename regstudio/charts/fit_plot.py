"""The data with the fit: against one predictor, or observed against fitted."""

import numpy as np

from regstudio.charts import coordinates
from regstudio.charts.chart import (
    Axis,
    Chart,
    Film,
    Layer,
    Line,
    Points,
    captioned,
    level_line,
    limits_of,
    segments,
)
from regstudio.charts.curves import Curves
from regstudio.charts.dots import FITTED, ROW_ORDER, Dots, off_log_axes
from regstudio.charts.live import Live
from regstudio.charts.options import COLUMN, LOG_Y, OFF, ON, Choices, Option, column_values
from regstudio.compute.arrays import Floats
from regstudio.feedback.digits import percent
from regstudio.models.links import IDENTITY

MOST_ERROR_BARS = 1000
REPLICATES = {OFF: "Every point", "SD": "Mean ± SD", "SEM": "Mean ± SEM"}


def options(dots: Dots) -> list[Option]:
    predictors = dots.fit.sample.model.predictors
    against = {FITTED: "fitted value", **column_values(predictors)} if predictors else {}
    level, has_no_band = percent(dots.fit.spec.level), dots.fit.sample.family.variance
    return [
        Option("x", "against", dots.natural_x, against or {ROW_ORDER: "row"}, len(predictors) > 1),
        Option("confidence", f"{level} confidence band", ON),
        *[Option("prediction", f"{level} prediction band", OFF)] * (not has_no_band),
        Option("replicates", "Replicates", OFF, REPLICATES),
        dots.log_x,
        LOG_Y,
    ]


def film(dots: Dots, chosen: Choices) -> Film:
    if chosen["x"] == FITTED:
        is_sigmoid = dots.fit.sample.classes and dots.fit.sample.link is not IDENTITY
        return _along_the_link(dots) if is_sigmoid else _observed_against_fitted(dots, chosen)
    place, x_axis = dots.along(chosen["x"], chosen["log_x"] == ON)
    name = chosen["x"].removeprefix(COLUMN) if chosen["x"] != ROW_ORDER else ""
    grouping, log_y = dots.grouping(name), chosen["log_y"] == ON
    curves = Curves(dots, name, x_axis, grouping)
    place = curves.dodged(place)
    x = place(dots.rows)
    wanted_bands = chosen["confidence"] == ON, chosen.get("prediction") == ON
    bands = curves.bands(*wanted_bands)
    summarized = chosen["replicates"] != OFF and bool(name)
    marks = _replicates(curves, chosen["replicates"]) if summarized else _error_bars(dots, x)
    ends = [level_line(x_axis, end) for end in (0, 1)] if dots.fit.sample.classes else []
    data = (*ends, *grouping.points(x, dots.observed, faint=summarized), *marks)
    heights = [dots.observed[np.isfinite(x)], *(mark.y for mark in marks if isinstance(mark, Line))]
    heights += curves.extent(*wanted_bands)
    y_axis = Axis(dots.response_label, limits_of(*heights, log=log_y), log_y)
    caption = captioned(
        curves.held,
        REPLICATES[chosen["replicates"]] * summarized,
        off_log_axes(x, dots.observed, x_axis, y_axis),
    )

    def frame(position: float) -> Chart:
        finished = position >= dots.fit.trace.last and dots.fit.converged
        behind = bands if finished else curves.trail(position)
        layers = (*behind, *data, *curves.components(position), *curves.at(position))
        return Chart(x_axis, y_axis, layers, caption, grouping.legend, dots.caption)

    crowds = grouping.crowds(
        coordinates.placed(dots.fit, place), coordinates.observed(dots.fit), False, summarized
    )
    return Live(frame, curves.ghost, crowds=crowds)


def _observed_against_fitted(dots: Dots, chosen: Choices) -> Film:
    grouping, observed = dots.usual_grouping, dots.observed
    x_axis, y_axis = (
        Axis(label, limits_of(observed, dots.prediction.at_minimum, log=log), log)
        for label, log in (
            (f"Fitted {dots.response_label}", chosen["log_x"] == ON),
            (f"Observed {dots.response_label}", chosen["log_y"] == ON),
        )
    )
    spacing = np.geomspace if x_axis.log else np.linspace
    equal = np.asarray(spacing(*x_axis.limits, 100))
    diagonal = Line(equal, equal, width=2)

    def frame(position: float) -> Chart:
        fitted = dots.prediction.at(position)
        layers = (diagonal, *_error_bars(dots, fitted), *grouping.points(fitted, observed))
        caption = off_log_axes(fitted, observed, x_axis, y_axis)
        return Chart(x_axis, y_axis, layers, caption, grouping.legend, dots.caption)

    crowds = grouping.crowds(coordinates.fitted(dots.fit), coordinates.observed(dots.fit), True)
    return Live(frame, lambda theta: _ghosts(dots.prediction.given(theta), observed), crowds=crowds)


def _along_the_link(dots: Dots) -> Film:
    """The sigmoid stands still, and the rows slide along it as their scores change."""
    sample, prediction = dots.fit.sample, dots.prediction
    x_axis = Axis(sample.linked_outcome, limits_of(prediction.located.at_minimum, np.zeros(1)))
    y_axis, grid = Axis(sample.outcome, (-0.06, 1.06)), np.linspace(*x_axis.limits, 300)
    sigmoid, grouping = Line(grid, sample.link.inverse(grid), width=2.2), dots.usual_grouping

    def frame(position: float) -> Chart:
        points = grouping.points(prediction.score_at(position), dots.observed)
        return Chart(x_axis, y_axis, (sigmoid, *points), "", grouping.legend, dots.caption)

    return Live(
        frame,
        lambda theta: _ghosts(sample.link.apply(prediction.given(theta)), dots.observed),
        crowds=grouping.crowds(coordinates.scores(dots.fit), coordinates.observed(dots.fit), True),
    )


def _ghosts(x: Floats, y: Floats) -> list[Layer]:
    return [Points(x, y, "path", size=0.7, opacity=0.45)]


def _error_bars(dots: Dots, x: Floats) -> list[Layer]:
    if not dots.fit.sample.known_sigmas or len(x) > MOST_ERROR_BARS:
        return []
    sigmas = dots.prediction.weights**-0.5
    return [Line(*segments(x, dots.observed - sigmas, x, dots.observed + sigmas), "data", 1, 0.7)]


def _replicates(curves: Curves, kind: str) -> list[Layer]:
    """The means are of every fitted row, also where only some rows are drawn."""
    sample, grouping = curves.dots.fit.sample, curves.grouping
    x = sample.table.by_name[curves.name].values[sample.rows]
    layers, codes = list[Layer](), grouping.codes(slice(None))
    for group in range(len(grouping.levels)):
        members = codes == group
        distinct, index, counts = np.unique(x[members], return_inverse=True, return_counts=True)
        means = np.bincount(index, sample.y[members]) / counts
        squares = np.bincount(index, (sample.y[members] - means[index]) ** 2)
        variances = squares / np.where(counts > 1, counts - 1, np.nan)
        errors = np.sqrt(variances / (counts if kind == "SEM" else 1))
        shown = slice(None, None, len(distinct) // MOST_ERROR_BARS + 1)
        places, means, errors = curves.places(distinct, group)[shown], means[shown], errors[shown]
        marks = Points(places, means, grouping.color(group, "data"), size=1.3)
        bars = Line(*segments(places, means - errors, places, means + errors), marks.color, 1.5)
        layers += [bars, marks]
    return layers
