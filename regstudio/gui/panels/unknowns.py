"""The table of the Unknowns tab: a standard curve's samples, their wells and its standards."""

from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QItemSelection, QItemSelectionModel, Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QMenu, QPushButton

from regstudio.data.selection import NO_ROWS
from regstudio.export.sheets import Sheet
from regstudio.export.unknowns import SAMPLES, STANDARDS, WELLS, listing_sheet, listings_of
from regstudio.feedback.wording import counted
from regstudio.fitting.result import FitResult
from regstudio.gui.background.worker import Worker
from regstudio.gui.state.alerts import explained
from regstudio.gui.state.context import Context
from regstudio.gui.widgets.basic import SegmentedButtons, add_choice, button, column, label, row
from regstudio.gui.widgets.cells_view import CellsView
from regstudio.gui.widgets.picker import Picker
from regstudio.project.dataset import Dataset
from regstudio.project.unknowns.columns import NONE, UnknownColumns
from regstudio.project.unknowns.listing import Listing
from regstudio.project.unknowns.tables import (
    Unknowns,
    candidate_columns,
    roles_in,
    unknowns_of,
)

PAGES = {
    SAMPLES: "The mean of each sample, corrected for dilution.",
    WELLS: "Each unknown by itself, with its interval.",
    STANDARDS: "How well the curve gives back each known value.",
}
EXPORTS = {
    "export_unknowns": "The samples as CSV…",
    "export_workbook": "An Excel workbook with all three tables…",
    "samples_to_table": "The samples as a table to fit",
    "wells_to_table": "The wells as a table to fit",
}
"""The text of each entry under Export, by the key of its action."""


class UnknownsTable(QFrame):
    """The three tables of the unknowns. They are read in the background, and only while visible.

    Selecting a line selects the rows of the data behind it.
    """

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._document = context.document
        self._results = context.results
        self._worker = Worker(self)
        self._unknowns: Unknowns | None = None
        self._inputs: tuple[FitResult, UnknownColumns] | None = None
        """What the tables on show, or those that are being read, are made from."""
        self._listing: Listing | None = None
        self._level = 0.95
        self._is_following = False
        self._had_focus = False
        self.pages = SegmentedButtons(PAGES)
        self.sample = Picker("Sample names")
        self.dilution = Picker("Dilutions")
        self.message = label(role="muted", wrap=True)
        self.view = CellsView(verbatim=True)
        self.exclude_button = button("Exclude", self._toggle_exclusion)
        self.sample.setToolTip("The column that names the samples. Wells of one name are averaged.")
        self.dilution.setToolTip("The column of factors, such as 10, that multiply the readings.")
        self.pages.setMinimumWidth(self.fontMetrics().horizontalAdvance(STANDARDS) * 3 + 90)
        choices = (label("Names", "muted"), self.sample, label("Dilution", "muted"), self.dilution)
        buttons = (self.exclude_button, button("Copy", self.view.copy), self._export_button())
        top = row(self.pages, None, *choices, None, *buttons)
        self.setProperty("role", "card")
        self.setLayout(column(top, self.message, self.view, margin=6, spacing=4))
        self._set_up_view()
        self.pages.group.idClicked.connect(self._turn_page)
        self.sample.picked.connect(partial(self._choose, "sample"))
        self.dilution.picked.connect(partial(self._choose, "dilution"))
        self._results.changed.connect(self._refresh)
        self._document.selection_changed.connect(self._follow_selection)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _export_button(self) -> QPushButton:
        opener = QPushButton("Export")
        opener.setAccessibleName("Export the unknowns")
        menu = QMenu(opener)
        for key, text in EXPORTS.items():
            add_choice(menu, text, partial(self._document.action_requested.emit, key))
        opener.setMenu(menu)
        return opener

    def _set_up_view(self) -> None:
        self.view.setAccessibleName("Unknowns")
        self.view.setSelectionMode(CellsView.SelectionMode.ExtendedSelection)
        self.view.setSelectionBehavior(CellsView.SelectionBehavior.SelectRows)
        self.view.selectionModel().selectionChanged.connect(self._select_rows)
        header = self.view.horizontalHeader()
        header.setHighlightSections(False)
        header.setSortIndicatorClearable(True)
        header.setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(self._show_listing)

    def _refresh(self) -> None:
        plotted = self._results.plotted
        dataset = self._document.dataset
        if not (self.isVisible() and plotted and dataset and roles_in(plotted.result)):
            self._worker.abandon()
            self._inputs = None
            # Until the next result comes, the last one stays in its place, grayed out.
            self._gray_out()
            if not (self.isVisible() and self._results.pending):
                self._show(None, self._results.error_message)
            return
        result = plotted.result
        chosen = dataset.saved_fit.unknowns
        if (result, chosen) != self._inputs:
            self._inputs = (result, chosen)
            self._level = result.spec.level
            self._gray_out()
            self._worker.submit(partial(unknowns_of, result, chosen), self._deliver, self._fail)

    def _gray_out(self) -> None:
        """Disable the page. Qt would pass its focus on to the next field, which is the model's."""
        if (focused := self.window().focusWidget()) and self.isAncestorOf(focused):
            self._had_focus = True
            focused.clearFocus()
        self.setEnabled(False)

    def _deliver(self, unknowns: Unknowns) -> None:
        self._offer(unknowns.columns)
        self._show(unknowns, " ".join([_overview(unknowns), *unknowns.remarks]))

    def _fail(self, error: Exception) -> None:
        assert self._inputs
        self._offer(self._inputs[1])
        self._show(None, explained(error))

    def _offer(self, used: UnknownColumns) -> None:
        assert self._inputs
        names = {column.name: column.name for column in candidate_columns(self._inputs[0])}
        for picker, name in ((self.sample, used.sample), (self.dilution, used.dilution)):
            picker.offer({NONE: "none", **names})
            picker.show_value("\0" if name is None else name)  # no entry, for a guess not yet made
        self.setEnabled(True)
        if self._had_focus and self.isVisible():
            self.view.setFocus()
        self._had_focus = False

    def _choose(self, role: str, name: str) -> None:
        def change(dataset: Dataset) -> Dataset:
            chosen = replace(dataset.saved_fit.unknowns, **{role: name})
            return dataset.with_fit(dataset.current, unknowns=chosen)

        self._document.edit(f"Choose the {role} column", change)

    def _show(self, unknowns: Unknowns | None, message: str) -> None:
        self._unknowns = unknowns
        self.message.setText(message)
        self.message.setVisible(bool(message))
        self._show_listing()

    def _turn_page(self) -> None:
        self.view.horizontalHeader().setSortIndicator(-1, Qt.SortOrder.AscendingOrder)
        self._show_listing()
        self.view.scrollToTop()
        self._follow_selection(reveal=True)

    def _show_listing(self) -> None:
        listing = None
        marks = {}
        if self._unknowns:
            listing = listings_of(self._unknowns)[list(PAGES)[self.pages.group.checkedId()]]
            header = self.view.horizontalHeader()
            if 0 <= (place := header.sortIndicatorSection()) < len(listing.table.columns):
                descending = header.sortIndicatorOrder() is Qt.SortOrder.DescendingOrder
                listing = listing.sorted_by(place, descending)
                marks[place] = "▾ " if descending else "▴ "  # Qt's own arrow covers the heading
        self._listing = listing
        self.view.show_sheet(listing_sheet(listing, self._level, marks) if listing else Sheet())
        self._follow_selection()

    def _select_rows(self) -> None:
        if self._listing and not self._is_following:
            lines = self.view.selectionModel().selectedRows()
            members = [self._listing.members[line.row()] for line in lines]
            self._document.select(np.sort(np.concatenate([NO_ROWS, *members])))

    def _follow_selection(self, reveal: bool = False) -> None:
        """Mark the lines whose rows are selected, wherever they were selected."""
        rows = self._document.selection
        dataset = self._document.dataset
        are_excluded = bool(dataset and rows.size and dataset.excluded[rows].all())
        self.exclude_button.setText("Include" if are_excluded else "Exclude")
        lines = self._listing.lines_with(rows) if self._listing and self.isVisible() else []
        self.exclude_button.setEnabled(bool(lines))
        model = self.view.model()
        selection_model = self.view.selectionModel()
        if set(lines) == {line.row() for line in selection_model.selectedRows()} and not reveal:
            return
        selection = QItemSelection()
        for line in lines:
            selection.select(model.index(line, 0), model.index(line, model.columnCount() - 1))
        self._is_following = True
        selection_model.select(selection, QItemSelectionModel.SelectionFlag.ClearAndSelect)
        self._is_following = False
        if lines:
            hint = CellsView.ScrollHint
            place = hint.PositionAtCenter if reveal else hint.EnsureVisible
            self.view.scrollTo(model.index(lines[0], 0), place)

    def _toggle_exclusion(self) -> None:
        self._document.toggle_exclusion(self._document.selection)


def _overview(unknowns: Unknowns) -> str:
    """Count the samples, and the flags that may lie out of sight."""
    samples, standards = (
        int(np.count_nonzero(~listing.table.columns[-1].missing))
        for listing in (unknowns.samples, unknowns.standards)
    )
    text = counted(len(unknowns.samples.table), "sample")
    if samples:
        text += f", {samples:,} flagged"
    if standards:
        text += f". {counted(standards, 'standard')} flagged"
    return f"{text}."
