"""What a source holds once it is loaded: text in which to find a table, or a table as it is."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from regstudio.data.reading.stored import Text
from regstudio.data.table import Table
from regstudio.feedback.errors import InputError
from regstudio.feedback.notes import Note
from regstudio.feedback.wording import listed, suggestion

_CONTENT = re.compile(rb"[^\s,;]")


@dataclass(frozen=True)
class SourceText:
    """The text of a source. A sheet is its rows from row 1, with tabs between the cells."""

    data: Text
    encoding: str | None = None
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()
    indent: int = 0
    """The number of empty columns at the left of a sheet, which the text leaves out."""

    @property
    def is_empty(self) -> bool:
        """Whether the text holds nothing but whitespace, commas and semicolons."""
        return isinstance(self.data, bytes) and not has_content(self.data)


@dataclass(frozen=True)
class SourceTable:
    """The table of a format that names its columns, so that there is no layout to find."""

    table: Table
    sheet: str | None = None
    sheets: tuple[str, ...] = ()
    notes: tuple[Note, ...] = ()


def has_content(data: bytes) -> bool:
    """Whether a text holds more than whitespace, commas and semicolons."""
    return bool(_CONTENT.search(data))


def sheet_index(names: Sequence[str], wanted: str | int) -> int:
    """The index of the sheet with this name, or else with this number from 1."""
    for index, name in enumerate(names):
        if isinstance(wanted, str) and name.strip().casefold() == wanted.strip().casefold():
            return index
    if str(wanted).isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    raise InputError(f"It has no sheet {wanted}. {suggestion(str(wanted), names, 'sheets')}")


def other_sheets_notes(name: str, names: Sequence[str], wanted: str | int | None) -> list[Note]:
    """A note on the sheets that were not read, unless the user chose the sheet."""
    if wanted is not None or len(names) < 2:
        return []
    others = listed([other for other in names if other != name], "or")
    message = (
        f"Sheet {name} was read. For {others}, choose it under Import Settings or with --sheet."
    )
    return [Note("other-sheets", message)]
