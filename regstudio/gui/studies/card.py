"""The titled parts of a study's page."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QLabel, QLayout, QSizePolicy, QWidget

from regstudio.charts.chart import Chart
from regstudio.gui.plots.footer import Footer
from regstudio.gui.plots.magnification import LEAST_MAGNIFICATION
from regstudio.gui.plots.view import ChartView
from regstudio.gui.state.context import Context
from regstudio.gui.widgets.basic import IconButton, MaximizeButton, column, label, row


def magnify_text(widget: QWidget, scale: float) -> None:
    """Set the text of a widget, and of all that is in it, to a multiple of the usual size."""
    size = widget.window().font().pointSizeF() * scale
    sheet = f"* {{ font-size: {size:.1f}pt; }}" if scale > 1 else ""
    if sheet != widget.styleSheet():
        widget.setStyleSheet(sheet)


class Card(QFrame):
    """A titled part of a study, with a button that maximizes it."""

    def __init__(self, context: Context, title: str, *parts: QWidget) -> None:
        """Create a card whose first part takes all the room that the others leave."""
        super().__init__()
        self.maximize_button = MaximizeButton(context.appearance)
        self.heading = label(title, "card")
        self._texts = [self.heading, *(part for part in parts if type(part) is QLabel)]
        self._top = row(self.heading, None, self.maximize_button, spacing=0)
        self.setProperty("role", "card")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        layout = column(self._top, *parts, margin=4, spacing=0)
        layout.setStretch(1, 1)
        self.setLayout(layout)
        self._parts = layout

    def add_beside_title(self, widget: QWidget) -> None:
        """Put a control between the card's title and its buttons."""
        self._top.insertWidget(2, widget)

    def add_above(self, layout: QLayout) -> None:
        """Put some controls between the card's title and its parts."""
        layout.setContentsMargins(6, 0, 4, 4)
        self._parts.insertLayout(1, layout)

    def add_below(self, layout: QLayout) -> None:
        """Put some controls under the card's parts."""
        layout.setContentsMargins(6, 2, 4, 2)
        self._parts.addLayout(layout)

    def hasHeightForWidth(self) -> bool:
        """Return False, so that the card's contents do not decide its height in the grid."""
        return False

    def magnify(self, scale: float) -> None:
        """Set the card's text to at least this multiple of the usual size."""
        for text in self._texts:
            magnify_text(text, scale)


class ChartCard(Card):
    """A card with a chart, and a button that exports it."""

    def __init__(self, context: Context, title: str) -> None:
        appearance = context.appearance
        view = ChartView(appearance)
        footer = Footer(appearance)
        super().__init__(context, title, view, footer)
        self.view = view
        self._footer = footer
        self._document = context.document
        self._figure_button = IconButton(appearance, "image-outline", "Export as a figure")
        self._figure_button.clicked.connect(self._export)
        self.add_beside_title(self._figure_button)
        self.view.setAccessibleName(title)
        self.view.pointer.grab_drags(Qt.CursorShape.ArrowCursor, title)

    def show_chart(self, chart: Chart) -> None:
        """Draw a chart, and describe it in the footer."""
        self.view.show_chart(chart)
        self._footer.describe(chart)

    def dim(self, reason: str) -> None:
        """Fade a chart that is out of date, and say why. With "", show it in full again."""
        self.view.dim(reason)
        self._figure_button.setEnabled(not reason)

    def magnify(self, scale: float) -> None:
        """Set the title, and the chart however small it is, to at least this magnification."""
        super().magnify(scale)
        for widget in (self, self.view):
            widget.setProperty(LEAST_MAGNIFICATION, scale)

    def _export(self) -> None:
        if chart := self.view.framed:
            self._document.figure_requested.emit(chart)
