"""What every picture of the loss shares: its choices, its framing and its contours."""

from collections.abc import Sequence

import numpy as np

from regstudio.charts.chart import Axis, Box, Heatmap, Layer, Points, limits_of
from regstudio.charts.contours import contour_lines
from regstudio.charts.options import Choices, Option
from regstudio.compute.arrays import Floats
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.fitting.run import Status
from regstudio.models.design_matrix import INTERCEPT
from regstudio.models.forms import Form
from regstudio.studies.surface import Surface

CONTOURS = 13
MAX_REFITTED = 12
REST = {"refit": "Re-optimized", "held": "Held at their best"}
UNITS = {"own": "Your own units", "standardized": "Standardized, as descent walks"}


def surface_options(fit: Fit) -> list[Option]:
    names = [name for name in fit.problem.names if name not in fit.spec.fix] or fit.problem.names
    values, units = dict(zip(names, names, strict=True)), Option("units", "Axes in", "own", UNITS)
    if len(names) == 1:
        return [Option("x", "Across", names[0], values), units]
    first, second = _default_pair(fit, names)
    is_quick = fit.linear or (fit.spec.form is Form.TERMS and len(names) <= MAX_REFITTED)
    across, up = ("", "×") if len(names) > 2 else ("Across", "Up")
    rest = Option("rest", "The other parameters", "refit" if is_quick else "held", REST)
    return [
        Option("x", across, first, values, prominent=len(names) > 2),
        Option("y", up, second, values, prominent=len(names) > 2),
        *[rest] * (len(names) > 2),
        units,
    ]


def _default_pair(fit: Fit, names: list[str]) -> list[str]:
    """A redundant column beside its nearest kin, to show their trough. Otherwise two slopes, or
    an equation's last parameters, which are usually the ones that bend its surface."""
    every, columns = fit.problem.names, fit.columns
    for index in columns.redundant if columns else ():
        assert columns
        shares = np.abs(columns.combination(index)) * columns.sizes[columns.kept]
        return [every[columns.kept[np.argmax(shares)]], every[index]]
    slopes = [every[index] for index in fit.coefficients if every[index] != INTERCEPT]
    return (slopes[-2 * fit.spec.is_equation :] if len(slopes) > 1 else names)[:2]


def chosen_surface(fit: Fit, chosen: Choices) -> Surface:
    if fit.status is Status.NO_OPTIMUM and fit.spec.is_gaussian:
        raise InputError("This likelihood has no maximum to draw a surface around.")
    if chosen["x"] == chosen.get("y"):
        raise InputError("Choose two different parameters.")
    names = [chosen[key] for key in "xy" if key in chosen]
    return Surface(fit, names, chosen.get("rest") == "refit", chosen["units"] == "standardized")


def framing(surface: Surface, runs: Sequence[Fit]) -> list[Axis]:
    """Around the minimum, wide enough for each path, or for the first swings of a runaway."""
    walked = [_within_reach(run, surface.fit) for run in runs if run.spec.optimizer.iterative]
    paths = surface.place_of(np.vstack([surface.best, *walked]))
    if surface.fit.status is Status.NO_OPTIMUM:
        return [*map(Axis, surface.labels, (limits_of(path, margin=0.25) for path in paths))]
    best = paths[:, 0]
    farthest = np.abs(np.where(np.isfinite(paths), paths - best[:, None], 0)).max(axis=1)
    reach = np.fmax.reduce([4.5 * surface.std_errors(), 1.15 * farthest, 1e-12 * np.abs(best)])
    if surface.standardized:  # one scale for both, so that a round bowl looks it
        reach[:] = reach.max()
    axes = []
    for axis, label in enumerate(surface.labels):
        low = best[axis] - reach[axis]
        if surface.is_positive(axis):
            low = max(low, min(best[axis] / 3, 0.8 * paths[axis].min()))
        axes.append(Axis(label, (float(low), float(best[axis] + reach[axis]))))
    return axes


def _within_reach(run: Fit, fit: Fit) -> Floats:
    """Of a run that failed, the steps until it is three times as far off as its start was."""
    losses, least = run.trace.losses, fit.problem.loss(fit.best)
    near = losses - least <= 9 * (losses[0] - least) + 1e-9 * abs(least)
    return run.path if run.converged else run.path[np.logical_and.accumulate(near)]


def resolutions(surface: Surface) -> tuple[int, ...]:
    """Grid points a side, from the first picture to the last."""
    return (81, 221) if surface.is_cheap else (25, 61, 101) if surface.refitting else (45, 121)


def heights_over(
    surface: Surface, box: Box, count: int, progress: Progress
) -> tuple[Floats, Floats, Floats]:
    """The grid, and the root of the loss's rise over it from 0 to 1, without the steepest walls."""
    x, y = (np.linspace(*limits, count) for limits in box)
    loss = surface.loss(x[None, :], y[:, None], progress=progress)
    if np.isnan(loss).all():
        return x, y, loss
    rise = np.sqrt(loss - np.nanmin(loss))
    return x, y, np.minimum(rise / (min(np.nanmax(rise), 3 * np.nanquantile(rise, 0.6)) or 1), 1)


def contour_layers(surface: Surface, box: Box, count: int, progress: Progress) -> tuple[Layer, ...]:
    """Contours are even in the fourth root of the rise, so that they crowd toward the floor and
    a narrow valley shows."""
    x, y, rise = heights_over(surface, box, count, progress)
    levels = np.linspace(0.14, 0.97, CONTOURS) ** 2
    layers = (Heatmap(np.sqrt(rise), box), contour_lines(x, y, rise, levels, opacity=0.2))
    if surface.fit.status is Status.NO_OPTIMUM:
        return layers
    best = surface.place_of(surface.best[None])
    return (*layers, Points(best[0], best[1], "text", symbol="cross", size=1.5))
