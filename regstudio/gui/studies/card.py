"""One chart of a study."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QSizePolicy

from regstudio.charts.chart import Chart
from regstudio.export.figure_content import FigureContent
from regstudio.gui.plots.footer import Footer
from regstudio.gui.plots.view import ChartView
from regstudio.gui.state.context import Context
from regstudio.gui.widgets.basic import IconButton, MaximizeButton, column, label, row


class ChartCard(QFrame):
    """A titled chart of a study, with buttons that export and maximize it."""

    def __init__(self, context: Context, title: str) -> None:
        super().__init__()
        self._document = context.document
        appearance = context.appearance
        self.view = ChartView(appearance)
        self._footer = Footer(appearance)
        self._figure_button = IconButton(appearance, "image-outline", "Export as a figure")
        self._figure_button.clicked.connect(self._export)
        self.maximize_button = MaximizeButton(appearance)
        self.view.setAccessibleName(title)
        self.view.grab_drags(Qt.CursorShape.ArrowCursor, title)
        self.setProperty("role", "card")
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Ignored)
        buttons = (self._figure_button, self.maximize_button)
        heading = row(label(title, "card"), None, *buttons, spacing=0)
        self.setLayout(column(heading, self.view, self._footer, margin=4, spacing=0))

    def hasHeightForWidth(self) -> bool:
        """Return False, so that the card's contents do not decide its height in the grid."""
        return False

    def show_chart(self, chart: Chart) -> None:
        """Draw a chart, and describe it in the footer."""
        self.view.show_chart(chart)
        self._footer.describe(chart)

    def dim(self, reason: str) -> None:
        """Fade a chart that is out of date, and say why. With "", show it in full again."""
        self.view.dim(reason)
        self._figure_button.setEnabled(not reason)

    def _export(self) -> None:
        if chart := self.view.framed:
            self._document.figure_requested.emit(lambda _: FigureContent(chart))
