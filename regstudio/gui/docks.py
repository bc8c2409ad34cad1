"""The panels around the plots. Their sizes, and which are hidden, are remembered."""

from collections.abc import Collection, Mapping

from PySide6.QtCore import QSettings, Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow, QWidget

Area = Qt.DockWidgetArea
AREAS = {
    "Model": Area.LeftDockWidgetArea,
    "Result": Area.RightDockWidgetArea,
    "Data": Area.BottomDockWidgetArea,
}


class Docks:
    def __init__(self, window: QMainWindow, panels: Mapping[str, QWidget]) -> None:
        self._window, self._docks = window, {title: QDockWidget(title, window) for title in AREAS}
        self.presenting = False
        self._wanted: Collection[str] = ()
        window.setCorner(Qt.Corner.BottomLeftCorner, Area.LeftDockWidgetArea)
        window.setCorner(Qt.Corner.BottomRightCorner, Area.RightDockWidgetArea)
        for title, dock in self._docks.items():
            dock.setTitleBarWidget(QWidget())
            dock.setWidget(panels[title])
            window.addDockWidget(AREAS[title], dock)
            dock.hide()

    def is_on(self, title: str) -> bool:
        return not QSettings().value(f"layout/{title}/hidden", False, bool)

    def toggle(self, title: str) -> None:
        QSettings().setValue(f"layout/{title}/hidden", self.is_on(title))
        self.show_only(self._wanted)

    def show_only(self, wanted: Collection[str]) -> None:
        """Of those that the user has not turned off."""
        self.remember()
        self._wanted = wanted
        self._arrange()

    def present(self) -> None:
        """For a projector: the plots take the whole screen, and their text and lines grow."""
        self.remember()
        self.presenting = not self.presenting
        self._window.setWindowState(self._window.windowState() ^ Qt.WindowState.WindowFullScreen)
        self._arrange()

    def remember(self) -> None:
        for title, dock in self._docks.items():
            if dock.isVisible():
                size = dock.height() if title == "Data" else dock.width()
                QSettings().setValue(f"layout/{title}/size", size)

    def reset(self) -> None:
        if self.presenting:
            self.present()
        QSettings().remove("layout")
        self._arrange()

    def _arrange(self) -> None:
        width, height = self._window.width(), self._window.height()
        usual = {
            "Model": max(256, width // 7),
            "Result": max(336, width // 5),
            "Data": height * 23 // 100,
        }
        for title, dock in self._docks.items():
            dock.setVisible(title in self._wanted and self.is_on(title) and not self.presenting)
            size = QSettings().value(f"layout/{title}/size", usual[title], int)
            along = Qt.Orientation.Vertical if title == "Data" else Qt.Orientation.Horizontal
            self._window.resizeDocks(
                [dock], [size if isinstance(size, int) else usual[title]], along
            )
