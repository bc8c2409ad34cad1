"""The mouse's gestures on a plot, in pixels. `ChartPointer` gives them their meaning."""

from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QRectF, Qt, Signal

MouseEvent = Any
"""One of pyqtgraph's mouse events, which it gives no types."""


class Gestures(pg.ViewBox):  # type: ignore[misc]
    """A view box that pans and zooms, and reports the left button's gestures in pixels."""

    boxed = Signal(object)
    """Emitted with the rectangle that was dragged out."""
    clicked = Signal(object)
    """Emitted with the event of a click, of any button."""
    drag_started = Signal(object)
    """Emitted with the first event of a drag, in time for a receiver to set `is_holding`."""
    dragged = Signal(object)
    """Emitted with each event of a drag that draws no box."""

    def __init__(self) -> None:
        super().__init__(enableMenu=False, defaultPadding=0)
        self.is_grabbing = False
        """Whether every drag with the left button emits `dragged` instead of drawing a box."""
        self.is_holding = False
        """Whether the drag that is under way does so."""
        self.setLimits(xMin=-20, xMax=20, yMin=-20, yMax=20, minXRange=1e-6, minYRange=1e-6)
        self.reset()

    def reset(self) -> None:
        """Undo all zooming and panning."""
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
            self.drag_started.emit(event)
        if self.is_grabbing or self.is_holding:
            self.dragged.emit(event)
        elif event.isFinish():
            self.rbScaleBox.hide()
            self.boxed.emit(QRectF(event.buttonDownPos(), event.pos()).normalized())
        else:
            self.updateScaleBox(event.buttonDownPos(), event.pos())

    def mouseClickEvent(self, event: MouseEvent) -> None:
        event.accept()
        self.clicked.emit(event)
