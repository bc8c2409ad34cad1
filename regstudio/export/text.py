"""The result as a page for the terminal."""

import textwrap
from collections.abc import Sequence

from regstudio.export.outline import outline_of
from regstudio.fitting.summary import Summary

WIDTH = 96


def as_text(summary: Summary) -> str:
    outline = outline_of(summary, digits=2)
    tables = (sheet.texts[title == "Statistics" :] for title, sheet in outline.tables.items())
    sections = [outline.verdict, "\n".join(outline.equations), *map(aligned, tables)]
    return "\n\n".join([*sections, *map(note_text, outline.notes)]) + "\n"


def note_text(message: str) -> str:
    return textwrap.fill(f"Note: {message}", WIDTH)


def aligned(rows: Sequence[Sequence[str]]) -> str:
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "   ".join([row[0].ljust(widths[0]), *map(str.rjust, row[1:], widths[1:])]) for row in rows
    )
