"""Gathering the cells of a table whose layout is known, block by block."""

import os
import re
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from itertools import islice

import numpy as np
import pandas as pd

from regstudio.data import limits
from regstudio.data.options import ReadOptions
from regstudio.data.parsing.inference import Draft
from regstudio.data.parsing.spellings import tidy
from regstudio.data.reading.blocks import Block, BlockParser, Piece, block_bounds
from regstudio.data.reading.body import Body
from regstudio.data.reading.layout import Layout
from regstudio.data.reading.skipped import SkippedLines
from regstudio.data.reading.sources import with_line_feeds

THREADS = min(os.cpu_count() or 1, 4)
BATCH_CELLS = 20_000
"""About how many are read line by line between two chances to cancel."""
_BARE_NA = rb'("[^"]*")|(?<![^%b\n])NA(?![^%b\r\n])'

Report = Callable[[float], None]


def read_pieces(
    data: bytes, layout: Layout, options: ReadOptions, skipped: SkippedLines, report: Report
) -> list[list[Piece]]:
    """The pieces of each column, from top to bottom."""
    _check_size(data, layout)
    body = Body(layout, skipped)
    blocks: list[Sequence[Piece]] = []
    line = layout.first_line
    for done, text, parsed in _parsed_blocks(data, layout, options):
        report(done)
        if parsed:
            blocks += [_pieces(body.resume()), parsed.pieces]
            line += parsed.lines
            continue
        lines = with_line_feeds(text).decode().removesuffix("\n").split("\n")
        rows = layout.splitter.rows(lines, line)
        while not body.ended and (batch := list(islice(rows, BATCH_CELLS // layout.width + 100))):
            blocks.append(_pieces(body.sift(batch)))
            report(done)
        line += len(lines)
        if body.ended:
            break
    blocks = [block for block in (*blocks, _pieces(body.finish())) if block]
    return [[block[index] for block in blocks] for index in range(layout.width)]


def drafts_of(columns: list[list[Piece]], options: ReadOptions) -> Iterator[Draft]:
    """Nameless columns. Their pieces are taken from the list, so that nothing is held twice."""

    def gathered(index: int) -> Draft:
        pieces, columns[index] = columns[index], []
        return _draft(pieces, options)

    with ThreadPoolExecutor(THREADS) as pool:
        yield from pool.map(gathered, range(len(columns)))


def _draft(pieces: Sequence[Piece], options: ReadOptions) -> Draft:
    numbers = np.empty(sum(map(len, pieces)))
    rows, cells = [np.empty(0, np.intp)], [np.empty(0, object)]
    start = 0
    for piece in pieces:
        is_text = piece.dtype == object
        numbers[start : start + len(piece)] = np.nan if is_text else piece
        if is_text:
            rows.append(np.arange(start, start + len(piece)))
            cells.append(piece)
        start += len(piece)
    codes, distinct = pd.factorize(np.concatenate(cells))
    texts = [tidy(text) for text in distinct.tolist()]
    return Draft("", numbers, np.concatenate(rows), codes, texts, also_missing=options.missing)


def _check_size(data: bytes, layout: Layout) -> None:
    """Lines are counted only in a file that is large enough to have too many."""
    if len(data) > min(limits.MOST_ROWS * layout.width, limits.MOST_CELLS // layout.width * 2):
        limits.check_shape(data.count(b"\n") - layout.first_line + 1, layout.width)


def _pieces(rows: list[list[str]]) -> list[Piece]:
    return list(np.array(rows, dtype=object).T)


def _parsed_blocks(
    data: bytes, layout: Layout, options: ReadOptions
) -> Iterator[tuple[float, bytes, Block | None]]:
    """Each block's place and text, and its columns if pandas took it. Threads work ahead."""
    line_length = len(layout.examples[0].text) if layout.examples else 0
    bounds = list(block_bounds(data, _offset(data, layout.first_line), line_length))
    parser = BlockParser.suiting(layout, options) if len(bounds) > 2 else None
    without_na = _na_remover(layout)

    def parse(index: int) -> tuple[bytes, Block | None]:
        text = without_na(data[slice(*bounds[index])])
        return text, parser.parse(text) if parser and 0 < index < len(bounds) - 1 else None

    with ThreadPoolExecutor(THREADS) as pool:
        ahead: deque[Future[tuple[bytes, Block | None]]] = deque()
        for index, (start, _) in enumerate(bounds):
            waiting = range(index + len(ahead), min(index + 2 * THREADS, len(bounds)))
            ahead.extend(pool.submit(parse, later) for later in waiting)
            yield start / len(data), *ahead.popleft().result()


def _offset(data: bytes, line: int) -> int:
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
