"""The plot of the estimates with their confidence intervals."""

import numpy as np

from regstudio.charts.across_plot import across_chart
from regstudio.charts.chart import (
    Axis,
    Chart,
    ChartAnimation,
    Line,
    Points,
    limits_of,
    segments,
    still,
)
from regstudio.charts.options import OFF, ON, Choices, Option
from regstudio.charts.placing import category_limits
from regstudio.charts.plot_data import PlotData
from regstudio.compute.arrays import Indices
from regstudio.feedback.digits import percent
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.estimates import estimates_of
from regstudio.fitting.inference.null_model import intercepts_of
from regstudio.models.grouped import in_group

ONE_FIT = "all"
"""The choice of all the parameters of the fit in focus, and not of one across the groups."""
ACROSS = "across:"


def options(plot_data: PlotData) -> list[Option]:
    """Offer one quantity across any groups, and the intercept, which can flatten the rest."""
    is_intercept = intercepts_of(plot_data.fit.model)[_estimated(plot_data.fit)]
    has_both = is_intercept.any() and not is_intercept.all()
    offered = [Option("intercept", "Include the intercept", OFF)] if has_both else []
    if plot_data.result and (screening := plot_data.result.screening):
        values = {ACROSS + one.name: one.name for one in screening.quantities if one.is_own}
        key = ACROSS + screening.names[screening.key]
        default = key if screening.is_screen and key in values else ONE_FIT
        values[ONE_FIT] = "one group" if plot_data.result.whole else "all parameters"
        offered.insert(0, Option("of", "of", default, values, prominent=True))
    return offered


def is_across(chosen: Choices) -> bool:
    """Say whether the plot is of one quantity across the groups."""
    return chosen.get("of", ONE_FIT) != ONE_FIT


def _estimated(fit: Fit) -> Indices:
    """Return the places of the parameters that were estimated, which a lasso's zeros were too."""
    if fit.model.is_penalized:
        return np.flatnonzero(fit.parameters.free)
    return fit.linearization.estimable


def _with_verdicts(plot_data: PlotData, names: list[str]) -> tuple[tuple[str, ...], list[bool]]:
    """Label estimates with any verdict against their groups, and say which of them are void."""
    screening = plot_data.result.screening if plot_data.result else None
    within = plot_data.fit.frame.within
    labels = []
    is_void = []
    for name in names:
        full_name = in_group(name, within.label) if within else name
        if screening and (place := screening.flagged.get(full_name)):
            labels.append(f"{name} ({screening.verdicts[place[0]].words})")
            is_void.append(bool(screening.is_void[place]))
        else:
            labels.append(name)
            is_void.append(False)
    return tuple(labels), is_void


def animation(plot_data: PlotData, chosen: Choices) -> ChartAnimation:
    """Animate the estimable parameters, and add their intervals at the last step."""
    result = plot_data.result
    if result and result.screening and is_across(chosen):
        quantity = result.screening.names.index(chosen["of"].removeprefix(ACROSS))
        return still(across_chart(result, quantity))
    fit = plot_data.fit
    shown = _estimated(fit)[::-1]
    slopes = shown[~intercepts_of(fit.model)[shown]]
    if slopes.size and chosen.get("intercept") != ON:
        shown = slopes
    if not shown.size:
        raise InputError("The data determine none of the parameters.")
    every, _ = estimates_of(fit, Progress())
    low, high = np.array([(every[index].ci_low, every[index].ci_high) for index in shown]).T
    labels, is_void = _with_verdicts(plot_data, [every[index].name for index in shown])
    gaps = np.where(is_void, np.nan, 0.0)
    low += gaps
    high += gaps
    best = fit.linearization.theta[shown] + gaps
    y = np.arange(len(shown), dtype=np.float64)
    x_axis = Axis("Estimate", limits_of(low, high, best, np.zeros(1)))
    y_axis = Axis("", category_limits(len(shown)), categories=labels)
    zero = Line(np.zeros(2), np.array(y_axis.limits), "guide")
    intervals = Line(*segments(low, y, high, y), width=2)
    caption = f"{percent(fit.spec.level)} intervals" if fit.uncertainty is not None else ""

    def frame(position: float) -> Chart:
        points = Points(fit.theta_at(position)[shown] + gaps, y, "fit", size=1.3)
        if not fit.ends_at(position):
            return Chart(x_axis, y_axis, (zero, points))
        return Chart(x_axis, y_axis, (zero, points, intervals), caption)

    return frame
