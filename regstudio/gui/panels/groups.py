"""The controls that choose the groups and what they share."""

from functools import partial

from PySide6.QtWidgets import QCheckBox, QGridLayout, QWidget

from regstudio.data.table import Kind
from regstudio.feedback.typography import printed_name
from regstudio.feedback.wording import elided
from regstudio.gui.state.context import Context
from regstudio.gui.widgets.basic import clear, column, form, frame, label, menu_text, tooltip
from regstudio.gui.widgets.pager import Pager
from regstudio.gui.widgets.picker import Picker
from regstudio.project.fit_edits import parameters_of
from regstudio.project.roles import with_groups

PAGE_SIZE = 12
"""The most parameters that have a checkbox at once."""
SHARING = "One value for all groups, with a test of whether it differs between them."


class GroupPicker(QWidget):
    """A picker of the grouping column, with a checkbox for each parameter that can be shared."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._document = context.document
        self._results = context.results
        self.by = Picker("Groups")
        self.ticks = dict[str, QCheckBox]()
        self.pager = Pager(context.appearance, "parameters", PAGE_SIZE)
        self._names: list[str] = []
        self._grid = QGridLayout()
        self.by.setToolTip("Fit the model to each level of a column.")
        self._grid.setSpacing(2)
        sharing = column(label("Shared by the groups", "muted"), self.pager, self._grid, spacing=2)
        self._sharing = frame("panel", sharing)
        self.setLayout(column(form({"Groups": self.by}), self._sharing, spacing=4))
        self.by.picked.connect(self._choose)
        self.pager.turned.connect(self._refresh)
        self._results.changed.connect(self._refresh)
        self._document.refused.connect(self._refresh)

    def _refresh(self) -> None:
        if (dataset := self._document.dataset) is None:
            return
        spec = dataset.spec
        plotted = self._results.plotted
        # Text most often names groups, so it comes first.
        offered = sorted(dataset.table.columns, key=lambda one: one.kind is not Kind.TEXT)
        columns = {name: f"by {name}" for name in [*(one.name for one in offered), spec.by] if name}
        self.by.offer({"": "none", **columns}, spec.by or "")
        self._sharing.setVisible(spec.by is not None and spec.penalty is None)
        if not spec.by:
            self._names = []
        elif plotted:
            self._names = plotted.fit.frame.ungrouped.coefficient_names
        elif self._results.error_message:
            self._names = parameters_of(spec, dataset.table)
        names = self.pager.offer([*dict.fromkeys([*self._names, *spec.shared])])
        if names != list(self.ticks):
            self._make_checkboxes(names)
        for name, tick in self.ticks.items():
            tick.setChecked(name in spec.shared)

    def _make_checkboxes(self, names: list[str]) -> None:
        clear(self._grid)
        self.ticks = {name: QCheckBox(menu_text(elided(printed_name(name), 13))) for name in names}
        for place, (name, tick) in enumerate(self.ticks.items()):
            tick.setAccessibleName(f"Share {name}")
            tick.setToolTip(tooltip(f"Share {name}. {SHARING}"))
            tick.clicked.connect(partial(self._share, name))
            self._grid.addWidget(tick, *divmod(place, 2))

    def _choose(self, name: str) -> None:
        self._document.edit("Change the groups", partial(with_groups, name=name or None))

    def _share(self, name: str) -> None:
        assert self._document.dataset
        wanted = set(self._document.dataset.spec.shared) ^ {name}
        shared = tuple(one for one in dict.fromkeys([*self._names, *wanted]) if one in wanted)
        verb = "Share" if name in shared else "Unshare"
        self._document.set_options(f"{verb} {name}", shared=shared)
