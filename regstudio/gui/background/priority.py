"""Pauses background jobs while the GUI thread is busy.

Each of Qt's calls releases the GIL, so with a few jobs running, a redraw of 30 ms would otherwise
take ten times as long.
"""

import threading
import time

from PySide6.QtCore import QAbstractEventDispatcher, QObject

from regstudio.feedback.progress import Progress

FRAME_SECONDS = 0.012
"""How long the GUI thread may be busy before jobs pause for it: about one frame."""
LONGEST_SECONDS = 0.3
"""How long the GUI thread may be busy before jobs stop waiting for it."""

_idle = threading.Event()
"""The event that is set while the GUI thread's event loop is waiting."""
_idle.set()
_busy_since = [0.0]
"""The monotonic time at which the event loop last woke, in a list so that it can be set."""


class GuiPriority(QObject):
    """An observer of the event loop. While it exists, jobs know when the GUI thread is busy."""

    def __init__(self) -> None:
        super().__init__()
        QAbstractEventDispatcher.instance().awake.connect(self._mark_busy)
        QAbstractEventDispatcher.instance().aboutToBlock.connect(self._mark_idle)

    def _mark_busy(self) -> None:
        if _idle.is_set():
            _busy_since[0] = time.monotonic()
            _idle.clear()

    def _mark_idle(self) -> None:
        _idle.set()


class YieldingProgress(Progress):
    """A `Progress` that pauses its job at each report while the GUI thread is busy."""

    def report(self, label: str, fraction: float | None = None) -> None:
        busy_seconds = time.monotonic() - _busy_since[0]
        if not self.cancelled and FRAME_SECONDS < busy_seconds < LONGEST_SECONDS:
            _idle.wait(LONGEST_SECONDS - busy_seconds)
        super().report(label, fraction)
