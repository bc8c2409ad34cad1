"""Telling the rows of a table from the remarks, repeated headers and footers among them."""

from collections import Counter
from collections.abc import Container, Iterable
from enum import Enum, auto
from itertools import takewhile

from regstudio.data.reading.fields import Row
from regstudio.data.reading.layout import Layout
from regstudio.data.reading.patterns import (
    EMPTY,
    VALUE,
    WORD,
    is_blank,
    is_comment,
    is_rule,
    pattern,
)
from regstudio.data.reading.settings import has_key, is_declared, setting_lines
from regstudio.data.reading.skipped import Reason, SkippedLines

MOST_FOOTER_ROWS = 200
"""The most odd rows at the end of a table that may be a footer. More are taken as data."""


class PatternMatch(Enum):
    """How a row's pattern agrees with the table's."""

    GOOD = auto()
    GAPPY = auto()  # a label and some values, with the rest empty
    FLAWED = auto()  # a word where a value belongs, or the wrong number of cells
    WORDS = auto()  # no value at all


class Body:
    """Picks out the rows of a table from the lines below its header, in order.

    An odd row is held until it is clear whether the table goes on.
    """

    def __init__(self, layout: Layout, skipped: SkippedLines) -> None:
        self.layout = layout
        self.skipped = skipped
        self.ended = False
        """Whether another table has begun, so that no more rows should be read."""
        self._held: list[tuple[Row, bool]] = []
        """The odd rows not yet judged, each with whether a blank line sets it apart."""
        self._after_gap = False
        self._matches: dict[str, PatternMatch] = {}
        self._header_cells = [row.cells for row in layout.header.rows]
        self._usual_width = len(layout.examples[0].cells) if layout.examples else layout.width
        self._starts_with_value = layout.profile.starts_with_value
        uses = Counter(
            label for row in layout.examples for label in layout.profile.labels(row.cells)
        )
        self._labels = set(uses)
        self._usual_labels = {label for label, count in uses.items() if count > 1}
        self._last_blank_line = 0
        self._has_rows = False
        self._row_count = 0
        self._gap_count = 0

    def select_rows(self, rows: Iterable[Row]) -> list[list[str]]:
        """Return the cells of the rows that belong to the table, each as wide as the table."""
        kept: list[list[str]] = []
        for row in rows:
            letters = pattern(row.cells)
            if is_blank(letters):
                if self._has_rows and not self._after_gap:
                    self._gap_count += 1
                self._after_gap = self._has_rows
                self._last_blank_line = row.line
            elif reason := self._reason_to_skip(row, letters):
                self.skipped.add(reason, row)
            elif self._is_plainly_data(row, letters):
                if self._held:
                    kept += self.resume()
                kept.append(row.cells + [""] * (self.layout.width - len(letters)))
                self._after_gap = False
                self._has_rows = True
                self._row_count += 1
            elif not self.layout.is_chosen and self._heads_another_table(row, letters):
                self._skip_preamble()
                self.skipped.add_other_table(row)
                self.ended = True
                break
            else:
                self._held.append((row, self._after_gap))
        return kept

    def resume(self) -> list[list[str]]:
        """Return the held rows as rows of the table, now that it is known to go on."""
        self._skip_settings(Reason.COMMENT)
        held = self._held
        self._held = []
        self._after_gap = False
        self._has_rows = True
        rivals = (row for row, _ in held if self._could_be_header(row))
        self.skipped.rival_header = self.skipped.rival_header or next(rivals, None)
        repaired = (self._repaired(row, Reason.COMMENT) for row, _ in held)
        return [cells for cells in repaired if cells]

    def finish(self) -> list[list[str]]:
        """Return the held rows at the end of the table. Those set apart from it are a footer."""
        if self.layout.is_chosen:
            return self.resume()
        self._skip_settings(Reason.BELOW)
        if len(self._held) > MOST_FOOTER_ROWS and not self.ended:
            return self.resume()
        kept = []
        in_footer = False
        labels = Counter(frozenset(self.layout.profile.labels(row.cells)) for row, _ in self._held)
        groups = (group for group, count in labels.items() if count > 1)
        self._labels.update(*groups)
        for row, after_gap in self._held:
            is_row = self._is_full_row(row) or self._has_known_labels(row)
            in_footer = in_footer or (after_gap and not is_row)
            if in_footer:
                self.skipped.add(Reason.BELOW, row)
            elif cells := self._repaired(row, Reason.BELOW):
                kept.append(cells)
        return kept

    def _skip_settings(self, reason: Reason) -> None:
        """Let go of the held rows that are settings."""
        if self.layout.is_chosen:
            return
        strangers = [held for held in self._held if not self._has_usual_labels(held[0])]
        lines = setting_lines(strangers, self.layout.profile)
        if reason is Reason.BELOW:
            settings = (row for row, _ in strangers if row.line in lines)
            self.skipped.rival_rows = list(takewhile(self._could_be_data, settings))
        self._skip_held(lines, reason)

    def _could_be_data(self, row: Row) -> bool:
        """Whether a setting is as wide as a row of the table, and has a value."""
        is_full = len(row.cells) == self._usual_width and VALUE in pattern(row.cells)
        return is_full and not is_declared(row)

    def _skip_preamble(self) -> None:
        """Let go of the held rows that begin with a word, right above another table's header."""
        keyed = {row.line for row, _ in self._held if has_key(row, self.layout.profile)}
        self._skip_held({line for line in keyed if line > self._last_blank_line}, Reason.BELOW)

    def _skip_held(self, lines: Container[int], reason: Reason) -> None:
        for row, _ in self._held:
            if row.line in lines:
                self.skipped.add(reason, row)
        self._held = [held for held in self._held if held[0].line not in lines]

    def _reason_to_skip(self, row: Row, letters: str) -> Reason | None:
        if row.cells in self._header_cells and (WORD in letters or letters[0] == EMPTY):
            return Reason.REPEATED_HEADER
        if letters[0] == VALUE:
            return None
        is_commented_out = (
            self._starts_with_value and letters[0] == WORD and row.text.startswith("#")
        )
        # In a table that begins with labels, a label may begin with a comment sign.
        is_label = (
            len(letters) == self.layout.width > 1
            and not row.text.startswith("# ")
            and not self._starts_with_value
            and not is_blank(letters[1:])
        )
        if is_commented_out or (is_comment(row.text, letters) and not is_label):
            return Reason.COMMENT
        if WORD in letters and is_rule(row.text):
            return Reason.COMMENT
        return None

    def _is_plainly_data(self, row: Row, letters: str) -> bool:
        if letters not in self._matches:
            self._matches[letters] = self._match(letters)
        match = self._matches[letters]
        is_double_spaced = self._gap_count > max(self._row_count / 2, 1)
        is_set_apart = self._after_gap and not is_double_spaced
        if is_set_apart and self._could_be_setting(row):
            return False
        return match is PatternMatch.GOOD or (match is PatternMatch.GAPPY and not is_set_apart)

    def _match(self, letters: str) -> PatternMatch:
        profile = self.layout.profile
        values = profile.among_values(letters)
        if values and VALUE not in values:
            return PatternMatch.WORDS
        if WORD in values or len(letters) not in (self.layout.width, self._usual_width):
            return PatternMatch.FLAWED
        is_labeled = letters.lstrip(EMPTY).startswith(WORD)
        return (
            PatternMatch.GAPPY if is_labeled and EMPTY in (values or letters) else PatternMatch.GOOD
        )

    def _heads_another_table(self, row: Row, letters: str) -> bool:
        """Whether a row is another table's header, with different words where values belong."""
        if VALUE in letters or not self._has_rows or letters.count(WORD) < 2:
            return False
        if self.layout.splitter.by_whitespace and len(letters) != self.layout.width:
            return False
        values = self.layout.profile.among_values(letters)
        words = [cell for cell, kind in zip(row.cells, letters, strict=True) if kind == WORD]
        if len(set(words)) < len(words) or WORD not in values or words[0].endswith(":"):
            return False
        if any(row.cells == above.cells for above in self.layout.preamble):
            return False  # the next section of this table, with the same preamble
        if self._has_known_labels(row):
            return False
        is_all_words = len(values) > 1 and set(values) == {WORD}
        return self._after_gap or (is_all_words and self._starts_with_value)

    def _could_be_header(self, row: Row) -> bool:
        """Whether a row that is read as data could as well be a header.

        Among labels and values, `Bo,lost` looks the same as `sample,mass` under settings.
        """
        if self._starts_with_value or self._labels & self.layout.profile.labels(row.cells):
            return False
        words = set(row.filled)
        return pattern(row.cells).count(WORD) == len(words) == self.layout.width > 1

    def _has_known_labels(self, row: Row) -> bool:
        """Whether a row is labeled as others are, which makes it data whatever it lacks."""
        labels = self.layout.profile.labels(row.cells)
        return len(row.cells) == self._usual_width and bool(labels) and labels <= self._labels

    def _has_usual_labels(self, row: Row) -> bool:
        """Whether a row is labeled as several others are."""
        labels = self.layout.profile.labels(row.cells)
        return bool(labels) and labels <= self._usual_labels

    def _could_be_setting(self, row: Row) -> bool:
        """Whether a row stands out by its label, in a table of one label and one value a row."""
        if self.layout.profile.letters.strip(EMPTY) != WORD + VALUE:
            return False
        return is_declared(row) or (bool(self._usual_labels) and not self._has_usual_labels(row))

    def _is_full_row(self, row: Row) -> bool:
        """Whether a row after a blank line is data in spite of an unreadable cell."""
        letters = pattern(row.cells)
        values = self.layout.profile.among_values(letters)
        begins_alike = letters.lstrip(EMPTY)[:1] == self.layout.profile.letters.lstrip(EMPTY)[:1]
        return begins_alike and VALUE in values and EMPTY not in values

    def _repaired(self, row: Row, as_remark: Reason) -> list[str] | None:
        """An odd row's cells, or None if it is no row or its values might be in wrong columns."""
        cells = row.cells
        width = self.layout.width
        letters = pattern(cells)
        if self._is_remark(row, letters, at_end=as_remark is Reason.BELOW):
            self.skipped.add(as_remark, row)
            return None
        if len(cells) < self._usual_width and self.layout.splitter.by_whitespace:
            return self._placed_by_position(row)
        if len(cells) < self._usual_width:
            self.skipped.add(Reason.SHORT, row)
        elif any(cells[width:]):
            if self._is_shifted(row, letters):
                self.skipped.add(Reason.MISALIGNED, row)
                return None
            self.skipped.add(Reason.LONG, row)
        return cells[:width] + [""] * (width - len(cells))

    def _is_remark(self, row: Row, letters: str, at_end: bool) -> bool:
        """Whether an odd row is prose rather than a damaged row of data."""
        values = self.layout.profile.among_values(letters)
        filled = row.filled
        if self.layout.splitter.by_whitespace and len(letters) != self._usual_width:
            return letters[0] == WORD and values.count(WORD) >= max(values.count(VALUE), 1)
        if VALUE in letters or WORD not in letters or self._has_known_labels(row):
            return False
        most_spaces = max((label.count(" ") for _, label in self._labels), default=0)
        is_phrase = filled[0].count(" ") > most_spaces or ":" in filled[0]
        if self.layout.width == 1:
            return at_end and is_phrase
        if len(filled) > 1:
            return len(letters) != self._usual_width and WORD in values
        is_first = _indent(letters) == _indent(self.layout.profile.letters)
        is_prose = WORD in values or (at_end and is_phrase)
        return len(letters) == 1 or (is_first and is_prose)

    def _is_shifted(self, row: Row, letters: str) -> bool:
        """Whether a row's extra cells suggest that its values stand in the wrong columns."""
        width = self.layout.width
        if row.cells[width].startswith(("#", "//")):
            return False
        return VALUE in letters[width:] or WORD in self.layout.profile.among_values(letters)

    def _placed_by_position(self, row: Row) -> list[str] | None:
        cells = self.layout.splitter.aligned(row.text, self.layout.spans)
        if cells is None:
            self.skipped.add(Reason.MISALIGNED, row)
            return None
        self.skipped.add(Reason.SHORT, row)
        return cells + [""] * (self.layout.width - len(cells))


def _indent(letters: str) -> int:
    """The number of empty cells at the start of a row."""
    return len(letters) - len(letters.lstrip(EMPTY))
