"""Exports results to files, and copies them to the clipboard."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QWidget

from regstudio.charts.chart import Chart
from regstudio.export.cells import delimited, parameter_cells, table_cells
from regstudio.export.formula import formula_cells
from regstudio.export.phrasing import outcome_text
from regstudio.export.registry import FORMATS, format_for, write
from regstudio.export.source import ExportSource
from regstudio.feedback.progress import Progress
from regstudio.figures.spec import PanelSpec
from regstudio.fitting.result import FitResult
from regstudio.gui.files.file_dialogs import ask_to_save
from regstudio.gui.files.write_queue import WriteQueue
from regstudio.gui.state.alerts import Alert
from regstudio.gui.state.context import Context
from regstudio.gui.state.pages import FIGURES
from regstudio.gui.widgets.cells_view import copy_cells, local_decimal_mark

if TYPE_CHECKING:
    from regstudio.gui.figures.page import FigurePage

COPIES = {
    "methods": "Methods Paragraph",
    "markdown": "Markdown",
    "latex": "LaTeX",
    "function": "Python Function",
    "text": "Text",
}
"""The menu text of each export format that can be copied as text, by key."""
GROUPS = "groups"
"""The key of the format that is offered first, and only, for a fit by groups."""
OF_ALL_TABLES = ("html", "xlsx")
"""The keys of the export formats that cover all of a project's tables."""
KINDS_OF_EXPORT = ((".gif", ".html"), (".xlsx", ".csv", ".json"), (".txt", ".md", ".tex"))
"""The suffixes that stand together in the menu: pictures, numbers and text. Code comes last."""


def formats_by_kind() -> list[dict[str, str]]:
    """Return the title of each export format by its key, in the menu's groups.

    Figures are left out, since they have a page of their own, and so is the table of groups.
    """
    groups: list[dict[str, str]] = [{} for _ in range(len(KINDS_OF_EXPORT) + 1)]
    for key, one in FORMATS.items():
        if not one.is_figure and key != GROUPS:
            places = (n for n, suffixes in enumerate(KINDS_OF_EXPORT) if one.suffix in suffixes)
            groups[next(places, -1)][key] = one.title
    return groups


class ExportController(QObject):
    """The commands that export or copy the current fit, a figure or the table."""

    menu_wanted = Signal()
    """Emitted to have the menu of what can be exported opened."""

    def __init__(self, window: QWidget, context: Context, write_queue: WriteQueue) -> None:
        super().__init__(window)
        self._window = window
        self._context = context
        self._write_queue = write_queue
        self._document = context.document
        self._results = context.results
        self._document.figure_requested.connect(self._open_figure)

    def can_export(self, key: str) -> bool:
        """Say whether there is a fit to export. A report may have those of the other tables."""
        if key == "unknowns":
            return self._results.has_unknowns
        project = self._document.project
        has_others = project is not None and project.at_a_model() is not project
        return self._results.plotted is not None or (has_others and key in OF_ALL_TABLES)

    def export(self, key: str) -> None:
        """Ask for a path, and export the fit in the format with this key.

        If the user types another suffix, that decides the format.
        """
        if not self.can_export(key):
            return
        source_job = self._final_source_job() or self._results.project_source_job()
        wanted = FORMATS[key]
        data_files = self._document.data_files

        def chosen(path: Path) -> None:
            def job(progress: Progress) -> ExportSource:
                export_format = wanted if wanted.suffix == path.suffix.lower() else format_for(path)
                source = source_job(progress)
                write(export_format.render(source), path, data_files)
                return source

            def done(source: ExportSource) -> None:
                self._confirm(f"Exported to {path}.", source.result)
                self._show_remarks(source)

            self._write_queue.run(job, done)

        name = f"{Path(self._document.title).stem}_fit"
        ask_to_save(self._window, "Export", name, {wanted.title: wanted.suffix}, chosen)

    @cached_property
    def figure_page(self) -> "FigurePage":
        """The editor of figures, which is built when it is first asked for."""
        from regstudio.gui.figures.page import FigurePage

        return FigurePage(self._window, self._context, self._write_queue)

    def export_figure(self) -> None:
        """Open a figure of the first pane's plot. On the Figures page, export the one on show."""
        if self._document.navigation.shown == FIGURES:
            self.figure_page.output.export("pdf")
        elif panel := self._results.panel_of_pane(0):
            self._open_figure(panel)

    def export_table(self) -> None:
        """Ask for a path, and write the table with its edits as CSV."""
        dataset = self._document.dataset
        if dataset is None:
            return

        def render(progress: Progress) -> str:
            return delimited(table_cells(dataset.table, progress), ",")

        chosen = partial(self._write_queue.export, render, self._document.data_files)
        name = f"{Path(dataset.title).stem}_edited"
        ask_to_save(self._window, "Export the Table", name, {"CSV": ".csv"}, chosen)

    def copy_parameters(self) -> None:
        """Copy the table of parameters, as cells for a spreadsheet."""
        if plotted := self._results.plotted:
            result = plotted.result
            self._results.run.go_to_the_result()
            copy_cells(parameter_cells(result))
            self._confirm("Copied the parameters; paste them into a spreadsheet.", result)

    def copy_formula(self) -> None:
        """Copy the fitted model as a spreadsheet formula, with the cells that it refers to."""
        decimal = local_decimal_mark()

        def render(source: ExportSource) -> str:
            return delimited(formula_cells(source.result_for_code(), decimal), "\t", decimal)

        self._copy(render, "Copied the formula with its inputs; paste them at A1.")

    def copy_as(self, key: str) -> None:
        """Copy the result as text in the format with this key, which is one of `COPIES`."""
        self._copy(lambda source: str(FORMATS[key].render(source)), f"Copied as {COPIES[key]}.")

    def _copy(self, render: Callable[[ExportSource], str], message: str) -> None:
        source_job = self._final_source_job()
        if source_job is None:
            return

        def job(progress: Progress) -> tuple[str, ExportSource]:
            source = source_job(progress)
            return render(source), source

        def done(rendered: tuple[str, ExportSource]) -> None:
            text, source = rendered
            QGuiApplication.clipboard().setText(text)
            self._confirm(message, source.result)
            self._show_remarks(source)

        self._write_queue.run(job, done)

    def _open_figure(self, wanted: PanelSpec | Chart) -> None:
        self.figure_page.editing.open(wanted)

    def _final_source_job(self) -> Callable[[Progress], ExportSource] | None:
        """Return the job that makes the fit's `ExportSource`, or None if there is no fit.

        Playback jumps to its end, so that the window shows what is exported.
        """
        if self._results.plotted is None:
            return None
        self._results.run.go_to_the_result()
        return self._results.export_source_job()

    def _show_remarks(self, source: ExportSource) -> None:
        if remarks := [*source.failures, *sorted(source.remarks)]:
            self._document.alerts.show(Alert(" ".join(remarks)))

    def _confirm(self, message: str, result: FitResult) -> None:
        if not result.is_finished:
            message += f" The fit is unfinished: {outcome_text(result).lower()}."
        self._document.alerts.remarked.emit(message)
