"""What leaves the window: exports, and copies to the clipboard."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QLocale, QObject
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from regstudio.export.cells import delimited, parameter_cells, table_cells
from regstudio.export.formula import formula_cells
from regstudio.export.phrasing import outcome_text
from regstudio.export.registry import FORMS, form_for, write
from regstudio.export.scenery import Scenery, scenery_of
from regstudio.export.subject import Subject
from regstudio.feedback.progress import Progress
from regstudio.fitting.summary import Summary
from regstudio.gui.cells_view import copy_cells
from regstudio.gui.context import Context
from regstudio.gui.errands import Errands
from regstudio.gui.figure_dialog import FigureDialog
from regstudio.gui.file_dialogs import ask_to_save

COPIES = {"markdown": "Markdown", "latex": "LaTeX", "function": "Python Function", "text": "Text"}


class Publisher(QObject):
    def __init__(self, window: QWidget, context: Context, errands: Errands) -> None:
        super().__init__(window)
        self._window, self._context, self._errands = window, context, errands
        self._document, self._results = context.document, context.results
        self._document.figure_requested.connect(self._dress)

    def export(self, *keys: str) -> None:
        """In one of these forms, or in any. A suffix that the user types outranks the filter."""
        if (subject := self._finished()) is None:
            return
        forms = {FORMS[key].title: FORMS[key] for key in keys or FORMS}

        def chosen(path: Path, kind: str) -> None:
            def job(progress: Progress) -> Summary:
                is_picked = kind in forms and forms[kind].suffix == path.suffix.lower()
                form, of = forms[kind] if is_picked else form_for(path), subject(progress)
                write(form.render(of), path, of.project.origin.sources)
                return of.summary

            self._errands.run(job, lambda summary: self._confirm(f"Exported to {path}.", summary))

        kinds = {title: form.suffix for title, form in forms.items()}
        ask_to_save(self._window, "Export", f"{Path(self._document.title).stem}_fit", kinds, chosen)

    def export_figure(self) -> None:
        if subject := self._finished():
            self._dress(lambda progress: scenery_of(of := subject(progress), *of.plots[0]))

    def export_table(self) -> None:
        if (project := self._document.project) is None:
            return

        def chosen(path: Path, _: str) -> None:
            def job(progress: Progress) -> None:
                write(
                    delimited(table_cells(project.table, progress), ","),
                    path,
                    project.origin.sources,
                )

            self._errands.run(
                job, lambda _: self._document.alerts.remarked.emit(f"Exported to {path}.")
            )

        name = f"{Path(self._document.title).stem}_edited"
        ask_to_save(self._window, "Export the Table", name, {"CSV": ".csv"}, chosen)

    def copy_parameters(self) -> None:
        if subject := self._finished():
            copy_cells(parameter_cells(summary := subject(Progress()).summary))
            self._confirm("Copied the parameters; paste them into a spreadsheet.", summary)

    def copy_formula(self) -> None:
        decimal = QLocale.system().decimalPoint()
        message = "Copied the formula with its inputs; paste them at A1."
        self._copy(lambda of: delimited(formula_cells(of.summary, decimal), "\t", decimal), message)

    def copy_as(self, key: str) -> None:
        self._copy(lambda of: str(FORMS[key].render(of)), f"Copied as {COPIES[key]}.")

    def _copy(self, render: Callable[[Subject], str], message: str) -> None:
        def done(made: tuple[str, Summary]) -> None:
            QGuiApplication.clipboard().setText(made[0])
            self._confirm(message, made[1])

        if subject := self._finished():
            self._errands.run(lambda progress: (render(of := subject(progress)), of.summary), done)

    def _dress(self, job: Callable[[Progress], Scenery]) -> None:
        self._errands.run(
            job, lambda one: FigureDialog(self._window, self._context, self._errands, one).open()
        )

    def _finished(self) -> Callable[[Progress], Subject] | None:
        """Playback jumps to its end, so that what leaves the window is what it shows."""
        if self._results.scene is None:
            return None
        self._results.playback.go_to(self._results.playback.last)
        return self._results.subject_job()

    def _confirm(self, message: str, summary: Summary) -> None:
        caveat = f" The fit is unfinished: {outcome_text(summary).lower()}."
        self._document.alerts.remarked.emit(message + caveat * (not summary.converged))
