"""Reading the cells of a table whose layout is known, block by block."""

import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

import numpy as np
import pandas as pd

from regstudio.compute.arrays import Indices
from regstudio.compute.passes import THREADS
from regstudio.data import limits
from regstudio.data.options import ReadOptions
from regstudio.data.parsing.inference import Draft
from regstudio.data.parsing.spellings import tidy
from regstudio.data.reading.blocks import Block, BlockParser, Piece, block_bounds
from regstudio.data.reading.body import Body
from regstudio.data.reading.layout import Layout
from regstudio.data.reading.sampling import line_offset
from regstudio.data.reading.skipped import SkippedLines
from regstudio.data.reading.sources import with_line_feeds
from regstudio.data.reading.stored import Text

BATCH_CELLS = 20_000
"""About how many cells are read line by line between two chances to cancel."""
FEWEST_FACTORIZED = 500
"""The fewest texts in a piece for which `pd.factorize` is used in place of a dictionary."""
# The first branch matches a quoted cell, so that an NA inside one is left as it is.
_BARE_NA = rb'("[^"]*")|(?<![^%b\n])NA(?![^%b\r\n])'

Report = Callable[[float], None]
"""A function that is told the share of the file that has been read. It raises to cancel."""


def read_columns(
    data: Text, layout: Layout, options: ReadOptions, skipped: SkippedLines, report: Report
) -> list["ColumnBuilder"]:
    """Read the rows of a table into columns, and record in `skipped` the lines left out."""
    _check_size(data, layout)
    body = Body(layout, skipped)
    columns = [ColumnBuilder() for _ in range(layout.width)]
    line = layout.first_line

    def add(pieces: Sequence[Piece], done: float) -> None:
        for column, piece in zip(columns, pieces, strict=False):
            column.add(piece, done)

    for done, text, parsed in _parsed_blocks(data, layout, options, report):
        report(done)
        if parsed:
            add(_pieces(body.resume()), done)
            add(parsed.pieces, done)
            line += parsed.lines
            continue
        lines = with_line_feeds(text).decode().removesuffix("\n").split("\n")
        rows = layout.splitter.rows(lines, line)
        batch_size = BATCH_CELLS // layout.width + 100
        while not body.ended:
            batch = list(islice(rows, batch_size))
            if not batch:
                break
            add(_pieces(body.select_rows(batch)), done)
            report(done)
        line += len(lines)
        if body.ended:
            break
    add(_pieces(body.finish()), 1)
    return columns


class ColumnBuilder:
    """Collects one column from top to bottom.

    Each piece goes straight to its place, so that nothing is held twice.
    """

    def __init__(self) -> None:
        self._numbers = np.empty(0)
        self._length = 0
        self._rows = [np.empty(0, np.intp)]
        self._codes = [np.empty(0, np.intp)]
        self._places: dict[str, int] = {}

    def add(self, piece: Piece, done: float) -> None:
        """Append a piece. `done` is the share of the file up to the piece's end."""
        start = self._length
        end = self._length + len(piece)
        if end > len(self._numbers):
            # The estimate is generous, since room that is never written to takes no memory.
            capacity = int(1.25 * end / max(done, 1 / 256))
            before = self._numbers
            self._numbers = np.empty(capacity)
            self._numbers[:start] = before[:start]
        self._length = end
        if piece.dtype == object:
            self._numbers[start:end] = np.nan
            self._rows.append(np.arange(start, end))
            self._codes.append(self._coded(piece))
        else:
            self._numbers[start:end] = piece

    def draft(self, options: ReadOptions) -> Draft:
        """Finish the column as a draft, which has no name yet."""
        self._numbers.resize(self._length, refcheck=False)
        rows = np.concatenate(self._rows)
        codes = np.concatenate(self._codes)
        self._rows = []
        self._codes = []
        texts = [tidy(text) for text in self._places]
        return Draft("", self._numbers, rows, codes, texts, also_missing=options.missing)

    def _coded(self, texts: Piece) -> Indices:
        """The index of each text among the column's distinct texts, to which new ones are added."""
        places = self._places
        if len(texts) < FEWEST_FACTORIZED:
            return np.array([places.setdefault(text, len(places)) for text in texts], np.intp)
        codes, distinct = pd.factorize(texts)
        return np.array([places.setdefault(text, len(places)) for text in distinct], np.intp)[codes]


def _check_size(data: Text, layout: Layout) -> None:
    """Refuse a table past the limits. Lines are counted only if the file could have too many."""
    if len(data) > min(limits.MOST_ROWS * layout.width, limits.MOST_CELLS // layout.width * 2):
        limits.check_shape(data.count(b"\n") - layout.first_line + 1, layout.width)


def _pieces(rows: list[list[str]]) -> list[Piece]:
    return list(np.array(rows, dtype=object).T)


def _parsed_blocks(
    data: Text, layout: Layout, options: ReadOptions, report: Report
) -> Iterator[tuple[float, bytes, Block | None]]:
    """Yield for each block the share of the file up to its end, its text and its columns.

    The columns are None unless pandas took the block. Threads work ahead.
    """
    line_length = len(layout.examples[0].text) if layout.examples else 0
    bounds = []
    for ends in block_bounds(data, line_offset(data, layout.first_line), line_length):
        report(0)
        bounds.append(ends)
    parser = BlockParser.suiting(layout, options) if len(bounds) > 2 else None
    mark_na = _na_marker(layout)

    def parse(index: int) -> tuple[bytes, Block | None]:
        text = mark_na(data[slice(*bounds[index])])
        is_inner = 0 < index < len(bounds) - 1
        if parser and is_inner:
            return text, parser.parse(text)
        return text, None

    with ThreadPoolExecutor(THREADS) as pool:
        ahead: deque[Future[tuple[bytes, Block | None]]] = deque()
        for index, (_, end) in enumerate(bounds):
            waiting = range(index + len(ahead), min(index + THREADS + 1, len(bounds)))
            ahead.extend(pool.submit(parse, later) for later in waiting)
            text, block = ahead.popleft().result()
            yield end / len(data), text, block


def _na_marker(layout: Layout) -> Callable[[bytes], bytes]:
    """Make a function that marks each bare NA as missing, if the file quotes its texts.

    R quotes every text, so in a file like that a bare NA is a missing cell and no level.
    """
    separator = layout.splitter.separator[0]
    needlessly_quoted = re.compile(rf'(?<![^{re.escape(separator)}])"[^",;\t\n]+"(?!")')
    if not any(needlessly_quoted.search(row.text) for row in layout.examples):
        return lambda text: text
    escaped = re.escape(separator).encode()
    bare_na = re.compile(_BARE_NA % (escaped, escaped))

    def mark_na(text: bytes) -> bytes:
        if b"NA" not in text:
            return text
        return bare_na.sub(lambda match: match[1] or b"#N/A", text)

    return mark_na
