"""Recognizing an instrument's settings where they follow the data, or stand between two runs."""

import re
from collections.abc import Sequence

from regstudio.data.parsing.spellings import is_summary_label
from regstudio.data.reading.fields import Row
from regstudio.data.reading.patterns import EMPTY, VALUE, WORD, Profile, pattern

LEAST_EVIDENT_SHARE = 1 / 3
"""The share of a stretch of lines that must plainly be settings, for all of it to be."""
_NAME = re.compile(r"\D{4,}")
_PHRASE = re.compile(r"[^\W\d]{2}\.? [^\d\s]{2}|\[")


def setting_lines(odd_rows: Sequence[tuple[Row, bool]], profile: Profile) -> set[int]:
    """The lines that are settings, in a stretch of odd rows that each say if they are set apart.

    `Gain,5` alone could be a row with a label, as `blank,0.02` is. Beside `Operator,Bo` it is not,
    nor is it among other whole words with one value each, under a column of numbers.
    """
    keyed = [(row, is_set_apart) for row, is_set_apart in odd_rows if has_key(row, profile)]
    evident = [row for row, is_set_apart in keyed if _is_evident(row, is_set_apart, profile)]
    if all(_NAME.fullmatch(row.filled[0]) and _has_one_value(row) for row, _ in keyed):
        evident = [row for row, _ in keyed] if profile.starts_with_value else evident
    is_alone = len(keyed) == 1 and not is_declared(keyed[0][0])
    if is_alone or len(evident) < LEAST_EVIDENT_SHARE * len(keyed):
        return set()
    return {row.line for row, _ in keyed}


def has_key(row: Row, profile: Profile) -> bool:
    """Whether a row begins with a word where the table begins, and not with Total or the like."""
    start = min(profile.used_columns, default=0)
    first = row.filled[0]
    return any(row.cells[: start + 1]) and pattern([first]) == WORD and not is_summary_label(first)


def _has_one_value(row: Row) -> bool:
    return pattern(row.cells).count(VALUE) == 1


def is_declared(row: Row) -> bool:
    """Whether a row begins as `Gain:` or `Gain =` does."""
    return row.filled[0].endswith((":", "="))


def _is_evident(row: Row, is_set_apart: bool, profile: Profile) -> bool:
    """Whether a row that begins with a word is plainly no row of the table."""
    letters = pattern(row.cells)
    values = profile.among_values(letters)
    if is_declared(row):
        return True
    if not profile.starts_with_value:
        return is_set_apart and WORD in values and VALUE not in letters
    is_named_value = _has_one_value(row) and bool(_PHRASE.search(row.filled[0]))
    is_sparse = 2 * values.count(EMPTY) >= len(values)
    return is_set_apart or is_named_value or is_sparse or VALUE not in letters
