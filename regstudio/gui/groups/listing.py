"""The groups as small plots and as a table, which stay on the same rows."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QItemSelectionModel, QModelIndex, QObject, Signal

from regstudio.charts.grid_plot import GroupCharts
from regstudio.compute.arrays import Indices
from regstudio.compute.sequences import OnDemand
from regstudio.export.sheets import Rows, Sheet
from regstudio.gui.groups.selection import SharedSelection
from regstudio.gui.groups.thumbnails import Thumbnails, verdict_color
from regstudio.gui.theme import Appearance
from regstudio.gui.widgets.cells_view import CellsView


class GroupListing(QObject):
    """Two views of one list of groups, with one current row and one selection.

    A group is its place in the result, and a row is its place in the list.
    """

    went_to = Signal(int)
    """Emitted with the row that the user has made current."""
    selection_changed = Signal()

    def __init__(self, appearance: Appearance, parent: QObject) -> None:
        super().__init__(parent)
        self._appearance = appearance
        self._levels: Sequence[str] = ()
        self._is_updating = False
        """Whether the views are being changed from here, so that their signals mean nothing."""
        self.order: Indices = np.arange(0)
        """The group in each row."""
        self.selected: tuple[str, ...] = ()
        """The levels of the groups that are selected."""
        self.thumbnails = Thumbnails(appearance)
        self.table = CellsView()
        self.table.setAccessibleName("Results by group")
        self.table.horizontalHeader().setHighlightSections(False)
        self._views = (self.thumbnails, self.table)
        self._selection = SharedSelection(*self._views)
        self._selection.changed.connect(self._note_the_selection)
        for view in self._views:
            view.selectionModel().currentRowChanged.connect(self._note_the_current)

    def show_groups(
        self,
        charts: GroupCharts,
        quantity: int,
        sheet: Sheet,
        order: Indices,
        headings: Sequence[str | float],
    ) -> None:
        """List some groups in an order. The sheet has a row for every group of the result."""
        screening = charts.screening
        self._levels = screening.levels
        self.order = order
        theme = self._appearance.theme
        colors = {
            screening.levels[group]: verdict_color(theme, screening, group)
            for group in order.tolist()
        }
        cells = _reordered(sheet.cells, order, sheet.cells[0])
        shown = _reordered(sheet.shown, order, headings)
        tips = OnDemand(lambda row: sheet.tips[int(order[row])], len(order))
        self._is_updating = True
        self.thumbnails.show_groups(charts, order, quantity)
        self.table.show_sheet(Sheet(cells, shown, tips), colors)
        self._is_updating = False

    def row_of(self, group: int) -> int:
        """Return the row of a group, or −1 if it is not listed."""
        rows = np.flatnonzero(self.order == group)
        return int(rows[0]) if rows.size else -1

    def make_current(self, row: int, scrolls: bool) -> None:
        """Move both views to a row. Unless it `scrolls`, each stays where the user scrolled it."""
        self._is_updating = True
        for view in self._views:
            if view.currentIndex().row() != row:
                view.setAutoScroll(scrolls)
                view.selectionModel().setCurrentIndex(
                    view.model().index(row, 0), QItemSelectionModel.SelectionFlag.NoUpdate
                )
                view.setAutoScroll(True)
        self._is_updating = False

    def select(self, row: int) -> None:
        """Select one row and no others."""
        self._selection.select([row])

    def select_again(self, current_row: int) -> None:
        """Keep several selected groups as far as they are listed, or else select the current."""
        wanted = set(self.selected) if len(self.selected) > 1 else set()
        listed = enumerate(self.order.tolist())
        rows = [row for row, group in listed if self._levels[group] in wanted]
        if not rows and current_row >= 0:
            rows = [current_row]
        self._selection.select(rows)

    def forget_the_selection(self) -> None:
        """Let the next list start with only its current row selected."""
        self.selected = ()

    def _note_the_current(self, index: QModelIndex) -> None:
        if not self._is_updating:
            self.went_to.emit(index.row())

    def _note_the_selection(self) -> None:
        if not self._is_updating:
            groups = sorted(self.order[self._selection.rows])
            self.selected = tuple(self._levels[group] for group in groups)
            self.selection_changed.emit()


def _reordered(rows: Rows, order: Indices, header: Sequence[str | float]) -> Rows:
    """Return a header and some of the rows below the first, each written only when it is read."""
    return OnDemand(lambda at: rows[int(order[at - 1]) + 1] if at else header, len(order) + 1)
