"""Starts the window, and sets the process up so that a background thread is safe beside it."""

import gc
import signal
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from PySide6.QtCore import QSize, QTimer
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from regstudio.data.options import ReadOptions
from regstudio.fitting.spec import FitSpec
from regstudio.gui.main_window import MainWindow
from regstudio.project.examples import RESOURCES

PREFERRED_SIZE = QSize(1600, 960)
SWITCH_SECONDS = 0.0005
"""At Python's default of 5 ms, a tight loop in a worker holds the window to 17 frames a second."""
COLLECT_MILLISECONDS = 1000


def run(path: Path | None, options: ReadOptions, spec: FitSpec) -> int:
    application = QApplication(sys.argv[:1])
    configure(application)
    signal.signal(signal.SIGINT, lambda *_: application.exit())
    window = MainWindow()
    size = PREFERRED_SIZE.boundedTo(window.screen().availableSize())
    window.resize(size)
    with guarded(window):
        (window.show if size == PREFERRED_SIZE else window.showMaximized)()
        window.recovery.offer()
        if path:
            window.document.open([path], options, spec)
        return application.exec()


def configure(application: QApplication) -> None:
    application.setOrganizationName("regstudio")
    application.setApplicationName("regstudio")
    application.setStyle("Fusion")
    application.setWindowIcon(QIcon(str(RESOURCES / "icons" / "regstudio.svg")))


@contextmanager
def guarded(window: MainWindow) -> Iterator[None]:
    """An unexpected exception becomes a message. Garbage is collected on the window's thread,
    because a collection in a worker would destroy Qt's objects there, which crashes."""
    hook, interval = sys.excepthook, sys.getswitchinterval()
    sys.excepthook = lambda _kind, error, _trace: window.document.alerts.report(error)
    sys.setswitchinterval(SWITCH_SECONDS)
    gc.disable()
    gc.freeze()  # what exists by now lives to the end, and need not be searched again
    timer = QTimer(interval=COLLECT_MILLISECONDS)
    timer.timeout.connect(_collect)
    timer.start()
    try:
        yield
    finally:
        timer.stop()
        window.hide()
        window.shut_down()
        gc.unfreeze()
        gc.enable()
        sys.excepthook = hook
        sys.setswitchinterval(interval)


def _collect() -> None:
    """The oldest generation that is due, as Python itself would choose."""
    due = [age for age, limit in enumerate(gc.get_threshold()) if gc.get_count()[age] > limit]
    if due:
        gc.collect(due[-1])
