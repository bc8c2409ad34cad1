"""Phrases that messages share."""

from collections.abc import Iterable, Sequence
from difflib import get_close_matches

MOST_LISTED = 6


def counted(number: int, noun: str) -> str:
    """`1 row`, `1,200 rows`."""
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def listed(items: Sequence[str], conjunction: str = "and", total: int | None = None) -> str:
    """`a, b and c`, cut short when long. `total` counts items that were not passed in."""
    total = len(items) if total is None else total
    shown = list(items[:MOST_LISTED])
    if total > len(shown):
        shown.append(f"{total - len(shown):,} more")
    return f"{', '.join(shown[:-1])} {conjunction} {shown[-1]}" if shown[1:] else "".join(shown)


def named_rows(indices: Iterable[int], total: int) -> str:
    """`row 6` or `rows 2, 5 and 9`, numbered from 1 as the table shows them."""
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
