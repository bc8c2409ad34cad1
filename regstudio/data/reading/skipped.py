"""An account of the lines that did not become rows, or not as they stood."""

from dataclasses import dataclass, field, replace
from enum import Enum

from regstudio.data.cell_range import CellRange
from regstudio.data.reading.fields import Row
from regstudio.data.remarks import quoted
from regstudio.feedback.notes import Note, Remedy
from regstudio.feedback.wording import MOST_LISTED, counted, listed


class Reason(Enum):
    """Why a line was skipped or changed. The value is a note's code and its wording."""

    ABOVE = "lines-skipped", "Skipped {lines} above the table"
    COMMENT = "lines-skipped", "Skipped {lines} of remarks inside the table"
    REPEATED_HEADER = "lines-skipped", "Skipped {lines} repeating the header"
    MISALIGNED = "lines-skipped", "Skipped {lines} whose cells do not line up with the columns"
    BELOW = "lines-skipped", "Skipped {lines} below the table"
    BESIDE_PLATES = "lines-skipped", "Skipped {lines} outside the plate's grids"
    SHORT = "ragged-rows", "Left some columns empty on {lines} with too few cells"
    LONG = "ragged-rows", "Ignored words after the last column on {lines}"


@dataclass
class _LineTally:
    """The lines that share a reason: the first one, the first few numbers and the count."""

    first: Row
    numbers: list[int] = field(default_factory=list)
    count: int = 0


class SkippedLines:
    """Collects the lines that were skipped or changed while a table was read."""

    def __init__(self) -> None:
        self._by_reason: dict[Reason, _LineTally] = {}
        self._other_table: Row | None = None
        self.rival_header: Row | None = None
        """The first row of data that could as well be a header."""
        self.rival_rows: list[Row] = []
        """The settings below the table that could as well be rows of it, as `blank,0.02` could."""

    def add(self, reason: Reason, row: Row) -> None:
        """Record a row that was skipped or changed."""
        lines = self._by_reason.setdefault(reason, _LineTally(row))
        lines.count += 1
        if len(lines.numbers) < MOST_LISTED:
            lines.numbers.append(row.line)

    def add_other_table(self, header: Row) -> None:
        """Record the header of another table, at which reading stopped."""
        self._other_table = header

    @property
    def end_line(self) -> int | None:
        """The line on which a footer or another table begins, or None if there is neither."""
        if below := self._by_reason.get(Reason.BELOW):
            return below.numbers[0]
        return self._other_table.line if self._other_table else None

    @property
    def may_hold_a_table(self) -> bool:
        """Whether enough was skipped for the file to have more than one table."""
        count = sum(lines.count for lines in self._by_reason.values())
        return bool(self._other_table) or Reason.REPEATED_HEADER in self._by_reason or count > 2

    def notes(self, table: CellRange | None) -> list[Note]:
        """Make one note for each reason, and for another table or a rival header.

        Rival rows are offered back if the range of the `table` is given.
        """
        by_reason = {reason: _note(reason, lines) for reason, lines in self._by_reason.items()}
        if self.rival_rows:
            by_reason[Reason.BELOW] = _offering(by_reason[Reason.BELOW], self.rival_rows, table)
        notes = list(by_reason.values())
        if row := self._other_table:
            message = (
                f"Skipped everything from line {row.line} ({_quoted_line(row)}), "
                f"where another table seems to begin. To read that one, use "
                f"--header-line {row.line} (in Python, header_line={row.line})."
            )
            notes.append(Note("lines-skipped", message))
        if self.rival_header:
            notes.append(rival_header_note(self.rival_header, "a row of data"))
        return notes


def rival_header_note(row: Row, read_as: str) -> Note:
    """Make a note that offers to use a row as the header, where it was read as something else."""
    message = (
        f"Line {row.line} ({_quoted_line(row)}) was read as {read_as}. If it "
        f"holds the column names, use --header-line {row.line} (in Python, header_line={row.line})."
    )
    remedy = Remedy(f"Use line {row.line} as the header", {"header_line": row.line})
    return Note("header-in-doubt", message, remedy)


def _offering(note: Note, rows: list[Row], table: CellRange | None) -> Note:
    """Add to a note the names of the rows that were taken for settings, and how to read them."""
    names = listed([quoted(row.filled[0]) for row in rows])
    message = f"{note.message} That leaves out {names}."
    if table is None:
        return replace(note, message=message)
    cells = str(replace(table, bottom=rows[-1].line))
    message += f' If those are data, use --cells {cells} (in Python, cells="{cells}").'
    return Note(note.code, message, Remedy(f"Read {names} as data", {"cells": cells}))


def _quoted_line(row: Row) -> str:
    return quoted(" ".join(row.text.split()))


def _note(reason: Reason, lines: _LineTally) -> Note:
    code, action = reason.value
    numbers = listed([str(number) for number in lines.numbers], total=lines.count)
    place = f"line {numbers}," if lines.count == 1 else f"lines {numbers}, beginning with"
    done = action.format(lines=counted(lines.count, "line"))
    return Note(code, f"{done}: {place} {_quoted_line(lines.first)}.")
