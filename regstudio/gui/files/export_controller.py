"""What leaves the window: exports, and copies to the clipboard."""

from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QLocale, QObject
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from regstudio.export.cells import delimited, parameter_cells, table_cells
from regstudio.export.figure_content import FigureContent, figure_content_of
from regstudio.export.formula import formula_cells
from regstudio.export.phrasing import outcome_text
from regstudio.export.registry import FORMATS, format_for, write
from regstudio.export.source import ExportSource
from regstudio.feedback.progress import Progress
from regstudio.fitting.summary import Summary
from regstudio.gui.dialogs.figure_dialog import FigureDialog
from regstudio.gui.files.file_dialogs import ask_to_save
from regstudio.gui.files.write_queue import WriteQueue
from regstudio.gui.state.context import Context
from regstudio.gui.widgets.cells_view import copy_cells

COPIES = {"markdown": "Markdown", "latex": "LaTeX", "function": "Python Function", "text": "Text"}


class ExportController(QObject):
    def __init__(self, window: QWidget, context: Context, write_queue: WriteQueue) -> None:
        super().__init__(window)
        self._window, self._context, self._write_queue = window, context, write_queue
        self._document, self._results = context.document, context.results
        self._document.figure_requested.connect(self._open_figure_dialog)

    def export(self, *keys: str) -> None:
        """In one of these formats, or in any. A suffix that the user types outranks the filter."""
        if (source_job := self._finished()) is None:
            return
        formats = {FORMATS[key].title: FORMATS[key] for key in keys or FORMATS}

        def chosen(path: Path, kind: str) -> None:
            def job(progress: Progress) -> Summary:
                is_picked = kind in formats and formats[kind].suffix == path.suffix.lower()
                export_format, source = (
                    formats[kind] if is_picked else format_for(path),
                    source_job(progress),
                )
                write(export_format.render(source), path, source.project.origin.sources)
                return source.summary

            self._write_queue.run(
                job, lambda summary: self._confirm(f"Exported to {path}.", summary)
            )

        kinds = {title: export_format.suffix for title, export_format in formats.items()}
        ask_to_save(self._window, "Export", f"{Path(self._document.title).stem}_fit", kinds, chosen)

    def export_figure(self) -> None:
        if source_job := self._finished():
            self._open_figure_dialog(
                lambda progress: figure_content_of(source := source_job(progress), *source.plots[0])
            )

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

            self._write_queue.run(
                job, lambda _: self._document.alerts.remarked.emit(f"Exported to {path}.")
            )

        name = f"{Path(self._document.title).stem}_edited"
        ask_to_save(self._window, "Export the Table", name, {"CSV": ".csv"}, chosen)

    def copy_parameters(self) -> None:
        if source_job := self._finished():
            copy_cells(parameter_cells(summary := source_job(Progress()).summary))
            self._confirm("Copied the parameters; paste them into a spreadsheet.", summary)

    def copy_formula(self) -> None:
        decimal = QLocale.system().decimalPoint()
        message = "Copied the formula with its inputs; paste them at A1."
        self._copy(
            lambda source: delimited(formula_cells(source.summary, decimal), "\t", decimal), message
        )

    def copy_as(self, key: str) -> None:
        self._copy(lambda source: str(FORMATS[key].render(source)), f"Copied as {COPIES[key]}.")

    def _copy(self, render: Callable[[ExportSource], str], message: str) -> None:
        def done(made: tuple[str, Summary]) -> None:
            QGuiApplication.clipboard().setText(made[0])
            self._confirm(message, made[1])

        if source_job := self._finished():
            self._write_queue.run(
                lambda progress: (render(source := source_job(progress)), source.summary), done
            )

    def _open_figure_dialog(self, job: Callable[[Progress], FigureContent]) -> None:
        self._write_queue.run(
            job,
            lambda one: FigureDialog(self._window, self._context, self._write_queue, one).open(),
        )

    def _finished(self) -> Callable[[Progress], ExportSource] | None:
        """Playback jumps to its end, so that what leaves the window is what it shows."""
        if self._results.plotted is None:
            return None
        self._results.playback.go_to(self._results.playback.last)
        return self._results.export_source_job()

    def _confirm(self, message: str, summary: Summary) -> None:
        caveat = f" The fit is unfinished: {outcome_text(summary).lower()}."
        self._document.alerts.remarked.emit(message + caveat * (not summary.converged))
