"""The study that finds a model: a list of candidates to hover over, and to adopt by a click."""

from collections.abc import Iterable
from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QHideEvent, QShowEvent

from regstudio.charts.chart import still
from regstudio.feedback.errors import InputError
from regstudio.feedback.progress import CancelledError
from regstudio.feedback.wording import elided
from regstudio.fitting.request.spec import FitSpec
from regstudio.gui.manual import topics
from regstudio.gui.manual.mark import HelpMark
from regstudio.gui.panels.own_equations import equations_path
from regstudio.gui.plots.pointer import Drag
from regstudio.gui.state.context import Context
from regstudio.gui.state.pages import PLOTS
from regstudio.gui.studies.board import GridPlace
from regstudio.gui.studies.candidate_list import CandidateList
from regstudio.gui.studies.card import Card
from regstudio.gui.studies.finding_controls import HINT, SETTINGS, FindControls
from regstudio.gui.studies.finding_job import ShownRanking, latex_with_numbers, outputs
from regstudio.gui.studies.job import StudyOutput
from regstudio.gui.studies.page import StudyPage, page_settings
from regstudio.gui.widgets.basic import button, label, menu_text, row
from regstudio.project.finding import (
    FindRequest,
    adopted,
    find_request,
    own_requests,
    remarks_on,
    untried_predictors,
)
from regstudio.project.saved_equations import EquationFile, SavedEquation
from regstudio.studies.finding.caveats import caveats
from regstudio.studies.finding.study import MAX_EFFORT

CARDS = {"list": "Candidates", "fit": "Over the data", "errors": "Error against complexity"}
USUAL_EFFORT = 1.0
FURTHER = 4
"""How many times more effort each press of Search further asks for."""
LONGEST_DETAILS = 210
"""The characters that fit under the plot. A sum of many peaks has more."""


class FindingPage(StudyPage):
    """A page that searches for a model of the current fit's response.

    It follows the data and not the fit, so adopting a candidate starts no new search, and one that
    is under way goes on while the page is out of sight.
    """

    key = "find"
    card_titles = CARDS
    settings = SETTINGS | page_settings(CARDS)

    def __init__(self, context: Context) -> None:
        self._request: FindRequest | None = None
        self._own: dict[str, FitSpec] = {}
        self._saved: dict[str, SavedEquation] = {}
        self._equations_error = ""
        """Why the user's equations could not be read."""
        self._effort = USUAL_EFFORT
        self._found = StudyOutput()
        """The job's latest output, or the reason why there is no job."""
        self._was_stopped = False
        super().__init__(context)
        self.choices = FindControls(self.values)
        self.cards["list"].add_above(self.choices.pickers)
        self.cards["list"].add_below(self.choices.buttons)
        self.cards["fit"].add_beside_title(self.choices.along)
        self.details = label(wrap=True)
        self.details.setAlignment(Qt.AlignmentFlag.AlignHCenter | Qt.AlignmentFlag.AlignTop)
        self.details.setFixedHeight(3 * self.fontMetrics().lineSpacing())  # so the plot holds still
        self.cards["fit"].add_below(row(self.details))
        self._remedy_button = button("", self._apply_remedy, "primary")
        self._board.add_beside_message(self._remedy_button)
        self._remedy_button.hide()
        for pressed in (self.choices.stop_button, self.choices.further_button):
            pressed.clicked.connect(lambda: self.list.setFocus())  # as the button is about to hide
        self.choices.stop_button.clicked.connect(self.stop)
        self.choices.further_button.clicked.connect(self._search_further)
        self.choices.along.picked.connect(self._show_found)
        self.list.currentRowChanged.connect(self._show_found)
        self.list.clicked.connect(self._adopt)
        self.list.activated.connect(self._adopt)
        errors = self._chart_cards["errors"].view
        errors.pointer.hovered.connect(self._hover_over_errors)
        errors.pointer.dragged.connect(self._click_on_errors)
        self._runner.ended.connect(self._show_found)
        self._document.changed.connect(self.restart)
        self.set_compact(True)
        # The verdict is a result, and has room for two lines so that the list holds still.
        self._board.message.setProperty("role", "")
        self._board.message.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 4)
        HelpMark(self._board.message, lambda _: self._verdict_topic())

    def card_for(self, context: Context, key: str) -> Card:
        if key != "list":
            return super().card_for(context, key)
        self.list = CandidateList(context.appearance)
        return Card(context, CARDS[key], self.list)

    def filled_cards(self) -> Iterable[str]:
        return ["list", *self.output.animations]

    def grid_places(self, count: int) -> list[GridPlace]:
        if count < len(CARDS):
            return super().grid_places(count)
        return [(0, 0, 5, 4), (0, 4, 3, 5), (3, 4, 2, 5)]

    def set_compact(self, is_compact: bool) -> None:
        """Do without the side panel always, since the list's card has the controls."""
        super().set_compact(True)

    def showEvent(self, event: QShowEvent) -> None:
        try:
            self._saved = EquationFile(equations_path()).read()
            self._equations_error = ""
        except InputError as error:
            self._saved = {}
            self._equations_error = str(error)
        self.restart()
        self.list.setFocus()

    def hideEvent(self, event: QHideEvent) -> None:
        """Drop a search that has shown nothing, as when other data open on their plots."""
        if not event.spontaneous() and not self._findings:
            self._forget()

    # Searching

    def restart(self, is_patient: bool = False) -> None:
        """Start a search if the page is on show, unless it has the one that is asked for."""
        dataset = self._document.dataset
        if dataset is None or not (self.isVisible() or self._request):
            return
        self._inputs = self.values.inputs
        self.list.in_use = dataset.spec.model
        try:
            predictors, group = self.choices.follow(dataset)
            request = find_request(dataset, predictors, group, self._saved)
            effort = self.values.number("effort") or USUAL_EFFORT
        except InputError as error:
            self._forget(str(error))
            return
        if self._request and self._request.is_same(request):
            self._show_found()
            return
        self._forget()
        if self.isVisible():
            self._request = request
            self._own = own_requests(dataset, request)
            self._effort = effort
            self._search()

    def _forget(self, message: str = "") -> None:
        self._runner.abandon()
        self._request = None
        self._was_stopped = False
        self.display(StudyOutput(message=message))

    def _search(self) -> None:
        assert self._request
        earlier = self._findings.candidates if self._findings else ()
        self._was_stopped = False
        self._runner.start(partial(outputs, self._request, self._own, self._effort, earlier))
        self._show_found()

    def _search_further(self) -> None:
        if not self._was_stopped:
            self._effort = min(FURTHER * self._effort, MAX_EFFORT)
        self._search()

    def _apply_remedy(self) -> None:
        if self._findings and self._findings.remedy:
            self.list.setFocus()  # as the button is about to hide
            self._document.apply_remedy(self._findings.remedy)

    def _fail(self, error: Exception) -> None:
        if isinstance(error, CancelledError):
            self._was_stopped = True
            self._show_found()
        else:
            super()._fail(error)

    # Showing what was found

    @property
    def _findings(self) -> ShownRanking | None:
        findings: ShownRanking | None = self._found.result
        return findings

    def display(self, output: StudyOutput) -> None:
        """Show the job's latest findings."""
        self._found = output
        self.list.show_entries(self._findings.entries if self._findings else ())
        self.choices.hint.setText(f"{self._findings.key if self._findings else ''}\n{HINT}".strip())
        remedy = self._findings.remedy if self._findings else None
        self._remedy_button.setVisible(remedy is not None)
        self._remedy_button.setText(menu_text(elided(remedy.label, 40)) if remedy else "")
        if self._findings:
            self.choices.remember()
        self._show_found()

    def _show_found(self) -> None:
        """Draw the list's current candidate, and say what the search has come to."""
        is_running = self._runner.is_running
        can_go_on = self._was_stopped or (bool(self._findings) and self._effort < MAX_EFFORT)
        self.choices.show_state(is_running, can_go_on)
        self.list.viewport().update()
        sentences = [self._found.message]
        has_any = self._findings and self._findings.charts.ranking.has_relation
        if is_running:
            sentences = ["Searching. So far:", *sentences] if has_any else ["Searching…"]
        elif self._was_stopped:
            sentences.insert(0, "Stopped before the search was done.")
        if self._request and self._document.dataset:
            if self._findings and not has_any:
                sentences.append(untried_predictors(self._document.dataset, self._request))
            sentences += [*remarks_on(self._document.dataset), self._equations_error]
        output = replace(self._found, message=" ".join(filter(None, sentences)))
        if findings := self._findings:
            place = max(self.list.currentRow(), 0)
            along = max(self.choices.along.currentIndex(), 0)
            animations = {
                "fit": still(findings.charts.over_the_data(place, along)),
                "errors": still(findings.charts.error_against_complexity(place)),
            }
            self.details.setText(elided(findings.entries[place].details, LONGEST_DETAILS))
            latex = latex_with_numbers(findings.candidates[place])
            output = replace(output, animations=animations, latex=latex)
        super().display(output)

    def _verdict_topic(self) -> str:
        if self._findings and caveats(self._findings.charts.ranking):
            return topics.DOUBTS_OF_A_RANKING
        return topics.RANKING

    def _hover_over_errors(self, point: tuple[float, float] | None) -> bool:
        """Make the candidate under the pointer the current one, and say whether there is one."""
        place = self._findings.charts.place_near(*point) if point and self._findings else None
        if place is not None:
            self.list.setCurrentRow(place)
        return place is not None

    def _click_on_errors(self, drag: Drag) -> None:
        is_click = drag.ended and not (drag.across or drag.up)
        if is_click and self._hover_over_errors((drag.x, drag.y)):
            self._adopt()

    def _adopt(self) -> None:
        """Make the current candidate the model. A lesson stays on this page, having no tabs."""
        if findings := self._findings:
            candidate = findings.candidates[self.list.currentRow()]
            change = partial(adopted, candidate=candidate, own=self._own)
            if self._document.edit("Adopt a model", change) and not self._document.is_teaching:
                self.list.clearFocus()  # or it would pass to the model's text, and Undo with it
                self._document.navigation.show(PLOTS)
