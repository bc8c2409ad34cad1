"""Where each system has a program keep its log and its caches. It needs no Qt."""

import os
from collections.abc import Mapping
from pathlib import Path


def cache_folder(platform: str, environment: Mapping[str, str]) -> Path:
    """Return regstudio's folder for files that may be deleted at any time. It may not exist."""
    home = Path(os.path.expanduser("~"))  # noqa: PTH111 (Path.home raises an error if there is none)
    if platform == "win32":
        caches = environment.get("LOCALAPPDATA") or home / "AppData" / "Local"
        return Path(caches, "regstudio", "cache")
    if platform == "darwin":
        return home / "Library" / "Caches" / "regstudio"
    return Path(environment.get("XDG_CACHE_HOME") or home / ".cache", "regstudio")
