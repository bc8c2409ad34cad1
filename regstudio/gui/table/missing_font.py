"""Notices a table whose names the window can show only as boxes."""

import unicodedata

from PySide6.QtGui import QFontMetrics

from regstudio.data.table import Table

MAX_CHECKED = 100
"""The most columns that are checked, and the most levels of each."""


def missing_font_remark(table: Table, metrics: QFontMetrics) -> str:
    """Return a message if no font has a character of some column's name or levels, or else ""."""
    for number, column in enumerate(table.columns[:MAX_CHECKED], start=1):
        characters = set(column.name).union(column.unit, *column.levels[:MAX_CHECKED])
        for one in sorted(characters):
            if one.isalpha() and not one.isascii() and not metrics.inFontUcs4(ord(one)):
                script = unicodedata.name(one, "unknown").split()[0].title().replace("Cjk", "CJK")
                return (
                    f"Column {number} has text that shows as boxes, because this computer has no "
                    f"font for its script ({script}). The data is intact. Install such a font, "
                    "for example from Noto, and start regstudio again."
                )
    return ""
