"""Paints the texts that lie within a chart."""

from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter

from regstudio.charts.chart import Inset, Label, LabelSet
from regstudio.charts.labels import INK, arranged
from regstudio.gui.plots.canvas import Canvas, Painting

BACKING = 0.72
"""The opacity of the background's color behind a text that lies over other layers."""
SMALL = 0.88
"""The size of small text, as a share of that of the axes."""
INSET_MARGIN = 4
INSET_SIZES = (1, 0.9, 0.8, 0.7)
"""The sizes that an inset's text tries in turn, as shares of that of the axes."""
ELIDE = Qt.TextElideMode.ElideRight


def label_painting(label: Label, canvas: Canvas) -> Painting:
    """Return a function that paints one label."""
    return _arranged_painting([label], canvas.font, canvas, is_backed=False)


def labels_painting(layer: LabelSet, canvas: Canvas) -> Painting:
    """Return a function that paints those of some labels for which there is room."""
    return _arranged_painting(layer.labels, _scaled(canvas.font, SMALL), canvas, layer.is_backed)


def inset_painting(inset: Inset, canvas: Canvas) -> Painting:
    """Return a function that paints an inset, in a font that is small enough for it to fit."""
    margin = INSET_MARGIN * canvas.scale
    texts = [text for text, _ in inset.lines]
    for factor in INSET_SIZES:
        font = _scaled(canvas.font, factor)
        metrics = QFontMetricsF(font)
        width = max(map(metrics.horizontalAdvance, texts))
        if width <= canvas.size.width() - 3 * margin:
            break
    texts = [metrics.elidedText(text, ELIDE, canvas.size.width() - 3 * margin) for text in texts]
    width = max(map(metrics.horizontalAdvance, texts))
    left = canvas.size.width() - width - 2 * margin if inset.at_right else 2 * margin
    area = QRectF(left, 0, width, len(texts) * metrics.height())

    def paint(painter: QPainter) -> None:
        _back(painter, area.adjusted(-margin, 0, margin, 0), canvas)
        painter.setFont(font)
        for number, (text, (_, color)) in enumerate(zip(texts, inset.lines, strict=True)):
            painter.setPen(canvas.theme.color(color))
            painter.drawText(QPointF(left, number * metrics.height() + metrics.ascent()), text)

    return paint


def _arranged_painting(
    labels: Sequence[Label], font: QFont, canvas: Canvas, is_backed: bool
) -> Painting:
    metrics = QFontMetricsF(font)
    height = canvas.size.height()
    x = canvas.x(np.array([label.x for label in labels], np.float64))
    y = height - canvas.y(np.array([label.y for label in labels], np.float64))
    anchors = list(zip(x.tolist(), y.tolist(), strict=True))
    size = canvas.size.width(), height
    placed = arranged(labels, anchors, metrics.horizontalAdvance, metrics.height(), size)

    def paint(painter: QPainter) -> None:
        painter.setFont(font)
        for label, across, up, width in placed:
            area = QRectF(0, 0, width + 3 * canvas.scale, INK * metrics.height())
            area.moveCenter(QPointF(across, height - up))
            if is_backed:
                _back(painter, area, canvas)
            painter.setPen(_color_of(label, canvas))
            baseline = area.center().y() + metrics.capHeight() / 2
            painter.drawText(QPointF(across - width / 2, baseline), label.text)

    return paint


def _color_of(label: Label, canvas: Canvas) -> QColor:
    return canvas.theme.color(label.color) if label.strong else QColor(canvas.theme.muted)


def _back(painter: QPainter, area: QRectF, canvas: Canvas) -> None:
    color = QColor(canvas.theme.surface)
    color.setAlphaF(BACKING)
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(color)
    painter.drawRoundedRect(area, 3 * canvas.scale, 3 * canvas.scale)


def _scaled(font: QFont, factor: float) -> QFont:
    scaled = QFont(font)
    scaled.setPointSizeF(max(font.pointSizeF() * factor, 1))
    return scaled
