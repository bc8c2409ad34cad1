"""The order of the groups, which a click on a heading of their table chooses."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QHeaderView

from regstudio.gui.state.results import Results

SORT_ORDERS = {False: Qt.SortOrder.AscendingOrder, True: Qt.SortOrder.DescendingOrder}


class GroupSorter(QObject):
    """Keeps a header's sorting in the project's view, so that it is saved and exports follow it."""

    changed = Signal()
    """Emitted when the user sorts by another column, or the other way."""

    def __init__(self, results: Results, header: QHeaderView) -> None:
        super().__init__(header)
        self._results = results
        self._header = header
        header.setSortIndicator(0, Qt.SortOrder.AscendingOrder)
        header.sortIndicatorChanged.connect(self._sort)

    @property
    def is_falling(self) -> bool:
        """Whether the greatest value comes first."""
        return self._header.sortIndicatorOrder() == Qt.SortOrder.DescendingOrder

    def column_among(self, count: int) -> int:
        """Return the column to sort by, or the first if a table of so many does not have it."""
        column = self._header.sortIndicatorSection()
        return column if 0 <= column < count else 0

    def restore(self) -> None:
        """Take the sorting from the view, without a signal."""
        sorting = self._results.view.sorting
        with QSignalBlocker(self._header):
            self._header.setSortIndicator(sorting.column, SORT_ORDERS[sorting.is_falling])

    def keep(self, **changes: Any) -> None:
        """Change some fields of the view's `GroupSorting`."""
        view = self._results.view
        self._results.view = replace(view, sorting=replace(view.sorting, **changes))

    def _sort(self, column: int) -> None:
        self.keep(column=column, is_falling=self.is_falling)
        self.changed.emit()
