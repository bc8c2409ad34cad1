"""The names and units of the columns, from the lines above the data."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from regstudio.data.parsing.numbers import parse_numeral
from regstudio.data.parsing.units import CURRENCY, bare_unit, is_only_a_unit, is_unit
from regstudio.data.reading.fields import GAPS, SPACES, Row, Span, Splitter
from regstudio.data.reading.patterns import (
    EMPTY,
    VALUE,
    WORD,
    Profile,
    is_blank,
    is_rule,
    pattern,
    uncommented,
)

MOST_HEADER_ROWS = 4
"""The most lines above the data that are considered for the header."""
YEARS = range(1800, 2200)
"""The whole numbers that may be years."""
_SIGN_IN_NAME = re.compile(r"%|# of |#\s*[,;|\t]")
_NAME_WITH_UNIT = re.compile(r"\S+(?: ?[(\[][^)\]]*[)\]])?")


@dataclass(frozen=True)
class TableHeader:
    """The names and units of a table's columns. It is empty for a table with no header."""

    names: Sequence[str] = ()
    units: Sequence[str] = ()
    rows: Sequence[Row] = ()
    """The rows that gave the names and units."""
    line: int = 0
    """The line on which the header begins, counted from 1, or 0 if there is none."""


@dataclass(frozen=True)
class HeaderFinder:
    """Judges lines as a header for data of a known profile."""

    splitter: Splitter
    profile: Profile
    spans: Sequence[Span]
    """Where the cells of a full row stand, in aligned text."""

    def find(self, above: Sequence[Row]) -> TableHeader:
        """Find the header among the rows above the data. It is empty if there is none."""
        stack = self._stack(above)
        for names, units in pairwise(stack):
            if self.is_names(names) and self.is_units(units):
                return self.header(names, units)
        # The lowest row of names wins. The top row has None above it.
        for upper, lower in reversed(list(pairwise([None, *stack]))):
            if lower and self.is_names(lower) and not self._is_setting(lower, upper, above[-1]):
                return self._with_row_above(lower, upper)
        if stack and self._is_sparse_names(stack[-1]):
            return self.header(stack[-1])
        return TableHeader()

    def beginning_with(self, names: Row, below: Row | None) -> TableHeader:
        """The header on a line that the user chose, which the next line may complete."""
        if below is None or is_rule(below.text):
            return self.header(names)
        if self.is_units(below):
            return self.header(names, below)
        is_words = set(pattern(self.cells(below))) <= {WORD, EMPTY} and self.is_names(below)
        if is_words and _needs_groups(self.cells(below), self.cells(names)):
            return self._with_row_above(below, names)
        return self.header(names)

    def _is_sparse_names(self, row: Row) -> bool:
        """Whether a mostly empty row holds names, as when one name serves several replicates."""
        letters = pattern(row.cells)
        if self.splitter.by_whitespace or len(letters) != len(self.profile.letters):
            return False
        filled = [cell for cell in row.cells if cell]
        is_plain = uncommented(row.text) == row.text and not _is_key_and_value(filled)
        return is_plain and letters.count(WORD) == len(filled) > 1

    def _is_setting(self, row: Row, upper: Row | None, last: Row) -> bool:
        """Whether a row with numbers is a setting rather than names.

        Names may be numbers, but only right above the data and unlike the line before.
        """
        letters = pattern(self.cells(row))
        is_alike = upper is not None and pattern(self.cells(upper)) == letters
        is_pair = len(letters.strip(EMPTY)) == 2
        return VALUE in letters and (is_alike or (is_pair and row is not last))

    def _with_row_above(self, lower: Row, upper: Row | None) -> TableHeader:
        """Make a header, adding the row above to names with gaps or repeats, such as mean, sd,
        mean, sd.
        """
        if upper is None or not _needs_groups(self.cells(lower), self.cells(upper)):
            return self.header(lower)
        groups = self.cells(upper)
        if all(groups) and len(set(groups)) == len(groups):
            return self.header(upper, lower)
        return TableHeader(_grouped(groups, self.cells(lower)), (), (upper, lower), upper.line)

    def header(self, names: Row, units: Row | None = None) -> TableHeader:
        """Make a header from a row of names and, if there is one, a row of units."""
        if units is None:
            return TableHeader(self.cells(names), (), (names,), names.line)
        bare = [bare_unit(cell) for cell in self.cells(units)]
        return TableHeader(self.cells(names), bare, (names, units), names.line)

    def cells(self, row: Row) -> list[str]:
        """Split a header row, which may be commented out or have spaces inside its names."""
        text = uncommented(row.text)
        width = len(self.profile.letters)
        if not self.splitter.by_whitespace:
            return row.cells if _SIGN_IN_NAME.match(row.text) else self.splitter.split(text)
        gaps = Splitter(GAPS)
        plain = self.splitter.split(text)
        candidates = [plain]
        if len(row.cells) == len(plain) + 1:  # the comment sign may be a name itself
            candidates.append(row.cells)
        candidates += [gaps.split(text), _NAME_WITH_UNIT.findall(text), Splitter(",").split(text)]
        if '"' not in text:
            for splitter in (gaps, Splitter(SPACES)):
                if aligned := splitter.aligned(text, self.spans):
                    candidates.append(aligned)
        return next((cells for cells in candidates if cells and len(cells) == width), plain)

    def is_names(self, row: Row) -> bool:
        """Whether a row holds names, which stand over most of the data.

        A title stands over one column, or over too many.
        """
        cells = self.cells(row)
        usual = self.profile.letters
        if self.splitter.by_whitespace and len(cells) not in (len(usual), len(usual) - 1):
            return False
        used = [index for index, letter in enumerate(usual) if letter != EMPTY]
        named = [index for index in used if index < len(cells) and cells[index]]
        if not named or _is_key_and_value([cells[index] for index in named]):
            return False
        is_commented = uncommented(row.text) != row.text and not _SIGN_IN_NAME.match(row.text)
        if is_commented and (len(cells) != len(usual) or ": " in row.text):
            return False
        if len(used) == 2 and len(named) == 1:
            return named[0] == used[1] or (len(cells) == 1 and row.text.startswith('"'))
        return 2 * len(named) > len(used) or (len(named) > 1 and 2 * len(named) == len(used))

    def is_units(self, row: Row) -> bool:
        """Whether a row holds the units of the columns."""
        cells = self.cells(row)
        filled = [cell for cell in cells if cell]
        is_section = len(filled) == 1 < len(self.profile.letters) and row.text.startswith("[")
        if not filled or is_section or VALUE in pattern(filled):
            return False
        measured = [cells[index] for index in self.profile.value_columns if index < len(cells)]
        if measured and WORD in pattern(filled) and WORD not in pattern(measured):
            return False  # a group named A or M, whose values are missing
        certain = sum(map(is_only_a_unit, filled))
        are_symbols = all(is_unit(cell) and (len(cell) == 1 or certain) for cell in filled)
        return are_symbols or (certain > 0 and 3 * sum(map(is_unit, filled)) >= len(filled))

    def _stack(self, above: Sequence[Row]) -> list[Row]:
        """The lines nearest above the data, up to a blank or ruled line above some names."""
        stack: list[Row] = []
        for row in reversed(above):
            if not is_blank(pattern(self.cells(row))) and not is_rule(row.text):
                stack.insert(0, row)
            elif any(self.is_names(lower) and not self.is_units(lower) for lower in stack):
                break
            if len(stack) == MOST_HEADER_ROWS:
                break
        return stack


def is_numeric_header(first: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a row that looks like data is a header of years, wavelengths or counted columns."""
    letters = pattern(first)
    second = below[0]
    if first and not first[0] and second[0] and letters.count(VALUE) == len(first) - 1 > 1:
        return True  # the corner of a grid
    if _are_conditions(first, below) or (letters.startswith(WORD) and _is_scale(first, below)):
        return True
    numbers = _progression(first)
    if not numbers or _progression(second):
        return False
    if all(number in YEARS for number in numbers):
        return True
    counts_columns = numbers == list(range(len(first))) and not "".join(second).isdecimal()
    return len(numbers) > 2 and (letters.startswith(WORD) or counts_columns)


def _are_conditions(first: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether the row has quantities in one unit, such as `0 h, 24 h`, over bare numbers."""
    units = [numeral.unit for numeral in map(parse_numeral, first) if numeral.is_number]
    if len(units) < 2 or len(set(units)) > 1 or not units[0]:
        return False
    if re.fullmatch(CURRENCY, units[0]):
        return False  # accountants put the sign on the first row only
    return all(parse_numeral(cell).unit != units[0] for cells in below for cell in cells)


def _is_scale(first: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether the row's values are dates over numbers, or are in order and far from all below."""
    own = _numbers(first)
    others = [number for cells in below for number in _numbers(cells)]
    if not own:
        return 1 < pattern(first).count(VALUE) == len(_numbers(below[0]))
    if not others or sorted(set(own)) not in (own, own[::-1]):
        return False
    are_years = all(number in YEARS for number in own)
    if are_years and len(own) > 1:
        return 2 * sum(YEARS.start <= number < YEARS.stop for number in others) < len(others)
    gap = max(min(own) - max(others), min(others) - max(own))
    return (are_years or len(own) > 2) and len(below) > 1 and gap > max(others) - min(others)


def _numbers(cells: Sequence[str]) -> list[float]:
    numerals = (numeral for numeral in map(parse_numeral, cells) if numeral.is_number)
    return [float(np.fmin(numeral.with_point, numeral.with_comma)) for numeral in numerals]


def _progression(cells: Sequence[str]) -> list[int]:
    """The row's values, if they are whole and rise in equal steps."""
    values = [cell for cell, kind in zip(cells, pattern(cells), strict=True) if kind == VALUE]
    if not all(map(str.isdecimal, values)):
        return []
    steps = {int(second) - int(first) for first, second in pairwise(values)}
    return [int(value) for value in values] if len(steps) == 1 and min(steps) > 0 else []


def _is_key_and_value(cells: Sequence[str]) -> bool:
    return len(cells) == 2 and cells[0].endswith((":", "=")) and not cells[1].endswith(":")


def _needs_groups(names: Sequence[str], groups: Sequence[str]) -> bool:
    """Whether names repeat or have gaps, so that they need the group names above them."""
    filled = [name for name in names if name]
    last = max((index for index, name in enumerate(names) if name), default=0)
    completed = VALUE not in pattern(groups) and any(
        group and not name for group, name in zip(groups, names[:last], strict=False)
    )
    incomplete = len(set(filled)) < len(filled) or completed
    return incomplete and len(groups) == len(names) and sum(map(bool, groups)) > 1


def _grouped(groups: Sequence[str], names: Sequence[str]) -> list[str]:
    """Put each group's name before the names of the columns that it spans."""
    joined = []
    current = ""
    for group, name in zip(groups, names, strict=True):
        # A merged cell leaves its text in the first of the columns that it spans.
        current = group or (current if name else "")
        joined.append(f"{current} {name}".strip())
    return joined
