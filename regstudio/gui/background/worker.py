"""Runs jobs on a background thread, one at a time, where the newest request wins."""

import threading
from collections.abc import Callable
from dataclasses import dataclass
from queue import SimpleQueue
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, Signal

from regstudio.compute.passes import cancel_scope
from regstudio.feedback.progress import CancelledError, Progress
from regstudio.gui.background.priority import YieldingProgress

Result = TypeVar("Result")


@dataclass(frozen=True)
class _Request:
    progress: Progress
    done: Callable[[Any], None]
    failed: Callable[[Exception], None]


class Worker(QObject):
    """A job must not touch a QObject. Its callbacks run on the window's thread, and only if no
    newer job has been submitted. Progress is read, not signaled, so no job can flood the window.

    The thread is Python's, because a QThread's stack on macOS is too small for OpenBLAS.
    """

    busy_changed = Signal()
    _finished = Signal(object)

    def __init__(
        self, parent: QObject, quiet: bool = False, waits_after_cancel: bool = False
    ) -> None:
        """A quiet worker's jobs are not the user's to watch or cancel. With `waits_after_cancel`,
        a cancelled job is still awaited, since it may hold a result or have changed a file.
        """
        super().__init__(parent)
        self.quiet, self._waits_after_cancel = quiet, waits_after_cancel
        self._request: _Request | None = None
        self._jobs: SimpleQueue[tuple[Callable[[Progress], object], Progress] | None] = (
            SimpleQueue()
        )
        self._thread: threading.Thread | None = None
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def progress(self) -> Progress | None:
        """Of the job that is waited for, if there is one."""
        return self._request.progress if self._request else None

    def submit(
        self,
        job: Callable[[Progress], Result],
        done: Callable[[Result], None],
        failed: Callable[[Exception], None],
    ) -> None:
        self.interrupt()
        self._request = _Request(YieldingProgress(), done, failed)
        self._jobs.put((job, self._request.progress))
        if self._thread is None:
            self._thread = threading.Thread(target=self._serve, name="regstudio", daemon=True)
            self._thread.start()
        self.busy_changed.emit()

    def interrupt(self) -> None:
        """Ask the job to stop. It answers with what it has, or fails with `CancelledError`."""
        if self._request:
            self._request.progress.cancel()

    def cancel(self) -> None:
        self.interrupt()
        if self._request and not self._waits_after_cancel:
            self._deliver((self._request.progress, CancelledError()))

    def abandon(self) -> None:
        self.interrupt()
        if self._request:
            self._request = None
            self.busy_changed.emit()

    def shut_down(self) -> None:
        self.abandon()
        if self._thread:
            self._jobs.put(None)
            self._thread.join()
            self._thread = None

    def _serve(self) -> None:
        while order := self._jobs.get():
            job, progress = order
            try:
                outcome = (
                    CancelledError() if progress.cancelled else _run_cancellable(job, progress)
                )
            except Exception as error:
                outcome = error
            self._finished.emit((progress, outcome))
            del order, job, outcome  # an idle thread must not keep a large table alive

    def _deliver(self, reply: tuple[Progress, object]) -> None:
        (progress, outcome), request = reply, self._request
        if request is None or request.progress is not progress:
            return
        self._request = None
        try:
            (request.failed if isinstance(outcome, Exception) else request.done)(outcome)  # type: ignore[arg-type]
        finally:
            self.busy_changed.emit()


def _run_cancellable(job: Callable[[Progress], Result], progress: Progress) -> Result:
    with cancel_scope(progress):
        return job(progress)
