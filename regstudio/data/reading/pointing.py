"""Reading the cells that the user points at: a listed table or a range, transposed or not.

The text is cut down to those cells, with each row still on its line. The usual rules then read it.
"""

import csv
import io
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import takewhile, zip_longest

from regstudio.data import limits
from regstudio.data.cell_range import CellRange
from regstudio.data.options import FoundTable, ReadOptions
from regstudio.data.reading.fields import Row, Splitter
from regstudio.data.reading.layout import Layout, find_layout
from regstudio.data.reading.listing import find_tables, tables_sentence
from regstudio.data.reading.loaded import has_content
from regstudio.data.reading.patterns import VALUE, pattern
from regstudio.data.reading.runs import TextSample
from regstudio.data.reading.sampling import first_lines, line_offset, sample_of
from regstudio.data.reading.sources import with_line_feeds
from regstudio.data.reading.stored import Text
from regstudio.feedback.errors import InputError
from regstudio.feedback.notes import Note, Remedy
from regstudio.feedback.progress import Progress

LISTED_LINES = 5000
"""The number of lines at the top of a file in which tables are listed."""
LISTED_BYTES = 2_000_000
"""The size at which those lines are cut short."""
ROWS_BETWEEN_CHECKS = 5000
"""The number of rows that are cut between two chances to cancel."""


@dataclass(frozen=True)
class Grid:
    """A text as rows and columns, which are numbered as the user sees them."""

    data: Text
    options: ReadOptions
    indent: int = 0
    """The number of empty columns that the text leaves out at its left."""

    @cached_property
    def splitter(self) -> Splitter:
        """What divides the columns, whichever rows are chosen."""
        return sample_of(self.data, self.options).splitter

    @cached_property
    def sample(self) -> TextSample:
        """The rows at the top, in which tables are listed."""
        return TextSample(self.splitter, first_lines(self.data, LISTED_LINES, LISTED_BYTES))

    @cached_property
    def is_sampled_whole(self) -> bool:
        """Whether the sample reaches the end of the text."""
        return line_offset(self.data, self.sample.rows[-1].line + 1) >= len(self.data)

    @cached_property
    def tables(self) -> list[FoundTable]:
        """The tables that begin in the sample."""
        return find_tables(self.sample, self.is_sampled_whole, self.indent)

    def shown_rows(self) -> list[list[str]]:
        """The cells of the sample, one list a line."""
        shown: list[list[str]] = [[] for _ in range(self.sample.rows[-1].line)]
        for row in self.sample.rows:
            shown[row.line - 1] = [""] * self.indent + row.cells
        if self.splitter.by_whitespace:
            # Names may have spaces in them, which would put them over the wrong columns.
            for table in self.tables:
                if table.header_line:
                    shown[table.header_line - 1] = list(table.names)
        return shown

    def chosen_cells(self) -> CellRange | None:
        """The cells that the options point at, or None if they leave the choice to the reader."""
        if self.options.cells:
            return CellRange.parse(self.options.cells)
        if number := self.options.table:
            if number > len(self.tables):
                raise InputError(f"It has no table {number}. {tables_sentence(self.tables)}")
            return self.tables[number - 1].cells
        return self._block_around_data() if self.options.transpose else None

    def _block_around_data(self) -> CellRange:
        """The unbroken lines of two cells or more around the data, which may begin with words."""
        if not self.sample.runs:
            return CellRange()
        rows = self.sample.rows
        middle = self.sample.main_run().indices[0]
        above = list(takewhile(_has_two_cells, reversed(rows[:middle])))
        below = list(takewhile(_has_two_cells, rows[middle + 1 :]))
        last = rows[middle + len(below)]
        bottom = None if last is rows[-1] else last.line
        return CellRange(rows[middle - len(above)].line, bottom=bottom)


def located(grid: Grid, cells: CellRange, progress: Progress) -> tuple[Text, Layout]:
    """The text of some cells, and the layout of the table in it."""
    data = grid.data
    if line_offset(data, cells.top) >= len(data):
        raise InputError(f"It ends before row {cells.top}, where the range begins.")
    last = cells.right if grid.options.transpose else cells.bottom
    if last and (grid.options.header_line or 0) > last:
        raise InputError(f"The header lies below the range {cells}, or to the right of it.")
    if cells.bottom:
        data = data[: line_offset(data, cells.bottom + 1)]
    options = replace(grid.options, separator=grid.splitter.name)
    if options.transpose:
        return _transposed(grid, data, cells, progress)
    if cells.left <= grid.indent + 1 and cells.right is None:
        return data, _layout_in(data, cells, options, grid)
    rows = _rows(grid, data, cells, progress)
    columns = slice(cells.left - 1, cells.right)
    splitter = Splitter("\t") if grid.splitter.by_whitespace else grid.splitter
    text = _written(((row.line, row.cells[columns]) for row in rows), splitter)
    return text, _layout_in(text, cells, replace(options, separator=splitter.name), grid)


def _transposed(
    grid: Grid, data: Text, cells: CellRange, progress: Progress
) -> tuple[Text, Layout]:
    limits.check_shape(0, data.count(b"\n") - cells.top)
    rows = (row.cells for row in _rows(grid, data, cells, progress) if row.line >= cells.top)
    columns = list(zip_longest(*rows, fillvalue=""))[: cells.right]
    text = _written(enumerate(columns, start=1), Splitter("\t"))
    options = replace(grid.options, separator="tab")
    return text, _layout_in(text, cells.transposed(), options, Grid(text, options))


def _layout_in(data: Text, cells: CellRange, options: ReadOptions, whole: Grid) -> Layout:
    """The layout of the rows of a range. With no names of their own, they take their table's."""
    start = line_offset(data, cells.top)
    if not has_content(data[start : start + LISTED_BYTES]):
        shown = cells.transposed() if options.transpose else cells
        raise InputError(f"The cells {shown} are empty.")
    layout = find_layout(data, options, cells.top)
    tables = whole.tables if options.header_line is None and not options.units_line else []
    for table in tables:
        if not (table.header_line and table.cells.contains(cells.top, table.cells.left)):
            continue
        named = replace(options, header_line=table.header_line)
        if cells.top >= table.first_line and not layout.header.rows:
            # The top row of a header may be a mere title over the chosen columns.
            line = find_layout(data, options, table.header_line).header.line
            if table.header_line < line < table.first_line:
                named = replace(options, header_line=line)
            layout = find_layout(data, named, cells.top)
        elif table.header_line < cells.top < table.first_line or not layout.header.rows:
            layout = find_layout(data, named, table.header_line)
        break
    return replace(layout, is_chosen=bool(options.cells and cells.bottom))


def _rows(grid: Grid, data: Text, cells: CellRange, progress: Progress) -> Iterator[Row]:
    """Yield every row of a text, with each cell in the column where the user sees it."""
    layout = None
    if grid.splitter.by_whitespace:
        options = ReadOptions(separator=grid.splitter.name)
        layout = _layout_in(data, cells, options, grid)
    lines = with_line_feeds(data[:]).decode().split("\n")
    for index, row in enumerate(grid.splitter.rows(lines)):
        if index % ROWS_BETWEEN_CHECKS == 0:
            progress.report(progress.label)
        placed = _placed(row, layout) if layout else row.cells
        yield row._replace(cells=[""] * grid.indent + placed)


def _placed(row: Row, layout: Layout) -> list[str]:
    """The cells of a row of aligned text. If they cannot be placed, the row is one remark."""
    if len(row.cells) == layout.width:
        return row.cells
    if row.line == layout.header.line and len(layout.header.names) == layout.width:
        return list(layout.header.names)
    if row.line < layout.first_line:
        return layout.finder.cells(row)
    return layout.splitter.aligned(row.text, layout.spans) or [f"# {row.text}"] * layout.width


def _written(rows: Iterable[tuple[int, Sequence[str]]], splitter: Splitter) -> bytes:
    """Write rows as delimited text, each on the line that is given with it."""
    stream = io.StringIO()
    writer = csv.writer(
        stream, delimiter=splitter.separator.replace("\0", "\t"), lineterminator="\n"
    )
    next_line = 1
    for line, cells in rows:
        stream.write("\n" * (line - next_line))
        writer.writerow([cell.replace("\n", " ") for cell in cells] if any(cells) else [])
        next_line = line + 1
    return stream.getvalue().encode()


def _has_two_cells(row: Row) -> bool:
    return len(row.filled) > 1


def rows_below_notes(grid: Grid, cells: CellRange, layout: Layout) -> list[Note]:
    """A note if the data go on under a range, as they do when a file has grown."""
    if not (grid.options.cells and cells.bottom) or grid.options.transpose:
        return []
    start = line_offset(grid.data, cells.bottom)
    lines = first_lines(grid.data, 2, start=start)
    columns = slice(max(cells.left - 1 - grid.indent, 0), cells.right and cells.right - grid.indent)
    patterns = [pattern(grid.splitter.split(line)[columns]) for line in lines]
    if len(patterns) < 2 or VALUE not in patterns[1]:
        return []
    if patterns[1] not in (patterns[0], layout.profile.letters):
        return []
    message = f"Only the cells {cells} were read, though the data go on in row {cells.bottom + 1}."
    remedy = Remedy("Read to the last row", {"cells": str(replace(cells, bottom=None))})
    return [Note("lines-skipped", message, remedy)]
