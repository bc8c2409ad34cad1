"""A result with its plots, ready to play. It is made in the background."""

import math
from dataclasses import dataclass

import numpy as np

from regstudio.charts.options import Choices
from regstudio.charts.registry import PlotSeries, PreparedPlot, overlaid, prepare
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.statistics import headline_at
from regstudio.fitting.summary import Summary


@dataclass(frozen=True)
class PlotInputs:
    """What all of a result's plots depend on."""

    summary: Summary
    group: str
    title: str
    others: dict[str, Summary]


@dataclass(frozen=True, eq=False)
class PlottedResult:
    inputs: PlotInputs
    series: PlotSeries
    wanted: tuple[tuple[str, Choices], ...]
    prepared_plots: tuple[PreparedPlot, ...]
    headline: tuple[str, ...]
    """The statistics that matter most."""
    rates: tuple[float, float]
    """The automatic learning rate at the start, and the limit of stability at the minimum."""

    @property
    def summary(self) -> Summary:
        return self.inputs.summary

    @property
    def fit(self) -> Fit:
        """Of groups that are fitted apart, the one in focus."""
        return self.series.plot_data.fit


def plot_result(
    inputs: PlotInputs,
    wanted: tuple[tuple[str, Choices], ...],
    before: PlottedResult | None,
    progress: Progress,
) -> PlottedResult:
    """A plot that has not changed is taken over from `before`."""
    before = before if before and before.inputs == inputs else None
    series, prepared_plots = (
        before.series if before else PlotSeries.of(inputs.summary, inputs.group),
        list[PreparedPlot](),
    )
    for pane, (key, choices) in enumerate(wanted):
        progress.report("Drawing", pane / len(wanted))
        if before and before.wanted[pane] == wanted[pane]:
            prepared_plots.append(before.prepared_plots[pane])
        else:
            prepared_plots.append(
                overlaid(prepare(key, series, choices), inputs.title, inputs.others)
            )
    headline = (
        before.headline
        if before
        else tuple(headline_at(series.plot_data.fit, series.plot_data.fit.point))
    )
    return PlottedResult(
        inputs, series, wanted, tuple(prepared_plots), headline, _rates(series.plot_data.fit)
    )


def _rates(fit: Fit) -> tuple[float, float]:
    if not fit.spec.optimizer.takes_rate:
        return math.nan, math.nan
    with np.errstate(all="ignore"):
        modest = fit.problem.modest_rate(fit.problem.start)
        return math.nan if np.ndim(modest) else float(modest), fit.problem.stable_rate(fit.best)
