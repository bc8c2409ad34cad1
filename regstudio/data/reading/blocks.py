"""The fast path: pandas splits and parses those blocks of a large file that hold only rows."""

import io
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from regstudio.data.options import ReadOptions
from regstudio.data.parsing.inference import Draft
from regstudio.data.parsing.numbers import FLOAT_DIGITS, is_long_integer, is_plain, parse_numeral
from regstudio.data.parsing.spellings import MISSING
from regstudio.data.reading.fields import SPACES, UNSPLIT
from regstudio.data.reading.layout import Layout
from regstudio.data.reading.stored import Text
from regstudio.data.table import Kind

BLOCK_BYTES = 1 << 21
"""The usual size of a block that is given to pandas."""
EDGE_BYTES = 1 << 13
"""The size of the first and last blocks, which are always read line by line."""
FEWEST_BLOCK_LINES = 500
"""The fewest lines in a block, which makes the blocks of a wide table larger."""
EXAMPLE_CELLS = 1000
"""About how many cells are examined to choose the columns that pandas parses as numbers."""
_QUOTED = re.compile(rb'"[^"]*"')
_COMMENT_SIGNS = ("#", "//", "%", "!")

Piece = NDArray[Any]
"""Part of a column: floats, or objects that are each a text."""


@dataclass(frozen=True)
class Block:
    """The cells that pandas read from one block, as one piece for each column."""

    pieces: list[Piece]
    lines: int
    """The number of lines of the file that the block covers."""


def block_bounds(data: Text, start: int, line_length: int) -> Iterator[tuple[int, int]]:
    """Yield the byte ranges of blocks of whole rows. The first and the last are short."""
    size = edge = max(EDGE_BYTES, 3 * line_length)
    while start < len(data):
        is_last = len(data) - start <= 2 * edge
        target = len(data) if is_last else min(start + size, len(data) - edge)
        end = _row_end(data, start, target)
        yield start, end
        start = end
        # pandas has a cost for each column of each block, so wide tables need larger blocks.
        size = max(BLOCK_BYTES, FEWEST_BLOCK_LINES * line_length)


def _row_end(data: Text, start: int, target: int) -> int:
    """The first line end from `target` that is outside quotation marks, if one is near."""
    first = end = data.find(b"\n", target) + 1 or len(data)
    quotes = data.count(b'"', start, end) if data.find(b'"', start, end) >= 0 else 0
    while quotes % 2 and end < min(len(data), first + EDGE_BYTES):
        start = end
        end = data.find(b"\n", start) + 1 or len(data)
        quotes += data.count(b'"', start, end)
    return first if quotes % 2 else end


@dataclass(frozen=True)
class BlockParser:
    """Reads blocks with pandas, and declines any that needs the line-by-line reader."""

    layout: Layout
    mark: str
    """The decimal mark."""
    plain: frozenset[int]
    """The columns that begin as bare numbers with that decimal mark, and are left to pandas."""
    missing: list[str]
    """The spellings of a missing cell that pandas is told of.

    They are the likely ones only, since each costs time. Others come back as text.
    """

    @classmethod
    def suiting(cls, layout: Layout, options: ReadOptions) -> "BlockParser":
        """Choose the decimal mark and the plain columns from the layout's example rows."""
        examples = layout.examples[: max(3, EXAMPLE_CELLS // layout.width)]
        cells = zip(*(row.cells for row in examples), strict=False)
        drafts = [Draft.of("", column) for column in cells]
        numeric = {index: draft for index, draft in enumerate(drafts) if draft.kind is Kind.NUMBER}
        marks = {draft.numerals.evident_mark for draft in numeric.values()} - {None}
        mark = options.decimal or ("," if marks == {","} else ".")
        is_mark_in_doubt = not options.decimal and (
            len(marks) > 1 or (not marks and layout.splitter.separator == ";")
        )
        plain = (
            index
            for index, draft in numeric.items()
            if _are_plain(draft.present, mark)
            and not (is_mark_in_doubt and draft.numerals.ambiguous.any())
        )
        seen = MISSING.intersection(cell for row in layout.examples for cell in row.cells)
        return cls(layout, mark, frozenset(plain), sorted({"", "NA", "NaN", "nan", *seen}))

    def parse(self, block: bytes) -> Block | None:
        """Read a block, or return None if any line may be something other than a full row."""
        separator = self.layout.splitter.separator
        if len(separator.encode()) > 1 or separator == self.mark:
            return None
        try:
            frame = self._frame(block)
        except ValueError:
            return None
        if frame.shape[1] != self.layout.width:
            return None
        pieces = [_piece(column) for _, column in frame.items()]
        usable = [piece for piece in pieces if piece is not None]
        if len(usable) < len(pieces) or not self._is_regular(block, usable):
            return None
        # A quoted cell may hold line ends, so that there are more lines than rows.
        lines = block.count(b"\n") if b'"' in block else len(frame)
        return Block(usable, lines)

    def _frame(self, block: bytes) -> pd.DataFrame:
        separator = self.layout.splitter.separator
        width = self.layout.width
        by_column: dict[Any, list[str]] = dict.fromkeys(self.plain, self.missing)
        return pd.read_csv(
            io.BytesIO(block),
            sep={SPACES: r"\s+", UNSPLIT: "\x1f"}.get(separator, separator),
            header=None,
            decimal=self.mark,
            dtype={index: object for index in range(width) if index not in self.plain},
            keep_default_na=False,
            na_values=self.missing if len(by_column) == width else by_column,  # a list is faster
            skip_blank_lines=False,
            skipinitialspace=separator != SPACES and b'"' in block,
            low_memory=False,
        )

    def _is_regular(self, block: bytes, pieces: Sequence[Piece]) -> bool:
        """Whether the block shows no sign of a comment, a header, a blank line or a short row."""
        texts = {index: piece for index, piece in enumerate(pieces) if piece.dtype == object}
        if self.plain and self.plain.issubset(texts):
            return False
        header = self.layout.header.rows
        if 0 in texts:
            firsts = set(texts[0].tolist())
            if any(text.startswith(_COMMENT_SIGNS) for text in firsts):
                return False
            if any(row.cells[0] in firsts for row in header):
                return False
        blank = _is_blank(pieces[-1])
        if not blank.any():
            return True
        for piece in pieces[:-1]:
            blank &= _is_blank(piece)
        return not blank.any() and self._has_full_rows(block, len(blank))

    def _has_full_rows(self, block: bytes, rows: int) -> bool:
        """Whether the block has all the cells of its rows. pandas pads a short row in silence."""
        bare = _QUOTED.sub(b"q", block) if b'"' in block else block
        if self.layout.splitter.by_whitespace:
            return len(bare.split()) == rows * self.layout.width
        return bare.count(self.layout.splitter.separator.encode()) == rows * (self.layout.width - 1)


def _are_plain(texts: Sequence[str], mark: str) -> bool:
    numerals = [text for text in texts if parse_numeral(text).is_number]
    if any(map(is_long_integer, numerals)):
        return False  # they may be codes, which a float would round
    return bool(numerals) and all(is_plain(text, mark) for text in numerals)


def _piece(column: "pd.Series[Any]") -> Piece | None:
    if column.dtype.kind in "iuf":
        values = column.to_numpy(dtype=np.float64)
        may_be_codes = column.dtype.kind != "f" and np.abs(values).max() >= 10.0**FLOAT_DIGITS
        return None if may_be_codes else values
    texts = column.to_numpy(dtype=object, na_value="")
    # pandas makes booleans of True and False, and Python integers of very long ones.
    return texts if pd.api.types.infer_dtype(texts) == "string" else None


def _is_blank(piece: Piece) -> NDArray[np.bool_]:
    blank: NDArray[np.bool_] = piece == "" if piece.dtype == object else np.isnan(piece)
    return blank
