"""The base of the studies: a page of charts and a table that a background job fills as it goes."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QLayout, QSizePolicy, QWidget

from regstudio.charts.chart import Chart, ChartAnimation
from regstudio.export.figure_content import FigureContent
from regstudio.export.sheets import Sheet
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import CancelledError, Progress
from regstudio.fitting.fit import Fit
from regstudio.gui.background.worker import Worker
from regstudio.gui.plots.footer import Footer
from regstudio.gui.plots.view import ChartView
from regstudio.gui.state.alerts import explained
from regstudio.gui.state.context import Context
from regstudio.gui.widgets.basic import (
    IconButton,
    MaximizeButton,
    button,
    column,
    frame,
    label,
    row,
    scrolling,
)
from regstudio.gui.widgets.cells_view import CellsView

REFRESH_SECONDS = 0.15
"""The shortest time between two intermediate outputs of a study."""
Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class StudyOutput:
    """The charts (by title), table and message that a study shows at one moment."""

    animations: Mapping[str, ChartAnimation] = field(default_factory=dict)
    sheet: Sheet = field(default_factory=Sheet)
    message: str = ""
    result: Any = None
    """The data from which the output was made, for the page's own use."""


Job = Callable[[Progress], Iterable[StudyOutput]]
"""A function that runs in the background, and yields a study's outputs one after another."""


def paced(items: Iterable[Item]) -> Iterator[Item]:
    """Yield the items no faster than they could be shown, skipping some but never the last."""
    last_yield = time.monotonic()
    waiting: list[Item] = []
    for item in items:
        waiting = [item]
        if time.monotonic() > last_yield + REFRESH_SECONDS:
            yield waiting.pop()
            last_yield = time.monotonic()
    yield from waiting


class ChartCard(QFrame):
    """A titled chart of a study, with buttons that export and maximize it."""

    def __init__(self, context: Context, title: str) -> None:
        super().__init__()
        self._document = context.document
        appearance = context.appearance
        self.view = ChartView(appearance)
        self._footer = Footer(appearance)
        export = IconButton(appearance, "image-outline", "Export as a figure")
        export.clicked.connect(self._export)
        self.maximize_button = MaximizeButton(appearance)
        self.view.setAccessibleName(title)
        self.view.grab_drags(Qt.CursorShape.ArrowCursor, title)
        self.setProperty("role", "card")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        heading = row(label(title, "card"), None, export, self.maximize_button, spacing=0)
        self.setLayout(column(heading, self.view, self._footer, margin=4, spacing=0))

    def hasHeightForWidth(self) -> bool:
        """Return False, so that the card's contents do not decide its height in the grid."""
        return False

    def show_chart(self, chart: Chart) -> None:
        """Draw a chart, and describe it in the footer."""
        self.view.show_chart(chart)
        self._footer.describe(chart)

    def _export(self) -> None:
        if chart := self.view.framed:
            self._document.figure_requested.emit(lambda _: FigureContent(chart))


class StudyPage(QWidget):
    """A page that reruns its study whenever the fit changes, for as long as it is visible.

    A subclass sets `title` and `purpose`, calls `lay_out` with its controls, and implements
    `job_for`.
    """

    title = ""
    purpose = ""

    def __init__(self, context: Context, charts: Iterable[str]) -> None:
        super().__init__()
        self._document = context.document
        self._results = context.results
        self._appearance = context.appearance
        self.output = StudyOutput()
        self.table = CellsView()
        self.cards = {title: ChartCard(context, title) for title in charts}
        self.message = label(role="muted", wrap=True)
        self.grid = QGridLayout()
        self._position = np.inf
        self._fit: Fit | None = None
        self._worker = Worker(self)
        self._pending_outputs = list[StudyOutput]()
        # The timer polls twice in each refresh period. Its interval is in milliseconds.
        self._timer = QTimer(self, interval=round(500 * REFRESH_SECONDS))
        self._timer.timeout.connect(self._collect)
        self._results.changed.connect(self._follow_fit)
        self._other_parts: list[QWidget] = []
        for card in self.cards.values():
            card.maximize_button.toggled.connect(self._arrange)

    def lay_out(self, controls: QLayout, table_height: int = 170, beside: bool = True) -> None:
        """Lay out the page, with the controls beside the charts or, if they are few, above them."""
        close = IconButton(self._appearance, "close", "Back to the plots")
        close.clicked.connect(partial(self._document.show_study, ""))
        title = label(self.title, "status")
        purpose = label(self.purpose, "muted", wrap=True)
        for card in self.cards.values():
            self.grid.addWidget(card, 0, 0)
        self.grid.setSpacing(6)
        top = row(self.message, button("Copy", self.table.copy))
        top.setStretch(0, 1)
        below = frame("card", column(top, self.table, margin=6, spacing=2))
        below.setFixedHeight(table_height)
        self._other_parts.append(below)
        main = column(self.grid, below, margin=6)
        main.setStretch(0, 1)
        if beside:
            heading = row(title, None, close)
            side = scrolling(column(heading, purpose, controls, None, margin=10, spacing=8))
            side.setFixedWidth(264)
            self._other_parts.append(side)
            self.setLayout(row(main, side, spacing=0))
        else:
            heading = row(title, purpose, controls, close, margin=4, spacing=12)
            heading.setStretch(1, 1)
            main.insertLayout(0, heading)
            self.setLayout(main)

    def job_for(self, fit: Fit) -> Job:
        """Read the controls, and return the job that runs the study on a fit.

        The job itself runs in the background, and must not touch the controls.
        """
        raise NotImplementedError

    def restart(self) -> None:
        """Abandon any job that is running, and start one for the current fit and controls."""
        self._worker.abandon()
        self._timer.stop()
        # Each job gets its own list, so that an abandoned job's outputs are never shown.
        pending_outputs: list[StudyOutput] = []
        self._pending_outputs = pending_outputs
        if self._fit is None:
            self.display(StudyOutput(message=self._results.error_message or "Fitting…"))
            return
        try:
            job = self.job_for(self._fit)
        except InputError as error:
            self._fail(error)
            return

        @np.errstate(all="ignore")
        def work(progress: Progress) -> None:
            for output in job(progress):
                pending_outputs.append(output)

        self.display(StudyOutput(message="Working…"))
        self._worker.submit(work, self._finish, self._fail)
        self._timer.start()

    def display(self, output: StudyOutput) -> None:
        """Show an output's message, table and charts."""
        self.output = output
        self.message.setText(output.message)
        self.table.show_sheet(output.sheet)
        self._arrange()

    def _arrange(self) -> None:
        """Show the cards that have a chart, or only the maximized ones if there are any."""
        shown = [card for title, card in self.cards.items() if title in self.output.animations]
        maximized = [card for card in shown if card.maximize_button.isChecked()]
        shown = maximized or shown
        for card in self.cards.values():
            card.setVisible(card in shown)
        for part in self._other_parts:
            part.setVisible(not maximized)
        # The cards stand two across, and an odd last one takes its whole row.
        for number, card in enumerate(shown):
            grid_row, grid_column = divmod(number, 2)
            is_alone = number == len(shown) - 1 and grid_column == 0
            span = 2 if is_alone else 1
            self.grid.addWidget(card, grid_row, grid_column, 1, span)
        self._draw()

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_fit()

    def hideEvent(self, event: QHideEvent) -> None:
        """Stop the study when the page is left, but not when the window is minimized."""
        if not event.spontaneous():
            self._fit = None
            self.restart()

    @np.errstate(all="ignore")
    def _draw(self) -> None:
        for title, card in self.cards.items():
            if animation := self.output.animations.get(title):
                card.show_chart(animation(self._position))

    def _follow_fit(self) -> None:
        plotted = self._results.plotted
        fit = plotted.fit if plotted else None
        is_new = fit is None or fit is not self._fit
        if is_new and self.isVisible() and not self._results.showing_trial:
            self._fit = fit
            self.restart()

    def _collect(self) -> None:
        """Display the job's latest output, and discard the earlier ones."""
        # The job may append meanwhile, so only the outputs counted here are removed.
        count = len(self._pending_outputs)
        if count:
            latest = self._pending_outputs[count - 1]
            del self._pending_outputs[:count]
            self.display(latest)

    def _finish(self, _: None) -> None:
        self._timer.stop()
        self._collect()

    def _fail(self, error: Exception) -> None:
        self._finish(None)
        if isinstance(error, CancelledError):
            self.message.setText(f"Stopped. {self.output.message.removesuffix('Working…')}")
        else:
            self.display(StudyOutput(message=explained(error)))
