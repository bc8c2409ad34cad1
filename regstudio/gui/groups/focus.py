"""One group by itself: its plot, its verdict, and the parameters that are fixed for it alone."""

from functools import partial

from PySide6.QtCore import QPoint, Qt, Signal
from PySide6.QtWidgets import QFrame, QSizePolicy

from regstudio.charts.chart import still
from regstudio.charts.grid_plot import GroupCharts
from regstudio.charts.interactive import InteractiveChart
from regstudio.charts.prepared import PreparedPlot
from regstudio.export.group_sheets import doubt_text
from regstudio.feedback.typography import printed, printed_name
from regstudio.feedback.wording import elided
from regstudio.fitting.result import FitResult
from regstudio.fitting.screening import Verdict
from regstudio.gui.manual import topics
from regstudio.gui.manual.mark import HelpMark
from regstudio.gui.plots.selector import RowSelector
from regstudio.gui.plots.view import ChartView
from regstudio.gui.state.context import Context
from regstudio.gui.widgets.basic import (
    IconButton,
    add_choice,
    column,
    label,
    popup_menu,
    row,
    tooltip,
)
from regstudio.gui.widgets.fields import NumberField, ReadNumber
from regstudio.gui.widgets.picker import Picker
from regstudio.models.grouped import in_group
from regstudio.project.parameter_edits import with_fixed
from regstudio.project.verdict_edits import overruled

HINT = "Double-click a point to exclude it.\n← and → change the group. Ctrl-click selects several."
LONGEST_REMARK = 240
REASONS = {
    Verdict.INACTIVE: "The model fits no better than a flat line.",
    Verdict.BEYOND_RANGE: "The curve's middle lies outside the data, so only a limit is known.",
}
"""Why a group has a verdict, where that says more than the notes of its run."""


class FocusCard(QFrame):
    """The card of the group in focus."""

    stepped = Signal(int)
    """Emitted with 1 or −1, to go to the next group in the list or to the one before."""

    def __init__(self, context: Context) -> None:
        super().__init__()
        self._document = context.document
        self._level = ""
        self._found = Verdict.OK
        self.title = label(role="card")
        self.verdict = Picker("Verdict")
        self.view = ChartView(context.appearance)
        self.remark = label(role="muted", wrap=True)
        self.parameter = Picker("Parameter to fix for this group")
        self.value = NumberField("free", self._fix)
        self.fixed = label(role="muted")
        self._selector = RowSelector(context, self.view)
        steps = {-1: ("chevron-left", "Previous group"), 1: ("chevron-right", "Next group")}
        buttons = []
        for step, (icon, name) in steps.items():
            buttons.append(IconButton(context.appearance, icon, name))
            buttons[-1].clicked.connect(partial(self.stepped.emit, step))
        self.setProperty("role", "card")
        self.view.setAccessibleName("Plot of the group")
        self.value.setAccessibleName("Fixed value")
        self.verdict.setToolTip("Choose another verdict to overrule this one.")
        self.verdict.setSizeAdjustPolicy(Picker.SizeAdjustPolicy.AdjustToContents)
        for text in (self.title, self.fixed):
            text.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        self.remark.setMinimumHeight(2 * self.fontMetrics().lineSpacing() + 2)
        self.remark.setAlignment(Qt.AlignmentFlag.AlignTop)
        top = row(self.title, self.verdict, *buttons, spacing=2)
        top.setStretch(0, 1)
        fixing = row(label("Fix"), self.parameter, label("here at"), self.value, self.fixed)
        for place in (1, 3, 4):
            fixing.setStretch(place, 1)
        self.setLayout(column(top, self.view, self.remark, fixing, margin=6, spacing=2))
        HelpMark(self.remark, lambda _: topics.group_verdict_topic(self._found))
        self.verdict.picked.connect(self._overrule)
        self.parameter.picked.connect(self._show_fixed)
        self.view.pointer.menu_requested.connect(self._show_menu)

    def show_group(self, result: FitResult, charts: GroupCharts, group: int) -> None:
        """Show the group at this place."""
        screening = charts.screening
        if screening.levels[group] != self._level:
            self.view.reset_zoom()
        self._level = screening.levels[group]
        self._found = screening.found[group]
        chart = charts.chart(group)
        self.view.dim("")
        self.view.show_chart(chart)
        self._selector.follow(PreparedPlot("fit", [], {}, InteractiveChart(still(chart))))
        self.title.setText(printed_name(self._level))
        verdicts = [one for one in Verdict if one is not Verdict.BEYOND_RANGE or self._found is one]
        if screening.is_extrapolated[group].any():
            verdicts = list(Verdict)
        self.verdict.offer(
            {
                one: one.words if one is self._found else f"{one.words} (overruled)"
                for one in verdicts
            },
            screening.verdicts[group],
        )
        doubt = REASONS.get(self._found) or doubt_text(result.groups[group])
        self.remark.setText(elided(printed(doubt), LONGEST_REMARK) or HINT)
        self.remark.setToolTip(tooltip(doubt or HINT))
        names = result.fit.frame.ungrouped.coefficient_names
        own = {name: printed_name(name) for name in names if name not in result.spec.shared}
        self.parameter.offer(own, self.parameter.value if self.parameter.value in own else None)
        self.value.setEnabled(bool(own))
        self._show_fixed()

    def freeze(self) -> None:
        """Let the plot answer nothing, since it is out of date."""
        self._selector.follow(None)

    def _show_fixed(self) -> None:
        fix = self._document.dataset.spec.fix if self._document.dataset else {}
        name = self.parameter.value
        self.value.show_number(fix.get(in_group(name, self._level)))
        self.value.setPlaceholderText(f"{fix[name]:g}, as in all" if name in fix else "free")
        suffix = in_group("", self._level)
        own = [key.removesuffix(suffix) for key in fix if key.endswith(suffix)]
        self.fixed.setText(f"Fixed: {', '.join(own)}" if own else "")

    def _fix(self, number: ReadNumber) -> None:
        name = in_group(self.parameter.value, self._level)
        self._document.edit(f"Fix {name}", lambda dataset: with_fixed(dataset, name, number()))

    def _overrule(self, value: str) -> None:
        verdict = None if value == self._found else Verdict(value)
        change = partial(overruled, level=self._level, verdict=verdict)
        self._document.edit(f"Call {self._level} {Verdict(value).words}", change)

    def _show_menu(self, clicked: int | None, place: QPoint) -> None:
        menu = popup_menu(self)
        self._selector.offer_exclusion(menu, clicked)
        add_choice(menu, "Reset the zoom", self.view.reset_zoom)
        menu.popup(place)
