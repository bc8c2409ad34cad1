"""One quantity across the groups, with intervals, and with arrows where it has a limit."""

from collections import Counter
from dataclasses import replace

import numpy as np

from regstudio.charts.chart import (
    Axis,
    Band,
    Chart,
    Layer,
    Line,
    Points,
    captioned,
    limits_of,
    segments,
    within_reach,
)
from regstudio.charts.placing import category_limits
from regstudio.compute.arrays import Floats, Indices
from regstudio.feedback.digits import percent
from regstudio.feedback.errors import InputError
from regstudio.feedback.wording import with_unit
from regstudio.fitting.groups.means import mean_of
from regstudio.fitting.result import FitResult
from regstudio.fitting.screening import Screening, Verdict

MOST_NAMED = 60
"""The most groups whose names stand along the axis. More are numbered by rank."""
MOST_INTERVALS = 2000


def _positions(result: FitResult, quantity: int) -> tuple[Indices, Floats, Axis]:
    """Return the groups that have a value or a limit, the x of each, and the axis of x.

    A series is drawn against its number. Otherwise a screen is ranked, and a few keep their order.
    """
    screening = result.screening
    assert screening and result.by
    ranks = screening.ranks(quantity)
    order = np.flatnonzero(~np.isnan(ranks))
    if not order.size:
        name = screening.names[quantity]
        raise InputError(f"No group has an estimate of {name}: {screening.tally}.")
    if series := screening.series:
        x = series.values[order]
        label = with_unit(series.name, series.unit)
        is_log = bool(x.min() > 0 and np.median(x) < x.max() / 10)  # as a dilution series is
        return order, x, Axis(label, limits_of(x, log=is_log), is_log)
    if screening.is_screen:
        order = order[np.argsort(ranks[order], kind="stable")]
    x = np.arange(len(order), dtype=np.float64)
    if len(order) > MOST_NAMED:
        return order, x + 1, Axis(f"Rank of {result.by.label}", limits_of(x + 1, margin=0.02))
    names = tuple(screening.short_levels[place] for place in order)
    return order, x, Axis(result.by.label, category_limits(len(order)), categories=names)


def across_chart(result: FitResult, quantity: int, marked: int | None = None) -> Chart:
    """Return the chart of one quantity in every group. The `marked` group gets a ring."""
    screening = result.screening
    assert screening and result.by
    about = screening.quantities[quantity]
    order, x, x_axis = _positions(result, quantity)
    y = screening.ranks(quantity)[order]
    low, high = screening.reported[order, quantity, 4:].T
    is_log = about.is_positive and bool((y > 0).all())
    # One wide interval must not flatten all the rest.
    needed = limits_of(y, log=is_log)
    typical = [np.nanmedian(ends) for ends in (low, high) if np.isfinite(ends).any()]
    needed = limits_of(np.array([*needed, *typical]), log=is_log)
    reached = [within_reach(ends, needed, is_log) for ends in (low, high)]
    if len(order) > MOST_NAMED:  # among so many, some interval always reaches as far as it may
        reached = [np.array(typical)]
    label = with_unit(about.name, about.unit)
    y_axis = Axis(label, limits_of(y, *reached, log=is_log, margin=0.1), is_log)

    layers: list[Layer] = []
    mean = mean_of(screening, quantity, result.spec.level)
    if mean:
        ends = np.array(x_axis.limits)
        layers.append(Band(ends, np.full(2, mean.ci_low), np.full(2, mean.ci_high), "guide"))
        layers.append(Line(ends, np.full(2, mean.mean), "guide", dashed=True))
    has_intervals = len(order) <= MOST_INTERVALS and np.isfinite(low).any()
    if has_intervals:
        layers.append(Line(*segments(x, np.maximum(low, y_axis.limits[0]), x, high), width=1.4))
    size = 1.0 if len(order) <= MOST_NAMED else 0.5
    is_limit = screening.has_limit[order, quantity]
    is_above = screening.is_above[order, quantity]
    is_poor = screening.having(Verdict.POOR_FIT)[order]
    for part, points in (
        (~is_limit & ~is_poor, Points(x, y, "fit")),
        (is_poor, Points(x, y, "path", hollow=True)),
        (is_limit & is_above, Points(x, y, "path", symbol="up")),
        (is_limit & ~is_above, Points(x, y, "path", symbol="down")),
    ):
        layers.append(replace(points, x=x[part], y=y[part], size=size))
    if marked is not None:
        layers.append(Points(x[order == marked], y[order == marked], "text", hollow=True, size=2))
    caption = captioned(
        f"{percent(result.spec.level)} intervals" if has_intervals else "",
        "band: the mean's" if mean else "",
        "hollow: poor fit" if is_poor.any() else "",
        _left_out(screening, order),
    )
    return Chart(x_axis, y_axis, tuple(layers), caption)


def _left_out(screening: Screening, shown: Indices) -> str:
    """Count the groups that are not drawn, by their verdicts."""
    others = np.setdiff1d(np.arange(len(screening.levels)), shown)
    counts = Counter(screening.verdicts[place] for place in others)
    parts = ", ".join(f"{count:,} {verdict.words}" for verdict, count in counts.items())
    return f"not drawn: {parts}" if parts else ""
