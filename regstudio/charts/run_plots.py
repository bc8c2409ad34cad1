"""Several runs in one picture: a race, and descents from many starts."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from regstudio.charts.chart import (
    Axis,
    Chart,
    ChartAnimation,
    Label,
    Layer,
    Line,
    Points,
    captioned,
    limits_of,
)
from regstudio.charts.loss_contours import contour_layers, framing, resolutions
from regstudio.charts.loss_plot import so_far
from regstudio.charts.palette import Color
from regstudio.charts.surface_plot import loss_line
from regstudio.compute.arrays import Floats
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.studies.minima import Minima
from regstudio.studies.race import Runner
from regstudio.studies.surface import Surface

DECADES_SHOWN = 10
"""The number of powers of ten by which the excess loss can fall before it is clipped."""
MAX_LABELED = 8


def race_paths(surface: Surface, runners: Sequence[Runner], progress: Progress) -> ChartAnimation:
    """Animate several optimizers' paths over one loss surface. The position counts steps."""
    backdrop = _backdrop(surface, framing(surface, [runner.fit for runner in runners]), progress)
    paths = [_placed(surface, runner.fit.path) for runner in runners]
    return _raced(backdrop, runners, paths)


def race_losses(runners: Sequence[Runner]) -> ChartAnimation:
    """Animate each optimizer's loss above the lowest that any reached.

    The log scale shows each one's rate of convergence. The position counts steps.
    """
    least = min(runner.fit.trace.losses.min() for runner in runners)
    first = (runners[0].fit.trace.losses[0] - least) or 1.0
    floor = first * 10.0**-DECADES_SHOWN
    most = max(runner.fit.steps for runner in runners)
    low, high = limits_of(np.array([1.0, most + 2]), log=True, margin=0.03)
    x_axis = Axis("Step", (low - 1, high - 1), log=True, shift=1)
    y_axis = Axis(f"{runners[0].fit.loss.name} above the least", (floor / 2, first * 30), True)
    paths = [
        np.array([runner.fit.trace.steps, np.maximum(runner.fit.trace.losses - least, floor)])
        for runner in runners
    ]
    return _raced(Chart(x_axis, y_axis, ()), runners, paths)


def basin_backdrop(surface: Surface, minima: Minima, progress: Progress) -> Chart:
    """Draw the loss surface wide enough for the minima and the starts, but for the farthest few."""
    descents = [one for basin in (*minima.basins, minima.lost) for one in basin]
    starts = surface.place_of(np.array([one.path[0] for one in descents]))
    ends = surface.place_of(np.array([surface.best, *(b[0].path[-1] for b in minima.basins[:4])]))
    axes = []
    for axis, label in enumerate(surface.labels):
        middle = np.quantile(starts[axis], [0.05, 0.95])
        axes.append(Axis(label, limits_of(middle, ends[axis], margin=0.12)))
    return _backdrop(surface, axes, progress)


def basin_chart(surface: Surface, backdrop: Chart, minima: Minima) -> Chart:
    """Draw each start's path over the backdrop, in the color of the minimum that it reached."""
    layers: list[Layer] = []
    groups: list[tuple[Color, Sequence[Floats]]] = [("guide", [one.path for one in minima.lost])]
    groups += [(n, [one.path for one in basin]) for n, basin in enumerate(minima.basins)]
    for color, paths in groups:
        for x, y in (_placed(surface, path) for path in paths):
            layers += [
                Line(x, y, color, 1.3, 0.75),
                Points(x[:1], y[:1], color, hollow=True, size=0.9),
            ]
    for number, basin in enumerate(minima.basins[:MAX_LABELED]):
        x, y = _placed(surface, basin[0].path[-1:])
        layers += [Points(x, y, number, size=1.8), Label(x[0], y[0], f" {number + 1}", strong=True)]
    caption = captioned(backdrop.caption, "gray: reached no minimum" if minima.lost else "")
    return Chart(backdrop.x, backdrop.y, (*backdrop.layers, *layers), caption)


def basin_fits(frame: Chart, previews: Sequence[Sequence[Layer]]) -> Chart:
    """Draw the data, with the model at each minimum in that minimum's color."""
    data = [layer for layer in frame.layers if getattr(layer, "color", None) == "data"]
    curves = []
    # The first minimum is drawn last, so that it lies on top.
    for number, layers in reversed(list(enumerate(previews[:MAX_LABELED]))):
        for layer in layers:
            if isinstance(layer, Line | Points):
                curves.append(replace(layer, color=number, opacity=1.0))
    return Chart(frame.x, frame.y, (*data, *curves), thinning=frame.thinning)


def _backdrop(surface: Surface, axes: list[Axis], progress: Progress) -> Chart:
    name = surface.fit.loss.name
    if len(axes) == 1:
        curve = loss_line(surface, axes[0].limits)
        return Chart(axes[0], Axis(name, limits_of(curve.y)), (replace(curve, color="guide"),))
    box = axes[0].limits, axes[1].limits
    second_resolution = resolutions(surface)[1]
    below = contour_layers(surface, box, second_resolution, progress)
    return Chart(axes[0], axes[1], below, captioned(name, surface.remark))


def _placed(surface: Surface, path: Floats) -> Floats:
    """Return a path's x and y on the surface. With one parameter, y is the loss."""
    places = surface.place_of(path)
    return places if len(places) == 2 else np.array([places[0], surface.loss(places[0])])


def _raced(backdrop: Chart, runners: Sequence[Runner], paths: list[Floats]) -> ChartAnimation:
    """Animate the paths of several optimizers over a backdrop.

    Each line is thinner than the one below it, so that those that take one path can all be seen.
    """
    legend = tuple((runner.entry.label, number) for number, runner in enumerate(runners))
    backdrop = replace(backdrop, legend=legend)
    widths = np.linspace(min(1.2 * len(runners), 5), 1.2, len(runners))

    def tracks(number: int, fit: Fit, step: float) -> tuple[Layer, Layer]:
        position = float(np.interp(step, fit.trace.steps, np.arange(len(fit.trace.steps))))
        x, y = (so_far(values, fit.trace.thinned(), position) for values in paths[number])
        line = Line(x, y, number, widths[number])
        end = Points(x[-1:], y[-1:], number, size=0.9 + 0.25 * widths[number])
        return line, end

    def frame(step: float) -> Chart:
        layers = list(backdrop.layers)
        for number, runner in enumerate(runners):
            layers += tracks(number, runner.fit, step)
        return replace(backdrop, layers=tuple(layers))

    return frame
