"""Edits to cells and rows."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from regstudio.compute.arrays import Indices
from regstudio.data.cells import with_cells
from regstudio.data.table import Column, Table
from regstudio.feedback.errors import InputError
from regstudio.project.column_edits import add_empty, unused_name
from regstudio.project.computed import with_table
from regstudio.project.project import Project


def set_cells(project: Project, row: int, column: int, texts: Sequence[Sequence[str]]) -> Project:
    """Type a block of cells from a corner. The table grows where the block overhangs it."""
    width = max(map(len, texts))
    while len(project.table.columns) < column + width:
        name = unused_name(project.table, f"col{len(project.table.columns) + 1}")
        project = add_empty(project, name)
    overhang = row + len(texts) - len(project.table)
    if overhang > 0:
        project = insert_rows(project, len(project.table), overhang)
    columns = list(project.table.columns)
    for offset in range(width):
        typed = {row + down: line[offset] for down, line in enumerate(texts) if offset < len(line)}
        columns[column + offset] = with_cells(_editable(columns[column + offset]), typed)
    return with_table(replace(project, typed_in=True), Table(tuple(columns)))


def set_numbers(project: Project, row: int, numbers: Mapping[str, float]) -> Project:
    """Replace the numbers that one row has in some columns, which are given by name."""

    def changed(column: Column) -> Column:
        values = _editable(column).values.copy()
        values[row] = numbers[column.name]
        return replace(column, values=values)

    columns = (changed(one) if one.name in numbers else one for one in project.table.columns)
    return with_table(replace(project, typed_in=True), Table(tuple(columns)))


def clear_cells(project: Project, cells: dict[int, Indices]) -> Project:
    """Empty the cells at the given rows of each column. Computed columns are passed over."""
    columns = list(project.table.columns)
    for index, rows in cells.items():
        values = columns[index].values.copy()
        marks = columns[index].unreadable
        values[rows] = np.nan
        cleared = set(np.intersect1d(rows, list(marks)))
        unreadable = {row: text for row, text in marks.items() if row not in cleared}
        columns[index] = replace(columns[index], values=values, unreadable=unreadable)
    return with_table(replace(project, typed_in=True), Table(tuple(columns)))


def insert_rows(project: Project, before: int, count: int = 1) -> Project:
    """Insert `count` empty rows before the row at index `before`."""

    def lengthened(column: Column) -> Column:
        values = np.insert(column.values, before, np.full(count, np.nan))
        moved = {
            row + count if row >= before else row: text for row, text in column.unreadable.items()
        }
        return replace(column, values=values, unreadable=moved)

    excluded = np.insert(project.excluded, before, np.zeros(count, bool))
    return with_table(project, Table(tuple(map(lengthened, project.table.columns))), excluded)


def delete_rows(project: Project, rows: Indices) -> Project:
    """Delete the rows at these indices from the table."""
    remaining = np.delete(np.arange(len(project.table)), rows)
    return _take(replace(project, typed_in=True), remaining)


def sort_rows(project: Project, name: str, descending: bool = False) -> Project:
    """Sort the rows by a column. Ties keep their order, and empty cells come last either way."""
    values = project.table.by_name[name].values
    return _take(project, np.argsort(-values if descending else values, kind="stable"))


def set_excluded(project: Project, rows: Indices, excluded: bool) -> Project:
    """Exclude rows from every fit, or include them again."""
    mask = project.excluded.copy()
    mask[rows] = excluded
    return with_table(project, project.table, mask)


def _take(project: Project, rows: Indices) -> Project:
    return with_table(project, project.table.take(rows), project.excluded[rows])


def _editable(column: Column) -> Column:
    if column.formula:
        raise InputError(
            f"{column.name} is computed as {column.formula}. Edit its formula instead."
        )
    return column
