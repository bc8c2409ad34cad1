"""What a lesson shows of the step that is playing: its formula's numbers, status and parameters."""

from itertools import zip_longest

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QGridLayout, QWidget

from regstudio.compute.quiet import quietly
from regstudio.export.phrasing import estimate_text, outcome_text
from regstudio.export.step_latex import RunStep
from regstudio.export.theory import CourseFormula
from regstudio.feedback.digits import significant
from regstudio.feedback.wording import counted, elided
from regstudio.fitting.result import names_in_result
from regstudio.gui.manual import topics
from regstudio.gui.manual.mark import HelpMark
from regstudio.gui.state.context import Context
from regstudio.gui.state.drawing import Drawing
from regstudio.gui.widgets.basic import column, frame, label
from regstudio.gui.widgets.typeset import Typeset
from regstudio.models.grouped import plain_name

MAX_PARAMETERS = 5
"""The most parameters that are listed. The rest are counted."""
LONGEST_DOUBT = 220
LONGEST_NAME = 24
NUMBERS_MILLISECONDS = 200
"""The time between updates while a run plays. Typesetting is slow, and so is reading."""


class FormulaCard(QWidget):
    """A typeset formula, with its numbers below it."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._results = context.results
        self._formula: CourseFormula | None = None
        self._study_numbers: str | None = None
        self.symbols = Typeset(context.appearance, is_live=True)
        self.numbers = Typeset(context.appearance, "fit", is_live=True)
        self.group = label(role="muted", wrap=True)
        """The name of the group whose numbers are shown, if groups are fitted apart."""
        self.group.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self.group.hide()
        self._timer = QTimer(self, singleShot=True, interval=NUMBERS_MILLISECONDS)
        parts = column(self.symbols, self.numbers, self.group, margin=8, spacing=0)
        self.setLayout(column(frame("tile", parts)))
        self._timer.timeout.connect(self._show_numbers)
        context.document.began.connect(self._clear)
        self._results.drawing_changed.connect(self._schedule)
        self._results.playback.moved.connect(self._schedule)

    def show_formula(self, formula: CourseFormula | None, magnification: float) -> None:
        """Show a formula in place of the last, or with None hide the card."""
        if formula is not self._formula:
            self.symbols.show_latex("")
            self._clear()
        self._formula = formula
        self.setVisible(formula is not None)
        for part in (self.symbols, self.numbers):
            part.magnify(magnification)
        self.symbols.show_latex(formula.symbols if formula else "")
        self._schedule()

    def show_study_numbers(self, latex: str | None) -> None:
        """Show a study's numbers in place of the fit's, or with None the fit's again."""
        self._study_numbers = latex
        self._schedule()

    def _clear(self) -> None:
        self.numbers.show_latex("")

    def _schedule(self) -> None:
        if self._formula and not self._timer.isActive():
            self._timer.start()

    @quietly
    def _show_numbers(self) -> None:
        drawing = self._results.drawing
        within = drawing.fit.frame.within if drawing and not self._study_numbers else None
        self.group.setText(f"{within.groups.label}: {within.label}" if within else "")
        self.group.setVisible(within is not None)
        if self._study_numbers:
            self.numbers.show_latex(self._study_numbers)
        elif drawing and self._formula:
            step = _step_of(drawing, int(self._results.position))
            suits = self._formula.suits(drawing.fit)
            self.numbers.show_latex(self._formula.numbers(step) if suits else "")
        else:
            self._clear()


class Readout(QWidget):
    """The status of the fit and its first parameters, at the step on show."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._results = context.results
        self._appearance = context.appearance
        self.status = label(role="verdict", wrap=True)
        self.doubt = label(role="muted", wrap=True)
        self._doubt_topic = topics.VERDICT
        HelpMark(self.doubt, lambda _: self._doubt_topic)
        self.rest = label(role="muted", wrap=True)
        self.lines = [(label(), label()) for _ in range(MAX_PARAMETERS)]
        grid = QGridLayout()
        grid.setVerticalSpacing(2)
        for place, (name, value) in enumerate(self.lines):
            grid.addWidget(name, place, 0)
            grid.addWidget(value, place, 1, Qt.AlignmentFlag.AlignRight)
            name.setMinimumWidth(1)
        self.setLayout(column(self.status, grid, self.rest, self.doubt, spacing=2))
        self._timer = QTimer(self, singleShot=True, interval=NUMBERS_MILLISECONDS // 3)
        self._timer.timeout.connect(self._refresh)
        self._results.drawing_changed.connect(self._refresh)
        self._results.playback.moved.connect(self._schedule)
        self._results.playback.grown.connect(self._schedule)
        self._appearance.changed.connect(self._refresh)

    def showEvent(self, event: object) -> None:
        self._refresh()

    def _schedule(self) -> None:
        if not self._timer.isActive():
            self._timer.start()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        results = self._results
        theme = self._appearance.theme
        drawing = results.drawing
        doubt = ""
        if drawing is None:
            error = results.error_message
            self._show_status(error or "Fitting…", theme.error if error else theme.muted)
            self._show_values({}, 0)
        elif results.plotted and results.playback.at_end and not results.showing_trial:
            result = results.plotted.result
            self._show_status(
                outcome_text(result), theme.warning if result.is_doubtful else theme.good
            )
            if result.is_doubtful and result.notes:
                doubt = elided(result.notes[0].message, LONGEST_DOUBT)
                self._doubt_topic = topics.note_topic(result.notes[0].code)
            first = result.parameters[:MAX_PARAMETERS]
            self._show_values(
                {one.name: estimate_text(one) for one in first}, len(result.parameters)
            )
        else:
            trial = results.trials.shown
            self._show_status(trial.title if trial else results.playback.caption, theme.text)
            names = names_in_result(drawing.fit)
            values = map(significant, drawing.fit.theta_at(int(results.position)).tolist())
            self._show_values(dict(zip(names[:MAX_PARAMETERS], values, strict=False)), len(names))
        self.doubt.setText(doubt)

    def _show_status(self, text: str, color: str) -> None:
        self.status.setText(text)
        style = f"color: {color}"
        if style != self.status.styleSheet():
            self.status.setStyleSheet(style)

    def _show_values(self, values: dict[str, str], count: int) -> None:
        for (name_label, value_label), name in zip_longest(self.lines, values):
            name_label.setText(_shortened(name or ""))
            value_label.setText(values.get(name, ""))
            for part in (name_label, value_label):
                part.setVisible(name is not None)
        self.rest.setText(f"and {counted(count - len(values), 'more parameter')}")
        self.rest.setVisible(count > len(values))


def _shortened(name: str) -> str:
    """Cut a parameter's name, but keep the level in brackets that tells it from its neighbors."""
    plain = plain_name(name)
    level = name.removeprefix(plain)
    return elided(elided(plain, max(LONGEST_NAME - len(level), 6)) + level, LONGEST_NAME)


def _step_of(drawing: Drawing, place: int) -> RunStep:
    fit = drawing.fit
    automatic_rate, stable_limit = drawing.rates
    rate = fit.spec.rate_after(int(fit.latest_trace.steps[place])) or automatic_rate
    return RunStep(fit, place, rate if fit.model.optimizer.takes_rate else np.nan, stable_limit)
