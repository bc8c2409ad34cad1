"""Finds fonts for the scripts that a figure's own font lacks, such as Chinese and Thai."""

import os
import sys
from functools import cache
from typing import NamedTuple

from matplotlib import font_manager
from matplotlib.figure import Figure
from matplotlib.ft2font import FT2Font, StyleFlags
from matplotlib.text import Text

from regstudio.export.matplotlib_setup import SKIP_SYSTEM_FONTS
from regstudio.feedback.wording import listed

FAMILY = "DejaVu Sans"
"""The font of every figure. It comes with matplotlib, so figures are the same on every system."""
PREFERRED = ("Sans", "YaHei", "Malgun", "Leelawadee", "Nirmala", "PingFang", "Thonburi", "Arial")
"""Parts of the names of fonts that go well with `FAMILY`."""


class _Candidate(NamedTuple):
    """A font file of the system, with those of the wanted characters that it has."""

    path: str
    family: str
    is_regular: bool
    characters: frozenset[str]


def supply_fonts(figure: Figure) -> str:
    """Give a figure's texts the fonts that they need. Return a remark if some have none, or ""."""
    texts = figure.findobj(Text)
    own = font_manager.get_font(font_manager.findfont(FAMILY))
    used = {character for text in texts for character in text.get_text()}
    lacking = frozenset(c for c in used if c.isprintable() and not own.get_char_index(ord(c)))
    if not lacking:
        return ""
    families, missing = _fonts_for(lacking)
    for text in texts:
        text.set_fontfamily([FAMILY, *families])
    boxed = [text.get_text() for text in texts if not missing.isdisjoint(text.get_text())]
    if not boxed:
        return ""
    return (
        f"No font on this computer can show {listed(list(dict.fromkeys(boxed)))}, so the figure "
        "has boxes there. Install a font for that script, such as Noto, or export it as SVG."
    )


def font_folders(platform: str) -> list[str]:
    """Return the folders in which a system keeps its fonts."""
    if platform == "win32":
        windows = os.environ.get("WINDIR", "C:/Windows")
        return [f"{windows}/Fonts", *font_manager.MSUserFontDirectories]
    if platform == "darwin":
        return [*font_manager.OSXFontDirectories]
    return [*font_manager.X11FontDirectories]


@cache
def _fonts_for(wanted: frozenset[str]) -> tuple[list[str], frozenset[str]]:
    """Add few system fonts with these characters. Return their names, and what none of them has."""
    os.environ.pop(SKIP_SYSTEM_FONTS, None)  # or matplotlib would pass over the fonts that we add
    paths = sorted(font_manager.findSystemFonts(font_folders(sys.platform)))
    candidates = [found for path in paths if (found := _candidate(path, wanted))]
    families = []

    def merit(font: _Candidate) -> tuple[int, bool, bool]:
        is_preferred = any(part in font.family for part in PREFERRED)
        return len(font.characters & wanted), font.is_regular, is_preferred

    while useful := [font for font in candidates if font.characters & wanted]:
        best = max(useful, key=merit)
        font_manager.fontManager.addfont(best.path)
        families.append(best.family)
        wanted -= best.characters
    return families, wanted


def _candidate(path: str, wanted: frozenset[str]) -> _Candidate | None:
    try:
        font = FT2Font(path)
    except (OSError, RuntimeError):
        return None
    # A "last resort" font has a box for every character.
    if not font.scalable or "lastresort" in font.family_name.replace(" ", "").lower():
        return None
    characters = frozenset(one for one in wanted if font.get_char_index(ord(one)))
    is_regular = font.style_flags == StyleFlags.NORMAL
    return _Candidate(path, font.family_name, is_regular, characters)
