"""The mouse's gestures on a plot, in pixels. The view gives them their meaning."""

from collections.abc import Callable
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, Signal

MouseEvent = Any
"""One of pyqtgraph's mouse events, which it gives no types."""


class Gestures(pg.ViewBox):  # type: ignore[misc]
    """A view box that pans and zooms, and reports the left button's gestures in pixels."""

    boxed = Signal(object)
    clicked = Signal(object)
    dragged = Signal(object)
    grabbing = False
    """Whether a drag with the left button emits `dragged` instead of drawing a box."""

    def __init__(self, takes_hold: Callable[[MouseEvent], bool]) -> None:
        """`takes_hold` is asked as a drag starts. If it agrees, that one drag emits `dragged`."""
        super().__init__(enableMenu=False, defaultPadding=0)
        self._takes_hold = takes_hold
        self._is_holding = False
        self.setLimits(xMin=-20, xMax=20, yMin=-20, yMax=20, minXRange=1e-6, minYRange=1e-6)
        self.reset()

    def reset(self) -> None:
        self.setRange(xRange=(0, 1), yRange=(0, 1), padding=0)

    def mouseDragEvent(self, event: MouseEvent, axis: int | None = None) -> None:
        event.accept()
        if event.button() != Qt.MouseButton.LeftButton or axis is not None:
            move = self.mapToView(event.lastPos()) - self.mapToView(event.pos())
            # A drag that began on an axis pans along that axis alone: 0 is x, and 1 is y.
            across = 0.0 if axis == 1 else move.x()
            up = 0.0 if axis == 0 else move.y()
            self.translateBy(x=across, y=up)
            return
        if event.isStart():
            self._is_holding = self._takes_hold(event)
        if self.grabbing or self._is_holding:
            self.dragged.emit(event)
        elif event.isFinish():
            self.rbScaleBox.hide()
            self.boxed.emit(QRectF(event.buttonDownPos(), event.pos()).normalized())
        else:
            self.updateScaleBox(event.buttonDownPos(), event.pos())

    def mouseClickEvent(self, event: MouseEvent) -> None:
        event.accept()
        self.clicked.emit(event)
