"""The legend and the caption below a chart."""

from collections.abc import Sequence
from html import escape

from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QFont, QFontMetricsF, QHideEvent, QResizeEvent, QShowEvent
from PySide6.QtWidgets import QLabel

from regstudio.charts.chart import Chart, captioned
from regstudio.charts.palette import Color
from regstudio.gui.plots.magnification import magnification
from regstudio.gui.plots.painting import reported_later
from regstudio.gui.theme import Appearance

LONGEST_KEY = 30
"""The most characters that an entry of the legend may show, unless half a line holds more."""
MOST_HEIGHT = 0.19
"""The share of its pane's height that a footer may take, if that is more than two lines."""
TEXT_SHARE = 0.84
"""The size of the text, as a share of the window's, before magnification."""
FILL = 0.95
"""The share of a line that wrapped words can be counted on to fill."""
READING_LENGTH = 80
"""About how many characters the reading of a probe has."""
READING_SHARE = 0.88
"""The share of the usual size at which a reading is set, where a line is too short for it."""
GAP = " &nbsp; "


class Footer(QLabel):
    """A label with a chart's legend, followed by its caption, or else with the reading of a probe.

    What does not fit in a few lines is cut short, and the tooltip has all of it.
    """

    legend_changed = Signal()
    """Emitted when the chart has another legend, and when the footer is shown or hidden."""

    def __init__(self, appearance: Appearance) -> None:
        super().__init__(textFormat=Qt.TextFormat.RichText, wordWrap=True)
        self._appearance = appearance
        self._chart: Chart | None = None
        self._shown: object = None
        """All that the text on show depends on."""
        self._earlier: Sequence[Footer] = ()
        self.setProperty("role", "muted")
        self.setMinimumWidth(1)
        self.setAlignment(Qt.AlignmentFlag.AlignCenter)

    def defer_to(self, earlier: Sequence["Footer"]) -> None:
        """Leave the legend out whenever one of these footers is on show with the same one."""
        self._earlier = earlier
        for footer in earlier:
            footer.legend_changed.connect(self._refresh)

    def resizeEvent(self, event: QResizeEvent) -> None:
        """Set the text again at a new width, because its size follows that of the plot's text."""
        super().resizeEvent(event)
        if event.size().width() != event.oldSize().width():
            with reported_later():
                self._refresh()

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        self.legend_changed.emit()

    def hideEvent(self, event: QHideEvent) -> None:
        super().hideEvent(event)
        self.legend_changed.emit()

    def describe(self, chart: Chart, reading: str = "") -> None:
        """Show a chart's legend and caption, or in their place a `reading` if there is one.

        A reading takes no more room than the caption did, so that the plot does not move.
        """
        is_new_legend = self._chart is None or self._chart.legend != chart.legend
        self._chart = chart
        pane = self.parentWidget() or self
        legend = () if any(one._shows(chart) for one in self._earlier) else chart.legend
        remarks = captioned(chart.remarks, chart.hint)
        shown = (legend, remarks, reading, pane.size(), self._appearance.theme)
        if shown != self._shown or self.isHidden():
            self._shown = shown
            if reading:
                self._write_reading(reading)
            else:
                self._write(legend, remarks)
        if is_new_legend:
            self.legend_changed.emit()

    def _shows(self, chart: Chart) -> bool:
        """Say whether this footer is on show, for a chart with the same legend as another."""
        return self.isVisible() and self._chart is not None and self._chart.legend == chart.legend

    def _refresh(self) -> None:
        if self._chart and not self.isHidden():
            self.describe(self._chart)

    def _usual_font(self) -> QFont:
        font = QFont(self.font())
        size = TEXT_SHARE * font.pointSizeF() * magnification(self.parentWidget() or self)
        font.setPointSize(round(size))
        return font

    def _write_reading(self, reading: str) -> None:
        """Show a reading on one line. A long one is set smaller, and then loses its beginning."""
        room = self.contentsRect().width()
        font = self._usual_font()
        if room < READING_LENGTH * QFontMetricsF(font).averageCharWidth():
            font.setPointSize(round(READING_SHARE * font.pointSize()))
        text = QFontMetricsF(font).elidedText(reading, Qt.TextElideMode.ElideLeft, room)
        if self.isVisible():
            self.setFixedHeight(self.height())
        self.setWordWrap(False)
        self._set_content(escape(text), font)

    def _write(self, legend: Sequence[tuple[str, Color]], remarks: str) -> None:
        pane = self.parentWidget() or self
        font = self._usual_font()
        metrics = QFontMetricsF(font)
        line = FILL * max(pane.width(), 1)  # a card has none until its grid is laid out
        room = line * max(2, int(MOST_HEIGHT * pane.height() / metrics.height()))
        room_for_keys = room - min(line, metrics.horizontalAdvance(remarks))
        keys, used = self._keys(legend, metrics, line, room_for_keys)
        caption = metrics.elidedText(remarks, Qt.TextElideMode.ElideRight, room - used + 1)
        # Where the two need two lines anyway, each gets its own.
        length = metrics.horizontalAdvance(caption)
        has_own_line = max(used, length) <= pane.width() and used + length > line
        parts = (GAP.join(keys), escape(caption))
        content = ("<br>" if has_own_line else GAP).join(filter(None, parts))
        self.setMinimumHeight(0)
        self.setMaximumHeight(self.screen().size().height() if content else 0)
        self.setWordWrap(True)
        all_keys = [self._key(*entry) for entry in legend]
        whole = GAP.join([*all_keys, escape(remarks)])
        is_cut = caption != remarks or keys != all_keys
        self.setToolTip(f"<p>{whole}</p>" if is_cut else "")
        self._set_content(content, font)

    def _set_content(self, markup: str, font: QFont) -> None:
        self.setText(f"<span style='font-size: {font.pointSize()}pt'>{markup}</span>")
        self.show()

    def _keys(
        self, legend: Sequence[tuple[str, Color]], metrics: QFontMetricsF, line: float, room: float
    ) -> tuple[list[str], float]:
        """Return the markup of as much of a legend as fits in some pixels, and its length."""
        longest = max(LONGEST_KEY, int(line / 2 / metrics.averageCharWidth()))
        labels = [_shortened(text, longest) for text, _ in legend]
        widths = [metrics.horizontalAdvance(f"● {label}   ") for label in labels]
        keys = [self._key(label, color) for label, (_, color) in zip(labels, legend, strict=True)]
        if _wrapped_length(widths, line) <= room:
            return keys, _wrapped_length(widths, line)
        counter = metrics.horizontalAdvance(f"+{len(keys)} more   ")
        count = len(keys) - 1
        while count > 1 and _wrapped_length([*widths[:count], counter], line) > room:
            count -= 1
        length = _wrapped_length([*widths[:count], counter], line)
        return [*keys[:count], f"+{len(keys) - count}&nbsp;more"], length

    def _key(self, text: str, color: Color) -> str:
        """Return the markup for a colored dot and its text, which never wraps."""
        color_name = self._appearance.theme.color(color).name()
        unbroken = escape(text).replace(" ", "&nbsp;").replace("…", "…\N{WORD JOINER}")
        return f"<font color='{color_name}'>●</font>&nbsp;{unbroken}"


def _wrapped_length(widths: Sequence[float], line: float) -> float:
    """Return the length of pieces that are set in lines, with what is left at each line's end."""
    length = 0.0
    for width in widths:
        left = -length % line
        length += width if width <= left else left + width
    return length


def _shortened(text: str, longest: int) -> str:
    """Drop the middle of a long entry, since the names of fits differ at their ends."""
    head = longest // 4 + 1
    return text if len(text) <= longest else f"{text[:head]}…{text[head + 1 - longest :]}"
