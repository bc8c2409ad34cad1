"""Chooses the two parameters that a study's surface is drawn over."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from regstudio.charts.loss_contours import surface_options
from regstudio.charts.options import Choices, resolve_choices
from regstudio.fitting.fit import Fit
from regstudio.gui.widgets.basic import Picker, form


class AxesPicker(QWidget):
    picked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._wanted: Choices = {}
        self._pickers = {key: Picker("") for key in ("x", "y", "rest")}
        self._form = form(
            dict(zip(("Across", "Up", "The rest"), self._pickers.values(), strict=True))
        )
        self.setLayout(self._form)
        for picker in self._pickers.values():
            picker.picked.connect(self._pick)

    def choices_for(self, fit: Fit) -> Choices:
        options = {option.key: option for option in surface_options(fit)}
        chosen = resolve_choices(options.values(), self._wanted)
        for key, picker in self._pickers.items():
            self._form.setRowVisible(picker, "rest" in options)
            if key in options:
                picker.offer(options[key].values, chosen[key])
        return chosen

    def _pick(self) -> None:
        self._wanted = {key: picker.value for key, picker in self._pickers.items()}
        self.picked.emit()
