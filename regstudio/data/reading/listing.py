"""The tables in a text, listed so that the user can choose one."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import groupby

from regstudio.data.cell_range import CellRange
from regstudio.data.options import FoundTable
from regstudio.data.parsing.units import is_unit
from regstudio.data.reading.layout import Layout, guessed_layout
from regstudio.data.reading.numeric_names import COMPARED_ROWS, is_numeric_header
from regstudio.data.reading.patterns import EMPTY, VALUE, WORD, is_blank, pattern
from regstudio.data.reading.runs import RowRun, TextSample
from regstudio.feedback.notes import Note
from regstudio.feedback.wording import counted, listed

FEWEST_LABELED_ROWS = 3
"""The fewest rows of one label and one value that are a table. Fewer are settings."""


def find_tables(sample: TextSample, is_whole_file: bool, indent: int = 0) -> list[FoundTable]:
    """List the tables in a sample, from the top down and from left to right.

    `indent` is the number of empty columns that the text leaves out at its left.
    """
    layouts: list[Layout] = []
    ends: list[int] = []
    for first, last in _stretches(sample):
        if _is_amid_settings(sample, first):
            continue
        floor = ends[-1] + 1 if ends else 0
        layout = guessed_layout(sample.part(floor, last + 1))
        is_set_apart = any(map(is_blank, sample.patterns[floor:first]))
        if layouts and _continues(layout, layouts[-1], is_set_apart):
            ends[-1] = last
        else:
            layouts.append(layout)
            ends.append(last)
    tables = []
    tops = [layout.header.line or layout.first_line for layout in layouts]
    for index, (layout, end) in enumerate(zip(layouts, ends, strict=True)):
        is_last = index == len(layouts) - 1
        bottom = _last_line(sample, end, None if is_last else tops[index + 1])
        is_open = is_last and not is_whole_file and bottom == sample.rows[-1].line
        rows = CellRange(tops[index], bottom=None if is_open else bottom)
        for left, right in side_by_side(layout):
            cells = replace(rows, left=indent + left + 1, right=indent + right)
            names = tuple(layout.header.names[left:right])
            tables.append(FoundTable(cells, names, layout.header.line, layout.first_line))
    return tables


def tables_sentence(tables: Sequence[FoundTable]) -> str:
    """Say how many tables a file has, and where each one is."""
    places = [f"{number} at {table}" for number, table in enumerate(tables, start=1)]
    count = f"The file has {counted(len(tables), 'table')}"
    return f"{count}: {listed(places)}." if tables else f"{count}."


def other_tables_notes(tables: Sequence[FoundTable]) -> list[Note]:
    """A note that lists the tables, if there are several."""
    if len(tables) < 2:
        return []
    advice = (
        "To read one alone, choose it under Import Settings or with --table (in Python, table=)."
    )
    return [Note("other-tables", f"{tables_sentence(tables)} {advice}")]


def _stretches(sample: TextSample) -> Iterator[tuple[int, int]]:
    """Yield the indices of the first and last row of each stretch of data."""
    for run in filter(_is_data, sample.runs):
        first = run.indices[0]
        for place in range(2, len(run.indices) - 1):
            above, index = run.indices[place - 1 : place + 1]
            # The numbers over a plate's columns look like one more row.
            cells = sample.rows[index].cells
            if index > above + 1 or cells == sample.rows[first].cells:
                below = run.indices[place + 1 : place + COMPARED_ROWS]
                if is_numeric_header(cells, [sample.rows[lower].cells for lower in below]):
                    yield first, above
                    first = index
        yield first, run.indices[-1]


def _is_data(run: RowRun) -> bool:
    if VALUE not in run.letters or len(run.indices) < 2 or run.cleanness <= 0.5:
        return False
    return not run.is_settings or (run.is_headed and len(run.indices) >= FEWEST_LABELED_ROWS)


def _is_amid_settings(sample: TextSample, first: int) -> bool:
    """Whether a stretch is labels and values, whose seeming header is one more such line."""
    pairs = [letters.strip(EMPTY) for letters in sample.patterns[max(first - 2, 0) : first + 1]]
    if len(pairs) < 3 or pairs[-1] != WORD + VALUE:
        return False
    has_units = any(map(is_unit, sample.rows[first - 1].cells))
    return all(len(letters) == 2 for letters in pairs) and not has_units


def _continues(layout: Layout, previous: Layout, is_set_apart: bool) -> bool:
    """Whether some rows go on from the table above, after a remark or a damaged row."""
    if layout.header.rows:
        is_repeated = layout.header.names == previous.header.names
        is_over_values = layout.profile.starts_with_value and VALUE not in pattern(
            layout.header.names
        )
        return not (is_set_apart or is_repeated or is_over_values)
    return not is_set_apart or layout.profile.letters == previous.profile.letters


def _last_line(sample: TextSample, end: int, next_top: int | None) -> int:
    """The last line of a table, with any odd rows up to a blank line or the next table."""
    for index in range(end + 1, len(sample.rows)):
        if is_blank(sample.patterns[index]) or sample.rows[index].line == next_top:
            break
        end = index
    return sample.rows[end].line


def side_by_side(layout: Layout) -> Sequence[tuple[int, int]]:
    """The slices of the columns that empty ones divide, if each is a table of its own."""
    names = [*layout.header.names, *[""] * layout.width]
    letters = layout.profile.letters
    parts = []
    for is_used, columns in groupby(
        range(layout.width), lambda column: letters[column] != EMPTY or bool(names[column])
    ):
        if is_used:
            used = list(columns)
            parts.append((used[0], used[-1] + 1))
    if all(right - left > 1 and VALUE in letters[left:right] for left, right in parts):
        return parts
    return [(parts[0][0], parts[-1][1])]
