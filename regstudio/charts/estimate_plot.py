"""The estimates with their intervals."""

import numpy as np

from regstudio.charts.chart import Axis, Chart, Film, Line, Points, limits_of, segments
from regstudio.charts.dots import Dots
from regstudio.charts.options import OFF, ON, Choices, Option
from regstudio.feedback.digits import percent
from regstudio.fitting.inference.parameters import parameters_of
from regstudio.fitting.trace import between


def options(dots: Dots) -> list[Option]:
    """The intercept is usually on another scale, and would flatten the rest."""
    return [Option("intercept", "Include the intercept", OFF)]


def film(dots: Dots, chosen: Choices) -> Film:
    fit = dots.fit
    skipped = fit.sample.formula.intercept and fit.problem.rank > 1 and chosen["intercept"] != ON
    shown = fit.solved.kept[int(skipped) :][::-1]
    every = parameters_of(fit)
    low, high = np.array([(every[index].ci_low, every[index].ci_high) for index in shown]).T
    best = fit.solved.estimates[int(skipped) :]
    y = np.arange(len(shown), dtype=np.float64)
    x_axis = Axis("Estimate", limits_of(low, high, best, np.zeros(1)))
    labels = tuple(every[index].name for index in shown)
    y_axis = Axis("", (-0.6, len(shown) - 0.4), categories=labels)
    zero = Line(np.zeros(2), np.array(y_axis.limits), "guide")
    intervals = Line(*segments(low, y, high, y), width=2)
    caption = f"{percent(fit.spec.level)} intervals" * (fit.uncertainty is not None)

    def frame(position: float) -> Chart:
        points = Points(between(fit.path, position)[shown], y, "fit", size=1.3)
        if position < fit.trace.last:
            return Chart(x_axis, y_axis, (zero, points))
        return Chart(x_axis, y_axis, (zero, points, intervals), caption)

    return frame
