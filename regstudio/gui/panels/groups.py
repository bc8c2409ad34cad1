"""The controls that choose the groups and what they share, and the table of their results."""

from functools import partial

from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QCheckBox, QFrame, QGridLayout, QWidget

from regstudio.export.phrasing import difference_text
from regstudio.export.sheets import Sheet, groups_sheet
from regstudio.gui.state.context import Context
from regstudio.gui.widgets.basic import (
    Picker,
    button,
    clear,
    column,
    elided,
    form,
    frame,
    label,
    menu_text,
    row,
    tooltip,
)
from regstudio.gui.widgets.cells_view import CellsView
from regstudio.project.fit_edits import parameters_of

MAX_TICKS = 20
"""The most parameters that get a checkbox, apart from those that are already shared."""
SHARING = "One value for all groups, with a test of whether it differs between them."
MAX_SWATCHES = 1000


class GroupPicker(QWidget):
    """A picker of the grouping column, with a checkbox for each parameter that can be shared."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._document = context.document
        self._results = context.results
        self.by = Picker("Groups")
        self.ticks = dict[str, QCheckBox]()
        self._grid = QGridLayout()
        self.by.setToolTip("Fit the model to each level of a column.")
        self._grid.setSpacing(2)
        sharing = column(label("Shared by the groups", "muted"), self._grid, spacing=2)
        self._sharing = frame("panel", sharing)
        self.setLayout(column(form({"Groups": self.by}), self._sharing, spacing=4))
        self.by.picked.connect(self._choose)
        self._results.changed.connect(self._refresh)

    def _refresh(self) -> None:
        if (project := self._document.project) is None:
            return
        spec = project.spec
        plotted = self._results.plotted
        columns = {name: f"by {name}" for name in [*project.table.by_name, spec.by] if name}
        self.by.offer({"": "none", **columns}, spec.by or "")
        self._sharing.setVisible(spec.by is not None)
        names = list(self.ticks)
        if plotted:
            names = plotted.fit.frame.ungrouped.coefficient_names
        elif self._results.error_message:
            names = parameters_of(spec, project.table)
        names = list(dict.fromkeys([*names[:MAX_TICKS], *spec.shared]))
        if not spec.by:
            names = []
        if names != list(self.ticks):
            self._make_checkboxes(names)
        for name, tick in self.ticks.items():
            tick.setChecked(name in spec.shared)

    def _make_checkboxes(self, names: list[str]) -> None:
        clear(self._grid)
        self.ticks = {name: QCheckBox(menu_text(elided(name, 13))) for name in names}
        for place, (name, tick) in enumerate(self.ticks.items()):
            tick.setAccessibleName(f"Share {name}")
            tick.setToolTip(tooltip(f"Share {name}. {SHARING}"))
            tick.clicked.connect(partial(self._share, name))
            self._grid.addWidget(tick, *divmod(place, 2))

    def _choose(self, name: str) -> None:
        self._document.set_options("Change the groups", by=name or None)

    def _share(self, name: str) -> None:
        shared = tuple(one for one, tick in self.ticks.items() if tick.isChecked())
        verb = "Share" if name in shared else "Unshare"
        self._document.set_options(f"{verb} {name}", shared=shared)


class GroupTable(QFrame):
    """A table with a row of results for each group. Clicking a row focuses on that group."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._results = context.results
        self._appearance = context.appearance
        self.view = CellsView()
        self.message = label(role="muted")
        self.message.setMinimumWidth(1)
        top = row(self.message, button("Copy", self.view.copy))
        top.setStretch(0, 1)
        top.setContentsMargins(10, 2, 6, 0)
        self.setProperty("role", "panel")
        self.setLayout(column(top, self.view, spacing=0))
        self.view.setAccessibleName("Results by group")
        self.view.clicked.connect(self._focus)
        self._results.changed.connect(self._refresh)
        self._appearance.changed.connect(self._refresh)

    def _refresh(self) -> None:
        plotted = self._results.plotted
        if plotted and self._results.showing_trial:
            return
        # Until the next result comes, the last one stays in its place, grayed out.
        self.setEnabled(plotted is not None)
        if self._results.pending:
            return
        result = plotted.result if plotted else None
        message = ""
        drawn: dict[str, int] = {}
        if result:
            tests = result.differences.items()
            message = "  ·  ".join(difference_text(*one, result.spec.level) for one in tests)
            levels = (group.level for group in result.groups if group.rows or result.whole)
            drawn = dict(zip(levels, range(MAX_SWATCHES), strict=False))
        within = plotted.fit.frame.within if plotted else None
        if within:
            message = (
                f"The loss plots and predictions are of {within.label}. Click a row for another."
            )
        self.message.setText(message)
        colors = {level: self._appearance.theme.color(code) for level, code in drawn.items()}
        self.view.show_sheet(groups_sheet(result) if result else Sheet(), colors)

    def _focus(self, index: QModelIndex) -> None:
        cells = self.view.sheet.cells[index.row() + 1]  # the sheet's first row is its header
        self._results.focus(str(cells[0]))
