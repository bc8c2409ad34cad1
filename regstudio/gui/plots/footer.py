"""The legend and the caption below a chart."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLabel

from regstudio.charts.chart import Chart
from regstudio.charts.palette import Color
from regstudio.gui.plots.view import magnification
from regstudio.gui.theme import Appearance
from regstudio.gui.widgets.basic import elided

LONGEST_KEY = 30
"""The most characters that an entry of the legend may show."""


class Footer(QLabel):
    """A label with a chart's legend, followed by its caption or by the reading of a probe."""

    def __init__(self, appearance: Appearance) -> None:
        super().__init__(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self._appearance = appearance
        self._chart: Chart | None = None
        self._shown: object = None
        self.setProperty("role", "muted")
        self.setMinimumWidth(1)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Set the text again at a new width, because its size follows that of the plot's text."""
        super().resizeEvent(event)
        if self._chart and event.size().width() != event.oldSize().width():
            self.describe(self._chart)

    def describe(self, chart: Chart, reading: str = "") -> None:
        """Show a chart's legend, followed by `reading` if there is one and else by the caption.

        A reading takes no more room than the caption did, so that the plot does not move.
        """
        self._chart = chart
        scale = magnification(self.parentWidget() or self)
        shown = (chart.legend, chart.remarks, reading, scale, self._appearance.theme)
        if shown == self._shown and self.isVisible():
            return
        self._shown = shown
        keys = [self._legend_entry(text, color) for text, color in chart.legend]
        if not reading:
            self.setMinimumHeight(0)
            self.setMaximumHeight(self.screen().size().height())
        elif self.isVisible():
            self.setFixedHeight(self.height())
        self.setWordWrap(not reading)
        size = 0.84 * self.font().pointSizeF() * scale
        text = escape(reading or elided(chart.remarks, 160))
        content = " &nbsp; ".join([*keys, text])
        self.setText(f"<span style='font-size: {size:.0f}pt'>{content}</span>")
        self.setVisible(bool(keys or text))

    def _legend_entry(self, text: str, color: Color) -> str:
        """Return the markup for a colored dot and its text, which never wraps."""
        if len(text) > LONGEST_KEY:
            # The middle is dropped, since the names of fits differ at their ends.
            text = f"{text[:8]}…{text[9 - LONGEST_KEY :]}"
        color_name = self._appearance.theme.color(color).name()
        unbroken = escape(text).replace(" ", "&nbsp;")
        return f"<font color='{color_name}'>●</font>&nbsp;{unbroken}"
