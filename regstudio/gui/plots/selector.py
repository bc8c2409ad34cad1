"""Lets the pointer select and exclude the rows of a plot, and use a tool on it."""

from functools import partial

import numpy as np
from PySide6.QtCore import QObject
from PySide6.QtGui import QGuiApplication
from PySide6.QtWidgets import QMenu

from regstudio.charts.chart import Box
from regstudio.charts.options import COLUMN
from regstudio.charts.prepared import PreparedPlot, rows_in_box
from regstudio.compute.arrays import Indices
from regstudio.data.selection import NO_ROWS, among, union
from regstudio.feedback.wording import counted
from regstudio.gui.background.worker import Worker
from regstudio.gui.plots.pointer import ADDING
from regstudio.gui.plots.view import ChartView
from regstudio.gui.state.context import Context
from regstudio.gui.state.document import Tool
from regstudio.gui.widgets.basic import add_choice
from regstudio.project.curve_edits import with_peak, with_range


class RowSelector(QObject):
    """The controller that turns clicks and boxes on a view into selections and edits."""

    def __init__(self, context: Context, view: ChartView) -> None:
        super().__init__(view)
        self._document = context.document
        self._results = context.results
        self._view = view
        self._prepared: PreparedPlot | None = None
        self._worker = Worker(self)
        self._document.selection_changed.connect(self._highlight)
        self._document.tool_changed.connect(self._aim)
        view.pointer.boxed.connect(self._select_box)
        view.pointer.pointed.connect(self._place_peak)
        view.pointer.picked.connect(self._pick)
        view.pointer.toggled.connect(self._toggle)

    def follow(self, prepared: PreparedPlot | None) -> None:
        """Switch to another plot. With None, as for one that is out of date, ignore the pointer."""
        self._worker.abandon()
        self._prepared = prepared

    def offer_exclusion(self, menu: QMenu, row: int | None) -> None:
        """Add an entry that excludes or includes the selection, which a clicked row is to be in."""
        if self._prepared and row is not None:
            clicked = np.array([row])
            if not among(clicked, self._document.selection)[0]:
                self._document.select(clicked)
        rows = self._document.selection
        dataset = self._document.dataset
        if dataset and rows.size:
            verb = "Include" if dataset.excluded[rows].all() else "Exclude"
            text = f"{verb} {counted(len(rows), 'row')}"
            add_choice(menu, text, partial(self._document.toggle_exclusion, rows))

    def _highlight(self) -> None:
        self._view.picture.highlight(self._document.selection)

    def _kept_selection(self) -> Indices:
        """Return the rows that stay selected: all with Shift or Ctrl held, and otherwise none."""
        return self._document.selection if QGuiApplication.keyboardModifiers() & ADDING else NO_ROWS

    @property
    def _column_along(self) -> str:
        """The name of the column on the X axis, or "" if that axis shows something else."""
        chosen = self._prepared.chosen.get("x", "") if self._prepared else ""
        return chosen.removeprefix(COLUMN) if chosen.startswith(COLUMN) else ""

    def _aim(self) -> None:
        self._view.pointer.aim(self._document.tool is not None)

    def _place_peak(self, position: float) -> None:
        name = self._column_along
        if self._document.tool is Tool.PEAK and name:
            self._document.edit("Place a peak", partial(with_peak, along=name, position=position))

    def _pick(self, row: int | None) -> None:
        """Select the clicked row. With Shift or Ctrl, add it to the selection or take it out."""
        if not self._prepared:
            return
        clicked = NO_ROWS if row is None else np.array([row])
        kept = self._kept_selection()
        if among(clicked, kept).any():
            self._document.select(kept[kept != row])
        else:
            self._document.select(union([kept, clicked]))

    def _toggle(self, row: int) -> None:
        if self._prepared:
            self._document.toggle_exclusion(np.array([row]))

    def _select_box(self, box: Box) -> None:
        animation = self._prepared.animation if self._prepared else None
        kept = self._kept_selection()
        name = self._column_along
        if self._document.tool is Tool.RANGE and name:
            low, high = box[0]
            self._document.edit(
                "Set the X range", lambda dataset: with_range(dataset, name, low, high)
            )
        elif animation:
            position = self._results.position
            self._worker.submit(
                lambda _: union([kept, rows_in_box(animation, position, box)]),
                self._document.select,
                self._document.alerts.report,
            )
