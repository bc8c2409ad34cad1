"""The plot of the loss against the optimizer's step."""

import numpy as np

from regstudio.charts.chart import Axis, Chart, ChartAnimation, Line, Points, limits_of
from regstudio.charts.options import OFF, ON, Choices, Option
from regstudio.charts.plot_data import PlotData
from regstudio.compute.arrays import Floats, Indices
from regstudio.feedback.errors import InputError
from regstudio.optimizers.trace import between

LONG_RUN = 60
"""The number of steps above which the step axis is logarithmic by default."""


def options(plot_data: PlotData) -> list[Option]:
    """Offer log scales, which start on for a long run or a wide range of losses."""
    losses = plot_data.fit.trace.losses
    wide = losses.min() > 0 and losses.max() > 30 * losses.min()
    return [
        Option("log_steps", "Log steps", ON if plot_data.fit.steps > LONG_RUN else OFF),
        Option("log_loss", "Log loss", ON if wide else OFF),
    ]


def animation(plot_data: PlotData, chosen: Choices) -> ChartAnimation:
    """Animate the loss by step, with a dashed line at the least loss."""
    trace = plot_data.fit.trace
    loss = plot_data.fit.loss
    if not plot_data.fit.model.optimizer.iterative or not trace.last:
        raise InputError("This fit took no steps to show. Pick Descent to watch one.")
    steps = trace.steps.astype(np.float64)
    losses = trace.losses
    log_steps = chosen["log_steps"] == ON
    log_loss = chosen["log_loss"] == ON and losses.min() > 0
    least = loss.given(np.array(plot_data.fit.linearization.value))
    floor = np.empty(0) if plot_data.fit.linearization.is_perfect else least
    first, last = limits_of(steps + 1, log=log_steps, margin=0.03)
    x_axis = Axis("Step", (first - 1, last - 1), log_steps, shift=1)
    y_axis = Axis(loss.name, limits_of(losses, floor, log=log_loss), log_loss)
    vertices = trace.thinned()
    behind = (
        Line(np.array(x_axis.limits), np.full(2, least), "guide", dashed=True),
        Line(steps[vertices], losses[vertices], "path", opacity=0.25),
    )

    def frame(position: float) -> Chart:
        x, y = (so_far(values, vertices, position) for values in (steps, losses))
        layers = (*behind, Line(x, y, "path", 2), Points(x[-1:], y[-1:], "path", size=1.4))
        return Chart(x_axis, y_axis, layers)

    return frame


def so_far(values: Floats, vertices: Indices, position: float) -> Floats:
    """Return the values at the vertices before a position, and then the value at that position."""
    return np.append(values[vertices[vertices < position]], between(values, position))
