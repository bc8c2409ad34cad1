"""Dates and times as people write them, in seconds."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache
from math import nan

import numpy as np

from regstudio.compute.arrays import Floats, Mask
from regstudio.data.options import DATE_ORDERS
from regstudio.data.timescale import DAY, EARLIEST, EPOCH, LATEST

_MONTH_NAMES = (
    "january januar janvier enero",
    "february februar février febrero",
    "march märz mrz mars marzo",
    "april avril abril",
    "may mai mayo",
    "june juni juin junio",
    "july juli juillet julio",
    "august août agosto",
    "september septembre septiembre",
    "october oktober octobre octubre",
    "november novembre noviembre",
    "december dezember décembre diciembre",
)
_MONTHS = {
    name[:length]: number
    for number, names in enumerate(_MONTH_NAMES, start=1)
    for name in names.split()
    for length in (3, 4, None)
    if name[:length] != "jui"  # it could be juin or juillet
}
_ZONE_HOURS = {
    "Z": 0,
    "UTC": 0,
    "GMT": 0,
    "CET": 1,
    "CEST": 2,
    "BST": 1,
    "JST": 9,
    "EST": -5,
    "EDT": -4,
    "CST": -6,
    "CDT": -5,
    "MST": -7,
    "MDT": -6,
    "PST": -8,
    "PDT": -7,
}
"""The hours by which each named time zone is ahead of UTC."""
_CLOCK = (
    r"(?P<hours>\d{1,6})(?::(?P<minutes>\d\d)(?::(?P<seconds>\d\d))?(?P<fraction>[.,]\d+)?"
    r"|(?= ?[AaPp]\.?[Mm]))(?: ?(?P<half>[AaPp])\.?[Mm]\.?)?"
)
_ZONE = rf" ?(?P<zone>{'|'.join(_ZONE_HOURS)})? ?(?P<offset>[-+]\d\d?(?::?\d\d)?)?"
_MONTH = rf"(?i:{'|'.join(_MONTHS)})\.?"
_DAY = r"\d\d?(?:st|nd|rd|th|\.)?"
_CALENDAR = (
    r"\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.]\d\d(?:\d\d)?|\d{4}-\d\d|\d\d?/\d{4}|"
    rf"{_DAY}[-/ ]?{_MONTH},?[-/ ]?\d\d(?:\d\d)?|{_MONTH}[-/ ]{_DAY}(?:, ?|[-/ ])\d\d(?:\d\d)?|"
    rf"{_MONTH},?[-/ ]\d{{4}}|\d{{4}}[-/ ]{_MONTH}(?:[-/ ]\d\d?)?"
)
_WEEKDAY = r"(?i:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
_MOMENT = re.compile(rf"{_WEEKDAY}(?P<date>{_CALENDAR})(?:(?:T|_|,? (?:at )?){_CLOCK}{_ZONE}|Z)?")
_DAYS = r"(?P<days>\d{1,5})(?: days?,? |\.(?=\d\d:\d\d:\d\d))"  # "1 day, 02:00" or "1.02:00:00"
_TIME = re.compile(rf"(?P<minus>-)?(?:{_DAYS})?{_CLOCK}")
_ISO = re.compile(r"(?:[12]\d{3}-\d\d-\d\d(?:[T ]\d\d:\d\d(?::\d\d(?:\.\d{1,6})?)?Z?)?)?", re.ASCII)
_DATE_PARTS = re.compile(r"(\d+)(?:st|nd|rd|th)?|([^\W\d]+)")
_NO_DATE = (nan, nan, nan)
CENTURY_PIVOT = 69  # as in POSIX: 68 is 2068, and 69 is 1969


def looks_like_date_or_time(text: str) -> bool:
    """Whether a text has the form of a date or a time, whichever digits it uses."""
    return bool(_MOMENT.fullmatch(text) or _TIME.fullmatch(text))


def parse_time(text: str, minutes_first: bool = False) -> float:
    """Parse a time of day or a duration as seconds, or NaN if it is neither.

    Two parts are hours and minutes, unless they have a fraction or `minutes_first` is set.
    """
    match = _TIME.fullmatch(text)
    if not match:
        return nan
    seconds = (
        _clock_seconds(match, minutes_first and not match["days"]) + int(match["days"] or 0) * DAY
    )
    return -seconds if match["minus"] else seconds


def _clock_seconds(match: re.Match[str], minutes_first: bool = False) -> float:
    hours, minutes, seconds, fraction, half = match.group(
        "hours", "minutes", "seconds", "fraction", "half"
    )
    if not seconds and (fraction or (minutes_first and not half)):
        # With a fraction, two parts are minutes and seconds, as on a stopwatch.
        seconds = minutes
        minutes = hours
        hours = "0"
    elif int(minutes or 0) > 59:
        return nan
    if int(seconds or 0) > 60 or (half and float(hours) > 12):
        return nan
    hour = float(hours)
    if half:
        hour %= 12
        if half in "Pp":
            hour += 12
    whole = hour * 3600 + float(minutes or 0) * 60 + int(seconds or 0)
    return float(f"{whole:.0f}.{fraction[1:]}") if fraction else whole


def _offset_seconds(match: re.Match[str]) -> float:
    zone, offset = match.group("zone", "offset")
    if not offset:
        return _ZONE_HOURS[zone] * 3600 if zone else 0
    digits = offset[1:].replace(":", "")
    hours, minutes = (digits, "0") if len(digits) <= 2 else (digits[:-2], digits[-2:])
    seconds = int(hours) * 3600 + int(minutes) * 60
    return -seconds if offset[0] == "-" else seconds


def _midnight(year: str, month: str | int, day: str) -> float:
    if len(year) not in (2, 4):
        return nan
    century = 0
    if len(year) == 2:
        century = 2000 if int(year) < CENTURY_PIVOT else 1900
    try:
        return (date(century + int(year), int(month), int(day)) - EPOCH.date()).days * DAY
    except ValueError:
        return nan


@lru_cache(maxsize=4096)
def _midnights(text: str) -> tuple[float, ...]:
    """The seconds at the start of a calendar date, under each of `DATE_ORDERS`."""
    parts = _DATE_PARTS.findall(text)
    numbers = [number for number, _ in parts if number]
    names = [name.lower() for _, name in parts if name]
    if names:
        month = _MONTHS.get(names[0], 0)
        year, *days = numbers if len(numbers[0]) == 4 else numbers[::-1]
        return (_midnight(year, month, days[0] if days else "1"),) * 3
    if len(numbers) == 2:
        month_number, year = sorted(numbers, key=len)
        return (_midnight(year, month_number, "1"),) * 3
    first, second, third = numbers
    if len(first) == 4:
        return (_midnight(first, second, third),) * 3
    return (
        _midnight(third, second, first),
        _midnight(third, first, second),
        _midnight(first, second, third),
    )


def _iso_seconds(texts: Sequence[str]) -> Floats | None:
    """Parse a column quickly if it is in ISO 8601 throughout, and otherwise return None."""
    if not all(map(_ISO.fullmatch, texts)):
        return None
    try:
        dates = np.array([text.removesuffix("Z") for text in texts], dtype="datetime64[us]")
    except ValueError:
        return None
    return np.where(np.isnat(dates), nan, dates.view(np.int64) / 1e6)


@dataclass(frozen=True)
class ParsedDates:
    """The distinct texts of a column, read as dates in each order."""

    by_order: dict[str, Floats]
    """Each text's seconds since 1970 under each of `DATE_ORDERS`, NaN where it is no date."""
    shifted: bool
    """Whether any date was moved to UTC from another zone."""

    @classmethod
    def of_iso(cls, texts: Sequence[str]) -> "ParsedDates | None":
        """Parse texts quickly if all are in ISO 8601, and otherwise return None."""
        iso = _iso_seconds(texts)
        return None if iso is None else cls(dict.fromkeys(DATE_ORDERS, iso), shifted=False)

    @classmethod
    def parse(cls, texts: Iterable[str]) -> "ParsedDates":
        """Parse texts as dates in any of the known forms, with or without a time and a zone."""
        midnights = []
        clocks = []
        shifted = False
        for match in map(_MOMENT.fullmatch, texts):
            midnights.append(_midnights(match["date"]) if match else _NO_DATE)
            if match and match["hours"]:
                clock = _clock_seconds(match)
                offset = _offset_seconds(match)
                clocks.append(clock - offset if clock <= DAY else nan)
                shifted = shifted or bool(offset)
            else:
                clocks.append(0.0)
        seconds = np.array(midnights).reshape(-1, len(DATE_ORDERS)).T + clocks
        seconds[(seconds < EARLIEST) | (seconds > LATEST)] = nan
        return cls(dict(zip(DATE_ORDERS, seconds, strict=True)), shifted)

    @property
    def readable(self) -> Mask:
        """Whether each text is a date in at least one order."""
        return np.asarray(~np.isnan(list(self.by_order.values())).all(axis=0))

    def differing(self, orders: Sequence[str]) -> Mask:
        """Whether each text's date depends on the choice among these orders."""
        seconds = np.nan_to_num([self.by_order[order] for order in orders], nan=np.inf)
        found: Mask = (seconds != seconds[0]).any(axis=0)
        return found
