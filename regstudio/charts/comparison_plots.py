"""Charts that compare several fits over their data."""

from collections.abc import Mapping
from dataclasses import replace

from regstudio.charts.chart import Chart, captioned
from regstudio.charts.options import COLUMN, OFF
from regstudio.charts.prepared import PlotSeries, overlaid, prepare
from regstudio.charts.survival_plots import leads_with_survival
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import listed
from regstudio.fitting.inference.prediction import continuous_predictors
from regstudio.fitting.result import FitResult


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
