"""A fit with a plot for each pane, ready to play. It is made in the background."""

import math
from dataclasses import dataclass, field, replace

import numpy as np

from regstudio.charts.held_axes import HeldAxes
from regstudio.charts.options import Choices
from regstudio.charts.paths import has_left
from regstudio.charts.prepared import PlotSeries, PreparedPlot, overlaid, prepare
from regstudio.compute.quiet import quietly
from regstudio.data.table import Table
from regstudio.feedback.progress import Progress
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.statistics import headline_at
from regstudio.fitting.result import FitResult
from regstudio.project.view import View

FEW_ROWS = 500
"""The most rows on which a finer surface takes no time that would be noticed."""
TEST_HEADLINE = ("test_mse", "test_r_squared", "test_log_loss", "test_accuracy")
"""The scores on a test file that are shown with the headline, where a result has them."""


@dataclass(frozen=True)
class PlotInputs:
    """What the plots depend on, apart from the fit itself."""

    view: View
    title: str = ""
    """The fit's name in the legend. It is empty unless other fits are overlaid."""
    others: dict[str, FitResult] = field(default_factory=dict)
    """The results of the overlaid fits, by title."""
    test: Table | None = None
    """The rows of the dataset's test file."""


@dataclass(frozen=True, eq=False)
class Drawing:
    """A fit with a prepared plot for each pane. The fit may be running, or only being tried."""

    fit: Fit
    """The fit that is drawn: the focused group's, if groups are fitted separately."""
    series: PlotSeries
    inputs: PlotInputs
    wanted: tuple[tuple[str, Choices], ...]
    """The key of the plot and the options that the user chose, for each pane."""
    prepared_plots: tuple[PreparedPlot, ...]
    rates: tuple[float, float]
    """The automatic learning rate and the limit of stability, both at the minimum."""
    follows_on: bool
    """Whether the plots take over from earlier ones, whose zoom they are to keep."""

    @property
    def is_outgrown(self) -> bool:
        """Whether the plots of a run under way cannot show the steps that it has since taken."""
        framed = self.series.plot_data.fit
        # The groups' sides of a joint run are copies, which do not grow.
        has_copies = any(member.fit is not framed for member in self.series.members)
        newest = framed.latest_trace.last
        charts = (plot.animation(newest) for plot in self.prepared_plots if plot.animation)
        return has_copies or not framed.knows_the_minimum or any(map(has_left, charts))


@dataclass(frozen=True, eq=False)
class Predecessor:
    """A drawing that is on show, whose axes and options the next one is to keep."""

    drawing: Drawing
    position: float
    is_tried_on: bool = False
    """Whether the next one is a trial, which shows the same plots and has to be quick."""

    def prepare(self, pane: int, key: str, series: PlotSeries, choices: Choices) -> PreparedPlot:
        """Prepare a plot to take the place of the one in a pane."""
        earlier = self.drawing.prepared_plots[pane]
        if earlier.plot != key or earlier.animation is None:
            return prepare(key, series, choices)
        chart = earlier.animation(self.position)
        is_rigid = self.is_tried_on and earlier.animation.movable is not None
        held = HeldAxes(chart.x, chart.y, is_rigid)
        # A surface that is on show must not turn coarse again, unless there is no time for more.
        fit = series.plot_data.fit
        is_quick = fit.closed_form or len(fit.frame) <= FEW_ROWS
        level = 1 if is_quick and not self.is_tried_on else 0
        return prepare(key, series, {**earlier.chosen, **choices}, held, level)


@dataclass(frozen=True, eq=False)
class PlottedResult:
    """A finished result with its drawing."""

    result: FitResult
    drawing: Drawing
    headline: tuple[str, ...]
    """The names of the statistics that matter most for this fit."""

    @property
    def fit(self) -> Fit:
        """The fit that is drawn."""
        return self.drawing.fit


def draw(
    fit: Fit,
    series: PlotSeries,
    inputs: PlotInputs,
    progress: Progress,
    predecessor: Predecessor | None = None,
) -> Drawing:
    """Prepare the wanted plot of a fit for each pane."""
    series = series.tested_on(inputs.test)
    is_trial = predecessor is not None and predecessor.is_tried_on
    wanted = predecessor.drawing.wanted if predecessor and is_trial else inputs.view.plots_of(fit)
    plots = []
    for pane, (key, choices) in enumerate(wanted):
        progress.report("Drawing", pane / len(wanted))
        if predecessor:
            prepared = predecessor.prepare(pane, key, series, choices)
        else:
            prepared = prepare(key, series, choices)
        plots.append(overlaid(prepared, inputs.title, inputs.others))
    rates = predecessor.drawing.rates if predecessor and is_trial else _rates(fit)
    return Drawing(fit, series, inputs, wanted, tuple(plots), rates, predecessor is not None)


def redraw(drawing: Drawing, inputs: PlotInputs, progress: Progress) -> Drawing:
    """Draw the same fit under other inputs, and keep the plots that those leave unchanged."""
    wanted = inputs.view.plots_of(drawing.fit)
    has_same_overlay = replace(inputs, view=drawing.inputs.view) == drawing.inputs
    plots = list(drawing.prepared_plots)
    for pane, (key, choices) in enumerate(wanted):
        progress.report("Drawing", pane / len(wanted))
        if wanted[pane] != drawing.wanted[pane] or not has_same_overlay:
            prepared = prepare(key, drawing.series, choices)
            plots[pane] = overlaid(prepared, inputs.title, inputs.others)
    return replace(
        drawing, inputs=inputs, wanted=wanted, prepared_plots=tuple(plots), follows_on=False
    )


def plot_result(
    result: FitResult,
    inputs: PlotInputs,
    before: PlottedResult | None,
    predecessor: Predecessor | None,
    progress: Progress,
) -> PlottedResult:
    """Draw a result, reusing what still applies of the way that it was drawn `before`."""
    group = inputs.view.group
    if before and before.result is result and before.drawing.inputs.view.group == group:
        return replace(before, drawing=redraw(before.drawing, inputs, progress))
    fit = result.fit_of(group)
    drawing = draw(fit, PlotSeries.of(result, group), inputs, progress, predecessor)
    _work_out_summaries(result)
    return PlottedResult(result, drawing, (*headline_at(fit, fit.point), *TEST_HEADLINE))


def _work_out_summaries(result: FitResult) -> None:
    """Ask for what a result works out once and keeps, so that the panels need not wait for it."""
    _ = result.status, result.redundant, result.derived_to_show
    if result.groups:
        result.estimate_in(result.groups[0], result.names_by_group[0])


@quietly
def _rates(fit: Fit) -> tuple[float, float]:
    """Return the automatic learning rate and the largest stable one. NaN stands for none.

    Both follow the curvature, so they can be compared only at one point: the minimum.
    A network has no one minimum, and so no rate that is known to be stable.
    """
    if not fit.model.optimizer.takes_rate:
        return math.nan, math.nan
    best = fit.with_minimum.best
    limit = fit.loss.stable_rate(best)
    modest = fit.loss.modest_rate(best)
    automatic = math.nan if np.ndim(modest) else float(modest)
    while 0 < limit <= automatic < math.inf:  # descent halves a step that would raise the loss
        automatic /= 2
    return automatic, math.nan if fit.model.is_network else limit
