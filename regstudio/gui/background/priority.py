"""Lets the window go first. Each of Qt's calls gives up the GIL, so with a few jobs running, a
redraw of 30 ms would take ten times as long."""

import threading
import time

from PySide6.QtCore import QAbstractEventDispatcher, QObject

from regstudio.feedback.progress import Progress

FRAME_SECONDS = 0.012
"""Jobs run beside anything as short as a frame."""
LONGEST_SECONDS = 0.3

_idle = threading.Event()
_idle.set()
_woke = [0.0]


class GuiPriority(QObject):
    """While it exists, jobs know when the window is at work."""

    def __init__(self) -> None:
        super().__init__()
        QAbstractEventDispatcher.instance().awake.connect(self._wake)
        QAbstractEventDispatcher.instance().aboutToBlock.connect(self._rest)

    def _wake(self) -> None:
        if _idle.is_set():
            _woke[0] = time.monotonic()
            _idle.clear()

    def _rest(self) -> None:
        _idle.set()


class YieldingProgress(Progress):
    """A job pauses at its next report while the window is at work."""

    def report(self, label: str, fraction: float | None = None) -> None:
        if (
            not self.cancelled
            and FRAME_SECONDS < (busy := time.monotonic() - _woke[0]) < LONGEST_SECONDS
        ):
            _idle.wait(LONGEST_SECONDS - busy)
        super().report(label, fraction)
