"""Saves the project, and asks before unsaved work is left behind."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Qt, Signal
from PySide6.QtWidgets import QMessageBox, QWidget

from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import Progress
from regstudio.gui.files.file_dialogs import ask_to_save
from regstudio.gui.files.recent import remember
from regstudio.gui.files.write_queue import WriteQueue
from regstudio.gui.state.context import Context
from regstudio.project.archive import SUFFIX, is_project, save

Proceed = Callable[[], object]
Choice = QMessageBox.StandardButton


class SaveController(QObject):
    """The commands that save the project, and the prompt about unsaved work."""

    saved = Signal()
    """Emitted after the project has been written to its file."""

    def __init__(self, window: QWidget, context: Context, write_queue: WriteQueue) -> None:
        super().__init__(window)
        self._window = window
        self._write_queue = write_queue
        self._document = context.document
        self._results = context.results
        self._prompt: QMessageBox | None = None
        self._document.before_leaving = self.before_leaving

    def save(self, then: Proceed = lambda: None) -> None:
        """Save the project, asking for a path if it has none, and call `then` on success."""
        if path := self._document.path:
            self._write(then, path)
        else:
            self.save_as(then)

    def save_as(self, then: Proceed = lambda: None) -> None:
        """Ask for a path, save the project there, and call `then` on success."""
        name = Path(self._document.title).stem
        kinds = {"regstudio project": SUFFIX}
        ask_to_save(
            self._window, "Save the Project", name, kinds, lambda path, _: self._write(then, path)
        )

    def before_leaving(self, proceed: Proceed) -> None:
        """Call `proceed` once the work is on disk, or the user has chosen not to save it."""
        if self._prompt:
            self._prompt.reject()
        if not self._document.is_modified:
            proceed()
            return
        box = QMessageBox(self._window)
        self._prompt = box
        box.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        box.setWindowTitle("Unsaved work")
        box.setTextFormat(Qt.TextFormat.PlainText)
        box.setText(f"Save your work on {self._document.title}?")
        box.setInformativeText("A project file keeps the data, your edits and every fit.")
        box.setStandardButtons(Choice.Save | Choice.Discard | Choice.Cancel)
        box.button(Choice.Discard).setText("Don't Save")
        box.setDefaultButton(Choice.Save)
        box.finished.connect(partial(self._follow_choice, proceed))
        box.open()

    def _follow_choice(self, proceed: Proceed, choice: int) -> None:
        self._prompt = None
        if choice == Choice.Save.value:
            # Check again after saving, since the project may have been edited meanwhile.
            self.save(partial(self.before_leaving, proceed))
        elif choice == Choice.Discard.value:
            proceed()

    def _write(self, then: Proceed, path: Path) -> None:
        if not is_project(path):
            path = path.with_name(path.name + SUFFIX)
            if path.exists():  # the dialog asked about another name
                self._document.alerts.report(InputError(f"{path.name} exists. Choose it by name."))
                return
        project = self._document.project
        openings_before = self._document.openings
        snapshot_job = self._results.cache.snapshot_job(self._results.view)

        def job(progress: Progress) -> None:
            save(snapshot_job(progress), path, progress)

        def done(_: None) -> None:
            # Another project may have been opened while this one was being written.
            if self._document.openings == openings_before:
                self._document.path = path
                self._document.saved = project
            remember(path)
            self._document.alerts.remarked.emit(f"Saved {path}.")
            self.saved.emit()
            then()

        self._write_queue.run(job, done)
