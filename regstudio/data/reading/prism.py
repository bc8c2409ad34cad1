"""The data tables of a GraphPad Prism file (.pzfx), each of which is offered as a sheet.

Prism puts replicates side by side. A fit needs one measurement a row, so here they go one under
another, and the row's X and title are repeated.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from xml.etree.ElementTree import Element

from regstudio.data import limits
from regstudio.data.names import unique_names
from regstudio.data.options import ReadOptions
from regstudio.data.parsing.conventions import Conventions
from regstudio.data.parsing.inference import Draft
from regstudio.data.reading.loaded import SourceTable, other_sheets_notes, sheet_index
from regstudio.data.reading.markup import parse_xml
from regstudio.data.table import Table
from regstudio.feedback.errors import InputError
from regstudio.feedback.notes import Note
from regstudio.feedback.wording import counted

_SUBCOLUMNS = {
    "SD": ("", "SD"),
    "SE": ("", "SEM"),
    "CV": ("", "CV"),
    "SDN": ("", "SD", "N"),
    "SEN": ("", "SEM", "N"),
    "CVN": ("", "CV", "N"),
    "low-high": ("", "plus", "minus"),
    "upper-lower-limits": ("", "upper", "lower"),
}
"""What follows a data set's name in each of its subcolumns, for the formats that hold means."""
_DECIMAL_COMMA = re.compile(r"[-+]?\d*,\d*(?:[eE][-+]?\d+)?")

Named = tuple[str, list[str]]
"""A column's name and its cells."""


def is_prism(data: bytes) -> bool:
    """Whether a file is Prism's XML."""
    return bool(re.match(rb"(?:\xef\xbb\xbf)?\s*<", data)) and b"<GraphPadPrismFile" in data[:4096]


def read_prism(data: bytes, options: ReadOptions) -> SourceTable:
    """Read the data table that the options name as their sheet, or else the first with data."""
    tables = [each for each in parse_xml(data) if each.tag in ("Table", "HugeTable")]
    names = unique_names([_title(each) or "Data" for each in tables])
    filled = [index for index, each in enumerate(tables) if any(map(_text, each.iter("d")))]
    if not filled:
        raise InputError("It has no data table with anything in it.")
    index = filled[0] if options.sheet is None else sheet_index(names, options.sheet)
    if index not in filled:
        raise InputError(f"Sheet {names[index]} is empty.")
    columns = _columns(tables[index])
    drafts = [
        replace(Draft.of(name, cells), also_missing=options.missing)
        for name, (_, cells) in zip(
            unique_names([name for name, _ in columns]), columns, strict=True
        )
    ]
    conventions = Conventions(drafts, replace(options, decimal="."))
    table = Table(tuple(map(conventions.column, drafts)))
    notes = [*other_sheets_notes(names[index], names, options.sheet), *conventions.notes()]
    if excluded := sum(map(_is_excluded, tables[index].iter("d"))):
        message = f"Left out {counted(excluded, 'value')} that Prism has marked as excluded."
        notes.append(Note("cells-reinterpreted", message))
    return SourceTable(table, names[index], tuple(names), tuple(notes))


def _columns(table: Element) -> list[Named]:
    """The columns of a table, all of one length."""
    leading = [
        *_side_by_side(table.findall("RowTitlesColumn"), "title", ("",)),
        *_side_by_side(table.findall("XColumn"), "X", ("", "error")),
    ]
    sets = [each for each in table.findall("YColumn") if any(map(_text, each.iter("d")))]
    height = max(len(subcolumn) for subcolumn in table.iter("Subcolumn"))
    form = table.get("YFormat", "replicates")
    copies = max((len(_subcolumns(each)) for each in sets), default=1)
    limits.check_limit(
        height * copies * (len(sets) + 3), limits.MOST_SHEET_CELLS, "cells in a sheet"
    )
    if form != "replicates" or copies == 1:
        measured = _side_by_side(sets, "Y", _SUBCOLUMNS.get(form, ("",)))
        return [(name, _padded(cells, height)) for name, cells in (*leading, *measured)]
    columns = [(name, _padded(cells, height) * copies) for name, cells in leading]
    for each in sets:
        cells = [cell for replicate in _subcolumns(each) for cell in _padded(replicate, height)]
        columns.append((_title(each) or "Y", _padded(cells, height * copies)))
    replicates = [str(copy + 1) for copy in range(copies) for _ in range(height)]
    return [*columns, ("replicate", replicates)]


def _side_by_side(
    columns: Sequence[Element], untitled: str, suffixes: Sequence[str]
) -> Iterator[Named]:
    """Yield each subcolumn that holds anything, named by its column and its place there."""
    for column in columns:
        for index, cells in enumerate(_subcolumns(column)):
            suffix = suffixes[index] if index < len(suffixes) else index + 1
            if any(cells):
                yield f"{_title(column) or untitled} {suffix}".strip(), cells


def _subcolumns(column: Element) -> list[list[str]]:
    return [list(map(_cell, each.findall("d"))) for each in column.findall("Subcolumn")]


def _cell(cell: Element) -> str:
    """The text of a cell. Prism writes the computer's decimal mark, and no thousands mark."""
    text = "" if _is_excluded(cell) else _text(cell)
    return text.replace(",", ".") if _DECIMAL_COMMA.fullmatch(text) else text


def _is_excluded(cell: Element) -> bool:
    return cell.get("Excluded") == "1"


def _title(element: Element) -> str:
    title = element.find("Title")
    return "" if title is None else _text(title)


def _text(element: Element) -> str:
    return " ".join("".join(element.itertext()).split())


def _padded(cells: list[str], length: int) -> list[str]:
    return cells + [""] * (length - len(cells))
