"""The plot of the loss against the optimizer's step."""

import numpy as np

from regstudio.charts.chart import (
    Axis,
    Chart,
    ChartAnimation,
    Label,
    Layer,
    Line,
    Points,
    limits_of,
)
from regstudio.charts.options import OFF, ON, Choices, Option
from regstudio.charts.paths import so_far, vertices_of
from regstudio.charts.plot_data import PlotData
from regstudio.charts.scales import from_view, to_view
from regstudio.compute.arrays import Floats, Indices
from regstudio.feedback.digits import short
from regstudio.feedback.errors import InputError
from regstudio.fitting.fit import Fit
from regstudio.optimizers.trace import Trace

LONG_RUN = 60
"""The number of steps above which the step axis is logarithmic by default."""
LABEL_HEIGHTS = (0.94, 0.83, 0.72, 0.61)
"""The shares of the plot's height at which changes of rate are labeled, in turn."""


def options(plot_data: PlotData) -> list[Option]:
    """Offer log scales, which start on for a long run or a wide range of losses."""
    fit = plot_data.fit
    losses = np.append(fit.trace.losses, _floor(fit)) if fit.is_running else fit.trace.losses
    wide = losses.min() > 0 and losses.max() > 30 * losses.min()
    offered = [Option("log_steps", "Log steps", ON if _length(fit) > LONG_RUN else OFF)]
    if fit.trace.losses.min() > 0:
        offered.append(Option("log_loss", "Log loss", ON if wide else OFF))
    return offered


def animation(plot_data: PlotData, chosen: Choices) -> ChartAnimation:
    """Animate the loss by step, with a dashed line at the least loss and at each change of rate."""
    fit = plot_data.fit
    if not fit.model.optimizer.iterative or not _length(fit):
        raise InputError("This fit took no steps to show. Pick Descent to watch one.")
    losses = fit.trace.losses
    log_steps = chosen["log_steps"] == ON
    log_loss = chosen.get("log_loss") == ON and losses.min() > 0
    x_axis = step_axis(_length(fit), log_steps)
    y_axis = Axis(fit.loss.name, limits_of(losses, _floor(fit), log=log_loss), log_loss)
    least = Line(np.array(x_axis.limits), np.full(2, _least(fit)), "guide", dashed=True)
    guides = _rate_changes(fit, x_axis, y_axis)
    if fit.knows_the_minimum:
        guides.insert(0, least)
    vertices = vertices_of(fit)
    whole = _faint_line(fit.trace, vertices)

    def frame(position: float) -> Chart:
        trace = fit.latest_trace
        ahead = whole if trace is fit.trace else _faint_line(trace, vertices)
        x, y = _curve(trace, position, vertices)
        head = Points(x[-1:], y[-1:], "path", size=1.4)
        return Chart(x_axis, y_axis, (*guides, ahead, Line(x, y, "path", 2), head))

    return frame


def step_axis(length: int, log: bool) -> Axis:
    """Return an axis for the steps from 0 to `length`."""
    first, last = limits_of(np.array([1.0, length + 1]), log=log, margin=0.03)
    return Axis("Step", (first - 1, last - 1), log, shift=1, is_exact=True)


def _length(fit: Fit) -> int:
    """Return the steps that the axis spans. For a run under way, that is all that it may take."""
    return fit.step_limit if fit.is_running else fit.steps


def _least(fit: Fit) -> Floats:
    return fit.loss.given(np.array(fit.linearization.value))


def _floor(fit: Fit) -> Floats:
    """Return the least loss for the axis to reach, or nothing if that is only rounding error."""
    return np.empty(0) if fit.linearization.is_perfect else _least(fit)


def _curve(trace: Trace, position: float, vertices: Indices) -> tuple[Floats, Floats]:
    return so_far(trace.steps, position, vertices), so_far(trace.losses, position, vertices)


def _faint_line(trace: Trace, vertices: Indices) -> Line:
    return Line(*_curve(trace, trace.last, vertices), "path", opacity=0.25)


def _rate_changes(fit: Fit, x_axis: Axis, y_axis: Axis) -> list[Layer]:
    """Return an upright line at each change of the learning rate, labeled with the new rate."""
    steps = [one.until for one in fit.spec.earlier_rates if one.until <= _length(fit)]
    layers: list[Layer] = []
    for number, step in enumerate(steps):
        rate = fit.spec.rate_after(step)
        text = f"α = {short(rate, 3)}" if rate else "α automatic"
        # A falling curve leaves room above it on the right, and below it on the left.
        is_near_the_end = bool(to_view(x_axis, np.array(step)) > 0.7)
        share = LABEL_HEIGHTS[number % len(LABEL_HEIGHTS)]
        height = from_view(y_axis, share - 0.45 if is_near_the_end else share)
        # The line runs far past the limits, since the axes may be held wider than these.
        ends = np.array([from_view(y_axis, -3), from_view(y_axis, 4)])
        layers.append(Line(np.full(2, float(step)), ends, "fit", dashed=True))
        layers.append(Label(step, height, text, strong=True, leftward=is_near_the_end))
    return layers
