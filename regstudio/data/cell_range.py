"""A rectangle of cells, written as spreadsheets write it: B5:D20."""

import re
from dataclasses import dataclass
from string import ascii_uppercase

from regstudio.feedback.errors import InputError

_CORNER = r"\$?([A-Z]{0,4})\$?([1-9]\d{0,8})?"
_RANGE = re.compile(rf"{_CORNER}:{_CORNER}", re.ASCII)


@dataclass(frozen=True)
class CellRange:
    """Rows and columns counted from 1, with both ends included. An end of None is the file's."""

    top: int = 1
    left: int = 1
    bottom: int | None = None
    right: int | None = None

    @classmethod
    def parse(cls, text: object) -> "CellRange":
        """Read a range. Any part may be left out, as in B5:D, B:D, 5:20 and B5:."""
        match = _RANGE.fullmatch(text.replace(" ", "").upper()) if isinstance(text, str) else None
        if match:
            left, top, right, bottom = match.groups("")
            cells = cls(
                int(top or 1),
                column_number(left) or 1,
                int(bottom) if bottom else None,
                column_number(right) or None,
            )
            is_downward = cells.bottom is None or cells.top <= cells.bottom
            if is_downward and (cells.right is None or cells.left <= cells.right):
                return cells
        raise InputError(
            "The range must run from top left to bottom right, as B5:D20, B5:D and 5:20 do, "
            f"not {text!r}."
        )

    def transposed(self) -> "CellRange":
        """The same cells, once rows and columns have changed places."""
        return CellRange(self.left, self.top, self.right, self.bottom)

    def contains(self, row: int, column: int) -> bool:
        """Whether a cell lies in the range."""
        is_in_rows = self.top <= row <= (self.bottom or row)
        return is_in_rows and self.left <= column <= (self.right or column)

    def __str__(self) -> str:
        start = f"{column_letters(self.left)}{self.top}"
        return f"{start}:{column_letters(self.right or 0)}{self.bottom or ''}"


def column_number(letters: str) -> int:
    """The number of a spreadsheet's column: 1 for A, and 27 for AA."""
    number = 0
    for letter in letters:
        number = 26 * number + ascii_uppercase.index(letter) + 1
    return number


def column_letters(number: int) -> str:
    """The letters of a spreadsheet's column: A for 1, and AA for 27."""
    letters = ""
    while number:
        number, index = divmod(number - 1, 26)
        letters = ascii_uppercase[index] + letters
    return letters
