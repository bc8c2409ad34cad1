"""The base of the studies: a page of charts and a table that a background job fills as it goes."""

import time
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar, TypeVar

import numpy as np
from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from regstudio.charts.chart import ChartAnimation, still
from regstudio.charts.options import ON
from regstudio.compute.arrays import Indices
from regstudio.export.sheets import Sheet
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import CancelledError, Progress
from regstudio.fitting.fit import Fit
from regstudio.gui.background.worker import Worker
from regstudio.gui.plots.view import magnification
from regstudio.gui.state.alerts import explained
from regstudio.gui.state.context import Context
from regstudio.gui.state.playback import NO_STEPS, Playback
from regstudio.gui.state.transport import Playable
from regstudio.gui.studies.card import Card, CardGrid, ChartCard, GridPlace, magnify_text
from regstudio.gui.studies.controls import CONTROLS, Control
from regstudio.gui.studies.settings import Setting, StudySettings, Switch, Ticks
from regstudio.gui.widgets.basic import button, column, frame, label, row, scrolling
from regstudio.gui.widgets.cells_view import CellsView

REFRESH_SECONDS = 0.15
"""The shortest time between two intermediate outputs of a study."""
FIRST_OUTPUT_SECONDS = 0.03
"""The time after which a study's first output is made, if it has not ended by then."""
POLL_MILLISECONDS = 25
PATIENCE_MILLISECONDS = 300
"""How long an output stays after a setting has changed, so that a slider causes no flicker."""
SIDE_PIXELS = 250
Item = TypeVar("Item")


@dataclass(frozen=True, eq=False)
class StudyOutput:
    """The charts (by the key of their card), table and message that a study shows at one moment."""

    animations: Mapping[str, ChartAnimation] = field(default_factory=dict)
    sheet: Sheet = field(default_factory=Sheet)
    message: str = ""
    result: Any = None
    """The data from which the output was made, for the page's own use."""
    steps: Indices | None = None
    """The step numbers of the longest run, if the charts are of runs and so can be played."""
    step_limit: int | None = None
    """The number of steps that the runs may take, while they are still being computed."""
    latex: str = ""
    """A line or two of matplotlib's mathtext with the study's numbers, without dollar signs."""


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


def page_settings(cards: Mapping[str, str], usual: str = "") -> dict[str, Setting]:
    """Return the settings that every page has: which of its cards it shows, and its table.

    `cards` has the title of each card by its key. All of them are shown unless `usual` lists some.
    """
    return {
        "charts": Ticks("Show", usual or " ".join(cards), reruns=False, values=cards),
        "table": Switch("The table", ON, reruns=False),
    }


class StudyPage(QWidget):
    """A page that reruns its study whenever the fit or a setting changes, while it is visible.

    A subclass sets the class's attributes, and implements `job_for`.
    """

    key = ""
    """The study's key in the registry and in `View.settings`."""
    title = ""
    purpose = ""
    card_titles: ClassVar[Mapping[str, str]] = {}
    settings: ClassVar[Mapping[str, Setting]] = {}
    """The description of each setting, by its key, in the order of the side panel."""

    displayed = Signal()
    """Emitted when `output` has been replaced, as it is at each step of its playback."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._document = context.document
        self._results = context.results
        self._appearance = context.appearance
        self.values = StudySettings(self, context.results, self.key, self.settings)
        self.output = StudyOutput()
        self.table = CellsView()
        self.cards = {key: self.card_for(context, key) for key in self.card_titles}
        self.message = label(role="muted", wrap=True)
        self.playback = Playback(self)
        self.playable: Playable = self
        """What the transport buttons drive while the page is shown."""
        self._fit: Fit | None = None
        self._inputs: Mapping[str, str] = {}
        """The settings with which the job was started."""
        self._is_continuing = False
        """Whether the output on show is from the job that is running."""
        self._is_compact = False
        self._step_shown = 0
        self._arranged = ("", "")
        """The settings `charts` and `table` as they were when the page was last arranged."""
        self._worker = Worker(self)
        self._pending_outputs = list[StudyOutput]()
        self._timer = QTimer(self, interval=POLL_MILLISECONDS)
        self._timer.timeout.connect(self._collect)
        self._patience = QTimer(self, singleShot=True, interval=PATIENCE_MILLISECONDS)
        self._patience.timeout.connect(lambda: self._await("Working…"))
        self._lay_out()
        self._results.changed.connect(self._follow_fit)
        self.values.changed.connect(self._follow_settings)
        self.playback.moved.connect(self._follow_playback)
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

    def control(self, key: str) -> Control:
        """Return a new, labeled control that shows and changes one of the `settings`."""
        return CONTROLS[type(self.settings[key])](self.values, key)

    def set_compact(self, is_compact: bool) -> None:
        """Hide or show the side panel. A compact page has only its cards and its table."""
        self._is_compact = is_compact
        self._arrange()

    # What a subclass provides

    def job_for(self, fit: Fit) -> Job:
        """Read the settings, and return the job that runs the study on a fit.

        The job itself runs in the background, and must not touch the settings.
        """
        raise NotImplementedError

    def card_for(self, context: Context, key: str) -> Card:
        """Make the card with this key."""
        return ChartCard(context, self.card_titles[key])

    def filled_cards(self) -> Iterable[str]:
        """Return the keys of the cards that have something to show."""
        return self.output.animations

    def grid_places(self, count: int) -> list[GridPlace]:
        """Place the cards two across. Of an odd number, the last has a whole column to itself."""
        if count == 1:
            return [(0, 0, 1, 1)]
        across = count // 2 if count % 2 else 2
        places = [(*divmod(number, across), 1, 1) for number in range(count - count % 2)]
        return [*places, (0, across, 2, 1)] if count % 2 else places

    def load_steps(self, steps: Indices, limit: int | None, continues: bool) -> None:
        """Give the playback an output's steps. Those of a job's first output are played."""
        if continues:
            self.playback.extend(steps, limit)
        else:
            self.playback.load(steps, limit, from_step=0)

    def output_at(self, step: int) -> StudyOutput:
        """Return the output with the table, message and LaTeX of a step of its playback."""
        return self.output

    def redisplay(self) -> None:
        """Follow a change to a setting for which the job need not run again."""
        if self._arranged != (self.values["charts"], self.values["table"]):
            self._arrange()

    # Running the job

    def restart(self, is_patient: bool = False) -> None:
        """Abandon any job that is running, and start one for the current fit and settings.

        The last output is marked as out of date at once or, if `is_patient`, if the job is slow.
        """
        self._worker.abandon()
        self._timer.stop()
        self._inputs = self.values.inputs
        self._is_continuing = False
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

        if not is_patient:
            self._await("Working…")
        elif not self._patience.isActive():
            self._patience.start()
        self._worker.submit(work, self._finish, self._fail)
        self._timer.start()

    def display(self, output: StudyOutput) -> None:
        """Show an output's message, table and charts."""
        self._patience.stop()
        continues = self._is_continuing
        self._is_continuing = output.steps is not None
        self.output = output
        for card in self._chart_cards.values():
            card.dim("")
        if output.steps is None:
            self.playback.load(NO_STEPS)
        else:
            self.load_steps(output.steps, output.step_limit, continues)
        self._show_numbers()
        self._arrange()

    def _show_numbers(self) -> None:
        self._step_shown = self.playback.step
        if self.watchable:
            self.output = self.output_at(self._step_shown)
        self.message.setText(self.output.message)
        if self.output.sheet is not self.table.sheet:
            self.table.show_sheet(self.output.sheet)
        self.displayed.emit()

    def _follow_playback(self) -> None:
        if self.playback.step != self._step_shown:
            self._show_numbers()
        self._draw()

    def _await(self, message: str) -> None:
        """Clear the table, and leave the charts as they are, dimmed, until there are new ones."""
        charts = {key: self._chart_cards[key].view.chart for key in self.output.animations}
        stills = {key: still(chart) for key, chart in charts.items() if chart}
        self.display(StudyOutput(stills, message=message))
        for card in self._chart_cards.values():
            card.dim(f"Out of date · {message.lower()}")

    def _follow_settings(self) -> None:
        if self.values.inputs != self._inputs:
            self.restart(is_patient=True)
        else:
            self.redisplay()

    # Laying out

    @property
    def _chart_cards(self) -> dict[str, ChartCard]:
        return {key: card for key, card in self.cards.items() if isinstance(card, ChartCard)}

    def _lay_out(self) -> None:
        self._grid = CardGrid()
        for card in self.cards.values():
            self._grid.addWidget(card, 0, 0)
        self._copy_button = button("Copy", self.table.copy)
        top = row(self.message, self._copy_button)
        top.setStretch(0, 1)
        self._below = frame("card", column(top, self.table, margin=6, spacing=2))
        main = column(self._grid, self._below, margin=6)
        main.setStretch(0, 1)

        self.controls = {key: self.control(key) for key in self.settings}
        self.buttons = column()
        """The place in the side panel for a subclass's buttons."""
        purpose = label(self.purpose, "muted", wrap=True)
        parts = (purpose, *self.controls.values(), self.buttons, None)
        self._side = scrolling(column(*parts, margin=10, spacing=4))
        self._side.setFixedWidth(SIDE_PIXELS)
        self.setLayout(row(main, self._side, spacing=0))

    def _arrange(self) -> None:
        """Show the wanted cards that have something to show, or only a maximized one."""
        self._arranged = self.values["charts"], self.values["table"]
        filled = [key for key in self.cards if key in self.filled_cards()]
        if self.output.result is not None:
            self.values.adapt("charts", values={key: self.card_titles[key] for key in filled})
        wanted = dict.fromkeys(self.values["charts"].split())
        shown = [self.cards[key] for key in wanted if key in filled]
        maximized = [card for card in shown if card.maximize_button.isChecked()]
        shown = maximized or shown
        for card in self.cards.values():
            card.setVisible(card in shown)
        self._grid.place(shown, self.grid_places(len(shown)))

        self._side.setVisible(not (maximized or self._is_compact))
        # With nothing to draw, the message says why, so it stays even if the table is off.
        self._below.setVisible(not maximized and (self.values.is_on("table") or not filled))
        has_rows = len(self.output.sheet.cells) > 1
        self.table.setVisible(has_rows)
        self._copy_button.setVisible(has_rows and not self._is_compact)
        self._resize_text()
        self._draw()

    def _resize_text(self) -> None:
        """Enlarge the text in full screen, and give the table the height of its rows."""
        # Text grows more slowly than one plot's would, since it has to fit beside several.
        scale = round(magnification(self) ** 0.6, 1) if self.window().isFullScreen() else 1.0
        for card in self.cards.values():
            card.magnify(scale)
        magnify_text(self._below, scale)
        has_cards = any(not card.isHidden() for card in self.cards.values())
        self.table.fit_rows(self.height() // 4 if has_cards else self.height() * 3 // 4)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._resize_text()

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_fit()

    def hideEvent(self, event: QHideEvent) -> None:
        """Stop the study when the page is left, but not when the window is minimized."""
        if not event.spontaneous():
            self._fit = None
            self.restart()

    @np.errstate(all="ignore")
    def _draw(self) -> None:
        """Draw the cards that are shown, at the playback's position."""
        for key, card in self._chart_cards.items():
            if key in self.output.animations and not card.isHidden():
                card.show_chart(self.output.animations[key](self.playback.fractional_step))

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
            if self._patience.isActive():
                self._await("Working…")
            self.playback.end_here()
            self.message.setText(f"Stopped. {self.output.message.removesuffix('Working…')}")
        else:
            self.display(StudyOutput(message=explained(error)))
