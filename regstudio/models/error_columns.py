"""Finds the columns that are named as the errors of others, such as `sx`, `y_err` or `SD`."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from regstudio.data.names import words_of_name
from regstudio.data.table import Column, Kind, Table
from regstudio.expressions.tokens import quote_name

ERROR_WORDS = (
    *("sem", "se", "stderr", "uncertainty", "unc", "err", "error"),
    *("sigma", "σ", "sd", "std", "stdev", "stddev"),
)
"""The words for an uncertainty. Where a column has several, the earliest here is proposed."""

SYMBOLS = ("s", "σ", "d", "δ", "e", "u")
"""The letters that make the error of a short name, as in `sx` or `dT`."""

WEIGHT = "w"
"""The letter that makes the weight, 1/σ², of a short name."""

SHORT = 2
"""The most characters in a name that a single letter may be put before: `stime` is no error."""

NAMES_CACHED = 20_000
"""Every fit looks at every name, so what is read from one is kept."""

_SPELLED_OUT = {
    r"\b(standard|std|st) (deviation|dev)\b|\bs d\b": "sd",
    r"\b(standard|std) (error|err)\b|\bs e( m)?\b": "se",
    r"\b(mean|average|avg|of|in|the)\b": "",
}


class ErrorColumns(NamedTuple):
    """The values for the options `sigma` and `x_sigma` that a table's names suggest."""

    sigma: str | None
    x_sigma: dict[str, str]


def propose_errors(table: Table, response: str, predictors: Sequence[str]) -> ErrorColumns:
    """Return the SD of the response and of each predictor, for those whose error has a column.

    Each is the text of an expression. A column that the model itself uses is never proposed.
    """
    used = {response, *predictors}
    candidates = [
        column
        for column in table.columns
        if column.kind is Kind.NUMBER and column.name not in used and _may_be_an_error(column.name)
    ]

    def sd_of(name: str) -> str | None:
        owner = table.by_name.get(name)
        if owner is None or owner.kind is not Kind.NUMBER:
            return None
        found = _errors_of(owner, candidates, table, may_be_zero=name != response)
        return min(found, default=(0, None))[1]

    by_predictor = {name: sd_of(name) for name in predictors} if candidates else {}
    return ErrorColumns(sd_of(response), {name: sd for name, sd in by_predictor.items() if sd})


def is_named_as_error(name: str, table: Table) -> bool:
    """Say whether a column's name calls it an uncertainty, or the weight of another column."""
    if not _may_be_an_error(name):
        return False
    if any(word in ERROR_WORDS for word in words_in(name)):
        return True
    stems = {stem for stem, _ in _readings(name)}
    return any(other != name and _stem(other) in stems for other in table.by_name)


def _errors_of(
    owner: Column, candidates: list[Column], table: Table, may_be_zero: bool
) -> Iterator[tuple[int, str]]:
    """Yield the rank and the expression of each column that could be the error of `owner`."""
    for column in candidates:
        for stem, marker in _readings(column.name):
            if not (stem == _stem(owner.name) if stem else _follows(column, owner, table)):
                continue
            if column.missing.all() or (column.values < 0).any() or not column.values.any():
                continue
            if (column.values == 0).any() and (marker == WEIGHT or not may_be_zero):
                continue
            name = quote_name(column.name)
            rank = (*ERROR_WORDS, *SYMBOLS, WEIGHT).index(marker)
            yield rank, f"1/sqrt({name})" if marker == WEIGHT else name


def _follows(error: Column, owner: Column, table: Table) -> bool:
    """Say whether a column such as `SD` comes after `owner`, with no other measurement between."""
    earlier = table.columns[: list(table.by_name).index(error.name)]
    for column in reversed(earlier):
        is_count = _stem(column.name) == "n"
        if column is owner or not (is_count or is_named_as_error(column.name, table)):
            return column is owner
    return False


@lru_cache(maxsize=NAMES_CACHED)
def _may_be_an_error(name: str) -> bool:
    return any(True for _ in _readings(name))


def _readings(name: str) -> Iterator[tuple[str, str]]:
    """Yield each way to read a name as the stem of another column and a marker of an error.

    The stem is empty if the name does not say whose error it is.
    """
    words = words_in(name)
    joined = "".join(words)
    for marker in ERROR_WORDS:
        if marker in words:
            rest = "".join(word for word in words if word != marker)
            yield "" if rest.isdigit() else rest, marker  # a repeated header has been numbered
            return
    for marker in ERROR_WORDS:
        for stem in (joined.removeprefix(marker), joined.removesuffix(marker)):
            if stem != joined and len(stem) <= (SHORT if len(marker) > 2 else 1):
                yield stem, marker
    marker = joined[:1]
    stem = joined[1:]
    is_apart = marker in ("σ", "δ") or (len(words) > 1 and words[0] == marker)
    if marker in (*SYMBOLS, WEIGHT) and stem and (len(stem) <= SHORT or is_apart):
        yield stem, marker


@lru_cache(maxsize=NAMES_CACHED)
def _stem(name: str) -> str:
    return "".join(words_in(name))


def words_in(name: str) -> list[str]:
    """Return the words of a name without its unit, in lower case: `Mean signal (mV)` has one."""
    name = re.sub(r"(?<=\S)\s+[(\[].*", "", name)
    text = " ".join(words_of_name(name))
    for pattern, word in _SPELLED_OUT.items():
        text = re.sub(pattern, word, text)
    return text.split()
