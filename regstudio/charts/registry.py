"""Every plot, and how one is prepared for a fit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regstudio.charts import (
    class_plots,
    distribution_plots,
    estimate_plot,
    fit_plot,
    leverage_plot,
    loss_plot,
    map_plot,
    profile_plot,
    quantile_plot,
    relief_plot,
    residual_plot,
    row_plot,
    surface_plot,
)
from regstudio.charts.chart import Axis, Box, Chart, ChartAnimation, Points
from regstudio.charts.density_source import MAX_POINTS, WHOLE
from regstudio.charts.interactive import InteractiveChart
from regstudio.charts.options import Choices, Option, resolve_choices
from regstudio.charts.overlay import Member, overlay_fits, overlay_groups
from regstudio.charts.plot_data import MAX_GROUPS_DRAWN, PlotData
from regstudio.compute.arrays import Indices
from regstudio.data.selection import union
from regstudio.feedback.errors import InputError
from regstudio.feedback.wording import counted
from regstudio.fitting.fit import Fit
from regstudio.fitting.groups.joint import members as members_of
from regstudio.fitting.inference.prediction import continuous_predictors
from regstudio.fitting.summary import Summary


@dataclass(frozen=True)
class Plot:
    title: str
    animation: Callable[[PlotData, Choices], ChartAnimation]
    options: Callable[[PlotData], list[Option]] = lambda plot_data: []
    suits: Callable[[Fit], object] = lambda fit: True


def _is_a_regression(fit: Fit) -> bool:
    return not fit.spec.is_density


def _is_gaussian(fit: Fit) -> bool:
    return fit.spec.is_gaussian


def _is_binary(fit: Fit) -> object:
    return fit.sample.classes


def _has_a_map(fit: Fit) -> object:
    return fit.sample.classes and len(continuous_predictors(fit)) > 1


def _is_a_distribution(fit: Fit) -> object:
    return fit.sample.ungrouped.distribution


PLOTS = {
    "fit": Plot("Fit", fit_plot.animation, fit_plot.options, _is_a_regression),
    "map": Plot("Probability map", map_plot.animation, map_plot.options, _has_a_map),
    "density": Plot("Density", distribution_plots.density_animation, suits=_is_a_distribution),
    "surface": Plot("Loss surface", surface_plot.animation, surface_plot.options),
    "relief": Plot("Loss in 3D", relief_plot.animation, relief_plot.options),
    "residuals": Plot(
        "Residuals", residual_plot.animation, residual_plot.options, _is_a_regression
    ),
    "loss": Plot("Loss by step", loss_plot.animation, loss_plot.options),
    "roc": Plot("ROC", class_plots.roc_animation, suits=_is_binary),
    "binned": Plot("Binned residuals", class_plots.binned_animation, suits=_is_binary),
    "confusion": Plot(
        "Confusion", class_plots.confusion_animation, class_plots.confusion_options, _is_binary
    ),
    "cdf": Plot("CDF", distribution_plots.cdf_animation, suits=_is_a_distribution),
    "qq": Plot("Q-Q", distribution_plots.quantile_animation, suits=_is_a_distribution),
    "rows": Plot("Each row", row_plot.animation, row_plot.options, lambda fit: fit.spec.is_density),
    "quantiles": Plot("Normal Q-Q", quantile_plot.animation, suits=_is_gaussian),
    "leverage": Plot("Leverage", leverage_plot.animation, suits=_is_gaussian),
    "estimates": Plot("Estimates", estimate_plot.animation, estimate_plot.options),
    "profile": Plot(
        "Profile",
        profile_plot.animation,
        profile_plot.options,
        lambda f: not f.spec.has_uneven_noise,
    ),
}

OF_ALL_GROUPS = ("fit", "residuals", "density", "cdf", "qq", "quantiles", "roc")
"""These show every group at once. The others show the one that is in focus."""
OF_ALL_FITS = ("fit", "density", "cdf")


@dataclass(frozen=True, eq=False)
class PlotSeries:
    """The fits that appear in a result's plots."""

    plot_data: PlotData
    """Of the fit in focus."""
    members: tuple[Member, ...] = ()
    """The groups, where each is drawn from a fit of its own."""
    undrawn: int = 0

    @classmethod
    def of(cls, summary: Summary, group: str = "") -> "PlotSeries":
        return cls.of_one(summary.fit_of(group), summary.fits)

    @classmethod
    def of_one(cls, lead: Fit, group_fits: Sequence[Fit] = ()) -> "PlotSeries":
        fits = members_of(lead) if lead.sample.sharing and _is_a_distribution(lead) else group_fits
        members = [Member(one.label, one.code, f) for f in fits if (one := f.sample.within)]
        drawn = [one for n, one in enumerate(members) if n < MAX_GROUPS_DRAWN or one.fit is lead]
        return cls(PlotData.drawable(lead), tuple(drawn), len(members) - len(drawn))

    @cached_property
    def each(self) -> list[PlotData]:
        most = max(MAX_POINTS // max(len(self.members), 1), 400)
        return [PlotData.drawable(member.fit, most) for member in self.members]


@dataclass(frozen=True, eq=False)
class PreparedPlot:
    """A plot that is ready to play, or else the reason why this fit has none."""

    plot: str
    options: list[Option]
    chosen: Choices
    animation: InteractiveChart | None
    unavailable_reason: str = ""


def plots_for(fit: Fit) -> dict[str, Plot]:
    return {key: plot for key, plot in PLOTS.items() if plot.suits(fit)}


def default_plots(fit: Fit) -> tuple[str, ...]:
    """For each pane, the first that suits."""
    is_planar = len(continuous_predictors(fit)) == len(fit.sample.model.predictors) == 2
    last = ["profile"] * (fit.spec.intervals == "profile") + ["loss"] * plays(fit)
    panes = (
        ["map"] * is_planar + ["fit", "density", "rows"],
        ["surface"],
        ["confusion", "residuals", "qq", "estimates"],
        [*last, "quantiles", "roc", "cdf", "profile", "estimates"],
    )
    return tuple(next(key for key in keys if PLOTS[key].suits(fit)) for keys in panes)


def plays(fit: Fit) -> bool:
    """Whether the run is meant to be seen, and not only its end."""
    return fit.spec.is_watched or (fit.spec.optimizer.iterative and fit.linear is not None)


def prepare(key: str, series: PlotSeries, wanted: Choices) -> PreparedPlot:
    options = PLOTS[key].options(series.plot_data)
    chosen = resolve_choices(options, wanted)
    try:
        with np.errstate(all="ignore"):
            animation = _animation(key, series, chosen)
    except InputError as error:
        return PreparedPlot(key, options, chosen, None, str(error))
    return PreparedPlot(key, options, chosen, animation)


def overlaid(prepared: PreparedPlot, title: str, others: Mapping[str, Summary]) -> PreparedPlot:
    """With the curves of other fits, drawn under the same options."""
    if prepared.animation is None or prepared.plot not in OF_ALL_FITS or not others:
        return prepared
    charts = [
        (name, final_chart(prepared.plot, one, prepared.chosen)) for name, one in others.items()
    ]
    nothing = Chart(Axis("", (0, 1)), Axis("", (0, 1)), ())
    return replace(
        prepared,
        animation=overlay_fits(prepared.animation, title, [(n, c or nothing) for n, c in charts]),
    )


def final_chart(key: str, summary: Summary, wanted: Choices) -> Chart | None:
    """None for a plot that does not suit the fit."""
    if not PLOTS[key].suits(summary.fit):
        return None
    animation = prepare(key, PlotSeries.of(summary), wanted).animation
    return animation(summary.fit.trace.last) if animation else None


def _animation(key: str, series: PlotSeries, chosen: Choices) -> InteractiveChart:
    def interactive(plot_data: PlotData) -> InteractiveChart:
        animation = PLOTS[key].animation(plot_data, chosen)
        return animation if isinstance(animation, InteractiveChart) else InteractiveChart(animation)

    if key not in OF_ALL_GROUPS or not series.members:
        within, animation = series.plot_data.fit.sample.within, interactive(series.plot_data)
        return (
            animation.with_remark(f"{within.groups.label}: {within.label}") if within else animation
        )
    animations = list(zip(series.members, map(interactive, series.each), strict=True))
    remark = f"{counted(series.undrawn, 'more group')} not drawn" * bool(series.undrawn)
    return overlay_groups(series.plot_data.fit, animations, remark)


@np.errstate(all="ignore")
def rows_in_box(animation: InteractiveChart, position: float, box: Box) -> Indices:
    """Also those of a density source, which are too many to draw."""
    chart, ((left, right), (bottom, top)) = animation(position), box
    found = [
        one.rows[(left <= one.x) & (one.x <= right) & (bottom <= one.y) & (one.y <= top)]
        for one in chart.layers
        if isinstance(one, Points) and one.rows is not None
    ]
    axes = replace(chart.x, limits=box[0]), replace(chart.y, limits=box[1])
    found += [
        density_source.within(WHOLE, position, axes)[0]
        for density_source in animation.density_sources
    ]
    return union(found)
