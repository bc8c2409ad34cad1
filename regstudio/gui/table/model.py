"""The Qt model of the project's table."""

from functools import partial

import numpy as np
from PySide6.QtCore import QAbstractTableModel, Qt, Signal
from PySide6.QtGui import QColor, QFont

from regstudio.compute.arrays import Mask
from regstudio.data.selection import among
from regstudio.data.table import Column, Kind, Table
from regstudio.gui.background.worker import Worker
from regstudio.gui.state.context import Context
from regstudio.gui.widgets.basic import elided, tooltip
from regstudio.gui.widgets.cells_view import LEFT, RIGHT, ROOT, Index
from regstudio.project.overview import column_roles, column_summary, left_out
from regstudio.project.row_edits import set_cells

# Looking an enum up costs more than all the rest of `data`.
DISPLAY = Qt.ItemDataRole.DisplayRole
EDIT = Qt.ItemDataRole.EditRole
TIP = Qt.ItemDataRole.ToolTipRole
ALIGNMENT = Qt.ItemDataRole.TextAlignmentRole
FONT = Qt.ItemDataRole.FontRole
FOREGROUND = Qt.ItemDataRole.ForegroundRole
BACKGROUND = Qt.ItemDataRole.BackgroundRole
READ_ONLY = Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsSelectable
EDITABLE = READ_ONLY | Qt.ItemFlag.ItemIsEditable
MAX_ROWS_AT_ONCE = 200_000
"""The most rows on which the fit's row condition is evaluated in the GUI thread."""


class TableModel(QAbstractTableModel):
    """The project's table as Qt's views see it, with a spare last row that takes new data."""

    struck = Signal()
    """The signal that the rows that a condition leaves out of a long table have been found."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.document)
        self._document = context.document
        self._appearance = context.appearance
        self.table = Table(())
        self.roles: dict[str, str] = {}
        self.left_out: Mask = np.zeros(0, bool)
        self._worker = Worker(self, quiet=True)
        self._strikeout_font = QFont()
        self._strikeout_font.setStrikeOut(True)

    def refresh(self) -> None:
        """Take the document's current table, and tell the views how its shape has changed.

        A reset would lose the cursor and the scroll position, so it is the last resort.
        """
        if (project := self._document.project) is None:
            return
        old_rows = len(self.table)
        new_rows = len(project.table)
        if list(self.table.by_name) != list(project.table.by_name):
            begin = self.beginResetModel
            end = self.endResetModel
        elif new_rows > old_rows:
            begin = partial(self.beginInsertRows, ROOT, old_rows + 1, new_rows)
            end = self.endInsertRows
        elif new_rows < old_rows:
            begin = partial(self.beginRemoveRows, ROOT, new_rows + 1, old_rows)
            end = self.endRemoveRows
        else:
            begin = end = lambda: None
        begin()
        self.table = project.table
        self.roles = column_roles(project)
        is_slow = bool(project.spec.where) and new_rows > MAX_ROWS_AT_ONCE
        self.left_out = project.excluded if is_slow else left_out(project)
        end()
        self._worker.abandon()
        if is_slow:
            self._worker.submit(
                lambda _: left_out(project), self._set_left_out, self._document.alerts.report
            )

    def _set_left_out(self, rows: Mask) -> None:
        self.left_out = rows
        self.struck.emit()

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.table) + 1

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.table.columns)

    def flags(self, index: Index) -> Qt.ItemFlag:
        return READ_ONLY if self.table.columns[index.column()].formula else EDITABLE

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> object:
        if orientation == Qt.Orientation.Horizontal:
            column = self.table.columns[section]
            if role == TIP:
                return tooltip(column_summary(column))
            return column.name if role == DISPLAY else None
        if role == DISPLAY:
            return str(section + 1) if section < len(self.table) else "+"
        return None

    def data(self, index: Index, role: int = DISPLAY) -> object:
        row = index.row()
        column = self.table.columns[index.column()]
        if role == ALIGNMENT:
            return LEFT if column.kind is Kind.TEXT else RIGHT
        if row >= len(self.table):
            return "" if role == EDIT else None
        if role == DISPLAY:
            return shown_text(column, row)
        if role == EDIT:
            return column.cell(row)
        if role == TIP and row in column.unreadable:
            return tooltip(f"This is not a {column.kind}, so it counts as missing.")
        return self._style(row, column, role)

    def setData(self, index: Index, value: object, role: int = EDIT) -> bool:
        if str(value) == self.data(index, EDIT):
            return False
        change = partial(set_cells, row=index.row(), column=index.column(), texts=[[str(value)]])
        return self._document.edit_table("Edit a cell", change)

    def _style(self, row: int, column: Column, role: int) -> object:
        """Return a cell's font, foreground or background, or None for the default."""
        theme = self._appearance.theme
        if role == FONT and self.left_out[row]:
            return self._strikeout_font
        if role == FOREGROUND and self.left_out[row]:
            return QColor(theme.faint)
        if role == FOREGROUND and row in column.unreadable:
            return QColor(theme.error)
        if role == BACKGROUND and among(np.array([row]), self._document.selection)[0]:
            return theme.color("path", 0.14)
        if role == BACKGROUND and row in column.unreadable:
            return QColor(theme.warning_tint)
        return None


def shown_text(column: Column, row: int) -> str:
    """Return a cell's text for display, where a long number has fewer digits than in the editor."""
    text = column.cell(row)
    if column.kind is Kind.NUMBER and len(text) > 15 and row not in column.unreadable:
        digits = 7 if column.formula else 13
        return f"{column.values[row]:.{digits}g}"
    return elided(text, 200)
