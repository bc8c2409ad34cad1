"""A chart on the screen: the wheel zooms, the right button pans, and the left one selects."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFont
from PySide6.QtWidgets import QToolTip

from regstudio.charts.chart import Chart
from regstudio.gui.plots.axis import ChartAxis
from regstudio.gui.plots.picture import Picture
from regstudio.gui.theme import Look

GESTURES = (
    "Click or drag to select rows · double-click a point to exclude it · the wheel zooms · "
    "the right button pans · double-click the background to reset"
)
PLAIN_SIZE = (500, 330)
"""Past this size in pixels, text and lines grow with the plot, as a projector needs."""


class _Gestures(pg.ViewBox):  # type: ignore[misc]
    boxed = Signal(object)
    clicked = Signal(object)
    slid = Signal(object)
    sliding = False

    def __init__(self) -> None:
        super().__init__(enableMenu=False, defaultPadding=0)
        self.setLimits(xMin=-20, xMax=20, yMin=-20, yMax=20, minXRange=1e-6, minYRange=1e-6)
        self.reset()

    def reset(self) -> None:
        self.setRange(xRange=(0, 1), yRange=(0, 1), padding=0)

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        event.accept()
        if event.button() != Qt.MouseButton.LeftButton or axis is not None:
            move = self.mapToView(event.lastPos()) - self.mapToView(event.pos())
            self.translateBy(x=move.x() * (axis != 1), y=move.y() * (axis != 0))
        elif self.sliding:
            self.slid.emit(event.pos())
        elif event.isFinish():
            self.rbScaleBox.hide()
            self.boxed.emit(QRectF(event.buttonDownPos(), event.pos()).normalized())
        else:
            self.updateScaleBox(event.buttonDownPos(), event.pos())

    def mouseClickEvent(self, event: Any) -> None:
        event.accept()
        self.clicked.emit(event)


class ChartView(pg.PlotWidget):  # type: ignore[misc]
    boxed = Signal(object)
    """A range in x and in y."""
    picked = Signal(object)
    """The row that was clicked, or None."""
    pointed = Signal(object)
    """The x that was clicked, while `aiming`."""
    slid = Signal(object)
    """The x that is being dragged to, in a plot that has something to drag."""
    toggled = Signal(object)
    menu_requested = Signal(object, object)

    def __init__(self, look: Look) -> None:
        gestures, axes = _Gestures(), {side: ChartAxis(side) for side in ("bottom", "left")}
        super().__init__(viewBox=gestures, axisItems=axes, enableMenu=False)
        self._gestures, self._axes, self._look = gestures, axes, look
        self._font = QFont(self.font())
        self.chart: Chart | None = None
        self.aiming = False
        self.picture = Picture(gestures)
        gestures.setZValue(1)  # above the grid lines
        self.hideButtons()
        self.setStatusTip(GESTURES)
        self.setMinimumSize(150, 90)
        self.plotItem.layout.setContentsMargins(2, 6, 12, 2)
        gestures.sigResized.connect(self._restyle)
        gestures.boxed.connect(self._box)
        gestures.slid.connect(self._slide)
        gestures.clicked.connect(self._click)
        self.scene().sigMouseMoved.connect(self._hover)
        look.changed.connect(self._restyle)
        self._restyle()

    def show_chart(self, chart: Chart) -> None:
        old, self.chart = self.chart, chart
        if old is not chart:
            self.picture.show_chart(chart)
            if old is None or (old.x, old.y) != (chart.x, chart.y):
                self._show_axes()

    def reset_zoom(self) -> None:
        self._gestures.reset()

    def aim(self, aiming: bool) -> None:
        self.aiming = aiming
        shapes = Qt.CursorShape
        usual = shapes.SplitHCursor if self._gestures.sliding else shapes.ArrowCursor
        self.setCursor(shapes.CrossCursor if aiming else usual)

    def let_slide(self, sliding: bool) -> None:
        self._gestures.sliding = sliding
        self.aim(self.aiming)

    def _slide(self, pixel: QPointF) -> None:
        self.slid.emit(self._x_at(pixel))

    def _x_at(self, pixel: QPointF) -> float:
        return self.picture.box_of(QRectF(pixel, pixel))[0][0]

    def _show_axes(self) -> None:
        if self.chart:
            self._axes["bottom"].show_axis(self.chart.x, self._look.theme, self._font)
            self._axes["left"].show_axis(self.chart.y, self._look.theme, self._font)

    def _restyle(self) -> None:
        theme = self._look.theme
        ratio = min(self.width() / PLAIN_SIZE[0], self.height() / PLAIN_SIZE[1])
        scale = min(max(ratio, 1.0), 3.0) ** 0.8
        self._font.setPointSizeF((self.font().pointSizeF() - 0.5) * scale)
        self.setBackground(theme.surface)
        self._gestures.rbScaleBox.setPen(pg.mkPen(theme.path))
        self._gestures.rbScaleBox.setBrush(theme.color("path", 0.15))
        self.picture.restyle(theme, self._font, scale, self.devicePixelRatioF())
        self._show_axes()

    def _box(self, pixels: QRectF) -> None:
        if self.chart:
            self.boxed.emit(self.picture.box_of(pixels))

    def _click(self, event: Any) -> None:
        row = self.picture.row_at(event.pos())
        if event.button() == Qt.MouseButton.RightButton:
            self.menu_requested.emit(row, event.screenPos().toQPoint())
        elif self.aiming and self.chart:
            self.pointed.emit(self._x_at(event.pos()))
        elif not event.double():
            self.picked.emit(row)
        elif row is None:
            self.reset_zoom()
        else:
            self.toggled.emit(row)

    def _hover(self, position: QPointF) -> None:
        row = self.picture.row_at(self._gestures.mapFromScene(position))
        place = self.mapToGlobal(self.mapFromScene(position))
        QToolTip.showText(place, "" if row is None else f"Row {row + 1:,}", self)
