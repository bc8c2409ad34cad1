"""The data table with its tools, and the commands that act on its selection."""

from collections.abc import Callable, Mapping
from functools import partial

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QAction
from PySide6.QtWidgets import QFrame, QMenu, QToolButton

from regstudio.data.table import Kind
from regstudio.feedback.errors import InputError
from regstudio.feedback.wording import counted
from regstudio.gui.state.alerts import Alert
from regstudio.gui.state.context import Context
from regstudio.gui.state.pages import PLOTS
from regstudio.gui.table.forms import ColumnForm
from regstudio.gui.table.missing_font import missing_font_remark
from regstudio.gui.table.view import DataView
from regstudio.gui.widgets.basic import add_choice, column, label, popup_menu, row
from regstudio.project import roles, row_edits
from regstudio.project.column_edits import apply_step
from regstudio.project.dataset import ColumnStep, Dataset
from regstudio.project.kinds import CURVE, DISTRIBUTION, kind_of
from regstudio.project.overview import column_roles

TOOLS = ("exclude", "add_column", "stack", "import")
"""The keys of the actions that get a button above the table."""
CELL_MENU = ("exclude", "include_all", "", "copy", "paste", "", "insert_row", "delete_rows")
"""The keys of the actions in a cell's context menu. An empty key is a separator."""
COLUMN_MENU = (
    "sort_up",
    "sort_down",
    "",
    "rename",
    "formula",
    "delete_column",
    "",
    "add_column",
    "stack",
)
"""The keys of the actions in a header's context menu. An empty key is a separator."""


class DataPanel(QFrame):
    """The grid of cells, under its counts, its buttons and the column form."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._document = context.document
        self._actions: Mapping[str, QAction] = {}
        self.view = DataView(context)
        self.form = ColumnForm(context)
        self.counts = label(role="muted")
        self.counts.setMinimumWidth(1)
        self._tools = row(self.counts, spacing=2)
        self._tools.setStretch(0, 1)
        self._tools.setContentsMargins(10, 1, 6, 0)
        self.setProperty("role", "panel")
        self.setLayout(column(self._tools, self.form, self.view, spacing=0))
        self.view.customContextMenuRequested.connect(self._show_cell_menu)
        self.view.header.customContextMenuRequested.connect(self._show_column_menu)
        self.view.header.menu_wanted.connect(self._show_column_menu)
        self.view.header.sectionDoubleClicked.connect(self.rename)
        self._document.changed.connect(self._show_counts)
        self._document.began.connect(self._check_fonts)
        self.view.struck.connect(self._show_counts)
        self._document.selection_changed.connect(self._show_counts)

    def offer(self, actions: Mapping[str, QAction]) -> None:
        """Take the window's actions, for the buttons and the context menus."""
        self._actions = actions
        for key in TOOLS:
            tool = QToolButton(toolButtonStyle=Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
            tool.setDefaultAction(actions[key])
            self._tools.addWidget(tool)

    def sort(self, descending: bool) -> None:
        """Sort the rows by the current column."""
        name = self.view.current_column.name
        change = partial(row_edits.sort_rows, name=name, descending=descending)
        self._document.edit_table(f"Sort by {name}", change)

    def rename(self) -> None:
        """Ask for a new name for the current column."""
        self._come_into_view()
        self.form.ask_name(self.view.current_column.name)

    def add_column(self) -> None:
        """Ask for the name and the formula of a new column."""
        if self._document.dataset:
            self._come_into_view()
            self.form.ask_formula(self._document.dataset)

    def edit_formula(self) -> None:
        """Open the current column's formula for editing, if it has one."""
        if self._document.dataset and self.view.current_column.formula:
            self._come_into_view()
            self.form.ask_formula(self._document.dataset, self.view.current_column)

    def _come_into_view(self) -> None:
        """Leave a page that has no room for the table, since the form is about to be used."""
        if not self.isVisible():
            self._document.navigation.show(PLOTS)

    def stack(self) -> None:
        """Ask how to stack the selected columns, or explain that two or more are needed."""
        columns = self.view.selected_columns
        if len(columns) > 1:
            self.form.ask_stack(columns)
        else:
            advice = "To stack columns, first select two or more: drag across their headers."
            self._document.alerts.report(InputError(advice))

    def list_roles(self, menu: QMenu) -> None:
        """Add to the menu an item for each role that the current column can take in the model."""
        if (dataset := self._document.dataset) is None:
            return
        current = self.view.current_column
        name = current.name
        role = column_roles(dataset).get(name)
        kind = kind_of(dataset.spec)

        def offer(text: str, change: Callable[[Dataset], Dataset]) -> None:
            add_choice(menu, text, partial(self._document.edit, f"{text}: {name}", change))

        takes_it = current.kind is not Kind.TEXT or kind not in (CURVE, DISTRIBUTION)
        if takes_it and role != "Y":
            offer("Use as Y", partial(roles.with_y, name=name))
        if takes_it and kind is not DISTRIBUTION:
            offer("Use as X", partial(roles.with_x, name=name))
        if kind not in (CURVE, DISTRIBUTION) and role != "Y":
            text = "Remove from X" if role == "X" else "Add to X"
            offer(text, partial(roles.with_x_toggled, name=name))
        if role == "groups":
            offer("Stop Grouping", partial(roles.with_groups, name=None))
        elif role != "Y":
            offer("Group by It", partial(roles.with_groups, name=name))

    def list_kinds(self, menu: QMenu) -> None:
        """Add to the menu an item for each type to which the current column can be converted."""
        if not self._document.dataset:
            return
        current = self.view.current_column
        for kind in Kind:
            convert = partial(
                self._apply_step, "Change a column's type", "convert", current.name, kind
            )
            add_choice(menu, kind.value.capitalize(), convert, kind is current.kind)

    def delete_column(self) -> None:
        """Delete the current column from the table."""
        self._apply_step("Delete a column", "delete", self.view.current_column.name)

    def insert_row(self) -> None:
        """Insert an empty row above the current one."""
        before = max(self.view.currentIndex().row(), 0)
        self._document.edit_table("Insert a row", partial(row_edits.insert_rows, before=before))

    def delete_rows(self) -> None:
        """Delete the selected rows from the table."""
        rows = self._document.selection
        self._document.edit_table("Delete rows", partial(row_edits.delete_rows, rows=rows))

    def include_all(self) -> None:
        """Include again every row that was excluded by hand."""

        def change(dataset: Dataset) -> Dataset:
            excluded = np.flatnonzero(dataset.excluded)
            return row_edits.set_excluded(dataset, excluded, False)

        self._document.edit_table("Include all rows", change)

    def _apply_step(self, action: str, operation: str, *arguments: str) -> None:
        step = ColumnStep(operation, arguments)
        self._document.edit_table(action, partial(apply_step, step=step))

    def _check_fonts(self) -> None:
        dataset = self._document.dataset
        if dataset is None or self._document.alerts.current:  # an offer to restore matters more
            return
        if remark := missing_font_remark(dataset.table, self.view.fontMetrics()):
            self._document.alerts.show(Alert(remark))

    def _show_counts(self) -> None:
        if dataset := self._document.dataset:
            parts = [f"{counted(len(dataset.table), 'row')} × {len(dataset.table.columns):,}"]
            counts = {"excluded": self.view.left_out, "selected": len(self._document.selection)}
            parts += [f"{count:,} {state}" for state, count in counts.items() if count]
            if self.view.outliers:
                parts.append(f"{counted(self.view.outliers, 'outlier')} removed")
            if self._document.is_stale:
                parts = ["Out of date · refreshing…"]
            self.counts.setText(" · ".join(parts))

    def _menu(self, keys: tuple[str, ...], with_roles: bool = False) -> QMenu:
        menu = popup_menu(self)
        if with_roles:
            self.list_roles(menu)
            menu.addSeparator()
        for key in keys:
            if key:
                menu.addAction(self._actions[key])
            else:
                menu.addSeparator()
        return menu

    def _show_cell_menu(self, place: QPoint) -> None:
        self._menu(CELL_MENU).popup(self.view.viewport().mapToGlobal(place))

    def _show_column_menu(self, place: QPoint) -> None:
        section = self.view.header.logicalIndexAt(place)
        if section < 0:
            return
        if not self.view.selectionModel().isColumnSelected(section):
            self.view.selectColumn(section)
        self.view.make_current(section)
        menu = self._menu(COLUMN_MENU, with_roles=True)
        kinds = QMenu("Column Type", menu)
        self.list_kinds(kinds)
        menu.insertMenu(self._actions["formula"], kinds)
        menu.popup(self.view.header.mapToGlobal(place))
