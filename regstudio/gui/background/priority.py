"""Pauses background jobs while the GUI thread is busy, or a job that makes the next frame.

Each of Qt's calls releases the GIL, so with a few jobs running, a redraw of 30 ms would otherwise
take ten times as long.
"""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager

from PySide6.QtCore import QAbstractEventDispatcher, QEvent, QObject
from PySide6.QtWidgets import QWidget

from regstudio.feedback.progress import Progress

FRAME_SECONDS = 0.012
"""How long the GUI thread may be busy before every job pauses for it: about one frame."""
SETTLING_SECONDS = 0.0002
"""How long the GUI thread must wait to count as idle. It also stops briefly between events."""
LONGEST_PAUSE_SECONDS = 0.05
TURN_SECONDS = 0.004
"""How long a job runs after the longest pause, so that a busy window cannot stop it altogether."""


class _Spell:
    """The spells of some work that other threads give way to."""

    def __init__(self) -> None:
        self._since = 0.0
        self._over = threading.Event()
        self._over.set()

    def begin(self) -> None:
        if self._over.is_set():
            self._since = time.perf_counter()
            self._over.clear()

    def end(self) -> None:
        self._over.set()

    def has_lasted(self, seconds: float) -> bool:
        """Say whether a spell is under way, and began at least this long ago."""
        return not self._over.is_set() and time.perf_counter() - self._since >= seconds

    def wait_until(self, deadline: float) -> None:
        """Wait for the work to be over, but not past a time."""
        while not self._over.is_set() and (remaining := deadline - time.perf_counter()) > 0:
            self._over.wait(remaining)
            time.sleep(SETTLING_SECONDS)


_window = _Spell()
_urgent_job = _Spell()


def note_work() -> None:
    """Count the GUI thread as busy from now until its event loop next waits."""
    _window.begin()


class GuiPriority(QObject):
    """An observer of the event loop. While it exists, jobs know when the GUI thread is busy.

    GLib's loop, which Qt uses on Linux, says that it is awake only after it has handled its events.
    So the window's input and painting are noted here too, and other work calls `note_work`.
    """

    def __init__(self, window: QWidget) -> None:
        super().__init__()
        QAbstractEventDispatcher.instance().awake.connect(self._mark_busy)
        QAbstractEventDispatcher.instance().aboutToBlock.connect(self._mark_idle)
        window.winId()  # this makes the native window, which all input goes through
        window.windowHandle().installEventFilter(self)
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        note_work()
        return False

    def _mark_busy(self) -> None:
        note_work()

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
    """A `Progress` that pauses its job while more pressing work is being done."""

    def __init__(self) -> None:
        super().__init__()
        self._turn_end = 0.0

    def report(self, label: str, fraction: float | None = None) -> None:
        if _urgent_job.has_lasted(0) or _window.has_lasted(FRAME_SECONDS):
            self.give_way()
        super().report(label, fraction)

    def give_way(self) -> None:
        now = time.perf_counter()
        if self.cancelled or now < self._turn_end:
            return
        deadline = now + LONGEST_PAUSE_SECONDS
        _urgent_job.wait_until(deadline)
        _window.wait_until(deadline)
        if (now := time.perf_counter()) >= deadline:
            self._turn_end = now + TURN_SECONDS
