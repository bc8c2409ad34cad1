"""A row reduced to what its cells look like, one letter a cell. Layout rules work on these."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property, lru_cache

from regstudio.data.parsing.dates import looks_like_date_or_time
from regstudio.data.parsing.numbers import parse_numeral
from regstudio.data.parsing.spellings import MISSING, is_failed_number

VALUE = "V"
"""The letter of a number, a date or a time."""
WORD = "W"
"""The letter of a text that is neither a value nor a spelling of a missing one."""
ABSENT = "?"
"""The letter of a missing or failed value."""
EMPTY = "_"
"""The letter of a cell with nothing in it."""

_ONES = bytes.maketrans(b"023456789", b"111111111")
_COMMENT = re.compile(r"\s*(?:#+|//|%+|!|;(?= ))(\s)?")
_RULE = re.compile(r"[\s|+:,;]*[-=_~─]{3,}[-=_~─\s|+:,;]*")
_DIGITS = re.compile(r"\d+")
LONGEST_VALUE = 60
"""The most characters in a cell that may be a value."""


def pattern(cells: Sequence[str]) -> str:
    """Reduce a row to one letter a cell: `VALUE`, `WORD`, `ABSENT` or `EMPTY`."""
    # With every digit made a 1, a large table has few different cells to look at.
    shapes = "\0".join(cells).encode().translate(_ONES).split(b"\0") if cells else []
    return "".join(map(_letter, shapes))


@lru_cache(maxsize=8192)
def _letter(shape: bytes) -> str:
    text = shape.decode()
    if not text:
        return EMPTY
    if len(text) > LONGEST_VALUE:
        return WORD
    # The digits were made ones, which turned #DIV/0! into #DIV/1!.
    if text in MISSING or is_failed_number(text.replace("/1!", "/0!")):
        return ABSENT
    is_value = parse_numeral(text).is_number or looks_like_date_or_time(" ".join(text.split()))
    return VALUE if is_value else WORD


def is_blank(letters: str) -> bool:
    """Whether a pattern has only empty cells."""
    return not letters.strip(EMPTY)


def is_comment(text: str, letters: str) -> bool:
    """Whether a line is a comment.

    `#12,3.5` and `#N/A,3.5` are rows, though they begin as comments do.
    """
    match = _COMMENT.match(text)
    if not match or letters.startswith(ABSENT):
        return False
    return match[1] == " " or VALUE not in letters


def is_rule(text: str) -> bool:
    """Whether a line is a rule drawn with dashes or the like."""
    return bool(_RULE.fullmatch(text))


def uncommented(text: str) -> str:
    """The line with spaces for its comment sign, so that its words keep their positions."""
    match = _COMMENT.match(text)
    sign = match[0].rstrip() if match else ""
    return " " * len(sign) + text[len(sign) :]


@dataclass(frozen=True)
class Profile:
    """What the columns of a table usually hold."""

    letters: str

    @classmethod
    def of(cls, patterns: Sequence[str]) -> "Profile":
        """Find the usual letter of each column from the patterns of some rows."""
        width = max(map(len, patterns))
        columns = zip(*(letters.ljust(width, EMPTY) for letters in patterns), strict=True)
        return cls("".join(_usual(column) for column in columns))

    @cached_property
    def value_columns(self) -> list[int]:
        """The indices of the columns that usually hold values."""
        return [index for index, letter in enumerate(self.letters) if letter == VALUE]

    @cached_property
    def used_columns(self) -> list[int]:
        """The indices of the columns that are not usually empty."""
        return [index for index, letter in enumerate(self.letters) if letter != EMPTY]

    @property
    def starts_with_value(self) -> bool:
        """Whether the rows begin with a value, and not with a label."""
        return self.letters.lstrip(EMPTY).startswith(VALUE)

    def among_values(self, letters: str) -> str:
        """What a row has in the columns that usually hold values."""
        padded = letters.ljust(len(self.letters), EMPTY)
        return "".join([padded[index] for index in self.value_columns])

    def labels(self, cells: Sequence[str]) -> set[tuple[int, str]]:
        """What a row has in the columns of words. Without their digits, s1 and s2 are alike."""
        return {
            (column, _DIGITS.sub("0", cell))
            for column, (cell, usual) in enumerate(zip(cells, self.letters, strict=False))
            if usual == WORD and cell
        }


def _usual(column: Sequence[str]) -> str:
    values = column.count(VALUE)
    words = column.count(WORD)
    if values or words:
        return VALUE if values >= words else WORD
    return ABSENT if ABSENT in column else EMPTY
