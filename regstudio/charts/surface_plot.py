"""The loss surface as contours, with the optimizer's path over it."""

from functools import partial

import numpy as np

from regstudio.charts.chart import (
    Axis,
    Box,
    Chart,
    ChartAnimation,
    Layer,
    Line,
    Points,
    captioned,
    limits_of,
)
from regstudio.charts.interactive import InteractiveChart
from regstudio.charts.loss_contours import (
    chosen_surface,
    contour_layers,
    framing,
    resolutions,
    surface_options,
)
from regstudio.charts.loss_plot import so_far
from regstudio.charts.options import ON, Choices, Option
from regstudio.charts.plot_data import PlotData
from regstudio.charts.probe import Prober
from regstudio.compute.arrays import Floats
from regstudio.feedback.digits import percent
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.optimizers.trace import between
from regstudio.studies.surface import Surface

CURVE_POINTS = 300
MAX_STEP_MARKS = 40


def options(plot_data: PlotData) -> list[Option]:
    """Return the shared surface options, with the confidence region if there are two axes."""
    shared = surface_options(plot_data.fit)
    if not any(option.key == "y" for option in shared):
        return shared
    level = percent(plot_data.fit.spec.level)
    return [*shared, Option("region", f"Joint {level} confidence region", ON)]


def animation(plot_data: PlotData, chosen: Choices) -> ChartAnimation:
    """Animate the optimizer's path over the loss: its contours, or one parameter's curve."""
    fit = plot_data.fit
    surface = chosen_surface(fit, chosen)
    if "y" not in chosen:
        return _loss_curve(fit, surface)
    x_axis, y_axis = framing(surface, [fit])
    x, y = surface.place_of(fit.path)
    outline = surface.confidence_region() if chosen["region"] == ON else None
    region = () if outline is None else (Line(outline[0], outline[1], "text", 1.3, dashed=True),)
    caption = captioned(fit.loss.name, surface.remark)
    region_remark = f"dashed: {percent(fit.spec.level)} region" if region else ""
    with_region = captioned(caption, region_remark)

    def over(count: int, box: Box, progress: Progress) -> ChartAnimation:
        below = contour_layers(surface, box, count, progress)

        def frame(position: float) -> Chart:
            path = path_layers(fit, x, y, position)
            if position < fit.trace.last:
                return Chart(x_axis, y_axis, (*below, *path), caption)
            return Chart(x_axis, y_axis, (*below, *path, *region), with_region)

        return frame

    refinements = [partial(over, count) for count in resolutions(surface)]
    first = refinements[0]((x_axis.limits, y_axis.limits), Progress())
    return InteractiveChart(first, probe=Prober(surface, x_axis, y_axis), refinements=refinements)


def path_layers(fit: Fit, x: Floats, y: Floats, position: float) -> tuple[Layer, ...]:
    """Return the optimizer's path up to a position, marking its start, first steps and end."""
    if not fit.model.optimizer.iterative:
        return ()
    vertices = fit.trace.thinned()
    marked = min(int(position) + 1, MAX_STEP_MARKS)
    return (
        Line(so_far(x, vertices, position), so_far(y, vertices, position), "path", 1.8),
        Points(x[:marked], y[:marked], "path", size=0.7),
        Points(x[:1], y[:1], "path", hollow=True, size=1.7),
        Points(between(x, position)[None], between(y, position)[None], "path", size=1.5),
    )


def loss_line(surface: Surface, limits: tuple[float, float]) -> Line:
    """Return the loss as a curve over a range of a surface's only parameter."""
    x = np.linspace(*limits, CURVE_POINTS)
    return Line(x, surface.loss(x), width=2)


def _loss_curve(fit: Fit, surface: Surface) -> ChartAnimation:
    (x_axis,) = framing(surface, [fit])
    (x,) = surface.place_of(fit.path)
    (best,) = surface.place_of(surface.best[None])
    y_axis = Axis(fit.loss.name, limits_of(loss_line(surface, x_axis.limits).y))
    minimum = Points(best, surface.loss(best), "text", symbol="cross")

    def over(box: Box, progress: Progress) -> ChartAnimation:
        curve = loss_line(surface, box[0])
        return lambda position: Chart(
            x_axis,
            y_axis,
            (curve, minimum, *path_layers(fit, x, fit.trace.losses, position)),
            captioned("Click to set the start", surface.remark),
        )

    first = over((x_axis.limits, y_axis.limits), Progress())
    return InteractiveChart(first, probe=Prober(surface, x_axis, y_axis), refinements=[over])
