"""Paints the layers that shade an area: density images, heatmaps and meshes."""

from functools import cache

import numpy as np
from numpy.typing import NDArray
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter

from regstudio.charts.chart import (
    TINT,
    Box,
    DensityImage,
    Heatmap,
    Mesh,
)
from regstudio.charts.palette import Color
from regstudio.compute.arrays import Floats
from regstudio.gui.plots.canvas import Canvas, Painting
from regstudio.gui.theme import Theme
from regstudio.gui.widgets.tinting import tinted

SHADE_COUNT = 512
"""The number of colors in the scale of heights."""
FEW_FACES = 300
"""The number of faces up to which a mesh is quick enough to paint anew in every frame."""


def density_painting(layer: DensityImage, canvas: Canvas) -> Painting:
    """Prepare an image in one color, whose opacity shows where the rows are dense."""
    opacities = (layer.opacities[::-1] * 255).astype(np.uint8)  # an image's rows run downward
    image = tinted(opacities, canvas.theme.color(layer.color))
    return _stretched(image, QRectF(image.rect()), layer.box, canvas)


def heatmap_painting(heatmap: Heatmap, canvas: Canvas) -> Painting:
    """Prepare a heatmap, in its own two colors or else in the theme's shades."""
    if heatmap.colors:
        data = _two_toned(heatmap.heights[::-1], heatmap.colors, canvas.theme).tobytes()
    else:
        data = _shaded(heatmap.heights[::-1], canvas.theme).tobytes()
    rows, columns = heatmap.heights.shape
    # A QImage does not own the bytes that it is made from, but its copy does.
    image = QImage(data, columns, rows, QImage.Format.Format_RGBA8888).copy()
    centers = QRectF(0.5, 0.5, columns - 1, rows - 1)  # the grid points, not the pixels' edges
    return _stretched(image, centers, heatmap.box, canvas)


def mesh_painting(mesh: Mesh, canvas: Canvas) -> Painting:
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


def _stretched(image: QImage, part: QRectF, box: Box, canvas: Canvas) -> Painting:
    """Prepare a part of an image, stretched over a box in the chart's units."""
    left, right = canvas.x(np.array(box[0]))
    bottom, top = canvas.y(np.array(box[1]))

    def paint(painter: QPainter) -> None:
        painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        painter.drawImage(QRectF(left, top, right - left, bottom - top), image, part)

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
