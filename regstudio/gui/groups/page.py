"""The page itself, which follows the result and keeps its parts on the group in focus."""

from functools import partial

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QKeyEvent, QShowEvent
from PySide6.QtWidgets import QSplitter, QWidget

from regstudio.charts.grid_plot import GroupCharts
from regstudio.export.group_order import key_of, sorted_groups
from regstudio.export.group_sheets import groups_sheet
from regstudio.feedback.typography import printed
from regstudio.fitting.result import FitResult
from regstudio.gui.background.worker import Worker
from regstudio.gui.groups.across import AcrossCard
from regstudio.gui.groups.filters import Filters
from regstudio.gui.groups.focus import FocusCard
from regstudio.gui.groups.listing import GroupListing
from regstudio.gui.groups.sorting import GroupSorter
from regstudio.gui.panels.notes import NoteList
from regstudio.gui.plots.grid import AWAITING_FIT, STALE_MILLISECONDS
from regstudio.gui.state.context import Context
from regstudio.gui.widgets.basic import button, column, label, row
from regstudio.project.panel_groups import panel_of_groups

FOCUS_MILLISECONDS = 400
"""How long a group must stay in focus before the other pages' plots are drawn for it."""
HOLDS_UP_THE_FIT = "group-undetermined"
"""The code of the note that says why a joint fit has failed for every group."""
HOW_TO_SELECT = "A figure of the selected groups. Ctrl-click selects several."
STEPS: dict[int, int] = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}


class GroupsPage(QWidget):
    """The groups as small plots and as a table, in one order, beside the group in focus."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._results = context.results
        self._document = context.document
        self._appearance = context.appearance
        self._worker = Worker(self)
        self._shown: tuple[FitResult, GroupCharts] | None = None
        self._group = 0
        """The place in the result of the group in focus."""
        self._had_the_keys: QWidget | None = None
        self._stale_timer = QTimer(self, singleShot=True, interval=STALE_MILLISECONDS)
        self._focus_timer = QTimer(self, singleShot=True, interval=FOCUS_MILLISECONDS)
        self.filters = Filters()
        self._listing = GroupListing(context.appearance, self)
        self.thumbnails = self._listing.thumbnails
        self.table = self._listing.table
        self._sorter = GroupSorter(context.results, self.table.horizontalHeader())
        self.figure_button = button("Make a Figure", self._make_figure)
        self.focus = FocusCard(context)
        self.across = AcrossCard(context.appearance)
        self.message = label(role="muted", wrap=True)
        self.notes = NoteList(self._document.apply_remedy)
        self._body = QWidget()
        self._lay_out()
        self._connect()

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()
        if self._shown:
            self._group = self._shown[1].screening.places.get(self._results.view.group, self._group)
            self._list(keeps_the_focus=True)

    def hideEvent(self, event: QHideEvent) -> None:
        if self._focus_timer.isActive():
            self._tell_the_focus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() in STEPS:
            self._step(STEPS[event.key()])
        else:
            super().keyPressEvent(event)

    def _lay_out(self) -> None:
        self.figure_button.setToolTip(HOW_TO_SELECT)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        lists = _split(Qt.Orientation.Vertical, {self.thumbnails: 335, self.table: 265})
        cards = _split(Qt.Orientation.Vertical, {self.focus: 335, self.across: 265})
        sides = _split(Qt.Orientation.Horizontal, {lists: 660, cards: 400})
        make = partial(self._document.action_requested.emit, "groups_to_table")
        copy = button("Copy", self.table.copy)
        top = row(self.filters, self.figure_button, button("Make a Table", make), copy)
        layout = column(self.notes, top, sides, spacing=4)
        layout.setStretch(2, 1)
        self._body.setLayout(layout)
        self.setLayout(column(self.message, self._body, margin=4))
        # The page is shown before the Result panel has gone, and must not widen the window then.
        self.setMinimumWidth(1)

    def _connect(self) -> None:
        self._results.changed.connect(self._refresh)
        self._document.began.connect(self.filters.clear)
        self._document.began.connect(self._listing.forget_the_selection)
        self._appearance.changed.connect(partial(self._list, keeps_the_focus=True))
        self._stale_timer.timeout.connect(self._dim)
        self._focus_timer.timeout.connect(self._tell_the_focus)
        self.filters.changed.connect(self._list_from_the_top)
        self._sorter.changed.connect(self._list_from_the_top)
        self.across.quantity.picked.connect(self._choose_quantity)
        self._listing.selection_changed.connect(self._count_the_selected)
        self._listing.went_to.connect(self._go_to)
        self.focus.stepped.connect(self._step)

    # Following the result

    def _refresh(self) -> None:
        if not self.isVisible() or self._results.showing_trial:
            return
        plotted = self._results.plotted
        if plotted and self._shown and self._shown[0] is plotted.result:
            self._enable()
            return
        self._worker.abandon()
        self.focus.freeze()
        if not (self._results.pending or (plotted and plotted.result.groups)):
            self._say(printed(self._results.error_message))
            return
        if self._shown is None:
            self._say("Fitting the groups…")
        elif not self._stale_timer.isActive():
            self._stale_timer.start()
        if plotted:
            result = plotted.result
            report = self._document.alerts.report
            self._worker.submit(lambda _: (result, GroupCharts(result)), self._adopt, report)

    def _say(self, message: str) -> None:
        """Show a message in place of the groups."""
        self._shown = None
        self._stale_timer.stop()
        self._body.hide()
        self.message.setText(message)
        self.message.show()

    def _dim(self) -> None:
        self._had_the_keys = self._had_the_keys or self._body.focusWidget()
        self._body.setEnabled(False)
        self.focus.view.dim(AWAITING_FIT)

    def _enable(self) -> None:
        self._stale_timer.stop()
        if not self._body.isEnabled():
            self._body.setEnabled(True)
            self._show_the_focus()
        if self._had_the_keys and self.window().focusWidget() in (None, self._had_the_keys):
            self._had_the_keys.setFocus()
        self._had_the_keys = None

    def _adopt(self, shown: tuple[FitResult, GroupCharts]) -> None:
        result, charts = shown
        screening = charts.screening
        before = self._shown[1].screening if self._shown else None
        is_same_list = before is not None and before.levels == screening.levels
        held_row = self._row if is_same_list else -1
        self._shown = shown
        level = before.levels[self._group] if before else self._results.view.group
        self._group = screening.places.get(level, 0)
        self._sorter.restore()
        chosen = screening.names[key_of(screening, self._results.view.sorting)]
        self.across.quantity.offer({name: name for name in screening.names}, chosen)
        self.filters.count(screening)
        self.notes.show_notes([note for note in result.notes if note.code == HOLDS_UP_THE_FIT])
        self.message.hide()
        self._body.show()
        self._enable()
        self._list(keeps_the_focus=True, held_row=held_row)
        if before is None:
            self.thumbnails.setFocus()

    # The list

    @property
    def _quantity(self) -> int:
        return self.across.quantity.currentIndex()

    def _choose_quantity(self) -> None:
        self.across.view.reset_zoom()
        self._sorter.keep(quantity=self.across.quantity.value)
        self._list(keeps_the_focus=True)

    def _list_from_the_top(self) -> None:
        self._list(keeps_the_focus=False)
        if not self.filters.search.hasFocus():
            self.thumbnails.setFocus()

    def _list(self, keeps_the_focus: bool, held_row: int = -1) -> None:
        """List the groups that pass the filters. The one in focus may stay all the same.

        After an edit it stays in its `held_row` too, so that a review goes on from there.
        """
        if self._shown is None:
            return
        result, charts = self._shown
        sheet = groups_sheet(result, self._quantity)
        by = self._sorter.column_among(len(sheet.shown[0]))
        is_falling = self._sorter.is_falling
        passes = self.filters.passing(charts.screening)
        passes[self._group] |= keeps_the_focus
        order = sorted_groups(result, self._quantity, by, is_falling)
        order = order[passes[order]]
        if 0 <= held_row < len(order):
            order = np.insert(order[order != self._group], held_row, self._group)
        if not keeps_the_focus and order.size:
            self._group = int(order[0])
            self._focus_timer.start()

        # The style's own arrow would be drawn over a heading that is aligned to the right.
        headings = list(sheet.shown[0])
        headings[by] = f"{headings[by]} {'↓' if is_falling else '↑'}"
        self._listing.show_groups(charts, self._quantity, sheet, order, headings)
        self._show_the_focus(scrolls=not keeps_the_focus)
        self._listing.select_again(self._row)

    def _count_the_selected(self) -> None:
        count = len(self._listing.selected)
        self.figure_button.setText(f"Make a Figure of {count:,}" if count > 1 else "Make a Figure")
        self.figure_button.setEnabled(count > 0)

    def _make_figure(self) -> None:
        if self._shown and (dataset := self._document.dataset):
            quantity = self.across.quantity.value
            panel = panel_of_groups(
                dataset.fit_id, self._shown[0], self._listing.selected, quantity
            )
            self._document.figure_requested.emit(panel)

    # The group in focus

    @property
    def _row(self) -> int:
        """The place in the list of the group in focus, or −1 if it is not listed."""
        return self._listing.row_of(self._group)

    def _step(self, step: int) -> None:
        if 0 <= self._row + step < len(self._listing.order):
            self._go_to(self._row + step)
            self._listing.select(self._row)

    def _go_to(self, place: int) -> None:
        if 0 <= place < len(self._listing.order) and place != self._row:
            self._group = int(self._listing.order[place])
            self._focus_timer.start()
            self._show_the_focus(scrolls=True)

    def _show_the_focus(self, scrolls: bool = False) -> None:
        if self._shown is None:
            return
        result, charts = self._shown
        self._listing.make_current(self._row, scrolls)
        self.focus.show_group(result, charts, self._group)
        self.across.show_quantity(result, self._quantity, self._group)

    def _tell_the_focus(self) -> None:
        self._focus_timer.stop()
        if self._shown:
            self._results.focus(self._shown[1].screening.levels[self._group])


def _split(orientation: Qt.Orientation, sizes: dict[QWidget, int]) -> QSplitter:
    splitter = QSplitter(orientation, childrenCollapsible=False, handleWidth=4)
    for place, (part, size) in enumerate(sizes.items()):
        splitter.addWidget(part)
        splitter.setStretchFactor(place, size // 10)
    splitter.setSizes(list(sizes.values()))
    return splitter
