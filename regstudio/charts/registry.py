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
from regstudio.charts.chart import Axis, Box, Chart, Film, Points
from regstudio.charts.crowd import MOST_POINTS, WHOLE
from regstudio.charts.dots import MOST_GROUPS_DRAWN, Dots
from regstudio.charts.live import Live
from regstudio.charts.options import Choices, Option, settled
from regstudio.charts.overlay import Member, beside, together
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
    film: Callable[[Dots, Choices], Film]
    options: Callable[[Dots], list[Option]] = lambda dots: []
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
    "fit": Plot("Fit", fit_plot.film, fit_plot.options, _is_a_regression),
    "map": Plot("Probability map", map_plot.film, map_plot.options, _has_a_map),
    "density": Plot("Density", distribution_plots.density_film, suits=_is_a_distribution),
    "surface": Plot("Loss surface", surface_plot.film, surface_plot.options),
    "relief": Plot("Loss in 3D", relief_plot.film, relief_plot.options),
    "residuals": Plot("Residuals", residual_plot.film, residual_plot.options, _is_a_regression),
    "loss": Plot("Loss by step", loss_plot.film, loss_plot.options),
    "roc": Plot("ROC", class_plots.roc_film, suits=_is_binary),
    "binned": Plot("Binned residuals", class_plots.binned_film, suits=_is_binary),
    "confusion": Plot(
        "Confusion", class_plots.confusion_film, class_plots.confusion_options, _is_binary
    ),
    "cdf": Plot("CDF", distribution_plots.cdf_film, suits=_is_a_distribution),
    "qq": Plot("Q-Q", distribution_plots.quantile_film, suits=_is_a_distribution),
    "rows": Plot("Each row", row_plot.film, row_plot.options, lambda fit: fit.spec.is_density),
    "quantiles": Plot("Normal Q-Q", quantile_plot.film, suits=_is_gaussian),
    "leverage": Plot("Leverage", leverage_plot.film, suits=_is_gaussian),
    "estimates": Plot("Estimates", estimate_plot.film, estimate_plot.options),
    "profile": Plot(
        "Profile", profile_plot.film, profile_plot.options, lambda f: not f.spec.has_uneven_noise
    ),
}

OF_ALL_GROUPS = ("fit", "residuals", "density", "cdf", "qq", "quantiles", "roc")
"""These show every group at once. The others show the one that is in focus."""
OF_ALL_FITS = ("fit", "density", "cdf")


@dataclass(frozen=True, eq=False)
class Cast:
    """Who appears in a result's plots."""

    dots: Dots
    """Of the fit in focus."""
    members: tuple[Member, ...] = ()
    """The groups, where each is drawn from a fit of its own."""
    undrawn: int = 0

    @classmethod
    def of(cls, summary: Summary, group: str = "") -> "Cast":
        return cls.of_one(summary.fit_of(group), summary.fits)

    @classmethod
    def of_one(cls, lead: Fit, company: Sequence[Fit] = ()) -> "Cast":
        fits = members_of(lead) if lead.sample.sharing and _is_a_distribution(lead) else company
        members = [Member(one.label, one.code, f) for f in fits if (one := f.sample.within)]
        drawn = [one for n, one in enumerate(members) if n < MOST_GROUPS_DRAWN or one.fit is lead]
        return cls(Dots.drawable(lead), tuple(drawn), len(members) - len(drawn))

    @cached_property
    def each(self) -> list[Dots]:
        most = max(MOST_POINTS // max(len(self.members), 1), 400)
        return [Dots.drawable(member.fit, most) for member in self.members]


@dataclass(frozen=True, eq=False)
class Reel:
    """A plot that is ready to play, or else the reason why this fit has none."""

    plot: str
    options: list[Option]
    chosen: Choices
    film: Live | None
    excuse: str = ""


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


def prepare(key: str, cast: Cast, wanted: Choices) -> Reel:
    options = PLOTS[key].options(cast.dots)
    chosen = settled(options, wanted)
    try:
        with np.errstate(all="ignore"):
            film = _film(key, cast, chosen)
    except InputError as error:
        return Reel(key, options, chosen, None, str(error))
    return Reel(key, options, chosen, film)


def overlaid(reel: Reel, title: str, others: Mapping[str, Summary]) -> Reel:
    """With the curves of other fits, drawn under the same options."""
    if reel.film is None or reel.plot not in OF_ALL_FITS or not others:
        return reel
    charts = [(name, final_chart(reel.plot, one, reel.chosen)) for name, one in others.items()]
    nothing = Chart(Axis("", (0, 1)), Axis("", (0, 1)), ())
    return replace(reel, film=beside(reel.film, title, [(n, c or nothing) for n, c in charts]))


def final_chart(key: str, summary: Summary, wanted: Choices) -> Chart | None:
    """None for a plot that does not suit the fit."""
    if not PLOTS[key].suits(summary.fit):
        return None
    film = prepare(key, Cast.of(summary), wanted).film
    return film(summary.fit.trace.last) if film else None


def _film(key: str, cast: Cast, chosen: Choices) -> Live:
    def live(dots: Dots) -> Live:
        film = PLOTS[key].film(dots, chosen)
        return film if isinstance(film, Live) else Live(film)

    if key not in OF_ALL_GROUPS or not cast.members:
        within, film = cast.dots.fit.sample.within, live(cast.dots)
        return film.remarked(f"{within.groups.label}: {within.label}") if within else film
    films = list(zip(cast.members, map(live, cast.each), strict=True))
    remark = f"{counted(cast.undrawn, 'more group')} not drawn" * bool(cast.undrawn)
    return together(cast.dots.fit, films, remark)


@np.errstate(all="ignore")
def rows_in_box(film: Live, position: float, box: Box) -> Indices:
    """Also those of a crowd, which are too many to draw."""
    chart, ((left, right), (bottom, top)) = film(position), box
    found = [
        one.rows[(left <= one.x) & (one.x <= right) & (bottom <= one.y) & (one.y <= top)]
        for one in chart.layers
        if isinstance(one, Points) and one.rows is not None
    ]
    axes = replace(chart.x, limits=box[0]), replace(chart.y, limits=box[1])
    found += [crowd.within(WHOLE, position, axes)[0] for crowd in film.crowds]
    return union(found)
