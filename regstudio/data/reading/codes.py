"""Numbers that stand for something else: a date such as 20240131, or -999 for no reading."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from regstudio.compute.arrays import Floats
from regstudio.data.parsing.inference import PROBE_SIZE
from regstudio.data.reading.numeric_names import YEARS
from regstudio.data.table import Column, Kind, Table, number_text
from regstudio.data.timescale import EPOCH, format_date
from regstudio.feedback.notes import Note, Remedy
from regstudio.feedback.wording import listed

PACKED_FORMATS = {8: "%Y%m%d", 12: "%Y%m%d%H%M", 14: "%Y%m%d%H%M%S"}
"""The format of a date that is written as one number, by its count of digits.

Ten digits are left out, since they are usually seconds since 1970.
"""
_NO_READING = re.compile(r"-9{2,}(?:\.9+)?|9{3,}(?:\.9+)?|-?9\.91?e\+37|-3276[78]")
"""What loggers write for a missing value, and bench meters for an overload."""


def with_packed_dates(table: Table, date_order: str | None) -> tuple[Table, list[Note]]:
    """Read numbers such as 20240131 as dates if the year is said to be first, or else offer to."""
    columns = []
    notes = []
    for column in table.columns:
        seconds = _unpacked(column.values) if column.kind is Kind.NUMBER else None
        if seconds is not None and date_order == "ymd":
            columns.append(replace(column, values=seconds, kind=Kind.DATE))
            continue
        columns.append(column)
        if seconds is not None:
            row = int(np.isfinite(seconds).argmax())
            message = (
                f"{column.cell(row)} in {column.name} was read as a number, which jumps where a "
                f"month ends. If it is the date {format_date(seconds[row])}, use --date-order ymd "
                '(in Python, date_order="ymd").'
            )
            remedy = Remedy(f"Read {column.name} as dates", {"date_order": "ymd"})
            notes.append(Note("number-or-date", message, remedy, columns=(column.name,)))
    return replace(table, columns=tuple(columns)), notes


def _unpacked(values: Floats) -> Floats | None:
    """The seconds since 1970, if every number is a date with its parts run together."""
    first = f"{np.fmin.reduce(values, initial=np.inf):.0f}"
    if len(first) not in PACKED_FORMATS or int(first[:4]) not in YEARS:
        return None
    probe = values[~np.isnan(values)][:PROBE_SIZE]
    if len(probe) == PROBE_SIZE < len(values) and _unpacked(probe) is None:
        return None  # spares a long column of other numbers a full parse
    known = ~np.isnan(values)
    distinct, inverse = np.unique(values[known], return_inverse=True)
    last = f"{distinct[-1]:.0f}"
    if len(last) != len(first) or int(last[:4]) not in YEARS or (distinct % 1).any():
        return None
    texts = distinct.astype(np.int64).astype(str)
    dates = pd.to_datetime(texts, format=PACKED_FORMATS[len(first)], errors="coerce")
    if dates.hasnans:
        return None
    seconds = values.copy()
    seconds[known] = (dates - EPOCH).total_seconds().to_numpy()[inverse]
    return seconds


def no_reading_notes(table: Table, missing: tuple[str, ...]) -> list[Note]:
    """A note on numbers such as -999 that lie further from the rest than the rest are spread."""
    names_by_code: dict[str, list[str]] = {}
    for column in table.columns:
        for code in _codes(column):
            names_by_code.setdefault(code, []).append(column.name)
    notes = []
    for code, names in names_by_code.items():
        message = (
            f"{code} in {listed(names)} was read as a number, far from all the others. If it "
            f'means missing, use --missing={code} (in Python, missing="{code}").'
        )
        remedy = Remedy(f"Treat {code} as missing", {"missing": (*missing, code)})
        notes.append(Note("number-or-missing", message, remedy, columns=tuple(names)))
    return notes


def _codes(column: Column) -> list[str]:
    if column.kind is not Kind.NUMBER:
        return []
    values = column.values
    ends = (np.fmin.reduce(values, initial=np.inf), np.fmax.reduce(values, initial=-np.inf))
    suspects = [float(end) for end in ends if _NO_READING.fullmatch(number_text(end))]
    if not suspects:
        return []
    rest = values[np.isfinite(values) & ~np.isin(values, suspects)]
    if len(rest) < 2:
        return []
    return [number_text(one) for one in suspects if np.abs(rest - one).min() > np.ptp(rest)]
