"""The options of a plot that stand beside its title, such as what is on its axes."""

from collections.abc import Sequence
from functools import partial
from itertools import zip_longest

from PySide6.QtCore import QSize, Signal
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLabel, QMenu, QSizePolicy, QToolButton, QWidget

from regstudio.charts.options import Choices, Option
from regstudio.feedback.typography import printed_name
from regstudio.gui.widgets.basic import add_choice, label, row
from regstudio.gui.widgets.picker import Picker

AXES = {"x": "Across", "y": "Up"}
"""The title of each axis in the menu, by the key of its option."""


class HeaderOptions(QWidget):
    """A picker for each option or, where those would be cut off, one button with a menu."""

    chosen = Signal(str, str)
    """Emitted with the key of an option, and the value that the user chose for it."""

    def __init__(self) -> None:
        super().__init__()
        self._options: Sequence[Option] = ()
        self._choices: Choices = {}
        self._pickers: list[tuple[QLabel, Picker]] = []
        self._places = row(spacing=0)
        self.menu_button = QToolButton(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self.menu_button.setMenu(QMenu(self))
        self.menu_button.setToolTip("Choose what is plotted")
        self.menu_button.menu().aboutToShow.connect(self._fill_menu)
        self.setLayout(row(self._places, self.menu_button, None, spacing=0))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self._arrange()

    def offer(self, options: Sequence[Option], choices: Choices) -> None:
        """Show these options. The pickers are reused: making one takes longer than a plot."""
        self._options = options
        self._choices = choices
        while len(self._pickers) < len(options):
            caption = label(role="muted")
            picker = Picker("", role="quiet")
            picker.picked.connect(partial(self._pick, len(self._pickers)))
            self._pickers.append((caption, picker))
            self._places.addWidget(caption)
            self._places.addWidget(picker)
        for (caption, picker), option in zip(self._pickers, options, strict=False):
            caption.setText(option.label)
            picker.setAccessibleName(option.key)
            texts = {value: printed_name(text) for value, text in option.values.items()}
            picker.offer(texts, choices[option.key])
        self.menu_button.setText("Axes ▾" if len(options) > 1 else "Axis ▾")
        self._arrange()

    def sizeHint(self) -> QSize:
        return self.menu_button.sizeHint()

    def minimumSizeHint(self) -> QSize:
        return QSize(0, self.sizeHint().height())

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._arrange()

    def _arrange(self) -> None:
        used = self._pickers[: len(self._options)]
        needed = sum(caption.sizeHint().width() + picker.full_width for caption, picker in used)
        has_room = needed <= self.width()
        for pair, option in zip_longest(self._pickers, self._options):
            for part in pair:
                part.setVisible(has_room and option is not None)
        self.menu_button.setVisible(not has_room)

    def _pick(self, place: int, value: str) -> None:
        self.chosen.emit(self._options[place].key, value)

    def _fill_menu(self) -> None:
        menu = self.menu_button.menu()
        menu.clear()
        for option in self._options:
            values = menu
            if len(self._options) > 1:
                values = menu.addMenu(AXES.get(option.key, option.label))
            for value, text in option.values.items():
                choose = partial(self.chosen.emit, option.key, value)
                add_choice(values, printed_name(text), choose, value == self._choices[option.key])
