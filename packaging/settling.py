"""Waits for the real window, for the scripts that take pictures of it."""

from PySide6.QtCore import QEventLoop, QTimer

from regstudio.gui.background.worker import Worker


def settle(bench):
    """Wait until no job has been running for a moment."""
    quiet = 0
    while quiet < 6:
        loop = QEventLoop()
        QTimer.singleShot(60, loop.quit)
        loop.exec()
        is_busy = any(worker.progress for worker in bench.window.findChildren(Worker))
        quiet = 0 if is_busy else quiet + 1
