"""The largest tables that are read. Past these, a file is refused before it exhausts memory."""

from regstudio.feedback.errors import InputError

MOST_BYTES = 4_000_000_000
"""The size of the largest file."""
MOST_UNPACKED_BYTES = 1_000_000_000
"""The size of the largest zipped workbook or gzipped file, once it is unpacked."""
MOST_XML_BYTES = 100_000_000
"""The size of the largest XML document that is parsed into a tree."""
MOST_PLATE_BYTES = 10_000_000
"""The size of the largest text that is read as plates."""
MOST_ROWS = 50_000_000  # Qt's table view hangs at about 70 million
MOST_COLUMNS = 20_000
MOST_LINE_LENGTH = 2_000_000
"""The most characters on one line."""
MOST_CELLS = 500_000_000
MOST_SHEET_CELLS = 50_000_000


def check_limit(count: int, limit: int, what: str) -> None:
    """Raise `InputError` if `count` is over `limit`. `what` names the things counted."""
    if count > limit:
        raise InputError(f"It has more than {limit:,} {what}, which is the limit.")


def check_shape(rows: int, columns: int) -> None:
    """Raise `InputError` if a table would have too many rows, columns or cells."""
    check_limit(rows, MOST_ROWS, "rows")
    check_limit(columns, MOST_COLUMNS, "columns")
    check_limit(rows * columns, MOST_CELLS, "cells")
