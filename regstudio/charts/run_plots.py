"""Several runs in one picture: a race, and descents from many starts. A position counts steps."""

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
from regstudio.charts.held_axes import steadied
from regstudio.charts.loss_contours import (
    axes_over,
    contour_layers,
    framing,
    places_to_show,
    resolutions,
)
from regstudio.charts.loss_plot import step_axis
from regstudio.charts.palette import Color
from regstudio.charts.paths import MAX_STEP_MARKS, so_far
from regstudio.charts.surface_plot import loss_line
from regstudio.compute.arrays import Floats
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.optimizers.loop import Status
from regstudio.optimizers.trace import between, position_of
from regstudio.studies.minima import LEADING_ENDS, Minima
from regstudio.studies.race import Runner
from regstudio.studies.surface import Surface

DECADES_SHOWN = 10
"""The number of powers of ten by which the excess loss can fall before it is clipped."""
STRAYING = 0.5
"""How far a race's axes follow the other runners past the first one's path, in its lengths."""
MAX_LABELED = 8
MAX_VERTICES = 3000
"""About the most vertices that all the paths from many starts have between them."""


class Backdrop:
    """The loss surface behind several runs, which is drawn again only if they outgrow its axes."""

    def __init__(self, surface: Surface) -> None:
        self.surface = surface
        self._drawn: tuple[list[Axis], Chart] | None = None

    def spanning(self, axes: list[Axis], progress: Progress) -> Chart:
        """Return the surface over about these axes."""
        if self._drawn:
            earlier, chart = self._drawn
            axes = list(map(steadied, axes, earlier))
            if axes == earlier:
                return chart
        self._drawn = axes, self._over(axes, progress.nested())
        return self._drawn[1]

    def placed(self, path: Floats) -> Floats:
        """Return a path's x and y on the surface. With one parameter, y is the loss."""
        places = self.surface.place_of(path)
        return places if len(places) == 2 else np.array([places[0], self.surface.loss(places[0])])

    def _over(self, axes: list[Axis], progress: Progress) -> Chart:
        surface = self.surface
        name = surface.fit.loss.name
        if len(axes) == 1:
            curve = loss_line(surface, axes[0].limits)
            return Chart(axes[0], Axis(name, limits_of(curve.y)), (replace(curve, color="guide"),))
        box = axes[0].limits, axes[1].limits
        second_resolution = resolutions(surface)[1]
        below = contour_layers(surface, box, second_resolution, progress)
        return Chart(axes[0], axes[1], below, captioned(f"Contours: {name}", surface.remark))


def race_paths(backdrop: Backdrop, runners: Sequence[Runner], progress: Progress) -> ChartAnimation:
    """Animate several optimizers' paths over one loss surface."""
    axes = _race_axes(backdrop.surface, [runner.fit for runner in runners])
    paths = [backdrop.placed(runner.fit.path) for runner in runners]
    return _raced(backdrop.spanning(axes, progress), runners, paths)


def race_losses(runners: Sequence[Runner]) -> ChartAnimation:
    """Animate each optimizer's loss above the least, on a log scale that shows its convergence.

    Until the race has ended, the step axis spans all that a runner may take, so it stays still.
    """
    runs = [runner.fit for runner in runners]
    lead = runs[0]
    known = [fit for fit in (lead.with_minimum, *runs) if fit.knows_the_minimum]
    reached = min(run.trace.losses.min() for run in runs)
    least = min([reached, *(fit.loss.value(fit.best) for fit in known)])
    is_under_way = any(run.is_running for run in runs)
    first = (lead.trace.losses[0] - least) or 1.0
    floor = first * 10.0**-DECADES_SHOWN
    baseline = "the least" if known else "the lowest reached"
    y_axis = Axis(f"{lead.loss.name} above {baseline}", (floor / 2, first * 30), True)
    paths = [
        np.array([run.trace.steps, np.maximum(run.trace.losses - least, floor)]) for run in runs
    ]
    length = lead.step_limit if is_under_way else max(run.steps for run in runs)
    return _raced(Chart(step_axis(max(length, 1), log=True), y_axis, ()), runners, paths)


def basin_paths(backdrop: Backdrop, minima: Minima, progress: Progress) -> ChartAnimation:
    """Animate the descents from all starts, each in the color of the minimum that it reaches."""
    below = backdrop.spanning(_basin_axes(backdrop.surface, minima), progress)
    if minima.is_flat:  # the surface's cross would single out one minimum among equals
        layers = tuple(layer for layer in below.layers if not isinstance(layer, Points))
        below = replace(below, layers=layers)
    paths_by_color: dict[Color, list[Floats]] = {
        "guide": list(minima.lost),
        "text": list(minima.unsorted),
        **{number: [one.path for one in basin] for number, basin in enumerate(minima.basins)},
    }
    length = max(map(len, minima.paths))
    spread = np.geomspace(1, length, max(MAX_VERTICES // len(minima.paths), 10))
    vertices = np.unique(spread.round().astype(np.intp)) - 1
    bundles = {
        color: _stacked([backdrop.placed(path) for path in paths], length)
        for color, paths in paths_by_color.items()
        if paths
    }
    starts = [
        Points(bundle[0, 0], bundle[0, 1], color, hollow=True, size=0.9)
        for color, bundle in bundles.items()
    ]
    numbered = minima.ends[: LEADING_ENDS if minima.is_flat else MAX_LABELED]
    numbered_paths = [backdrop.placed(descent.path).T for descent, _ in numbered]
    caption = captioned(below.caption, "gray: reached no minimum" if minima.lost else "")

    def frame(step: float) -> Chart:
        layers = [*below.layers, *starts]
        for color, bundle in bundles.items():
            heads = between(bundle, step)
            gaps = np.full_like(heads, np.nan)
            walked = np.concatenate([bundle[vertices[vertices < step]], [heads, gaps]])
            x, y = walked.transpose(1, 2, 0).reshape(2, -1)
            layers.append(Line(x, y, color, 1.3, 0.75))
            layers.append(Points(heads[0], heads[1], color, size=0.8))
        for number, path in enumerate(numbered_paths):
            # On a floor a number belongs to one descent, and travels with it.
            x, y = between(path, min(step, len(path) - 1)) if minima.is_flat else path[-1]
            color = "path" if minima.is_flat else number
            layers.append(Points(np.array([x]), np.array([y]), color, size=1.8))
            layers.append(Label(x, y, f" {number + 1}", strong=True))
        return Chart(below.x, below.y, tuple(layers), caption)

    return frame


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


def _basin_axes(surface: Surface, minima: Minima) -> list[Axis]:
    """Return axes wide enough for the best minima and the starts, but for the farthest few."""
    starts = surface.place_of(np.array([path[0] for path in minima.paths]))
    ends = surface.place_of(
        np.array([surface.best, *(one.path[-1] for one, _ in minima.ends[:LEADING_ENDS])])
    )
    middles = np.quantile(starts, [0.05, 0.95], axis=1).T
    limits = [limits_of(places, margin=0.12) for places in np.hstack([middles, ends])]
    return axes_over(surface, np.array(limits))


def _stacked(paths: Sequence[Floats], length: int) -> Floats:
    """Return paths as `[step, axis, path]`. One that has ended stays where it ended."""
    padded = [path[:, np.minimum(np.arange(length), path.shape[1] - 1)] for path in paths]
    return np.array(padded).transpose(2, 1, 0)


def _race_axes(surface: Surface, runs: Sequence[Fit]) -> list[Axis]:
    """Return axes that the first runner's path fills. The others may stray a little beyond it."""
    lead = places_to_show(surface, runs[:1])
    lengths = np.ptp(lead, axis=1, keepdims=True)
    if surface.fit.status is Status.NO_OPTIMUM or not (lengths > 0).all():
        return framing(surface, runs)
    reach = np.column_stack([lead.min(axis=1), lead.max(axis=1)]) + STRAYING * lengths * [-1, 1]
    everyone = np.clip(places_to_show(surface, runs), reach[:, :1], reach[:, 1:])
    limits = np.array([limits_of(places, margin=0.15) for places in everyone])
    return axes_over(surface, limits, everyone)


def _raced(backdrop: Chart, runners: Sequence[Runner], paths: list[Floats]) -> ChartAnimation:
    """Animate the paths of several optimizers over a backdrop.

    Each line is thinner than the one below it, and each head smaller, so that runners that take one
    path can all be seen. Plain descent among other optimizers lies on top, in the color of the
    text, with a dot at each of its first steps. The heads lie above all the lines.
    """
    is_descent = [runner.entry.method == "gd" for runner in runners]
    descent = is_descent.index(True) if sum(is_descent) == 1 else None
    colors: list[Color] = [
        "text" if number == descent else number for number in range(len(runners))
    ]
    legend = tuple((one.entry.label, color) for one, color in zip(runners, colors, strict=True))
    backdrop = replace(backdrop, legend=legend)
    order = sorted(range(len(runners)), key=lambda number: number == descent)
    widths = np.linspace(min(1.5 * len(runners), 6.5), 2.2, len(runners))

    def frame(step: float) -> Chart:
        lines: list[Layer] = []
        heads = []
        for number, width in zip(order, widths.tolist(), strict=True):
            color = colors[number]
            position = position_of(runners[number].fit.trace.steps, step)
            x, y = (so_far(values, position) for values in paths[number])
            lines.append(Line(x, y, color, width))
            if number == descent:
                marked = min(int(position) + 1, MAX_STEP_MARKS)
                lines.append(Points(x[:marked], y[:marked], color, size=1.0))
            heads.append(Points(x[-1:], y[-1:], color, size=0.8 + 0.3 * width))
        return replace(backdrop, layers=(*backdrop.layers, *lines, *heads))

    return frame
