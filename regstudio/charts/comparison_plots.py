"""Charts that compare several fits over their data, and the errors of a test split."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from regstudio.charts.chart import Axis, Chart, Layer, Line, Points, captioned, limits_of
from regstudio.charts.options import COLUMN, OFF
from regstudio.charts.palette import Color
from regstudio.charts.registry import PlotSeries, overlaid, prepare
from regstudio.charts.survival_plots import leads_with_survival
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import listed
from regstudio.fitting.inference.prediction import continuous_predictors
from regstudio.fitting.result import FitResult
from regstudio.studies.validation import Errors

SPLIT_LEGEND: tuple[tuple[str, Color], ...] = (("training rows", "fit"), ("test rows", "path"))


def overlay_chart(title: str, results: Mapping[str, FitResult]) -> Chart | None:
    """Draw all the fits on the axes of the one with that title, or return None if it has none."""
    result = results[title]
    others = {name: other for name, other in results.items() if name != title}
    family = result.fit.family
    if not (family.has_mean or family.distribution):
        return None
    wanted = {"x": COLUMN + "".join(continuous_predictors(result.fit)[:1]), "confidence": OFF}
    wanted["moments"] = OFF
    plot = "density" if family.distribution else "fit"
    prepared = prepare(
        "survival" if leads_with_survival(result.fit) else plot, PlotSeries.of(result), wanted
    )
    animation = overlaid(prepared, title, others).animation
    if not animation:
        return None
    chart = animation.at_full_resolution(Progress())(result.fit.trace.last)
    unfinished = [name for name, one in results.items() if not one.converged]
    remark = f"not converged: {listed(unfinished)}" if unfinished else ""
    return replace(chart, caption=captioned(remark, chart.caption))


def errors_by_step(errors: Errors, ending: str) -> Chart:
    """Plot the training and test errors against the step. `ending` says how the run ended."""
    low, high = limits_of(errors.along + 1, log=True, margin=0.03)
    axis = Axis("Step", (low - 1, high - 1), log=True, shift=1)
    chart = _errors_chart(axis, errors, marked=False)
    return replace(chart, caption=captioned(ending, chart.caption))


def errors_by_degree(name: str, errors: Errors) -> Chart:
    """Plot the training and test errors against the degree of a polynomial in `name`."""
    degrees = tuple(map(str, range(int(errors.along.max()) + 1)))
    axis = Axis(
        f"Degree of the polynomial in {name}", (-0.4, len(degrees) - 0.6), categories=degrees
    )
    return _errors_chart(axis, errors, marked=True)


def _errors_chart(x_axis: Axis, errors: Errors, marked: bool) -> Chart:
    """Plot the training and test errors, with a ring at the least test error."""
    layers: list[Layer] = []
    for values, (_, color) in zip((errors.training, errors.test), SPLIT_LEGEND, strict=True):
        layers.append(Line(errors.along, values, color, 2))
        if marked:
            layers.append(Points(errors.along, values, color))
    best = [int(np.argmin(np.nan_to_num(errors.test, nan=np.inf)))]
    layers.append(Points(errors.along[best], errors.test[best], "text", hollow=True, size=2))
    low, high = limits_of(errors.training, errors.test, log=True)
    y_axis = Axis("MSE", (low, min(high, low * 1e8)), log=True)
    if high < 8 * low:
        y_axis = replace(y_axis, limits=limits_of(errors.training, errors.test), log=False)
    return Chart(x_axis, y_axis, tuple(layers), "the ring marks the least test error", SPLIT_LEGEND)
