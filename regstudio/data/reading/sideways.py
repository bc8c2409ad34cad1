"""Noticing a table that runs sideways, with one measured quantity a row."""

import re
from collections.abc import Iterable

import numpy as np

from regstudio.data.parsing.dates import parse_time
from regstudio.data.parsing.numbers import parse_numeral
from regstudio.data.parsing.units import UNIT
from regstudio.data.remarks import quoted
from regstudio.data.table import Kind, Table
from regstudio.feedback.notes import Note, Remedy

SEARCHED_ROWS = 3
"""The number of rows at the top, of which one must be a scale."""
_SCALE_NAME = re.compile(rf"(?i:time|wavelength)\b.*|.+ [(\[](?:{UNIT})[)\]]")


def sideways_notes(table: Table) -> list[Note]:
    """A note if a top row is named as a column would be, and rises from left to right."""
    labels, *others = table.columns
    if labels.kind is not Kind.TEXT or len(others) < 3:
        return []
    rows = range(min(len(table), SEARCHED_ROWS))
    scales = [labels.name] if _is_scale(labels.name, (each.name for each in others)) else []
    scales += [
        labels.cell(row)
        for row in rows
        if _is_scale(labels.cell(row), (each.cell(row) for each in others))
    ]
    if not scales:
        return []
    message = (
        f"The table may run sideways, as {quoted(scales[0])} rises along a row. "
        "To make each row a column, use --transpose (in Python, transpose=True)."
    )
    remedy = Remedy("Transpose", {"transpose": True, "header_line": None, "units_line": None})
    return [Note("runs-sideways", message, remedy)]


def _is_scale(label: str, cells: Iterable[str]) -> bool:
    if not _SCALE_NAME.fullmatch(label):
        return False
    values = [np.fmin(parse_numeral(cell).value, parse_time(cell)) for cell in cells]
    return bool(np.isfinite(values).all() and (np.diff(values) > 0).all())
