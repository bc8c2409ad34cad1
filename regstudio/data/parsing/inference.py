"""From the texts of a column to its kind and values."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from regstudio.compute.arrays import Floats, Indices, Mask
from regstudio.data.parsing.dates import ParsedDates, parse_time
from regstudio.data.parsing.numbers import Numerals, is_long_integer, parse_numeral
from regstudio.data.parsing.spellings import (
    MISSING,
    MISSING_TEXT,
    is_failed_number,
    is_spreadsheet_error,
    is_summary_label,
    tidy,
)
from regstudio.data.table import Column, Kind, number_text, text_column

TOLERATED_SHARE = 0.2
"""The share of words that leaves a column numeric, however many different words there are."""
PROBE_SIZE = 500
"""About how many texts of a long column are tried first, to rule kinds out."""
TEXTS_BETWEEN_CHECKS = 10_000
"""The number of texts that are parsed between two chances to cancel."""
EXACT_UP_TO = 2.0**53
"""The size up to which a float holds every whole number."""
NANOSECOND_CLOCK = (1e18, 2.2e18)
"""The nanoseconds from 1970 to the years 2001 and 2039. Such numbers are times and not codes."""
_PADDED = re.compile(r"0\d{2,}")


def encode(texts: Iterable[str]) -> tuple[Indices, list[str]]:
    """Return the index of each cell's text among the distinct texts, and those texts."""
    positions: dict[str, int] = {}
    codes = [positions.setdefault(text, len(positions)) for text in texts]
    return np.array(codes, dtype=np.intp), list(positions)


def _long_identifier(texts: Sequence[str]) -> str | None:
    """A whole number with too many digits for a float, if such numbers seem to be codes.

    They do if two would become one, or if all have the same length.
    """
    long = [text for text in texts if is_long_integer(text) and abs(float(text)) >= EXACT_UP_TO]
    example = next((text for text in long if is_long_integer(text.rstrip("0"))), None)
    if example is None or len(set(map(float, long))) < len(set(long)):
        return example
    lengths = {len(text) for text in texts if text.isdecimal()}
    is_clock = all(NANOSECOND_CLOCK[0] < float(text) < NANOSECOND_CLOCK[1] for text in long)
    return example if len(lengths) == 1 and not is_clock else None


@dataclass(frozen=True, eq=False)
class Draft:
    """A column whose cells are still text. Each distinct text is parsed once."""

    name: str
    numbers: Floats
    """One value a row: NaN, except where a cell is already known to be that number."""
    rows: Indices
    """The rows that hold text."""
    codes: Indices
    """The index into `texts` of each row that holds text."""
    texts: list[str]
    unit: str = ""
    also_missing: tuple[str, ...] = ()
    """Spellings of a missing cell, beyond the usual ones."""
    check: Callable[[], None] | None = None
    """A function that is called now and then while the texts are parsed. It raises to cancel."""

    @classmethod
    def of(cls, name: str, cells: Sequence[str]) -> "Draft":
        """Make a draft from the text of every cell."""
        codes, texts = encode(cells)
        blank = np.full(len(cells), np.nan)
        return cls(name, blank, np.arange(len(cells)), codes, [tidy(text) for text in texts])

    def _checked_texts(self) -> Iterator[str]:
        for start in range(0, len(self.texts), TEXTS_BETWEEN_CHECKS):
            if self.check:
                self.check()
            yield from self.texts[start : start + TEXTS_BETWEEN_CHECKS]

    @cached_property
    def numerals(self) -> Numerals:
        """The texts read as numbers, with each decimal mark."""
        return Numerals.parse(self._checked_texts())

    @cached_property
    def dates(self) -> ParsedDates:
        """The texts read as dates, in each order."""
        return ParsedDates.of_iso(self.texts) or ParsedDates.parse(self._checked_texts())

    @cached_property
    def times(self) -> Floats:
        """The texts read as times, in seconds, with NaN for any that is no time."""
        return np.array(list(map(parse_time, self._checked_texts())), dtype=np.float64)

    @cached_property
    def times_as_minutes(self) -> Floats:
        """The same, with times of two parts read as minutes and seconds."""
        seconds = self.times.copy()
        for index, text in enumerate(self._checked_texts()):
            if text.count(":") == 1:
                seconds[index] = parse_time(text, minutes_first=True)
        return seconds

    @cached_property
    def filled(self) -> Mask:
        """Which of the texts are not a spelling of "missing"."""
        missing = MISSING.union(self.also_missing) if self.also_missing else MISSING
        return np.array([text not in missing for text in self.texts], dtype=np.bool_)

    @cached_property
    def present(self) -> list[str]:
        """The texts that are not a spelling of "missing"."""
        return [self.texts[index] for index in np.flatnonzero(self.filled).tolist()]

    @property
    def is_partly_parsed(self) -> bool:
        """Whether some cells came as numbers already, so that their text is unknown."""
        return len(self.rows) < len(self.numbers)

    @cached_property
    def identifier(self) -> str | None:
        """A cell that shows the column to hold codes, whose digits a number would not keep.

        It is None for any other column.
        """
        texts = () if self.is_partly_parsed else self.present
        if all(map(str.isdecimal, texts)) and (padded := next(filter(_PADDED.fullmatch, texts), 0)):
            return str(padded)
        return _long_identifier(self.present)

    @cached_property
    def kind(self) -> Kind:
        """The kind that most of the cells can be read as, or else text."""
        if self.identifier:
            return Kind.TEXT
        if all(map(is_spreadsheet_error, self.present)):
            return Kind.NUMBER
        suited = (kind for kind in self._possible_kinds() if self._is_mostly(kind))
        return next(suited, Kind.TEXT)

    def _possible_kinds(self) -> list[Kind]:
        """The kinds that a spread of the texts allows.

        Ruling the others out spares a long column three full parses.
        """
        kinds = [Kind.NUMBER, Kind.DATE, Kind.TIME]
        if len(self.present) <= 2 * PROBE_SIZE:
            return kinds
        probe = Draft.of("", self.present[:: len(self.present) // PROBE_SIZE])
        return [kind for kind in kinds if probe.readable(kind).any()]

    def readable(self, kind: Kind) -> Mask:
        """Whether each text can be read as a number, a date or a time, as `kind` says."""
        if kind is Kind.NUMBER:
            return self.numerals.readable
        return self.dates.readable if kind is Kind.DATE else ~np.isnan(self.times)

    def _is_mostly(self, kind: Kind) -> bool:
        """Whether enough cells read as this kind for the rest to count as unreadable."""
        read = self.readable(kind) & self.filled
        words = self.filled & ~read
        if not words.any():
            return True
        for index in np.flatnonzero(words):
            text = self.texts[index]
            words[index] = not (is_failed_number(text) or is_summary_label(text))
        known = int((~np.isnan(self.numbers)).sum()) if kind is Kind.NUMBER else 0
        good = int(read[self.codes].sum()) + known
        bad = int(words[self.codes].sum())
        few = bad <= TOLERATED_SHARE * (good + bad) or 2 * words.sum() <= read.sum() + known
        return good > 0 and good >= bad and bool(few)

    def column(self, kind: Kind, parsed: Floats, unit: str = "") -> Column:
        """The column in which each text has its parsed value, or else is marked unreadable."""
        values = self.numbers
        values[self.rows] = np.where(self.filled, parsed, np.nan)[self.codes]
        unreadable = self._texts_at((self.filled & np.isnan(parsed))[self.codes])
        if kind is Kind.NUMBER:
            for spelling in self.also_missing:
                values[values == parse_numeral(spelling).value] = np.nan
        return Column(self.name, values, kind, unit=self.unit or unit, unreadable=unreadable)

    def as_text(self, marks_errors: bool = False) -> Column:
        """Make a text column, in which each distinct text or number is a level.

        With `marks_errors`, a spreadsheet's error is no level, and is marked unreadable.
        """
        known = ~np.isnan(self.numbers)
        distinct, inverse = np.unique(self.numbers[known], return_inverse=True)
        labels = [*self.texts, *map(number_text, distinct.tolist())]
        missing = MISSING_TEXT.union(self.also_missing)
        errors = [
            code
            for code, text in enumerate(self.texts)
            if marks_errors and is_spreadsheet_error(text) and text not in missing
        ]
        missing = missing.union(self.texts[code] for code in errors)
        kept = np.array([label not in missing for label in labels], dtype=np.bool_)
        positions = np.where(kept, np.cumsum(kept) - 1, np.nan)
        codes = np.full(len(self.numbers), np.nan)
        codes[known] = positions[len(self.texts) + inverse]
        codes[self.rows] = positions[self.codes]
        column = text_column(self.name, codes, [label for label in labels if label not in missing])
        return replace(
            column, unit=self.unit, unreadable=self._texts_at(np.isin(self.codes, errors))
        )

    def _texts_at(self, marked: Mask) -> dict[int, str]:
        """The text of each marked cell, by row index. `marked` has one entry for each of `rows`."""
        return {
            int(self.rows[cell]): self.texts[self.codes[cell]] for cell in np.flatnonzero(marked)
        }
