"""Cells for a spreadsheet: CSV for a file, and tabs for the clipboard."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from dataclasses import astuple, fields

from regstudio.data.table import Column, Kind, Table
from regstudio.fitting.inference.parameters import Parameter
from regstudio.fitting.summary import Summary

Cells = Iterable[Sequence[str | float]]
FORMULA_MARKS = ("=", "+", "-", "@")


def parameter_cells(summary: Summary) -> Cells:
    return [
        [field.name for field in fields(Parameter)],
        *map(astuple, summary.parameters + summary.derived),
    ]


def table_cells(table: Table) -> Cells:
    """Units go in a row below the names, where reading finds them again."""

    def cell(column: Column, row: int) -> str | float:
        is_number = column.kind is Kind.NUMBER and row not in column.unreadable
        return float(column.values[row]) if is_number else column.cell(row)

    yield list(table.by_name)
    if any(column.unit for column in table.columns):
        yield [column.unit for column in table.columns]
    yield from ([cell(column, row) for column in table.columns] for row in range(len(table)))


def as_csv(summary: Summary) -> str:
    return delimited(parameter_cells(summary), ",")


def delimited(rows: Cells, separator: str, decimal: str = ".") -> str:
    """Numbers keep every digit. Text that a spreadsheet would run gets a leading apostrophe."""

    def written(cell: str | float) -> str:
        if isinstance(cell, str):
            return "'" + cell if cell.lstrip().startswith(FORMULA_MARKS) else cell
        return (
            "" if math.isnan(cell) else repr(float(cell)).removesuffix(".0").replace(".", decimal)
        )

    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=separator, lineterminator="\n")
    writer.writerows(map(written, row) for row in rows)
    return buffer.getvalue()
