"""The curve library: a list to search, with a thumbnail and the equation of each curve."""

import numpy as np
from PySide6.QtCore import QPointF, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QKeyEvent, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QFrame, QLineEdit, QListWidget, QListWidgetItem, QWidget

from regstudio.compute.arrays import Floats
from regstudio.expressions.functions import CONSTANTS
from regstudio.expressions.latex import latex_of
from regstudio.expressions.parser import parse
from regstudio.expressions.program import Program
from regstudio.expressions.tree import Name
from regstudio.gui.state.context import Context
from regstudio.gui.theme import Theme
from regstudio.gui.widgets.basic import button, column, label, row
from regstudio.gui.widgets.typeset import Typeset
from regstudio.models.curves.curve import Curve
from regstudio.models.curves.registry import CURVES
from regstudio.models.equation import Component
from regstudio.project.curve_edits import equation_of, with_curve

THUMBNAIL = QSize(60, 38)
NAME = Qt.ItemDataRole.UserRole
"""The item data role that holds a curve's name."""


class Library(QFrame):
    """A popup in which to search the curves, and to use one or add it to the model."""

    def __init__(self, context: Context, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        self._document = context.document
        self._appearance = context.appearance
        self.search = QLineEdit(placeholderText="Search, as in: decay, IC50, peak, enzyme")
        self.search.setAccessibleName("Search the curves")
        self.list = QListWidget()
        self.list.setIconSize(THUMBNAIL)
        self.list.setUniformItemSizes(True)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.typeset = Typeset(context.appearance)
        self.reports = label(role="muted", wrap=True)
        self.add_button = button("Add to the model", lambda: self._use_chosen(adding=True))
        self.use_button = button("Use this curve", self._use_chosen, "primary")
        buttons = row(None, self.add_button, self.use_button)
        self.setLayout(
            column(self.search, self.list, self.typeset, self.reports, buttons, margin=10)
        )
        self.setProperty("role", "popup")
        self.resize(560, 540)
        self.search.textChanged.connect(self._list_matches)
        self.search.returnPressed.connect(self._use_chosen)
        # The lambda drops the signal's item, which would be passed as `adding`.
        self.list.itemActivated.connect(lambda: self._use_chosen())
        self.list.currentItemChanged.connect(self._describe)

    def open_beside(self, anchor: QWidget) -> None:
        """Show the popup to the right of a widget, with the search cleared."""
        project = self._document.project
        self.add_button.setVisible(bool(project and equation_of(project)))
        self.search.clear()
        self._list_matches()
        corner = anchor.mapToGlobal(anchor.rect().topRight())
        screen = anchor.screen()
        lowest = screen.availableGeometry().bottom() - self.height()
        top = max(min(corner.y() - 60, lowest), 0)
        self.move(corner.x() + 6, top)
        self.show()
        self.search.setFocus()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """Pass Up and Down to the list while the search field has the focus."""
        if event.key() in (Qt.Key.Key_Up, Qt.Key.Key_Down) and self.search.hasFocus():
            self.list.keyPressEvent(event)
        else:
            super().keyPressEvent(event)

    @property
    def _chosen(self) -> Curve | None:
        item = self.list.currentItem()
        return CURVES[item.data(NAME)] if item else None

    def _list_matches(self) -> None:
        self.list.clear()
        for curve in CURVES.values():
            if _matches(curve, self.search.text()):
                text = f"{curve.title}  ·  {curve.family}\n{curve.equation}"
                item = QListWidgetItem(_thumbnail(curve, self._appearance.theme), text, self.list)
                item.setData(NAME, curve.name)
        self.list.setCurrentRow(0)
        self._describe()

    def _describe(self) -> None:
        curve = self._chosen
        for action in (self.add_button, self.use_button):
            action.setEnabled(curve is not None)
        if curve is None:
            self.typeset.show_latex("")
            self.reports.setText("No curve matches. Any equation can be typed as the model.")
            return
        self.typeset.show_latex("y = " + latex_of(Component(curve, Name("x"), "").tree))
        text = f"Typed as {curve.name}(x)."
        if curve.derived:
            text += f" It also reports {', '.join(curve.derived)}."
        self.reports.setText(text)

    def _use_chosen(self, adding: bool = False) -> None:
        if curve := self._chosen:
            self.hide()
            self._document.edit(
                f"Use {curve.name}", lambda project: with_curve(project, curve.name, adding)
            )


def _matches(curve: Curve, query: str) -> bool:
    """Return whether every word of the query occurs in the curve's description."""
    about = (curve.name, curve.title, curve.family, curve.keywords, curve.equation, *curve.derived)
    return all(word in " ".join(about).casefold() for word in query.casefold().split())


def _example_of(curve: Curve) -> Floats:
    """Return the curve's values over its domain at its example parameters, two for each pixel."""
    low, high = curve.domain
    spacing = np.geomspace if curve.log_x and low > 0 else np.linspace
    x = np.asarray(spacing(low, high, 2 * THUMBNAIL.width()))
    values: dict[str, Floats | float] = {**CONSTANTS, **curve.example, "x": x}
    program = Program([parse(curve.equation)])
    (heights,) = program({Name(name): value for name, value in values.items()})
    return np.broadcast_to(heights, 2 * THUMBNAIL.width())


def _thumbnail(curve: Curve, theme: Theme) -> QIcon:
    heights = _example_of(curve)
    ratio = 2
    spread = np.ptp(heights)
    shares = (heights - heights.min()) / spread if spread else np.full(len(heights), 0.5)
    x = np.linspace(5, THUMBNAIL.width() - 5, len(heights))
    y = 5 + (1 - shares) * (THUMBNAIL.height() - 10)
    pixmap = QPixmap(THUMBNAIL * ratio)
    pixmap.setDevicePixelRatio(ratio)
    pixmap.fill(QColor(theme.window))
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(theme.color("fit"), 1.8))
        painter.drawPolyline([*map(QPointF, x.tolist(), y.tolist())])
    return QIcon(pixmap)
