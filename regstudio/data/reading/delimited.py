"""Gathering the cells of a table whose layout is known, block by block."""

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
from regstudio.data.reading.skipped import SkippedLines
from regstudio.data.reading.sources import with_line_feeds
from regstudio.data.reading.stored import Text

BATCH_CELLS = 20_000
"""About how many are read line by line between two chances to cancel."""
FEWEST_FACTORIZED = 500
_BARE_NA = rb'("[^"]*")|(?<![^%b\n])NA(?![^%b\r\n])'

Report = Callable[[float], None]


def read_columns(
    data: Text, layout: Layout, options: ReadOptions, skipped: SkippedLines, report: Report
) -> list["Gathering"]:
    _check_size(data, layout)
    body = Body(layout, skipped)
    columns, line = [Gathering() for _ in range(layout.width)], layout.first_line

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
        while not body.ended and (batch := list(islice(rows, BATCH_CELLS // layout.width + 100))):
            add(_pieces(body.sift(batch)), done)
            report(done)
        line += len(lines)
        if body.ended:
            break
    add(_pieces(body.finish()), 1)
    return columns


class Gathering:
    """One column, from top to bottom. Each piece goes straight to its place, so that nothing is
    held twice."""

    def __init__(self) -> None:
        self._numbers, self._length = np.empty(0), 0
        self._rows, self._codes = [np.empty(0, np.intp)], [np.empty(0, np.intp)]
        self._places: dict[str, int] = {}

    def add(self, piece: Piece, done: float) -> None:
        """`done` is the share of the file up to the piece's end."""
        start, end = self._length, self._length + len(piece)
        if end > len(self._numbers):  # room that is never written to takes no memory
            before, self._numbers = self._numbers, np.empty(int(1.25 * end / max(done, 1 / 256)))
            self._numbers[:start] = before[:start]
        self._numbers[start:end], self._length = np.nan if piece.dtype == object else piece, end
        if piece.dtype == object:
            self._rows.append(np.arange(start, end))
            self._codes.append(self._coded(piece))

    def draft(self, options: ReadOptions) -> Draft:
        """It has no name yet."""
        self._numbers.resize(self._length, refcheck=False)
        rows, codes = np.concatenate(self._rows), np.concatenate(self._codes)
        self._rows, self._codes = [], []
        texts = [tidy(text) for text in self._places]
        return Draft("", self._numbers, rows, codes, texts, also_missing=options.missing)

    def _coded(self, texts: Piece) -> Indices:
        places = self._places
        if len(texts) < FEWEST_FACTORIZED:
            return np.array([places.setdefault(text, len(places)) for text in texts], np.intp)
        codes, distinct = pd.factorize(texts)
        return np.array([places.setdefault(text, len(places)) for text in distinct], np.intp)[codes]


def _check_size(data: Text, layout: Layout) -> None:
    """Lines are counted only in a file that is large enough to have too many."""
    if len(data) > min(limits.MOST_ROWS * layout.width, limits.MOST_CELLS // layout.width * 2):
        limits.check_shape(data.count(b"\n") - layout.first_line + 1, layout.width)


def _pieces(rows: list[list[str]]) -> list[Piece]:
    return list(np.array(rows, dtype=object).T)


def _parsed_blocks(
    data: Text, layout: Layout, options: ReadOptions, report: Report
) -> Iterator[tuple[float, bytes, Block | None]]:
    """Each block's end and text, and its columns if pandas took it. Threads work ahead."""
    line_length = len(layout.examples[0].text) if layout.examples else 0
    bounds = []
    for ends in block_bounds(data, _offset(data, layout.first_line), line_length):
        report(0)
        bounds.append(ends)
    parser = BlockParser.suiting(layout, options) if len(bounds) > 2 else None
    without_na = _na_remover(layout)

    def parse(index: int) -> tuple[bytes, Block | None]:
        text = without_na(data[slice(*bounds[index])])
        return text, parser.parse(text) if parser and 0 < index < len(bounds) - 1 else None

    with ThreadPoolExecutor(THREADS) as pool:
        ahead: deque[Future[tuple[bytes, Block | None]]] = deque()
        for index, (_, end) in enumerate(bounds):
            waiting = range(index + len(ahead), min(index + THREADS + 1, len(bounds)))
            ahead.extend(pool.submit(parse, later) for later in waiting)
            yield end / len(data), *ahead.popleft().result()


def _offset(data: Text, line: int) -> int:
    offset = 0
    for _ in range(line - 1):
        offset = data.find(b"\n", offset) + 1 or len(data)
    return offset


def _na_remover(layout: Layout) -> Callable[[bytes], bytes]:
    """R quotes every text, so in a file like that a bare NA is a missing cell and no level."""
    separator = layout.splitter.separator[0]
    needlessly_quoted = re.compile(rf'(?<![^{re.escape(separator)}])"[^",;\t\n]+"(?!")')
    if not any(needlessly_quoted.search(row.text) for row in layout.examples):
        return lambda text: text
    bare_na = re.compile(_BARE_NA % ((re.escape(separator).encode(),) * 2))
    return lambda text: (
        bare_na.sub(lambda match: match[1] or b"#N/A", text) if b"NA" in text else text
    )
