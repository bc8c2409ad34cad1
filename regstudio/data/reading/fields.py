"""Splitting lines into cells."""

import csv
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

from regstudio.data.options import SEPARATOR_WORDS

SPACES = " "
"""The separator that stands for any run of spaces or tabs."""
GAPS = "  "
"""The separator of two or more spaces, for aligned text whose cells hold single ones."""
STAMPED = " T"
"""The separator that stands for any spaces or tabs, except between a date and its time."""
UNSPLIT = "\0"
"""The separator of a file of one column, which splits nothing."""
MOST_LINES_IN_A_CELL = 200
"""The most lines that are searched for the end of a quoted cell."""

STAMP = re.compile(r"(?<!\S)\d+[-/.]\d+[-/.]\d+ \d\d?:\d\d\S*(?: [AP]M\b)?")
"""The pattern of a date followed by its time."""
_TOKENS = {
    STAMPED: re.compile(rf'"(?:[^"]|"")*"(?![^ \t])|{STAMP.pattern}|[^ \t]+'),
    SPACES: re.compile(r'"(?:[^"]|"")*"(?![^ \t])|[^ \t]+'),
    GAPS: re.compile(r'"(?:[^"]|"")*"(?![^ \t])|[^ \t]+(?: [^ \t]+)*'),
}
Span = tuple[int, int]
"""The positions at which a cell begins and ends in its line."""


class Row(NamedTuple):
    """A row of a file, as it was written and as cells. Quoted cells may make it several lines."""

    line: int
    """The line on which the row begins, counted from 1."""
    text: str
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        """The cells that are not empty."""
        return [cell for cell in self.cells if cell]


@dataclass(frozen=True)
class Splitter:
    """Splits lines into rows and cells at one separator."""

    separator: str

    @property
    def by_whitespace(self) -> bool:
        """Whether whitespace separates the cells, so that an empty one shows only by position."""
        return self.separator in _TOKENS

    @property
    def name(self) -> str | None:
        """The separator as the reading options give it. It is None for a file of one column."""
        if self.separator == UNSPLIT:
            return None
        names = {character: word for word, character in SEPARATOR_WORDS.items()}
        return "space" if self.by_whitespace else names.get(self.separator, self.separator)

    def rows(self, lines: Sequence[str], first: int = 1) -> Iterator[Row]:
        """Yield the rows in some lines, of which the first has the number `first`."""
        index = 0
        while index < len(lines):
            text = lines[index]
            length = 1
            if '"' in text and not self.by_whitespace and text.count('"') % 2:
                length = self._lines_in_row(lines[index : index + MOST_LINES_IN_A_CELL])
                text = "\n".join(lines[index : index + length])
            yield Row(first + index, text, self.split(text))
            index += length

    def split(self, text: str) -> list[str]:
        """Split one row into cells, without their quotation marks."""
        if self.by_whitespace:
            return [_unquoted(token) for token in _TOKENS[self.separator].findall(text)]
        cells = text.split(self.separator)
        if '"' in text:
            cells = self._quoted_cells(text) or cells
        return list(map(str.strip, cells))

    def spans(self, text: str) -> list[Span]:
        """Where each cell stands in a line that is split by whitespace."""
        return [token.span() for token in _TOKENS[self.separator].finditer(text.expandtabs())]

    def aligned(self, text: str, columns: Sequence[Span]) -> list[str] | None:
        """The cells of a short line, each under the one column that it overlaps, or else None."""
        cells = [""] * len(columns)
        place = 0
        for (start, end), cell in zip(self.spans(text), self.split(text), strict=False):
            while place < len(columns) and columns[place][1] <= start:
                place += 1
            under = [left for left, _ in columns[place : place + 2] if left < end]
            if len(under) != 1 or cells[place]:
                return None
            cells[place] = cell
        # With single spaces throughout, the line was never aligned, and any overlap is chance.
        skips_a_column = "" in cells[:place]
        return None if skips_a_column and "  " not in text.expandtabs() else cells

    def _quoted_cells(self, text: str, strict: bool = False) -> list[str] | None:
        """Split a row that has quoted cells.

        The result is None where a quotation mark is never closed, which makes it an ordinary
        character.
        """
        reader = csv.reader(
            [text, ""], delimiter=self.separator, skipinitialspace=True, strict=strict
        )
        try:
            cells = next(reader)
        except csv.Error:
            return None
        return cells if reader.line_num == 1 else None

    def _lines_in_row(self, lines: Sequence[str]) -> int:
        """The number of lines in the row that begins on the first.

        It is more than one only if a quoted cell opens there and closes properly later.
        """
        if self._quoted_cells(lines[0]):
            return 1
        for count, line in enumerate(lines[1:], start=2):
            if line.count('"') % 2:
                return count if self._quoted_cells("\n".join(lines[:count]), strict=True) else 1
        return 1


def _unquoted(token: str) -> str:
    is_quoted = len(token) > 1 and token[0] == token[-1] == '"'
    return token[1:-1].replace('""', '"') if is_quoted else token
