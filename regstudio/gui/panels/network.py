"""The controls that pass the terms through a neural network, and choose its size."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QCheckBox, QSpinBox, QWidget

from regstudio.gui.widgets.basic import form
from regstudio.gui.widgets.picker import Picker
from regstudio.models.network import ACTIVATIONS, MAX_LAYERS, MAX_UNITS, Network
from regstudio.models.terms import Formula


class NetworkPicker(QWidget):
    """A network's units, layers and activation. It is hidden until its `switch` is ticked."""

    changed = Signal(str, object)
    """The name of an edit, and the formula or the network that it leads to."""

    def __init__(self) -> None:
        super().__init__()
        self._formula: Formula | None = None
        self.switch = QCheckBox("Neural network")
        self.switch.setToolTip("Pass the predictors through hidden units, which can bend the fit.")
        self.units = QSpinBox()
        self.units.setRange(1, MAX_UNITS)
        self.units.setKeyboardTracking(False)
        self.units.setAccessibleName("Hidden units")
        self.layers = Picker("Hidden layers", {str(n): str(n) for n in range(1, MAX_LAYERS + 1)})
        self.activation = Picker("Activation", {name: name for name in ACTIVATIONS})
        fields = {"Units": self.units, "Layers": self.layers, "Activation": self.activation}
        self.setLayout(form(fields))
        self.hide()
        self.switch.clicked.connect(self._switch)
        self.units.valueChanged.connect(lambda count: self._change("units", hidden=count))
        self.layers.picked.connect(lambda count: self._change("layers", layers=int(count)))
        self.activation.picked.connect(lambda name: self._change("activation", activation=name))

    def show_formula(self, formula: Formula) -> None:
        """Show the size of a network, or only the switch for other terms."""
        self._formula = formula
        self.switch.setChecked(isinstance(formula, Network))
        self.setVisible(isinstance(formula, Network))
        if isinstance(formula, Network):
            self.units.setValue(formula.hidden)
            self.layers.show_value(str(formula.layers))
            self.activation.show_value(formula.activation)

    def _switch(self, wanted: bool) -> None:
        if formula := self._formula:
            kind = Network if wanted else Formula
            self.changed.emit("Switch the network", kind(formula.response, formula.terms))

    def _change(self, what: str, **options: Any) -> None:
        if self._formula and (network := replace(self._formula, **options)) != self._formula:
            self.changed.emit(f"Change the {what}", network)
