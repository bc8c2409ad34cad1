"""Prepares a plot from the registry for a fit, with its groups and any other fits laid over it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from regstudio.charts import estimate_plot
from regstudio.charts.chart import Axis, Box, Chart, Points, captioned
from regstudio.charts.density_source import MAX_POINTS, WHOLE
from regstudio.charts.far_rows import with_far_remark
from regstudio.charts.held_axes import HeldAxes
from regstudio.charts.held_out_layers import with_test_rows
from regstudio.charts.interactive import InteractiveChart
from regstudio.charts.options import Choices, Option, resolve_choices
from regstudio.charts.overlay import Member, overlay_fits, overlay_groups
from regstudio.charts.plot_data import MAX_GROUPS_DRAWN, PlotData
from regstudio.charts.registry import (
    OF_ALL_FITS,
    OF_ALL_GROUPS,
    PLOTS,
    WITH_OUTLIERS,
    is_a_distribution,
    plots_for,
)
from regstudio.charts.screen_plot import among_the_others
from regstudio.compute.arrays import Indices
from regstudio.compute.quiet import quietly
from regstudio.data.selection import union
from regstudio.data.table import Table
from regstudio.feedback.errors import InputError
from regstudio.feedback.titles import abbreviated
from regstudio.feedback.wording import counted, listed, named_rows
from regstudio.fitting.fit import Fit
from regstudio.fitting.groups.joint import members as members_of
from regstudio.fitting.result import FitResult


@dataclass(frozen=True, eq=False)
class PlotSeries:
    """The fits that appear in a result's plots."""

    plot_data: PlotData
    """The drawn rows of the fit in focus."""
    members: tuple[Member, ...] = ()
    """The groups, where each is drawn from a fit of its own."""
    undrawn: int = 0
    """The number of groups left out because there are too many to draw."""

    focus: int = 0
    """The place of the group in focus."""

    @classmethod
    def of(cls, result: FitResult, group: str = "") -> "PlotSeries":
        """Collect the fits of a result, with the named group in focus."""
        lead = result.fit_of(group)
        if (screening := result.screening) is None:
            return cls.of_one(lead).tested_on(result.test)
        # Only the groups that are drawn are asked for their fits, which are made on demand.
        fits = [] if screening.is_screen or not result.whole else result.fits
        series = cls.of_one(lead, fits)
        focus = lead.frame.within.code if lead.frame.within else screening.places.get(group, 0)
        plot_data = replace(series.plot_data, test=result.test, result=result)
        return replace(series, plot_data=plot_data, focus=focus)

    @classmethod
    def of_groups(cls, result: FitResult, groups: tuple[str, ...]) -> "PlotSeries":
        """Collect only some of a result's groups, each of which has a fit."""
        assert result.screening
        codes = [result.screening.places[level] for level in groups[:MAX_GROUPS_DRAWN]]
        lead = result.fit
        if result.whole:
            fits = [result.groups[code].fit for code in codes]
            lead = fits[0]
        elif is_a_distribution(lead):
            fits = members_of(lead, codes)
        else:
            plot_data = PlotData.drawable(lead.with_minimum).of_groups(groups)
            return cls(replace(plot_data, test=result.test, result=result), focus=codes[0])
        members = tuple(Member(groups[color], color, fit) for color, fit in enumerate(fits))
        plot_data = replace(PlotData.drawable(lead), test=result.test, result=result)
        return cls(plot_data, members, len(groups) - len(members), codes[0])

    @classmethod
    def of_one(cls, lead: Fit, group_fits: Sequence[Fit] = ()) -> "PlotSeries":
        """Collect the fit in focus, `lead`, and the fits of the groups that are drawn with it."""
        fits = group_fits
        count = len(fits)
        if lead.frame.sharing and is_a_distribution(lead):
            count = len(lead.frame.sharing.groups.levels)
            fits = members_of(lead, range(min(count, MAX_GROUPS_DRAWN)))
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
        lead = self.plot_data
        return [replace(one, test=lead.test, curve_grid=lead.curve_grid) for one in drawn]


@dataclass(frozen=True, eq=False)
class PreparedPlot:
    """A plot that is ready to play, or else the reason why this fit has none."""

    plot: str
    options: list[Option]
    chosen: Choices
    animation: InteractiveChart | None
    unavailable_reason: str = ""
    group: str = ""
    """The level of the group in focus, if the result has groups."""


@quietly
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
        animation = _animation(key, series, chosen)
        if held:
            animation = animation.with_each(held.applied_to)
        frame = series.plot_data.fit.frame
        if frame.excluded.any() or frame.outliers.size:
            is_excluded = frame.excluded.copy()
            is_excluded[frame.outliers] = True
            animation = animation.with_each(partial(with_far_remark, is_excluded))
        animation = animation.refined(level)
    except InputError as error:
        return PreparedPlot(key, options, chosen, None, str(error))
    result = series.plot_data.result
    group = result.groups[series.focus].level if result else ""
    return PreparedPlot(key, options, chosen, animation, group=group)


def overlaid(prepared: PreparedPlot, title: str, others: Mapping[str, FitResult]) -> PreparedPlot:
    """Add the curves of other fits to a prepared plot, drawn under the same options."""
    if prepared.animation is None or prepared.plot not in OF_ALL_FITS or not others:
        return prepared
    # A fit that has no such plot gets an empty chart, so that the caption names it as absent.
    empty = Chart(Axis("", (0, 1)), Axis("", (0, 1)), ())
    names = abbreviated([title, *others])
    charts = [
        (names[name], final_chart(prepared.plot, result, prepared.chosen, prepared.group) or empty)
        for name, result in others.items()
    ]
    return replace(prepared, animation=overlay_fits(prepared.animation, names[title], charts))


def final_chart(key: str, result: FitResult, wanted: Choices, group: str = "") -> Chart | None:
    """Return a plot's chart at the last step, or None if the fit has no such plot."""
    if key not in plots_for(result.fit):
        return None
    animation = prepare(key, PlotSeries.of(result, group), wanted).animation
    return animation(result.fit_of(group).trace.last) if animation else None


def _animation(key: str, series: PlotSeries, chosen: Choices) -> InteractiveChart:
    def interactive(plot_data: PlotData) -> InteractiveChart:
        animation = PLOTS[key].animation(plot_data, chosen)
        if not isinstance(animation, InteractiveChart):
            animation = InteractiveChart(animation)
        outliers = series.plot_data.fit.frame.outliers
        if key in WITH_OUTLIERS and outliers.size:
            rows = named_rows(outliers, len(outliers))
            animation = animation.with_remark(f"crosses: {rows}, removed by ROUT")
        return with_test_rows(key, animation, plot_data, chosen)

    result = series.plot_data.result
    if key == "grid" or (key == "estimates" and estimate_plot.is_across(chosen)):
        return interactive(series.plot_data)
    if key == "fit" and result and result.whole and not series.members:
        return among_the_others(interactive(series.plot_data), result, series.focus, chosen)
    if key not in OF_ALL_GROUPS or not series.members:
        within = series.plot_data.fit.frame.within
        animation = interactive(series.plot_data)
        if within:
            return animation.with_remark(f"{within.groups.label}: {within.label}")
        return animation

    return _of_all_groups(series, interactive)


def _of_all_groups(
    series: PlotSeries, interactive: Callable[[PlotData], InteractiveChart]
) -> InteractiveChart:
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


@quietly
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
