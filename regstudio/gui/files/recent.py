"""The files that were opened last."""

from pathlib import Path

from PySide6.QtCore import QSettings

from regstudio.project.examples import RESOURCES

MAX_FILES = 5


def recent_files() -> list[Path]:
    stored = QSettings().value("recent", [], list)
    return (
        [Path(name) for name in stored if isinstance(name, str)] if isinstance(stored, list) else []
    )


def remember(path: Path) -> None:
    if not path.is_relative_to(RESOURCES):
        paths = dict.fromkeys([path, *recent_files()])
        QSettings().setValue("recent", [str(one) for one in paths][:MAX_FILES])
        QSettings().setValue("folder", str(path.parent))
