"""The commands that bring more data into the open project, or rerun it on new data."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from regstudio.gui.files.file_dialogs import ask_for_a_folder, ask_to_open
from regstudio.gui.files.second_file import FILTERS, SecondFile
from regstudio.gui.state.alerts import Alert, Ways
from regstudio.gui.state.document import Document
from regstudio.project.history import History
from regstudio.project.template import rerun_summary


class MoreData(QObject):
    """Asks for the files, and offers to keep the project whose place a file has just taken."""

    def __init__(self, window: QWidget, document: Document, second_file: SecondFile) -> None:
        super().__init__(window)
        self._window = window
        self._document = document
        self._opener = document.opener
        self._second_file = second_file
        document.table_replaced.connect(self._offer_to_keep)

    def add(self) -> None:
        """Ask for files, and add them to the project as a table."""
        ask_to_open(self._window, FILTERS, self._opener.add, "Add a Table")

    def append(self) -> None:
        """Ask for files, and put their rows under those of the current table."""
        ask_to_open(self._window, FILTERS, self._opener.append, "Append to This Table")

    def replace(self) -> None:
        """Ask for files, and put their rows in the place of the current table's."""
        ask_to_open(self._window, FILTERS, self._opener.replace, "Replace This Table's Data")

    def rerun_on_files(self) -> None:
        """Ask for files, and make a new project of the open one with them as its data."""
        ask_to_open(self._window, FILTERS, self._opener.rerun, "Rerun on New Files")

    def rerun_on_a_folder(self) -> None:
        """Ask for a folder, and make a new project of the open one with its files as the data."""
        ask_for_a_folder(self._window, "Rerun on a Folder", self._opener.rerun)

    def _offer_to_keep(self, history: History, path: Path | None, ways: Ways) -> None:
        """Offer the `ways` in which the data that were just opened could join the last project."""
        earlier = history.project
        project = self._document.project
        if not (earlier and project and ways):
            return

        def go_back(then: Callable[[], object]) -> None:
            self._document.resume(history, path)
            then()

        buttons: dict[str, Callable[[], object]] = {
            text: partial(go_back, way) for text, way in ways.items()
        }
        if offer := self._second_file.offer_to_test(history, path):
            message = offer.message
            buttons |= offer.buttons
        elif project.datasets[1:] and project.source(earlier.dataset.id):
            message = rerun_summary(project)
        else:
            message = f"{project.titles[0]} has taken the place of {earlier.titles[0]}."
        self._document.alerts.show(Alert(message, buttons))
