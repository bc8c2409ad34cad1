"""The graphics item that holds a whole chart, in the pixels of its view."""

from collections.abc import Container
from functools import partial
from itertools import takewhile

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QFont, QPainter, QPixmap

from regstudio.charts.chart import Axis, Box, Chart, Layer, Points
from regstudio.charts.scales import from_view, to_view
from regstudio.compute.arrays import Floats, Indices
from regstudio.data.selection import among
from regstudio.gui.plots.layers import Canvas, Painting, painting_of
from regstudio.gui.plots.painting import reported_later
from regstudio.gui.theme import Theme

REACH_PIXELS = 9


class Picture(pg.GraphicsWidget):  # type: ignore[misc]
    def __init__(self, view: pg.ViewBox) -> None:
        super().__init__(view)
        self._view = view
        self._chart: Chart | None = None
        self._style: tuple[Theme, QFont, float, float] | None = None
        self._selection = np.empty(0, np.intp)
        self._paintings: dict[Layer, Painting] = {}
        self._still: list[Layer] = []
        self._backdrop: QPixmap | None = None
        view.sigTransformChanged.connect(self._forget)
        view.sigResized.connect(self._forget)

    def show_chart(self, chart: Chart) -> None:
        old, self._chart = self._chart, chart
        if not (old and (old.x, old.y) == (chart.x, chart.y)):
            self._paintings = {}
        self.update()

    def restyle(self, theme: Theme, font: QFont, scale: float, pixel_ratio: float) -> None:
        self._style = theme, font, scale, pixel_ratio
        self._forget()

    def highlight(self, rows: Indices) -> None:
        self._selection = rows
        self.update()

    def row_at(self, position: QPointF) -> int | None:
        nearest, row = float(REACH_PIXELS), None
        for points, rows in self._selectable():
            canvas = self._canvas()
            gaps = np.hypot(canvas.x(points.x) - position.x(), canvas.y(points.y) - position.y())
            if (gaps < nearest).any():
                nearest, row = float(np.nanmin(gaps)), int(rows[np.nanargmin(gaps)])
        return row

    def box_of(self, pixels: QRectF) -> Box:
        assert self._chart
        self._view.prepareForPaint()  # until then, pyqtgraph keeps the transform of the last paint
        shares, x, y = self._view.childGroup.mapRectFromParent(pixels), self._chart.x, self._chart.y
        return (
            (from_view(x, shares.left()), from_view(x, shares.right())),
            (from_view(y, shares.top()), from_view(y, shares.bottom())),
        )

    def paint(self, painter: QPainter, *context: object) -> None:
        if self._chart is None or self._style is None:
            return
        with reported_later():
            canvas, known = self._canvas(), self._paintings
            layers = (
                *(one for one in self._chart.layers if getattr(one, "opacity", 1)),
                *self._highlights(),
            )
            self._paintings = {one: known.get(one) or painting_of(one, canvas) for one in layers}
            self._paint_layers(painter, canvas, known)

    def _paint_layers(self, painter: QPainter, canvas: Canvas, before: Container[Layer]) -> None:
        """The layers at the back that have not changed lately are kept as one image."""
        layers = list(self._paintings)
        still = list(takewhile(before.__contains__, layers))
        if still != self._still:
            self._still, self._backdrop = still, None
        elif still and self._backdrop is None:
            self._backdrop = QPixmap((canvas.size * canvas.pixel_ratio).toSize() + QSize(1, 1))
            self._backdrop.setDevicePixelRatio(canvas.pixel_ratio)
            self._backdrop.fill(Qt.GlobalColor.transparent)
            with QPainter(self._backdrop) as behind:
                self._paint_each(behind, still)
        if self._backdrop:
            painter.drawPixmap(0, 0, self._backdrop)
        self._paint_each(painter, layers[len(still) if self._backdrop else 0 :])

    def _paint_each(self, painter: QPainter, layers: list[Layer]) -> None:
        for layer in layers:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            self._paintings[layer](painter)

    def _forget(self) -> None:
        self._paintings = {}
        self.setGeometry(self._view.rect())
        self.update()

    def _canvas(self) -> Canvas:
        assert self._chart and self._style
        (left, right), (bottom, top) = self._view.viewRange()
        width, height = self._view.width() / (right - left), self._view.height() / (top - bottom)
        frame = QRectF(-left * width, (top - 1) * height, width, height)
        x = partial(_pixels, self._chart.x, frame.left(), width)
        y = partial(_pixels, self._chart.y, frame.bottom(), -height)
        return Canvas(x, y, self._view.size(), *self._style)

    def _selectable(self) -> list[tuple[Points, Indices]]:
        layers = self._chart.layers if self._chart else ()
        return [(p, p.rows) for p in layers if isinstance(p, Points) and p.rows is not None]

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
