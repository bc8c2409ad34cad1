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
from regstudio.studies.minima import Census
from regstudio.studies.race import Runner
from regstudio.studies.surface import Surface

DECADES_SHOWN = 10
MAX_LABELED = 8


def race_paths(surface: Surface, runners: Sequence[Runner], progress: Progress) -> ChartAnimation:
    """Its position is a number of steps, and so is that of `race_losses`."""
    backdrop = _backdrop(surface, framing(surface, [runner.fit for runner in runners]), progress)
    paths = [_placed(surface, runner.fit.path) for runner in runners]
    return _raced(backdrop, runners, paths)


def race_losses(runners: Sequence[Runner]) -> ChartAnimation:
    """Above the lowest that any reached, on a log scale, which shows each one's rate of closing."""
    least = min(runner.fit.trace.losses.min() for runner in runners)
    first = (runners[0].fit.trace.losses[0] - least) or 1.0
    floor, most = first * 10.0**-DECADES_SHOWN, max(runner.fit.steps for runner in runners)
    low, high = limits_of(np.array([1.0, most + 2]), log=True, margin=0.03)
    x_axis = Axis("Step", (low - 1, high - 1), log=True, shift=1)
    y_axis = Axis(
        f"{runners[0].fit.problem.loss_name} above the least", (floor / 2, first * 30), True
    )
    paths = [
        np.array([runner.fit.trace.steps, np.maximum(runner.fit.trace.losses - least, floor)])
        for runner in runners
    ]
    return _raced(Chart(x_axis, y_axis, ()), runners, paths)


def basin_backdrop(surface: Surface, census: Census, progress: Progress) -> Chart:
    """Wide enough for the minima and the starts, but for the farthest few."""
    descents = [one for basin in (*census.basins, census.lost) for one in basin]
    starts = surface.place_of(np.array([one.path[0] for one in descents]))
    ends = surface.place_of(np.array([surface.best, *(b[0].path[-1] for b in census.basins[:4])]))
    axes = []
    for axis, label in enumerate(surface.labels):
        middle = np.quantile(starts[axis], [0.05, 0.95])
        axes.append(Axis(label, limits_of(middle, ends[axis], margin=0.12)))
    return _backdrop(surface, axes, progress)


def basin_chart(surface: Surface, backdrop: Chart, census: Census) -> Chart:
    layers: list[Layer] = []
    groups: list[tuple[Color, Sequence[Floats]]] = [("guide", [one.path for one in census.lost])]
    groups += [(n, [one.path for one in basin]) for n, basin in enumerate(census.basins)]
    for color, paths in groups:
        for x, y in (_placed(surface, path) for path in paths):
            layers += [
                Line(x, y, color, 1.3, 0.75),
                Points(x[:1], y[:1], color, hollow=True, size=0.9),
            ]
    for number, basin in enumerate(census.basins[:MAX_LABELED]):
        x, y = _placed(surface, basin[0].path[-1:])
        layers += [Points(x, y, number, size=1.8), Label(x[0], y[0], f" {number + 1}", strong=True)]
    caption = captioned(backdrop.caption, "gray: reached no minimum" * bool(census.lost))
    return Chart(backdrop.x, backdrop.y, (*backdrop.layers, *layers), caption)


def basin_fits(frame: Chart, previews: Sequence[Sequence[Layer]]) -> Chart:
    """The data, with the model at each minimum in its color."""
    data = [layer for layer in frame.layers if getattr(layer, "color", None) == "data"]
    curves = [
        replace(layer, color=number, opacity=1.0)
        for number, layers in reversed(list(enumerate(previews[:MAX_LABELED])))
        for layer in layers
        if isinstance(layer, Line | Points)
    ]
    return Chart(frame.x, frame.y, (*data, *curves), thinning=frame.thinning)


def _backdrop(surface: Surface, axes: list[Axis], progress: Progress) -> Chart:
    name = surface.fit.problem.loss_name
    if len(axes) == 1:
        bowl = loss_line(surface, axes[0].limits)
        return Chart(axes[0], Axis(name, limits_of(bowl.y)), (replace(bowl, color="guide"),))
    below = contour_layers(
        surface, (axes[0].limits, axes[1].limits), resolutions(surface)[:2][-1], progress
    )
    return Chart(axes[0], axes[1], below, captioned(name, surface.remark))


def _placed(surface: Surface, path: Floats) -> Floats:
    """With one parameter, a path rides on the loss curve."""
    places = surface.place_of(path)
    return places if len(places) == 2 else np.array([places[0], surface.loss(places[0])])


def _raced(backdrop: Chart, runners: Sequence[Runner], paths: list[Floats]) -> ChartAnimation:
    """Each is thinner than the one below it, so that those that take one path can all be seen."""
    legend = tuple((runner.entry.label, number) for number, runner in enumerate(runners))
    backdrop, widths = (
        replace(backdrop, legend=legend),
        np.linspace(min(1.2 * len(runners), 5), 1.2, len(runners)),
    )

    def tracks(number: int, fit: Fit, step: float) -> tuple[Layer, Layer]:
        position = float(np.interp(step, fit.trace.steps, np.arange(len(fit.trace.steps))))
        x, y = (so_far(values, fit.trace.thinned(), position) for values in paths[number])
        return Line(x, y, number, widths[number]), Points(
            x[-1:], y[-1:], number, size=0.9 + 0.25 * widths[number]
        )

    def frame(step: float) -> Chart:
        moving = (tracks(number, runner.fit, step) for number, runner in enumerate(runners))
        return replace(backdrop, layers=(*backdrop.layers, *(one for two in moving for one in two)))

    return frame
