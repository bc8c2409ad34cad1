"""Where the data begin: searching up from a run of good rows, past the imperfect ones above it."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

from regstudio.data.reading.header import HeaderFinder
from regstudio.data.reading.patterns import ABSENT, EMPTY, VALUE, WORD, is_blank
from regstudio.data.reading.runs import RowRun, TextSample

MOST_STRAY_WORDS = 2
"""The most different words that top rows of data have among their values. Settings have more."""


@dataclass(frozen=True)
class DataStartFinder:
    """Searches upward from a run for the first row of data. Rows are indices into the sample."""

    sample: TextSample
    run: RowRun
    finder: HeaderFinder

    def first_data_row(self) -> int:
        """The index of the first row of data.

        An imperfect row is data if good rows lie above it, or the header right above it.
        """
        start = self.run.indices[0]
        doubtful: list[int] = []
        for index in self._content_above(start):
            if self._is_setting(index, start):
                return start
            if self._is_data(index):
                start = index
                doubtful = []
            elif self._is_heading(index):
                if not self._interrupts_data(index):
                    return doubtful[-1] if self._are_data(doubtful, start) else start
            elif self._is_flawed_data(index):
                doubtful.append(index)
            elif not self._has_data_above(index) and VALUE in self.sample.patterns[index]:
                return start
        # A header that begins as a comment does, with # or %, was passed over on the way up.
        top = doubtful[-1] if doubtful else 0
        is_headed = top > 0 and not self.sample.is_content(top - 1) and self._is_heading(top - 1)
        return top if is_headed and self._are_data(doubtful, start) else start

    def _content_above(self, index: int) -> Iterator[int]:
        return filter(self.sample.is_content, reversed(range(index)))

    def _values(self, index: int) -> str:
        return self.finder.profile.among_values(self.sample.patterns[index])

    def _is_full_width(self, index: int) -> bool:
        return len(self.sample.patterns[index]) == len(self.finder.profile.letters)

    def _is_data(self, index: int) -> bool:
        values = self._values(index)
        return self._is_full_width(index) and VALUE in values and WORD not in values

    def _is_setting(self, index: int, start: int) -> bool:
        """Whether a row with an unknown label and few values stands apart from the row `start`."""
        values = self._values(index)
        is_sparse = 0 < 2 * values.count(VALUE) < len(values) and EMPTY in values
        is_labeled = self.sample.patterns[index].lstrip(EMPTY).startswith(WORD)
        is_set_apart = any(map(is_blank, self.sample.patterns[index:start]))
        if not (is_sparse and is_labeled and is_set_apart) or self._has_known_label(index):
            return False
        above = (self._values(higher) for higher in self._content_above(index))
        return not any(EMPTY not in values for values in above)

    def _has_data_above(self, index: int) -> bool:
        above = next(self._content_above(index), None)
        return above is not None and self._is_data(above)

    def _is_heading(self, index: int) -> bool:
        row = self.sample.rows[index]
        values = self._values(index)
        is_labeled = self._has_known_label(index)
        if VALUE in values or (is_labeled and set(values) != {WORD}):
            return False
        if self.finder.is_units(row) and not self._has_data_above(index):
            return True
        if is_labeled:
            return False
        # On the first line, Na and error are names and no missing values.
        is_worded = WORD in values or (index == 0 and ABSENT in values)
        return is_worded and self.finder.is_names(row)

    def _is_flawed_data(self, index: int) -> bool:
        values = self._values(index)
        is_plausible = WORD not in values or self._has_known_label(index)
        return VALUE in values or (self._is_full_width(index) and is_plausible)

    def _are_data(self, doubtful: list[int], start: int) -> bool:
        """Whether the doubtful rows between a header and the row `start` are data."""
        if not doubtful:
            return False
        is_set_apart = any(map(is_blank, self.sample.patterns[doubtful[-1] : start]))
        if is_set_apart:
            return not self._stray_words(doubtful)
        return len(self._stray_words(doubtful)) <= MOST_STRAY_WORDS

    def _stray_words(self, indices: list[int]) -> set[str]:
        """The words that stand first in a row, where a value belongs."""
        first = self.finder.profile.value_columns[0]
        if WORD in self.finder.profile.letters[:first]:
            return set()
        worded = (index for index in indices if self._values(index)[0] == WORD)
        return {self.sample.rows[index].cells[first] for index in worded}

    @cached_property
    def _labels(self) -> set[tuple[int, str]]:
        return {label for index in self.run.indices for label in self._labels_of(index)}

    def _labels_of(self, index: int) -> set[tuple[int, str]]:
        return self.finder.profile.labels(self.sample.rows[index].cells)

    def _has_known_label(self, index: int) -> bool:
        labels = self._labels_of(index)
        if index == 0 or not labels & self._labels:
            return False
        # One label is not enough by itself, as a column named smoker may have the level smoker.
        is_headed = self.sample.patterns[index - 1] == WORD * len(self.finder.profile.letters)
        return is_headed or labels <= self._labels

    def _interrupts_data(self, index: int) -> bool:
        """Whether a line of words is a repeated header or a failed measurement, not the header."""
        rows = self.sample.rows
        cells = self.sample.rows[index].cells
        if any(row.cells == cells for row in rows[:index]):
            return True
        words = {cells[at] for at in self.finder.profile.value_columns if at < len(cells)}
        top = index
        while top > 0 and self.sample.is_content(top - 1) and self._is_data(top - 1):
            top -= 1
        if len(words) > 1 or top == index:
            return False
        if not self._labels or any(map(self._has_known_label, range(top, index))):
            return True
        # What is left looks the same as a setting above a header, unless it has a header itself.
        is_headed = top > 0 and self._is_heading(top - 1)
        is_alone = top < 2 or not self.sample.is_content(top - 2)
        return is_headed and is_alone and not self.run.has_groups
