"""The legend and the caption below a chart."""

from html import escape

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel

from regstudio.charts.chart import Chart
from regstudio.gui.theme import Look
from regstudio.gui.widgets import elided


class Footer(QLabel):
    def __init__(self, look: Look) -> None:
        super().__init__(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self._look = look
        self._shown: object = None
        self.setProperty("role", "muted")
        self.setMinimumWidth(1)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)

    def describe(self, chart: Chart, reading: str = "") -> None:
        """A reading takes the caption's place and not more, so the plot holds still under it."""
        if (
            self._shown == (shown := (chart.legend, chart.remarks, reading, self._look.theme))
            and self.isVisible()
        ):
            return
        self._shown = shown
        keys = [
            f"<font color='{self._look.theme.color(color).name()}'>●</font>&nbsp;"
            + escape(elided(text, 22)).replace(" ", "&nbsp;")
            for text, color in chart.legend
        ]
        if not reading:
            self.setMinimumHeight(0)
            self.setMaximumHeight(self.screen().size().height())
        elif self.isVisible():
            self.setFixedHeight(self.height())
        self.setWordWrap(not reading)
        text = escape(reading or elided(chart.remarks, 160))
        self.setText(f"<small>{' &nbsp; '.join([*keys, text])}</small>")
        self.setVisible(bool(keys or text))
