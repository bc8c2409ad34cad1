"""A sheet of an xlsx, xls or ods workbook as text, so that one set of rules finds every table."""

import io
import re
import zipfile
import zlib
from dataclasses import dataclass
from datetime import timedelta

from python_calamine import (
    CalamineError,
    CalamineSheet,
    CalamineWorkbook,
    PasswordError,
    SheetTypeEnum,
    SheetVisibleEnum,
)

from regstudio.data import limits
from regstudio.data.options import ReadOptions
from regstudio.data.parsing.numbers import unmistakable
from regstudio.data.timescale import format_time
from regstudio.feedback.errors import InputError
from regstudio.feedback.notes import Note
from regstudio.feedback.progress import Progress
from regstudio.feedback.wording import listed, suggestion

_ZIP = b"PK\x03\x04"
_COMPOUND_FILE = b"\xd0\xcf\x11\xe0"
_DIMENSION = re.compile(rb'<dimension ref="([A-Z]+)(\d+):([A-Z]+)(\d+)"')
ROWS_BETWEEN_REPORTS = 2000
"""The number of a sheet's rows that are read between two chances to cancel."""


@dataclass(frozen=True)
class SheetText:
    """One sheet of a workbook as text, with the names of all the sheets."""

    text: str
    """The cells, one line a row from row 1, with tabs between them."""
    name: str
    names: tuple[str, ...]
    notes: tuple[Note, ...]


def is_workbook(data: bytes) -> bool:
    """Whether a file is a workbook, by its content, since instruments give .xls to plain text."""
    return data.startswith((_ZIP, _COMPOUND_FILE))


def read_sheet(data: bytes, options: ReadOptions, progress: Progress) -> SheetText:
    """Read the sheet that the options name, or else the first that holds a table."""
    try:
        if data.startswith(_ZIP):
            _check_unpacked_size(data)
        with CalamineWorkbook.from_filelike(io.BytesIO(data)) as book:
            sheet = _chosen_sheet(book, options.sheet)
            text = _sheet_text(sheet, options.decimal or ".", progress)
            names = tuple(book.sheet_names)
    except PasswordError:
        raise InputError("The workbook has a password. Save a copy without one.") from None
    except (
        CalamineError,
        zipfile.BadZipFile,
        zlib.error,
        EOFError,
        RuntimeError,
        OSError,
    ) as error:
        raise InputError(f"It is a damaged workbook, or no workbook at all ({error}).") from None
    notes: tuple[Note, ...] = ()
    if options.sheet is None and len(names) > 1:
        notes = (_sheet_note(sheet.name, names),)
    return SheetText(text, sheet.name, names, notes)


def _check_unpacked_size(data: bytes) -> None:
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        size = sum(member.file_size for member in archive.infolist())
        limits.check_limit(size, limits.MOST_UNPACKED_BYTES, "bytes when unpacked")
        # calamine allocates a sheet's whole rectangle, even for two cells in opposite corners.
        for name in archive.namelist():
            if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                with archive.open(name) as member:
                    cells = _declared_cells(member.read(4096))
                limits.check_limit(cells, limits.MOST_CELLS, "cells in one sheet's range")


def _declared_cells(xml: bytes) -> int:
    """The number of cells in the range that a sheet's XML declares, or 0 if it declares none."""
    match = _DIMENSION.search(xml)
    if not match:
        return 0
    width = _column_number(match[3]) - _column_number(match[1]) + 1
    height = int(match[4]) - int(match[2]) + 1
    return width * height


def _column_number(letters: bytes) -> int:
    """The number of a spreadsheet's column: 1 for A, and 27 for AA."""
    number = 0
    for letter in letters:
        number = 26 * number + letter - ord("A") + 1
    return number


def _chosen_sheet(book: CalamineWorkbook, wanted: str | int | None) -> CalamineSheet:
    names = book.sheet_names
    if wanted is None:
        return _first_sheet_with_a_table(book)
    for name in names:
        if isinstance(wanted, str) and name.strip().casefold() == wanted.strip().casefold():
            return _loaded(book, name)
    if str(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
        return _loaded(book, names[int(wanted) - 1])
    raise InputError(f"It has no sheet {wanted}. {suggestion(str(wanted), names, 'sheets')}")


def _loaded(book: CalamineWorkbook, name: str) -> CalamineSheet:
    sheet = book.get_sheet_by_name(name)
    limits.check_limit(sheet.height * sheet.width, limits.MOST_SHEET_CELLS, "cells in a sheet")
    return sheet


def _first_sheet_with_a_table(book: CalamineWorkbook) -> CalamineSheet:
    """The first sheet with several rows of numbers, or else the largest.

    Cover sheets and notes, which have few numbers, are passed over.
    """
    worksheets = [entry for entry in book.sheets_metadata if entry.typ == SheetTypeEnum.WorkSheet]
    visible = [entry for entry in worksheets if entry.visible == SheetVisibleEnum.Visible]
    passed = []
    for entry in visible or worksheets:
        sheet = _loaded(book, entry.name)
        rows = sheet.to_python(nrows=500) if sheet.height else []
        numeric_rows = sum(any(type(cell) in (int, float) for cell in row) for row in rows)
        if numeric_rows >= 3:
            return sheet
        passed.append(sheet)
    if not passed:
        raise InputError("The workbook is empty.")
    return max(passed, key=lambda sheet: sheet.height * sheet.width)


def _sheet_text(sheet: CalamineSheet, mark: str, progress: Progress) -> str:
    if not sheet.height:
        return ""
    lines = []
    for number, row in enumerate(sheet.iter_rows()):
        if number % ROWS_BETWEEN_REPORTS == 0:
            progress.report(f"Reading sheet {sheet.name}", number / (sheet.total_height + 1))
        lines.append("\t".join([_cell_text(cell, mark) for cell in row]))
    return "\n".join(lines)


def _cell_text(cell: object, mark: str) -> str:
    if isinstance(cell, float):
        return unmistakable(repr(cell).removesuffix(".0")).replace(".", mark)
    if isinstance(cell, str):
        text = " ".join(cell.split())
        return '"' + text.replace('"', '""') + '"' if text.startswith('"') else text
    if isinstance(cell, bool):
        return str(cell).upper()
    return format_time(cell.total_seconds()) if isinstance(cell, timedelta) else str(cell)


def _sheet_note(name: str, names: tuple[str, ...]) -> Note:
    others = listed([other for other in names if other != name], "or")
    message = (
        f"Sheet {name} was read. For {others}, choose it under Import Settings or with --sheet."
    )
    return Note("other-sheets", message)
