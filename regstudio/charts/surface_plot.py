"""The loss surface as contours, with the optimizer's path over it."""

import numpy as np

from regstudio.charts.chart import Axis, Chart, Film, Layer, Line, Points, Shade, limits_of
from regstudio.charts.contours import contour_lines
from regstudio.charts.dots import Dots, captioned
from regstudio.charts.loss_plot import so_far, thinned
from regstudio.charts.options import ON, Choices, Option
from regstudio.data.table import Floats
from regstudio.feedback.digits import percent
from regstudio.feedback.errors import InputError
from regstudio.fitting.fit import Fit
from regstudio.fitting.run import Status
from regstudio.fitting.trace import between
from regstudio.models.design_matrix import INTERCEPT
from regstudio.studies.surface import Coordinate, Surface, surface_of

GRID_POINTS = 221
CONTOURS = 13
MOST_STEP_MARKS = 40


def options(dots: Dots) -> list[Option]:
    fit = dots.fit
    names = fit.problem.names
    if len(names) == 1:
        return [Option("x", "over", names[0], {names[0]: names[0]})]
    own = fit.tangent.kept[fit.tangent.kept < len(fit.sample.parameters)]
    slopes = [names[index] for index in own if names[index] != INTERCEPT]
    # An equation's last parameters are usually the ones that bend its surface.
    first, second = (slopes[-2 * fit.spec.is_equation :] if len(slopes) > 1 else names)[:2]
    values = dict(zip(names, names, strict=True))
    return [
        Option("x", "", first, values, prominent=len(names) > 2),
        Option("y", "×", second, values, prominent=len(names) > 2),
        Option("region", f"Joint {percent(fit.spec.level)} confidence region", ON),
    ]


def film(dots: Dots, chosen: Choices) -> Film:
    fit = dots.fit
    if fit.status is Status.NO_OPTIMUM and fit.spec.is_gaussian:
        raise InputError("This likelihood has no maximum to draw a surface around.")
    if "y" not in chosen:
        return _loss_curve(fit, surface_of(fit, [chosen["x"]]))
    if chosen["x"] == chosen["y"]:
        raise InputError("Choose two different parameters.")
    surface = surface_of(fit, [chosen["x"], chosen["y"]])
    across, up = surface.coordinates
    x_axis, y_axis = (_axis(surface, coordinate) for coordinate in surface.coordinates)
    ground = _ground(surface, x_axis, y_axis)
    if fit.status is not Status.NO_OPTIMUM:
        x, y = np.array([across.best]), np.array([up.best])
        ground += (Points(x, y, "text", symbol="cross", size=1.5),)
    outline = surface.confidence_region() if chosen["region"] == ON else None
    region = () if outline is None else (Line(outline[0], outline[1], "text", 1.3, dashed=True),)
    caption = captioned(fit.problem.loss_name, surface.remark)
    with_region = captioned(caption, f"dashed: {percent(fit.spec.level)} region" * bool(region))

    def frame(position: float) -> Chart:
        path = _path(fit, across.path, up.path, position)
        if position < fit.trace.last:
            return Chart(x_axis, y_axis, (*ground, *path), caption)
        return Chart(x_axis, y_axis, (*ground, *path, *region), with_region)

    return frame


def _axis(surface: Surface, coordinate: Coordinate) -> Axis:
    """Around the minimum, wide enough for the path, or for the first swings of a runaway."""
    fit = surface.fit
    if fit.status is Status.NO_OPTIMUM:
        return Axis(coordinate.label, limits_of(coordinate.path, margin=0.25))
    reach = 4.5 * surface.std_error(coordinate)
    if fit.spec.optimizer.iterative:
        shown = np.ones(len(fit.path), bool)
        if fit.status is not Status.CONVERGED:
            shown = np.logical_and.accumulate(surface.near_the_start)
        reach = max(reach, 1.15 * float(np.abs(coordinate.path[shown] - coordinate.best).max()))
    reach = max(reach, abs(coordinate.best) * 1e-12)
    low = coordinate.best - reach
    if surface.is_positive(coordinate):
        low = max(low, min(coordinate.best / 3, 0.8 * float(coordinate.path[0])))
    return Axis(coordinate.label, (low, coordinate.best + reach))


def _ground(surface: Surface, x_axis: Axis, y_axis: Axis) -> tuple[Layer, ...]:
    """Contours are even in the fourth root of the rise, so that they crowd toward the floor and
    a narrow valley shows."""
    x, y = (np.linspace(*axis.limits, surface.resolution) for axis in (x_axis, y_axis))
    loss = surface.loss(x[None, :], y[:, None])
    loss[~np.isfinite(loss)] = np.nan
    if np.isnan(loss).all():
        raise InputError("The model is undefined all around here.")
    rise = np.sqrt(loss - np.nanmin(loss))
    rise = np.minimum(rise / (min(np.nanmax(rise), 3 * np.nanquantile(rise, 0.6)) or 1), 1)
    levels = np.linspace(0.14, 0.97, CONTOURS) ** 2
    return Shade(np.sqrt(rise)), contour_lines(x, y, rise, levels, opacity=0.2)


def _path(fit: Fit, x: Floats, y: Floats, position: float) -> tuple[Layer, ...]:
    if not fit.spec.optimizer.iterative:
        return ()
    vertices, marked = thinned(fit.trace), min(int(position) + 1, MOST_STEP_MARKS)
    return (
        Line(so_far(x, vertices, position), so_far(y, vertices, position), "path", 1.8),
        Points(x[:marked], y[:marked], "path", size=0.7),
        Points(x[:1], y[:1], "path", hollow=True, size=1.7),
        Points(between(x, position)[None], between(y, position)[None], "path", size=1.5),
    )


def _loss_curve(fit: Fit, surface: Surface) -> Film:
    (coordinate,) = surface.coordinates
    x_axis = _axis(surface, coordinate)
    x = np.linspace(*x_axis.limits, GRID_POINTS)
    bowl = Line(x, surface.loss(x), width=2)
    y_axis = Axis(fit.problem.loss_name, limits_of(bowl.y))
    best = np.array([coordinate.best])
    minimum = Points(best, surface.loss(best), "text", symbol="cross")
    return lambda position: Chart(
        x_axis, y_axis, (bowl, minimum, *_path(fit, coordinate.path, fit.trace.losses, position))
    )
