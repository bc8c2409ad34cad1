"""Where the data are: the runs of similar rows in a text, and the separator that gives the best."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from regstudio.data.reading.fields import GAPS, SPACES, STAMP, STAMPED, UNSPLIT, Row, Splitter
from regstudio.data.reading.numeric_names import COMPARED_ROWS, is_numeric_header
from regstudio.data.reading.patterns import (
    ABSENT,
    EMPTY,
    VALUE,
    WORD,
    Profile,
    is_blank,
    is_comment,
    is_rule,
    pattern,
)

SEPARATORS = ("\t", ";", "|", ",", STAMPED, SPACES, GAPS, UNSPLIT)
"""The separators that are tried, in order of preference where they do equally well."""
WORDS_WEIGHT = 0.1
"""The weight of a row with no value, where a row with values counts as 1."""
SETTINGS_WEIGHT = 0.01
"""The factor on the weight of a row of settings beside measurements."""
MOST_SETTINGS_IN_A_RUN = 4
"""The most labeled values in a row that count as settings, below the measurements."""
MISSPLIT_WEIGHT = 0.1
"""The cleanness of a row that seems to be split at the wrong places."""
UNSPLIT_WEIGHT = 0.6
"""The factor on the score of reading the file as one column."""
HEADER_BONUS = 2.0
"""The factor on the score of a separator that gives a header."""
MOST_DISTINCT_GROUPS = 0.7
"""The most distinct labels a run may have, as a share of its rows, for them to be groups."""
_MISSPLIT = re.compile(r"\t|\d\"?[;|,]\"?[-+]?[\d.]|\d; |^[-+\d.,eE]+ +[-+\d.,eE ]+$")
# Sample 1<tab>5 and Sample 1,5 are two cells each, which spaces would split elsewhere.
_PHRASES_IN_CELLS = re.compile(r"^(?=.*\S\t).*[^\W\d] \w|^[^\d,\"]+[^\W\d] \d+,[\d.]+$")
_UNSPLIT_CELLS = re.compile(r"[;|,]")


@dataclass
class RowRun:
    """Consecutive rows of one width, whose columns keep to values or to words."""

    indices: list[int]
    letters: str
    cleanness: float = 1.0
    """How cleanly the rows are split, up to 1.

    It is low where words hold what looks like another separator.
    """
    has_groups: bool = False
    """Whether the rows begin with labels, and these repeat."""
    is_headed: bool = False
    """Whether a row of names stands right above the rows, or is the first of them."""
    is_preamble: bool = False
    """Whether the rows are labeled and have no header, and a table of values with one follows."""
    unfinished: int = 0
    """The number of rows after these with only their first value: a time and no reading."""

    @property
    def is_settings(self) -> bool:
        """Whether the rows are different labels with one value at most.

        The settings in the preamble of an instrument's file are like that.
        """
        is_labeled = self.letters.lstrip(EMPTY).startswith(WORD) and not self.has_groups
        return is_labeled and (
            self.letters.count(VALUE) <= 1 or self.cleanness < 0.5 or self.is_preamble
        )

    @property
    def is_measurements(self) -> bool:
        """Whether the rows are cleanly split values, and not one value and a remark each."""
        is_table = len(self.indices) > 1 and VALUE in self.letters and self.cleanness > 0.5
        is_annotated = self.letters.count(VALUE) == 1 and WORD in self.letters
        return is_table and not self.is_preamble and (self.has_groups or not is_annotated)

    def extend(self, index: int, letters: str) -> bool:
        """Take a row in if it agrees with those before, and return whether it did."""
        if len(letters) != len(self.letters):
            return False
        if letters != self.letters:
            pairs = list(zip(self.letters, letters, strict=True))
            if (VALUE, WORD) in pairs or (WORD, VALUE) in pairs:
                return False
            if VALUE in letters and VALUE not in self.letters:
                return False
            if WORD in letters and VALUE in self.letters and VALUE not in letters:
                return False
            self.letters = "".join(old if old in (VALUE, WORD) else new for old, new in pairs)
        self.indices.append(index)
        return True


class TextSample:
    """The first lines of a file, split in one way."""

    def __init__(self, splitter: Splitter, lines: Sequence[str], first: int = 1) -> None:
        self.splitter = splitter
        self.rows = list(splitter.rows(lines, first))
        self.patterns = [pattern(row.cells) for row in self.rows]

    def part(self, start: int, end: int) -> "TextSample":
        """The sample of the rows from index `start` up to `end`."""
        part = TextSample(self.splitter, ())
        part.rows = self.rows[start:end]
        part.patterns = self.patterns[start:end]
        return part

    def is_content(self, index: int) -> bool:
        """Whether a row is neither blank, nor a comment, nor a rule."""
        text = self.rows[index].text
        letters = self.patterns[index]
        return not (is_blank(letters) or is_comment(text, letters) or is_rule(text))

    @cached_property
    def runs(self) -> list[RowRun]:
        """The runs into which the rows with content fall, in order."""
        runs: list[RowRun] = []
        for index in filter(self.is_content, range(len(self.rows))):
            if runs and self._is_unfinished(index, runs[-1]):
                runs[-1].unfinished += 1
            elif not (runs and self._extends(runs[-1], index)):
                runs.append(RowRun([index], self.patterns[index]))
        for run in runs:
            probed = run.indices[:: len(run.indices) // 20 + 1]
            run.cleanness = sum(map(self._cleanness, probed)) / len(probed)
            run.has_groups = run.cleanness > 0.5 and self._has_repeated_labels(run)
        self._mark_preamble(runs)
        return runs

    def _extends(self, run: RowRun, index: int) -> bool:
        """Add a row to a run if it belongs there. A sheet pads its settings to the table's width,
        so a much fuller row after a gap begins a new run.
        """
        last = run.indices[-1]
        letters = self.patterns[index]
        is_fuller = letters.count(VALUE) > 2 * self.patterns[last].count(VALUE) > 0
        return not (is_fuller and index > last + 1) and run.extend(index, letters)

    def _is_unfinished(self, index: int, run: RowRun) -> bool:
        """Whether a row goes on from a run of values, with its first value alone."""
        is_next = index == run.indices[-1] + run.unfinished + 1 and len(run.indices) > 1
        # Among 1,5 and 2,25, a lone 3 is one more number with no decimals.
        is_whole = self.rows[index].text.strip(" -").isdecimal()
        least_width = 3 if self.splitter.separator == "," and is_whole else 2
        is_wider = len(run.letters) >= least_width and run.letters.startswith(VALUE)
        is_missplit = self.splitter.by_whitespace and "\t" in self.rows[index].text
        return is_next and is_wider and self.patterns[index] == VALUE and not is_missplit

    def _mark_preamble(self, runs: Sequence[RowRun]) -> None:
        """Find which runs have a header, and from that which are a preamble."""
        precedes_table = False
        for above, run in reversed(list(pairwise([None, *runs]))):
            if run and VALUE in run.letters:
                run.is_headed = self._is_headed(run, above)
                is_labeled = run.letters.lstrip(EMPTY).startswith(WORD)
                run.is_preamble = (
                    precedes_table and is_labeled and not (run.is_headed or run.has_groups)
                )
                precedes_table |= run.is_headed and run.is_measurements and not is_labeled

    def _is_headed(self, run: RowRun, above: RowRun | None) -> bool:
        first, *below = (self.rows[index].cells for index in run.indices[:COMPARED_ROWS])
        if below and is_numeric_header(first, below):
            return True
        if above is None:
            return False
        index = above.indices[-1]
        cells = zip(self.rows[index].cells, self.patterns[index], run.letters, strict=False)
        names = {cell for cell, kind, usual in cells if kind == WORD and usual == VALUE}
        return len(names) >= min(run.letters.count(VALUE), 2)

    def _has_repeated_labels(self, run: RowRun) -> bool:
        if VALUE not in run.letters or not run.letters.lstrip(EMPTY).startswith(WORD):
            return False
        column = run.letters.index(WORD)
        labels = {self.rows[index].cells[column] for index in run.indices}
        return len(labels) <= MOST_DISTINCT_GROUPS * len(run.indices)

    @property
    def last_measurements(self) -> int:
        """The line on which the last run of measurements begins, or 0."""
        starts = (self.rows[run.indices[0]].line for run in self.runs if run.is_measurements)
        return max(starts, default=0)

    def weight(self, run: RowRun, last_measurements: int) -> float:
        """How much a row of this run counts. Settings count for little beside measurements."""
        weight = 1.0 if VALUE in run.letters else WORDS_WEIGHT
        if self._is_beside_measurements(run, last_measurements):
            weight *= SETTINGS_WEIGHT
        return weight

    def _is_beside_measurements(self, run: RowRun, last_measurements: int) -> bool:
        """Whether a run is settings above the last measurements, or a few of them further down."""
        edge = run.indices[-1 if VALUE in run.letters else 0]
        precedes = self.rows[edge].line < last_measurements
        follows = 0 < last_measurements < self.rows[run.indices[0]].line - 1
        is_short = VALUE not in run.letters or len(run.indices) <= MOST_SETTINGS_IN_A_RUN
        return run.is_settings and (precedes or (follows and is_short))

    def main_run(self, earliest: bool = False) -> RowRun:
        """The first run that is not dwarfed by another, whose rows are certainly the table's.

        With `earliest`, only the first few runs are considered.
        """
        if earliest:
            valued = (run for run in self.runs[:5] if VALUE in run.letters)
            return max(valued, key=lambda run: len(run.indices), default=self.runs[0])
        last = self.last_measurements
        kinds = {run.letters for run in self.runs if VALUE in run.letters}
        runs = [run for run in self.runs if not _lacks_only_values(run.letters, kinds)]
        sizes = [
            (len(run.indices) - 0.9) * max(run.letters.count(VALUE), 1) * self.weight(run, last)
            for run in runs
        ]
        largest = max(sizes)
        return next(
            run
            for run, size in zip(runs, sizes, strict=True)
            if size == largest or (size > largest / 2 and not run.is_settings)
        )

    def profile(self, run: RowRun) -> Profile:
        """What the columns usually hold in the rows of a run."""
        return Profile.of([self.patterns[index] for index in run.indices])

    def score(self, last_measurements: int) -> float:
        """Score the separator by the rows of one width that it splits cleanly."""
        is_unsplit = self.splitter.separator == UNSPLIT
        by_width: dict[int, float] = defaultdict(float)
        for run in self.runs:
            if is_unsplit or len(run.letters) > 1:
                weight = self.weight(run, last_measurements) * run.cleanness
                by_width[len(run.letters)] += weight * (len(run.indices) + run.unfinished)
        if not by_width:
            return 0.0
        width = max(by_width, key=by_width.__getitem__)
        score = by_width[width]
        if self._has_header(width, last_measurements):
            score *= HEADER_BONUS
        if is_unsplit:
            score *= UNSPLIT_WEIGHT
        return round(score, 6)

    def _cleanness(self, index: int) -> float:
        row = self.rows[index]
        letters = self.patterns[index]
        words = [cell for cell, kind in zip(row.cells, letters, strict=False) if kind == WORD]
        loose = self.splitter.by_whitespace or self.splitter.separator == UNSPLIT
        missplit = any(
            (_MISSPLIT.search(word) or (loose and _UNSPLIT_CELLS.search(word)))
            and f'"{word}"' not in row.text
            for word in words
        )
        if self.splitter.by_whitespace and words and _PHRASES_IN_CELLS.search(row.text):
            return MISSPLIT_WEIGHT
        return MISSPLIT_WEIGHT if missplit or _splits_a_number(row, self.splitter) else 1.0

    def _has_header(self, width: int, last_measurements: int) -> bool:
        """Whether names, one a column, stand right above values or begin a table of words."""
        runs = [run for run in self.runs if len(run.letters) == width]
        valued = next((run for run in runs if VALUE in run.letters), None)
        if valued is None:
            return runs[0] is self.runs[0]
        pairs = zip(self.runs, self.runs[1:], strict=False)
        # A last column, for remarks, may have a name and no cells. Prose has commas and spaces.
        is_in_prose = self.splitter.by_whitespace or self.splitter.separator == ","
        widths = (width,) if is_in_prose else (width, width + 1)
        return any(
            len(above.letters) in widths
            and len(below.letters) == width
            and VALUE in below.letters
            and not self._is_beside_measurements(below, last_measurements)
            and set(above.letters) <= {WORD, EMPTY, ABSENT}
            and self._cleanness(above.indices[-1]) == 1
            for above, below in pairs
        )


def _lacks_only_values(letters: str, valued: set[str]) -> bool:
    """Whether rows of words belong to a table whose numbers are mostly missing."""
    return VALUE not in letters and any(
        len(other) == len(letters) and (WORD, VALUE) not in zip(letters, other, strict=True)
        for other in valued
    )


def _splits_a_number(row: Row, splitter: Splitter) -> bool:
    """Whether the line is better seen as one number with a decimal comma, as `3,05` is."""
    return splitter.separator == "," and bool(re.fullmatch(r"-?\d+,0\d+|-0,\d+", row.text))


def best_sample(lines: Sequence[str], separator: str | None, first: int = 1) -> TextSample:
    """The lines split by the given separator, or else by the one that does best."""
    text = "\n".join(lines)
    occurs = {SPACES: " " in text or "\t" in text, STAMPED: bool(STAMP.search(text)), UNSPLIT: True}
    candidates = [each for each in SEPARATORS if occurs.get(each, each in text)]
    if separator == SPACES:
        candidates = [each for each in candidates if Splitter(each).by_whitespace] or [SPACES]
    elif separator:
        candidates = [separator]
    samples = [TextSample(Splitter(candidate), lines, first) for candidate in candidates]
    last = max(sample.last_measurements for sample in samples)
    return max(samples, key=lambda sample: sample.score(last))
