"""The loss surface as contours, with the optimizer's path over it."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from regstudio.charts.chart import (
    Axis,
    Box,
    Chart,
    ChartAnimation,
    LabelSet,
    Line,
    Points,
    captioned,
    limits_of,
    still,
)
from regstudio.charts.interactive import InteractiveChart, Refinement
from regstudio.charts.loss_contours import (
    chosen_surface,
    contour_layers,
    framing,
    resolutions,
    surface_options,
)
from regstudio.charts.options import ON, Choices, Option
from regstudio.charts.paths import PlacedPath
from regstudio.charts.penalty_surface import penalty_option, region_axes, region_layers
from regstudio.charts.plot_data import PlotData
from regstudio.charts.probe import Prober
from regstudio.charts.region import ConfidenceRegion
from regstudio.feedback.digits import percent
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.studies.shrinkage import PenaltyRegion
from regstudio.studies.surface import OWN, Surface

CURVE_POINTS = 300


def options(plot_data: PlotData) -> list[Option]:
    """Return the shared surface options, with the confidence region if there are two axes."""
    shared = surface_options(plot_data.fit)
    if not any(option.key == "y" for option in shared):
        return shared
    if net := plot_data.fit.model.elastic_net:
        has_region = np.count_nonzero(net.scales[plot_data.fit.parameters.free]) > 1
        return [*shared, penalty_option(plot_data.fit)] if has_region else shared
    level = percent(plot_data.fit.spec.level)
    return [*shared, Option("region", f"Joint {level} confidence region", ON)]


def animation(plot_data: PlotData, chosen: Choices) -> ChartAnimation:
    """Animate the optimizer's path over the loss: its contours, or one parameter's curve."""
    fit = plot_data.fit
    surface = chosen_surface(fit, chosen)
    if "y" not in chosen:
        return _loss_curve(fit, surface)
    path = PlacedPath(fit, lambda theta, _: surface.place_of(theta))
    if penalty_region := PenaltyRegion.of(surface):
        return _with_penalty(surface, penalty_region, path, chosen.get("penalized") == ON)
    x_axis, y_axis = framing(surface, [fit])
    is_distorted = surface.units != OWN and not x_axis.is_to_scale
    caption = captioned(fit.loss.name, surface.remark, "not to one scale" if is_distorted else "")
    region = ConfidenceRegion.of(surface) if chosen.get("region") == ON else None
    with_region = captioned(caption, region.remark) if region else caption
    if chosen.get("region") == ON and fit.uncertainty and not region:
        with_region = captioned(caption, "no region: one of the two has no standard error")

    def over(count: int, box: Box, progress: Progress) -> ChartAnimation:
        below = contour_layers(surface, box, count, progress)
        outline = [region.outline(count, progress)] if region else []

        # The outline goes under the contours' labels.
        outlined = sorted([*below, *outline], key=lambda layer: isinstance(layer, LabelSet))

        def frame(position: float) -> Chart:
            if not fit.ends_at(position):
                return Chart(x_axis, y_axis, (*below, *path.layers(position)), caption)
            return Chart(x_axis, y_axis, (*outlined, *path.layers(position)), with_region)

        return frame

    refinements = [partial(over, count) for count in resolutions(surface)]
    return _probed(surface, x_axis, y_axis, refinements)


def _with_penalty(
    surface: Surface, region: PenaltyRegion, path: PlacedPath, is_shaded: bool
) -> ChartAnimation:
    """Animate the path over a surface that shows the penalty's region."""
    fit = surface.fit
    x_axis, y_axis = region_axes(surface, region)
    name = fit.loss.name
    if not is_shaded:
        name = f"{name.removeprefix('Penalized ')} with no penalty on these two"
    caption = captioned(name, surface.remark)

    def over(count: int, box: Box, progress: Progress) -> ChartAnimation:
        below = region_layers(surface, region, is_shaded, box, count, progress)

        def frame(position: float) -> Chart:
            walked = path.layers(position) if is_shaded or fit.model.is_watched else ()
            return Chart(x_axis, y_axis, (*below, *walked), caption)

        return frame

    return _probed(surface, x_axis, y_axis, [partial(over, n) for n in resolutions(surface)])


def loss_line(surface: Surface, limits: tuple[float, float]) -> Line:
    """Return the loss as a curve over a range of a surface's only parameter."""
    x = np.linspace(*limits, CURVE_POINTS)
    return Line(x, surface.loss(x), width=2)


def _loss_curve(fit: Fit, surface: Surface) -> ChartAnimation:
    (x_axis,) = framing(surface, [fit])
    path = PlacedPath(fit, lambda theta, losses: np.vstack([surface.place_of(theta), losses]))
    (best,) = surface.place_of(surface.best[None])
    y_axis = Axis(fit.loss.name, limits_of(loss_line(surface, x_axis.limits).y))
    cross = Points(best, surface.loss(best), "text", symbol="cross")
    marks = [cross] if fit.knows_the_minimum else []

    def over(box: Box, progress: Progress) -> ChartAnimation:
        curve = loss_line(surface, box[0])
        return lambda position: Chart(
            x_axis,
            y_axis,
            (curve, *marks, *path.layers(position)),
            surface.remark,
            hint="Click to set the start",
        )

    return _probed(surface, x_axis, y_axis, [over])


def _probed(
    surface: Surface, x_axis: Axis, y_axis: Axis, refinements: Sequence[Refinement]
) -> InteractiveChart:
    """Return a chart of the surface that answers the pointer, and is drawn by its refinements."""
    bare = still(Chart(x_axis, y_axis, ()))
    return InteractiveChart(bare, probe=Prober(surface, x_axis, y_axis), refinements=refinements)
