"""A chart on the screen: the wheel zooms, the right button pans, and the left one selects."""

from dataclasses import replace
from typing import Any, NamedTuple

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QMarginsF, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QFont, QResizeEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from regstudio.charts.chart import Box, Chart
from regstudio.charts.density_source import WHOLE
from regstudio.gui.plots.axis import ChartAxis
from regstudio.gui.plots.picture import Picture
from regstudio.gui.theme import Appearance

SELECTING = "Click or drag to select rows · double-click a point to exclude it"
ZOOMING = "the wheel zooms · the right button pans · double-click the background to reset"
MARGINS = QMarginsF(2, 6, 12, 2)
PLAIN_SIZE = (500, 330)
"""Past this size in pixels, text and lines grow with the plot, as a projector needs."""


def magnification(widget: QWidget) -> float:
    ratio = min(widget.width() / PLAIN_SIZE[0], widget.height() / PLAIN_SIZE[1])
    return float(min(max(ratio, 1.0), 3.0) ** 0.8)


class Drag(NamedTuple):
    """In the chart's units, and in shares of the view since the last one."""

    x: float
    y: float
    across: float
    up: float
    ended: bool


class _Gestures(pg.ViewBox):  # type: ignore[misc]
    boxed = Signal(object)
    clicked = Signal(object)
    dragged = Signal(object)
    grabbing = False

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
        elif self.grabbing:
            self.dragged.emit(event)
        elif event.isFinish():
            self.rbScaleBox.hide()
            self.boxed.emit(QRectF(event.buttonDownPos(), event.pos()).normalized())
        else:
            self.updateScaleBox(event.buttonDownPos(), event.pos())

    def mouseClickEvent(self, event: Any) -> None:
        event.accept()
        self.clicked.emit(event)


class ChartView(pg.GraphicsView):  # type: ignore[misc]
    boxed = Signal(object)
    """A range in x and in y."""
    picked = Signal(object)
    """The row that was clicked, or None."""
    pointed = Signal(object)
    """The x that was clicked, while `aiming`."""
    dragged = Signal(object)
    """A `Drag` or a click, in a plot that has a use of its own for the left button."""
    hovered = Signal(object)
    """The x and y under the pointer, or None when it leaves."""
    zoomed = Signal()
    reframed = Signal()
    """By zooming, or by a change of size."""
    toggled = Signal(object)
    menu_requested = Signal(object, object)

    def __init__(self, appearance: Appearance) -> None:
        super().__init__()
        self._gestures = gestures = _Gestures()
        self._bottom, self._left = ChartAxis("bottom", gestures), ChartAxis("left", gestures)
        self._appearance = appearance
        self._font = QFont(self.font())
        self.chart: Chart | None = None
        self.aiming, self._usual_cursor = False, Qt.CursorShape.ArrowCursor
        self.picture = Picture(gestures)
        gestures.setZValue(1)  # above the grid lines
        for item in (self._bottom, self._left, gestures):
            self.addItem(item)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.setStatusTip(ZOOMING.capitalize())
        self.setMinimumSize(150, 90)
        gestures.boxed.connect(self._box)
        gestures.dragged.connect(self._drag)
        gestures.sigResized.connect(self.reframed)
        gestures.sigRangeChanged.connect(self.zoomed)
        self.zoomed.connect(self.reframed)
        gestures.clicked.connect(self._click)
        self.scene().sigMouseMoved.connect(self._hover)
        appearance.changed.connect(self._recolor)
        self._recolor()

    def show_chart(self, chart: Chart) -> None:
        old, self.chart = self.chart, chart
        if old is not chart:
            self._paint_with_the_window()
            self.picture.show_chart(chart)
            if old is None or (old.x, old.y) != (chart.x, chart.y):
                self._show_axes()

    def reset_zoom(self) -> None:
        if self.shares_shown != WHOLE:
            self._gestures.reset()

    def aim(self, aiming: bool) -> None:
        self.aiming = aiming
        self.setCursor(Qt.CursorShape.CrossCursor if aiming else self._usual_cursor)

    def grab_drags(self, cursor: Qt.CursorShape | None, tip: str = "") -> None:
        """With a cursor, the left button signals `dragged` and selects nothing."""
        self._gestures.grabbing = cursor is not None
        self._usual_cursor = cursor or Qt.CursorShape.ArrowCursor
        self.setStatusTip(f"{tip or SELECTING} · {ZOOMING}")
        self.aim(self.aiming)

    @property
    def window_shown(self) -> Box:
        return self.picture.box_of(self._gestures.rect())

    @property
    def shares_shown(self) -> Box:
        (left, right), (bottom, top) = self._gestures.viewRange()
        return (left, right), (bottom, top)

    @property
    def framed(self) -> Chart | None:
        """The chart, with what is in view as its limits."""
        if self.chart is None or self.shares_shown == WHOLE:
            return self.chart
        x, y = self.window_shown
        return replace(
            self.chart, x=replace(self.chart.x, limits=x), y=replace(self.chart.y, limits=y)
        )

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        self._paint_with_the_window()
        super().resizeEvent(event)
        if event:
            self._rescale()

    def _paint_with_the_window(self) -> None:
        """A scene in which an item changes has the whole window painted at once, ahead of its
        layout and of the other plots. One that has changed as a whole waits its turn."""
        self.scene().update()

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.hovered.emit(None)

    def _drag(self, event: Any) -> None:
        if self.chart is None:
            return
        move, size = event.pos() - event.lastPos(), self._gestures.size()
        shares = move.x() / size.width(), -move.y() / size.height()
        self.dragged.emit(Drag(*self._place_at(event.pos()), *shares, event.isFinish()))

    def _place_at(self, pixel: QPointF) -> tuple[float, float]:
        (x, _), (y, _) = self.picture.box_of(QRectF(pixel, pixel))
        return x, y

    def _show_axes(self) -> None:
        """Placed here and now: a layout would move them only after a first paint."""
        if self.chart is None:
            return
        below = self._bottom.show_axis(self.chart.x, self._font)
        beside = self._left.show_axis(self.chart.y, self._font)
        area = QRectF(self.rect()).marginsRemoved(MARGINS).adjusted(beside, 0, 0, -below)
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

    def _box(self, pixels: QRectF) -> None:
        if self.chart:
            self.boxed.emit(self.picture.box_of(pixels))

    def _click(self, event: Any) -> None:
        row = self.picture.row_at(event.pos())
        if event.button() == Qt.MouseButton.RightButton:
            self.menu_requested.emit(row, event.screenPos().toQPoint())
        elif self.aiming and self.chart:
            self.pointed.emit(self._place_at(event.pos())[0])
        elif self._gestures.grabbing and self.chart and row is None and not event.double():
            self.dragged.emit(Drag(*self._place_at(event.pos()), 0, 0, ended=True))
        elif not event.double():
            self.picked.emit(row)
        elif row is None:
            self.reset_zoom()
        else:
            self.toggled.emit(row)

    def _hover(self, position: QPointF) -> None:
        pixel = self._gestures.mapFromScene(position)
        is_inside = self.chart and self._gestures.rect().contains(pixel)
        self.hovered.emit(self._place_at(pixel) if is_inside else None)
        row = self.picture.row_at(pixel)
        place = self.mapToGlobal(self.mapFromScene(position))
        QToolTip.showText(place, "" if row is None else f"Row {row + 1:,}", self)
