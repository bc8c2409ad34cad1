"""Paints the layers of a chart. Shaded areas and texts have modules of their own."""

from collections.abc import Callable
from functools import lru_cache
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, Qt
from PySide6.QtGui import QColor, QPainter, QPen, QPixmap

from regstudio.charts.chart import (
    STROKES,
    Arrow,
    Band,
    DensityImage,
    Heatmap,
    Inset,
    Label,
    LabelSet,
    Layer,
    Line,
    Mesh,
    Points,
)
from regstudio.compute.arrays import Floats
from regstudio.gui.plots.canvas import Canvas, Painting
from regstudio.gui.plots.shading import density_painting, heatmap_painting, mesh_painting
from regstudio.gui.plots.texts import inset_painting, label_painting, labels_painting

POINT_PIXELS = 6.5
"""The diameter of a point of size 1, before magnification."""
FEW_POINTS = 300
"""The number of points below which they are antialiased."""
MAX_TURNS = 12
"""The most changes of direction that a line may have to be drawn as one path."""
FARTHEST_DASH = 10_000
"""The pixel coordinate at which dashed lines are clipped. Qt computes even unseen dashes."""


def painting_of(layer: Layer, canvas: Canvas) -> Painting:
    """Return a function that paints a layer.

    The geometry is computed now, so that painting again is cheap.
    """
    return _PAINTERS[type(layer)](layer, canvas)


def _points(points: Points, canvas: Canvas) -> Painting:
    """Prepare points as copies of one pixmap, which is ten times faster than drawing each."""
    color = canvas.theme.color(points.color, points.opacity).rgba()
    shape = "ring" if points.hollow and points.symbol == "circle" else points.symbol
    stamp = _stamp(shape, points.size, color, canvas.scale, canvas.pixel_ratio)
    x = canvas.x(points.x)
    y = canvas.y(points.y)
    shown = np.isfinite(x + y)
    fragments = pg.Qt.internals.PrimitiveArray(QPainter.PixmapFragment, 10)
    fragments.resize(int(shown.sum()))
    table = fragments.ndarray()
    # A row has the fields of a PixmapFragment: the center, the source rectangle, the scales in x
    # and y, the rotation and the opacity.
    table[:, 0] = x[shown]
    table[:, 1] = y[shown]
    shrink = 1 / canvas.pixel_ratio
    table[:, 2:] = [0, 0, stamp.width(), stamp.height(), shrink, shrink, 0, 1]

    def paint(painter: QPainter) -> None:
        if len(fragments):
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform, len(x) < FEW_POINTS)
            painter.setRenderHint(QPainter.RenderHint.Antialiasing, len(x) < FEW_POINTS)
            painter.drawPixmapFragments(*fragments.drawargs(), stamp)  # type: ignore[call-arg]

    return paint


@lru_cache(maxsize=256)
def _stamp(shape: str, size: float, rgba: int, scale: float, pixel_ratio: float) -> QPixmap:
    """Return the pixmap of one point: a "circle", a "ring" or one of the `STROKES`."""
    radius = POINT_PIXELS * size * scale / 2
    color = QColor.fromRgba(rgba)
    strokes = STROKES.get(shape, np.empty((0, 4))) * [1, -1, 1, -1]  # Qt's y runs downward
    side = int((2 * radius * np.abs(strokes).max(initial=1) + 4 * scale) * pixel_ratio)
    stamp = QPixmap(side, side)
    stamp.fill(Qt.GlobalColor.transparent)
    with QPainter(stamp) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.translate(side / 2, side / 2)
        painter.scale(pixel_ratio, pixel_ratio)
        painter.setPen(Qt.PenStyle.NoPen if shape == "circle" else QPen(color, 1.5 * scale))
        painter.setBrush(color if shape == "circle" else Qt.BrushStyle.NoBrush)
        if strokes.size:
            painter.drawLines([QLineF(*ends) for ends in (radius * strokes).tolist()])
        else:
            painter.drawEllipse(QPointF(), radius, radius)
    return stamp


def _line(line: Line, canvas: Canvas) -> Painting:
    """Prepare a line, as one path if it is smooth or dashed and otherwise as separate segments.

    One path looks best, but Qt takes seconds to stroke a jagged one.
    """
    pen = QPen(canvas.theme.color(line.color, line.opacity), line.width * canvas.scale)
    pen.setCapStyle(Qt.PenCapStyle.RoundCap if line.opacity == 1 else Qt.PenCapStyle.FlatCap)
    x = canvas.x(line.x)
    y = canvas.y(line.y)
    if line.dashed:
        pen.setDashPattern([4, 4])
        x, y = np.clip([x, y], -FARTHEST_DASH, FARTHEST_DASH)
    if line.dashed or _is_smooth(x, y):
        path = pg.arrayToQPath(x, y, connect="finite")
        return lambda painter: painter.strokePath(path, pen)
    ends = np.column_stack([x[:-1], y[:-1], x[1:], y[1:]])
    ends = ends[np.isfinite(ends).all(axis=1)]
    segments = pg.Qt.internals.PrimitiveArray(QLineF, 4)
    segments.resize(len(ends))
    segments.ndarray()[:] = ends

    def paint(painter: QPainter) -> None:
        if len(segments):
            painter.setPen(pen)
            painter.drawLines(*segments.drawargs())

    return paint


def _is_smooth(x: Floats, y: Floats) -> bool:
    steps = np.diff([x, y])
    keeps_direction = steps[:, 1:] * steps[:, :-1] >= 0  # False at a NaN, so a gap is a turn
    return int(np.sum(~keeps_direction)) <= MAX_TURNS


def _band(band: Band, canvas: Canvas) -> Painting:
    """Prepare a band, as one polygon for each run of points at which it is finite."""
    x = canvas.x(band.x)
    low = canvas.y(band.low)
    high = canvas.y(band.high)
    low = np.where(np.isnan(low) & np.isfinite(band.low), 1e4, low)  # below a log axis
    known = np.flatnonzero(np.isfinite(x + low + high))
    runs = np.split(known, np.flatnonzero(np.diff(known) > 1) + 1)
    outlines = []
    for run in runs:
        outline_x = np.r_[x[run], x[run][::-1]]
        outline_y = np.r_[low[run], high[run][::-1]]
        outlines.append(pg.arrayToQPath(outline_x, outline_y))

    def paint(painter: QPainter) -> None:
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(canvas.theme.color(band.color, band.opacity))
        for outline in outlines:
            painter.drawPath(outline)

    return paint


def arrow_lines(tail: QPointF, head: QPointF, barb: float) -> list[QLineF]:
    """Return an arrow's shaft and its two barbs, or nothing if it is a pixel long or less."""
    shaft = QLineF(head, tail)
    barbs = (QLineF.fromPolar(barb, shaft.angle() + turn).translated(head) for turn in (-25, 25))
    return [shaft, *barbs] if shaft.length() > 1 else []


def _arrow(arrow: Arrow, canvas: Canvas) -> Painting:
    tail, head = map(QPointF, canvas.x(arrow.x), canvas.y(arrow.y))
    lines = arrow_lines(tail, head, 8 * canvas.scale)

    def paint(painter: QPainter) -> None:
        if lines:
            painter.setPen(QPen(canvas.theme.color("text"), 1.6 * canvas.scale))
            painter.drawLines(lines)

    return paint


_PAINTERS: dict[type[Layer], Callable[[Any, Canvas], Painting]] = {
    Points: _points,
    DensityImage: density_painting,
    Line: _line,
    Band: _band,
    Heatmap: heatmap_painting,
    Mesh: mesh_painting,
    Arrow: _arrow,
    Label: label_painting,
    LabelSet: labels_painting,
    Inset: inset_painting,
}
