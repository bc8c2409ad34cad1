"""The buttons and the fields that say what the chosen wells are for."""

import math
import re
from collections.abc import Callable, Collection
from dataclasses import replace
from functools import partial

from PySide6.QtWidgets import QPushButton, QWidget

from regstudio.data.plate_layout import WellRole, WellUse
from regstudio.data.wells import Well
from regstudio.feedback.errors import InputError
from regstudio.feedback.wording import counted, elided
from regstudio.gui.state.alerts import explained
from regstudio.gui.state.document import Document
from regstudio.gui.widgets.basic import button, column, form, label, row
from regstudio.gui.widgets.fields import CommittingField, NumberField, ReadNumber, typed_numbers
from regstudio.gui.widgets.picker import Picker
from regstudio.project import plate_series as series
from regstudio.project.plate_edits import painted
from regstudio.project.plate_series import Arrangement, Uses
from regstudio.project.unknowns.columns import dilution_in

BUTTONS = {
    WellRole.STANDARD: ("Standards", "S"),
    WellRole.SAMPLE: ("Samples", "U"),
    WellRole.BLANK: ("Blanks", "B"),
    WellRole.CONTROL: ("Controls", "C"),
    None: ("Unused", "Delete"),
}
"""The title of each role's button, and its key on the map."""
USUAL_FACTOR = 2.0
MOST_REPLICATES = 12


class WellForm(QWidget):
    """Shows what the chosen wells have in common. Each change is one edit to the layout."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._plate: Uses = {}
        self._chosen: Uses = {}
        self._sets: list[list[Well]] = []
        self.title = label(role="heading")
        self.hint = label(role="muted", wrap=True)
        self.error = label(role="error", wrap=True)
        self.buttons = {role: self._button(role) for role in BUTTONS}
        self.name = CommittingField(self._rename)
        self.top = NumberField("such as 1000", self._dilute)
        self.factor = NumberField(f"{USUAL_FACTOR:g}", self._set_factor)
        self.unit = CommittingField(self._set_unit)
        self.unit.setPlaceholderText("such as pg/mL")
        self.dilution = NumberField("1", self._set_dilution)
        self.direction = Picker("Direction", {key: key.title() for key in series.DIRECTIONS})
        self.replicates = Picker("Replicates")
        self._form = form(
            {
                "Name": self.name,
                "Top": self.top,
                "Factor": self.factor,
                "Unit": self.unit,
                "Dilution": self.dilution,
                "Direction": self.direction,
                "Replicates": self.replicates,
            }
        )
        self.factor.setToolTip("Each standard is this many times weaker than the one before")
        self.top.setToolTip("The highest concentration, or all of them: 2000, 1500, 1000")
        self.dilution.setToolTip("10 or 1:10 for a sample that was diluted tenfold")
        standard, sample, blank, control, unused = self.buttons.values()
        roles = column(
            row(standard, sample, spacing=3), row(blank, control, unused, spacing=3), spacing=3
        )
        self.setLayout(column(self.title, roles, self._form, self.error, self.hint))
        self.direction.picked.connect(self._arrange)
        self.replicates.picked.connect(self._arrange)

    def show_wells(self, plate: Uses, wells: Collection[Well], unit: str) -> None:
        """Show the fields that suit the chosen wells, with what they hold."""
        is_other_wells = self._chosen.keys() != set(wells)
        self._plate = plate
        self._chosen = {well: plate[well] for well in sorted(wells)}
        self._sets = series.sets_in(self._chosen)
        roles = {use.role for use in self._chosen.values()}
        for role, one in self.buttons.items():
            one.setEnabled(bool(wells))
            one.setChecked(role is not None and roles == {role})
        role = self._role
        is_series = role is WellRole.STANDARD and len(self._sets) > 1
        has_conc = role is WellRole.STANDARD or (role is WellRole.CONTROL and len(self._sets) == 1)
        can_divide = role not in (None, WellRole.BLANK) and len(wells) > 1
        shown = {
            self.name: role in (WellRole.SAMPLE, WellRole.CONTROL),
            self.top: has_conc,
            self.factor: is_series,
            self.unit: has_conc,
            self.dilution: role is WellRole.SAMPLE,
            self.direction: can_divide,
            self.replicates: can_divide,
        }
        for field, is_shown in shown.items():
            self._form.setRowVisible(field, is_shown)
        self._form.labelForField(self.top).setProperty("text", "Top" if is_series else "Conc.")
        self.error.hide()
        self.unit.setText(unit)
        self.title.setText(_title(list(self._chosen)))
        self.hint.setText(self._hint())
        if role:
            self._fill(is_other_wells)

    def assign(self, role: WellRole | None) -> None:
        """Give the chosen wells a role, unless they all have it, and ask for what is missing."""
        if self._chosen and role is None:
            self._paint(lambda: dict.fromkeys(self._chosen, WellUse()))
        elif self._chosen and role and role is not self._role:
            sets = series.likely_arrangement(role, self._chosen, self._plate).sets(self._chosen)
            self._paint(partial(series.named, role, sets, self._plate))
        for one, pressed in self.buttons.items():
            pressed.setChecked(one is not None and one is self._role)
        if role is WellRole.STANDARD:
            self.top.setFocus()

    @property
    def _role(self) -> WellRole | None:
        roles = {use.role for use in self._chosen.values()}
        return roles.pop() if len(roles) == 1 else None

    def _button(self, role: WellRole | None) -> QPushButton:
        title, key = BUTTONS[role]
        one = button(title, partial(self.assign, role))
        one.setCheckable(True)
        one.setMinimumWidth(1)
        one.setStyleSheet("padding-left: 2px; padding-right: 2px")
        one.setToolTip(f"Mark the chosen wells ({key})")
        return one

    def _fill(self, is_other_wells: bool) -> None:
        firsts = [self._chosen[wells[0]] for wells in self._sets]
        self.name.setText(firsts[0].sample if len(firsts) == 1 else "")
        self.name.setPlaceholderText("such as Patient")
        self.top.show_number(firsts[0].conc)
        # A factor that was typed before the top is not in the wells yet, and so stays.
        factor = series.factor_of(self._chosen, self._sets)
        concs = [use.conc for use in firsts if use.conc is not None]
        is_uneven = factor is None and len(concs) == len(firsts) > 1
        if is_uneven:
            self.top.setText(", ".join(f"{conc:.12g}" for conc in concs))
            self.top.setCursorPosition(0)
        self.factor.setPlaceholderText("uneven" if is_uneven else f"{USUAL_FACTOR:g}")
        if factor or is_other_wells or is_uneven:
            self.factor.show_number(factor)
        dilutions = {use.dilution for use in self._chosen.values()}
        self.dilution.setPlaceholderText("1" if len(dilutions) == 1 else "various")
        dilution = dilutions.pop() if len(dilutions) == 1 else None
        # A 1 that stood in the field would turn a typed 10 into 110.
        self.dilution.show_number(None if dilution == 1 else dilution)
        arrangement = series.arrangement_of(self._sets)
        self.direction.show_value(arrangement.direction)
        counts = {*range(1, min(len(self._chosen), MOST_REPLICATES) + 1), arrangement.replicates}
        self.replicates.offer({str(n): str(n) for n in sorted(counts)}, str(arrangement.replicates))

    def _hint(self) -> str:
        if not self._chosen:
            return "Drag over some wells, then say what they hold."
        if self._role is None:
            return ""
        first, last = (self._chosen[wells[0]] for wells in (self._sets[0], self._sets[-1]))
        if self._role is WellRole.STANDARD and first.conc is None:
            return (
                f"Type the concentration of {elided(first.sample, 20)}. "
                "For an uneven series, type them all: 2000, 1500, 1000."
            )
        names = f"{elided(first.sample, 20)} to {elided(last.sample, 20)}"
        return f"{counted(len(self._sets), self._role)}: {names}" if self._sets[1:] else ""

    def _paint(self, uses: Callable[[], Uses], unit: str | None = None) -> None:
        try:
            change = partial(painted, uses=uses(), unit=unit)
        except InputError as error:
            self.error.setText(explained(error))
            self.error.show()
        else:
            self._document.edit_table("Change the plate's layout", change)

    def _with_series(self, uses: Uses, sets: list[list[Well]]) -> Uses:
        concs = typed_numbers("Concentration", self.top.text())
        if not concs:
            return {well: replace(use, conc=None) for well, use in uses.items()}
        if concs[1:]:
            return series.with_concentrations(uses, sets, concs)
        factor = self.factor.number()
        return series.diluted(uses, sets, concs[0], USUAL_FACTOR if factor is None else factor)

    def _dilute(self, _: ReadNumber) -> None:
        """Give the wells their concentrations. A unit may be typed after the top one."""
        unit = None
        if typed := re.fullmatch(
            r"(.*?\d)\s*((?![eE][-+\d])[^\d\s.,;+-].*)", self.top.text().strip()
        ):
            self.top.setText(typed[1])
            unit = typed[2]
        self._paint(partial(self._with_series, self._chosen, self._sets), unit)

    def _set_factor(self, read: ReadNumber) -> None:
        """Make an even series from the first concentration, also of one that was uneven."""
        top = self._chosen[self._sets[0][0]].conc
        if top is not None and self.factor.text():
            self.top.show_number(top)
        self._dilute(read)

    def _set_unit(self) -> None:
        self._paint(dict, self.unit.text().strip())

    def _set_dilution(self, read: ReadNumber) -> None:
        written = dilution_in(self.dilution.text())
        self._paint(
            lambda: series.with_dilution(self._chosen, read() if math.isnan(written) else written)
        )

    def _rename(self) -> None:
        if name := self.name.text().strip():
            self._paint(partial(series.renamed, self._sets, self._plate, name))

    def _arrange(self) -> None:
        """Divide the chosen wells anew. Standards keep their series, and samples their dilution."""
        role = self._role
        assert role
        sets = Arrangement(self.direction.value, int(self.replicates.value)).sets(self._chosen)
        uses = series.named(role, sets, self._plate)
        if role is WellRole.STANDARD:
            if sorted(sets) == sorted(self._sets) and self.top.text():  # only the order changes
                uses = self._chosen
            self._paint(partial(self._with_series, uses, sets))
        else:
            old = self._chosen
            self._paint(
                lambda: {at: replace(old[at], sample=use.sample) for at, use in uses.items()}
            )


def _title(wells: list[Well]) -> str:
    if len(wells) < 2:
        return f"Well {wells[0]}" if wells else "No wells chosen"
    return f"{counted(len(wells), 'well')}, {wells[0]} to {wells[-1]}"
