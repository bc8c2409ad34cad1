"""Paints the layers of a chart."""

from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import NDArray
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPen, QPixmap

from regstudio.charts.chart import (
    STROKES,
    TINT,
    Arrow,
    Band,
    Box,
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
from regstudio.charts.palette import Color
from regstudio.compute.arrays import Floats
from regstudio.gui.plots.canvas import Canvas, Painting
from regstudio.gui.plots.texts import inset_painting, label_painting, labels_painting
from regstudio.gui.theme import Theme
from regstudio.gui.widgets.tinting import tinted

POINT_PIXELS = 6.5
"""The diameter of a point of size 1, before magnification."""
SHADE_COUNT = 512
FEW_POINTS = 300
"""The number of points below which they are antialiased."""
MAX_TURNS = 12
"""The most changes of direction that a line may have to be drawn as one path."""
FARTHEST_DASH = 10_000
"""The pixel coordinate at which dashed lines are clipped. Qt computes even unseen dashes."""
FEW_FACES = 300
"""The number of faces up to which a mesh is quick enough to paint anew in every frame."""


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


def _density_image(layer: DensityImage, canvas: Canvas) -> Painting:
    opacities = (layer.opacities[::-1] * 255).astype(np.uint8)  # an image's rows run downward
    image = tinted(opacities, canvas.theme.color(layer.color))
    return _stretched(image, QRectF(image.rect()), layer.box, canvas)


def _stretched(image: QImage, part: QRectF, box: Box, canvas: Canvas) -> Painting:
    """Prepare a part of an image, stretched over a box in the chart's units."""
    left, right = canvas.x(np.array(box[0]))
    bottom, top = canvas.y(np.array(box[1]))

    def paint(painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(QRectF(left, top, right - left, bottom - top), image, part)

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


def _shaded(heights: Floats, theme: Theme) -> NDArray[np.uint8]:
    """Return the red, green, blue and opacity for each height from 0 to 1. NaN is transparent."""
    steps = np.clip(heights, 0, 1) * (SHADE_COUNT - 1)
    return _color_scale(theme.shades)[np.where(np.isnan(steps), SHADE_COUNT, steps).astype(np.intp)]


@cache
def _color_scale(shades: tuple[str, ...]) -> NDArray[np.uint8]:
    """Return `SHADE_COUNT` colors that run through some shades, and then a transparent one."""
    stops = np.array([QColor(name).getRgb() for name in shades], np.float64)
    places = np.linspace(0, 1, len(stops))
    channels = [np.interp(np.linspace(0, 1, SHADE_COUNT), places, one) for one in stops.T]
    colors = np.stack(channels, axis=-1).astype(np.uint8)
    return np.vstack([colors, colors[-1] * np.array([1, 1, 1, 0], np.uint8)])


def _two_toned(heights: Floats, colors: tuple[Color, Color], theme: Theme) -> NDArray[np.uint8]:
    """Return one color below a height of 0.5 and the other above, each fading out toward it."""
    ends = np.array([theme.color(color).getRgb() for color in colors], np.uint8)
    pixels = ends[(heights > 0.5).astype(np.intp)]
    pixels[..., 3] = 255 * TINT * np.nan_to_num(np.abs(2 * heights - 1))
    return np.asarray(pixels)


def _heatmap(shade: Heatmap, canvas: Canvas) -> Painting:
    if shade.colors:
        data = _two_toned(shade.heights[::-1], shade.colors, canvas.theme).tobytes()
    else:
        data = _shaded(shade.heights[::-1], canvas.theme).tobytes()
    rows, columns = shade.heights.shape
    # A QImage does not own the bytes that it is made from, but its copy does.
    image = QImage(data, columns, rows, QImage.Format.Format_RGBA8888).copy()
    centers = QRectF(0.5, 0.5, columns - 1, rows - 1)  # the grid points, not the pixels' edges
    return _stretched(image, centers, shade.box, canvas)


def _mesh(mesh: Mesh, canvas: Canvas) -> Painting:
    """Prepare a mesh. A large one is drawn once into an image, since only what is over it moves."""
    corners = zip(canvas.x(mesh.x).tolist(), canvas.y(mesh.y).tolist(), strict=True)
    faces = [[*map(QPointF, x, y)] for x, y in corners]
    colors = _shaded(mesh.heights, canvas.theme)
    colors[:, 3] = 255 * mesh.opacity

    def paint(painter: QPainter) -> None:
        # Antialiasing would leave a seam between faces, and take four times as long.
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        painter.setPen(Qt.PenStyle.NoPen)
        for face, color in zip(faces, colors.tolist(), strict=True):
            painter.setBrush(QColor(*color))
            painter.drawConvexPolygon(face)

    if len(faces) <= FEW_FACES:
        return paint
    image = QImage(
        (canvas.size * canvas.pixel_ratio).toSize(), QImage.Format.Format_ARGB32_Premultiplied
    )
    image.setDevicePixelRatio(canvas.pixel_ratio)
    image.fill(Qt.GlobalColor.transparent)
    with QPainter(image) as painter:
        paint(painter)
    return lambda painter: painter.drawImage(QPointF(), image)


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
    DensityImage: _density_image,
    Line: _line,
    Band: _band,
    Heatmap: _heatmap,
    Mesh: _mesh,
    Arrow: _arrow,
    Label: label_painting,
    LabelSet: labels_painting,
    Inset: inset_painting,
}
