"""Runs jobs on a background thread, one at a time, where the newest request wins."""

import threading
from collections.abc import Callable
from contextlib import nullcontext
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from regstudio.compute.passes import cancel_scope
from regstudio.feedback.progress import CancelledError, Progress
from regstudio.gui.background.priority import YieldingProgress, note_work, urgently

Result = TypeVar("Result")
_QueuedJob = tuple[Callable[[Progress], object], Progress]


@dataclass(frozen=True)
class _Request:
    """The callbacks of the job that is awaited. Its `progress` identifies the job."""

    progress: Progress
    done: Callable[[Any], None]
    failed: Callable[[Exception], None]


class Worker(QObject):
    """A background thread that runs one job at a time and reports only on the newest.

    A job must not touch a QObject. Its callbacks run on the GUI thread, and only if no newer job
    has been submitted. Progress is polled, not signaled, so no job can flood the event loop.

    The thread is Python's, because a QThread's stack on macOS is too small for OpenBLAS.
    """

    busy_changed = Signal()
    """Emitted when a job is submitted, delivered or abandoned."""
    _finished = Signal(object)

    def __init__(
        self,
        parent: QObject,
        quiet: bool = False,
        waits_after_cancel: bool = False,
        urgent: bool = False,
    ) -> None:
        """Create an idle worker, whose thread starts with the first job.

        The user can neither watch nor cancel the jobs of a `quiet` worker. With
        `waits_after_cancel`, a canceled job is still awaited, since it may hold a result or have
        changed a file. Other jobs pause for those of an `urgent` worker, which make the next frame.
        """
        super().__init__(parent)
        self.quiet = quiet
        self._waits_after_cancel = waits_after_cancel
        self._urgent = urgent
        self._request: _Request | None = None
        self._jobs: SimpleQueue[_QueuedJob | None] = SimpleQueue()  # None ends the thread
        self._thread: threading.Thread | None = None
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def progress(self) -> Progress | None:
        """The progress of the job that is awaited, or None if there is no such job."""
        return self._request.progress if self._request else None

    def submit(
        self,
        job: Callable[[Progress], Result],
        done: Callable[[Result], None],
        failed: Callable[[Exception], None],
    ) -> Progress:
        """Run a job in place of the current one, then call `done` or `failed` on the GUI thread.

        The job's progress is returned, for polling.
        """
        note_work()
        self.interrupt()
        progress = Progress() if self._urgent else YieldingProgress()
        self._request = _Request(progress, done, failed)
        self._jobs.put((job, progress))
        if self._thread is None:
            self._thread = threading.Thread(target=self._serve, name="regstudio", daemon=True)
            self._thread.start()
        self.busy_changed.emit()
        return progress

    def interrupt(self) -> None:
        """Ask the job to stop. It returns what it has, or fails with `CancelledError`."""
        if self._request:
            self._request.progress.cancel()

    def cancel(self) -> None:
        """Ask the job to stop, and fail it at once unless this worker waits after a cancel."""
        self.interrupt()
        if self._request and not self._waits_after_cancel:
            self._deliver((self._request.progress, CancelledError()))

    def abandon(self) -> None:
        """Ask the job to stop, and call neither of its callbacks."""
        self.interrupt()
        if self._request:
            self._request = None
            self.busy_changed.emit()

    def shut_down(self) -> None:
        """Abandon the job and wait for the thread to end."""
        self.abandon()
        if self._thread:
            self._jobs.put(None)
            self._thread.join()
            self._thread = None

    def _serve(self) -> None:
        while queued := self._jobs.get():
            job, progress = queued
            outcome: object
            try:
                outcome = self._run(job, progress)
            except Exception as error:
                outcome = error
            self._finished.emit((progress, outcome))
            del queued, job, outcome  # an idle thread must not keep a large table alive

    def _run(self, job: Callable[[Progress], Result], progress: Progress) -> Result:
        if progress.cancelled:
            raise CancelledError
        with cancel_scope(progress), urgently() if self._urgent else nullcontext():
            return job(progress)

    def _deliver(self, reply: tuple[Progress, object]) -> None:
        """Pass a job's outcome to its callback, unless the job was replaced or abandoned."""
        note_work()
        progress, outcome = reply
        request = self._request
        if request is None or request.progress is not progress:
            return
        self._request = None
        try:
            if isinstance(outcome, Exception):
                request.failed(outcome)
            else:
                request.done(outcome)
        finally:
            self.busy_changed.emit()
