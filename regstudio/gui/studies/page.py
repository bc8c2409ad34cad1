"""The base of the studies: a page of charts and a table that a background job fills as it goes."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any, TypeVar

import numpy as np
from PySide6.QtCore import QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QGridLayout, QLayout, QWidget

from regstudio.charts.chart import ChartAnimation, still
from regstudio.compute.arrays import Indices
from regstudio.export.sheets import Sheet
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import CancelledError, Progress
from regstudio.fitting.fit import Fit
from regstudio.gui.background.worker import Worker
from regstudio.gui.state.alerts import explained
from regstudio.gui.state.context import Context
from regstudio.gui.state.playback import NO_STEPS, Playback
from regstudio.gui.state.transport import Playable
from regstudio.gui.studies.card import ChartCard
from regstudio.gui.widgets.basic import (
    IconButton,
    button,
    column,
    frame,
    label,
    row,
    scrolling,
)
from regstudio.gui.widgets.cells_view import CellsView

REFRESH_SECONDS = 0.25
"""The shortest time between two intermediate outputs of a study."""
FIRST_OUTPUT_SECONDS = 0.03
"""The time after which a study's first output is made, if it has not ended by then."""
POLL_MILLISECONDS = 25
Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class StudyOutput:
    """The charts (by title), table and message that a study shows at one moment."""

    animations: Mapping[str, ChartAnimation] = field(default_factory=dict)
    sheet: Sheet = field(default_factory=Sheet)
    message: str = ""
    result: Any = None
    """The data from which the output was made, for the page's own use."""
    steps: Indices | None = None
    """The step numbers of the longest run, if the charts are of runs and so can be played."""
    step_limit: int | None = None
    """The number of steps that the runs may take, while they are still being computed."""


Job = Callable[[Progress], Iterable[StudyOutput]]
"""A function that runs in the background, and yields a study's outputs one after another."""


def paced(items: Iterable[Item]) -> Iterator[Item]:
    """Yield the items no faster than they could be shown, skipping some but never the last."""
    due = time.monotonic() + FIRST_OUTPUT_SECONDS
    waiting: list[Item] = []
    for item in items:
        waiting = [item]
        if time.monotonic() > due:
            yield waiting.pop()
            due = time.monotonic() + REFRESH_SECONDS
    yield from waiting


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
        self.playback = Playback(self)
        self.playable: Playable = self
        """What the transport buttons drive while the page is shown."""
        self._fit: Fit | None = None
        self._worker = Worker(self)
        self._pending_outputs = list[StudyOutput]()
        self._timer = QTimer(self, interval=POLL_MILLISECONDS)
        self._timer.timeout.connect(self._collect)
        self._results.changed.connect(self._follow_fit)
        self.playback.moved.connect(self._draw)
        self._other_parts: list[QWidget] = []
        for card in self.cards.values():
            card.maximize_button.toggled.connect(self._arrange)

    @property
    def watchable(self) -> bool:
        """Whether the page shows runs that can be played."""
        return self.output.steps is not None

    @property
    def stoppable(self) -> bool:
        """Whether the page shows runs that are still being computed."""
        return self.watchable and self.playback.growing

    def stop(self) -> None:
        """End the study with what it has."""
        self._worker.cancel()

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
            if self._results.error_message or not self.isVisible():
                self.display(StudyOutput(message=self._results.error_message))
            else:
                self._await("Fitting…")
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

        self._await("Working…")
        self._worker.submit(work, self._finish, self._fail)
        self._timer.start()

    def display(self, output: StudyOutput) -> None:
        """Show an output's message, table and charts."""
        continues = self.watchable
        has_same_charts = output.animations.keys() == self.output.animations.keys()
        self.output = output
        self.message.setText(output.message)
        self.table.show_sheet(output.sheet)
        if output.steps is None:
            self.playback.load(NO_STEPS)
        elif continues:
            self.playback.extend(output.steps, output.step_limit)
        else:
            self.playback.load(output.steps, output.step_limit, from_step=0)
        for card in self.cards.values():
            card.dim("")
        if not (continues and has_same_charts):
            self._arrange()
        elif not (self.playback.playing and self.playback.growing):  # or a frame is about to come
            self._draw()

    def _await(self, message: str) -> None:
        """Clear the table, and leave the charts as they are, dimmed, until there are new ones."""
        charts = {title: self.cards[title].view.chart for title in self.output.animations}
        stills = {title: still(chart) for title, chart in charts.items() if chart}
        self.display(StudyOutput(stills, message=message))
        for card in self.cards.values():
            card.dim(f"Out of date · {message.lower()}")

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
                card.show_chart(animation(self.playback.fractional_step))

    def _follow_fit(self) -> None:
        plotted = self._results.plotted
        fit = plotted.fit if plotted else None
        is_new = fit is None or fit is not self._fit
        if is_new and self.isVisible():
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
            self.playback.end_here()
            self.message.setText(f"Stopped. {self.output.message.removesuffix('Working…')}")
        else:
            self.display(StudyOutput(message=explained(error)))
