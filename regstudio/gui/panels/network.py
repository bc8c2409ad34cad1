"""The controls that pass the terms through a neural network, and choose its size."""

from dataclasses import replace
from typing import Any

from PySide6.QtWidgets import QCheckBox, QGridLayout, QPushButton, QWidget

from regstudio.gui.state.document import Document
from regstudio.gui.widgets.basic import label
from regstudio.gui.widgets.picker import Picker
from regstudio.models.network import ACTIVATIONS, MAX_LAYERS, MAX_UNITS, Network
from regstudio.models.terms import Formula
from regstudio.project.fit_edits import with_next_seed

USUAL_UNITS = (*range(1, 11), 12, 16, 20, 30, MAX_UNITS)


def offer_units(picker: Picker, units: int) -> None:
    """Have a picker offer the usual numbers of units, and show this one."""
    picker.offer({str(count): str(count) for count in sorted({*USUAL_UNITS, units})}, str(units))


class NetworkPicker(QWidget):
    """A network's units, layers, activation and seed. It is hidden until its `switch` is ticked."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._formula: Formula | None = None
        self.switch = QCheckBox("Neural network")
        self.switch.setToolTip("Pass the predictors through hidden units, which can bend the fit.")
        self.units = Picker("Units in each hidden layer")
        self.layers = Picker("Hidden layers", {str(n): str(n) for n in range(1, MAX_LAYERS + 1)})
        self.activation = Picker("Activation", {name: f"{name} units" for name in ACTIVATIONS})
        self.seed = QPushButton()
        self.seed.setToolTip("Train again, from the random weights of the next seed.")
        self._lay_out()
        self.hide()
        self.switch.clicked.connect(self._switch)
        self.units.picked.connect(lambda count: self._change("units", hidden=int(count)))
        self.layers.picked.connect(lambda count: self._change("layers", layers=int(count)))
        self.activation.picked.connect(lambda name: self._change("activation", activation=name))
        self.seed.clicked.connect(self._reseed)

    def _lay_out(self) -> None:
        fields = {"Units": self.units, "Layers": self.layers}
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(4)
        for side, (text, field) in enumerate(fields.items()):
            field.setMinimumWidth(54)
            grid.addWidget(label(text), 0, 2 * side)
            grid.addWidget(field, 0, 2 * side + 1)
            grid.setColumnStretch(2 * side + 1, 1)
        grid.addWidget(self.activation, 1, 0, 1, 2)
        grid.addWidget(self.seed, 1, 2, 1, 2)

    def show_formula(self, formula: Formula, seed: int) -> None:
        """Show the size of a network, or only the switch for other terms."""
        self._formula = formula
        self.switch.setChecked(isinstance(formula, Network))
        self.setVisible(isinstance(formula, Network))
        if isinstance(formula, Network):
            self.activation.show_value(formula.activation)
            offer_units(self.units, formula.hidden)
            self.layers.show_value(str(formula.layers))
            self.seed.setText(f"Seed {seed} ↻")

    def _switch(self, wanted: bool) -> None:
        if formula := self._formula:
            model = (Network if wanted else Formula)(formula.response, formula.terms)
            self._document.set_options("Switch the network", model=str(model))

    def _change(self, what: str, **options: Any) -> None:
        if self._formula:
            model = replace(self._formula, **options)
            self._document.set_options(f"Change the {what}", model=str(model))

    def _reseed(self) -> None:
        self._document.edit("Change the seed", with_next_seed)
