"""Cells for a spreadsheet: CSV for a file, and tabs for the clipboard."""

import csv
import io
import math
from collections.abc import Iterable, Sequence
from dataclasses import astuple, fields

from regstudio.data.table import Column, Kind, Table
from regstudio.feedback.progress import Progress
from regstudio.fitting.inference.parameters import Parameter
from regstudio.fitting.summary import Summary
from regstudio.models.grouped import in_group

Cells = Iterable[Sequence[str | float]]
FORMULA_MARKS = ("=", "+", "-", "@")


class SpreadsheetFormula(str):
    """One of our own, which a spreadsheet is meant to run."""


def parameter_cells(summary: Summary) -> Cells:
    return [
        [field.name for field in fields(Parameter)],
        *map(astuple, summary.parameters + summary.derived),
    ]


def cell_of(column: Column, row: int) -> str | float:
    is_number = column.kind is Kind.NUMBER and row not in column.unreadable
    return float(column.values[row]) if is_number else column.cell(row)


def table_cells(table: Table, progress: Progress) -> Cells:
    """Units go in a row below the names, where reading finds them again."""
    yield list(table.by_name)
    if any(column.unit for column in table.columns):
        yield [column.unit for column in table.columns]
    for row in range(len(table)):
        progress.report("Writing the table", row / len(table))
        yield [cell_of(column, row) for column in table.columns]


def result_cells(summary: Summary) -> Cells:
    """The parameters, and below them the statistics, whose values stand under `estimate`."""
    header, *lines = parameter_cells(summary)
    kinds = ["parameter"] * len(summary.parameters) + ["derived"] * len(summary.derived)
    statistics = {"n": summary.rows, **summary.statistics}
    for group in summary.groups:
        own = {"n": group.rows, **group.statistics}
        statistics |= {in_group(key, group.level): value for key, value in own.items()}
    yield ["kind", *header]
    yield from ([kind, *line] for kind, line in zip(kinds, lines, strict=True))
    for key, value in statistics.items():
        yield ["statistic", key, value, *[math.nan] * (len(header) - 2)]


def delimited(rows: Cells, separator: str, decimal: str = ".") -> str:
    """Numbers keep every digit. Text that a spreadsheet would run gets a leading apostrophe."""

    def written(cell: str | float) -> str:
        if isinstance(cell, str):
            is_guarded = cell.lstrip().startswith(FORMULA_MARKS) and not isinstance(
                cell, SpreadsheetFormula
            )
            return "'" + cell if is_guarded else cell
        return (
            "" if math.isnan(cell) else repr(float(cell)).removesuffix(".0").replace(".", decimal)
        )

    buffer = io.StringIO()
    writer = csv.writer(buffer, delimiter=separator, lineterminator="\n")
    writer.writerows(map(written, row) for row in rows)
    return buffer.getvalue()
