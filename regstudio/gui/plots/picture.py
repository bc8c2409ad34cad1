"""The graphics item that holds a whole chart, in the pixels of its view."""

from collections.abc import Container
from functools import partial
from itertools import takewhile
from typing import NamedTuple

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QFont, QPainter, QPixmap

from regstudio.charts.chart import Axis, Box, Chart, Layer, Points
from regstudio.charts.scales import from_view, to_view
from regstudio.compute.arrays import Floats, Indices
from regstudio.data.selection import among
from regstudio.gui.plots.canvas import Canvas, Painting
from regstudio.gui.plots.layers import painting_of
from regstudio.gui.plots.painting import reported_later
from regstudio.gui.theme import Theme

REACH_PIXELS = 9
"""The distance from the pointer within which a point counts as under it."""


class DrawnPoint(NamedTuple):
    """A row of the table, and the pixel at which it is drawn."""

    row: int
    pixel: QPointF


class Picture(pg.GraphicsWidget):  # type: ignore[misc]
    """A graphics item that paints a chart's layers, and caches those that do not change."""

    def __init__(self, view: pg.ViewBox) -> None:
        super().__init__(view)
        self._view = view
        self.chart: Chart | None = None
        self._style: tuple[Theme, QFont, float, float] | None = None
        self._selection = np.empty(0, np.intp)
        self._paintings: dict[Layer, Painting] = {}
        self._unchanged_layers: list[Layer] = []
        self._background: QPixmap | None = None
        view.sigTransformChanged.connect(self._invalidate)
        view.sigResized.connect(self._invalidate)

    def show_chart(self, chart: Chart) -> None:
        """Show a chart, reusing the layers that it shares with the last one on the same axes."""
        old = self.chart
        self.chart = chart
        if old is None or (old.x, old.y) != (chart.x, chart.y):
            self._paintings = {}
        self.update()

    def restyle(self, theme: Theme, font: QFont, scale: float, pixel_ratio: float) -> None:
        """Set the theme, the font, the magnification and the device pixel ratio, and repaint."""
        self._style = theme, font, scale, pixel_ratio
        self._invalidate()

    def highlight(self, rows: Indices) -> None:
        """Draw a ring around the points of these rows."""
        self._selection = rows
        self.update()

    def row_at(self, position: QPointF) -> int | None:
        """Return the row of the point nearest to a pixel, or None if no point is within reach."""
        point = self.point_at(position)
        return point.row if point else None

    def point_at(self, position: QPointF) -> DrawnPoint | None:
        """Return the point nearest to a pixel, or None if no point is within reach."""
        nearest = float(REACH_PIXELS)
        point = None
        for points, rows in self._selectable():
            canvas = self._canvas()
            x = canvas.x(points.x)
            y = canvas.y(points.y)
            distances = np.hypot(x - position.x(), y - position.y())
            if points.are_cells:
                is_across = np.abs(x - position.x()) <= np.abs(canvas.x(points.x + 0.5) - x)
                is_level = np.abs(y - position.y()) <= np.abs(canvas.y(points.y + 0.5) - y)
                distances = np.where(is_across & is_level, 0.0, np.inf)
            if (distances < nearest).any():
                index = np.nanargmin(distances)
                nearest = float(distances[index])
                point = DrawnPoint(int(rows[index]), QPointF(x[index], y[index]))
        return point

    def box_of(self, pixels: QRectF) -> Box:
        """Convert a rectangle in pixels to ranges of x and y in the chart's units."""
        assert self.chart
        self._view.prepareForPaint()  # until then, pyqtgraph keeps the transform of the last paint
        shares = self._view.childGroup.mapRectFromParent(pixels)
        x = self.chart.x
        y = self.chart.y
        return (
            (from_view(x, shares.left()), from_view(x, shares.right())),
            (from_view(y, shares.top()), from_view(y, shares.bottom())),
        )

    def paint(self, painter: QPainter, *context: object) -> None:
        if self.chart is None or self._style is None:
            return
        with reported_later():
            canvas = self._canvas()
            known = self._paintings
            visible = [layer for layer in self.chart.layers if getattr(layer, "opacity", 1)]
            layers = [*visible, *self._highlights()]
            self._paintings = {one: known.get(one) or painting_of(one, canvas) for one in layers}
            self._paint_layers(painter, canvas, known)

    def _paint_layers(self, painter: QPainter, canvas: Canvas, before: Container[Layer]) -> None:
        """Paint all layers, caching those at the back that have not changed as one pixmap."""
        layers = list(self._paintings)
        unchanged = list(takewhile(before.__contains__, layers))
        if unchanged != self._unchanged_layers:
            self._unchanged_layers = unchanged
            self._background = None
        elif unchanged and self._background is None:
            self._background = QPixmap((canvas.size * canvas.pixel_ratio).toSize() + QSize(1, 1))
            self._background.setDevicePixelRatio(canvas.pixel_ratio)
            self._background.fill(Qt.GlobalColor.transparent)
            with QPainter(self._background) as behind:
                self._paint_each(behind, unchanged)
        if self._background:
            painter.drawPixmap(0, 0, self._background)
        cached_count = len(unchanged) if self._background else 0
        self._paint_each(painter, layers[cached_count:])

    def _paint_each(self, painter: QPainter, layers: list[Layer]) -> None:
        for layer in layers:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paintings[layer](painter)

    def _invalidate(self) -> None:
        self._paintings = {}
        self.setGeometry(self._view.rect())
        self.update()

    def _canvas(self) -> Canvas:
        assert self.chart and self._style
        (left, right), (bottom, top) = self._view.viewRange()
        # These are the pixels of the whole chart, of which a zoomed view shows a part.
        width = self._view.width() / (right - left)
        height = self._view.height() / (top - bottom)
        x = partial(_pixels, self.chart.x, -left * width, width)
        y = partial(_pixels, self.chart.y, top * height, -height)
        return Canvas(x, y, self._view.size(), *self._style)

    def _selectable(self) -> list[tuple[Points, Indices]]:
        layers = self.chart.layers if self.chart else ()
        point_layers = [layer for layer in layers if isinstance(layer, Points)]
        return [(points, points.rows) for points in point_layers if points.rows is not None]

    def _highlights(self) -> list[Points]:
        if not self._selection.size:
            return []
        chosen = [(points, among(rows, self._selection)) for points, rows in self._selectable()]
        return [
            Points(points.x[mask], points.y[mask], "path", hollow=True, size=points.size + 0.6)
            for points, mask in chosen
        ]


def _pixels(axis: Axis, origin: float, length: float, values: Floats) -> Floats:
    return origin + length * to_view(axis, values)
