"""Finding the table in a text: its separator, its header and its first row."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import takewhile

from regstudio.data.limits import check_shape
from regstudio.data.options import ReadOptions
from regstudio.data.reading.extent import DataStartFinder
from regstudio.data.reading.fields import Row, Span, Splitter
from regstudio.data.reading.header import MOST_HEADER_ROWS, HeaderFinder, TableHeader
from regstudio.data.reading.numeric_names import COMPARED_ROWS, is_numeric_header
from regstudio.data.reading.patterns import EMPTY, VALUE, WORD, Profile, is_blank, is_rule, pattern
from regstudio.data.reading.runs import RowRun, TextSample
from regstudio.data.reading.sampling import line_offset, rows_at, sample_of
from regstudio.data.reading.skipped import rival_header_note
from regstudio.data.reading.stored import Text
from regstudio.data.remarks import quoted
from regstudio.feedback.errors import AmbiguityError, InputError
from regstudio.feedback.notes import Note, Remedy

_CUT_NUMBER = re.compile(r"(?:^|,)[-+]?\d+,\d+(?:\.\d+)?(?:,|$)")


@dataclass(frozen=True)
class Layout:
    """Where the table stands in a text, and how its lines are split."""

    splitter: Splitter
    header: TableHeader
    profile: Profile
    """What each column of the table usually holds."""
    first_line: int
    """The line on which the data begin, counted from 1."""
    preamble: Sequence[Row]
    """The rows above the data that are neither blank nor part of the header."""
    examples: Sequence[Row]
    """Typical rows of data."""
    spans: Sequence[Span] = ()
    """Where each column stands, in aligned text."""
    doubts: Sequence[Note] = ()
    """Notes on other ways in which the header could be read."""
    is_chosen: bool = False
    """Whether the user chose the last row, so that none before it is a footer or another table."""

    @property
    def finder(self) -> HeaderFinder:
        """What judges lines as the header of this table."""
        return HeaderFinder(self.splitter, self.profile, self.spans)

    @property
    def width(self) -> int:
        """The number of columns."""
        return len(self.profile.letters)


def find_layout(data: Text, options: ReadOptions, top: int = 1) -> Layout:
    """Find the table in a text from line `top` on, guessing whatever the options leave open."""
    header_line = options.header_line
    if header_line is None and options.units_line:
        header_line = options.units_line - 1
    if header_line and line_offset(data, header_line) >= len(data):
        raise InputError(f"It ends before line {header_line}, which was given as the header.")
    if header_line and header_line >= top - 1:
        top = header_line
    sample = sample_of(data, options, top)
    if not sample.runs:
        raise InputError("It is empty, but for comments and separators.")
    check_shape(0, max(len(letters.rstrip(EMPTY)) for letters in sample.patterns))
    if header_line and header_line < top:
        count = min(top - header_line, MOST_HEADER_ROWS)
        layout = _layout_under(rows_at(data, sample.splitter, header_line, count), sample)
    elif header_line:
        layout = _layout_under_first_row(sample)
    else:
        layout = guessed_layout(sample, has_header=header_line is None)
        _check_for_cut_numbers(layout)
    if options.cells and not layout.header.rows:
        layout = replace(layout, first_line=top, preamble=())
    return _with_units_line(layout, data, options.units_line, top)


def guessed_layout(sample: TextSample, has_header: bool = True) -> Layout:
    """Find the main table in a sample, with its header if it may have one."""
    run = sample.main_run()
    finder = _finder(sample, run)
    start = run.indices[0]
    if VALUE in run.letters:
        start = DataStartFinder(sample, run, finder).first_data_row()
    if not has_header:
        return _layout(sample, run, finder, TableHeader(), start)
    if VALUE not in run.letters:
        return _layout_of_words(sample, run, finder)
    header = finder.find(sample.rows[:start])
    is_partial = sum(map(bool, header.names)) < run.letters.count(VALUE)
    is_doubtful = not header.rows or (is_partial and is_blank(sample.patterns[start - 1]))
    if is_doubtful and len(run.indices) > 1:
        below = [sample.rows[index].cells for index in run.indices if index > start]
        if is_numeric_header(sample.rows[start].cells, below[:COMPARED_ROWS]):
            header = finder.header(sample.rows[start])
            start = start + 1
    layout = _layout(sample, run, finder, header, start)
    return replace(layout, doubts=(*layout.doubts, *_header_doubts(header)))


def _with_units_line(layout: Layout, data: Text, line: int | None, top: int) -> Layout:
    """The layout with the units on the line that the user chose, or with none for 0.

    A row that is no longer the units is data, unless it lies above the line `top`.
    """
    header = layout.header
    if line is None or line == header.units_line:
        return layout
    if not line:
        bare = replace(header, units=(), rows=header.rows[:-1], units_line=0)
        first_line = max(top, min(layout.first_line, header.units_line))
        return replace(layout, header=bare, first_line=first_line)
    rows = rows_at(data, layout.splitter, line, 1)
    if not rows or line >= layout.first_line + MOST_HEADER_ROWS:
        raise InputError(f"Line {line}, which was given as the units, is not above the data.")
    if rows[0] in header.rows:
        header = layout.finder.header(header.rows[0])
    between = rows_at(data, layout.splitter, layout.first_line, line - layout.first_line)
    return replace(
        layout,
        header=layout.finder.with_units(header, rows[0]),
        first_line=max(layout.first_line, line + 1),
        preamble=[row for row in (*layout.preamble, *between) if row.line != line],
        examples=[row for row in layout.examples if row.line > line],
    )


def _finder(sample: TextSample, run: RowRun) -> HeaderFinder:
    spans: list[Span] = []
    if sample.splitter.by_whitespace:
        rows = [sample.splitter.spans(sample.rows[index].text) for index in run.indices[:50]]
        spans = [
            (min(start for start, _ in column), max(end for _, end in column))
            for column in zip(*rows, strict=False)
        ]
    return HeaderFinder(sample.splitter, sample.profile(run), spans)


def _layout_of_words(sample: TextSample, run: RowRun, finder: HeaderFinder) -> Layout:
    """The layout of a table with no values, whose header is the first row that spans it."""
    named = (index for index in run.indices if finder.is_names(sample.rows[index]))
    index = next(named, run.indices[0])
    return _layout(sample, run, finder, finder.header(sample.rows[index]), index + 1)


def _layout_under(above: Sequence[Row], sample: TextSample) -> Layout:
    """The layout of a sample that is all data, whose header begins with the first row `above`."""
    run = sample.main_run(earliest=True)
    finder = _finder(sample, run)
    return _layout(sample, run, finder, finder.beginning_with(above), 0)


def _layout_under_first_row(sample: TextSample) -> Layout:
    """The layout of a table whose header the user chose, and is the sample's first row."""
    names = sample.rows[0]
    if is_blank(sample.patterns[0]):
        raise InputError(f"Line {names.line}, which was given as the header, is empty.")
    run = sample.main_run(earliest=True)
    finder = _finder(sample, run)
    # In a table with no values, or with one row, nothing under the names is known to be no data.
    above_data = sample.rows[: max(run.indices[0], 2)] if VALUE in run.letters else []
    header = finder.beginning_with(above_data[: len(sample.rows) - 1] or [names])
    rest = above_data[len(header.rows) :]
    skipped = takewhile(lambda row: is_rule(row.text) or finder.is_description(row), rest)
    start = len(header.rows) + len(list(skipped))
    return _layout(sample, run, finder, header, start)


def _layout(
    sample: TextSample, run: RowRun, finder: HeaderFinder, header: TableHeader, start: int
) -> Layout:
    examples = [sample.rows[index] for index in run.indices if index >= start]
    letters = finder.profile.letters
    header, doubts = _placed(header, examples, sample.splitter)
    width = max(len(letters), len(header.names))
    preamble = [
        row
        for row, letters in zip(sample.rows[:start], sample.patterns, strict=False)
        if row not in header.rows and not is_blank(letters) and not is_rule(row.text)
    ]
    last = sample.rows[start - 1] if start else None
    first_line = last.line + last.text.count("\n") + 1 if last else sample.rows[0].line
    profile = Profile(letters.ljust(width, EMPTY))
    return Layout(
        sample.splitter, header, profile, first_line, preamble, examples, finder.spans, doubts
    )


def _placed(
    header: TableHeader, rows: Sequence[Row], splitter: Splitter
) -> tuple[TableHeader, list[Note]]:
    """Place a header that is one name short, with a note if its place is in doubt.

    It may lack its first name, as R's write.table leaves it, or its last.
    """
    if not header.names or not rows or len(header.names) != len(rows[0].cells) - 1:
        return header, []
    labels = [row.cells[0] for row in rows]
    if len(set(labels)) < len(labels) or not any(row.cells[-1] for row in rows):
        return header, []
    if re.fullmatch(f"{EMPTY}.*|{WORD}{VALUE}{{2,}}", pattern(header.names)):
        return header, []  # the first name, empty or not, is the corner of a grid
    shifted = replace(header, names=["", *header.names])
    if all(row.text.startswith('"') for row in (*header.rows, *rows)):
        return shifted, []
    are_row_numbers = labels == [str(number + 1) for number in range(len(labels))]
    are_words = all(label[:1].isalpha() for label in labels)
    is_last_full = all(row.cells[-1] for row in rows)
    if splitter.separator != "," and (are_row_numbers or are_words) and is_last_full:
        placed = shifted
        unnamed = "first"
        first_named_cell = rows[0].cells[1]
    else:
        placed = header
        unnamed = "last"
        first_named_cell = rows[0].cells[0]
    message = (
        f"Line {header.line} has one name too few. The {unnamed} column "
        f"was taken to be the unnamed one, so {header.names[0]} begins with "
        f"{quoted(first_named_cell)}. If that is wrong, add the name to the file."
    )
    return placed, [Note("header-in-doubt", message)]


def _header_doubts(header: TableHeader) -> list[Note]:
    """A note if another row, or the units, could be the names.

    `V,A` may be the units of the line above it, or else the names under a setting.
    Longer units, such as `days,cm`, are seldom names.
    """
    if header.rival:
        return [rival_header_note(header.rival, "a remark")]
    is_under_pair = 0 < sum(map(bool, header.names)) <= 2
    cells = header.rows[-1].filled if header.units else []
    are_names = len(set(cells)) == len(cells) > 1 and all(map(str.isalpha, cells))
    are_names &= any(len(cell) == 1 for cell in cells)
    return [rival_header_note(header.rows[-1], "units")] if is_under_pair and are_names else []


def _check_for_cut_numbers(layout: Layout) -> None:
    """Ask whether commas cut numbers such as 1,234.5 in two, if there are more cells than names."""
    header = layout.header
    letters = layout.profile.letters.rstrip(EMPTY)
    if layout.splitter.separator != "," or not 0 < len(header.names) < len(letters):
        return
    row = next((row for row in layout.examples if _CUT_NUMBER.search(row.text)), None)
    if row and letters.endswith(VALUE):
        raise AmbiguityError(
            f"Line {row.line} has {len(letters)} cells, but line {header.line} has only "
            f"{len(header.names)} names. Are commas inside numbers cutting them in two?",
            "If so, save the file with semicolons or quotation marks. If not, use "
            f"--header-line {header.line}, or 0 for no header (in Python, header_line=).",
            (
                Remedy(f"No: line {header.line} is the header", {"header_line": header.line}),
                Remedy("No: there is no header", {"header_line": 0}),
            ),
        )
