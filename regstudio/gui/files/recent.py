"""The files that were opened last."""

from pathlib import Path

from PySide6.QtCore import QSettings

from regstudio.project.examples import RESOURCES

MAX_FILES = 5


def recent_files() -> list[Path]:
    """Return the recently opened or saved files, the newest first."""
    stored = QSettings().value("recent", [], list)
    if not isinstance(stored, list):
        return []
    return [Path(name) for name in stored if isinstance(name, str)]


def remember(path: Path) -> None:
    """Put a file first among the recent ones, and start the next file dialog in its folder.

    The program's own resources, such as the examples, are left out.
    """
    if not path.is_relative_to(RESOURCES):
        paths = dict.fromkeys([path, *recent_files()])
        QSettings().setValue("recent", [str(one) for one in paths][:MAX_FILES])
        QSettings().setValue("folder", str(path.parent))
