"""Autosaves unsaved work, and offers to restore what a window that crashed has left.

Each window has a copy of its own, and holds a lock on it. If a copy's lock can be taken, its window
is no longer running.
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
"""The shortest delay between an edit and its autosave."""
CELLS_PER_MILLISECOND = 1000
"""The table's cells for each millisecond of delay, so a large one does not keep the disk busy."""


def recovery_folder() -> Path:
    """Return the folder that holds the recovery copies of all windows."""
    place = QStandardPaths.StandardLocation.AppLocalDataLocation
    return Path(QStandardPaths.writableLocation(place)) / "recovery"


class RecoveryCopy:
    """One window's folder, with its autosaved project and a file with its title and path."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self.copy = folder / f"work{SUFFIX}"
        self._label = folder / "label.txt"
        self._lock = QLockFile(f"{folder}.lock")
        # With 0, a lock never goes stale by age, but only when its process has ended.
        self._lock.setStaleLockTime(0)

    def claim(self) -> bool:
        """Take the copy's lock, and return False if another window holds it."""
        return self._lock.isLocked() or self._lock.tryLock(0)

    def describe(self, title: str, path: Path | None) -> None:
        """Record the title of the work, and the path of its project file if it has one."""
        self._label.write_text(f"{title}\0{path or ''}", "utf-8", "surrogateescape")

    @property
    def description(self) -> tuple[str, Path | None]:
        """The title and the path that `describe` recorded, or a placeholder if they are lost."""
        with suppress(OSError):
            title, _, path = self._label.read_text("utf-8", "surrogateescape").partition("\0")
            return title, Path(path) if path else None
        return "a project", None

    def release(self) -> None:
        """Give up the lock, and leave the copy on disk."""
        self._lock.unlock()

    def discard(self) -> None:
        """Delete the copy and give up its lock."""
        shutil.rmtree(self.folder, ignore_errors=True)
        self.release()


class Recovery(QObject):
    """The autosave of this window's work, and the offer to restore that of crashed windows."""

    def __init__(self, parent: QObject, context: Context) -> None:
        super().__init__(parent)
        self._document = context.document
        self._results = context.results
        self._recovery_copy = RecoveryCopy(recovery_folder() / secrets.token_hex(8))
        self._worker = Worker(self, quiet=True)
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self._autosave)
        self._document.changed.connect(self.follow)

    def follow(self) -> None:
        """Schedule an autosave if there is unsaved work, and otherwise delete the copy."""
        project = self._document.project
        if project is None or not self._document.is_modified:
            self._timer.stop()
            if self._recovery_copy.folder.exists() or self._worker.progress:
                self._worker.submit(
                    lambda _: self._recovery_copy.discard(), lambda _: None, self._report_failure
                )
        elif not self._timer.isActive():
            cells = len(project.table) * len(project.table.columns)
            self._timer.start(max(DELAY_MILLISECONDS, cells // CELLS_PER_MILLISECOND))

    def discard(self) -> None:
        """Stop any autosave that is due or under way, and delete this window's copy."""
        self._timer.stop()
        self._worker.shut_down()
        self._recovery_copy.discard()

    def offer(self) -> None:
        """Offer to restore the newest copy that a crashed window has left, if there is one.

        What the user neither restores nor discards stays for the next launch.
        """
        abandoned = []
        for recovery_copy in map(RecoveryCopy, recovery_folder().glob("*/")):
            if not recovery_copy.claim():
                continue
            if recovery_copy.copy.is_file():
                abandoned.append((recovery_copy.copy.stat().st_mtime, recovery_copy))
                recovery_copy.release()
            else:
                recovery_copy.discard()
        if not abandoned:
            return

        saved_at, newest = max(abandoned, key=lambda pair: pair[0])
        moment = time.strftime("%Y-%m-%d %H:%M", time.localtime(saved_at))
        title, _ = newest.description
        message = f"Unsaved work on {title}, from {moment}, can be restored."
        if len(abandoned) > 1:
            message += f" More is waiting: {len(abandoned) - 1}."
        buttons = {
            "Restore": partial(self._restore, newest),
            "Discard": partial(self._drop, newest),
        }
        self._document.alerts.show(Alert(message, buttons, lasting=True))

    def _restore(self, recovery_copy: RecoveryCopy) -> None:
        def take_over() -> None:
            self.discard()
            self._recovery_copy = recovery_copy
            self._document.alerts.dismiss()
            self.offer()

        if recovery_copy.claim():
            _, path = recovery_copy.description
            self._document.open_project(recovery_copy.copy, path, take_over)
        else:
            self._document.alerts.show(Alert("Another window has restored that work."))

    def _drop(self, recovery_copy: RecoveryCopy) -> None:
        if recovery_copy.claim():
            recovery_copy.discard()
        self._document.alerts.dismiss()
        self.offer()

    def _autosave(self) -> None:
        recovery_copy = self._recovery_copy
        snapshot_job = self._results.cache.snapshot_job(self._results.view)
        title = self._document.title
        path = self._document.path

        def job(progress: Progress) -> None:
            try:
                recovery_copy.folder.parent.mkdir(parents=True, exist_ok=True)
                recovery_copy.claim()
                recovery_copy.folder.mkdir(exist_ok=True, mode=0o700)
                recovery_copy.describe(title, path)
            except OSError as error:
                raise InputError(f"{error.strerror}.") from None
            save(snapshot_job(progress), recovery_copy.copy, progress)

        self._worker.submit(job, lambda _: None, self._report_failure)

    def _report_failure(self, error: Exception) -> None:
        self._document.alerts.remarked.emit(f"Autosave failed. {explained(error)}")
