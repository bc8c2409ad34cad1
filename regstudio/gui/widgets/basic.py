"""Small building blocks. Text is plain unless a caller escapes it and asks for markup."""

from collections.abc import Callable, Iterable, Mapping
from html import escape

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QPaintEvent, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QButtonGroup,
    QComboBox,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QMenu,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSlider,
    QStyle,
    QStyleOptionComboBox,
    QStylePainter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from regstudio.gui.theme import Appearance

Item = QWidget | QLayout | None
"""None is a stretch."""


def label(text: str = "", role: str = "", wrap: bool = False) -> QLabel:
    widget = QLabel(text, textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setProperty("role", role)
    if wrap:
        widget.setMinimumWidth(1)  # or one long name would widen its whole panel
        widget.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    return widget


def button(text: str, clicked: Callable[[], object], role: str = "") -> QPushButton:
    widget = QPushButton(menu_text(text), autoDefault=False)
    widget.setProperty("role", role)
    widget.clicked.connect(lambda: clicked())
    return widget


class IconButton(QToolButton):
    def __init__(self, appearance: Appearance, icon: str, tip: str) -> None:
        super().__init__(popupMode=QToolButton.ToolButtonPopupMode.InstantPopup)
        self._appearance = appearance
        self.setToolTip(tip)
        self.setAccessibleName(tip)
        self.show_icon(icon)
        appearance.changed.connect(self._recolor)

    def show_icon(self, icon: str) -> None:
        self._icon = icon
        self._recolor()

    def _recolor(self) -> None:
        self.setIcon(self._appearance.theme.icon(self._icon))


class MaximizeButton(IconButton):
    def __init__(self, appearance: Appearance) -> None:
        super().__init__(appearance, "arrow-expand", "Maximize or restore")
        self.setCheckable(True)
        self.toggled.connect(self._show_state)

    def _show_state(self, maximized: bool) -> None:
        self.show_icon("arrow-collapse" if maximized else "arrow-expand")


def frame(role: str, layout: QLayout) -> QFrame:
    widget = QFrame()
    widget.setProperty("role", role)
    widget.setLayout(layout)
    return widget


def row(*items: Item, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _filled(QHBoxLayout(), items, margin, spacing)


def column(*items: Item, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _filled(QVBoxLayout(), items, margin, spacing)


def _filled(layout: QBoxLayout, items: Iterable[Item], margin: int, spacing: int) -> QBoxLayout:
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for item in items:
        if item is None:
            layout.addStretch(1)
        elif isinstance(item, QLayout):
            layout.addLayout(item)
        else:
            layout.addWidget(item)
    return layout


def form(fields: Mapping[str, QWidget]) -> QFormLayout:
    layout = QFormLayout(horizontalSpacing=8, verticalSpacing=5)
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    refill(layout, fields)
    return layout


def refill(layout: QFormLayout, fields: Mapping[str, QWidget]) -> None:
    clear(layout)
    while layout.rowCount():
        layout.removeRow(0)
    for name, field in fields.items():
        field.setAccessibleName(name)
        layout.addRow(label(elided(name, 20)), field)


def clear(layout: QLayout) -> None:
    while layout.count():
        item = layout.takeAt(0)
        if item and (widget := item.widget()):
            widget.blockSignals(True)  # losing the focus must not count as an edit
            widget.hide()
            widget.deleteLater()


def scrolling(layout: QLayout) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setWidget(frame("panel", layout))
    return area


def elided(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1] + "…"


def menu_text(text: str) -> str:
    """Qt takes & for the mark of a shortcut."""
    return text.replace("&", "&&")


def tooltip(text: str) -> str:
    """Qt guesses whether a tooltip is markup, so plain text has to be passed as markup."""
    return f"<qt>{escape(text).replace(chr(10), '<br>')}</qt>"


def add_choice(
    menu: QMenu, text: str, chosen: Callable[[], object], checked: bool | None = None
) -> None:
    action = menu.addAction(menu_text(text))
    action.setCheckable(checked is not None)
    action.setChecked(bool(checked))
    action.triggered.connect(lambda: chosen())


class Picker(QComboBox):
    """A drop-down list of labeled values, which signals only what the user picks."""

    picked = Signal(str)

    def __init__(self, name: str, values: Mapping[str, str] | None = None, role: str = "") -> None:
        super().__init__(maxVisibleItems=20, minimumContentsLength=3)
        self.setAccessibleName(name)
        self.setProperty("role", role)
        self._values: list[tuple[str, str]] = []
        self.offer(values or {})
        self.activated.connect(self._announce)

    @property
    def value(self) -> str:
        return str(self.currentData() or "")

    def offer(self, values: Mapping[str, str], current: str | None = None) -> None:
        if list(values.items()) != self._values:
            self._values = list(values.items())
            self.clear()
            for value, text in self._values:
                self.addItem(text, value)
        if current is not None:
            self.show_value(current)

    def show_value(self, value: str) -> None:
        self.setCurrentIndex(self.findData(value))
        self.updateGeometry()

    def sizeHint(self) -> QSize:
        """As wide as the value that it shows."""
        width = self.fontMetrics().horizontalAdvance(elided(self.currentText(), 24)) + 32
        return QSize(width, super().sizeHint().height())

    def minimumSizeHint(self) -> QSize:
        return QSize(min(56, self.sizeHint().width()), self.sizeHint().height())

    def paintEvent(self, event: QPaintEvent) -> None:
        """A value that is too long ends in dots, and not in half a letter."""
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        parts = QStyle.ComplexControl.CC_ComboBox, option, QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(*parts, self).width()
        option.currentText = self.fontMetrics().elidedText(
            self.currentText(), Qt.TextElideMode.ElideRight, room
        )
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(QStyle.ComplexControl.CC_ComboBox, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(self.view().sizeHintForColumn(0) + 30, 500))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # scrolling a panel must not change the model

    def _announce(self) -> None:
        self.updateGeometry()
        self.picked.emit(self.value)


class Slider(QSlider):
    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()  # likewise


class SegmentedButtons(QWidget):
    """Rows of buttons, of which one is down."""

    def __init__(self, tips: Mapping[str, str], across: int = 3) -> None:
        super().__init__()
        self.group = QButtonGroup(self)
        for index, (text, tip) in enumerate(tips.items()):
            segment = QPushButton(text)
            segment.setCheckable(True)
            segment.setChecked(index == 0)
            segment.setToolTip(tooltip(tip))
            segment.setMinimumWidth(1)
            self.group.addButton(segment, index)
        buttons = self.group.buttons()
        rows = (row(*buttons[n : n + across], spacing=3) for n in range(0, len(tips), across))
        self.setLayout(column(*rows, spacing=3))


class CollapsibleSection(QWidget):
    """A titled section that is closed until it is wanted."""

    def __init__(self, appearance: Appearance, title: str, content: QLayout) -> None:
        super().__init__()
        self.header = IconButton(appearance, "chevron-right", "")
        self.header.setText(title)
        self.header.setAccessibleName(title)
        self.header.setProperty("role", "fold")
        self.header.setCheckable(True)
        self.header.setToolButtonStyle(Qt.ToolButtonStyle.ToolButtonTextBesideIcon)
        self.header.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self._body = frame("panel", content)
        self.setLayout(column(self.header, self._body, spacing=2))
        self._body.hide()
        self.header.toggled.connect(self._unfold)

    def _unfold(self, unfolded: bool) -> None:
        self._body.setVisible(unfolded)
        self.header.show_icon("chevron-down" if unfolded else "chevron-right")
