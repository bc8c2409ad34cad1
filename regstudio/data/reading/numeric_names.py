"""Headers whose names are numbers: years, wavelengths, doses or the columns of a plate."""

import re
from collections.abc import Sequence
from itertools import pairwise

from regstudio.data.parsing.numbers import parse_numeral
from regstudio.data.parsing.units import CURRENCY
from regstudio.data.reading.patterns import EMPTY, VALUE, WORD, pattern

YEARS = range(1800, 2200)
"""The whole numbers that may be years."""
FAR_LARGER = 10
"""The factor by which a whole measurement exceeds a count of columns, to be unlike it."""
COMPARED_ROWS = 20
"""The number of rows with which a first row of numbers is compared, to see if it is a header."""


def is_numeric_header(first: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a row that looks like data is a header of years, wavelengths or counted columns."""
    letters = pattern(first).lstrip(EMPTY)
    second = below[0]
    if _has_empty_corner(first, second):
        return True
    if _are_conditions(first, below) or (letters.startswith(WORD) and _is_scale(first, below)):
        return True
    numbers = _progression(first)
    if letters.startswith(WORD) and _counts_measurements(numbers, below):
        return True
    if not numbers or _progression(second):
        return False
    if all(number in YEARS for number in numbers):
        return True
    counts_columns = numbers == list(range(len(first))) and not "".join(second).isdecimal()
    return len(numbers) > 2 and (letters.startswith(WORD) or counts_columns)


def _has_empty_corner(first: Sequence[str], second: Sequence[str]) -> bool:
    """Whether the row is numbers after an empty corner, over the labels of a grid's rows.

    Numbers that count the columns need not reach the last one, which may say what was measured.
    """
    corner = next((index for index, cell in enumerate(second) if cell), 0)
    if any(first[: corner + 1]):
        return False
    letters = pattern(first[corner + 1 :])
    if len(_progression(first)) > 2 or pattern(second[corner + 1 :]).endswith(EMPTY):
        letters = letters.rstrip(EMPTY)
    return letters.count(VALUE) == len(letters) > 1


def _counts_measurements(numbers: list[int], below: Sequence[Sequence[str]]) -> bool:
    """Whether the numbers count from 1, over rows that mostly have fractions or far larger ones."""
    if len(numbers) < 3 or numbers != list(range(1, len(numbers) + 1)):
        return False
    far = FAR_LARGER * len(numbers)
    unlike = sum(any(number % 1 or number > far for number in _numbers(cells)) for cells in below)
    return 2 * unlike > len(below)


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
    return [numeral.value for numeral in map(parse_numeral, cells) if numeral.is_number]


def _progression(cells: Sequence[str]) -> list[int]:
    """The row's values, if they are whole and rise in equal steps."""
    values = [cell for cell, kind in zip(cells, pattern(cells), strict=True) if kind == VALUE]
    if not all(map(str.isdecimal, values)):
        return []
    steps = {int(second) - int(first) for first, second in pairwise(values)}
    return [int(value) for value in values] if len(steps) == 1 and min(steps) > 0 else []
