"""The result as an Excel workbook, with every digit."""

import io
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from regstudio.data.table import Kind, Table
from regstudio.export.cells import Cell, SpreadsheetFormula, cell_of, table_cells
from regstudio.export.covered_tables import covered_tables
from regstudio.export.formula import formula_cells
from regstudio.export.group_order import sorted_groups_table
from regstudio.export.group_sheets import group_cells
from regstudio.export.outline import outline_of
from regstudio.export.sheets import SHEETS
from regstudio.export.source import ExportSource
from regstudio.export.steps import losses_by_step, parameters_by_step, steps_of
from regstudio.expressions.evaluate import numbers
from regstudio.expressions.steps import on_one_line
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.fitting.result import FitResult

MAX_PREDICTIONS = 100_000
"""The most rows of predictions in a workbook. Writing that many takes about five seconds."""
MAX_FORMULAS = 200
"""The most groups that get a formula in a workbook, each in a column of its own."""
MAX_SHEET_NAME = 31
"""The most characters that Excel allows in the name of a sheet."""
BLOCK_ROWS = 4096
"""The approximate number of rows that are predicted at a time."""


def as_workbook(source: ExportSource) -> bytes:
    """Write the result as an Excel workbook.

    With several tables, the first sheet numbers them, and each other sheet's name has its number.
    """
    tables = covered_tables(source)
    contents: list[Sequence[Cell]] = [["Number", "Table", "From", "Fit", "Notes"]]
    sheets: dict[str, Iterable[Sequence[Cell]]] = {"Tables": contents} if tables[1:] else {}
    for number, table in enumerate(tables, start=1):
        rows, remark = table.rows(MAX_PREDICTIONS)
        own: dict[str, Iterable[Sequence[Cell]]] = _sheets(table.source) if table.source else {}
        if rows:
            own = {"Table": table_cells(rows, source.progress), **own}
        prefix = f"{number} " if tables[1:] else ""
        sheets |= {(prefix + title)[:MAX_SHEET_NAME]: cells for title, cells in own.items()}
        fit = table.source.title if table.source else ""
        contents.append([number, table.title, table.origin, fit, *table.notes, remark])
    return workbook_of(sheets, source.progress)


def workbook_of(sheets: Mapping[str, Iterable[Sequence[Cell]]], progress: Progress) -> bytes:
    """Write some tables, each of which begins with a header, as the sheets of a workbook."""
    from xlsxwriter import Workbook

    buffer = io.BytesIO()
    with Workbook(buffer, {"constant_memory": True}) as book:
        bold = book.add_format({"bold": True})
        for title, cells in sheets.items():
            sheet = book.add_worksheet(title)
            sheet.set_column(0, 0, 24)
            sheet.set_column(1, 200, 14)
            sheet.set_row(0, None, bold)
            sheet.freeze_panes(1, 0)
            for row, line in enumerate(cells):
                progress.report(f"Writing the sheet {title}")
                for column, cell in enumerate(line):
                    _write(sheet, row, column, cell)
    return buffer.getvalue()


def _write(sheet: Any, row: int, column: int, cell: Cell) -> None:
    """Write one cell as a formula of ours, a number or literal text. NaN is left empty."""
    if isinstance(cell, SpreadsheetFormula):
        has_value = isinstance(cell.value, str) or math.isfinite(cell.value)
        sheet.write_formula(row, column, cell.text, None, cell.value if has_value else "#NUM!")
    elif not isinstance(cell, str) and math.isfinite(cell):
        sheet.write_number(row, column, cell)
    elif str(cell).startswith("<r>"):  # XlsxWriter would take this for its own XML
        sheet.write_rich_string(row, column, "<", "r", str(cell)[2:])
    elif cell and (isinstance(cell, str) or math.isinf(cell)):
        sheet.write_string(row, column, str(cell))


def _sheets(source: ExportSource) -> dict[str, Iterable[Sequence[Cell]]]:
    result = source.result
    outline = outline_of(source.result, source.comparison, source.unknowns)
    sheets: dict[str, Iterable[Sequence[Cell]]]
    sheets = {title: sheet.cells for title, sheet in outline.tables.items()}
    if result.groups:
        sheets["Groups"] = group_cells(sorted_groups_table(source))
    sheets["Covariance"] = SHEETS["Covariance of the estimates"](result).cells
    notes = outline.notes
    if result.fit.family.is_regression:
        sheets["Predictions"] = _predictions(result)
        if result.rows > MAX_PREDICTIONS:
            notes = [*notes, f"The predictions are of the first {MAX_PREDICTIONS:,} rows."]
    try:
        sheets["Formula"] = _formulas(source)
    except InputError as error:
        notes = [*notes, f"There is no sheet with the formula. {error}"]
    paths = parameters_by_step(result)
    trace = np.column_stack([steps_of(result), losses_by_step(result), *paths.values()])
    sheets["Trace"] = [["step", "loss", *paths], *trace.tolist()]
    sheets["About"] = [
        ["Fit", source.title],
        ["Data", source.dataset.origin.title],
        ["Model", on_one_line(result.spec.model)],
        ["Outcome", outline.verdict],
        *(["Equation", line] for line in outline.equations),
        *(["Note", note] for note in notes),
    ]
    return sheets


def _formulas(source: ExportSource) -> list[list[Cell]]:
    if len(source.result.groups) > MAX_FORMULAS:
        raise InputError(f"A workbook has formulas for up to {MAX_FORMULAS} groups.")
    return formula_cells(source.result_for_code())


def _predictions(result: FitResult) -> Iterator[Sequence[str | float]]:
    """Yield a header, and each fitted row with its prediction and any residual."""
    frame = result.fit.frame
    rows = np.unique(np.concatenate([fit.frame.rows for fit in result.fits]))[:MAX_PREDICTIONS]
    for number, block in enumerate(np.array_split(rows, 1 + len(rows) // BLOCK_ROWS)):
        table = Table(tuple(frame.table.by_name[name].take(block) for name in result.columns))
        results = result.predicted(table)
        if result.fit.family.has_mean:
            observed = numbers(frame.response.node, frame.scope_for(table))
            residuals = observed - results["fit"]
            results["residual"] = np.where(result.is_censored[block], np.nan, residuals)
        if number == 0:
            yield ["row", *result.columns, *results]
        given = [
            [cell_of(one, row) for row in range(len(block))]
            if one.unreadable or one.kind is not Kind.NUMBER
            else one.values.tolist()
            for one in table.columns
        ]
        row_numbers = (block + 1).tolist()
        computed = [values.tolist() for values in results.values()]
        yield from zip(row_numbers, *given, *computed, strict=True)
