"""The legend and the caption below a chart."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QLabel

from regstudio.charts.chart import Chart
from regstudio.gui.plots.view import magnification
from regstudio.gui.theme import Appearance
from regstudio.gui.widgets.basic import elided

LONGEST_KEY = 30
"""A longer one loses its middle, since the names of fits differ at their ends."""


class Footer(QLabel):
    def __init__(self, appearance: Appearance) -> None:
        super().__init__(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self._appearance = appearance
        self._chart: Chart | None = None
        self._shown: object = None
        self.setProperty("role", "muted")
        self.setMinimumWidth(1)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Its text grows with the plot's."""
        super().resizeEvent(event)
        if self._chart and event.size().width() != event.oldSize().width():
            self.describe(self._chart)

    def describe(self, chart: Chart, reading: str = "") -> None:
        """A reading takes the caption's place and not more, so the plot holds still under it."""
        self._chart, scale = chart, magnification(self.parentWidget() or self)
        shown = chart.legend, chart.remarks, reading, scale, self._appearance.theme
        if shown == self._shown and self.isVisible():
            return
        self._shown = shown
        keys = [
            f"<font color='{self._appearance.theme.color(color).name()}'>●</font>&nbsp;"
            + escape(
                text if len(text) <= LONGEST_KEY else f"{text[:8]}…{text[9 - LONGEST_KEY :]}"
            ).replace(" ", "&nbsp;")
            for text, color in chart.legend
        ]
        if not reading:
            self.setMinimumHeight(0)
            self.setMaximumHeight(self.screen().size().height())
        elif self.isVisible():
            self.setFixedHeight(self.height())
        self.setWordWrap(not reading)
        size = 0.84 * self.font().pointSizeF() * scale
        text = escape(reading or elided(chart.remarks, 160))
        self.setText(
            f"<span style='font-size: {size:.0f}pt'>{' &nbsp; '.join([*keys, text])}</span>"
        )
        self.setVisible(bool(keys or text))
