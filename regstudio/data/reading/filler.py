"""The rows with which an instrument fills up its table when a run is stopped early."""

import numpy as np

from regstudio.data.cells import with_used_levels
from regstudio.data.table import Kind, Table
from regstudio.feedback.notes import Note
from regstudio.feedback.wording import counted

FEWEST_ROWS_OF_ZEROS = 3
"""The fewest last rows of zeros that are filler. One or two may be blanks that were measured."""


def without_filler(table: Table) -> tuple[Table, list[Note]]:
    """Remove the last rows if a rising first column falls back to 0 in them, with nothing else."""
    first, *others = table.columns
    if len(table) < 3 or not others or first.kind is Kind.TEXT or first.values[-1] != 0:
        return table, []
    end = int(np.flatnonzero(first.values != 0).max(initial=0)) + 1
    if end < 2 or not (np.diff(first.values[:end]) > 0).all():
        return table, []
    may_be_zeros = len(table) - end >= FEWEST_ROWS_OF_ZEROS
    for column in others:
        values = column.values[end:][~column.missing[end:]]
        if values.size and (not may_be_zeros or column.kind is Kind.TEXT or values.any()):
            return table, []
    message = (
        f"Skipped {counted(len(table) - end, 'row')} at the end with no measurement, where "
        f"{first.name} falls back to {first.cell(end)}. The run seems to have been stopped early."
    )
    kept = table.take(np.arange(end))
    return Table(tuple(map(with_used_levels, kept.columns))), [Note("lines-skipped", message)]
