"""Clocks that jump while time goes on: at midnight, or when daylight saving begins or ends."""

from dataclasses import replace
from datetime import timedelta

import numpy as np

from regstudio.compute.arrays import Floats
from regstudio.data.table import Column, Kind, Table
from regstudio.data.timescale import DAY, EPOCH, SECONDS_IN, format_date, format_time
from regstudio.feedback.notes import Note, Remedy

HOUR = SECONDS_IN["hours"]
LOWEST_READINGS = {HOUR: 0.0, 12 * HOUR: HOUR, DAY: 0.0}
"""For each period after which a clock starts again, the time at which it does."""
LONGEST_STEP = 1.5
"""The factor by which a step across the clock's end may exceed the other steps of a log."""
FEWEST_TIMES = 4
"""The fewest times from which a clock can be seen to jump."""
CHANGING_MONTHS = (3, 4, 9, 10, 11)
"""The months in which daylight saving begins or ends."""


def with_rollover(table: Table, wanted: bool | None) -> tuple[Table, list[Note]]:
    """Let times count on where their clock starts again, so that 01:00 after 23:00 is 25:00.

    If `wanted` is None, that is done only for a log of one night with no dates. A note offers it
    for the rest, which may as well be times of day on separate days, or several runs.
    """
    if wanted is False:
        return table, []
    has_dates = any(column.kind is Kind.DATE for column in table.columns)
    columns = list(table.columns)
    notes = []
    for index, column in enumerate(table.columns):
        if column.kind is not Kind.TIME:
            continue
        known = np.isfinite(column.values)
        times = column.values[known]
        if period := _period(times):
            turns = np.round((np.unwrap(times, period=period) - times) / period)
            counted = times + period * (turns - turns.min())
        elif (wanted or not has_dates) and _skips_nights(times):
            counted = times + DAY * np.cumsum(np.diff(times, prepend=0) < 0)
        else:
            continue
        values = column.values.copy()
        values[known] = counted
        is_done = wanted or (period == DAY and not has_dates and _is_one_night(counted))
        if is_done:
            columns[index] = replace(column, values=values)
        notes.append(_rollover_note(column, values, is_done))
    return replace(table, columns=tuple(columns)), notes


def _period(times: Floats) -> float | None:
    """The period after which a column's clock seems to start again, or None if it does not."""
    if len(times) < FEWEST_TIMES:
        return None
    for period, lowest in LOWEST_READINGS.items():
        if times.min() < lowest or times.max() >= lowest + period:
            continue
        unwrapped = np.unwrap(times, period=period)
        steps = np.diff(unwrapped)
        crosses = np.abs(np.diff(times)) > period / 2
        if crosses.all() or not crosses.any():
            continue
        sizes = np.abs(steps)
        is_log = _is_ordered(steps) and sizes[crosses].min() <= LONGEST_STEP * sizes[~crosses].max()
        # Bedtimes are in no order, but lie close together once the morning follows the evening.
        is_close = period == DAY and 2 * np.ptp(unwrapped) < np.ptp(times)
        if is_log or (is_close and _has_two_on_each_side(times, DAY / 2)):
            return period
    return None


def _is_ordered(steps: Floats) -> bool:
    return bool((steps >= 0).all() or (steps <= 0).all())


def _skips_nights(times: Floats) -> bool:
    """Whether times of day mostly rise, as they do in samples taken by hand over a few days.

    Durations begin at 0, and the runs of an experiment repeat the same times.
    """
    if len(times) < FEWEST_TIMES or times.min() <= 0 or times.max() >= DAY:
        return False
    steps = np.diff(times)
    falls = np.flatnonzero(steps < 0) + 1
    if not 0 < 2 * len(falls) <= (steps > 0).sum():
        return False
    first, *others = np.split(times, falls)
    return not all(np.array_equal(first, other) for other in others)


def _is_one_night(counted: Floats) -> bool:
    """Whether times run in order through less than a day, with two on each side of midnight."""
    is_short = bool(np.ptp(counted) < DAY)
    return is_short and _is_ordered(np.diff(counted)) and _has_two_on_each_side(counted, DAY)


def _has_two_on_each_side(times: Floats, limit: float) -> bool:
    distinct = np.unique(times)
    return bool(1 < (distinct < limit).sum() < len(distinct) - 1)


def _rollover_note(column: Column, counted: Floats, is_done: bool) -> Note:
    moved = np.flatnonzero(counted > column.values)
    row = int(moved[counted[moved].argmin()])
    written = format_time(column.values[row])
    later = format_time(counted[row])
    if is_done:
        message = (
            f"The clock in {column.name} starts again, so {written} in row {row + 1} was read as "
            f"{later}. To keep the times as written, use --no-rollover (in Python, rollover=False)."
        )
        remedy = Remedy("Keep the times as written", {"rollover": False})
    else:
        message = (
            f"The clock in {column.name} seems to start again, yet {written} in row {row + 1} "
            f"counts as earlier than {format_time(np.nanmax(column.values))}. "
            f"To read it as {later}, use --rollover (in Python, rollover=True)."
        )
        remedy = Remedy(f"Read {written} as {later}", {"rollover": True})
    return Note(
        "cells-reinterpreted" if is_done else "clock-in-doubt",
        message,
        remedy,
        columns=(column.name,),
    )


def daylight_saving_note(column: Column) -> Note | None:
    """A note if an even log of dates gains or loses exactly an hour, early on a Sunday."""
    if column.kind is not Kind.DATE or len(column.values) < FEWEST_TIMES:
        return None
    steps = np.diff(column.values)
    # The steps on both sides show what the step between them should have been.
    is_shifted = (steps[:-2] == steps[2:]) & (np.abs(steps[1:-1] - steps[2:]) == HOUR)
    for row in (np.flatnonzero(is_shifted & (steps[2:] != 0)) + 2).tolist():
        moment = EPOCH + timedelta(seconds=column.values[row - 1 : row + 1].max())
        if moment.isoweekday() == 7 and moment.hour <= 4 and moment.month in CHANGING_MONTHS:
            message = (
                f"The clock in {column.name} shifts by an hour at row {row + 1} "
                f"({format_date(column.values[row])}), as it does for daylight saving. Time "
                "across that row is then an hour off. Export the times in UTC or with their zone."
            )
            return Note("daylight-saving", message, columns=(column.name,))
    return None
