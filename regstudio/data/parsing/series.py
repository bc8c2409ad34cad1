"""Choosing between readings of a column of dates or times, by the series that each one makes.

The wrong reading of a log makes it jump: by a month or a year at each midnight, or by 54 hours
from 55:00 to 1:00:00. Each function returns the readings that are left. Two or more are a question.
"""

from collections.abc import Sequence

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.data.options import DATE_ORDERS, HOURS_MINUTES, MINUTES_SECONDS
from regstudio.data.parsing.dates import ParsedDates
from regstudio.data.timescale import DAY

MOST_UNEVEN = 1.25
"""The greatest ratio of the mean step to the median step, in a series that counts as even."""
USUAL_SHARE = 0.75
"""The least share of an even series' steps that are the median step."""
STEP_TOLERANCE = 0.11
"""How far those may be from it, relatively, as February is from January."""
MARKEDLY = 4.0
"""The factor by which one reading of dates must be more even or more compact than another."""
FEWEST_STEPS = 5
"""The fewest steps from which a series can be seen to be even."""
_CUSTOMARY_ORDERS = {".": ("dmy",), "/": ("dmy", "mdy"), "-": DATE_ORDERS}
"""The orders in which people usually write a date that has this sign between its parts."""


def likely_orders(dates: ParsedDates, texts: Sequence[str]) -> list[str]:
    """The orders of day, month and year that a column may be in.

    Of those that read the most texts, one wins if it alone makes an even series. Otherwise the
    customary orders remain, with any other that makes a much more compact series.
    """
    read = {order: (~np.isnan(seconds)).sum() for order, seconds in dates.by_order.items()}
    orders = [order for order in DATE_ORDERS if read[order] == max(read.values())]
    differing = dates.differing(orders)
    if not differing.any():
        return orders
    series = {order: _known(dates.by_order[order]) for order in orders}
    for order in orders:
        if all(_is_more_even(series[order], series[other]) for other in orders if other != order):
            return [order]
    style = next(sign for sign in texts[int(differing.argmax())] if sign in _CUSTOMARY_ORDERS)
    customary = [order for order in orders if order in _CUSTOMARY_ORDERS[style]] or orders
    return [
        order
        for order in orders
        if order in customary
        or all(_is_more_compact(series[order], series[usual]) for usual in customary)
    ]


def likely_time_formats(as_hours: Floats, as_minutes: Floats) -> list[str]:
    """What times of two parts may mean, given a column as it reads with each meaning.

    Only times that have one reading, as 1:00:00 has, can show that the others are minutes.
    """
    if not (as_hours == as_minutes)[as_hours != 0].any():
        return [HOURS_MINUTES]
    travel_as_hours = np.abs(np.diff(_known(as_hours))).sum()
    travel_as_minutes = np.abs(np.diff(_known(as_minutes))).sum()
    if travel_as_minutes >= travel_as_hours:
        return [HOURS_MINUTES]
    if 2 * travel_as_minutes < travel_as_hours:
        return [MINUTES_SECONDS]
    return [HOURS_MINUTES, MINUTES_SECONDS]


def _known(seconds: Floats) -> Floats:
    return seconds[~np.isnan(seconds)]


def _is_more_even(series: Floats, other: Floats) -> bool:
    """Whether a series has even steps and the other has jumps or is less in order."""
    steps = np.diff(np.unique(series))
    other_steps = np.diff(np.unique(other))
    if min(len(steps), len(other_steps)) < FEWEST_STEPS or _turns(series) > _turns(other):
        return False
    usual = np.isclose(steps, np.median(steps), rtol=STEP_TOLERANCE)
    is_even = usual.mean() >= USUAL_SHARE and steps.mean() <= MOST_UNEVEN * np.median(steps)
    other_jumps = other_steps.mean() > MARKEDLY * np.median(other_steps)
    return bool(is_even and (other_jumps or _turns(series) == 0 < _turns(other)))


def _is_more_compact(series: Floats, other: Floats) -> bool:
    """Whether a series covers much less time than the other, which is not simply one of months."""
    is_compact = MARKEDLY * np.ptp(series) < np.ptp(other)
    return bool(is_compact) and _turns(series) <= _turns(other) and not _marks_months(other)


def _turns(series: Floats) -> int:
    """The number of steps that go against the series' direction."""
    steps = np.diff(series)
    return int(min((steps < 0).sum(), (steps > 0).sum()))


def _marks_months(series: Floats) -> bool:
    """Whether every date is the first day of a month, or every date the last, with no time."""
    for seconds in (series, series + DAY):
        moments = seconds.astype(np.int64).astype("datetime64[s]")
        if (moments == moments.astype("datetime64[M]")).all():
            return True
    return False
