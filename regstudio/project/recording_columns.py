"""Finds the columns that could answer a recording's questions, by their names and their values."""

from collections.abc import Iterable

import numpy as np

from regstudio.data.table import Column, Kind, Table
from regstudio.models.error_columns import words_in
from regstudio.models.first_guess import FIRST_ROWS

MAX_EVENT_CODES = 5
"""The most values that a column may have to be offered as the one that marks an event."""

# The words by which a column's name gives its part away.
TIMES = "time times futime duration survival lifetime days weeks months years hours cycles"
ENDED = "status event dead died death failed failure relapse observed"
NOT_ENDED = "censored alive survived suspended"
LOW_ENDS = "low lower lo left min from start"
HIGH_ENDS = "high upper hi right max to end"
EVENTS = "dead died deaths killed cases ncases events successes positive responded affected yes"
NON_EVENTS = "alive live survived survivors controls ncontrols failures negative unaffected"
TOTALS = "total n trials tested treated exposed attempts"
MEANS = "mean average avg"
SDS = "sd std stdev stddev deviation sigma"
SEMS = "sem se stderr"
REPLICATE_COUNTS = "n count replicates reps size"


def named(columns: Iterable[Column], words: str) -> Column | None:
    """Return the first column whose name has one of these words."""
    wanted = set(words.split())
    return next((one for one in columns if wanted.intersection(words_in(one.name))), None)


def numeric_columns(table: Table) -> list[Column]:
    """Return the columns that hold plain numbers."""
    return [column for column in table.columns if column.kind is Kind.NUMBER]


def counting_columns(table: Table) -> list[Column]:
    """Return the columns whose first rows hold only whole numbers from 0."""
    firsts = (
        (column, np.nan_to_num(column.values[:FIRST_ROWS])) for column in numeric_columns(table)
    )
    return [column for column, values in firsts if (values == np.abs(np.round(values))).all()]


def marking_columns(table: Table) -> list[Column]:
    """Return the columns that could mark an event, with those of two values first."""
    few = [
        column
        for column in table.columns
        if len(np.unique(column.values[:1000])) <= MAX_EVENT_CODES + 1  # one may be missing
        and 0 < len(column.distinct) <= MAX_EVENT_CODES
    ]
    return sorted(few, key=lambda column: len(column.distinct) != 2)


def never_exceeds(low: Column, high: Column) -> bool:
    """Say whether one column is nowhere above another, in the first rows."""
    return not (low.values[:FIRST_ROWS] > high.values[:FIRST_ROWS]).any()


def nearest_first(table: Table, columns: Iterable[Column], column: Column) -> list[Column]:
    """Sort the other columns by how far they stand from one. Of two as near, the later is first."""
    places = {name: place for place, name in enumerate(table.by_name)}
    others = [one for one in columns if one is not column]
    others.reverse()
    return sorted(others, key=lambda one: abs(places[one.name] - places[column.name]))
