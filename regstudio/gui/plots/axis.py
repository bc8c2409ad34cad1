"""An axis of a view whose own coordinates always run from 0 to 1."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter

from regstudio.charts.chart import Axis
from regstudio.charts.scales import from_view, to_view
from regstudio.charts.ticks import ticks_for
from regstudio.gui.plots.painting import reported_later
from regstudio.gui.theme import Theme


class ChartAxis(pg.AxisItem):  # type: ignore[misc]
    """A pyqtgraph axis that takes its ticks, their labels and its title from a chart's `Axis`."""

    def __init__(self, side: str, view: pg.ViewBox) -> None:
        self._bounds: QRectF | None = None
        super().__init__(side)
        self.setCacheMode(self.CacheMode.DeviceCoordinateCache)
        self._axis = Axis("", (0, 1))
        self._labels: dict[float, str] = {}
        self._font = QFont()
        self._text_color = QColor()
        self.enableAutoSIPrefix(False)
        self.setStyle(maxTickLevel=0, tickTextOffset=5, hideOverlappingLabels=False, tickAlpha=255)
        self.setStyle(textFillLimits=[(0, 1.5)])
        self.setGrid(255)
        self.linkToView(view)

    def recolor(self, theme: Theme) -> None:
        """Take the colors of the lines and the text from a theme."""
        self.setPen(theme.border)
        self.setTextPen(theme.muted)
        self._text_color = QColor(theme.text)

    def show_axis(self, axis: Axis, font: QFont) -> float:
        """Show a chart's axis, and return the thickness in pixels that it needs."""
        self._axis = axis
        self._font = font
        metrics = QFontMetrics(font)
        self.setTickFont(font)
        self.setVisible(not axis.hidden)
        self.picture = None  # pyqtgraph's cached drawing of the axis
        self._bounds = None
        self.update()
        if axis.hidden:
            return 0
        if self.orientation == "bottom":
            room = 2 * metrics.height() + 6
            self.setHeight(room)
        else:
            texts = [text for _, text in ticks_for(axis, *axis.limits, 8)]
            widest = max(map(metrics.horizontalAdvance, [*texts, "0000"]))
            title_width = metrics.height() if axis.label else 0
            room = widest + title_width + 12
            self.setWidth(room)
        return room

    def boundingRect(self) -> QRectF:
        """Return the axis's bounds, with room for the label of a tick at the very end."""
        if self._bounds is None:
            margin = QFontMetrics(self._font).height()
            self._bounds = QRectF(super().boundingRect()).adjusted(
                -margin, -margin / 2, margin, margin / 2
            )
        return self._bounds

    def moveEvent(self, event: Any) -> None:
        self._remeasure()

    def resizeEvent(self, event: Any = None) -> None:
        self._remeasure()
        super().resizeEvent(event)

    def linkedViewChanged(self, *view: Any) -> None:
        self._remeasure()
        super().linkedViewChanged(*view)

    def _remeasure(self) -> None:
        self.prepareGeometryChange()
        self._bounds = None

    def paint(self, painter: QPainter, *context: Any) -> None:
        with reported_later():
            super().paint(painter, *context)
            self._paint_title(painter)

    def _paint_title(self, painter: QPainter) -> None:
        """Paint the axis's title.

        pyqtgraph's own title is placed a layout late, and is clipped when long.
        """
        size = self.size()
        metrics = QFontMetrics(self._font)
        strip = QRectF(0, size.height() - metrics.height(), size.width(), metrics.height())
        painter.save()
        if self.orientation == "left":
            painter.rotate(-90)
            strip = QRectF(-size.height(), 0, size.height(), metrics.height())
        text = metrics.elidedText(self._axis.label, Qt.TextElideMode.ElideRight, int(strip.width()))
        painter.setFont(self._font)
        painter.setPen(self._text_color)
        painter.drawText(strip, Qt.AlignmentFlag.AlignCenter, text)
        painter.restore()

    def tickValues(self, low: float, high: float, pixels: float) -> list[tuple[float, list[float]]]:
        """Return the ticks in view coordinates, and keep their labels for `tickStrings`."""
        lines_per_tick = 2.8 if self.orientation == "bottom" else 1.25
        max_ticks = pixels / (lines_per_tick * QFontMetrics(self._font).height())
        if self._axis.categories and self.orientation == "bottom":
            # Long names of categories need more room than numbers do.
            longest_name = min(16, max(map(len, self._axis.categories)))
            max_ticks *= 8 / max(8, longest_name * 1.2)
        first = from_view(self._axis, low)
        last = from_view(self._axis, high)
        ticks = ticks_for(self._axis, first, last, max_ticks)
        places = to_view(self._axis, np.array([place for place, _ in ticks], np.float64))
        self._labels = dict(zip(places.tolist(), (text for _, text in ticks), strict=True))
        return [(1.0, list(self._labels))]

    def tickStrings(self, values: list[float], *scales: Any) -> list[str]:
        return [self._labels.get(value, "") for value in values]
