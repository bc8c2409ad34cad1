"""The controls that pass the terms through a neural network, and choose its size."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QGridLayout, QSpinBox, QWidget

from regstudio.gui.state.document import Document
from regstudio.gui.widgets.basic import label
from regstudio.gui.widgets.picker import Picker
from regstudio.models.network import ACTIVATIONS, MAX_LAYERS, MAX_UNITS, Network
from regstudio.models.terms import Formula

MAX_SEED = 2**31 - 1


def count_box(name: str, least: int, most: int) -> QSpinBox:
    """Return a box for a whole number, which reports a typed one only when it is complete."""
    box = QSpinBox(minimum=least, maximum=most, keyboardTracking=False)
    box.setAccessibleName(name)
    box.setToolTip(name)
    return box


class NetworkPicker(QWidget):
    """A network's units, layers, activation and seed. It is hidden until its `switch` is ticked."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._formula: Formula | None = None
        self.switch = QCheckBox("Neural network")
        self.switch.setToolTip("Pass the predictors through hidden units, which can bend the fit.")
        self.units = count_box("Units in each hidden layer", 1, MAX_UNITS)
        self.layers = count_box("Hidden layers", 1, MAX_LAYERS)
        self.activation = Picker("Activation", {name: name for name in ACTIVATIONS})
        self.seed = count_box("The seed of the random starting weights", 0, MAX_SEED)
        self._lay_out()
        self.hide()
        self.switch.clicked.connect(self._switch)
        self.units.valueChanged.connect(lambda count: self._change("units", hidden=count))
        self.layers.valueChanged.connect(lambda count: self._change("layers", layers=count))
        self.activation.picked.connect(lambda name: self._change("activation", activation=name))
        self.seed.valueChanged.connect(self._set_seed)

    def _lay_out(self) -> None:
        fields = {
            "Units": self.units,
            "Layers": self.layers,
            "Shape": self.activation,
            "Seed": self.seed,
        }
        grid = QGridLayout(self)
        grid.setContentsMargins(0, 0, 0, 0)
        grid.setSpacing(4)
        for place, (text, field) in enumerate(fields.items()):
            line, side = divmod(place, 2)
            field.setMinimumWidth(60)
            grid.addWidget(label(text), line, 2 * side)
            grid.addWidget(field, line, 2 * side + 1)
            grid.setColumnStretch(2 * side + 1, 1)

    def show_formula(self, formula: Formula, seed: int) -> None:
        """Show the size of a network, or only the switch for other terms."""
        self._formula = formula
        self.switch.setChecked(isinstance(formula, Network))
        self.setVisible(isinstance(formula, Network))
        if isinstance(formula, Network):
            self.activation.show_value(formula.activation)
            counts = {self.units: formula.hidden, self.layers: formula.layers, self.seed: seed}
            for box, count in counts.items():
                with QSignalBlocker(box):
                    box.setValue(min(count, MAX_SEED))

    def _switch(self, wanted: bool) -> None:
        if formula := self._formula:
            model = (Network if wanted else Formula)(formula.response, formula.terms)
            self._document.set_options("Switch the network", model=str(model))

    def _change(self, what: str, **options: Any) -> None:
        if self._formula:
            model = replace(self._formula, **options)
            self._document.set_options(f"Change the {what}", model=str(model))

    def _set_seed(self, seed: int) -> None:
        self._document.set_options("Change the seed", seed=seed, start={})
