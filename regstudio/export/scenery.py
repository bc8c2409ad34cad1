"""The charts that go into a figure, and what a style makes of them."""

from dataclasses import dataclass, replace

from regstudio.charts.chart import Axis, Band, Chart, Cloud, Line, Points
from regstudio.charts.live import Live
from regstudio.charts.options import Choices
from regstudio.charts.palette import ROLES, Color, on_white
from regstudio.charts.registry import PLOTS, Cast, overlaid, plots_for, prepare
from regstudio.charts.style import Style, style_key
from regstudio.export.phrasing import equations, statistic_text
from regstudio.export.subject import Subject
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.summary import Summary
from regstudio.project.results import overlaid_among

MOST_EQUATIONS = 6


@dataclass(frozen=True, eq=False)
class Scenery:
    chart: Chart
    equations: tuple[str, ...] = ()
    residuals: Chart | None = None
    """These two may be added to a plot of the fit."""

    @property
    def inks(self) -> dict[Color, str]:
        """The colors that it uses, with a name for each, those of the legend first."""
        inks = {color: text for text, color in self.chart.legend}
        for color in _colors_in(self.chart):
            if color not in ("guide", "text"):
                inks.setdefault(
                    color, color.title() if isinstance(color, str) else f"Series {color}"
                )
        return inks

    def colors(self, style: Style) -> dict[Color, str]:
        below = _colors_in(self.residuals or self.chart)
        usual = {color: on_white(color) for color in (*ROLES, *self.inks, *below)}
        return usual | dict(zip(self.inks, style.colors, strict=False))

    def dressed(self, style: Style) -> Chart:
        x = _dressed(self.chart.x, style.x_label, style.x_min, style.x_max)
        y = _dressed(self.chart.y, style.y_label, style.y_min, style.y_max)
        labels = [*style.legend_labels, *[""] * len(self.chart.legend)]
        entries = zip(labels, self.chart.legend, strict=False)
        legend = tuple((new or old, color) for new, (old, color) in entries)
        return replace(self.chart, x=x, y=y, legend=legend * (style.legend != "none"))


def _colors_in(chart: Chart) -> list[Color]:
    return [
        layer.color for layer in chart.layers if isinstance(layer, Points | Cloud | Line | Band)
    ]


def _dressed(axis: Axis, label: str, low: float | None, high: float | None) -> Axis:
    """The limits of dates and times are in seconds, as they are stored."""
    low, high = axis.limits[0] if low is None else low, axis.limits[1] if high is None else high
    if not low < high:
        raise InputError(f"The lower limit of {axis.label or 'an axis'} must be below the upper.")
    if axis.log and low + axis.shift <= 0:
        raise InputError(f"{axis.label} is on a log axis, so its limits must be above 0.")
    return replace(axis, label=label or axis.label, limits=(low, high))


def film_of(subject: Subject, cast: Cast, key: str, wanted: Choices) -> tuple[Live, Choices]:
    """At its finest, with the other fits that are overlaid, and the options that it has."""
    if key not in (suitable := plots_for(subject.summary.fit)):
        raise InputError(f"This fit has no plot {key}. It has {', '.join(suitable)}.")
    reel, project = prepare(key, cast, wanted), subject.project
    if any(one.overlaid for place, one in enumerate(project.fits) if place != project.current):
        reel = overlaid(reel, subject.title, overlaid_among(project, subject.results))
    if reel.film is None:
        raise InputError(f"{PLOTS[key].title}: {reel.excuse}")
    return reel.film.sharpened(subject.progress.nested()), reel.chosen


def scenery_of(subject: Subject, key: str, wanted: Choices) -> Scenery:
    cast = Cast.of(subject.summary, subject.group)
    film, chosen = film_of(subject, cast, key, wanted)
    return with_extras(film(cast.dots.fit.trace.last), subject.summary, cast, key, chosen)


def with_extras(chart: Chart, summary: Summary, cast: Cast, key: str, chosen: Choices) -> Scenery:
    """Of a plot at the end of its run."""
    lines = equations(summary, MOST_EQUATIONS)
    if "r_squared" in summary.statistics:
        lines.append(f"R² = {statistic_text('r_squared', summary.statistics['r_squared'])}")
    below = prepare("residuals", cast, chosen).film if key == "fit" else None
    residuals = below.sharpened(Progress())(cast.dots.fit.trace.last) if below else None
    is_aligned = residuals and residuals.x.label == chart.x.label
    return Scenery(chart, tuple(lines), residuals if is_aligned else None)


def style_of(subject: Subject, chart: Chart) -> Style:
    return replace(subject.project.figures.get(style_key(chart), Style()), **subject.style)
