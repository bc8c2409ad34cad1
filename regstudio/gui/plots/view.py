"""A chart on the screen, with its axes. The wheel zooms it, and the right button pans it."""

from dataclasses import replace

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QMarginsF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QFont, QPainter, QResizeEvent
from PySide6.QtWidgets import QSizePolicy

from regstudio.charts.chart import Box, Chart
from regstudio.charts.density_source import WHOLE
from regstudio.gui.plots.axis import ChartAxis
from regstudio.gui.plots.gestures import Gestures
from regstudio.gui.plots.magnification import magnification
from regstudio.gui.plots.painting import reported_later
from regstudio.gui.plots.picture import Picture
from regstudio.gui.plots.pointer import ChartPointer
from regstudio.gui.theme import Appearance

DIMMING = 0.68
"""The opacity of the background's color over a chart that is dimmed."""
MARGINS = QMarginsF(2, 6, 12, 2)


class ChartView(pg.GraphicsView):  # type: ignore[misc]
    """A widget that shows a chart with its axes. Its `pointer` signals what the user does there."""

    zoomed = Signal()
    """Emitted when the view is zoomed or panned."""
    reframed = Signal()
    """Emitted when the view is zoomed, panned or resized."""

    def __init__(self, appearance: Appearance) -> None:
        super().__init__()
        gestures = Gestures()
        self._gestures = gestures
        self._bottom = ChartAxis("bottom", gestures)
        self._left = ChartAxis("left", gestures)
        self._appearance = appearance
        self._font = QFont(self.font())
        self.dimmed_because = ""
        """The reason why the chart is dimmed, which is written over it, or "" if it is not."""
        self.picture = Picture(gestures)
        self.pointer = ChartPointer(self, gestures, self.picture)
        gestures.setZValue(1)  # above the grid lines
        for item in (self._bottom, self._left, gestures):
            self.addItem(item)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setMinimumSize(150, 90)
        # A redraw can change the caption and so resize this view. In the middle of `_show_axes`,
        # that would leave the axes placed for the earlier size.
        gestures.sigResized.connect(self.reframed, Qt.ConnectionType.QueuedConnection)
        gestures.sigRangeChanged.connect(self.zoomed)
        self.zoomed.connect(self.reframed)
        self.pointer.reset_requested.connect(self.reset_zoom)
        appearance.changed.connect(self._recolor)
        self._recolor()

    def show_chart(self, chart: Chart) -> None:
        """Show a chart at the current zoom, and lay the axes out again if they have changed."""
        old = self.chart
        if old is not chart:
            self._paint_with_the_window()
            self.picture.show_chart(chart)
            if old is None or (old.x, old.y) != (chart.x, chart.y):
                self._show_axes()

    def reset_zoom(self) -> None:
        """Show the whole chart."""
        if self.shares_shown != WHOLE:
            self._gestures.reset()

    def dim(self, reason: str) -> None:
        """Fade the chart, and write the reason over it. With "", show it in full again."""
        if reason != self.dimmed_because:
            self.dimmed_because = reason
            self._paint_with_the_window()

    @property
    def chart(self) -> Chart | None:
        """The chart on show, if there is one."""
        return self.picture.chart

    @property
    def window_shown(self) -> Box:
        """The visible ranges of x and y, in the chart's units."""
        return self.picture.box_of(self._gestures.rect())

    @property
    def shares_shown(self) -> Box:
        """The visible ranges of x and y, where the chart's limits are 0 and 1."""
        (left, right), (bottom, top) = self._gestures.viewRange()
        return (left, right), (bottom, top)

    @property
    def framed(self) -> Chart | None:
        """The chart with the visible ranges as its limits, or None if there is no chart."""
        if self.chart is None or self.shares_shown == WHOLE:
            return self.chart
        x, y = self.window_shown
        x_axis = replace(self.chart.x, limits=x)
        y_axis = replace(self.chart.y, limits=y)
        return replace(self.chart, x=x_axis, y=y_axis)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._paint_with_the_window()
        super().resizeEvent(event)
        if event:
            with reported_later():
                self._rescale()

    def drawForeground(self, painter: QPainter, exposed: QRectF) -> None:
        if self.dimmed_because:
            theme = self._appearance.theme
            veil = QColor(theme.surface)
            veil.setAlphaF(DIMMING)
            painter.fillRect(exposed, veil)
            painter.setFont(self._font)
            painter.setPen(QColor(theme.text))
            area = self._gestures.geometry()
            painter.drawText(area, Qt.AlignmentFlag.AlignCenter, self.dimmed_because)

    def _paint_with_the_window(self) -> None:
        """Mark the whole scene as changed, so that it is painted with the window's next update.

        If only an item changes, the whole window is painted at once, ahead of its layout and of the
        other plots.
        """
        self.scene().update()

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.pointer.hovered.emit(None)

    def _show_axes(self) -> None:
        """Place the axes and the plot area now, since a layout would wait for a first paint."""
        if self.chart is None:
            return
        is_table = self.chart.x.categories and self.chart.y.categories
        for axis in (self._bottom, self._left):  # lines would strike through a table's numbers
            axis.has_grid = not is_table
        below = self._bottom.show_axis(self.chart.x, self._font)
        height = self.height() - MARGINS.top() - MARGINS.bottom() - below
        beside = self._left.show_axis(self.chart.y, self._font, height)
        room = QRectF(self.rect()).marginsRemoved(MARGINS).adjusted(beside, 0, 0, -below)
        area = QRectF(0, 0, *self.chart.fitted_into(room.width(), room.height()))
        area.moveCenter(room.center())
        self._gestures.setGeometry(area)
        self._bottom.setGeometry(area.left(), area.bottom(), area.width(), below)
        self._left.setGeometry(area.left() - beside, area.top(), beside, area.height())

    def _recolor(self) -> None:
        theme = self._appearance.theme
        self.setBackground(theme.surface)
        self._gestures.rbScaleBox.setPen(pg.mkPen(theme.path))
        self._gestures.rbScaleBox.setBrush(theme.color("path", 0.15))
        self._bottom.recolor(theme)
        self._left.recolor(theme)
        self._rescale()

    def _rescale(self) -> None:
        scale = magnification(self)
        self._font.setPointSizeF((self.font().pointSizeF() - 0.5) * scale)
        self.picture.restyle(self._appearance.theme, self._font, scale, self.devicePixelRatioF())
        self._show_axes()
