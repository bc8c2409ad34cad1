"""What repeated data sets do to a fit, beside what theory says that they should."""

import math
from collections.abc import Callable, Sequence

import numpy as np

from regstudio.charts.chart import Axis, Chart, Layer, Line, Points, bars, limits_of, segments
from regstudio.charts.curves import held_text
from regstudio.charts.plot_data import label_of
from regstudio.charts.region import ellipse
from regstudio.compute.arrays import Floats
from regstudio.feedback.digits import percent
from regstudio.fitting.inference.prediction import (
    continuous_predictors,
    fitted_range,
    predict,
    varied,
)
from regstudio.studies.simulation.process import DataGeneratingProcess
from regstudio.studies.simulation.refits import FACTORS, SweepPoint, Tally

FAN_CURVES = 80
CLOUD_POINTS = 2500
GRID_POINTS = 120
SWEPT = {"noise_variance": ("σ² × factor", 1), "rows": ("N × factor", 0)}
"""The legend's label and color for each quantity that a sweep varies."""


def fan_chart(tally: Tally) -> Chart:
    """Draw the curves of the first simulated fits around the true curve."""
    process = tally.process
    x, x_axis, label, heights_at, caption = _fan_axes(process)
    thetas = np.tile(np.nan_to_num(process.fit.path[-1]), (FAN_CURVES + 1, 1))
    thetas[:, : len(process.theta)] = process.theta
    estimates = tally.estimates[:FAN_CURVES]
    thetas[1 : 1 + len(estimates), process.tracked] = estimates
    truth, *fits = map(heights_at, thetas[: 1 + len(estimates)])
    layers = (*(Line(x, y, opacity=0.16) for y in fits), Line(x, truth, "path", 2.2))
    if np.isfinite(truth).all():
        reach = np.nanquantile([truth, *fits], [0.03, 0.97], axis=0)
    else:
        reach = truth
    y_axis = Axis(label, limits_of(reach, truth, margin=0.1))
    drawn = f"the first {len(fits)} fits"
    return Chart(x_axis, y_axis, layers, caption, (("truth", "path"), (drawn, "fit")))


def histogram_chart(tally: Tally, place: int) -> Chart:
    """Draw a histogram of one parameter's estimates, with the normal density that theory gives."""
    values = tally.estimates[:, place]
    truth, error, axis = _expected(tally.process, place)
    edges = np.linspace(*axis.limits, min(max(int(math.sqrt(len(values))), 12), 50) + 1)
    heights = np.histogram(values, edges)[0] / max(len(values), 1) / np.diff(edges)
    x = np.linspace(*axis.limits, GRID_POINTS)
    density = np.exp(-(((x - truth) / error) ** 2) / 2) / (error * math.sqrt(2 * math.pi))
    layers = (*bars(edges, heights, "fit", 0.25, 0.7), Line(x, density, "path", 2.2))
    outside = int(np.sum((values < edges[0]) | (values > edges[-1])))
    y_axis = Axis("Density", (0, 1.1 * max(heights.max(), 1.15 * density.max())))
    caption = f"{outside:,} outside" if outside else ""
    return Chart(axis, y_axis, layers, caption, (("theory", "path"),))


def cloud_chart(tally: Tally, across: int, up: int) -> Chart:
    """Draw two parameters' estimates against each other, with the ellipse that theory gives."""
    process = tally.process
    level = process.spec.level
    x, _, x_axis = _expected(process, across)
    y, _, y_axis = _expected(process, up)
    root = process.theory[[across, up]]
    radius = math.sqrt(-2 * math.log(1 - level))  # the root of a χ² quantile with 2 df
    outline = ellipse(np.array([x, y]), root, radius)
    cloud = tally.estimates[:, [across, up]]
    distances = np.linalg.norm((cloud - [x, y]) @ np.linalg.pinv(root).T, axis=1)
    layers = (
        Points(cloud[:CLOUD_POINTS, 0], cloud[:CLOUD_POINTS, 1], "fit", size=0.5, opacity=0.35),
        Line(outline[0], outline[1], "path", 2),
        Points(np.array([x]), np.array([y]), "path", symbol="cross", size=1.5),
    )
    inside = f"{np.mean(distances <= radius):.1%} are inside" if len(cloud) else ""
    return Chart(x_axis, y_axis, layers, inside, ((f"theory's {percent(level)} ellipse", "path"),))


def sweep_chart(process: DataGeneratingProcess, points: Sequence[SweepPoint], place: int) -> Chart:
    """Plot an estimate's variance as the noise or the number of rows grows, beside theory's."""
    layers: list[Layer] = []
    for varied_one, (_, color) in SWEPT.items():
        own = [(p.factor, p.findings[place]) for p in points if p.varied == varied_one]
        rows = [(x, f.variance, 2 * f.variance_error, f.theory_variance) for x, f in own]
        x, y, error, theory = np.reshape(rows, (-1, 4)).T
        layers += [Line(x, theory, color, 1.5), Line(*segments(x, y - error, x, y + error), color)]
        layers.append(Points(x, y, color, size=1.2))
    base = _expected(process, place)[1] ** 2
    gaussian = process.has_own_sd
    limits = base / FACTORS[-1] / 2, 2 * base * (FACTORS[-1] if gaussian else 1)
    y_axis = Axis(f"Variance of {process.names[process.tracked[place]]}", limits, log=True)
    legend = tuple(SWEPT.values()) if gaussian else (SWEPT["rows"],)
    return Chart(
        Axis("Factor", (0.85, 19), log=True), y_axis, tuple(layers), "Lines: theory", legend
    )


def _expected(process: DataGeneratingProcess, place: int) -> tuple[float, float, Axis]:
    """Return a parameter's true value, its standard error in theory, and an axis around them."""
    index = process.tracked[place]
    error = math.hypot(*process.theory[place])
    truth = float(process.theta[index])
    return truth, error, Axis(process.names[index], limits_of(truth + np.array([-4, 4]) * error))


def _fan_axes(
    process: DataGeneratingProcess,
) -> tuple[Floats, Axis, str, Callable[[Floats], Floats], str]:
    """Return what a fan chart needs: x, its axis, the label of y, y at any θ, and a caption."""
    fit = process.fit
    frame = fit.frame
    distribution = fit.family.distribution
    if distribution:
        low, high = distribution.quantiles(np.array([0.002, 0.998]), process.theta).tolist()
        x = np.linspace(low, high, GRID_POINTS, dtype=np.float64)
        x = np.unique(x.round()) if distribution.support.discrete else x
        axis = Axis(frame.response.label, limits_of(x))
        return x, axis, "Density", lambda theta: distribution.densities(x, theta)[0], ""
    names = continuous_predictors(fit)[:1]
    if names:
        column = frame.table.by_name[names[0]]
        x = np.linspace(*fitted_range(fit, names[0]), 200)
        axis = Axis(label_of(column), limits_of(x), kind=column.kind)
        prediction = predict(fit, varied(fit, {names[0]: x}))
        caption = held_text(fit, names)
    else:
        rows = frame.rows[:: len(frame) // GRID_POINTS + 1]
        x = rows.astype(float) + 1
        prediction = predict(fit, frame.table.take(rows))
        caption = ""
        axis = Axis("Row", limits_of(x))
    return x, axis, frame.outcome, prediction.given, caption
