"""What the File and Edit menus do."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from pathlib import Path

from PySide6.QtCore import QObject, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QFileDialog, QWidget

from regstudio.data.options import Pasted, ReadOptions, Source
from regstudio.data.table import Table
from regstudio.export.cells import delimited, parameter_cells, table_cells
from regstudio.export.phrasing import status_text
from regstudio.export.registry import FORMS, form_for, write
from regstudio.feedback.errors import InputError
from regstudio.fitting.summary import Summary
from regstudio.gui.alerts import Alert
from regstudio.gui.cells_view import copy_cells
from regstudio.gui.context import Context
from regstudio.gui.import_dialog import ImportDialog
from regstudio.gui.recent import last_folder, remember
from regstudio.gui.table.panel import DataPanel
from regstudio.project.fit_edits import with_fitted_columns
from regstudio.project.opening import blank_project
from regstudio.project.project import Project

TABLES = "Tables (*.csv *.tsv *.txt *.dat *.xlsx *.xlsm *.xls *.ods)"
EXPORT_FILTERS = {f"{form.title} (*{form.suffix})": form for form in FORMS.values()}


class Commands(QObject):
    def __init__(self, window: QWidget, context: Context, data: DataPanel) -> None:
        super().__init__(window)
        self.window, self.data = window, data
        self.document, self.results, self.look = context.document, context.results, context.look
        self.playback = context.results.playback
        self._dispensable: Table | None = None
        """The table that was saved, or that the user chose to lose."""
        self.document.import_requested.connect(self._show_import)
        self.document.file_opened.connect(remember)

    def new(self) -> None:
        self.document.show_study("")
        self.document.start("New table", blank_project())
        self.data.view.setFocus()
        self.data.view.setCurrentIndex(self.data.view.model().index(0, 0))

    def open(self) -> None:
        dialog = self._dialog("Open", [TABLES, "All files (*)"])
        dialog.setFileMode(QFileDialog.FileMode.ExistingFiles)
        dialog.filesSelected.connect(lambda names: self.document.open([*map(Path, names)]))
        dialog.open()

    def reload(self) -> None:
        if project := self.document.project:
            self.document.open(project.origin.sources, project.origin.options)

    def import_settings(self) -> None:
        if project := self.document.project:
            self._show_import(project.origin.sources, project.origin.options)

    def export(self) -> None:
        summary, project = self._finished_summary(), self.document.project
        if summary is None or project is None:
            return
        dialog = self._dialog("Export", list(EXPORT_FILTERS))
        dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
        dialog.setDefaultSuffix(FORMS["csv"].suffix)
        dialog.selectFile(f"{Path(project.origin.title).stem}_fit")
        dialog.filterSelected.connect(
            lambda name: dialog.setDefaultSuffix(EXPORT_FILTERS[name].suffix)
        )
        dialog.fileSelected.connect(partial(self._write, summary, project.origin.sources))
        dialog.open()

    def save_table(self) -> None:
        if project := self.document.project:
            dialog = self._dialog("Save the Table", ["CSV (*.csv)"])
            dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
            dialog.setDefaultSuffix("csv")
            dialog.selectFile(f"{Path(project.origin.title).stem}_edited")
            dialog.fileSelected.connect(partial(self._write_table, project))
            dialog.open()

    def may_close(self) -> bool:
        """If typed cells would be lost, the user is asked instead."""
        project = self.document.project
        if not project or not project.typed_in or project.table is self._dispensable:
            return True

        def close_anyway() -> None:
            self._dispensable = project.table
            self.window.close()

        buttons: dict[str, Callable[[], object]] = {
            "Save the table…": self.save_table,
            "Close without saving": close_anyway,
        }
        self.document.alerts.show(Alert("The cells that you edited are not saved.", buttons))
        return False

    def copy(self) -> None:
        """The selected cells when the table has the focus, and otherwise the parameters."""
        (self.data.view.copy if self.data.view.hasFocus() else self.copy_parameters)()

    def copy_parameters(self) -> None:
        if summary := self._finished_summary():
            copy_cells(parameter_cells(summary))
            self._confirm("Copied the parameters; paste them into a spreadsheet.", summary)

    def paste(self) -> None:
        """Into the table when it has the focus and some rows, and otherwise as a new table."""
        project = self.document.project
        if project and len(project.table) and self.data.view.hasFocus():
            self.data.view.paste(QGuiApplication.clipboard().text())
        else:
            self.paste_table()

    def paste_table(self) -> None:
        self.document.open([Pasted(QGuiApplication.clipboard().text())])

    def add_fitted(self) -> None:
        if summary := self._finished_summary():
            change = partial(with_fitted_columns, fit=summary.fit)
            self.document.edit("Add fitted values and residuals", change)

    def about(self) -> None:
        self.document.alerts.show(Alert(f"regstudio {version('regstudio')}, MIT license."))

    def _finished_summary(self) -> Summary | None:
        """Playback jumps to its end, so that what leaves the window is what it shows."""
        if self.results.scene is None:
            return None
        self.playback.go_to(self.playback.last)
        return self.results.scene.summary

    def _dialog(self, title: str, filters: list[str]) -> QFileDialog:
        dialog = QFileDialog(self.window, title, last_folder())
        dialog.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        dialog.setNameFilters(filters)
        return dialog

    def _write(self, summary: Summary, sources: tuple[Source, ...], name: str) -> None:
        try:
            write(form_for(Path(name)).render(summary), Path(name), sources)
        except InputError as error:
            self.document.alerts.report(error)
        else:
            self._confirm(f"Exported to {name}.", summary)

    def _write_table(self, project: Project, name: str) -> None:
        try:
            write(delimited(table_cells(project.table), ","), Path(name), project.origin.sources)
        except InputError as error:
            self.document.alerts.report(error)
        else:
            self._dispensable = project.table
            self.document.alerts.dismiss()
            self.document.alerts.remarked.emit(f"Saved the table to {name}.")

    def _confirm(self, message: str, summary: Summary) -> None:
        caveat = f" The fit is unfinished: {status_text(summary.fit).lower()}."
        self.document.alerts.remarked.emit(message + caveat * (not summary.fit.converged))

    def _show_import(self, sources: tuple[Source, ...], options: ReadOptions) -> None:
        ImportDialog(self.window, self.document, sources, options).open()
