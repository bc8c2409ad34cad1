"""Pauses background jobs while the GUI thread is busy, or a job that makes the next frame.

Each of Qt's calls releases the GIL, so with a few jobs running, a redraw of 30 ms would otherwise
take ten times as long.
"""

import sys
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import count

from PySide6.QtCore import QAbstractEventDispatcher, QElapsedTimer, QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QWidget

from regstudio.feedback.progress import Progress

FRAME_SECONDS = 0.012
"""How long the GUI thread may be busy before every job pauses for it: about one frame."""
IDLE_MILLISECONDS = 1
"""How long the GUI thread must have nothing to do to count as idle, under GLib's loop."""
LATE_MILLISECONDS = 2
"""How late a timer may come for no reason but the system's scheduling."""
LONGEST_PAUSE_SECONDS = 0.05
TURN_SECONDS = 0.004
"""How long a job runs after the longest pause, so that a busy window cannot stop it altogether."""
SLOWEST_FRAME_SECONDS = 0.1
CALLS_BETWEEN_CHECKS = 50


class _Spell:
    """The spells of some work that other threads give way to."""

    def __init__(self) -> None:
        self._since = 0.0
        self._earlier_seconds = 0.0
        self._over = threading.Event()
        self._over.set()

    def begin(self) -> None:
        if self._over.is_set():
            self._since = time.perf_counter()
            self._over.clear()

    def end(self) -> None:
        self._earlier_seconds = self.seconds
        self._over.set()

    @property
    def seconds(self) -> float:
        """The time that all the spells have taken so far."""
        current = 0.0 if self._over.is_set() else time.perf_counter() - self._since
        return self._earlier_seconds + current

    def has_lasted(self, seconds: float) -> bool:
        """Say whether a spell is under way, and began at least this long ago."""
        return not self._over.is_set() and time.perf_counter() - self._since >= seconds

    def wait_until(self, deadline: float) -> None:
        """Wait for the work to be over, but not past a time."""
        if not self._over.is_set():
            self._over.wait(deadline - time.perf_counter())


_window = _Spell()
_urgent_job = _Spell()


def note_work() -> None:
    """Count the GUI thread as busy from now until its event loop next waits."""
    _window.begin()


class FrameBudget:
    """A limit on the frames of an animation, so that a slow window leaves jobs half of the time."""

    def __init__(self) -> None:
        self._last_frame = 0.0
        self._busy_before = 0.0

    def take_frame(self) -> bool:
        """Say whether the window has been idle for long enough since the last frame to draw one."""
        now = time.perf_counter()
        elapsed = now - self._last_frame
        if 2 * (_window.seconds - self._busy_before) > elapsed and elapsed < SLOWEST_FRAME_SECONDS:
            return False
        self._last_frame = now
        self._busy_before = _window.seconds
        return True


class GuiPriority(QObject):
    """An observer of the event loop. While it exists, jobs know when the GUI thread is busy.

    GLib's loop, which Qt uses on Linux, handles its events after saying that it is about to block,
    and before saying that it is awake. There, work begins with the window's input or painting or
    with `note_work`, and is over once a short timer has come on time.
    """

    def __init__(self, window: QWidget) -> None:
        super().__init__()
        self._timer = QTimer(self, singleShot=True, timerType=Qt.TimerType.PreciseTimer)
        self._clock = QElapsedTimer()
        dispatcher = QAbstractEventDispatcher.instance()
        if dispatcher.inherits("QEventDispatcherGlib"):
            window.winId()  # this makes the native window, which all input goes through
            window.windowHandle().installEventFilter(self)
            window.installEventFilter(self)
            dispatcher.aboutToBlock.connect(self._start_timer)
            self._timer.timeout.connect(self._check_timer)
        else:
            dispatcher.awake.connect(self._mark_busy)
            dispatcher.aboutToBlock.connect(self._mark_idle)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        note_work()
        return False

    def _mark_busy(self) -> None:
        note_work()

    def _mark_idle(self) -> None:
        _window.end()

    def _start_timer(self) -> None:
        if _window.has_lasted(0) and not self._timer.isActive():
            self._clock.start()
            self._timer.start(IDLE_MILLISECONDS)

    def _check_timer(self) -> None:
        if not self._clock.hasExpired(IDLE_MILLISECONDS + LATE_MILLISECONDS):
            _window.end()


@contextmanager
def urgently() -> Iterator[None]:
    """Make the jobs that are not urgent pause while this context lasts."""
    _urgent_job.begin()
    try:
        yield
    finally:
        _urgent_job.end()


@contextmanager
def giving_way(progress: Progress) -> Iterator[None]:
    """Make a job give way even inside a library, which never reports, as when that is imported."""
    calls = count()

    def on_call(*_: object) -> None:
        if next(calls) % CALLS_BETWEEN_CHECKS == 0:
            progress.give_way()

    previous = sys.gettrace()
    sys.settrace(on_call)
    try:
        yield
    finally:
        sys.settrace(previous)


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
