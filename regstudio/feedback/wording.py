"""Phrases that messages share."""

import re
from collections.abc import Iterable, Sequence
from difflib import get_close_matches

MOST_LISTED = 6
"""The most items that a message lists before it counts the rest."""
NUMBERS_TO_A_WORD = 3
"""A column with so many different numbers for each word was probably meant to be of numbers."""
_NUMERAL = re.compile(r"[-+]?(\d+\.?\d*|\.\d+)(e[-+]?\d+)?", re.IGNORECASE)
_ADVICE_ON_FLAGS = re.compile(r" (?:To|If|For) (?:(?!\. [A-Z]).)* --[a-z].*")


def counted(number: int, noun: str) -> str:
    """Write a count with its noun, as in `1 row` and `1,200 rows`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def joined(items: Sequence[str], conjunction: str = "and") -> str:
    """Join all the items as `a, b and c`, however many they are."""
    if len(items) < 2:
        return "".join(items)
    return f"{', '.join(items[:-1])} {conjunction} {items[-1]}"


def listed(items: Sequence[str], conjunction: str = "and", total: int | None = None) -> str:
    """Join items as `a, b and c`, cut short when long. `total` counts items not passed in too."""
    total = len(items) if total is None else total
    shown = list(items[:MOST_LISTED])
    if total > len(shown):
        shown.append(f"{total - len(shown):,} more")
    return joined(shown, conjunction)


def words_among_numbers(levels: Sequence[str]) -> list[str]:
    """Return the few levels, such as ND, that keep a column of numbers from being one."""
    words = [level for level in levels if not _NUMERAL.fullmatch(level)]
    return words if NUMBERS_TO_A_WORD * len(words) <= len(levels) - len(words) else []


def why_it_is_text(name: str, levels: Sequence[str]) -> str:
    """Name the words in a column that otherwise holds numbers, or return "" if it is not such."""
    if not (words := words_among_numbers(levels)):
        return ""
    cells = listed([f'"{elided(word, 40)}"' for word in words])
    return f"{name} is text because it has {cells} among its numbers."


def numbers_needed(name: str, levels: Sequence[str]) -> str:
    """Say that a column holds text where numbers are needed."""
    if cause := why_it_is_text(name, levels):
        return f"{cause} Make it a column of numbers, in which such cells are missing."
    return f"{name} holds text ({listed(levels)}), but numbers are needed."


def elided(text: str, length: int) -> str:
    """Return the text cut to at most `length` characters, ending in an ellipsis if it was cut."""
    return text if len(text) <= length else text[: length - 1] + "…"


def with_unit(name: str, unit: str) -> str:
    """Write a name with any unit, as in `dose (µM)`."""
    return f"{name} ({unit})" if unit else name


def distinctive_parts(names: Sequence[str]) -> list[str]:
    """Return names without the words that all begin or end with: `80K` for `Si_80K.txt`."""
    words = [re.split(r"([_\s/]+|\.(?=[A-Za-z]\w*$))", name) for name in names]
    for end in (0, -1):
        # Words and separators alternate, so each word goes with its separator.
        while all(len(one) > 2 and one[end] == words[0][end] for one in words) and words[1:]:
            words = [one[:-2] if end else one[2:] for one in words]
    parts = ["".join(one) for one in words]
    return parts if all(parts) and len(set(parts)) == len(parts) else list(names)


def named_rows(indices: Iterable[int], total: int) -> str:
    """Name rows as `row 6` or `rows 2, 5 and 9`, numbered from 1 as the table shows them."""
    numbers = [str(index + 1) for index, _ in zip(indices, range(MOST_LISTED), strict=False)]
    return f"{'row' if total == 1 else 'rows'} {listed(numbers, total=total)}"


def suggestion(name: str, known: Iterable[str], plural: str) -> str:
    """A sentence with the near misses of `name`, or else with everything that is known."""
    known = list(known)
    by_folded = {candidate.casefold(): candidate for candidate in known}
    near = get_close_matches(name.casefold(), by_folded, n=3)
    if near:
        return f"Did you mean {listed([by_folded[match] for match in near], 'or')}?"
    return f"The {plural} are {listed(known)}."


def without_flags(message: str) -> str:
    """Drop a message's advice on the command line's flags, for where a control takes its place."""
    return _ADVICE_ON_FLAGS.sub("", message)
