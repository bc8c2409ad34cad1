"""An account of the lines that did not become rows, or not as they stood."""

from dataclasses import dataclass, field
from enum import Enum

from regstudio.data.reading.fields import Row
from regstudio.data.remarks import quoted
from regstudio.feedback.notes import Note, Remedy
from regstudio.feedback.wording import MOST_LISTED, counted, listed


class Reason(Enum):
    """A note's code, and what it says of the lines."""

    ABOVE = "lines-skipped", "Skipped {lines} above the table"
    COMMENT = "lines-skipped", "Skipped {lines} of remarks inside the table"
    REPEATED_HEADER = "lines-skipped", "Skipped {lines} repeating the header"
    MISFIT = "lines-skipped", "Skipped {lines} whose cells do not line up with the columns"
    BELOW = "lines-skipped", "Skipped {lines} below the table"
    SHORT = "ragged-rows", "Left some columns empty on {lines} with too few cells"
    LONG = "ragged-rows", "Ignored words after the last column on {lines}"


@dataclass
class _Lines:
    first_text: str
    numbers: list[int] = field(default_factory=list)
    count: int = 0


class SkippedLines:
    def __init__(self) -> None:
        self._by_reason: dict[Reason, _Lines] = {}
        self._other_table: Row | None = None
        self.rival_header: Row | None = None
        """The first row of data that could as well be a header."""

    def add(self, reason: Reason, row: Row) -> None:
        lines = self._by_reason.setdefault(reason, _Lines(" ".join(row.text.split())))
        lines.count += 1
        if len(lines.numbers) < MOST_LISTED:
            lines.numbers.append(row.line)

    def add_other_table(self, header: Row) -> None:
        self._other_table = header

    def notes(self) -> list[Note]:
        notes = [_note(reason, lines) for reason, lines in self._by_reason.items()]
        if row := self._other_table:
            message = (
                f"Skipped everything from line {row.line} ({quoted(' '.join(row.text.split()))}), "
                f"where another table seems to begin. To read that one, use "
                f"--header-line {row.line} (in Python, header_line={row.line})."
            )
            notes.append(Note("lines-skipped", message))
        if self.rival_header:
            notes.append(rival_header_note(self.rival_header, "a row of data"))
        return notes


def rival_header_note(row: Row, read_as: str) -> Note:
    message = (
        f"Line {row.line} ({quoted(' '.join(row.text.split()))}) was read as {read_as}. If it "
        f"holds the column names, use --header-line {row.line} (in Python, header_line={row.line})."
    )
    remedy = Remedy(f"Use line {row.line} as the header", {"header_line": row.line})
    return Note("header-in-doubt", message, remedy)


def _note(reason: Reason, lines: _Lines) -> Note:
    code, action = reason.value
    numbers = listed([str(number) for number in lines.numbers], total=lines.count)
    place = f"line {numbers}," if lines.count == 1 else f"lines {numbers}, beginning with"
    done = action.format(lines=counted(lines.count, "line"))
    return Note(code, f"{done}: {place} {quoted(lines.first_text)}.")
