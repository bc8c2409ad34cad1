"""The plots of a fit in which each class has a score: the map, the curves and the confusion."""

from dataclasses import replace

import numpy as np

from regstudio.charts.chart import (
    TINT,
    Axis,
    Band,
    Chart,
    ChartAnimation,
    DensityImage,
    Label,
    LabelSet,
    Layer,
    Line,
    captioned,
    level_line,
    segments,
)
from regstudio.charts.contours import contour_lines
from regstudio.charts.coordinates import fixed, placed
from regstudio.charts.curves import held_text
from regstudio.charts.interactive import InteractiveChart
from regstudio.charts.options import COLUMN, Choices, Option, column_values
from regstudio.charts.placing import jitter
from regstudio.charts.plot_data import PlotData
from regstudio.compute.arrays import Floats, Indices
from regstudio.compute.passes import summed
from regstudio.feedback.digits import short
from regstudio.fitting.inference.classification import class_probabilities
from regstudio.fitting.inference.prediction import continuous_predictors, varied
from regstudio.models.families.classes import confusion_counts

CURVE_POINTS = 200
RUG_DEPTH = 0.15
"""The height, on the axis of probability, of the strips in which the rows of the classes stand."""
PROBABILITY_LIMITS = (-RUG_DEPTH - 0.04, 1.05)
MOST_KNOWN_BY_COLOR = 5
LEAST_NAMED_REGION = 0.02
"""The share of the map that a class must have for its name to be written there."""
MOST_CLASSES_COUNTED = 20
"""The most classes whose confusion table has room for a number in each cell."""


def most_telling(plot_data: PlotData) -> list[str]:
    """Return the continuous predictors, first those that differ most between the classes."""
    frame = plot_data.fit.frame
    own = frame.y[plot_data.places].astype(np.intp)
    sizes = np.maximum(np.bincount(own), 1)

    def share_between(name: str) -> float:
        values = frame.table.by_name[name].values[frame.rows[plot_data.places]]
        values = values - values.mean()
        between = (np.bincount(own, values) ** 2 / sizes).sum()
        return float(between / (values @ values or 1))

    return sorted(continuous_predictors(plot_data.fit), key=share_between, reverse=True)


def tints(x: Floats, y: Floats, probabilities: Floats) -> list[Layer]:
    """Tint a map in each class's color by its probabilities, which are `[class, y, x]`."""
    half_x = (x[1] - x[0]) / 2
    half_y = (y[1] - y[0]) / 2
    box = (x[0] - half_x, x[-1] + half_x), (y[0] - half_y, y[-1] + half_y)
    even = 1 / len(probabilities)
    opacities = TINT * np.nan_to_num((probabilities - even) / (1 - even)).clip(0, 1)
    return [DensityImage(own, box, code) for code, own in enumerate(opacities) if own.any()]


def region_names(classes: tuple[str, ...], x: Floats, y: Floats, probabilities: Floats) -> LabelSet:
    """Name each class in its region of a map, where there are too many to know by their colors."""
    if len(classes) <= MOST_KNOWN_BY_COLOR:
        return LabelSet(())
    names = []
    for text, lead in zip(classes, _leads(probabilities), strict=True):
        rows, columns = np.nonzero(lead > 0)
        if len(rows) > LEAST_NAMED_REGION * lead.size:
            # The middle of a bent region may lie outside it, so the nearest cell is taken.
            nearest = np.hypot(rows - rows.mean(), columns - columns.mean()).argmin()
            names.append(Label(x[columns[nearest]], y[rows[nearest]], text, True, offset=(0, 0)))
    return LabelSet(tuple(names), is_backed=True)


def boundaries(x: Floats, y: Floats, probabilities: Floats) -> Line:
    """Return the lines along which the most probable class changes."""
    pieces = [
        contour_lines(x, y, lead, [0.0]) for lead in _leads(probabilities) if (lead > 0).any()
    ]
    across = np.concatenate([[np.nan], *(piece.x for piece in pieces)])
    up = np.concatenate([[np.nan], *(piece.y for piece in pieces)])
    return Line(across, up, "text", 1.4)


def _leads(probabilities: Floats) -> Floats:
    """Return each class's log-odds against its strongest rival, which are linear for terms."""
    logarithms = np.log(np.maximum(probabilities, 1e-300))
    second, first = np.sort(logarithms, axis=0)[-2:]
    return np.asarray(logarithms - np.where(logarithms == first, second, first))


def curve_options(plot_data: PlotData) -> list[Option]:
    """Return the option that chooses the predictor along which the probabilities are drawn."""
    names = dict.fromkeys([*most_telling(plot_data), *plot_data.fit.frame.statement.predictors])
    values = column_values(names)
    return [Option("x", "against", next(iter(values)), values, prominent=len(values) > 1)]


def curve_animation(plot_data: PlotData, chosen: Choices) -> ChartAnimation:
    """Animate each class's probability along one predictor, above a strip of each class's rows."""
    fit = plot_data.fit
    name = chosen["x"].removeprefix(COLUMN)
    place, x_axis = plot_data.along(chosen["x"])
    if x_axis.categories:
        grid = plot_data.levels(name)
        x = np.searchsorted(plot_data.levels(name, fitted_only=False), grid).astype(float)
    else:
        x = grid = np.linspace(*x_axis.limits, CURVE_POINTS)
    probabilities = class_probabilities(fit, varied(fit, {name: grid}))

    def curves(shares: Floats, width: float, opacity: float) -> list[Layer]:
        drawn = [
            segments(x - 0.36, own, x + 0.36, own) if x_axis.categories else (x, own)
            for own in shares
        ]
        return [Line(across, up, n, width, opacity) for n, (across, up) in enumerate(drawn)]

    classes = plot_data.by_class
    count = len(classes.legend)
    strips = rug_heights(plot_data.observed, plot_data.rows, count)
    points = classes.points(place(plot_data.rows), strips)
    y_axis = Axis(f"P({fit.frame.response.label})", PROBABILITY_LIMITS)
    caption = captioned("below 0: the rows", held_text(fit, (name,)))

    def chart_at(position: float) -> Chart:
        layers = (level_line(x_axis), *points, *curves(probabilities.at(position), 2.2, 1))
        return Chart(x_axis, y_axis, layers, caption, classes.legend, plot_data.caption)

    heights = fixed(lambda block: rug_heights(fit.frame.y[block], fit.frame.rows[block], count))
    return InteractiveChart(
        chart_at,
        lambda theta: curves(probabilities.given(theta), 1.4, 0.5),
        density_sources=classes.density_sources(placed(fit, place), heights, False),
    )


def rug_heights(codes: Floats, rows: Indices, class_count: int) -> Floats:
    """Return a height below 0 for each row, in a strip of its own class."""
    return -0.02 - RUG_DEPTH * (codes + 0.5 + 0.6 * jitter(rows)) / class_count


def confusion_animation(plot_data: PlotData, chosen: Choices) -> ChartAnimation:
    """Animate the confusion table. On the way, a large sample counts only its drawn rows."""
    fit = plot_data.fit
    frame = fit.frame
    classes = frame.classes or ()
    places = plot_data.places
    drawn = frame.predictors[0].take(places)
    theta = np.nan_to_num(fit.path[-1])

    def of_block(rows: slice) -> Floats:
        probabilities = fit.model.probabilities(theta, frame.predictors[0].take(rows))
        return confusion_counts(frame.y[rows], probabilities, frame.weights[rows])

    end = confusion_chart(summed(of_block, len(frame), drawn.width), classes)

    def chart_at(position: float) -> Chart:
        if fit.ends_at(position):
            return end
        probabilities = fit.model.probabilities(np.nan_to_num(fit.theta_at(position)), drawn)
        counts = confusion_counts(frame.y[places], probabilities, frame.weights[places])
        return replace(confusion_chart(counts, classes), thinning=plot_data.caption)

    return chart_at


def confusion_chart(counts: Floats, classes: tuple[str, ...]) -> Chart:
    """Draw a table of `[class, predicted class]`, shaded by each cell's share of its class."""
    last = len(classes) - 1
    limits = (-0.5, last + 0.5)
    shares = counts / np.maximum(counts.sum(axis=1, keepdims=True), 1e-300)
    cells: list[Layer] = []
    labels = []
    for actual, called in np.argwhere(counts).tolist():
        across = np.array([called - 0.48, called + 0.48])
        low = np.full(2, last - actual - 0.47)
        opacity = 0.1 + 0.4 * float(shares[actual, called])
        cells.append(Band(across, low, low + 0.94, "fit" if actual == called else "path", opacity))
        text = short(counts[actual, called], 9)
        labels.append(Label(called, last - actual, text, strong=True, offset=(0, 0)))
    if len(classes) <= MOST_CLASSES_COUNTED:
        cells.append(LabelSet(tuple(labels)))
    right = np.trace(counts)
    total = counts.sum()
    return Chart(
        Axis("Most probable class", limits, categories=classes),
        Axis("Observed", limits, categories=classes[::-1]),
        tuple(cells),
        f"Accuracy {right / total:.1%}: {short(right, 9)} of {short(total, 9)} right",
    )
