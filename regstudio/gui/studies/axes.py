"""The controls that choose the two parameters over which a study's surface is drawn."""

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from regstudio.charts.loss_contours import surface_options
from regstudio.charts.options import Choices, resolve_choices
from regstudio.fitting.fit import Fit
from regstudio.gui.widgets.basic import Picker, form


class AxesPicker(QWidget):
    """The pickers of a loss surface's two axes, and of how the other parameters are treated."""

    picked = Signal()

    def __init__(self) -> None:
        super().__init__()
        self._wanted: Choices = {}
        titles = {"x": "Across", "y": "Up", "rest": "The rest"}
        self._pickers = {key: Picker("") for key in titles}
        self._form = form({titles[key]: picker for key, picker in self._pickers.items()})
        self.setLayout(self._form)
        for picker in self._pickers.values():
            picker.picked.connect(self._pick)

    def choices_for(self, fit: Fit) -> Choices:
        """Offer the surface options of a fit, and return the choices that apply to it."""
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
