"""Shows the window, and only then loads the numerical libraries and builds the panels."""

import gc
import signal
import sys
from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QEvent, QEventLoop, QTimer, Signal
from PySide6.QtGui import QFileOpenEvent, QIcon
from PySide6.QtWidgets import QApplication

from regstudio.gui.main_window import MainWindow
from regstudio.gui.startup.platforms import main_thread_imports
from regstudio.project.examples import RESOURCES

if TYPE_CHECKING:
    from regstudio.cli.window import Launch

PAINT_TIMEOUT_MILLISECONDS = 500
"""The longest wait for the first paint, which a window that starts minimized never gets."""


class Application(QApplication):
    """The application, which macOS tells of the files that are opened from Finder or the Dock."""

    files_arrived = Signal()
    """Emitted once files that were opened together have all been added to `take_files`."""

    def __init__(self) -> None:
        self._files: list[Path] = []
        super().__init__(sys.argv[:1])

    def event(self, event: QEvent) -> bool:
        if not isinstance(event, QFileOpenEvent) or not event.file():
            return super().event(event)
        if not self._files:
            QTimer.singleShot(0, self, self.files_arrived.emit)  # each file has its own event
        self._files.append(Path(event.file()))
        return True

    def take_files(self) -> list[Path]:
        """Return the files that have arrived since the last call."""
        files = self._files
        self._files = []
        return files


def run(launch: Callable[[], "Launch"]) -> int:
    """Run the application until its window closes, and return the exit status.

    `launch` returns what to open. It is called only after the first paint, because it may load the
    numerical libraries.
    """
    application = Application()
    configure(application)
    signal.signal(signal.SIGINT, lambda *_: application.exit())
    gc.disable()  # nothing that is made from here to the event loop is garbage
    window = MainWindow()
    first_paint = QEventLoop()
    window.show_as_before()
    window.painted.connect(first_paint.quit)
    QTimer.singleShot(PAINT_TIMEOUT_MILLISECONDS, first_paint, first_paint.quit)
    first_paint.exec(QEventLoop.ProcessEventsFlag.ExcludeUserInputEvents)

    from regstudio.gui.startup.process import guarded
    from regstudio.gui.workbench import Workbench

    for module in main_thread_imports(sys.platform):
        import_module(module)
    paths, options, spec = launch()
    with window.appearance.suspended():
        bench = Workbench(window)

    def open_arrivals() -> None:
        if files := application.take_files():
            bench.document.open(files)

    with guarded(bench):
        bench.recovery.offer()
        bench.warm_up()
        if paths:
            application.take_files()  # macOS announces the command line's arguments as files too
            bench.document.open(paths, options, spec, is_first=not spec.model)
        open_arrivals()
        application.files_arrived.connect(open_arrivals)
        return application.exec() if window.isVisible() else 0


def configure(application: QApplication) -> None:
    """Give the application its names, widget style and icon."""
    application.setOrganizationName("regstudio")
    application.setApplicationName("regstudio")
    application.setDesktopFileName("regstudio")
    application.setStyle("Fusion")
    application.setWindowIcon(QIcon(str(RESOURCES / "icons" / "regstudio.svg")))
