"""A regression as its likelihood sees it: a Gaussian about the line at each X."""

import math

import numpy as np

from regstudio.charts import coordinates
from regstudio.charts.chart import (
    Axis,
    Band,
    Chart,
    ChartAnimation,
    Inset,
    Layer,
    Line,
    captioned,
    limits_of,
    segments,
)
from regstudio.charts.curves import Curves
from regstudio.charts.interactive import InteractiveChart
from regstudio.charts.options import COLUMN, ON, Choices, Option
from regstudio.charts.palette import Color
from regstudio.charts.plot_data import PlotData
from regstudio.charts.scales import from_view, to_view
from regstudio.compute.arrays import Floats
from regstudio.feedback.digits import short
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.prediction import predict, varied

PLACES = np.linspace(0.1, 0.82, 5)
"""Where the Gaussians stand, as shares of the X axis."""
PEAK = 0.11
"""The height of a Gaussian of the fitted σ, as a share of the X axis."""
TALLEST = 0.17
"""The greatest height of a Gaussian, so that it does not reach the next."""
DEVIATES = np.linspace(0, 3.2, 33)
"""The distances from the mean, in σ, at which each side of a Gaussian is drawn."""
MAX_LISTED = 4
"""The most coefficients whose values are written on the plot."""


def options(plot_data: PlotData) -> list[Option]:
    """Offer a log X axis."""
    return [plot_data.log_x]


def animation(plot_data: PlotData, chosen: Choices) -> ChartAnimation:
    """Animate the curve with Gaussians of the current σ on it, beside that of least squares."""
    fit = plot_data.fit
    (name,) = fit.frame.statement.predictors
    place, x_axis = plot_data.along(COLUMN + name, chosen["log_x"] == ON)
    x = place(plot_data.rows)
    grouping = plot_data.grouping(name)
    curves = Curves(plot_data, name, x_axis, grouping)
    feet = np.array([from_view(x_axis, share) for share in PLACES])
    means = predict(fit, varied(fit, {name: feet}))
    spreads = _relative_spreads(plot_data, x_axis, x)
    best_sigma = _sigma_at(fit, fit.best)
    tails = [means.at_minimum + side * DEVIATES[-1] * best_sigma * spreads for side in (-1, 1)]
    is_near = np.isfinite(x) & ~plot_data.is_far(plot_data.observed)
    heights = [plot_data.observed[is_near], *curves.extent(), *tails]
    low, high = limits_of(*heights, margin=0.03)
    y_axis = Axis(plot_data.response_label, (low, high + 0.12 * (high - low)))
    points = grouping.points(x, plot_data.observed)
    least_squares = curves.at_minimum("text") if fit.knows_the_minimum else []
    is_falling = bool(means.at_minimum[0] > means.at_minimum[-1])
    weighted = "each Gaussian has the weight of the nearest row" if fit.frame.weighting else ""
    caption = captioned("Dashed: least squares" if least_squares else "", weighted)

    def frame(position: float) -> Chart:
        sigma = _sigma_at(fit, fit.point_at(position))
        # A density keeps its area, so a wider Gaussian is a lower one.
        peaks = np.fmin(PEAK * np.median(spreads) * best_sigma / (sigma * spreads), TALLEST)
        bells = _bells(x_axis, means.at(position), sigma * spreads, peaks)
        inset = _inset(fit, fit.theta_at(position), sigma, at_right=is_falling)
        layers = (*points, *bells, *curves.at(position, 2.6), *least_squares, inset)
        return Chart(x_axis, y_axis, layers, caption, thinning=plot_data.caption)

    sources = grouping.density_sources(
        coordinates.placed(fit, place), coordinates.observed(fit), moves=False
    )
    movable = plot_data.movable(name, plot_data.response_column)
    return InteractiveChart(frame, curves.preview_layers, density_sources=sources, movable=movable)


def _sigma_at(fit: Fit, point: Floats) -> float:
    """Return the run's own σ at a point or, if it has none, the most likely one there."""
    sigma = fit.loss.sigma(point)
    if sigma is None:
        return math.sqrt(fit.objective.data_value(point) / len(fit.frame))
    return sigma


def _relative_spreads(plot_data: PlotData, x_axis: Axis, x: Floats) -> Floats:
    """Return each Gaussian's SD over σ, from the weight of the fitted row that is nearest to it."""
    shares = np.nan_to_num(to_view(x_axis, x[: len(plot_data.places)]), nan=np.inf)
    nearest = np.abs(shares[:, None] - PLACES).argmin(axis=0)
    return np.asarray(plot_data.fit.frame.weights[plot_data.places[nearest]] ** -0.5)


def _bells(x_axis: Axis, means: Floats, sds: Floats, peaks: Floats) -> list[Layer]:
    """Return the area, the base and the outline of Gaussians that lie on their sides."""
    deviates = np.append(DEVIATES, np.nan)
    shares = PLACES[:, None] + peaks[:, None] * np.exp(-(deviates**2) / 2)
    x = np.reshape([from_view(x_axis, share) for share in shares.flat], shares.shape)
    low = means[:, None] - sds[:, None] * deviates
    high = means[:, None] + sds[:, None] * deviates
    feet = np.array([from_view(x_axis, share) for share in PLACES])
    outline_x = np.hstack([x[:, ::-1], x]).ravel()
    outline_y = np.hstack([low[:, ::-1], high]).ravel()
    return [
        Band(x.ravel(), low.ravel(), high.ravel(), "path", 0.22),
        Line(*segments(feet, low[:, -2], feet, high[:, -2]), "path", opacity=0.6),
        Line(outline_x, outline_y, "path", 1.6),
    ]


def _inset(fit: Fit, theta: Floats, sigma: float, at_right: bool) -> Inset:
    """Write the current θ and σ above those of least squares."""

    def values_in(theta: Floats) -> list[str]:
        if len(fit.coefficients) > MAX_LISTED:
            return []
        return [f"{fit.parameters.names[n]} {short(theta[n], 4)}" for n in fit.coefficients]

    own = values_in(theta)
    squares = values_in(fit.best_theta)
    if not fit.frame.known_sigmas:
        own.append(f"σ {short(sigma, 4)}")
        squares.append(f"√MSE {short(math.sqrt(fit.least_rss / len(fit.frame)), 4)}")
    lines: list[tuple[str, Color]] = []
    if fit.model.by_likelihood:
        lines.append((f"Likelihood: {', '.join(own)}", "fit"))
    elif fit.model.optimizer.iterative:
        lines.append((f"This step: {', '.join(own)}", "fit"))
    if fit.knows_the_minimum:
        lines.append((f"Least squares: {', '.join(squares)}", "text"))
    return Inset(tuple(lines), at_right)
