"""Noticing a table that runs sideways, with one measured quantity a row."""

import re

import numpy as np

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
    for row in range(min(len(table), SEARCHED_ROWS)):
        if not _SCALE_NAME.fullmatch(labels.cell(row)):
            continue
        values = [column.values[row] for column in others if column.kind is not Kind.TEXT]
        if len(values) == len(others) and (np.diff(values) > 0).all():
            message = (
                f"The table may run sideways, as {quoted(labels.cell(row))} rises along a row. "
                "To make each row a column, use --transpose (in Python, transpose=True)."
            )
            remedy = Remedy(
                "Transpose", {"transpose": True, "header_line": None, "units_line": None}
            )
            return [Note("runs-sideways", message, remedy)]
    return []
