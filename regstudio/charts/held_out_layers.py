"""Adds the test rows to a plot of the data, and their loss to the plot of the loss."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from regstudio.charts.chart import Axis, Chart, Layer, Line, Points, captioned, limits_of
from regstudio.charts.density_source import marks
from regstudio.charts.grouping import Grouping
from regstudio.charts.interactive import InteractiveChart
from regstudio.charts.limit_marks import with_limits
from regstudio.charts.many_classes import rug_heights
from regstudio.charts.options import COLUMN, Choices
from regstudio.charts.palette import Color
from regstudio.charts.placing import jitter, jittered
from regstudio.charts.plot_data import FITTED, PlotData
from regstudio.compute.arrays import Floats
from regstudio.feedback.digits import short
from regstudio.fitting.inference.held_out import HeldOut

TRAINING: Color = "path"
TEST: Color = 2
LEGEND = (("training rows", TRAINING), ("test rows", TEST))
KEY = "diamonds: test rows"
RUG_HEIGHT = 0.03
"""The share of a density's axis at which the test rows stand."""
NOTHING = np.empty(0)

Addition = Callable[[InteractiveChart, PlotData, HeldOut, Choices], InteractiveChart]


def with_test_rows(
    key: str, animation: InteractiveChart, plot_data: PlotData, chosen: Choices
) -> InteractiveChart:
    """Add the test rows to the plot with this key, if there are any and it has a place for them."""
    if key not in ADDITIONS or (held_out := plot_data.held_out) is None:
        return animation
    return ADDITIONS[key](animation, plot_data, held_out, chosen)


def _on_the_fit(
    animation: InteractiveChart, plot_data: PlotData, held_out: HeldOut, chosen: Choices
) -> InteractiveChart:
    y = held_out.observed
    if chosen["x"] == FITTED:
        return _against_the_fit(animation, plot_data, held_out)
    if not chosen["x"].startswith(COLUMN):  # test rows have no place in the table's order
        return animation
    name = chosen["x"].removeprefix(COLUMN)
    x = _places(held_out, name, animation(0).x)
    points = _diamonds(held_out, x, y, plot_data.grouping(name))
    return animation.with_each(lambda chart: _with_points(chart, points, y=y))


def _against_the_fit(
    animation: InteractiveChart, plot_data: PlotData, held_out: HeldOut
) -> InteractiveChart:
    """Add the test rows at their fitted values, or for classes at their scores."""
    model = held_out.model
    y = held_out.observed

    def x_at(theta: Floats) -> Floats:
        if held_out.frame.classes:
            return model.right_side.values(model.coefficients_in(theta))
        return model.fitted(theta)

    at_minimum = x_at(plot_data.fit.best_theta)

    def chart_at(position: float) -> Chart:
        x = x_at(held_out.theta_at(position))
        points = _diamonds(held_out, x, y, plot_data.usual_grouping)
        return _with_points(animation(position), points, at_minimum, y)

    return replace(animation, frame=chart_at)


def _on_the_map(
    animation: InteractiveChart, plot_data: PlotData, held_out: HeldOut, chosen: Choices
) -> InteractiveChart:
    chart = animation(0)
    x = _places(held_out, chosen["x"].removeprefix(COLUMN), chart.x)
    y = _places(held_out, chosen["y"].removeprefix(COLUMN), chart.y)
    points = _diamonds(held_out, x, y, plot_data.by_class)
    return animation.with_each(lambda chart: _with_points(chart, points))


def _under_the_curves(
    animation: InteractiveChart, plot_data: PlotData, held_out: HeldOut, chosen: Choices
) -> InteractiveChart:
    frame = held_out.frame
    x = _places(held_out, chosen["x"].removeprefix(COLUMN), animation(0).x)
    heights = rug_heights(frame.y, frame.rows, len(frame.classes or ()))
    points = _diamonds(held_out, x, heights, plot_data.by_class)
    return animation.with_each(lambda chart: _with_points(chart, points))


def _under_the_density(
    animation: InteractiveChart, plot_data: PlotData, held_out: HeldOut, chosen: Choices
) -> InteractiveChart:
    x = np.where(np.less(*held_out.frame.limits), np.nan, held_out.frame.y)  # exact rows only
    heights = animation(0).y.limits[1] * RUG_HEIGHT * (1.5 + jitter(held_out.frame.rows))
    points = _diamonds(held_out, x, heights, None)
    return animation.with_each(lambda chart: _with_points(chart, points))


def _beside_the_loss(
    animation: InteractiveChart, plot_data: PlotData, held_out: HeldOut, chosen: Choices
) -> InteractiveChart:
    fit = plot_data.fit
    losses = plot_data.held_out_losses
    assert losses
    whole = losses.until(fit.trace.last)
    ahead: list[Layer] = [Line(*whole, TEST, opacity=0.25)]
    caption = "the training loss includes the penalty" if fit.spec.penalty else ""
    hint = ""
    if not fit.is_running:
        step, least = losses.least()
        hint = "the Fit menu stops there" if step < fit.steps else ""
        ahead.append(Points(np.array([step]), np.array([least]), "text", hollow=True, size=2))
        caption = captioned(f"least: {short(least, 3)} at step {step:,}", caption)
    y_axis = _reaching(animation(0).y, whole[1])

    def chart_at(position: float) -> Chart:
        chart = animation(position)
        x, y = losses.until(position)
        layers = (
            *chart.layers,
            *ahead,
            Line(x, y, TEST, 2),
            Points(x[-1:], y[-1:], TEST, size=1.4),
        )
        remarks = captioned(chart.caption, caption)
        return replace(chart, y=y_axis, layers=layers, caption=remarks, legend=LEGEND, hint=hint)

    return replace(animation, frame=chart_at)


def _places(held_out: HeldOut, name: str, axis: Axis) -> Floats:
    """Return where the test rows lie along a column's axis."""
    frame = held_out.frame
    column = frame.table.by_name[name]
    values = column.values[frame.rows]
    if not axis.categories:
        return values
    places = {label: place for place, label in enumerate(axis.categories)}
    found = np.array([places.get(column.show(value), np.nan) for value in values])
    return jittered(found, frame.rows)


def _diamonds(held_out: HeldOut, x: Floats, y: Floats, grouping: Grouping | None) -> list[Layer]:
    """Return the test rows as points, in the color of their group or class if those have colors."""
    frame = held_out.frame
    members: list[tuple[Color, np.ndarray]] = [(TEST, np.arange(len(frame)))]
    if grouping and grouping.column:
        column = frame.table.by_name[grouping.column.name]
        labels = np.array([column.show(value) for value in column.values[frame.rows]])
        members = [(color, np.flatnonzero(labels == label)) for label, color in grouping.legend]
    elif grouping and grouping.legend:
        colors = (color for _, color in grouping.legend)
        members = [(color, np.flatnonzero(frame.y == code)) for code, color in enumerate(colors)]
    layers: list[Layer] = []
    for color, own in members:
        one = marks(x[own], y[own], color, own, len(frame))
        one = replace(
            one, rows=None, symbol="diamond", hollow=True, size=1.25 * one.size, opacity=1
        )
        if held_out.model.family.is_censored and held_out.model.family.has_mean:
            layers += with_limits(one, *(ends[own] for ends in frame.limits))
        else:
            layers.append(one)
    return layers


def _with_points(
    chart: Chart, points: list[Layer], x: Floats = NOTHING, y: Floats = NOTHING
) -> Chart:
    """Add points to a chart, whose axes are widened to reach some values."""
    return replace(
        chart,
        x=_reaching(chart.x, x),
        y=_reaching(chart.y, y),
        layers=(*chart.layers, *points),
        caption=captioned(KEY, chart.caption),
    )


def _reaching(axis: Axis, values: Floats) -> Axis:
    shown = values[np.isfinite(values) & ((values > 0) | (not axis.log))]
    low, high = axis.limits
    if not shown.size or low <= shown.min() <= shown.max() <= high:
        return axis
    wider = limits_of(shown, np.array(axis.limits), log=axis.log, margin=0.04)
    limits = (wider[0] if shown.min() < low else low, wider[1] if shown.max() > high else high)
    return replace(axis, limits=limits)


ADDITIONS: dict[str, Addition] = {
    "fit": _on_the_fit,
    "map": _on_the_map,
    "probabilities": _under_the_curves,
    "density": _under_the_density,
    "loss": _beside_the_loss,
}
"""How the test rows are added to each plot that shows them, by the plot's key."""
