"""How well the probabilities of a binary response hold up: ROC, binned residuals and confusion.

They count every fitted row at the last step. On the way, a large sample shows its drawn rows.
"""

import numpy as np
from scipy import special

from regstudio.charts.chart import (
    Axis,
    Band,
    Chart,
    ChartAnimation,
    Label,
    Line,
    Points,
    captioned,
    level_line,
    limits_of,
)
from regstudio.charts.coordinates import fitted, fixed
from regstudio.charts.interactive import InteractiveChart
from regstudio.charts.options import Choices, Option
from regstudio.charts.placing import jitter
from regstudio.charts.plot_data import PlotData
from regstudio.compute.arrays import Floats
from regstudio.compute.passes import taken
from regstudio.compute.products import are_ones
from regstudio.feedback.digits import percent, short
from regstudio.models.families.roc import area_under_roc, confusion, roc_curve

MAX_VERTICES = 2000
"""The greatest number of vertices drawn on an ROC curve."""
MAX_BINS = 40
RATE_LIMITS = (-0.03, 1.03)


def roc_animation(plot_data: PlotData, chosen: Choices) -> ChartAnimation:
    """Animate the ROC curve, with the area under it in the caption."""
    x_axis = Axis("False positive rate", RATE_LIMITS)
    y_axis = Axis("True positive rate", RATE_LIMITS)
    chance = Line(np.arange(2.0), np.arange(2.0), "guide", dashed=True)
    rows = _ClassifiedRows(plot_data)

    def chart_at(position: float) -> Chart:
        classified = rows.at(position)
        false, true = roc_curve(*classified)
        shown = np.linspace(0, len(true) - 1, min(len(true), MAX_VERTICES)).round().astype(int)
        x = false[shown]
        y = true[shown]
        layers = (Band(x, 0 * y, y, opacity=0.12), chance, Line(x, y, width=2))
        return Chart(x_axis, y_axis, layers, f"AUC = {area_under_roc(*classified):.3f}")

    return _with_last_frame_cached(plot_data, chart_at)


def binned_animation(plot_data: PlotData, chosen: Choices) -> ChartAnimation:
    """Animate the mean residual in bins of fitted probability.

    The plot follows Gelman and Hill (2007), with the band that the model itself expects.
    """
    rows = _ClassifiedRows(plot_data)
    level = plot_data.fit.spec.level

    def binned(position: float) -> Floats:
        """Return each bin's mean probability, mean residual and half-width of the band."""
        y, chances, weights = rows.at(position)
        count = min(max(round(np.sqrt(weights.sum())), 2), MAX_BINS)
        edges = _quantiles(chances, weights, np.arange(1, count) / count)
        _, bins = np.unique(np.searchsorted(edges, chances), return_inverse=True)
        per_row = (chances, y - chances, chances - chances**2)
        sums = [np.bincount(bins, weights * values) for values in per_row]
        totals = np.bincount(bins, weights)
        means = np.array(sums) / totals
        means[2] = special.ndtri((1 + level) / 2) * np.sqrt(np.maximum(means[2], 0) / totals)
        return means

    last = binned(plot_data.fit.trace.last)
    x_axis = Axis(
        f"Fitted {plot_data.response_label}", limits_of(last[0], np.arange(2.0), margin=0.03)
    )
    y_axis = Axis("Mean residual", limits_of(last[1:], -last[1:], margin=0.12))
    caption = f"Band: where {percent(level)} of the bins belong"

    def chart_at(position: float) -> Chart:
        x, y, reach = binned(position)
        layers = (Band(x, -reach, reach), level_line(x_axis), Points(x, y, size=1.15))
        return Chart(x_axis, y_axis, layers, caption)

    return _with_last_frame_cached(plot_data, chart_at)


def confusion_options(plot_data: PlotData) -> list[Option]:
    """Return the confusion plot's one option, a threshold that the user drags."""
    return [Option("threshold", "Threshold", "0.5", dragged=True)]


def confusion_animation(plot_data: PlotData, chosen: Choices) -> ChartAnimation:
    """Animate the confusion matrix: a count in each corner, over the rows that it counts."""
    classes = plot_data.fit.frame.classes
    rows = _ClassifiedRows(plot_data)
    assert classes
    threshold = round(min(max(float(chosen["threshold"]), 0), 1), 3)
    x_axis = Axis(
        f"Fitted {plot_data.response_label}", limits_of(plot_data.prediction.fit, np.arange(2.0))
    )
    y_axis = Axis("Observed", (-0.35, 1.65), categories=classes)
    divider = Line(np.full(2, threshold), np.array(y_axis.limits), "fit", 2.5)
    grip = Points(np.array([threshold]), np.array([0.65]), "fit", size=2)

    def chart_at(position: float) -> Chart:
        counts = confusion(*rows.at(position), threshold)
        labels = [
            Label(
                x_axis.limits[called],
                actual + 0.42,
                f"called {classes[called][:12]}: {short(counts[actual, called], 9)}",
                strong=True,
                leftward=bool(called),
            )
            for actual in (0, 1)
            for called in (0, 1)
        ]
        specificity, sensitivity = np.diag(counts) / counts.sum(axis=1)
        caption = captioned(
            f"Threshold {threshold:g}",
            f"sensitivity {sensitivity:.0%}",
            f"specificity {specificity:.0%}",
            f"accuracy {np.trace(counts) / counts.sum():.0%}",
        )
        points = plot_data.by_class.points(
            plot_data.prediction.at(position), plot_data.observed + jitter(plot_data.rows) / 2
        )
        layers = (level_line(x_axis, 0.65), *points, divider, grip, *labels)
        hint = "drag the threshold"
        return Chart(x_axis, y_axis, layers, caption, thinning=plot_data.caption, hint=hint)

    frame = plot_data.fit.frame
    heights = fixed(lambda block: frame.y[block] + jitter(frame.rows[block]) / 2)
    density_sources = plot_data.by_class.density_sources(fitted(plot_data.fit), heights, True)
    return InteractiveChart(
        _with_last_frame_cached(plot_data, chart_at), density_sources=density_sources
    )


class _ClassifiedRows:
    """The rows that are counted: all of them at the last step, and the drawn ones before it."""

    def __init__(self, plot_data: PlotData) -> None:
        self._plot_data = plot_data
        self._fit = plot_data.fit

    def at(self, position: float) -> tuple[Floats, Floats, Floats]:
        """Return each row's class, probability and weight at a position along the trace."""
        frame = self._fit.frame
        places = self._plot_data.places
        if self._fit.ends_at(position):
            return frame.y, np.nan_to_num(self._fit.fitted_at(self._fit.point)), frame.weights
        chances = np.nan_to_num(self._plot_data.prediction.at(position)[: len(places)])
        return frame.y[places], chances, taken(frame.weights, places)


def _quantiles(values: Floats, frequencies: Floats, shares: Floats) -> Floats:
    """Return the quantiles that the values would have if each were repeated by its frequency."""
    if are_ones(frequencies):
        return np.quantile(values, shares)
    order = np.argsort(values)
    reached = np.cumsum(frequencies[order])
    # Only the order matters for a bin's edge, so the value below a quantile serves as well.
    places = np.searchsorted(reached, shares * (reached[-1] - 1), side="right")
    return np.asarray(values[order[np.minimum(places, len(values) - 1)]])


def _with_last_frame_cached(plot_data: PlotData, animation: ChartAnimation) -> ChartAnimation:
    """Compute the last frame in advance, because it counts every row."""
    fit = plot_data.fit
    end = animation(fit.trace.last)
    return lambda position: end if fit.ends_at(position) else animation(position)
