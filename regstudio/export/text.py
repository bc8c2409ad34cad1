"""The result as a page for the terminal."""

import textwrap
from collections.abc import Sequence

from regstudio.export.outline import outline_of
from regstudio.fitting.result import FitResult

WIDTH = 96
"""The width at which notes are wrapped, in characters."""


def as_text(result: FitResult) -> str:
    """Write the result as plain text."""
    outline = outline_of(result, digits=2)
    sections = [outline.verdict, "\n".join(outline.equations)]
    for title, sheet in outline.tables.items():
        # The statistics are labels and values, which need no header.
        rows = sheet.texts[1:] if title == "Statistics" else sheet.texts
        sections.append(aligned(rows))
    return "\n\n".join([*sections, *map(note_text, outline.notes)]) + "\n"


def note_text(message: str) -> str:
    """Format a note's message as a wrapped paragraph."""
    return textwrap.fill(f"Note: {message}", WIDTH)


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """Lay out rows as columns of text, the first aligned left and the others right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = []
    for row in rows:
        cells = [row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]
        lines.append("   ".join(cells))
    return "\n".join(lines)
