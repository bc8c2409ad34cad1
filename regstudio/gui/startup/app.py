"""Shows the window, and only then loads the numerical libraries and builds the panels."""

import gc
import signal
import sys
from collections.abc import Callable
from typing import TYPE_CHECKING

from PySide6.QtCore import QEventLoop, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from regstudio.gui.main_window import MainWindow
from regstudio.project.examples import RESOURCES

if TYPE_CHECKING:
    from regstudio.cli.window import Launch

PAINT_TIMEOUT_MILLISECONDS = 500
"""The longest wait for the first paint, which a window that starts minimized never gets."""


def run(launch: Callable[[], "Launch"]) -> int:
    """Run the application until its window closes, and return the exit status.

    `launch` returns what to open. It is called only after the first paint, because it may load the
    numerical libraries.
    """
    application = QApplication(sys.argv[:1])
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

    path, options, spec = launch()
    bench = Workbench(window)
    with guarded(bench):
        bench.recovery.offer()
        bench.warm_up()
        if path:
            bench.document.open([path], options, spec)
        return application.exec() if window.isVisible() else 0


def configure(application: QApplication) -> None:
    """Give the application its names, widget style and icon."""
    application.setOrganizationName("regstudio")
    application.setApplicationName("regstudio")
    application.setDesktopFileName("regstudio")
    application.setStyle("Fusion")
    application.setWindowIcon(QIcon(str(RESOURCES / "icons" / "regstudio.svg")))
