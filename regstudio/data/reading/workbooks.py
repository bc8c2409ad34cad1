"""Choosing a sheet of an xlsx, xls or ods workbook, and reading it with calamine."""

import io
import zipfile
import zlib
from itertools import islice

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from regstudio.data import limits
from regstudio.data.cell_range import CellRange
from regstudio.data.options import ReadOptions
from regstudio.data.reading.loaded import SourceText, other_sheets_notes, sheet_index
from regstudio.data.reading.packages import ZIP, SheetFindings, prepared
from regstudio.data.reading.sheets import rows_of, sheet_text
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress

_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_DAMAGE = (
    CalamineError,
    zipfile.BadZipFile,
    zlib.error,
    EOFError,
    RuntimeError,
    OSError,
    ValueError,
)
"""What the libraries raise for a damaged workbook."""


def is_workbook(data: bytes) -> bool:
    """Whether a file is a workbook, by its content, since instruments give .xls to plain text."""
    return data.startswith((ZIP, _COMPOUND_FILE))


def read_sheet(data: bytes, options: ReadOptions, progress: Progress) -> SourceText:
    """Read the sheet that the options name, or else the first that holds a table."""
    try:
        data, findings, is_ods = prepared(data)
        with_merges = not is_ods  # calamine cannot tell those of an ods; the findings have them
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            names = tuple(book.sheet_names)
            if options.sheet is None:
                sheet = _first_sheet_with_a_table(book, with_merges)
            else:
                sheet = _loaded(book, names[sheet_index(names, options.sheet)], with_merges)
            found = findings.get(sheet.name, SheetFindings())
            if with_merges:
                found.merged = _merged_rows(sheet)
            text, notes = sheet_text(sheet, found, options.decimal or ".", progress)
    except InputError:
        raise
    except PasswordError:
        raise InputError("The workbook has a password. Save a copy without one.") from None
    except _DAMAGE as error:
        raise InputError(f"It is a damaged workbook, or no workbook at all ({error}).") from None
    notes = other_sheets_notes(sheet.name, names, options.sheet) + notes
    _, indent = sheet.start or (0, 0)
    return SourceText(text.encode(), None, sheet.name, names, tuple(notes), indent)


def _loaded(book: CalamineWorkbook, name: str, with_merges: bool) -> CalamineSheet:
    sheet = book.get_sheet_by_name(name, load_merged_cells=with_merges)
    limits.check_limit(sheet.height * sheet.width, limits.MOST_SHEET_CELLS, "cells in a sheet")
    return sheet


def _merged_rows(sheet: CalamineSheet) -> list[CellRange]:
    """Return the merged cells that span several rows."""
    return [
        CellRange(top + 1, left + 1, bottom + 1, right + 1)
        for (top, left), (bottom, right) in sheet.merged_cell_ranges
        if bottom > top
    ]


def _first_sheet_with_a_table(book: CalamineWorkbook, with_merges: bool) -> CalamineSheet:
    """The first sheet with several rows of numbers, or else the largest.

    Cover sheets and notes, which have few numbers, are passed over.
    """
    worksheets = [entry for entry in book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
    visible = [entry for entry in worksheets if entry.visible == SheetVisibleEnum.Visible]
    passed = []
    for entry in visible or worksheets:
        sheet = _loaded(book, entry.name, with_merges)
        top, _ = sheet.start or (0, 0)
        rows = islice(rows_of(sheet), top, top + 500)
        numeric_rows = sum(any(type(cell) in (int, float) for cell in row) for row in rows)
        if numeric_rows >= 3:
            return sheet
        passed.append(sheet)
    if not passed:
        raise InputError("The workbook is empty.")
    return max(passed, key=lambda sheet: sheet.height * sheet.width)
