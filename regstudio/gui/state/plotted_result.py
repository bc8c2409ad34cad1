"""A result with its plots, ready to play. It is made in the background."""

import math
from dataclasses import dataclass

import numpy as np

from regstudio.charts.options import Choices
from regstudio.charts.registry import PlotSeries, PreparedPlot, overlaid, prepare
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.statistics import headline_at
from regstudio.fitting.result import FitResult


@dataclass(frozen=True)
class PlotInputs:
    """The inputs that all of a result's plots depend on."""

    result: FitResult
    group: str
    """The name of the group in focus."""
    title: str
    """The fit's name in the legend. It is empty unless other fits are overlaid."""
    others: dict[str, FitResult]
    """The results of the overlaid fits, by title."""


@dataclass(frozen=True, eq=False)
class PlottedResult:
    """A fit's result with a prepared plot for each pane."""

    inputs: PlotInputs
    series: PlotSeries
    wanted: tuple[tuple[str, Choices], ...]
    """The key of the plot and its chosen options, for each pane."""
    prepared_plots: tuple[PreparedPlot, ...]
    headline: tuple[str, ...]
    """The names of the statistics that matter most for this fit."""
    rates: tuple[float, float]
    """The automatic learning rate at the start, and the limit of stability at the minimum."""

    @property
    def result(self) -> FitResult:
        """The result that is plotted."""
        return self.inputs.result

    @property
    def fit(self) -> Fit:
        """The fit that is plotted: the focused group's, if groups are fitted separately."""
        return self.series.plot_data.fit


def plot_result(
    inputs: PlotInputs,
    wanted: tuple[tuple[str, Choices], ...],
    before: PlottedResult | None,
    progress: Progress,
) -> PlottedResult:
    """Prepare the wanted plot for each pane, reusing those of `before` that have not changed."""
    if before and before.inputs != inputs:
        before = None
    series = before.series if before else PlotSeries.of(inputs.result, inputs.group)

    prepared_plots: list[PreparedPlot] = []
    for pane, (key, choices) in enumerate(wanted):
        progress.report("Drawing", pane / len(wanted))
        if before and before.wanted[pane] == wanted[pane]:
            prepared_plots.append(before.prepared_plots[pane])
        else:
            prepared = prepare(key, series, choices)
            prepared_plots.append(overlaid(prepared, inputs.title, inputs.others))

    fit = series.plot_data.fit
    headline = before.headline if before else tuple(headline_at(fit, fit.point))
    return PlottedResult(inputs, series, wanted, tuple(prepared_plots), headline, _rates(fit))


def _rates(fit: Fit) -> tuple[float, float]:
    """Return the automatic learning rate and the largest stable one. NaN stands for none."""
    if not fit.model.optimizer.takes_rate:
        return math.nan, math.nan
    with np.errstate(all="ignore"):
        modest = fit.loss.modest_rate(fit.loss.start)
        automatic = math.nan if np.ndim(modest) else float(modest)
        return automatic, fit.loss.stable_rate(fit.best)
