"""Taking lines from a text, and enough of them to find the table in."""

import re

from regstudio.data.limits import MOST_LINE_LENGTH, check_limit
from regstudio.data.options import ReadOptions
from regstudio.data.reading.fields import Row, Splitter
from regstudio.data.reading.patterns import EMPTY
from regstudio.data.reading.runs import RowRun, TextSample, best_sample
from regstudio.data.reading.stored import Text

SAMPLE_LINES = 400
"""The number of lines in the first sample of a file."""
SAMPLE_BYTES = 200_000
"""The size at which the first sample is cut short, once it has `FEWEST_SAMPLE_LINES`."""
FEWEST_SAMPLE_LINES = 30
MOST_SETTINGS = 1000
"""The most rows in a run that may be a preamble of settings."""
SAMPLE_GROWTH = (1, 8, 64)
"""The factors by which the sample grows, in turn, until it reaches the data."""
_DECLARED_SEPARATOR = re.compile(r'"?sep=(.)"?[,;\t]*', re.IGNORECASE)


def line_offset(data: Text, line: int) -> int:
    """The position of the first byte of a line, which is counted from 1."""
    offset = 0
    for _ in range(line - 1):
        if offset == len(data):
            break
        offset = data.find(b"\n", offset) + 1 or len(data)
    return offset


def first_lines(data: Text, count: int, most_bytes: int | None = None, start: int = 0) -> list[str]:
    """Decode `count` lines from the position `start`, or fewer if they run past `most_bytes`."""
    lines: list[str] = []
    most_bytes = most_bytes and start + most_bytes
    while start < len(data) and len(lines) < count:
        if most_bytes and start > most_bytes and len(lines) >= FEWEST_SAMPLE_LINES:
            break
        end = data.find(b"\n", start) + 1 or len(data)
        lines.append(data[start:end].decode().rstrip("\r\n"))
        start = end
    return lines


def rows_at(data: Text, splitter: Splitter, line: int, count: int) -> list[Row]:
    """The rows in `count` lines, from the line with the given number on."""
    return list(splitter.rows(first_lines(data, count, start=line_offset(data, line)), line))


def sample_of(data: Text, options: ReadOptions, top: int = 1) -> TextSample:
    """Split enough of the file, from line `top` on, to reach past any preamble."""
    separator = options.separator_character
    if declared := _DECLARED_SEPARATOR.fullmatch("".join(first_lines(data, 1))):
        separator = separator or declared[1]
        top = max(top, 2)
    start = line_offset(data, top)
    for growth in SAMPLE_GROWTH:
        count = growth * SAMPLE_LINES
        lines = first_lines(data, count, growth * SAMPLE_BYTES, start)
        check_limit(max(map(len, lines), default=0), MOST_LINE_LENGTH, "characters on one line")
        sample = best_sample(lines, separator, top)
        if sample.runs and _has_enough_rows(sample.main_run(), len(lines)):
            break
        reach = start + sum(map(len, lines)) + 2 * len(lines)
        if reach >= len(data) and len(lines) < count:
            break
    return sample


def _has_enough_rows(run: RowRun, lines: int) -> bool:
    is_wide = len(run.letters.strip(EMPTY)) > 3
    could_be_preamble = run.is_settings and not is_wide and len(run.indices) <= MOST_SETTINGS
    return not could_be_preamble and len(run.indices) >= min(lines // 4, 5)
