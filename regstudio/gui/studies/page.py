"""The base of the studies: a page of charts and a table that a background job fills as it goes."""

from collections.abc import Iterable, Mapping
from itertools import islice
from typing import ClassVar

from PySide6.QtCore import QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QWidget

from regstudio.charts.chart import still
from regstudio.charts.data_plots import data_charts
from regstudio.charts.options import ON
from regstudio.compute.arrays import Indices
from regstudio.compute.quiet import quietly
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import CancelledError
from regstudio.fitting.fit import Fit
from regstudio.gui.state.alerts import explained
from regstudio.gui.state.context import Context
from regstudio.gui.state.playback import NO_STEPS, Playback
from regstudio.gui.state.transport import Playable
from regstudio.gui.studies.board import Board, GridPlace, two_across
from regstudio.gui.studies.card import Card, ChartCard
from regstudio.gui.studies.controls import CONTROLS, Control
from regstudio.gui.studies.job import Job, JobRunner, StudyOutput
from regstudio.gui.studies.settings import Setting, StudySettings, Switch, Ticks
from regstudio.gui.widgets.basic import column, label, row, scrolling
from regstudio.project.overview import columns_to_plot

PATIENCE_MILLISECONDS = 300
"""How long an output stays after a setting has changed, so that a slider causes no flicker."""


def page_settings(cards: Mapping[str, str]) -> dict[str, Setting]:
    """Return the settings that every page has, given the title of each of its cards by key."""
    return {
        "charts": Ticks("Show", " ".join(cards), reruns=False, values=cards),
        "table": Switch("The table", ON, reruns=False),
    }


class StudyPage(QWidget):
    """A page that reruns its study whenever the fit or a setting changes, while it is visible.

    A subclass sets the class's attributes, and implements `job_for`.
    """

    key = ""
    """The study's key in the registry and in `View.settings`."""
    purpose = ""
    side_pixels = 250
    """The width of the side panel."""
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
        self.cards = {key: self.card_for(context, key) for key in self.card_titles}
        self.data_card = ChartCard(context, "The data")
        """What stands in for the cards while a slow study has nothing to show yet."""
        self.data_card.maximize_button.hide()
        self._board = Board([*self.cards.values(), self.data_card])
        self.data_card.hide()
        self.table = self._board.table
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
        self._runner = JobRunner(self)
        self._runner.arrived.connect(self.display)
        self._runner.failed.connect(self._fail)
        self._patience = QTimer(self, singleShot=True, interval=PATIENCE_MILLISECONDS)
        self._patience.timeout.connect(lambda: self._await("Working…"))
        self._blank = QTimer(self, singleShot=True, interval=PATIENCE_MILLISECONDS)
        self._blank.timeout.connect(self._show_data)
        self._lay_out()
        self._appearance.changed.connect(self._draw)  # a legend has its colors in its text
        self._document.began.connect(self._reset_cards)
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
        self._runner.cancel()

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
        """Return where each of so many cards stands."""
        return two_across(count)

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
        self._runner.abandon()
        self._inputs = self.values.inputs
        self._is_continuing = False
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
        if not is_patient:
            self._await("Working…")
        elif not self._patience.isActive():
            self._patience.start()
        self._runner.start(job)

    def display(self, output: StudyOutput) -> None:
        """Show an output's message, table and charts."""
        self._patience.stop()
        self._blank.stop()
        continues = self._is_continuing
        self._is_continuing = output.steps is not None
        has_same_parts = output.animations.keys() == self.output.animations.keys()
        has_same_parts &= len(output.sheet.cells) == len(self.table.sheet.cells)
        self.output = output
        for card in self._chart_cards.values():
            card.dim("")
        if output.steps is None:
            self.playback.load(NO_STEPS)
        else:
            self.load_steps(output.steps, output.step_limit, continues)
        self._show_numbers()
        if not (continues and has_same_parts):
            self._arrange()
        elif not (self.playback.playing and self.playback.growing):  # or a frame is about to come
            self._draw()

    def _show_numbers(self) -> None:
        self._step_shown = self.playback.step
        if self.watchable:
            self.output = self.output_at(self._step_shown)
        self._board.message.setText(self.output.message)
        if self.output.sheet is not self.table.sheet:
            self.table.show_sheet(self.output.sheet)
        self.displayed.emit()

    def _follow_playback(self) -> None:
        if self.playback.step != self._step_shown:
            self._show_numbers()
        self._draw()

    def _await(self, message: str) -> None:
        """Clear the table, and show the last charts dimmed, or else the data, until more come."""
        was_showing_data = self.data_card.isVisible()
        charts = {key: self._chart_cards[key].view.chart for key in self.output.animations}
        stills = {key: still(chart) for key, chart in charts.items() if chart}
        self.display(StudyOutput(stills, message=message))
        for card in self._chart_cards.values():
            card.dim(f"Out of date · {message.lower()}")
        if stills:
            return
        if was_showing_data:
            self._show_data()
        else:
            self._blank.start()

    @quietly
    def _show_data(self) -> None:
        if dataset := self._document.dataset:
            for chart in islice(data_charts(columns_to_plot(dataset, 2), dataset.excluded), 1):
                self._board.show_cards([self.data_card], two_across(1))
                self.data_card.show_chart(chart)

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
        self.controls = {key: self.control(key) for key in self.settings}
        self.buttons = column()
        """The place in the side panel for a subclass's buttons."""
        purpose = label(self.purpose, "muted", wrap=True)
        parts = (purpose, *self.controls.values(), self.buttons, None)
        self._side = scrolling(column(*parts, margin=10, spacing=4))
        self._side.setFixedWidth(self.side_pixels)
        self.setLayout(row(self._board, self._side, spacing=0))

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
        self._board.show_cards(shown, self.grid_places(len(shown)))
        self._side.setVisible(not (maximized or self._is_compact))
        # With nothing to draw, the message says why, so it stays even if the table is off.
        has_table = not maximized and (self.values.is_on("table") or not filled)
        self._board.show_table(has_table, can_copy=not self._is_compact)
        self._draw()

    def _reset_cards(self) -> None:
        """Undo any maximizing and zooming, which were meant for the last dataset."""
        for card in self.cards.values():
            card.maximize_button.setChecked(False)
        for chart_card in self._chart_cards.values():
            chart_card.view.reset_zoom()

    def showEvent(self, event: QShowEvent) -> None:
        self._follow_fit()

    def hideEvent(self, event: QHideEvent) -> None:
        """Stop the study when the page is left, but not when the window is minimized."""
        if not event.spontaneous():
            self._fit = None
            self.restart()

    @quietly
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

    def _fail(self, error: Exception) -> None:
        if isinstance(error, CancelledError):
            if self._patience.isActive():
                self._await("Working…")
            self.playback.end_here()
            self._board.message.setText(f"Stopped. {self.output.message.removesuffix('Working…')}")
        else:
            self.display(StudyOutput(message=explained(error)))
