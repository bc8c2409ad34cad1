"""What the studies share: charts and a table that a background job fills as it goes."""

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
Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class StudyOutput:
    animations: Mapping[str, ChartAnimation] = field(default_factory=dict)
    sheet: Sheet = field(default_factory=Sheet)
    message: str = ""
    result: Any = None
    """What it was made from, for the page's own use."""


Job = Callable[[Progress], Iterable[StudyOutput]]


def paced(items: Iterable[Item]) -> Iterator[Item]:
    """The last one, and the others no faster than they could be shown."""
    shown, waiting = time.monotonic(), list[Item]()
    for item in items:
        waiting = [item]
        if time.monotonic() > shown + REFRESH_SECONDS:
            yield waiting.pop()
            shown = time.monotonic()
    yield from waiting


class ChartCard(QFrame):
    def __init__(self, context: Context, title: str) -> None:
        super().__init__()
        self._document, appearance = context.document, context.appearance
        self.view, self._footer = ChartView(appearance), Footer(appearance)
        export = IconButton(appearance, "image-outline", "Export as a figure")
        export.clicked.connect(self._export)
        self.maximize_button = MaximizeButton(appearance)
        self.view.setAccessibleName(title)
        self.view.grab_drags(Qt.CursorShape.ArrowCursor, title)
        self.setProperty("role", "card")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        self.setLayout(
            column(
                row(label(title, "card"), None, export, self.maximize_button, spacing=0),
                self.view,
                self._footer,
                margin=4,
                spacing=0,
            )
        )

    def hasHeightForWidth(self) -> bool:
        return False

    def show_chart(self, chart: Chart) -> None:
        self.view.show_chart(chart)
        self._footer.describe(chart)

    def _export(self) -> None:
        if chart := self.view.framed:
            self._document.figure_requested.emit(lambda _: FigureContent(chart))


class StudyPage(QWidget):
    """It follows the fit for as long as it is on show."""

    title, purpose = "", ""

    def __init__(self, context: Context, charts: Iterable[str]) -> None:
        super().__init__()
        self._document, self._results, self._appearance = (
            context.document,
            context.results,
            context.appearance,
        )
        self.output, self.table = StudyOutput(), CellsView()
        self.cards = {title: ChartCard(context, title) for title in charts}
        self.message, self.grid = label(role="muted", wrap=True), QGridLayout()
        self._position = np.inf
        self._fit: Fit | None = None
        self._worker, self._pending_outputs = Worker(self), list[StudyOutput]()
        self._timer = QTimer(self, interval=round(500 * REFRESH_SECONDS))
        self._timer.timeout.connect(self._collect)
        self._results.changed.connect(self._follow)
        self._around: list[QWidget] = []
        for card in self.cards.values():
            card.maximize_button.toggled.connect(self._arrange)

    def lay_out(self, controls: QLayout, table_height: int = 170, beside: bool = True) -> None:
        """The controls stand beside the charts, or if they are few, above them."""
        close = IconButton(self._appearance, "close", "Back to the plots")
        close.clicked.connect(partial(self._document.show_study, ""))
        title, purpose = label(self.title, "status"), label(self.purpose, "muted", wrap=True)
        for card in self.cards.values():
            self.grid.addWidget(card, 0, 0)
        self.grid.setSpacing(6)
        top = row(self.message, button("Copy", self.table.copy))
        top.setStretch(0, 1)
        below = frame("card", column(top, self.table, margin=6, spacing=2))
        below.setFixedHeight(table_height)
        self._around.append(below)
        main = column(self.grid, below, margin=6)
        main.setStretch(0, 1)
        if beside:
            side = scrolling(
                column(row(title, None, close), purpose, controls, None, margin=10, spacing=8)
            )
            side.setFixedWidth(264)
            self._around.append(side)
            self.setLayout(row(main, side, spacing=0))
        else:
            heading = row(title, purpose, controls, close, margin=4, spacing=12)
            heading.setStretch(1, 1)
            main.insertLayout(0, heading)
            self.setLayout(main)

    def job_for(self, fit: Fit) -> Job:
        """Reads the controls. The job itself runs in the background, and must not touch them."""
        raise NotImplementedError

    def restart(self) -> None:
        self._worker.abandon()
        self._timer.stop()
        self._pending_outputs = pending_outputs = list[StudyOutput]()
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
        self.output = output
        self.message.setText(output.message)
        self.table.show_sheet(output.sheet)
        self._arrange()

    def _arrange(self) -> None:
        shown = [card for title, card in self.cards.items() if title in self.output.animations]
        maximized = [card for card in shown if card.maximize_button.isChecked()]
        shown = maximized or shown
        for part in (*self.cards.values(), *self._around):
            part.setVisible(part in shown or (part in self._around and not maximized))
        for number, card in enumerate(shown):  # two across, and an odd last one takes its row
            span = 2 if number == len(shown) - 1 and number % 2 == 0 else 1
            self.grid.addWidget(card, *divmod(number, 2), 1, span)
        self._draw()

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def hideEvent(self, event: QHideEvent) -> None:
        if not event.spontaneous():
            self._fit = None
            self.restart()

    @np.errstate(all="ignore")
    def _draw(self) -> None:
        for title, card in self.cards.items():
            if animation := self.output.animations.get(title):
                card.show_chart(animation(self._position))

    def _follow(self) -> None:
        plotted = self._results.plotted
        fit = plotted.fit if plotted else None
        is_new = fit is None or fit is not self._fit
        if is_new and self.isVisible() and not self._results.showing_trial:
            self._fit = fit
            self.restart()

    def _collect(self) -> None:
        if count := len(self._pending_outputs):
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
