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
    gaussians_plot,
    leverage_plot,
    loss_plot,
    many_classes,
    map_plot,
    network_plot,
    penalty_plots,
    plane_plot,
    profile_plot,
    quantile_plot,
    relief_plot,
    residual_plot,
    row_plot,
    slice_plot,
    surface_plot,
    survival_plots,
    units_plot,
)
from regstudio.charts.chart import Axis, Box, Chart, ChartAnimation, Points, captioned
from regstudio.charts.density_source import MAX_POINTS, WHOLE
from regstudio.charts.held_axes import HeldAxes
from regstudio.charts.held_out_layers import with_test_rows
from regstudio.charts.interactive import InteractiveChart
from regstudio.charts.options import Choices, Option, resolve_choices
from regstudio.charts.overlay import Member, overlay_fits, overlay_groups
from regstudio.charts.plot_data import MAX_GROUPS_DRAWN, PlotData
from regstudio.compute.arrays import Indices
from regstudio.data.selection import union
from regstudio.data.table import Table
from regstudio.feedback.errors import InputError
from regstudio.feedback.wording import counted, listed
from regstudio.fitting.fit import Fit
from regstudio.fitting.groups.joint import members as members_of
from regstudio.fitting.inference.prediction import continuous_predictors
from regstudio.fitting.result import FitResult
from regstudio.studies.shrinkage import has_quick_paths


@dataclass(frozen=True)
class Plot:
    """One kind of plot: its title, how to animate it, its options, and which fits it suits."""

    title: str
    animation: Callable[[PlotData, Choices], ChartAnimation]
    options: Callable[[PlotData], list[Option]] = lambda plot_data: []
    suits: Callable[[Fit], object] = lambda fit: True


def _is_a_regression(fit: Fit) -> bool:
    return fit.family.has_mean


def _is_gaussian(fit: Fit) -> bool:
    return fit.family.is_gaussian


def _has_each_residual(fit: Fit) -> bool:
    return _is_gaussian(fit) and not fit.frame.is_summarized


def _is_binary(fit: Fit) -> object:
    return fit.frame.event


def _has_class_curves(fit: Fit) -> object:
    return fit.frame.scored_classes and fit.frame.statement.predictors


def _has_a_map(fit: Fit) -> object:
    return fit.frame.classes and len(continuous_predictors(fit)) > 1


def _has_a_plane(fit: Fit) -> bool:
    return fit.family.has_mean and len(continuous_predictors(fit)) > 1


def _has_gaussians(fit: Fit) -> bool:
    predictors = fit.frame.statement.predictors
    is_about_y = fit.family.reduces_to_squares and not fit.model.has_x_errors
    return is_about_y and len(continuous_predictors(fit)) == len(predictors) == 1


def _is_a_distribution(fit: Fit) -> object:
    return fit.family.distribution


def _has_quantile_residuals(fit: Fit) -> bool:
    return fit.family.has_mean and not fit.family.has_residuals


def _has_survival(fit: Fit) -> bool:
    return fit.family.is_censored or _has_quantile_residuals(fit)


def _is_a_network(fit: Fit) -> object:
    return fit.frame.network


def _has_unit_shapes(fit: Fit) -> object:
    return fit.frame.network and continuous_predictors(fit)


def _is_penalized(fit: Fit) -> bool:
    return fit.model.is_penalized


def _has_penalized_terms(fit: Fit) -> bool:
    return fit.model.is_penalized and fit.frame.has_terms


PLOTS = {
    "fit": Plot("Fit", fit_plot.animation, fit_plot.options, _is_a_regression),
    "plane": Plot("Fit in 3D", plane_plot.animation, plane_plot.options, _has_a_plane),
    "gaussians": Plot(
        "Gaussians", gaussians_plot.animation, gaussians_plot.options, _has_gaussians
    ),
    "map": Plot("Probability map", map_plot.animation, map_plot.options, _has_a_map),
    "probabilities": Plot(
        "Probability curves",
        many_classes.curve_animation,
        many_classes.curve_options,
        _has_class_curves,
    ),
    "density": Plot(
        "Density",
        distribution_plots.density_animation,
        distribution_plots.density_options,
        _is_a_distribution,
    ),
    "survival": Plot("Survival", survival_plots.animation, survival_plots.options, _has_survival),
    "network": Plot("Network", network_plot.animation, network_plot.options, _is_a_network),
    "units": Plot("Hidden units", units_plot.animation, units_plot.options, _has_unit_shapes),
    "surface": Plot("Loss surface", surface_plot.animation, surface_plot.options),
    "relief": Plot("Loss in 3D", relief_plot.animation, relief_plot.options),
    "slice": Plot("Loss slice", slice_plot.animation, slice_plot.options),
    "residuals": Plot(
        "Residuals", residual_plot.animation, residual_plot.options, _is_a_regression
    ),
    "loss": Plot("Loss by step", loss_plot.animation, loss_plot.options),
    "path": Plot("Coefficient paths", penalty_plots.path_animation, suits=_has_penalized_terms),
    "cv": Plot("Error by λ", penalty_plots.error_animation, suits=_is_penalized),
    "roc": Plot("ROC", class_plots.roc_animation, suits=_is_binary),
    "binned": Plot("Binned residuals", class_plots.binned_animation, suits=_is_binary),
    "confusion": Plot(
        "Confusion", class_plots.confusion_animation, class_plots.confusion_options, _is_binary
    ),
    "classes": Plot(
        "Confusion table", many_classes.confusion_animation, suits=lambda fit: fit.frame.classes
    ),
    "cdf": Plot("CDF", distribution_plots.cdf_animation, suits=_is_a_distribution),
    "qq": Plot("Q-Q", distribution_plots.quantile_animation, suits=_is_a_distribution),
    "rows": Plot(
        "Each row",
        row_plot.animation,
        row_plot.options,
        lambda fit: not (fit.family.has_mean or fit.family.is_censored),
    ),
    "quantiles": Plot(
        "Normal Q-Q",
        quantile_plot.animation,
        suits=lambda fit: _has_each_residual(fit) or _has_quantile_residuals(fit),
    ),
    "leverage": Plot("Leverage", leverage_plot.animation, suits=_has_each_residual),
    "estimates": Plot("Estimates", estimate_plot.animation, estimate_plot.options),
    "profile": Plot(
        "Profile",
        profile_plot.animation,
        profile_plot.options,
        lambda f: f.model.has_likelihood and not f.model.is_penalized,
    ),
}
"""Every kind of plot, by its key."""

OF_ONE_MINIMUM = ("surface", "relief", "slice", "leverage", "estimates", "profile")
"""The plots that need the data to determine the parameters, as they never do a network's."""
OF_ALL_GROUPS = ("fit", "residuals", "density", "survival", "cdf", "qq", "quantiles", "roc")
"""The plots that show every group at once. The others show the group that is in focus."""
OF_ALL_FITS = ("fit", "density", "survival", "cdf")
"""The plots over which the curves of other fits can be laid."""
WITH_OUTLIERS = ("fit", "residuals", "plane", "gaussians")
"""The plots that draw the rows that were removed as outliers."""
OF_ALL_STEPS = ("loss",)
"""The plots that also show the steps after the position, and so change as a paused run grows."""


@dataclass(frozen=True, eq=False)
class PlotSeries:
    """The fits that appear in a result's plots."""

    plot_data: PlotData
    """The drawn rows of the fit in focus."""
    members: tuple[Member, ...] = ()
    """The groups, where each is drawn from a fit of its own."""
    undrawn: int = 0
    """The number of groups left out because there are too many to draw."""

    @classmethod
    def of(cls, result: FitResult, group: str = "") -> "PlotSeries":
        """Collect the fits of a result, with the named group in focus."""
        lead = result.fit_of(group)
        apart = [one for one in result.groups if one.summary]
        if not apart:
            return cls.of_one(lead).tested_on(result.test)
        # Only the groups that are drawn are asked for their fits, which are made on demand.
        fits = [
            one.fit for n, one in enumerate(apart) if n < MAX_GROUPS_DRAWN or one.level == group
        ]
        series = cls.of_one(lead, fits).tested_on(result.test)
        return replace(series, undrawn=len(apart) - len(fits))

    @classmethod
    def of_one(cls, lead: Fit, group_fits: Sequence[Fit] = ()) -> "PlotSeries":
        """Collect the fit in focus, `lead`, and the fits of the groups that are drawn with it."""
        fits = group_fits
        count = len(fits)
        if lead.frame.sharing and _is_a_distribution(lead):
            fits = members_of(lead, MAX_GROUPS_DRAWN)
            count = len(lead.frame.sharing.groups.levels)
        members = []
        for fit in fits:
            group = fit.frame.within
            if group:
                members.append(Member(group.label, group.code, fit))
        drawn = [one for n, one in enumerate(members) if n < MAX_GROUPS_DRAWN or one.fit is lead]
        undrawn = count - len(drawn) if members else 0
        # The group in focus is known by its identity, so it too gets the fit with the minimum.
        framed = lead.with_minimum
        drawn = [one._replace(fit=framed) if one.fit is lead else one for one in drawn]
        return cls(PlotData.drawable(framed), tuple(drawn), undrawn)

    def tested_on(self, test: Table | None) -> "PlotSeries":
        """Return the same fits, to be drawn with these test rows."""
        if test is self.plot_data.test:
            return self
        return replace(self, plot_data=replace(self.plot_data, test=test))

    @cached_property
    def each(self) -> list[PlotData]:
        """The drawn rows of each group. The groups share the limit on the number of points."""
        most = max(MAX_POINTS // max(len(self.members), 1), 400)
        drawn = (PlotData.drawable(member.fit, most) for member in self.members)
        return [replace(one, test=self.plot_data.test) for one in drawn]


@dataclass(frozen=True, eq=False)
class PreparedPlot:
    """A plot that is ready to play, or else the reason why this fit has none."""

    plot: str
    options: list[Option]
    chosen: Choices
    animation: InteractiveChart | None
    unavailable_reason: str = ""


def plots_for(fit: Fit) -> dict[str, Plot]:
    """Return the plots that suit a fit, by key."""
    unsuited = OF_ONE_MINIMUM if fit.frame.network else ()
    return {key: plot for key, plot in PLOTS.items() if plot.suits(fit) and key not in unsuited}


def default_plots(fit: Fit) -> tuple[str, ...]:
    """Return the key of the plot that each pane shows at first: its first that suits the fit."""
    is_planar = len(continuous_predictors(fit)) == len(fit.frame.statement.predictors) == 2
    first = ["map"] if is_planar or fit.frame.scored_classes else []
    if survival_plots.leads_with_survival(fit):
        first = ["survival"]
    last = []
    if fit.spec.intervals == "profile":
        last.append("profile")
    if plays(fit) or fit.frame.network:
        last.append("loss")
    third = ["path"] if has_quick_paths(fit) else []
    if third or fit.model.cross_validation:
        last.append("cv")
    if fit.frame.scored_classes:
        last.append("probabilities" if _has_a_map(fit) else "rows")
    panes = (
        [*first, "probabilities", "fit", "density", "rows"],
        ["network", "surface"],
        [*third, "units", "confusion", "classes", "residuals", "qq", "estimates"],
        [*last, "quantiles", "roc", "cdf", "profile", "estimates"],
    )
    suited = plots_for(fit)
    return tuple(next(key for key in keys if key in suited) for keys in panes)


def plays(fit: Fit) -> bool:
    """Tell whether a fit's whole run is meant to be seen, and not only its end."""
    return fit.model.is_watched or (fit.model.optimizer.iterative and fit.closed_form is not None)


def prepare(
    key: str, series: PlotSeries, wanted: Choices, held: HeldAxes | None = None, level: int = 0
) -> PreparedPlot:
    """Compute a plot's animation under the wanted choices, or record why there is none.

    The plot keeps the `held` axes of one that it replaces. A surface starts at the refinement
    with the index `level`.
    """
    options = PLOTS[key].options(series.plot_data)
    chosen = resolve_choices(options, wanted)
    try:
        with np.errstate(all="ignore"):
            animation = _animation(key, series, chosen)
            if held:
                animation = animation.with_each(held.applied_to)
            animation = animation.refined(level)
    except InputError as error:
        return PreparedPlot(key, options, chosen, None, str(error))
    return PreparedPlot(key, options, chosen, animation)


def overlaid(prepared: PreparedPlot, title: str, others: Mapping[str, FitResult]) -> PreparedPlot:
    """Add the curves of other fits to a prepared plot, drawn under the same options."""
    if prepared.animation is None or prepared.plot not in OF_ALL_FITS or not others:
        return prepared
    # A fit that has no such plot gets an empty chart, so that the caption names it as absent.
    empty = Chart(Axis("", (0, 1)), Axis("", (0, 1)), ())
    charts = [
        (name, final_chart(prepared.plot, result, prepared.chosen) or empty)
        for name, result in others.items()
    ]
    return replace(prepared, animation=overlay_fits(prepared.animation, title, charts))


def final_chart(key: str, result: FitResult, wanted: Choices) -> Chart | None:
    """Return a plot's chart at the last step, or None if the fit has no such plot."""
    if key not in plots_for(result.fit):
        return None
    animation = prepare(key, PlotSeries.of(result), wanted).animation
    return animation(result.fit.trace.last) if animation else None


def _animation(key: str, series: PlotSeries, chosen: Choices) -> InteractiveChart:
    def interactive(plot_data: PlotData) -> InteractiveChart:
        animation = PLOTS[key].animation(plot_data, chosen)
        if not isinstance(animation, InteractiveChart):
            animation = InteractiveChart(animation)
        if key in WITH_OUTLIERS and series.plot_data.fit.frame.outliers.size:
            animation = animation.with_remark("crosses: outliers, removed by ROUT")
        return with_test_rows(key, animation, plot_data, chosen)

    if key not in OF_ALL_GROUPS or not series.members:
        within = series.plot_data.fit.frame.within
        animation = interactive(series.plot_data)
        if within:
            return animation.with_remark(f"{within.groups.label}: {within.label}")
        return animation

    animations = []
    refusals = {}
    for member, plot_data in zip(series.members, series.each, strict=True):
        try:
            animations.append((member, interactive(plot_data)))
        except InputError as error:
            refusals[member.label] = error
    if not animations:
        raise next(iter(refusals.values()))
    remark = captioned(
        f"No such plot for {listed(list(refusals))}" if refusals else "",
        f"{counted(series.undrawn, 'more group')} not drawn" if series.undrawn else "",
    )
    return overlay_groups(series.plot_data.fit, animations, remark)


@np.errstate(all="ignore")
def rows_in_box(animation: InteractiveChart, position: float, box: Box) -> Indices:
    """Return the table's rows that lie in a box, including those that are too many to draw."""
    chart = animation(position)
    (left, right), (bottom, top) = box
    found = []
    for layer in chart.layers:
        if isinstance(layer, Points) and layer.rows is not None:
            inside = (left <= layer.x) & (layer.x <= right) & (bottom <= layer.y) & (layer.y <= top)
            found.append(layer.rows[inside])
    axes = replace(chart.x, limits=box[0]), replace(chart.y, limits=box[1])
    found += [
        density_source.within(WHOLE, position, axes)[0]
        for density_source in animation.density_sources
    ]
    return union(found)
