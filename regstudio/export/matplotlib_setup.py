"""Keeps our matplotlib apart from the user's own, through environment variables."""

import os
import sys

from regstudio.feedback.folders import cache_folder

SKIP_SYSTEM_FONTS = "MPL_IGNORE_SYSTEM_FONTS"
"""The variable that limits matplotlib to the fonts that come with it."""


def isolate_matplotlib() -> None:
    """Have matplotlib load without the user's backend, settings and font cache.

    It also skips its scan of the system's fonts, which takes about ten seconds on Windows and macOS
    and cannot be cancelled. `fonts` looks for one when a text needs it.
    """
    if "matplotlib" in sys.modules:
        return
    os.environ.pop("MATPLOTLIBRC", None)
    os.environ["MPLBACKEND"] = "agg"
    os.environ["MPLCONFIGDIR"] = str(cache_folder(sys.platform, os.environ) / "matplotlib")
    os.environ[SKIP_SYSTEM_FONTS] = "1"
