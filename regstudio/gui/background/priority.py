"""Pauses background jobs while the GUI thread is busy, or a job that the user is waiting to see.

Each of Qt's calls releases the GIL, so with a few jobs running, a redraw of 30 ms would otherwise
take ten times as long.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QAbstractEventDispatcher, QObject

from regstudio.feedback.progress import Progress

FRAME_SECONDS = 0.012
"""How long the GUI thread may be busy before jobs pause for it: about one frame."""
LONGEST_SECONDS = 0.3
"""How long other work may last before jobs stop waiting for it."""


class _Busy:
    """A spell of work that other threads give way to, from some time after it begins."""

    def __init__(self, grace_seconds: float) -> None:
        self._grace_seconds = grace_seconds
        self._since = 0.0
        self._over = threading.Event()
        self._over.set()

    def begin(self) -> None:
        if self._over.is_set():
            self._since = time.monotonic()
            self._over.clear()

    def end(self) -> None:
        self._over.set()

    def give_way(self) -> None:
        """Wait for the end of the spell, unless it has only begun or has gone on too long."""
        seconds = time.monotonic() - self._since
        if self._grace_seconds <= seconds < LONGEST_SECONDS:
            self._over.wait(LONGEST_SECONDS - seconds)


_window = _Busy(FRAME_SECONDS)
_urgent_job = _Busy(0.0)


class GuiPriority(QObject):
    """An observer of the event loop. While it exists, jobs know when the GUI thread is busy."""

    def __init__(self) -> None:
        super().__init__()
        QAbstractEventDispatcher.instance().awake.connect(self._mark_busy)
        QAbstractEventDispatcher.instance().aboutToBlock.connect(self._mark_idle)

    def _mark_busy(self) -> None:
        _window.begin()

    def _mark_idle(self) -> None:
        _window.end()


@contextmanager
def urgently() -> Iterator[None]:
    """Make the jobs that are not urgent pause while this context lasts."""
    _urgent_job.begin()
    try:
        yield
    finally:
        _urgent_job.end()


class YieldingProgress(Progress):
    """A `Progress` that pauses its job at each report while more pressing work is being done."""

    def __init__(self, urgent: bool) -> None:
        super().__init__()
        self._urgent = urgent

    def report(self, label: str, fraction: float | None = None) -> None:
        if not (self.cancelled or self._urgent):
            _urgent_job.give_way()
            _window.give_way()
        super().report(label, fraction)
