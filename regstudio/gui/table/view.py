"""The grid of cells, whose selection is the plots' selection too."""

import csv
import io
from functools import partial

import numpy as np
from PySide6.QtCore import QItemSelectionModel, QItemSelectionRange, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QAbstractItemDelegate, QTableView, QWidget

from regstudio.compute.arrays import Indices
from regstudio.data.selection import NO_ROWS, union
from regstudio.data.table import Column
from regstudio.export.cells import cell_of
from regstudio.feedback.errors import InputError
from regstudio.gui.state.context import Context
from regstudio.gui.table.header import ColumnHeader, RowHeader
from regstudio.gui.table.model import TableModel
from regstudio.gui.widgets.cells_view import copy_cells
from regstudio.project.row_edits import clear_cells, set_cells

MAX_COLUMNS_MEASURED = 100
MAX_CELLS_COPIED = 1_000_000
EndEdit = QAbstractItemDelegate.EndEditHint


class DataView(QTableView):
    def __init__(self, context: Context) -> None:
        super().__init__(wordWrap=False)
        self._document = context.document
        self._model = TableModel(context)
        self._following = False
        self._tabbed_from = -1, 0
        self.header = ColumnHeader(self._model, context.appearance)
        self.setAccessibleName("Data")
        self.setHorizontalHeader(self.header)
        self.setVerticalHeader(RowHeader(self._model, context.appearance))
        self.setModel(self._model)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        self.selectionModel().selectionChanged.connect(self._share_selection)
        self._document.selection_changed.connect(self._follow_selection)
        self._document.changed.connect(self._refresh)
        self.struck = self._model.struck
        self.struck.connect(self.viewport().update)
        self._document.file_opened.connect(self.scrollToTop)

    @property
    def left_out(self) -> int:
        return int(np.count_nonzero(self._model.left_out))

    @property
    def current_column(self) -> Column:
        assert self._document.project
        columns = self._document.project.table.columns
        return columns[min(max(self.currentIndex().column(), 0), len(columns) - 1)]

    @property
    def selected_columns(self) -> list[Column]:
        return [
            self._model.table.columns[index]
            for index in sorted(
                {n for part in self._ranges() for n in range(part.left(), part.right() + 1)}
            )
        ]

    def make_current(self, column: int, row: int | None = None) -> None:
        """Move the cursor, and leave the selection as it is."""
        index = self._model.index(max(self.rowAt(0), 0) if row is None else row, column)
        self.selectionModel().setCurrentIndex(index, QItemSelectionModel.SelectionFlag.NoUpdate)

    def copy(self) -> None:
        """Whole columns come with their names."""
        columns, rows = self.selected_columns, self._selected_rows()
        if len(columns) * len(rows) > MAX_CELLS_COPIED:
            self._document.alerts.report(
                InputError(f"At most {MAX_CELLS_COPIED:,} cells can be copied.")
            )
        elif columns:
            header = [[column.name for column in columns]] * (
                len(rows) == len(self._model.table) > 1
            )
            copy_cells(
                [*header, *([cell_of(column, row) for column in columns] for row in rows.tolist())]
            )

    def paste(self, text: str) -> None:
        if lines := [line or [""] for line in csv.reader(io.StringIO(text, None), delimiter="\t")]:
            corners = [(part.top(), part.left()) for part in self._ranges()]
            row, column = min(corners, default=(len(self._model.table), 0))
            self._document.edit_table(
                "Paste", partial(set_cells, row=row, column=column, texts=lines)
            )

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in (Qt.Key.Key_Delete, Qt.Key.Key_Backspace):
            if cells := self._selected_cells():
                self._document.edit_table("Clear cells", partial(clear_cells, cells=cells))
        else:
            super().keyPressEvent(event)

    def closeEditor(self, editor: QWidget, hint: EndEdit) -> None:
        """As in a spreadsheet, Enter moves down, to the column where a run of Tabs began."""
        here, (row, first) = self.currentIndex(), self._tabbed_from
        first = first if row == here.row() and first <= here.column() else here.column()
        self._tabbed_from = (here.row() if hint == EndEdit.EditNextItem else -1), first
        super().closeEditor(editor, hint)
        if hint == EndEdit.SubmitModelCache:
            self.setCurrentIndex(
                self._model.index(min(here.row() + 1, len(self._model.table)), first)
            )

    def _refresh(self) -> None:
        before = self._model.table
        self._model.refresh()
        if list(before.by_name) != list(self._model.table.by_name):
            for section in range(min(self._model.columnCount(), MAX_COLUMNS_MEASURED)):
                self.setColumnWidth(section, self.header.natural_width(section))
        self.updateGeometries()
        for part in (self, self.header, self.verticalHeader()):
            part.viewport().update()

    def _ranges(self) -> list[QItemSelectionRange]:
        selection = self.selectionModel().selection()
        return [selection.at(index) for index in range(selection.count())]

    def _selected_cells(self) -> dict[int, Indices]:
        cells: dict[int, list[Indices]] = {}
        for part in self._ranges():
            rows = np.arange(part.top(), min(part.bottom() + 1, len(self._model.table)))
            for index in range(part.left(), part.right() + 1):
                cells.setdefault(index, []).append(rows)
        return {index: _union(parts) for index, parts in cells.items()}

    def _selected_rows(self) -> Indices:
        spans = {(part.top(), part.bottom() + 1) for part in self._ranges()}
        return _union([np.arange(top, min(end, len(self._model.table))) for top, end in spans])

    def _share_selection(self) -> None:
        """Choosing a column by its header is no choice of rows."""
        if not self._following:
            whole = [part for part in self._ranges() if part.height() == self._model.rowCount()]
            by_header = whole and sum(part.width() for part in whole) < self._model.columnCount()
            self._following = True
            self._document.select(NO_ROWS if by_header else self._selected_rows())
            self._following = False

    def _follow_selection(self) -> None:
        rows = self._document.selection
        if not self._following:
            self._following = True
            self.clearSelection()
            if rows.size:
                self.make_current(max(self.columnAt(0), 0), int(rows[0]))
            self._following = False
        self.viewport().update()


def _union(parts: list[Indices]) -> Indices:
    return parts[0] if len(parts) == 1 else union(parts)
