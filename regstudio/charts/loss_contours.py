"""The options, axes and contours that every plot of the loss surface shares."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from regstudio.charts.chart import Axis, Box, Heatmap, Layer, Points, limits_of
from regstudio.charts.contours import contour_lines
from regstudio.charts.options import Choices, Option
from regstudio.compute.arrays import Floats
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.models.design_matrix import INTERCEPT
from regstudio.optimizers.loop import Status
from regstudio.studies.surface import Surface

CONTOURS = 13
MAX_REFITTED = 12
"""The most parameters for which an iterative fit of terms re-optimizes the rest by default."""
REST = {"refit": "Re-optimized", "held": "Held at their best"}
UNITS = {"own": "Your own units", "standardized": "Standardized, as descent walks"}


def surface_options(fit: Fit) -> list[Option]:
    """Return the options that choose a surface's parameters, its units and how the rest are set."""
    names = [
        name for name in fit.parameters.names if name not in fit.spec.fix
    ] or fit.parameters.names
    values = dict(zip(names, names, strict=True))
    units = Option("units", "Axes in", "own", UNITS)
    if len(names) == 1:
        return [Option("x", "Across", names[0], values), units]
    first, second = _default_pair(fit, names)
    is_quick = fit.closed_form or (fit.frame.has_terms and len(names) <= MAX_REFITTED)
    has_others = len(names) > 2
    across, up = ("", "×") if has_others else ("Across", "Up")
    offered = [
        Option("x", across, first, values, prominent=has_others),
        Option("y", up, second, values, prominent=has_others),
    ]
    if has_others:
        offered.append(
            Option("rest", "The other parameters", "refit" if is_quick else "held", REST)
        )
    return [*offered, units]


def _default_pair(fit: Fit, names: list[str]) -> list[str]:
    """Choose the two parameters that a surface shows at first.

    An aliased column is paired with the column that contributes most to it, to show the direction
    in which the loss is flat. Otherwise the pair is two slopes, or an equation's last parameters,
    which are usually the ones that make its surface nonquadratic.
    """
    every = fit.parameters.names
    columns = fit.factorization
    if columns and columns.redundant:
        index = next(iter(columns.redundant))
        shares = np.abs(columns.combination(index)) * np.hypot.reduce(
            columns.factor[:, columns.estimable], axis=0
        )
        return [every[columns.estimable[np.argmax(shares)]], every[index]]
    slopes = [every[index] for index in fit.coefficients if every[index] != INTERCEPT]
    if len(slopes) < 2:
        return names[:2]
    is_typed = not (fit.frame.has_terms or fit.family.distribution)
    return slopes[-2:] if is_typed else slopes[:2]


def chosen_surface(fit: Fit, chosen: Choices) -> Surface:
    """Return the loss surface that the choices describe, or raise `InputError` if there is none."""
    if fit.status is Status.NO_OPTIMUM and fit.family.reduces_to_squares:
        raise InputError("This likelihood has no maximum to draw a surface around.")
    if chosen["x"] == chosen.get("y"):
        raise InputError("Choose two different parameters.")
    names = [chosen[key] for key in "xy" if key in chosen]
    return Surface(fit, names, chosen.get("rest") == "refit", chosen["units"] == "standardized")


def framing(surface: Surface, runs: Sequence[Fit]) -> list[Axis]:
    """Return axes around the minimum that hold each path, or a diverging run's first steps."""
    walked = [_within_reach(run, surface.fit) for run in runs if run.model.optimizer.iterative]
    paths = surface.place_of(np.vstack([surface.best, *walked]))
    if surface.fit.status is Status.NO_OPTIMUM:
        limits = [limits_of(path, margin=0.25) for path in paths]
        return list(map(Axis, surface.labels, limits))
    best = paths[:, 0]
    farthest = np.abs(np.where(np.isfinite(paths), paths - best[:, None], 0)).max(axis=1)
    reach = np.fmax.reduce([4.5 * surface.std_errors(), 1.15 * farthest, 1e-12 * np.abs(best)])
    if surface.standardized:  # one scale for both, so that circular contours look circular
        reach[:] = reach.max()
    axes = []
    for axis, label in enumerate(surface.labels):
        low = best[axis] - reach[axis]
        if surface.is_positive(axis):
            low = max(low, min(best[axis] / 3, 0.8 * paths[axis].min()))
        axes.append(Axis(label, (float(low), float(best[axis] + reach[axis]))))
    return axes


def _within_reach(run: Fit, fit: Fit) -> Floats:
    """Return a run's path, cut where a failed run is three times as far off as its start was."""
    losses = run.trace.losses
    least = fit.loss.value(fit.best)
    # Near a minimum the loss is quadratic, so three times as far is nine times as high.
    near = losses - least <= 9 * (losses[0] - least) + 1e-9 * abs(least)
    return run.path if run.converged else run.path[np.logical_and.accumulate(near)]


def resolutions(surface: Surface) -> tuple[int, ...]:
    """Return the number of grid points a side, from the first picture to the finest."""
    if surface.is_cheap:
        return (81, 221)
    return (25, 61, 101) if surface.refitting else (45, 121)


class Heights(NamedTuple):
    """The loss on a grid, as the square root of its excess over the least value there."""

    x: Floats
    y: Floats
    shares: Floats
    """The heights as `[y, x]`, from 0 to 1. The highest are clipped."""
    least: float
    """The loss at a height of 0."""
    cutoff: float
    """The root of the excess at a height of 1."""


def heights_over(surface: Surface, box: Box, count: int, progress: Progress) -> Heights:
    """Return the heights of a surface on an even grid over a box, of `count` points a side."""
    x, y = (np.linspace(*limits, count) for limits in box)
    is_first = count == resolutions(surface)[0]
    loss = surface.loss(x[None, :], y[:, None], progress=progress, is_rough=is_first)
    if np.isnan(loss).all():
        return Heights(x, y, loss, math.nan, math.nan)
    least = float(np.nanmin(loss))
    roots = np.sqrt(loss - least)
    cutoff = float(min(np.nanmax(roots), 3 * np.nanquantile(roots, 0.6)) or 1)
    return Heights(x, y, np.minimum(roots / cutoff, 1), least, cutoff)


def contour_layers(surface: Surface, box: Box, count: int, progress: Progress) -> tuple[Layer, ...]:
    """Return the shading and contours of the loss over a box, with a cross at any minimum.

    Contours are even in the fourth root of the excess loss, so that they are closer near the
    minimum and a narrow valley shows.
    """
    x, y, heights, *_ = heights_over(surface, box, count, progress)
    levels = np.linspace(0.14, 0.97, CONTOURS) ** 2
    layers = (Heatmap(np.sqrt(heights), box), contour_lines(x, y, heights, levels, opacity=0.2))
    if surface.fit.status is Status.NO_OPTIMUM or not surface.fit.knows_the_minimum:
        return layers
    best = surface.place_of(surface.best[None])
    return (*layers, Points(best[0], best[1], "text", symbol="cross", size=1.5))
