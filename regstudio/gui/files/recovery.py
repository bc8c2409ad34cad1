"""Autosaves unsaved work, and offers back what a window that crashed has left.

Each window has a file of its own, and a lock on it. A lock that can be taken is a dead window's.
"""

import secrets
import shutil
import time
from contextlib import suppress
from functools import partial
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QStandardPaths, QTimer

from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.gui.background.worker import Worker
from regstudio.gui.state.alerts import Alert, explained
from regstudio.gui.state.context import Context
from regstudio.project.archive import SUFFIX, save

DELAY_MILLISECONDS = 2000
CELLS_PER_MILLISECOND = 1000
"""A large table waits longer, so that the disk is not kept busy."""


def recovery_folder() -> Path:
    place = QStandardPaths.StandardLocation.AppLocalDataLocation
    return Path(QStandardPaths.writableLocation(place)) / "recovery"


class RecoveryCopy:
    """A folder with the copy, and a text file that says what it is of and where that belongs."""

    def __init__(self, folder: Path) -> None:
        self.folder, self.copy, self._label = folder, folder / f"work{SUFFIX}", folder / "label.txt"
        self._lock = QLockFile(f"{folder}.lock")
        self._lock.setStaleLockTime(0)

    def claim(self) -> bool:
        return self._lock.isLocked() or self._lock.tryLock(0)

    def describe(self, title: str, path: Path | None) -> None:
        self._label.write_text(f"{title}\0{path or ''}", "utf-8", "surrogateescape")

    @property
    def description(self) -> tuple[str, Path | None]:
        with suppress(OSError):
            title, _, path = self._label.read_text("utf-8", "surrogateescape").partition("\0")
            return title, Path(path) if path else None
        return "a project", None

    def release(self) -> None:
        self._lock.unlock()

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)
        self.release()


class Recovery(QObject):
    def __init__(self, parent: QObject, context: Context) -> None:
        super().__init__(parent)
        self._document, self._results = context.document, context.results
        self._recovery_copy, self._worker = (
            RecoveryCopy(recovery_folder() / secrets.token_hex(8)),
            Worker(self, quiet=True),
        )
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._autosave)
        self._document.changed.connect(self.follow)

    def follow(self) -> None:
        project = self._document.project
        if project is None or not self._document.is_modified:
            self._timer.stop()
            if self._recovery_copy.folder.exists() or self._worker.progress:
                self._worker.submit(
                    lambda _: self._recovery_copy.discard(), lambda _: None, self._complain
                )
        elif not self._timer.isActive():
            cells = len(project.table) * len(project.table.columns)
            self._timer.start(max(DELAY_MILLISECONDS, cells // CELLS_PER_MILLISECOND))

    def discard(self) -> None:
        self._timer.stop()
        self._worker.shut_down()
        self._recovery_copy.discard()

    def offer(self) -> None:
        """The newest first. What the user neither restores nor discards stays for next time."""
        left = []
        for recovery_copy in map(RecoveryCopy, recovery_folder().glob("*/")):
            if recovery_copy.claim():
                if recovery_copy.copy.is_file():
                    left.append((recovery_copy.copy.stat().st_mtime, recovery_copy))
                    recovery_copy.release()
                else:
                    recovery_copy.discard()
        if left:
            when, recovery_copy = max(left, key=lambda pair: pair[0])
            moment = time.strftime("%Y-%m-%d %H:%M", time.localtime(when))
            message = (
                f"Unsaved work on {recovery_copy.description[0]}, from {moment}, can be restored."
            )
            message += f" More is waiting: {len(left) - 1}." * bool(left[1:])
            buttons = {
                "Restore": partial(self._restore, recovery_copy),
                "Discard": partial(self._drop, recovery_copy),
            }
            self._document.alerts.show(Alert(message, buttons, lasting=True))

    def _restore(self, recovery_copy: RecoveryCopy) -> None:
        def take_over() -> None:
            self.discard()
            self._recovery_copy = recovery_copy
            self._document.alerts.dismiss()
            self.offer()

        if recovery_copy.claim():
            self._document.open_project(recovery_copy.copy, recovery_copy.description[1], take_over)
        else:
            self._document.alerts.show(Alert("Another window has restored that work."))

    def _drop(self, recovery_copy: RecoveryCopy) -> None:
        if recovery_copy.claim():
            recovery_copy.discard()
        self._document.alerts.dismiss()
        self.offer()

    def _autosave(self) -> None:
        recovery_copy, snapshot = (
            self._recovery_copy,
            self._results.cache.snapshot_job(self._results.view),
        )
        description = self._document.title, self._document.path

        def job(progress: Progress) -> None:
            try:
                recovery_copy.folder.parent.mkdir(parents=True, exist_ok=True)
                recovery_copy.claim()
                recovery_copy.folder.mkdir(exist_ok=True, mode=0o700)
                recovery_copy.describe(*description)
            except OSError as error:
                raise InputError(f"{error.strerror}.") from None
            save(snapshot(progress), recovery_copy.copy, progress)

        self._worker.submit(job, lambda _: None, self._complain)

    def _complain(self, error: Exception) -> None:
        self._document.alerts.remarked.emit(f"Autosave failed. {explained(error)}")
