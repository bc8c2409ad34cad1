"""What the pointer's gestures mean on a chart, as signals in rows and in the chart's units.

The left button selects. On some plots it moves a point instead, if the drag starts on one.
"""

from typing import NamedTuple

import pyqtgraph as pg
from PySide6.QtCore import QObject, QPointF, QRectF, Qt, Signal
from PySide6.QtWidgets import QToolTip

from regstudio.gui.plots.gestures import Gestures, MouseEvent
from regstudio.gui.plots.picture import DrawnPoint, Picture

SELECTING = "Click or drag to select rows · double-click a point to exclude it"
MOVING = "Drag a point to see what if · " + SELECTING.lower()
ZOOMING = "the wheel zooms · the right button pans · double-click the background to reset"
ADDING = Qt.KeyboardModifier.ShiftModifier | Qt.KeyboardModifier.ControlModifier
"""The keys with which a click or a box adds to the selection."""
SLACK_PIXELS = 8
"""How far a dragged point must go along an axis for its value there to change."""


class Drag(NamedTuple):
    """One move of a drag with the left button.

    `x` and `y` are the pointer's place in the chart's units. `across` and `up` are the distance
    since the previous move, as shares of the view's width and height.
    """

    x: float
    y: float
    across: float
    up: float
    ended: bool


class PointDrag(NamedTuple):
    """One move of a dragged point: its row, and its new place in the chart's units.

    A coordinate is None while the pointer has hardly moved along its axis, so that a drag upward
    leaves x exactly as it was.
    """

    row: int
    x: float | None
    y: float | None
    ended: bool


class ChartPointer(QObject):
    """Turns the gestures on a view into signals, and sets the view's cursor and status tip."""

    boxed = Signal(object)
    """Emitted with the ranges in x and in y of a box that was dragged out."""
    picked = Signal(object)
    """Emitted with the row that was clicked, or with None for the background."""
    pointed = Signal(object)
    """Emitted with the x that was clicked, after `aim`."""
    dragged = Signal(object)
    """Emitted with a `Drag` for each move or click of the left button, after `grab_drags`."""
    point_dragged = Signal(object)
    """Emitted with a `PointDrag` for each move of a point, after `let_points_move`."""
    hovered = Signal(object)
    """Emitted with the x and y under the pointer, or with None when it leaves."""
    toggled = Signal(object)
    """Emitted with the row that was double-clicked."""
    menu_requested = Signal(object, object)
    """Emitted on a right click, with the row under the pointer or None, and the screen position."""
    reset_requested = Signal()
    """Emitted when the background is double-clicked."""

    def __init__(self, view: pg.GraphicsView, gestures: Gestures, picture: Picture) -> None:
        super().__init__(view)
        self._view = view
        self._gestures = gestures
        self._picture = picture
        self._is_aiming = False
        self._points_move = False
        self._held: DrawnPoint | None = None
        self._usual_cursor = Qt.CursorShape.ArrowCursor
        view.setStatusTip(ZOOMING.capitalize())
        view.scene().sigMouseMoved.connect(self._hover)
        gestures.drag_started.connect(self._take_hold)
        gestures.dragged.connect(self._drag)
        gestures.boxed.connect(self._box)
        gestures.clicked.connect(self._click)

    def aim(self, aiming: bool) -> None:
        """Set whether a click emits `pointed` instead of selecting a row."""
        self._is_aiming = aiming
        self._show_cursor()

    def let_points_move(self, movable: bool) -> None:
        """Set whether a drag that starts on a point emits `point_dragged` instead of selecting."""
        self._points_move = movable
        if movable:
            self._view.setStatusTip(f"{MOVING} · {ZOOMING}")

    def grab_drags(self, cursor: Qt.CursorShape | None, tip: str = "") -> None:
        """Make the left button emit `dragged` under this cursor. With None, it selects again."""
        self._gestures.is_grabbing = cursor is not None
        self._usual_cursor = cursor or Qt.CursorShape.ArrowCursor
        self._view.setStatusTip(f"{tip or SELECTING} · {ZOOMING}")
        self._show_cursor()

    def _show_cursor(self, is_over_a_point: bool = False) -> None:
        shape = self._usual_cursor
        if self._held:
            shape = Qt.CursorShape.ClosedHandCursor
        elif self._is_aiming:
            shape = Qt.CursorShape.CrossCursor
        elif is_over_a_point and self._points_move:
            shape = Qt.CursorShape.OpenHandCursor
        if shape != self._view.cursor().shape():
            self._view.setCursor(shape)

    def _take_hold(self, event: MouseEvent) -> None:
        """Take hold of the point on which a drag starts, if there is one and it is to be moved."""
        may_move = self._points_move and not self._is_aiming and not event.modifiers() & ADDING
        self._held = self._picture.point_at(event.buttonDownPos()) if may_move else None
        self._gestures.is_holding = self._held is not None
        self._show_cursor()
        QToolTip.hideText()

    def _move_point(self, point: DrawnPoint, event: MouseEvent) -> None:
        """Move a point by as much as the pointer has moved, but not out of view."""
        move = event.pos() - event.buttonDownPos()
        pixel = point.pixel + move
        size = self._gestures.size()
        pixel.setX(min(max(pixel.x(), 0), size.width()))
        pixel.setY(min(max(pixel.y(), 0), size.height()))
        if event.isFinish():
            self._held = None
            self._show_cursor()
        x, y = self._place_at(pixel)
        across = x if abs(move.x()) > SLACK_PIXELS else None
        up = y if abs(move.y()) > SLACK_PIXELS else None
        self.point_dragged.emit(PointDrag(point.row, across, up, event.isFinish()))

    def _drag(self, event: MouseEvent) -> None:
        if self._picture.chart is None:
            return
        if self._held:
            self._move_point(self._held, event)
            return
        move = event.pos() - event.lastPos()
        size = self._gestures.size()
        across = move.x() / size.width()
        up = -move.y() / size.height()
        x, y = self._place_at(event.pos())
        self.dragged.emit(Drag(x, y, across, up, ended=event.isFinish()))

    def _place_at(self, pixel: QPointF) -> tuple[float, float]:
        (x, _), (y, _) = self._picture.box_of(QRectF(pixel, pixel))
        return x, y

    def _box(self, pixels: QRectF) -> None:
        if self._picture.chart:
            self.boxed.emit(self._picture.box_of(pixels))

    def _click(self, event: MouseEvent) -> None:
        row = self._picture.row_at(event.pos())
        if event.button() == Qt.MouseButton.RightButton:
            self.menu_requested.emit(row, event.screenPos().toQPoint())
        elif self._is_aiming and self._picture.chart:
            self.pointed.emit(self._place_at(event.pos())[0])
        elif (
            self._gestures.is_grabbing
            and self._picture.chart
            and row is None
            and not event.double()
        ):
            self.dragged.emit(Drag(*self._place_at(event.pos()), 0, 0, ended=True))
        elif not event.double():
            self.picked.emit(row)
        elif row is None:
            self.reset_requested.emit()
        else:
            self.toggled.emit(row)

    def _hover(self, position: QPointF) -> None:
        if self._held:
            return
        pixel = self._gestures.mapFromScene(position)
        is_inside = self._picture.chart and self._gestures.rect().contains(pixel)
        self.hovered.emit(self._place_at(pixel) if is_inside else None)
        row = self._picture.row_at(pixel)
        self._show_cursor(is_over_a_point=row is not None)
        place = self._view.mapToGlobal(self._view.mapFromScene(position))
        QToolTip.showText(place, "" if row is None else f"Row {row + 1:,}", self._view)
