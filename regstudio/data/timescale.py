"""Dates and times as numbers: how they are shown, and the origin and unit that a model uses."""

from dataclasses import dataclass
from datetime import datetime, timedelta

import numpy as np
from numpy.typing import NDArray

from regstudio.compute.passes import blocks, mapped

EPOCH = datetime(1970, 1, 1)
"""The moment from which dates are counted."""
EARLIEST = (datetime.min - EPOCH).total_seconds()
LATEST = (datetime.max.replace(microsecond=0) - EPOCH).total_seconds()
"""The first and the last second that can be shown as a date, counted from `EPOCH`."""
DAY = 86_400.0
"""The number of seconds in a day."""
SECONDS_IN = {"days": DAY, "hours": 3600.0, "minutes": 60.0, "seconds": 1.0}
"""The seconds in each unit in which a model may count time, largest first."""
FEWEST_UNITS = 3
"""The fewest units that a column must span for that unit to suit it."""


def format_date(seconds: float) -> str:
    """Write seconds since `EPOCH` as an ISO date, with the time unless it is midnight."""
    moment = EPOCH + timedelta(seconds=float(seconds))
    text = moment.isoformat(" ")
    return text.rstrip("0") if moment.microsecond else text.removesuffix(" 00:00:00")


def format_time(seconds: float) -> str:
    """Write seconds as HH:MM:SS, with a sign and a fraction where they are needed."""
    minutes, microseconds = divmod(round(abs(seconds) * 1e6), 60_000_000)
    text = f"{minutes // 60:02}:{minutes % 60:02}:{microseconds / 1e6:09.6f}"
    sign = "-" if seconds < 0 else ""
    return sign + text.rstrip("0").removesuffix(".")


@dataclass(frozen=True)
class Timescale:
    """Time counted in `unit` since `origin`, which is in seconds."""

    origin: float
    unit: str
    dated: bool
    """Whether the values are dates, rather than times of day or durations."""

    @classmethod
    def suiting(cls, seconds: NDArray[np.float64], dated: bool) -> "Timescale":
        """Choose the timescale of a column.

        Dates count from the earliest and times from zero, in the largest unit that suits.
        """

        def survey(rows: slice) -> tuple[float, float, bool]:
            known = seconds[rows][np.isfinite(seconds[rows])]
            return known.min(initial=np.inf), known.max(initial=-np.inf), bool((known % DAY).any())

        firsts, lasts, are_timed = zip(*mapped(survey, blocks(len(seconds))), strict=True)
        if min(firsts) == np.inf:
            return cls(0.0, "seconds", dated)
        is_whole_days = dated and not any(are_timed)
        span = np.inf if is_whole_days else max(lasts) - min(firsts)
        fitting = (unit for unit, size in SECONDS_IN.items() if span >= FEWEST_UNITS * size)
        origin = float(min(firsts)) if dated else 0.0
        return cls(origin, next(fitting, "seconds"), dated)

    def count(self, seconds: NDArray[np.float64]) -> NDArray[np.float64]:
        """Convert seconds to units since the origin."""
        return (seconds - self.origin) / SECONDS_IN[self.unit]

    def seconds(self, count: NDArray[np.float64]) -> NDArray[np.float64]:
        """Convert units since the origin back to seconds."""
        return count * SECONDS_IN[self.unit] + self.origin

    def __str__(self) -> str:
        origin = format_date(self.origin) if self.dated else format_time(self.origin)
        return f"{self.unit} since {origin}"
