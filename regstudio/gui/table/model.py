"""The Qt model of the dataset's table."""

from collections.abc import Collection
from functools import partial

import numpy as np
from PySide6.QtCore import QAbstractTableModel, Qt, Signal
from PySide6.QtGui import QColor, QFont

from regstudio.compute.arrays import Mask
from regstudio.compute.quiet import quietly
from regstudio.data.parsing.limits import limit_in
from regstudio.data.selection import NO_ROWS, among
from regstudio.data.table import Column, Kind, Table
from regstudio.feedback.digits import short
from regstudio.feedback.typography import printed
from regstudio.feedback.wording import elided
from regstudio.gui.background.worker import Worker
from regstudio.gui.state.context import Context
from regstudio.gui.widgets.basic import tooltip
from regstudio.gui.widgets.item_views import LEFT, RIGHT, ROOT, Index
from regstudio.project.overview import (
    column_caption,
    column_roles,
    column_summary,
    limits_in_use,
    struck_out,
)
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
MOST_TYPED_DIGITS = 8
"""A fraction with more digits than this was computed, and is rounded for display."""
USUAL_DIGITS = 6
ROWS_JUDGED = 1000


class TableModel(QAbstractTableModel):
    """The dataset's table as Qt's views see it, with a spare last row that takes new data."""

    struck = Signal()
    """The signal that outliers, or the rows that a condition leaves out, have been found."""

    def __init__(self, context: Context) -> None:
        super().__init__(context.document)
        self._document = context.document
        self._appearance = context.appearance
        self.table = Table(())
        self._is_derived = False
        self._is_stale = False
        self.roles: dict[str, str] = {}
        self._limits: dict[str, Collection[int]] = {}
        self._digits: dict[str, int] = {}
        """The significant digits to which each column's long fractions are shown, by its name."""
        self.left_out: Mask = np.zeros(0, bool)
        self.outliers = NO_ROWS
        """The rows that the fit on show has removed as outliers."""
        self._results = context.results
        self._results.changed.connect(self._take_outliers)
        self._worker = Worker(self, quiet=True)
        self._strikeout_font = QFont()
        self._strikeout_font.setStrikeOut(True)

    def refresh(self) -> None:
        """Take the document's current table, and tell the views how its shape has changed.

        A reset would lose the cursor and the scroll position, so it is the last resort.
        """
        if (dataset := self._document.dataset) is None:
            return
        old_rows = len(self.table)
        new_rows = len(dataset.table)
        if list(self.table.by_name) != list(dataset.table.by_name):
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
        self.table = dataset.table
        self._is_derived = dataset.origin.derived is not None
        self._is_stale = self._document.is_stale
        self._digits.clear()
        self.roles = column_roles(dataset)
        self._limits = limits_in_use(dataset)
        is_slow = bool(dataset.spec.where) and new_rows > MAX_ROWS_AT_ONCE
        self.left_out = dataset.excluded if is_slow else struck_out(dataset)
        end()
        self._worker.abandon()
        if is_slow:
            self._worker.submit(
                lambda _: struck_out(dataset), self._set_left_out, self._document.alerts.report
            )

    def _set_left_out(self, rows: Mask) -> None:
        self.left_out = rows
        self.struck.emit()

    def _take_outliers(self) -> None:
        plotted = self._results.plotted
        rows = plotted.result.outliers if plotted else NO_ROWS
        if rows.size or self.outliers.size:
            self.outliers = rows
            self.struck.emit()

    def _is_outlier(self, row: int) -> bool:
        return bool(self.outliers.size and among(np.array([row]), self.outliers)[0])

    def _limits_of(self, column: Column) -> Collection[int]:
        return self._limits.get(column.name, ())

    def caption(self, column: Column) -> str:
        """Return the line under a column's name."""
        return column_caption(column, len(self._limits_of(column)))

    def rowCount(self, parent: Index = ROOT) -> int:
        return len(self.table) + 1

    def columnCount(self, parent: Index = ROOT) -> int:
        return len(self.table.columns)

    def flags(self, index: Index) -> Qt.ItemFlag:
        is_given = not (self._is_derived or self.table.columns[index.column()].formula)
        return EDITABLE if is_given else READ_ONLY

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = DISPLAY) -> object:
        if orientation == Qt.Orientation.Horizontal:
            column = self.table.columns[section]
            if role == TIP:
                return tooltip(column_summary(column, len(self._limits_of(column))))
            return column.name if role == DISPLAY else None
        if role == DISPLAY:
            spare = "" if self._is_derived else "+"
            return str(section + 1) if section < len(self.table) else spare
        return None

    def data(self, index: Index, role: int = DISPLAY) -> object:
        row = index.row()
        column = self.table.columns[index.column()]
        if role == ALIGNMENT:
            return LEFT if column.kind is Kind.TEXT else RIGHT
        if row >= len(self.table):
            return "" if role == EDIT else None
        if role == DISPLAY:
            return self.shown_text(column, row)
        if role == EDIT:
            return column.cell(row)
        if role == TIP and row in self._limits_of(column):
            return tooltip("The fit takes this as a limit.")
        if role == TIP and row in column.unreadable:
            if limit_in(column.unreadable[row], column.unit):
                return tooltip("A limit. It counts as missing unless the fit uses limits.")
            return tooltip(f"This is not a {column.kind}, so it counts as missing.")
        if role == TIP and self._is_outlier(row):
            return tooltip("ROUT removed this row from the fit, as an outlier.")
        if role == TIP:
            text = column.cell(row)
            return tooltip(elided(text, 1000)) if text != self.shown_text(column, row) else None
        return self._style(row, column, role)

    def setData(self, index: Index, value: object, role: int = EDIT) -> bool:
        if str(value) == self.data(index, EDIT):
            return False
        change = partial(set_cells, row=index.row(), column=index.column(), texts=[[str(value)]])
        return self._document.edit_table("Edit a cell", change)

    def shown_text(self, column: Column, row: int) -> str:
        """Return a cell's text, with a long fraction rounded. Its editor has every digit."""
        text = column.cell(row)
        if column.kind is not Kind.NUMBER or row in column.unreadable:
            return elided(text, 200)
        mantissa = text.partition("e")[0]
        if "." in mantissa and len(mantissa.replace(".", "").lstrip("-0")) > MOST_TYPED_DIGITS:
            if column.name not in self._digits:
                self._digits[column.name] = _digits_for(column)
            value = float(column.values[row])
            whole_digits = 0 if "e" in text else len(f"{abs(value):.0f}")
            digits = max(self._digits[column.name], whole_digits + 1)
            text = short(value, digits).replace("−", "-")
        return printed(text)

    def _style(self, row: int, column: Column, role: int) -> object:
        """Return a cell's font, foreground or background, or None for the default."""
        theme = self._appearance.theme
        is_faulty = row in column.unreadable and row not in self._limits_of(column)
        if role == FONT and (self.left_out[row] or self._is_outlier(row)):
            return self._strikeout_font
        if role == FOREGROUND and self._is_outlier(row):
            return theme.color("path")
        if role == FOREGROUND and (self.left_out[row] or self._is_stale):
            return QColor(theme.faint)
        if role == FOREGROUND and is_faulty:
            return QColor(theme.error)
        if role == BACKGROUND and among(np.array([row]), self._document.selection)[0]:
            return theme.color("path", 0.14)
        if role == BACKGROUND and is_faulty:
            return QColor(theme.warning_tint)
        return None


@quietly
def _digits_for(column: Column) -> int:
    """Return the significant digits that tell a column's values apart, judging by its first rows.

    Values that lie close together, such as Julian dates, need more than the usual.
    """
    values = np.unique(column.values[:ROWS_JUDGED])
    values = values[np.isfinite(values)]
    if len(values) < 2:
        return USUAL_DIGITS
    closeness = np.abs(values).max() / (values[-1] - values[0])
    return USUAL_DIGITS + max(0, int(np.log10(np.clip(closeness, 1, 1e9))))
