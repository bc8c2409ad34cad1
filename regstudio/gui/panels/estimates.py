"""The result at the step that is showing: status, equation, estimates, statistics and notes."""

import math
import re
from collections.abc import Mapping, Sequence
from functools import partial
from html import escape
from itertools import islice

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QGridLayout, QLabel, QLayout, QWidget

from regstudio.export.phrasing import (
    STATISTICS,
    difference_text,
    equations,
    equations_at,
    estimate_text,
    interval_text,
    method_text,
    outcome_text,
    sample_text,
    statistic_label,
    statistic_letter,
    statistic_text,
)
from regstudio.feedback.digits import p_value_text, percent, significant
from regstudio.feedback.notes import Note, Remedy
from regstudio.feedback.wording import counted
from regstudio.fitting.fit import Fit
from regstudio.fitting.inference.estimates import Estimate
from regstudio.fitting.inference.statistics import headline_at
from regstudio.fitting.model.frame import MANY_ROWS
from regstudio.fitting.result import FitResult, names_in_result
from regstudio.gui.state.context import Context
from regstudio.gui.widgets.basic import (
    button,
    clear,
    column,
    elided,
    frame,
    label,
    row,
    scrolling,
    tooltip,
)

MAX_WHILE_PLAYING = 12
"""The most parameters that are listed before the playback reaches the last step."""
MAX_NOTES = 30
LONGEST_EQUATION = 400
"""The number of characters that all the equations on show share."""
MAX_EQUATIONS = 3
MAX_GROUPED = 60
"""The most parameters that are listed under one heading when the fit has groups."""
DIFFERS = "The fit against one with a value for each group. If it differs, untick it."
"""The tooltip of the tests of whether a shared parameter differs between groups."""


class EstimatesPage(QWidget):
    """The Result tab, which describes the fit at the playback's current step."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._document = context.document
        self._results = context.results
        self._appearance = context.appearance
        self._shown: tuple[FitResult, int] | None = None
        self._icon = QLabel()
        self.status = label(role="status", wrap=True)
        self.detail = label(role="muted", wrap=True)
        self.equation = label(role="equation", wrap=True)
        self.parameters = label(wrap=True)
        self.differences = label(role="equation", wrap=True)
        self.differences.setToolTip(tooltip(DIFFERS))
        self.parameters.setTextFormat(Qt.TextFormat.RichText)
        self._notes_link = button("", self._scroll_to_notes)
        self._tiles = QGridLayout()
        self._tiles.setSpacing(4)
        self.figures: dict[str, QLabel] = {}
        self._titles: list[str] = []
        self._urgent = column()
        self._notes = column()
        parts = (
            self._urgent,
            self.differences,
            self.equation,
            self.parameters,
            self._tiles,
            self._notes,
        )
        self._remedy_row = row()
        self.body = frame("panel", column(*parts, spacing=8))
        heading = row(self._icon, self.status, self._notes_link)
        heading.setStretch(1, 1)
        top = column(heading, self.detail, spacing=2)
        page = column(top, self._remedy_row, self.body, None, margin=10, spacing=8)
        self._area = scrolling(page)
        self.setLayout(column(self._area))
        self._results.changed.connect(self._refresh)
        self._results.playback.moved.connect(self._show_step)
        self._appearance.changed.connect(self._refresh)

    def _refresh(self) -> None:
        results = self._results
        theme = self._appearance.theme
        self._shown = None
        self.body.setEnabled(results.plotted is not None)
        self.body.setVisible(not results.error_message)
        self._notes_link.hide()
        clear(self._remedy_row)
        if results.remedy:
            self._remedy_row.addWidget(self._remedy_button(results.remedy))
        if results.plotted:
            result = results.plotted.result
            notes = [note for note in result.notes if not _is_about_outcome(note, result)]
            self._show_notes(self._notes, notes)
            self._show_step()
        elif self._document.project and not len(self._document.project.table):
            self._show_status(
                "table-edit", theme.muted, "No data yet", "Type or paste into the table."
            )
        elif results.error_message:
            self._show_status("alert-circle", theme.error, "No fit", results.error_message)
        else:
            self._show_status("timer-sand", theme.muted, "Fitting…", self.detail.text())
        self.detail.setStyleSheet(f"color: {theme.text}" if results.error_message else "")

    def _show_step(self) -> None:
        """Show the result at the playback's step, unless it is already on show."""
        plotted = self._results.plotted
        playback = self._results.playback
        if plotted is None or self._shown == (plotted.result, playback.index):
            return
        result = plotted.result
        fit = plotted.fit
        index = playback.index
        theme = self._appearance.theme
        self._shown = result, index
        detail = f"{method_text(fit)} · {sample_text(result)}"
        has_ended = playback.at_end and not self._results.showing_trial
        if has_ended:
            if result.converged:
                self._show_status("check-circle", theme.good, outcome_text(result), detail)
            else:
                self._show_status("alert", theme.warning, outcome_text(result), detail)
            parts = {"": result.parameters, **_derived_parts(result)}
            lines = equations(result, MAX_EQUATIONS)
        else:
            if self._results.showing_trial:
                step = "Trying values"
            else:
                step = f"Step {fit.trace.steps[index]:,} of {fit.steps:,}"
            self._show_status("progress-clock", theme.path, step, detail)
            names = names_in_result(fit)[:MAX_WHILE_PLAYING]
            parts = {"": list(map(Estimate, names, fit.path[index]))}
            lines = list(islice(equations_at(fit, fit.path[index]), MAX_EQUATIONS))
        urgent = []
        if has_ended:
            urgent = [note for note in result.notes if _is_about_outcome(note, result)]
        self._show_notes(self._urgent, urgent)
        self._notes_link.setText(counted(self._notes.count(), "note"))
        self._notes_link.setVisible(self._notes.count() > 0)
        equation = "\n".join(elided(line, LONGEST_EQUATION // len(lines)) for line in lines)
        # A line may wrap before a sign, but not between the sign and its term.
        self.equation.setText(re.sub("(?<=[+−]) ", "\N{NO-BREAK SPACE}", equation))
        tests = result.differences.items() if has_ended else ()
        self.differences.setText("\n".join(difference_text(*one, fit.spec.level) for one in tests))
        self.differences.setVisible(bool(tests))
        self.parameters.setText(self._parameter_table(result, parts))
        if has_ended:
            statistics = result.statistics
            figures = {key: statistics[key] for key in plotted.headline if key in statistics}
        else:
            figures = _figures_at(fit, index)
        self._show_figures(fit, figures)

    def _show_status(self, icon: str, color: str, status: str, detail: str) -> None:
        self._icon.setPixmap(self._appearance.theme.icon(icon, color).pixmap(20, 20))
        self.status.setText(status)
        self.detail.setText(detail)

    def _parameter_table(self, result: FitResult, parts: Mapping[str, Sequence[Estimate]]) -> str:
        """Return an HTML table of the parameters, in sections by heading.

        A fit with many groups lists only its first parameters: the table below the plots has them
        all.
        """
        muted = self._appearance.theme.muted
        lines = list[str]()
        for heading, parameters in parts.items():
            if heading and parameters:
                cell = (
                    f"<td colspan=2 style='padding-top: 10px; color: {muted}'><b>{heading}</b></td>"
                )
                lines.append(f"<tr>{cell}</tr>")
            shown = parameters[:MAX_GROUPED] if result.groups else parameters
            for parameter in shown:
                value = (
                    "redundant" if parameter.name in result.redundant else estimate_text(parameter)
                )
                interval, test = _inference(result, parameter)
                name = escape(elided(parameter.name, 32))
                lines.append(
                    f"<tr><td style='padding-top: 4px'><b>{name}</b></td>"
                    f"<td align=right style='padding-top: 4px'><b><nobr>{value}</nobr></b></td>"
                    f"</tr><tr style='color: {muted}'><td>{interval}&nbsp;</td>"
                    f"<td align=right><nobr>{escape(test)}</nobr></td></tr>"
                )
            more = len(parameters) - len(shown)
            if more:
                lines.append(f"<tr><td colspan=2>and {more:,} more, under Groups</td></tr>")
        return f"<table width='100%' cellspacing=0>{''.join(lines)}</table>"

    def _show_figures(self, fit: Fit, statistics: dict[str, float]) -> None:
        """Show each statistic in a tile, and rebuild the tiles only if their titles change."""
        titles = [statistic_label(fit, key) if key in STATISTICS else key for key in statistics]
        if titles != self._titles:
            self._titles = titles
            clear(self._tiles)
            self.figures = {key: label(role="figure", wrap=True) for key in statistics}
            for place, (key, figure) in enumerate(self.figures.items()):
                name = titles[place]
                meaning = STATISTICS[key][1] if key in STATISTICS else "The loss."
                tile = frame("tile", column(label(name, "muted"), figure, margin=6, spacing=0))
                tile.setToolTip(tooltip(meaning))
                self._tiles.addWidget(tile, *divmod(place, 2))
                self._tiles.setColumnStretch(place % 2, 1)
        for key, value in statistics.items():
            self.figures[key].setText(statistic_text(key, value))

    def _show_notes(self, layout: QLayout, notes: Sequence[Note]) -> None:
        clear(layout)
        for note in notes[:MAX_NOTES]:
            content = column(label(note.message, wrap=True), margin=8)
            if note.remedy:
                content.addLayout(row(self._remedy_button(note.remedy), None))
            layout.addWidget(frame("warning" if note.remedy else "note", content))

    def _remedy_button(self, remedy: Remedy) -> QWidget:
        return button(elided(remedy.label, 40), partial(self._document.apply_remedy, remedy))

    def _scroll_to_notes(self) -> None:
        top = self.body.y() + self._notes.geometry().top()
        self._area.verticalScrollBar().setValue(top - 10)


def _derived_parts(result: FitResult) -> dict[str, list[Estimate]]:
    """Sort the derived quantities under headings.

    Odds ratios and similar ratios get their own heading, in place of the prefix of each name.
    """
    ratio = result.fit.link.ratio
    parts: dict[str, list[Estimate]] = {}
    for one in result.derived:
        if ratio and one.name.startswith(f"{ratio}["):
            heading = f"{ratio.replace('_', ' ').capitalize()}s"
            name = one.name
            if not result.whole:
                name = name.removeprefix(f"{ratio}[").removesuffix("]")
            parts.setdefault(heading, []).append(one._replace(name=name))
        else:
            parts.setdefault("Derived", []).append(one)
    return parts


def _figures_at(fit: Fit, index: int) -> dict[str, float]:
    """Return the headline statistics at a step of the run.

    Where they would take a long pass over the rows, return only the loss that the run recorded.
    """
    if fit.closed_form or len(fit.frame) <= MANY_ROWS:
        return headline_at(fit, fit.trace.points[index])
    return {fit.loss.name: float(fit.trace.losses[index])}


def _is_about_outcome(note: Note, result: FitResult) -> bool:
    """Return whether a note tells how the run ended, and so waits for the playback's end."""
    return note.code in (result.status.value, "separation", "group-failed", "result-changed")


def _inference(result: FitResult, parameter: Estimate) -> tuple[str, str]:
    """Return the texts of a parameter's confidence interval (or "fixed") and of its test."""
    fit = result.fit
    # With groups, a name ends in its group's level, as in k[A].
    ungrouped_name = parameter.name.rpartition("[")[0] if result.groups else ""
    is_fixed = parameter.name in result.spec.fix or ungrouped_name in result.spec.fix
    interval = "fixed" if is_fixed else ""
    test = ""
    if not math.isnan(parameter.ci_low):
        interval = f"{percent(fit.spec.level)}: {interval_text(parameter)}"
    if math.isfinite(parameter.p_value):
        p_value = p_value_text(parameter.p_value)
        test = f"{statistic_letter(fit)} = {significant(parameter.statistic, 3)}, p "
        test += p_value if p_value.startswith("<") else f"= {p_value}"
    return interval, test
